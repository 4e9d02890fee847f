"""python -m tests.calibration [AREA ...] [--quick] [--write]"""

import argparse
import sys

from tests import tables

HEADER = ["Scenario", "Measure", "Runs", "Default", "Target", "Published"]


def cells(rate):
    bounded = (rate.lowest > 0, rate.highest < 1)
    low, high = f"{100 * rate.lowest:g}", f"{100 * rate.highest:g}%"
    target = {(True, True): f"{low}-{high}", (True, False): f"≥ {low}%", (False, True): f"≤ {high}"}
    default = f"{rate.default:.1%}" + ("" if rate.on_target else " (missed)")
    published = "" if rate.published is None else f"{rate.published:.1%}"
    return [rate.scenario, rate.measure, f"{rate.runs:,}", default, target.get(bounded, ""), published]


parser = argparse.ArgumentParser(description="Rerun the simulations of error rates.")
parser.add_argument("areas", nargs="*", default=tables.areas("tests.calibration"))
parser.add_argument("--quick", action="store_true", help="a fiftieth of the runs")
parser.add_argument("--write", action="store_true", help="put the tables in docs/error-rates.md")
options = parser.parse_args()
if options.quick and options.write:
    parser.error("the docs take full runs only")

failed = []
for area in options.areas:
    module, rows = tables.load("tests.calibration", area), []
    for rate in module.run(0.02 if options.quick else 1.0):
        rows.append(cells(rate))
        print(tables.line([area, *rows[-1]]), flush=True)
        failed += [] if rate.plausible else [f"{rate.scenario} ({rate.measure})"]
    if options.write:
        tables.write_section(
            "error-rates.md", area, module, f"python -m tests.calibration {area}", HEADER, rows
        )
sys.exit(f"Off target by more than chance: {'; '.join(failed)}" if failed else 0)
