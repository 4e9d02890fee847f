import numpy as np
import pytest

from ecots.numerics.errors import ErrorModel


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
