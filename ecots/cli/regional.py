"""ecots regional"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ecots.cli.console import check_out, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.reading.options import ReadOptions
from ecots.trends.regional.options import RegionalOptions


def regional(
    files: list[Path],
    /,
    *,
    variable: str,
    options: Annotated[RegionalOptions, Parameter(name="*", show_default=False)] = RegionalOptions(),
    out: Path | None = None,
    reading: Reading = ReadOptions(),
) -> None:
    """Find the trend that the file's sites have in common, and the sites that differ.

    Parameters
    ----------
    files
        The samples.
    variable
        The variable to test.
    out
        A folder for the report and its tables, or one file that ends in .html, .docx or .xlsx.
    """
    from ecots.trends.regional import result

    check_out(out)
    found = result.regional_trend(load(files, reading), variable, **asdict(options))
    show(found, out, files, {"variable": variable} | asdict(options) | changed_options(reading))
