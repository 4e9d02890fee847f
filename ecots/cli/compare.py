"""ecots compare"""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from ecots.cli.console import check_out, progress_bar, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.reading.options import ReadOptions


def compare(
    files: list[Path],
    /,
    *,
    response: str,
    drivers: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    weather: Path | None = None,
    variables: list[str] | None = None,
    years: tuple[int, int] | None = None,
    lags: tuple[int, int] = (0, 4),
    windows: tuple[int, int] = (0, 180),
    max_gap: int = 3,
    zeros: Literal["half", "missing"] = "half",
    randomisations: int = 999,
    seed: int = 0,
    out: Path = Path("ecots-comparison"),
    reading: Reading = ReadOptions(),
) -> None:
    """Ask what drives a variable, when, and which model tells it best.

    Parameters
    ----------
    files
        The samples of one lake.
    response
        What to explain, such as "log(chl)".
    drivers
        What might explain it, such as "log(srp)" temp.
    weather
        A file of daily weather, for the window search.
    variables
        The weather variables to search. By default, all of them.
    years
        The first and the last year to use.
    lags
        The closest and the furthest lag of the drivers, in months.
    windows
        The closest and the furthest day of weather before each sample.
    max_gap
        The longest gap in a driver that is filled, in months.
    zeros
        A zero under a log is taken as half the smallest positive value, or as missing.
    randomisations
        How many times the weather is rearranged to test its best window.
    seed
        Fixes those rearrangements.
    out
        The folder for report.html, results.json and the tables.
    """
    from ecots.comparison.standard import standard_comparison

    check_out(out)
    samples = load(files, reading)
    settings: dict[str, Any] = {
        "years": years,
        "lags": lags,
        "windows": windows,
        "max_gap": max_gap,
        "zeros": zeros,
        "randomisations": randomisations,
        "seed": seed,
    }
    with progress_bar() as progress:
        comparison = standard_comparison(
            samples.until(years[1]) if years else samples,
            response,
            drivers,
            weather=load(weather, ReadOptions()) if weather else None,
            variables=variables,
            progress=progress,
            **settings,
        )
    settings = {"response": response, "drivers": drivers, "variables": variables, **settings}
    show(comparison, out, [*files, weather], settings | changed_options(reading))
