"""What commands show: results on standard output, progress on standard error."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ecots.results.result import Progress, Result


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal; in a log, a line for each new task."""
    if not sys.stderr.isatty():
        announced: set[str] = set()

        def announce(task: str, done: int, total: int) -> None:
            if task not in announced:
                announced.add(task)
                print(f"{task} ...", file=sys.stderr)

        yield announce
        return

    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(
        *columns, progress.MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        row = bar.add_task("", total=None)
        yield lambda task, done, total: bar.update(row, description=task, completed=done, total=total)


def check_out(out: Path | None) -> None:
    """Refuse an unusable output folder before the work is done rather than after."""
    from ecots.reports.folder import check_destination

    if out is not None:
        check_destination(out)


def show(
    result: "Result",
    out: Path | None,
    inputs: Sequence[Path | None] = (),
    settings: Mapping[str, object] | None = None,
) -> None:
    """Write the report, with the inputs' hashes, if a folder was asked for; and print the summary."""
    text = result.summary()
    if out is not None:
        from ecots.reports.write import write_report

        given = {name: value for name, value in (settings or {}).items() if value is not None}
        with progress_bar() as progress:
            page = write_report(result, out, inputs=filter(None, inputs), settings=given, progress=progress)
        text += f"\n\nThe report is {page}"
    print(text)
