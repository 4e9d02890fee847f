"""Searches whose baselines need a fit for each window."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from ecots import WindowSearch, simulate

WEATHER = simulate.weather(11)
DATES = pd.date_range("2004-01-15", periods=120, freq="30D")
AIR = WEATHER.set_index("date")["air_temp"]


def test_one_window_that_cannot_converge_is_counted_and_the_search_goes_on():
    rows = pd.DataFrame({"date": DATES, "bloom": 1 * (AIR.shift(3)[DATES].to_numpy() > 9.05)})
    options = {"variables": "air_temp", "lags": (0, 9), "longest": 1, "randomisations": 19}
    fit = WindowSearch("bloom ~ 1", WEATHER, family="binomial", **options).fit(rows)
    failed = fit.windows[fit.windows["status"] != "fitted"]
    assert failed[["open", "status", "weight"]].to_numpy().tolist() == [[3, "unconverged", 0]]
    assert 'Marked 1 window "unconverged"' in " ".join(fit.notes)
    assert fit.best.open in (2, 4)


def test_a_mixed_baseline_with_a_covariate_is_compared_by_maximum_likelihood():
    rng, plot = np.random.default_rng(0), np.arange(120) % 12
    rows = pd.DataFrame({"date": DATES, "plot": plot, "z": rng.normal(size=120)})
    rows["x"] = AIR.rolling(5).mean()[DATES].to_numpy()
    rows["y"] = rows["z"] + 0.1 * rows["x"] + rng.normal(size=12)[plot] + rng.normal(size=120)
    options = {"variables": "air_temp", "lags": (0, 4), "shortest": 5, "randomisations": 0}
    fit = WindowSearch("y ~ z + (1 | plot)", WEATHER, **options).fit(rows)
    without, within = (
        smf.mixedlm(text, rows, groups=plot).fit(reml=False) for text in ("y ~ z", "y ~ z + x")
    )
    expected = -2 * (within.llf - without.llf) + 2 * 120 * (5 / 114 - 4 / 115)
    assert fit.windows["delta_aicc"][0] == pytest.approx(expected, abs=1e-4)
