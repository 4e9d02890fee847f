"""ecots review"""

from pathlib import Path
from typing import Literal

from ecots.cli.console import progress_bar

Format = Literal["html", "word", "excel", "csv"]
SOME_FAILED = 3


def review(
    config: Path,
    /,
    *,
    year: int | None = None,
    previous: Path | None = None,
    out: Path | None = None,
    formats: tuple[Format, ...] = ("html", "word", "excel", "csv"),
    workers: int | None = None,
    scheduler: str | None = None,
) -> int:
    """Run the yearly water-quality review. The exit code is 3 if some series failed.

    Parameters
    ----------
    config
        The review.toml; `ecots init` drafts one.
    year
        The year under review; later data are ignored. By default, the last year with data.
    previous
        The folder of an earlier review, to say what has changed.
    out
        The folder to write to. Without it, the findings are only printed.
    formats
        What to write besides results.json.
    workers
        How many processes to use. By default, as many cores as the work repays.
    scheduler
        The address of a running dask cluster, to send the work there.
    """
    from ecots.reviews import run

    with progress_bar() as progress:
        result = run.review(
            config,
            year=year,
            previous=previous,
            out=out,
            formats=formats,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if out is None:
        print(f"{result.summary()}\n\nNothing was written: give --out FOLDER for the report.")
    else:
        print(f"{result.summary()}\n\nThe review is in {out}")
    return SOME_FAILED if len(result.failures) else 0
