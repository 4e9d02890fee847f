"""What commands show: results on standard output, progress on standard error."""

import sys
import time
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
    shown = {"console": Console(stderr=True), "transient": True, "auto_refresh": False}
    with progress.Progress(*columns, progress.MofNCompleteColumn(), **shown) as bar:  # type: ignore[arg-type]
        row, drawn = bar.add_task("", total=None), 0.0

        def update(task: str, done: int, total: int) -> None:
            """Drawn from here, since a thread of the bar's own would stop a review from forking."""
            nonlocal drawn
            if done == 0 or time.monotonic() > drawn + 0.1:
                bar.update(row, description=task, completed=done, total=total, refresh=True)
                drawn = time.monotonic()

        yield update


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
