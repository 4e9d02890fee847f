"""ecots init"""

import os
from pathlib import Path

from ecots.cli.reading import Reading, load
from ecots.errors import EcotsError
from ecots.reading.options import ReadOptions


def init(files: list[Path], /, *, out: Path | None = None, reading: Reading = ReadOptions()) -> None:
    """Draft a commented review.toml from a data file. It runs as it is.

    Parameters
    ----------
    files
        The samples.
    out
        Write to this new file, with paths taken from its folder, instead of printing.
    """
    from ecots.reports.folder import write_file
    from ecots.reviews.draft import draft_config

    if out is not None and os.path.lexists(out):
        raise EcotsError(f"{out} already exists, and a draft would lose what is in it. Choose another name.")
    samples = load(files, reading)
    if out is None:
        print(draft_config(samples, [file.as_posix() for file in files]), end="")
        return
    paths = [
        file if file.is_absolute() else Path(os.path.relpath(file.resolve(), out.resolve().parent))
        for file in files
    ]
    write_file(out, draft_config(samples, [path.as_posix() for path in paths]).encode())
    print(f"The draft is {out}")
