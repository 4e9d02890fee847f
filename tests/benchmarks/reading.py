"""Reading

Simulated long files (site, date, depth, variable, value, unit; 4% non-detects) and a wide workbook. The
peer is `read_csv(path)` with its defaults, its threads' times added up. It leaves dates and results as text,
and reads no signs or units. The target for text is at most three times the peer's time, a ratio of 0.33.
"Timed" rows have a different time on every sample and six-figure values.
Where pyarrow is installed, which ecots does not need, both are faster, pandas more so, and the target is
missed: splitting, hashing and decoding the file and finding its distinct cells already take about twice the
peer's time. The peak leaves out Arrow's own memory. Small files are dominated by a fixed 15 ms or so,
spent on finding the layout.
"""

import tempfile
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import ecots
from ecots.reading.files import delimited
from tests.benchmarks import Timing, command, measure, seconds

VARIABLES = {"chl": "ug/l", "tp": "ug/l", "srp": "ug/l", "no3": "mg/l", "temp": "deg C"}


def long_table(rows, timed=False):
    rng = np.random.default_rng(0)
    visits = rows // len(VARIABLES)
    dates = np.datetime64("1985-01-01") + rng.integers(0, 40 * 365, visits)
    if timed:
        dates = dates + rng.integers(0, 86400, visits).astype("timedelta64[s]")
    values = rng.lognormal(2, 1.1, rows).round(5 if timed else 2)
    return pd.DataFrame(
        {
            "site": np.char.add("Lake ", rng.integers(0, rows // 5000, visits).astype(str)).repeat(5),
            "date": dates.astype(str).repeat(5),
            "depth": rng.choice([0.5, 2, 5], visits).repeat(5),
            "variable": np.tile(list(VARIABLES), visits),
            "value": np.where(values < 1, "<1", values.astype(str)),
            "unit": np.tile(list(VARIABLES.values()), visits),
        }
    )


def by_hand(path):
    """The monthly means as a pandas user would get them, without recensoring or an audit."""
    table = pd.read_csv(path, parse_dates=["date"], dtype={"value": str}).drop_duplicates()
    below = table["value"].str.startswith("<")
    table["value"] = table["value"].str.lstrip("<").astype(float) * np.where(below, 0.5, 1)
    depths = table.groupby(["site", "date", "variable", "depth"])["value"].mean()
    visits = depths.groupby(["site", "date", "variable"]).mean().unstack().reset_index("date")
    return visits.groupby(["site", visits["date"].dt.to_period("M")]).mean()


def text_timings(path, rows, timed):
    long_table(rows, timed).to_csv(path, index=False)
    size = f"{rows:,} {'timed ' * timed}rows"
    target = 1 / 3 if rows == 1_000_000 else None

    def timing(peer):
        ours = measure(lambda: ecots.read(path).table, 3)
        return Timing("read", size, ours, peer, seconds(lambda: pd.read_csv(path), 3), target)

    with pd.option_context("mode.string_storage", "python"), patch.object(delimited, "LARGE_BYTES", 2**40):
        plain = timing("pandas.read_csv, both without pyarrow")
    yield plain
    if target and find_spec("pyarrow"):
        yield timing("pandas.read_csv, both with pyarrow")
    if not timed:
        peer = seconds(lambda: by_hand(path))
        yield Timing(
            "read and monthly", size, measure(lambda: ecots.read(path).monthly()), "pandas by hand", peer
        )
        yield Timing("ecots check", size, command("check", path))


def run():
    with tempfile.TemporaryDirectory() as folder:
        for rows, timed in ((10_000, False), (100_000, False), (1_000_000, False), (1_000_000, True)):
            yield from text_timings(Path(folder, "long.csv"), rows, timed)
        book = Path(folder, "wide.xlsx")
        values = pd.DataFrame(np.random.default_rng(0).lognormal(size=(5000, 20)).round(2)).add_prefix("v")
        values.set_axis(pd.date_range("1990-01-01", periods=5000, name="date")).to_excel(book)
        peer = seconds(lambda: pd.read_excel(book))
        yield Timing(
            "read a workbook",
            "100,000 cells",
            measure(lambda: ecots.read(book).table),
            "pandas.read_excel",
            peer,
            2,
        )
