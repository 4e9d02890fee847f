"""ecots windows"""

# ruff: noqa: B008 (the defaults are frozen dataclasses)

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from ecots.cli.console import check_out, progress_bar, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.cli.window_options import CheckFlags, CurveFlags, ModelFlags, PlanFlags, SignalFlags, WindowFlags
from ecots.errors import EcotsError
from ecots.reading.options import ReadOptions

if TYPE_CHECKING:
    from ecots.reading.samples import Samples
    from ecots.results.result import Progress, Result


def _flags(title: str, place: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=place), negative=(), show_default=False)


def windows(
    files: Annotated[list[Path] | None, Parameter(show_default=False)] = None,
    /,
    *,
    response: Annotated[str | None, Parameter(alias="--formula")] = None,
    weather: Path | None = None,
    average: Literal["day", "week", "month"] | None = None,
    seed: int = 0,
    out: Path | None = None,
    figure: Path | None = None,
    grid: Annotated[WindowFlags, _flags("Windows", 1)] = WindowFlags(),
    model: Annotated[ModelFlags, _flags("Model and test", 2)] = ModelFlags(),
    check: Annotated[CheckFlags, _flags("Further checks", 3)] = CheckFlags(),
    curves: Annotated[CurveFlags, _flags("Weighted windows", 4)] = CurveFlags(),
    several: Annotated[SignalFlags, _flags("Several signals", 5)] = SignalFlags(),
    planning: Annotated[PlanFlags, _flags("Planning", 6)] = PlanFlags(),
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
        A file of weather. Without it the samples' own --variables are searched. For reading it, prefix any
        reading flag as in --weather-file.date-order.
    average
        Average the samples to days, weeks or months first.
    seed
        Fixes the randomisations, folds and simulations.
    out
        A folder for report.html, results.json and the tables, or a file that ends in .html.
    figure
        A .png or .svg file for all the figures on one page.
    """
    check_out(out)
    if figure is not None and figure.suffix.lower() not in (".png", ".svg"):
        raise EcotsError(f"--figure takes a name that ends in .png or .svg, not {figure.name}.")
    job = _Job(seed, *map(_given, (grid, model, check, curves, several, planning)))
    job.check_flags()
    if planning.plan and (files or response or average or changed_options(reading)):
        raise EcotsError(
            "--plan simulates its own responses: leave out the samples, and name any weather with --weather."
        )
    if not planning.plan and not (files and response):
        raise EcotsError(
            "Name the samples and a response: "
            'ecots windows samples.csv --response "log(chl)" --weather weather.csv'
        )
    if not (planning.plan or weather or grid.variables):
        raise EcotsError(
            "Name a file of weather with --weather, or drivers among the samples with --variables."
        )
    climate = load(weather, weather_file) if weather else None
    with progress_bar() as progress:
        if files and response:
            samples = load(files, reading)
            rows = samples.averaged(average) if average else samples
            result = job.search(response, climate or samples, rows, progress)
        else:
            result = job.plan(climate, progress)
    settings = {"response": response, "average": average, **job.settings(), **changed_options(reading)}
    settings |= {f"weather-file.{name}": value for name, value in changed_options(weather_file).items()}
    if figure is not None:
        from ecots.reports.folder import write_file
        from ecots.results.figure import images_of

        kind: Literal["svg", "png"] = "svg" if figure.suffix.lower() == ".svg" else "png"
        write_file(figure, images_of(result.charts(), [kind])[kind])
    show(result, out, [*(files or ()), weather], settings)


def _given(flags: Any) -> dict[str, Any]:
    """The flags of a group that were typed. The library holds the defaults."""
    return {
        each.name: value for each in fields(flags) if (value := getattr(flags, each.name)) != each.default
    }


def _flag(options: dict[str, Any]) -> str:
    return "--" + next(iter(options)).replace("_", "-")


@dataclass(frozen=True)
class _Job:
    """The flags that were typed, group by group."""

    seed: int
    grid: dict[str, Any]
    model: dict[str, Any]
    check: dict[str, Any]
    curves: dict[str, Any]
    several: dict[str, Any]
    planning: dict[str, Any]

    def check_flags(self) -> None:
        for options, switch in ((self.curves, "curve"), (self.several, "signals"), (self.planning, "plan")):
            if options and switch not in options:
                raise EcotsError(f"{_flag(options)} goes with --{switch}: add that, or leave it out.")
        chosen = [options for options in (self.check, self.curves, self.several, self.planning) if options]
        unplanned = {name: value for name, value in self.model.items() if name != "null"}
        chosen += [unplanned] if self.planning and unplanned else []
        if len(chosen) > 1:
            raise EcotsError(
                f"{_flag(chosen[0])} and {_flag(chosen[1])} belong to different analyses: run them one at a "
                "time."
            )
        if "against_statistic" in self.check and "against" not in self.check:
            raise EcotsError("--against-statistic goes with --against: add that, or leave it out.")

    def settings(self) -> dict[str, Any]:
        seed, *groups = asdict(self).values()
        return {name: value for group in groups for name, value in group.items()} | {"seed": seed}

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.grid | self.model | {"seed": self.seed}
        if thresholds := [*options.pop("threshold", []), *options.pop("between", [])]:
            options["threshold"] = thresholds
        return options

    def search(self, response: str, weather: "Samples", rows: Any, progress: "Progress") -> "Result":
        from ecots.windows.examination import Examination
        from ecots.windows.search import WindowSearch
        from ecots.windows.signals import find_signals
        from ecots.windows.weighted import WeightedWindow

        if self.curves:
            return WeightedWindow(response, weather, **self._options(), **self.curves).fit(
                rows, progress=progress
            )
        search = WindowSearch(response, weather, **self._options())
        if self.several:
            options = {name: value for name, value in self.several.items() if name in ("alpha", "most")}
            interactions = "no_interactions" not in self.several
            return find_signals(search, rows, interactions=interactions, progress=progress, **options)
        check = dict(self.check)
        if "against" in check:
            check["against"] = (check["against"], check.pop("against_statistic", "mean"))
        return Examination(search.fit(rows, progress=progress), **check)

    def plan(self, weather: "Samples | None", progress: "Progress") -> "Result":
        from ecots.windows.planning import plan_windows

        options = {name: value for name, value in self.planning.items() if name != "plan"}
        return plan_windows(weather, progress=progress, **options, **self._options())
