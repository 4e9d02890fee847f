"""Start-up, comparisons and reports.

The Loch Leven rows need that record in a `shared` folder beside the checkout. They are the whole comparison
of 1988-2002 (nine models in eight folds, the joint model, slopes between years, 999 randomisations), against
ten `mgcv::gamm` fits with `corAR1` of its six-term additive model, on the same rows. R's time leaves out its
start-up. Its command is timed by the wall clock on both cores. Where the peer is a smaller job, a target of
0.083 means at most 12 times as long; those commands run on one worker, and should stay under 600 MB.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ecots
from tests.benchmarks import Cost, Timing, command, measure, python, r_seconds, wall_seconds
from tests.models.joint.records import chain
from tests.tables import SHARED

DRIVERS = ["log(srp)", "log(daphnia)", "temp", "log(no3)"]
GAMM = (
    "gamm(y ~ s(time) + s(month, bs='cc') + s(x0) + s(x1) + s(x2) + s(x3), data=d, method='REML', "
    "knots=list(month=c(0.5, 12.5)), correlation=corAR1(form=~step))"
)


def compare_command(samples, weather):
    arguments = ["--response", "log(chl)", "--drivers", *DRIVERS, "--weather", weather]
    return command("compare", samples, *arguments, "--workers", 1)


def many_drivers(count, folder):
    table = chain(np.random.default_rng(count), count + 1, 30)
    table.to_csv(folder / "many.csv", index=False)
    response, *drivers = table.drop(columns="date")
    return command(
        "compare", folder / "many.csv", "--response", response, "--drivers", *drivers, "--workers", 1
    )


def one_gamm(comparison, folder):
    record, rows = comparison.common.record, comparison.common.rows
    columns = {
        "y": record.response("log(chl)"),
        "time": record.time,
        "month": record.months,
        "step": record.steps,
    }
    columns |= {f"x{place}": record.values(driver) for place, driver in enumerate(DRIVERS)}
    pd.DataFrame(columns)[rows].to_csv(folder / "rows.csv", index=False)
    return r_seconds(f"library(mgcv); d <- read.csv('{folder / 'rows.csv'}')", GAMM)


def start_up():
    pandas = python("-c", "import pandas", repeats=5).seconds
    yield Timing("import ecots", "", python("-c", "import ecots", repeats=5), "import pandas", pandas, 1)
    yield Timing("ecots --help", "", command("--help", repeats=5), "import pandas", pandas, 1)
    yield Timing("ecots demo", "20 years", command("demo"))


def loch_leven(folder):
    samples, weather = (SHARED / "data/loch_leven" / name for name in ("samples.csv", "air_temperature.csv"))

    def compare():
        comparison = ecots.standard_comparison(
            ecots.read(samples), "log(chl)", DRIVERS, weather=ecots.read(weather), years=(1988, 2002)
        )
        return comparison, comparison.summary()

    comparison = compare()[0]
    size, gamm = f"{comparison.common.rows.sum()} months", one_gamm(comparison, folder)
    peer = "ten gamm fits", gamm and 10 * gamm, 1
    yield Timing("Loch Leven: files to verdict", size, measure(compare), *peer)
    arguments = ["compare", samples, "--response", "log(chl)", "--drivers", *DRIVERS, "--weather", weather]
    arguments += ["--years", 1988, 2002, "--out"]
    ours = min(wall_seconds([*arguments, "out"], folder) for _ in range(3))
    yield Timing("Loch Leven: ecots compare, file to report", size, Cost(ours))


def simulated(years, folder):
    size, lake = f"{years} years", ecots.simulate.lake(years, start=1800, seed=years)
    for name, text in lake.files().items():
        (folder / name).write_text(text, "utf-8")
    models = [
        ecots.Additive("log(chl) ~ s(time) + cyclic(month) + s(log(srp))"),
        ecots.Transfer("log(chl) ~ log(srp)"),
    ]
    comparison = ecots.compare(models, lake.samples)
    yield Timing("compare, two models", size, measure(lambda: ecots.compare(models, lake.samples).summary()))
    yield Timing("write_report of that", size, measure(lambda: ecots.write_report(comparison, folder / size)))
    return compare_command(*(folder / name for name in lake.files()))


def run():
    yield from start_up()
    with tempfile.TemporaryDirectory() as scratch:
        if SHARED.is_dir():
            yield from loch_leven(Path(scratch))
        short = yield from simulated(15, Path(scratch))
        long = yield from simulated(150, Path(scratch))
        yield Timing("ecots compare", "150 years", long, "15 years", short.seconds, 1 / 12)
        few, many = (many_drivers(count, Path(scratch)) for count in (2, 20))
        yield Timing("ecots compare", "20 drivers, 30 years", many, "2 drivers", few.seconds, 1 / 12)
