"""Every reference result of climwin 1.2.33 that is right, through the public interface."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ecots import WeightedWindow, WindowSearch
from ecots.windows.curves import curve_weights
from ecots.windows.scan.evidence import Concentration
from tests.tables import SHARED

FOLDER = SHARED / "reference/climwin"
CASES = json.loads((FOLDER / "reference/cases.json").read_text())["cases"] if SHARED.is_dir() else []
# climwin's cross-validation penalty counts a negative number of parameters, and its uniform curve fails.
NOT_ADOPTED = {"mass_cv10", "mass_weightwin_uniform"}
SHAPES = {"lin": "linear", "quad": "quadratic", "cub": "cubic", "log": "log", "inv": "inverse"}
CENTRED = {"both": "within-between", "mean": "between", "dev": "within"}
TERMS = {"": "slope", "_quad": "quadratic", "_cub": "cubic", "_interaction": "slope:Age", "_within": "slope"}

pytestmark = pytest.mark.usefixtures("shared")


def cases(*tools):
    chosen = [case for case in CASES if case["tool"] in tools and case["id"] not in NOT_ADOPTED]
    return pytest.mark.parametrize("case", chosen, ids=[case["id"] for case in chosen])


@cache
def dated(name):
    table = pd.read_csv(FOLDER / name)
    return table.assign(Date=pd.to_datetime(table["Date"], format="%d/%m/%Y"))


def inputs(case):
    rows, weather = dated(case["response_file"]), dated(case["climate_file"])
    blanks = pd.to_datetime(case.get("blank_climate_dates", []), format="%d/%m/%Y")
    column = case["climate_column"]
    return rows, weather.assign(**{column: weather[column].mask(weather["Date"].isin(blanks))})


def statistic_of(case):
    low, high, counts = case["lower"], case["upper"], case["binary"]
    if low is not None and high is not None:
        return {"statistic": "days_between" if counts else "excess_between", "threshold": (low, high)}
    if low is None and high is None:
        return {"statistic": case["stat"]}
    name = f"{'days' if counts else 'sum'}_{'above' if low is None else 'below'}"
    return {"statistic": name, "threshold": high if low is None else low}


def options_of(case):
    day, centre, exclude = case["refday"], case["centre"], case["exclude"]
    options = {
        "formula": case["baseline"].replace("climate * ", ""),
        "interaction": "Age" if "climate" in case["baseline"] else None,
        "variables": case["climate_column"],
        "lags": tuple(case["range"][::-1]),
        "reference": day and f"{day['month']:02}-{day['day']:02}",
        "step": case["interval"],
        "shape": CENTRED[centre["terms"]] if centre else SHAPES[case["func"]],
        "centre": centre and centre["group"],
        "exclude": exclude and (exclude["duration"], exclude["distance"]),
        "fill": {"method1": "neighbours", "method2": "climatology", None: "none"}[case["cmissing"]],
        "randomisations": 0,
        **{name: case[name] for name in ("family", "weights", "cohort")},
        **statistic_of(case),
    }
    if case["interval"] != "day":
        options["within_step"] = "mean"
        options["threshold_on"] = "step" if case.get("threshold_applied_to") == "aggregated" else "day"
    return options


def search(case, rows=None, **changes):
    own_rows, weather = inputs(case)
    return WindowSearch(weather=weather, **options_of(case) | changes).fit(own_rows if rows is None else rows)


def beside(case, found):
    expected = pd.read_csv(FOLDER / case["file"]).rename(
        columns={"window_open": "open", "window_close": "close"}
    )
    if case["stat"] == "sd":
        # For one day climwin gives the raw value, where there is no standard deviation.
        expected = expected[expected["open"] > expected["close"]]
    return expected, expected[["open", "close"]].merge(found, how="left")


def test_only_the_faulty_cases_are_left_out():
    assert {case["status"] for case in CASES if case["id"] in NOT_ADOPTED} == {"odd", "wrong"}
    assert {case["tool"] for case in CASES} == {"slidingwin", "randwin", "weightwin", "autowin", "crosswin"}
    assert sum("paper_table1" in case for case in CASES) == 6


@cases("slidingwin")
def test_sliding_windows(case):
    fit = search(case)
    expected, found = beside(case, fit.windows)
    tolerance = {"lmer": 1e-4, "glmer": 0.05}.get(case["model"], 1e-6)
    assert_allclose(found["delta_aicc"], expected["delta_aicc"], rtol=0, atol=tolerance)
    baseline = fit.scan.baseline
    n, k = baseline.sample_size, baseline.parameter_count
    aicc = -2 * baseline.log_likelihood + 2 * k * n / (n - k - 1)
    assert aicc == pytest.approx(case["baseline_aicc"], abs=tolerance)
    assert fit.rows.sum() == case["n"]

    # A statistic with a threshold is always a total here, where climwin can also take its mean.
    is_mean_of_total = case["stat"] == "mean" and "threshold" in statistic_of(case)
    scale = found["open"] - found["close"] + 1 if is_mean_of_total else 1
    terms = TERMS | {"_between": "between" if "between" in found else "slope"}
    precision = {"lm": 1e-6, "glmer": 0.03}.get(case["model"], 1e-4)
    for suffix, term in terms.items():
        if f"beta{suffix}" not in expected:
            continue
        assert_allclose(found[term] * scale, expected[f"beta{suffix}"], rtol=precision, atol=1e-9)
        # lme4's errors come from a Hessian that failed its own checks in many of these windows.
        if case["model"] != "glmer":
            error = found["se" if term == "slope" else f"{term}_se"]
            assert_allclose(error * scale, expected[f"se{suffix}"], rtol=precision)

    if case["stat"] == "sd":
        return
    best = case.get("paper_table1", case["best"])
    assert (fit.best.open, fit.best.close) == (best["window_open"], best["window_close"])
    assert fit.windows["delta_aicc"][0] == pytest.approx(best["delta_aicc"], abs=0.05)
    assert (fit.windows["status"] != "undefined").sum() == case["n_windows"]
    if "median_window_95" in case:
        assert_allclose(found["weight"], expected["model_weight"], atol=tolerance)
        assert fit.median_window(published=True) == tuple(case["median_window_95"])
        assert len(fit.confidence_set(published=True)) == round(case["share_in_95_set"] * case["n_windows"])


@cases("randwin")
def test_searches_of_the_stored_shuffles(case):
    rows, shares = inputs(case)[0], []
    permutations = pd.read_csv(FOLDER / case["permutations_file"]) - 1
    for expected, (_, order) in zip(
        pd.read_csv(FOLDER / case["file"]).itertuples(), permutations.items(), strict=True
    ):
        fit = search(case, rows.assign(Date=rows["Date"].to_numpy()[order]))
        best = fit.windows.iloc[0]
        assert (best["open"], best["close"]) == (expected.window_open, expected.window_close)
        assert [*best[["delta_aicc", "slope", "se"]]] == pytest.approx(
            [expected.delta_aicc, expected.beta, expected.se], abs=1e-6
        )
        shares.append(len(fit.confidence_set(published=True)) / case["n_windows"])
        assert shares[-1] == pytest.approx(expected.share_in_95_set)
    fit = search(case, randomisations=5, null="shuffle")
    share = len(fit.confidence_set(published=True)) / case["n_windows"]
    assert Concentration(share, np.median(shares), fit.sample_size).p_c == pytest.approx(case["p_c"])
    assert fit.p_value == pytest.approx(1 / 6)


@cases("weightwin")
def test_weighted_windows(case):
    rows, weather = inputs(case)
    curve, best = {"W": "weibull", "G": "gev"}[case["weightfunc"]], case["best"]
    fit = WeightedWindow(weather=weather, curve=curve, **options_of(case)).fit(rows)
    parameters = best["shape"], best["scale"], best["location"]
    expected = pd.read_csv(FOLDER / case["file"])["weight"]
    assert_allclose(curve_weights(curve, parameters, len(expected)), expected, atol=1e-8)

    def penalty(k):
        return 2 * k * case["n"] / (case["n"] - k - 1)

    # climwin charges nothing for the curve's three parameters.
    unpaid = penalty(case["baseline_parameters"] + 4) - penalty(case["baseline_parameters"] + 1)
    given = fit.at(curve, parameters)
    assert given.delta_aicc == pytest.approx(best["delta_aicc"] + unpaid, abs=1e-6)
    assert given.aicc == pytest.approx(case["baseline_aicc"] + given.delta_aicc, abs=1e-6)
    assert [*given.coefficients().iloc[-1][["estimate", "se"]]] == pytest.approx(
        [best["beta"], best["se"]], rel=1e-5
    )
    assert fit.delta_aicc <= given.delta_aicc + 1e-6


@cases("autowin", "crosswin")
def test_correlations(case):
    if case["tool"] == "autowin":
        opens, close = case["reference_window"]
        table = search(case, lags=(0, opens)).correlations((close, opens))
    else:
        table = search(case).cross_correlations(case["climate_column2"], case["stat2"])
    expected, found = beside(case, table)
    assert_allclose(found["correlation"], expected["correlation"], atol=1e-8)
