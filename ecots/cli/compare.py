"""ecots compare"""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ecots.cli.console import check_out, progress_bar, show
from ecots.cli.reading import Reading, changed_options, load
from ecots.comparison.options import ComparisonOptions
from ecots.reading.options import ReadOptions


def compare(
    files: list[Path],
    /,
    *,
    response: str,
    drivers: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    weather: tuple[Path, ...] = (),
    options: Annotated[ComparisonOptions, Parameter(name="*")] = ComparisonOptions(),
    workers: int | None = None,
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
        Files of daily weather, for the window search.
    workers
        How many processes share the held-out years. By default, one for each core on Linux.
    out
        A folder for the report and its tables, or one file that ends in .html, .docx or .xlsx.
    """
    from ecots.comparison.standard import standard_comparison

    check_out(out)
    samples = load(files, reading)
    daily = load(weather, ReadOptions()) if weather else None
    samples = samples.until(options.years[1]) if options.years else samples
    if workers is None:
        # Elsewhere a worker takes longer to start than it saves.
        workers = min(len(os.sched_getaffinity(0)), 8) if sys.platform == "linux" else 1
    with progress_bar() as progress:
        result = standard_comparison(
            samples, response, drivers, weather=daily, workers=workers, progress=progress, **asdict(options)
        )
    settings = {"response": response, "drivers": drivers, **asdict(options), **changed_options(reading)}
    show(result, out, [*files, *weather], settings)
