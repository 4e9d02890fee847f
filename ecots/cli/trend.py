"""ecots trend"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ecots.cli.console import check_out, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.reading.options import ReadOptions


def trend(
    files: list[Path],
    /,
    *,
    variables: Annotated[tuple[str, ...], Parameter(name=("--variables", "--variable"))] = (),
    years: tuple[int, int] | None = None,
    months: tuple[int, ...] = (),
    transform: Literal["auto", "log", "none"] = "auto",
    method_changes: tuple[str, ...] = (),
    serial: bool = True,
    recent_years: int = 10,
    stable_within: float | None = None,
    alpha: float = 0.05,
    out: Path | None = None,
    reading: Reading = ReadOptions(),
) -> None:
    """Test variables for a long-term trend, at each site in the file.

    Parameters
    ----------
    files
        The samples.
    variables
        The variables to test; by default all.
    years
        The first and last year to use.
    months
        The season, from its first month to its last, such as 12 1 2.
    transform
        The scale of the smooth trend. "auto" takes logs of skewed positive amounts.
    method_changes
        Months, such as 2003-06, from which a new method was used.
    serial
        Allow for correlation between months. Without it, the test finds too many trends.
    recent_years
        The length of the second, recent period.
    stable_within
        The slope, in units a year, that counts as negligible.
    alpha
        The significance level.
    out
        A folder for the report and its tables, or the name of one .html page.
    """
    from ecots.trends.several import trends

    check_out(out)
    options = {
        "years": years,
        "months": months or None,
        "transform": transform,
        "method_changes": method_changes,
        "serial": serial,
        "recent_years": recent_years,
        "stable_within": stable_within,
        "alpha": alpha,
    }
    result = trends(load(files, reading).monthly(), variables, **options)
    show(result, out, files, options | changed_options(reading))
