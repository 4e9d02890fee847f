"""ecots outlook"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ecots.cli.console import check_out, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.reading.options import ReadOptions
from ecots.trends.outlook.options import OutlookOptions


def outlook(
    files: list[Path],
    /,
    *,
    variable: str,
    options: Annotated[OutlookOptions, Parameter(name="*", show_default=False)] = OutlookOptions(),
    out: Path | None = None,
    reading: Reading = ReadOptions(),
) -> None:
    """Forecast the coming years at one site, and the chance of being above a limit.

    Parameters
    ----------
    files
        The samples.
    variable
        The variable to forecast.
    out
        A folder for the report and its tables, or one file that ends in .html, .docx or .xlsx.
    """
    from ecots.trends.outlook import result

    check_out(out)
    found = result.outlook(load(files, reading), variable, **asdict(options))
    show(found, out, files, {"variable": variable} | asdict(options) | changed_options(reading))
