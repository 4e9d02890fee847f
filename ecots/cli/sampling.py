"""ecots sampling"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ecots.cli.console import check_out, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.reading.options import ReadOptions
from ecots.trends.sampling.options import SamplingOptions


def sampling(
    files: list[Path],
    /,
    *,
    variable: str,
    options: Annotated[SamplingOptions, Parameter(name="*", show_default=False)] = SamplingOptions(),
    out: Path | None = None,
    reading: Reading = ReadOptions(),
) -> None:
    """Compare numbers of visits a year at one site, for finding a trend and the right class.

    Parameters
    ----------
    files
        The samples.
    variable
        The variable to plan for.
    out
        A folder for the report and its tables, or one file that ends in .html, .docx or .xlsx.
    """
    from ecots.trends.sampling import result

    check_out(out)
    found = result.sampling_plan(load(files, reading), variable, **asdict(options))
    show(found, out, files, {"variable": variable} | asdict(options) | changed_options(reading))
