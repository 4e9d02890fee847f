"""Outlooks, regional trends and sampling plans.

Simulated monthly lakes, from a table to the result. The outlook includes both scenarios and its hindcast. Its
peer fits the same model to ready-made yearly levels by maximum likelihood, once for the outlook and once for
each year of the hindcast. The regional peer is the regional Kendall test on each site's monthly values, which
gives no site's own trend and takes the sites as independent. Asking for `sites` fits two courses a site.
"""

import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd

import ecots
from tests.benchmarks import Timing, measure, seconds
from tests.trends.regions import logs, region_frame, region_logs


def refitted_each_year(levels):
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    with warnings.catch_warnings(action="ignore"):
        for years in range(max(8, len(levels) - 40), len(levels) + 1):
            model = SARIMAX(levels[:years], order=(1, 0, 0), trend="c", measurement_error=True)
            model.fit(disp=False).get_forecast(5).conf_int()


def regional_kendall(lakes):
    import pymannkendall

    return pymannkendall.regional_test(np.hstack(lakes))


def run():
    rng = np.random.default_rng(0)
    for years in (30, 300):
        lake = logs(rng, years)
        frame = pd.DataFrame(
            {"date": np.datetime64("1720-01") + np.arange(lake.size), "chl": np.exp(lake.ravel())}
        )
        ours = measure(lambda frame=frame: ecots.outlook(frame, "chl", limit=20))
        peer = seconds(lambda lake=lake: refitted_each_year(lake.mean(axis=1)))
        yield Timing("Outlook", f"{years} years", ours, "statsmodels SARIMAX", peer, 2)
        yield Timing(
            "Sampling plan", f"{years} years", measure(lambda frame=frame: ecots.sampling_plan(frame, "chl"))
        )
    for sites in (12, 120):
        lakes = region_logs(rng, np.zeros(sites), years=30)
        frame = region_frame(lakes)
        peer = seconds(lambda lakes=lakes: regional_kendall(lakes)) if find_spec("pymannkendall") else None
        for job, asked in ("Regional trend", "percent"), ("The same, with each site's course", "sites"):
            ours = measure(lambda frame=frame, asked=asked: getattr(ecots.regional_trend(frame, "tp"), asked))
            yield Timing(job, f"{sites} sites of 30 years", ours, "pymannkendall", peer)
