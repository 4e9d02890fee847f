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
    out
        A folder for the report and its tables, or the name of one .html page.
    """
    from ecots.trends.trend import trends

    check_out(out)
    result = trends(load(files, reading), variables, **asdict(options))
    show(result, out, files, asdict(options) | changed_options(reading))
