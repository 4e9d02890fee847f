import numpy as np
import pytest

from ecots.numerics.errors import ErrorModel
from ecots.numerics.gls import AveragedGls
from ecots.numerics.reml import estimate_errors, fit_gls


@pytest.mark.parametrize("scaled", [False, True])
def test_every_product_matches_the_dense_covariance(scaled):
    rng = np.random.default_rng(0)
    times, scales = np.cumsum(rng.integers(1, 4, 30)), rng.uniform(0.5, 2, 30) if scaled else np.ones(30)
    dense = np.outer(scales, scales) * 0.6 ** np.abs(times[:, None] - times)
    errors, z = ErrorModel(np.diff(times), 0.6, scales if scaled else None), rng.normal(size=(30, 3))
    gram = z.T @ np.linalg.solve(dense, z)
    np.testing.assert_allclose(errors.whiten(z).T @ errors.whiten(z), gram)
    np.testing.assert_allclose(errors.times_precision(z), np.linalg.solve(dense, z))
    np.testing.assert_allclose(errors.precision @ z, np.linalg.solve(dense, z))
    np.testing.assert_allclose(errors.times_covariance(z), dense @ z)
    np.testing.assert_allclose(errors.gram(z).at(np.array([0.6]))[0], gram)
    logdets = [errors.logdet, *errors.gram(z).logdets(np.array([0.6]))]
    np.testing.assert_allclose(logdets, np.linalg.slogdet(dense)[1])


def test_the_whole_error_model_matches_its_dense_covariance():
    rng = np.random.default_rng(1)
    times = np.cumsum(rng.integers(1, 6, 40))
    years, visits, (scales, hidden) = times // 12, rng.integers(1, 5, 40), rng.uniform(0.3, 2, (2, 40))
    within = 0.7 * 0.6 ** np.abs(times[:, None] - times) + np.diag(0.3 / visits / np.mean(1 / visits))
    dense = (
        0.8**2 * 0.5 ** np.abs(years[:, None] - years) + np.outer(scales, scales) * within + np.diag(hidden)
    )
    errors = ErrorModel(np.diff(times), 0.6, scales, years, None, visits, 0.3, 0.8, 0.5, hidden)
    z, precision = rng.normal(size=(40, 3)), np.linalg.inv(dense)
    np.testing.assert_allclose(errors.whiten(z).T @ errors.whiten(z), z.T @ precision @ z)
    np.testing.assert_allclose(errors.gram(z).at(np.array([0.6]))[0], z.T @ precision @ z)
    np.testing.assert_allclose(errors.times_precision(z), precision @ z)
    np.testing.assert_allclose(errors.times_covariance(z), dense @ z)
    np.testing.assert_allclose(errors.precision_diagonal, np.diag(precision))
    assert errors.logdet == pytest.approx(np.linalg.slogdet(dense)[1])


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("rho", [0.6, 0.999])
def test_long_records_take_the_years_and_wide_tables_the_band_as_the_dense_covariance_does(rho, noise):
    rng = np.random.default_rng(2)
    sites, times = np.repeat([0, 1], 150), np.cumsum(rng.integers(1, 6, (2, 150)), axis=1).ravel()
    scales, same = rng.uniform(0.3, 2, 300), sites[:, None] == sites
    dense = np.outer(scales, scales) * (
        (1 - noise) * rho ** np.abs(times[:, None] - times) * same + noise * np.eye(300)
    )
    gaps = np.where(np.diff(sites), np.inf, np.diff(times))
    errors, z = ErrorModel(gaps, rho, scales, times // 12, noise=noise), rng.normal(size=(300, 110))
    both = np.hstack([errors.year_members, z])
    expected = np.linalg.solve(dense, both)
    np.testing.assert_allclose(errors.gram_with_years(z), both.T @ expected, atol=1e-7)
    np.testing.assert_allclose(errors.times_precision(both), expected, atol=1e-7)


@pytest.mark.parametrize("restricted", [True, False])
def test_gls_matches_nlme(r_data, r_results, restricted):
    expected = r_results["nlme_gls"]["corAR1_REML" if restricted else "corAR1_ML"]
    data = r_data.dropna(subset="y")
    design = np.column_stack([np.ones(len(data)), data[["srp", "daph", "temp", "no3"]]])
    y, errors = data["y"].to_numpy(), ErrorModel(np.diff(data["month_index"]).astype(float))
    estimated = estimate_errors(design, y, errors, restricted=restricted)
    fit = fit_gls(design, y, estimated)
    assert estimated.rho == pytest.approx(expected["rho"], abs=1e-5)
    np.testing.assert_allclose(fit.coefficients, list(expected["coef"].values()), atol=1e-5)
    if restricted:
        found = AveragedGls([design], y, errors).contrasts(np.eye(5))
        np.testing.assert_allclose(found.se, list(expected["se"].values()), rtol=1e-5)
    else:
        assert fit.log_likelihood == pytest.approx(expected["logLik"], abs=1e-6)


@pytest.mark.parametrize(("gaps", "negative"), [([1, 2], True), ([1, 1.5], False), ([2, 4], False)])
def test_rho_may_be_negative_only_where_its_sign_means_something(gaps, negative):
    assert (ErrorModel(np.array(gaps, dtype=float)).lowest_rho < 0) == negative
