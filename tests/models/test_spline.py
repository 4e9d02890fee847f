import numpy as np
import pandas as pd
import pygam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from ecots import Additive, EcotsError, Spline
from ecots.models.gam.spline import cyclic_penalty
from ecots.numerics.errors import ErrorModel
from ecots.numerics.smoothing.penalised import fit_penalised
from ecots.simulate import autoregressive
from tests.models.transfer.records import record

FORMULA = "y ~ s(time) + cyclic(month) + s(srp) + s(no3)"


def test_with_independent_errors_it_is_pygams_own_fit(r_data):
    data = r_data.dropna()
    fit = Spline("y ~ s(time) + cyclic(month) + s(srp) + daph", rho=0).fit(r_data)
    lams = fit.smoothers()["lam"]
    terms = pygam.s(0, n_splines=10, lam=lams[0]) + pygam.s(2, n_splines=10, lam=lams[2]) + pygam.l(3, lam=0)
    terms += pygam.s(1, n_splines=10, lam=lams[1], basis="cp", edge_knots=[0, 12], penalties=cyclic_penalty)
    columns = data[["time", "month", "srp", "daph"]].assign(month=data["month"] % 12).to_numpy()
    peer = pygam.LinearGAM(terms).fit(columns, data["y"])
    np.testing.assert_allclose(fit.observations()["fitted"], peer.predict(columns), atol=1e-4)


def test_it_is_close_to_mgcv_gamm_with_ar1_errors(r_data, r_results):
    expected, fit = r_results["mgcv"]["gamm_ar1"], Spline(FORMULA).fit(r_data)
    assert fit.rho == pytest.approx(expected["rho"], abs=0.03)
    np.testing.assert_allclose(fit.smoothers()["df"], list(expected["edf"].values()), atol=0.4)
    months = fit.effects().query("term == 'cyclic(month)'")
    np.testing.assert_allclose(months["estimate"], expected["month_term"], atol=0.03)


def test_penalties_and_rho_maximise_the_dense_restricted_likelihood():
    rng = np.random.default_rng(0)
    steps = np.flatnonzero(rng.random(90) > 0.15)
    design = np.column_stack([np.ones(len(steps)), rng.normal(size=(len(steps), 9))])
    groups = np.repeat([-1, 0, 1], [2, 4, 4])
    response = design @ np.repeat([1, 0.3, -1.5], [2, 4, 4]) + autoregressive(rng, 90, 0.6)[steps]

    def criterion(point):
        covariance = np.tanh(point[2]) ** np.abs(steps[:, None] - steps)
        for group in (0, 1):
            covariance += design[:, groups == group] @ design[:, groups == group].T / np.exp(point[group])
        factor = np.linalg.cholesky(covariance)
        triangle = np.linalg.qr(np.linalg.solve(factor, np.column_stack([design[:, :2], response])), mode="r")
        pivots = np.log(np.diag(triangle) ** 2)
        return (len(steps) - 2) * pivots[2] + pivots[:2].sum() + 2 * np.log(np.diag(factor)).sum()

    best = minimize(criterion, [0, 0, 0.3], method="Nelder-Mead").x
    fit = fit_penalised(design, groups, response, ErrorModel(np.diff(steps).astype(float)))
    np.testing.assert_allclose([*np.log(fit.penalties), np.arctanh(fit.errors.rho)], best, atol=0.01)


def test_autocorrelation_is_not_mistaken_for_a_wiggly_trend():
    def mean_df(**options):
        fits = (
            Spline("y ~ s(time)", **options).fit(record(seed, omega=(0,), ar=(0.7,))) for seed in range(20)
        )
        return np.mean([fit.smoothers()["df"][0] for fit in fits])

    assert mean_df() < min(2, mean_df(rho=0) / 2)


def test_a_curve_is_recovered_and_a_line_stays_straight():
    data = record(1, 300, omega=(0,), sd=0.2)
    data["y"] += np.sin(2 * data["x"]) + 0.5 * data["z"]
    fit = Spline("y ~ s(x) + s(z)").fit(data)
    curve = fit.effects().query("term == 's(x)' and -2 < x < 2")
    assert np.std(curve["estimate"] - np.sin(2 * curve["x"])) < 0.06
    assert fit.smoothers()["df"][1] < 2.5 < 6 < fit.smoothers()["df"][0]
    assert Spline("y ~ s(x, df=4)").fit(data).smoothers()["df"][0] <= 4
    assert Spline("y ~ s(x)", splines=6).fit(data).smoothers()["df"][0] <= 5


def test_p_values_are_the_calibrated_ones(r_data):
    fit = Spline(FORMULA).fit(r_data)
    pd.testing.assert_frame_equal(fit.tests(), Additive(FORMULA).fit(r_data).tests())
    assert "pyGAM" in fit.methods()[0]
    assert "Penalised spline" in fit.summary()
    assert len(fit.plot("components").axes) == 4


def test_the_trend_is_flat_beyond_the_data_and_december_is_not_january():
    data = record(2, season=2.0, missing=0)
    data["y"] += np.arange(len(data)) / 60
    predicted = Spline("y ~ s(time) + cyclic(month)").fit(data[:120]).predict(data[120:])["fitted"]
    np.testing.assert_allclose(predicted[:12], predicted[48:])
    assert abs(predicted[11] - predicted[12]) > 0.3


@pytest.mark.parametrize(
    "formula", ["y ~ 1", "y ~ x", "y ~ s(time) + cyclic(month) + s(I(x > 0)) + s(exp(2 * z))"]
)
def test_awkward_formulas_on_a_summer_only_record(formula):
    data = record(3, 300)
    fit = Spline(formula).fit(data[data["date"].dt.month.between(5, 9)])
    assert np.isfinite(fit.observations()["fitted"]).all()
    assert formula in fit.summary()


@settings(max_examples=6)
@given(scale=st.floats(1e-4, 1e4), shift=st.floats(-1e3, 1e3))
def test_units_shifts_and_row_order_change_nothing(scale, shift):
    data, model = record(4, omega=(0.5,), season=1.0), Spline("y ~ s(time) + cyclic(month) + s(x)")
    changed = data.assign(y=scale * (data["y"] + shift), x=data["x"] / scale + shift)[::-1]
    fitted = [model.fit(table).observations()["fitted"] for table in (data, changed)]
    np.testing.assert_allclose(fitted[1] / scale - shift, fitted[0], atol=1e-3)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ s(x)", {"splines": 3}, "splines"),
        ("y ~ s(x)", {"rho": 1}, "rho"),
        ("y ~ s(x, h=1)", {}, "no bandwidth"),
        ("y ~ s(x, df=500)", {}, "df must be"),
        ("y ~ cyclic(month, period=1)", {}, "cannot be told apart"),
        ("y ~ by_month(x)", {}, "Varying"),
        ("y ~ s(x) - 1", {}, "intercept"),
        ("y ~ s(x) + s(I(2 * x))", {}, "cannot be told apart"),
    ],
)
def test_bad_input_is_refused(formula, options, message):
    with pytest.raises(EcotsError, match=message):
        Spline(formula, **options).fit(record(5))
