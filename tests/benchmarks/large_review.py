"""A review of 10,000 series.

The series of the last table, five at each site. One process writes every format, and should stay under 2 GB.
The peer is a tenth of the series, times 11.
"""

import tempfile
from pathlib import Path

from tests.benchmarks import Timing, command
from tests.benchmarks.review import survey


def run():
    with tempfile.TemporaryDirectory() as folder:
        configs = (survey(Path(folder), series) for series in (1000, 10_000))
        few, many = (command("review", config, "--workers", 1, "--out", "out") for config in configs)
    yield Timing(
        "ecots review, every format", "10,000 series", many, "11 × 1,000 series", 11 * few.seconds, 1
    )
