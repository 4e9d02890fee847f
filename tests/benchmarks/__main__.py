"""python -m tests.benchmarks [AREA ...] [--write]"""

import argparse

from ecots.wording.numbers import number
from tests import tables

HEADER = ["Job", "Size", "Time", "Peak MB", "Peer", "Peer's time", "Times faster", "Target"]


def duration(seconds):
    return f"{number(seconds, 3)} s" if seconds >= 1 else f"{number(1000 * seconds, 2)} ms"


def cells(timing):
    memory = "" if timing.ours.megabytes is None else number(timing.ours.megabytes, 2)
    row = [timing.job, timing.size, duration(timing.ours.seconds), memory, timing.peer]
    if timing.peer_seconds is None:
        return [*row, "not installed" if timing.peer else "", "", ""]
    ratio = timing.peer_seconds / timing.ours.seconds
    target = f"{timing.target:.3g}" + " (missed)" * bool(ratio < timing.target) if timing.target else ""
    return [*row, duration(timing.peer_seconds), number(ratio, 2), target]


def by_job(rows):
    """The sizes of one job against one peer share a row, so that its growth can be read along it."""
    groups = {}
    for row in rows:
        groups.setdefault((row[0], row[4]), []).append(row)
    for group in groups.values():
        job, size, time, memory, peer, *rest, target = zip(*group, strict=True)
        target = target if len({*target}) > 1 else target[:1]
        columns = job[:1], size, time, memory, peer[:1], *rest, target
        yield ["; ".join(cell or "none" for cell in each) if any(each) else "" for each in columns]


parser = argparse.ArgumentParser(description="Time ecots beside its peers.")
parser.add_argument("areas", nargs="*", default=tables.areas("tests.benchmarks"))
parser.add_argument("--write", action="store_true", help="put the tables in docs/performance.md")
options = parser.parse_args()

for area in options.areas:
    module, rows = tables.load("tests.benchmarks", area), []
    for timing in module.run():
        rows.append(cells(timing))
        print(tables.line([area, *rows[-1]]), flush=True)
    if options.write:
        tables.write_section("performance.md", area, module, [tables.table(HEADER, by_job(rows))])
