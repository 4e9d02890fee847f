import numpy as np
import pytest

from ecots.numerics.sandwich import ByYear


@pytest.mark.parametrize("shared", [0.0, 0.5])
def test_the_factor_is_the_true_variance_over_the_models(shared):
    """Both series have the same pattern within years, at independent strengths."""
    rng = np.random.default_rng(0)
    years, months = np.divmod(np.arange(4800), 12)
    pattern = np.sqrt(2 * shared) * np.sin(months * np.pi / 6)
    x, e = pattern * rng.normal(size=(2, 400))[:, years] + np.sqrt(1 - shared) * rng.normal(size=(2, 4800))
    within = np.outer(pattern[:12], pattern[:12]) + (1 - shared) * np.eye(12)
    by_year = ByYear(x[:, None] / np.linalg.norm(x), e / e.std(), years, months + 1)
    assert by_year.variance_ratio(np.ones((1, 1)), together=False) == pytest.approx(
        np.sum(within**2) / 12, rel=0.2
    )
