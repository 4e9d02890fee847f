"""ecots trend"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ecots.cli.console import check_out, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.reading.options import ReadOptions
from ecots.trends.options import TrendOptions


def trend(
    files: list[Path],
    /,
    *,
    variables: Annotated[tuple[str, ...], Parameter(name=("--variables", "--variable"))] = (),
    options: Annotated[TrendOptions, Parameter(name="*", show_default=False)] = TrendOptions(),
    weather: tuple[Path, ...] = (),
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
    weather
        Files of daily weather or flow, whose variables --adjust-for can name.
    out
        A folder for the report and its tables, or one file that ends in .html, .docx or .xlsx.
    """
    from ecots.trends.many import trends

    check_out(out)
    daily = load(weather, ReadOptions()) if weather else None
    result = trends(load(files, reading), variables, weather=daily, **vars(options))
    show(result, out, [*files, *weather], asdict(options) | changed_options(reading))
