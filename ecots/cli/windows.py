"""ecots windows"""

# ruff: noqa: B008 (the defaults are frozen dataclasses)

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import ecots
from ecots.cli.console import check_out, progress_bar, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.errors import EcotsError
from ecots.reading.options import ReadOptions
from ecots.windows.options import (
    CheckOptions,
    CurveOptions,
    PlanOptions,
    RegressionOptions,
    SignalOptions,
    WindowOptions,
)

if TYPE_CHECKING:
    from ecots.results.result import Result


_GROUPS = "Windows", "Model and test", "Further checks", "Weighted windows", "Several signals", "Planning"
_IN = [
    Parameter(group=Group(title, sort_key=place), show_default=False)
    for place, title in enumerate(_GROUPS, 1)
]
_FLAT, _SWITCH = Parameter(name="*", negative_none=()), Parameter(negative=())


def windows(
    files: Annotated[list[Path] | None, Parameter(show_default=False)] = None,
    /,
    *,
    response: Annotated[str | None, Parameter(alias="--formula")] = None,
    weather: tuple[Path, ...] = (),
    average: Literal["day", "week", "month"] | None = None,
    out: Path | None = None,
    figure: Path | None = None,
    grid: Annotated[WindowOptions, _FLAT, _IN[0]] = WindowOptions(),
    between: Annotated[tuple[tuple[float, float], ...], _IN[0]] = (),
    model: Annotated[RegressionOptions, _FLAT, _IN[1]] = RegressionOptions(),
    check: Annotated[CheckOptions, _FLAT, _SWITCH, _IN[2]] = CheckOptions(),
    curves: Annotated[CurveOptions, _FLAT, _IN[3]] = CurveOptions(),
    signals: Annotated[bool, _SWITCH, _IN[4]] = False,
    several: Annotated[SignalOptions, _FLAT, _IN[4]] = SignalOptions(),
    plan: Annotated[bool, _SWITCH, _IN[5]] = False,
    planning: Annotated[PlanOptions, _FLAT, _IN[5]] = PlanOptions(),
    reading: Reading = ReadOptions(),
    weather_file: Annotated[ReadOptions, Parameter(show=False)] = ReadOptions(),
) -> None:
    """Search for the spell of weather that best explains a response.

    Parameters
    ----------
    files
        The samples.
    response
        What to explain, such as "log(chl)", which gets a trend, a season and AR(1) errors where it needs
        them; or a whole baseline, such as "log(chl) ~ depth + (1 | site)".
    weather
        Files of weather. Without any, the samples' own --variables are searched. For reading them, prefix any
        reading flag as in --weather-file.date-order.
    average
        Average the samples to days, weeks or months first.
    out
        A folder for the report and its tables, or one file that ends in .html, .docx or .xlsx.
    figure
        A .png or .svg file for all the figures on one page.
    between
        One or more pairs of a lower and an upper threshold.
    signals
        Add each winner to the baseline and search again, then choose among the signals.
    plan
        Simulate power and precision, on --weather or on simulated weather. It takes no samples.
    """
    check_out(out)
    if figure is not None and figure.suffix.lower() not in (".png", ".svg"):
        raise EcotsError(f"--figure takes a name that ends in .png or .svg, not {figure.name}.")
    options = _given(grid) | _given(model)
    if between:
        options["threshold"] = [*options.get("threshold", ()), *between]
    modes = [
        _behind("curve", bool(curves.curve), _given(curves)),
        _behind("signals", signals, _given(several)),
        _behind("plan", plan, _given(planning)),
        _given(check),
        {name: value for name, value in _given(model).items() if plan and name not in ("null", "seed")},
    ]
    _behind(
        "against", bool(check.against), {name: 0 for name in _given(check) if name == "against_statistic"}
    )
    if len(chosen := [_flag(mode) for mode in modes if mode]) > 1:
        raise EcotsError(f"{chosen[0]} and {chosen[1]} belong to different analyses: run them one at a time.")
    if plan and (files or response or average or changed_options(reading)):
        raise EcotsError(
            "--plan simulates its own responses: leave out the samples, and name any weather with --weather."
        )
    if not plan and not (files and response):
        raise EcotsError(
            "Name the samples and a response: "
            'ecots windows samples.csv --response "log(chl)" --weather weather.csv'
        )
    if not (plan or weather or grid.variables):
        raise EcotsError(
            "Name a file of weather with --weather, or drivers among the samples with --variables."
        )
    result: Result
    climate = load(weather, weather_file) if weather else None
    with progress_bar() as progress:
        if files and response:
            samples = load(files, reading)
            rows, climate = samples.averaged(average) if average else samples, climate or samples
            if curves.curve:
                result = ecots.WeightedWindow(response, climate, **options, **modes[0]).fit(
                    rows, progress=progress
                )
            elif signals:
                search = ecots.WindowSearch(response, climate, **options)
                result = ecots.find_signals(search, rows, progress=progress, **_given(several))
            else:
                from ecots.windows.report.checks import with_checks

                result = with_checks(
                    ecots.WindowSearch(response, climate, **options).fit(rows, progress=progress), check
                )
        else:
            result = ecots.plan_windows(climate, progress=progress, **options, **_given(planning))
    settings = {"response": response, "average": average, **options, "seed": model.seed}
    settings |= {name: value for mode in modes for name, value in mode.items()} | changed_options(reading)
    settings |= {f"weather-file.{name}": value for name, value in changed_options(weather_file).items()}
    if figure is not None:
        from ecots.reports.folder import write_file
        from ecots.results.figure import images_of

        kind: Literal["svg", "png"] = "svg" if figure.suffix.lower() == ".svg" else "png"
        write_file(figure, images_of(result.charts(), [kind])[kind])
    show(result, out, [*(files or ()), *weather], settings)


def _given(flags: Any) -> dict[str, Any]:
    """The flags of a group that differ from its defaults."""
    return {
        each.name: value for each in fields(flags) if (value := getattr(flags, each.name)) != each.default
    }


def _flag(options: dict[str, Any]) -> str:
    return "--" + next(iter(options)).replace("_", "-")


def _behind(switch: str, is_on: bool, options: dict[str, Any]) -> dict[str, Any]:
    """The flags of an analysis that a switch turns on, with that switch first."""
    if options and not is_on:
        raise EcotsError(f"{_flag(options)} goes with --{switch}: add that, or leave it out.")
    return {switch: True, **options} if is_on else {}
