"""`ecots check`: what is understood of a file."""

from pathlib import Path

from ecots.cli.reading import Reading, load
from ecots.reading.options import ReadOptions


def check(files: list[Path], /, *, full: bool = False, reading: Reading = ReadOptions()) -> None:
    """Show what is understood of a file, and every row set aside.

    Parameters
    ----------
    files
        Delimited text or workbooks (xlsx, xls, ods).
    full
        List everything, rather than the first lines of each list.
    """
    print(load(files, reading).audit.summary(most=None if full else 30))
