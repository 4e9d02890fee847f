import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecots.numerics import ar1


def dense(gaps, rho):
    times = np.r_[0, np.cumsum(gaps)]
    return rho ** np.abs(times[:, None] - times)


@given(st.floats(-0.95, 0.95), st.sampled_from([3, 60]), st.integers(0, 99))
def test_the_algebra_matches_dense_matrices(rho, widest_gap, seed):
    rng = np.random.default_rng(seed)
    gaps, columns = rng.integers(1, widest_gap + 1, 59).astype(float), rng.normal(size=(60, 3))
    v = dense(gaps, rho)
    gram = columns.T @ np.linalg.solve(v, columns)
    whitened = ar1.whiten(columns, gaps, rho)
    np.testing.assert_allclose(whitened.T @ whitened, gram, atol=1e-8)
    np.testing.assert_allclose(ar1.Gram(columns, gaps).at(np.array([rho]))[0], gram, atol=1e-8)
    np.testing.assert_allclose(
        ar1.times_precision(columns, gaps, rho), np.linalg.solve(v, columns), atol=1e-8
    )
    np.testing.assert_allclose(ar1.times_correlation(columns, gaps, rho), v @ columns, atol=1e-8)
    assert ar1.log_determinant(gaps, rho) == pytest.approx(np.linalg.slogdet(v)[1], abs=1e-8)


@pytest.mark.parametrize("restricted", [True, False])
def test_gls_matches_nlme(r_data, r_results, restricted):
    expected = r_results["nlme_gls"]["corAR1_REML" if restricted else "corAR1_ML"]
    data = r_data.dropna(subset="y")
    design = np.column_stack([np.ones(len(data)), data[["srp", "daph", "temp", "no3"]]])
    y, gaps = data["y"].to_numpy(), np.diff(data["month_index"]).astype(float)
    fit = ar1.fit_gls(design, y, gaps, ar1.estimate_rho(design, y, gaps, restricted=restricted))
    assert fit.rho == pytest.approx(expected["rho"], abs=1e-5)
    np.testing.assert_allclose(fit.coefficients, list(expected["coef"].values()), atol=1e-5)
    np.testing.assert_allclose(np.sqrt(np.diag(fit.covariance)), list(expected["se"].values()), rtol=1e-5)
    found = fit.restricted_log_likelihood if restricted else fit.log_likelihood
    assert found == pytest.approx(expected["logLik"], abs=1e-6)


@pytest.mark.parametrize(("gaps", "negative"), [([1, 2], True), ([1, 1.5], False), ([2, 4], False)])
def test_rho_may_be_negative_only_where_its_sign_means_something(gaps, negative):
    assert (ar1.lowest_rho(np.array(gaps, dtype=float)) < 0) == negative
