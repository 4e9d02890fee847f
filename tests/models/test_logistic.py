import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from ecots import EcotsError, Logistic, write_report
from tests.models.transfer.records import record


@pytest.fixture(scope="module")
def data():
    made = record(0, 600, missing=0)
    chances = expit(-1 + made["x"] + 0.1 * (made["temp"] - 10))
    return made.assign(
        bloom=np.random.default_rng(1).random(600) < chances, tp=np.exp(made["x"]), chance=chances
    )


def test_the_fit_is_maximum_likelihood_with_a_leave_one_year_out_sandwich(data):
    found = Logistic("bloom ~ x + temp").fit(data).coefficients()
    design, y = np.column_stack([np.ones(600), data[["x", "temp"]]]), data["bloom"].to_numpy(float)
    best = minimize(lambda b: np.sum(np.logaddexp(0, design @ b) - y * (design @ b)), np.zeros(3)).x
    np.testing.assert_allclose(found["estimate"], best, rtol=0.01)
    p = expit(design @ best)
    weighted, moves = design * (p * (1 - p))[:, None], []
    for year in np.split(np.arange(600), 50):
        others = np.setdiff1d(np.arange(600), year)
        moves.append(np.linalg.solve(weighted[others].T @ design[others], design[year].T @ (y - p)[year]))
    np.testing.assert_allclose(found["se"], np.linalg.norm(moves, axis=0), rtol=0.02)


def test_predictions_and_scenarios_are_chances(data, tmp_path):
    fit = pickle.loads(pickle.dumps(Logistic("bloom ~ time + cyclic(month) + log(tp) + s(temp)").fit(data)))
    assert fit.drivers()["lower"][0] < 1 < fit.drivers()["upper"][0] and fit.drivers()["p"][0] < 1e-6
    table = fit.predict(data)
    assert (table["lower"] > 0).all() and (table["upper"] < 1).all()
    assert np.corrcoef(table["fitted"], data["chance"])[0, 1] > 0.9
    found = fit.what_if("tp -50%", "tp -99.99%", years=(1990, 2039))
    truth = 100 * (expit(-1 + data["x"] + np.log(0.5) + 0.1 * (data["temp"] - 10)) - data["chance"]).mean()
    assert found.table["lower"][0] < truth < found.table["upper"][0] < 0 < found.table["then"][1] < 1
    assert "the chance of bloom would be" in found.findings()[0]
    assert "Doubling total phosphorus" in write_report(fit, tmp_path / "fit.html").read_text(encoding="utf-8")


def test_units_change_nothing_and_a_month_of_only_noes_does_no_harm(data):
    data = data.assign(bloom=data["bloom"] & (data["date"].dt.month > 3))
    model = Logistic("bloom ~ C(month) + x")
    first, second = (model.fit(table).drivers() for table in (data, data.assign(x=1e6 * data["x"] + 1e7)))
    pd.testing.assert_series_equal(first["p"], second["p"], rtol=1e-3, atol=0)
    assert first["lower"][0] < 1 < first["upper"][0] < 1.6


@pytest.mark.parametrize(
    ("formula", "message"), [("tp ~ temp", "Write a comparison"), ("x > 2.9 ~ temp", "Too little")]
)
def test_what_is_no_yes_or_no_or_too_rare_is_refused(data, formula, message):
    with pytest.raises(EcotsError, match=message):
        Logistic(formula).fit(data)
