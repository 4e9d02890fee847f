import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ecots.numerics.errors import ErrorModel
from ecots.numerics.smoothing.backfitting import Backfit, projection
from ecots.numerics.smoothing.quadratic_forms import eigenvalues, exact_tail, smoother_test, three_moment_tail
from ecots.numerics.smoothing.smoothers import kernel_smoother


def fits(data, name, h, null, rho=0.0):
    x, y, errors = data[name].to_numpy(float), data["y"].to_numpy(), ErrorModel.evenly_spaced(len(data), rho)
    line = projection(np.vander(x - x.mean(), 2 if null == "p_linear" else 1), errors)
    curve = kernel_smoother(x, h=h, period=12 if name == "month" else None)
    return Backfit([line], y, errors), Backfit([curve], y, errors)


@pytest.mark.parametrize("name", ["time", "temp", "srp", "daph", "month"])
def test_three_moment_p_values_match_sm(r_data, r_results, name):
    expected = r_results["sm_periodic"] if name == "month" else r_results["sm_local_linear"][name]
    for null in {"p_no_effect", "p_linear"} & set(expected):
        pair = fits(r_data.dropna(subset="y"), name, expected["h"], null)
        found, (values, counts) = smoother_test(*pair).p_qf_moments, eigenvalues(*pair)
        if (third := 8 * counts @ values**3) < 0:
            # sm drops the sign of the third cumulant. Do as it does, from the same eigenvalues.
            assert max(found, expected[null]) < 1e-9
            first, second = counts @ values, 2 * counts @ values**2
            df = 8 * second**3 / third**2
            found = stats.chi2.sf(df + first * 4 * second / third, df)
        assert found == pytest.approx(expected[null], rel=1e-5, abs=0)


@pytest.mark.parametrize("name", ["srp", "daph"])
def test_the_exact_p_value_matches_a_simulation(r_data, name):
    reduced, full = fits(r_data.dropna(subset="y"), name, 0.8, "p_linear", rho=0.4)
    rows = np.arange(len(full.response))
    noise = np.random.default_rng(0).normal(size=(len(rows), 30_000))
    errors = np.linalg.cholesky(0.4 ** np.abs(rows[:, None] - rows)) @ noise
    rss = [
        (fit.errors.whiten(errors - fit.basis @ (fit.weights @ errors)) ** 2).sum(axis=0)
        for fit in (reduced, full)
    ]
    simulated = np.mean(rss[0] / rss[1] > reduced.rss / full.rss)
    assert smoother_test(reduced, full).p_qf == pytest.approx(
        simulated, abs=4 * np.sqrt(simulated * (1 - simulated) / 30_000)
    )


@given(st.integers(1, 8), st.sampled_from([3, 40, 150, 20_000]), st.floats(0.05, 60))
def test_the_exact_tail_is_the_f_distribution_far_into_the_tail(q, df, f):
    found = exact_tail(np.array([1 / q, -f / df]), np.array([q, df], dtype=float))
    assert found == pytest.approx(stats.f.sf(f, q, df), rel=1e-5, abs=0)


def test_projections_give_one_p_value_by_both_tests(r_data):
    data = r_data.dropna(subset="y")
    design, errors = np.vander(data["srp"], 4, increasing=True), ErrorModel.evenly_spaced(len(data), 0.3)
    reduced, full = (
        Backfit([projection(design[:, :k], errors)], data["y"].to_numpy(), errors) for k in (2, 4)
    )
    found = smoother_test(reduced, full)
    assert (found.p_qf, found.flag) == (pytest.approx(found.p_f, rel=1e-5), "")


def test_a_negative_f_is_flagged_and_has_no_p_value(r_data):
    data = r_data.dropna(subset="y")
    found = smoother_test(fits(data, "no3", 1, "p_linear")[0], fits(data, "daph", 1, "p_linear")[1])
    assert found.f_published < 0 and np.isnan(found.p_f) and found.flag == "negative F"


def test_three_moments_take_the_right_tail_for_either_skew():
    values, counts = np.array([1.0, -0.05]), np.array([4.0, 140])
    assert three_moment_tail(values, counts) == pytest.approx(exact_tail(values, counts), abs=0.01)
    assert three_moment_tail(-values, counts) == pytest.approx(1 - three_moment_tail(values, counts))
