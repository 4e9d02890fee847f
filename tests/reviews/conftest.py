import numpy as np
import pandas as pd
import pytest

from tests.trends.records import frame_of, simulated

VARIABLES = """
[variables.chl]
label = "Chlorophyll"
transform = "log"
better = "lower"
"""


def survey(slopes, years=12):
    """A simulated file: chl rises by each site's slope on the log scale, and temp has no trend."""
    sites = []
    for seed, (site, slope) in enumerate(slopes.items()):
        frame = frame_of(np.exp(simulated(years, slope=slope, seed=seed) - 8).round(2), "chl (µg/l)")
        sites.append(frame.assign(site=site, temp=simulated(years, seed=100 + seed).ravel().round(1)))
    return pd.concat(sites, ignore_index=True)


@pytest.fixture
def samples():
    return survey({"North": 0.1, "South": 0.0})


@pytest.fixture
def configure(tmp_path, samples):
    """Write samples.csv and a review.toml with the given tables, and return the path of the latter."""

    def write(tables=VARIABLES, data=samples, top=""):
        data.to_csv(tmp_path / "samples.csv", index=False)
        path = tmp_path / "review.toml"
        path.write_text(f'{top}\n[[data]]\npath = "samples.csv"\n{tables}', encoding="utf-8")
        return path

    return write
