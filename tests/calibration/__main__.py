"""python -m tests.calibration [AREA ...] [--quick] [--write]"""

import argparse
import sys
import time

from tests import tables
from tests.calibration import pools
from tests.calibration.layout import figure, tables_of, target, with_columns

parser = argparse.ArgumentParser(description="Rerun the simulations of error rates.")
parser.add_argument("areas", nargs="*", default=tables.areas("tests.calibration"))
parser.add_argument("--quick", action="store_true", help="a fiftieth of the runs")
parser.add_argument("--write", action="store_true", help="put the tables in docs/error-rates.md")
options = parser.parse_args()
if options.quick and options.write:
    parser.error("the docs take full runs only")

failed = []
for area in options.areas:
    module, rates, start = tables.load("tests.calibration", area), [], time.process_time()
    for rate in module.run(0.02 if options.quick else 1.0):
        rates.append(rate)
        print(
            tables.line(
                [rate.column or area, rate.scenario, rate.measure, rate.runs, figure(rate), target(rate)]
            ),
            flush=True,
        )
        failed += [] if rate.plausible else [f"{rate.scenario} ({rate.measure})"]
    for pool in pools(area, rates):
        print(f"Pooled {pool}")
        failed += [pool.name] if pool.alarms > pool.most else []
    print(f"Finished {area} in {time.process_time() - start:.0f} s of CPU.", flush=True)
    if options.write:
        tables.write_section(
            "error-rates.md", area, module, tables_of([each for each in rates if not each.column])
        )
        page = tables.ROOT / "docs/error-rates.md"
        page.write_text(with_columns(page.read_text(), [each for each in rates if each.column]))
sys.exit(f"Off target by more than chance: {'; '.join(failed)}" if failed else 0)
