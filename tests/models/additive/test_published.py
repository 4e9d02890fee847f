import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ecots import Additive, EcotsError, Varying
from ecots.data.record import Record
from tests.calibration.smooth import ADDITIVE
from tests.models.smooth_records import band_of, dated, p_values, simulated


def dense_smoother(x, h, precision):
    rows = []
    for point in x:
        roots, design = np.exp(-((x - point) ** 2) / 4 / h**2), np.column_stack([np.ones(len(x)), x - point])
        weighted = (design.T * roots) @ precision * roots
        rows.append(np.linalg.solve(weighted @ design, weighted)[0])
    return np.array(rows)


def dense_hat(smoothers, precision):
    identity = np.eye(len(precision))
    steps = [np.tile(precision.sum(axis=0) / precision.sum(), (len(identity), 1))]
    steps += [smoother - smoother.mean(axis=0) for smoother in smoothers]
    hats = [0 * identity for _ in steps]
    for _ in range(60):
        for j, step in enumerate(steps):
            hats[j] = step @ (identity - sum(hats) + hats[j])
    return sum(hats)


def test_the_whole_method_matches_a_dense_iterated_version(r_data):
    data = dated(r_data).dropna(subset="y")
    formula, y, identity = "y ~ s(srp) + s(daph)", data["y"].to_numpy(), np.eye(len(data))
    fit, first = Additive(formula, method="published").fit(data), Additive(formula, errors="ar1").fit(data)

    def smoothers(bandwidths, precision):
        return [dense_smoother(data[x].to_numpy(), bandwidths[f"s({x})"], precision) for x in ("srp", "daph")]

    residuals = y - dense_hat(smoothers(first.bandwidths, identity), identity) @ y
    assert fit.rho == pytest.approx(residuals[1:] @ residuals[:-1] / (residuals @ residuals), rel=1e-5)
    v = fit.rho ** np.abs(np.subtract.outer(np.arange(len(y)), np.arange(len(y))))
    precision = np.linalg.inv(v)
    both = smoothers(fit.bandwidths, precision)
    np.testing.assert_allclose([np.trace(smoother) for smoother in both], 5, rtol=1e-5)
    left = [identity - dense_hat(kept, precision) for kept in (both[:1], both)]
    rss, df = [y @ m.T @ precision @ m @ y for m in left], [np.trace(v @ m.T @ precision @ m) for m in left]
    f = (rss[0] - rss[1]) / (df[0] - df[1]) / (rss[1] / df[1])
    assert p_values(fit, "p_f")["s(daph)", "no effect"] == pytest.approx(
        stats.f.sf(f, df[0] - df[1], df[1]), rel=1e-4
    )
    np.testing.assert_allclose(fit.observations()["residual"], left[1] @ y, atol=1e-5)
    pd.testing.assert_series_equal(p_values(fit), p_values(first))
    band = band_of(fit, "s(srp)")
    np.testing.assert_allclose(band["upper"] - band["lower"], 4 * band["se"])


def test_high_correlation_is_warned_of_and_divergence_refused():
    data = simulated(ADDITIVE)
    assert any(
        "above 0.7" in note for note in Additive("y ~ s(time)", method="published", rho=0.75).fit(data).notes
    )
    with pytest.raises(EcotsError, match="does not converge"):
        Additive(ADDITIVE, method="published", rho=0.97).fit(data)


@pytest.fixture(scope="module")
def leven(shared):
    samples = pd.read_csv(shared / "data/loch_leven/samples.csv", parse_dates=["date"])
    record = Record.regular(samples[samples["date"].dt.year.between(1988, 2002)], zeros="missing")

    def fit(family, formula, last_year, **options):
        model = family(formula, method="published", **options)
        period = (record.dates >= np.datetime64("1989-04-01")) & (record.years <= last_year)
        return model.fit_rows(record, model.usable(record) & period)

    return fit


def test_loch_leven_additive_models_have_the_papers_correlation(leven):
    season = "log(chl) ~ s(time) + cyclic(month)"
    fit = leven(Additive, f"{season} + s(log(srp)) + s(log(daphnia)) + s(temp) + s(log(no3))", 2001)
    assert fit.rho == pytest.approx(0.45, abs=0.02)
    np.testing.assert_allclose(list(fit.bandwidths.values()), [1.40, 0.34, 0.45, 0.99, 2.20, 0.63], rtol=0.2)
    lagged = leven(Additive, f"{season} + s(lag(log(srp), 4)) + s(lag(log(daphnia), 1))", 2001)
    assert lagged.rho == pytest.approx(0.42, abs=0.02)


def test_loch_leven_varying_models_match_an_independent_implementation(leven):
    drivers = "by_month(log(srp)) + by_month(log(daphnia)) + by_month(temp) + by_month(log(no3))"
    p_f = p_values(leven(Varying, f"log(chl) ~ {drivers}", 2001), "p_f")[:, "no effect"]
    np.testing.assert_allclose(p_f, [0.009, 0.491, 0.061, 0.004], atol=0.001)
    fit = leven(Varying, "log(daphnia) ~ by_month(log(chl)) + by_month(temp)", 2002, h=0.31)
    temperature = fit.tests().query("term == 'by_month(temp)'")
    assert temperature["flag"].tolist() == ["negative F"] * 2 and temperature["p_f"].isna().all()
    np.testing.assert_allclose(temperature["p_qf_moments"], [1, 0.995], atol=0.001)
    assert any("no p-value in 2 tests" in note for note in fit.notes)
