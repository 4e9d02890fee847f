import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecots.data.nondetects import recensor

MONTHS = np.arange(360).astype("datetime64[M]")


def reported(seed, limits):
    truth = np.random.default_rng(seed).lognormal(0.5, 0.8, len(limits))
    return truth, np.maximum(truth, limits), truth < limits


@given(st.integers(0, 10**6))
def test_a_falling_limit_gives_what_the_old_laboratory_would_have_reported(seed):
    truth, values, censored = reported(seed, np.repeat([2.0, 0.5], 96))
    series = recensor(values, censored, MONTHS[: len(values)])
    np.testing.assert_equal(series.values, np.maximum(truth, 2))
    np.testing.assert_equal(series.censored, truth < 2)


@pytest.mark.parametrize("high", [[50], [50, 50, 100], [50] * 15])
def test_isolated_high_limits_do_not_wipe_out_a_series(high):
    _, values, censored = reported(0, np.array([*high, *[0.5] * 180], dtype=float))
    series = recensor(values, censored, MONTHS[: len(values)])
    assert (series.limit, series.isolated.sum(), series.changed.sum()) == (0.5, len(high), 0)


def test_without_nondetects_nothing_changes():
    series = recensor(np.array([1.0, 2.0]), np.zeros(2, bool), MONTHS[:2])
    assert series.values.tolist() == [1, 2]
    assert not (series.censored | series.isolated).any()


def test_the_few_results_measured_under_a_high_limit_go_with_its_nondetects():
    _, values, censored = reported(0, np.array([*[7] * 40, *[0.3] * 320]))
    values[[5, 20]], censored[[5, 20]] = 9, False
    series = recensor(values, censored, MONTHS)
    assert series.limit == 0.3
    assert np.flatnonzero(series.isolated).tolist() == list(range(40))
