"""The banded likelihood against statsmodels' Kalman smoother, and its derivatives against differences."""

import numpy as np
import pytest

from ecots.models.joint.estimation import Parametrisation
from ecots.models.joint.state_space import KalmanSmoother, NoisySeries
from tests.models.joint.records import by_statsmodels

LAYOUT = Parametrisation(np.array([False, False, True]), groups=2)


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((60, 3)) < 0.25, np.nan, rng.normal(size=(60, 3)))
    values[20:33] = np.nan
    spread, noise, slack = rng.uniform(0.5, 2, (3, 60, 3))
    series = NoisySeries(
        values, rng.normal(size=(60, 4)), np.array([0, 1, 1, 2]), spread, noise, slack // 1.8
    )
    return series, LAYOUT.prior[0] + rng.normal(0, 0.2, len(LAYOUT.prior[0]))


def test_the_likelihood_and_the_smoothed_signal_are_statsmodels(case):
    series, point = case
    ours = KalmanSmoother(series, LAYOUT.dynamics(point))
    theirs, design = by_statsmodels(series, ours.dynamics)
    assert ours.log_likelihood == pytest.approx(theirs.llf, rel=1e-9)
    np.testing.assert_allclose(ours.signal, np.einsum("ist,st->ti", design, theirs.smoothed_state), atol=1e-8)
    variance = np.einsum("ist,srt,irt->ti", design, theirs.smoothed_state_cov, design)
    np.testing.assert_allclose(ours.signal_variance, variance, atol=1e-8)
    draws = ours.signal_errors(np.random.default_rng(1), 4000)
    np.testing.assert_allclose(draws.var(axis=2), variance, rtol=0.12)


def test_the_derivatives_are_those_of_the_likelihood(case):
    series, point = case
    at, ways = KalmanSmoother(series, LAYOUT.dynamics(point)), LAYOUT.directions(point)
    pairs = zip(vars(ways).values(), vars(at.score()).values(), strict=True)
    gradient = sum(np.tensordot(way, score, score.ndim) for way, score in pairs)
    moves, gaps = at.moves(at.sensitivities(ways)[1]), np.isnan(series.values)
    for place, nudge in enumerate(1e-5 * np.eye(len(point))):
        up, down = (KalmanSmoother(series, LAYOUT.dynamics(point + side * nudge)) for side in (1, -1))
        assert gradient[place] == pytest.approx((up.log_likelihood - down.log_likelihood) / 2e-5, abs=1e-4)
        np.testing.assert_allclose(moves[..., place][gaps], (up.signal - down.signal)[gaps] / 2e-5, atol=1e-4)
