"""python -m tests.trends.change_table: the cut-offs of ecots/trends/questions/change.py.

They are quantiles of the log Bayes factor in simulated lakes whose years correlate by 0.5, a third each with
no trend and with the two steady trends that look most like a step.
"""

from dataclasses import replace

import numpy as np

from ecots.trends.questions.change import CHANCES, scan
from ecots.trends.scale import on_scale
from tests.trends.lakes import Lake


def log_factors(years, runs, seed=0):
    rng, lake = np.random.default_rng(seed), Lake(years=years)
    lakes = [replace(lake, rise=size * lake.level_sd / years) for size in (0.0, 2.0, 3.0)]
    return [scan(on_scale(lakes[run % 3].grid(rng), log=True), []).log_factor for run in range(runs)]


if __name__ == "__main__":
    for years, runs in {10: 6000, 15: 6000, 22: 6000, 32: 6000, 50: 4500, 100: 2400}.items():
        cuts = np.quantile(log_factors(years, runs), 1 - np.array(CHANCES))
        print(f"    {years}: {tuple(cuts.round(2).tolist())},", flush=True)
