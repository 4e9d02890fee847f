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


REGION = """
[variables.chl]
transform = "log"
better = "lower"
status = { limits = [10, 20, 40], classes = ["Good", "Moderate", "Poor", "Bad"] }
[variables.tp]
transform = "log"
better = "lower"
[variables.secchi]
transform = "log"
better = "higher"
"""


def region(lakes, years=16, seed=0, spread=0.04):
    """Simulated lakes whose algae and clarity follow their phosphorus, which has its own trend in each."""
    rng, sites = np.random.default_rng(seed), []
    for number in range(1, lakes + 1):
        noise = (
            simulated(years, sd=0.35, rho=0.4, missing=0.06, seed=rng.integers(2**31)) - 10 for _ in range(3)
        )
        trend = rng.normal(0, spread) * (np.arange(years) - years / 2)
        rich = rng.normal(0, 0.6) + (trend + rng.normal(0, 0.08, years))[:, np.newaxis]
        columns = {"chl (µg/l)": (2.8, 1.0), "tp (µg/l)": (3.5, 1.0), "secchi (m)": (0.6, -0.5)}
        values = {
            name: np.exp(level + follows * rich + abs(follows) * own).ravel().round(2)
            for (name, (level, follows)), own in zip(columns.items(), noise, strict=True)
        }
        sites.append(frame_of(rich + np.zeros(12))[["date"]].assign(site=f"Lake {number}", **values))
    return pd.concat(sites, ignore_index=True)
