import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecots.numerics.errors import ErrorModel
from ecots.numerics.smoothing.smoothers import Kernel, kernel_smoother


@pytest.mark.parametrize("name", ["time", "temp", "srp", "daph", "month"])
def test_weights_and_trace_match_sm(r_data, r_results, name):
    expected = r_results["sm_periodic"] if name == "month" else r_results["sm_local_linear"][name]
    x, period = r_data.dropna(subset="y")[name].to_numpy(float), 12 if name == "month" else None
    weights = Kernel(x, period).weights(np.array(expected["eval_points"], dtype=float), expected["h"])
    np.testing.assert_allclose(weights, expected["weights"], atol=1e-9)
    assert kernel_smoother(x, h=expected["h"], period=period).trace == pytest.approx(expected["trace"])


@given(st.floats(0.01, 2.5), st.floats(1.5, 12), st.integers(0, 99))
def test_the_low_rank_form_is_the_whole_matrix_however_skewed_the_values(skew, df, seed):
    x = np.random.default_rng(seed).lognormal(0, skew, 200)
    smoother = kernel_smoother(x, df=df)
    assert smoother.trace - 1 == pytest.approx(df, abs=1e-5)
    np.testing.assert_allclose(
        smoother.basis @ smoother.weights, Kernel(x).weights(x, smoother.bandwidth), atol=1e-5
    )


@pytest.mark.parametrize("period", [None, 12])
def test_correlated_local_fits_match_dense_gls(period):
    x = np.random.default_rng(0).uniform(0, 12, 70)
    precision = np.linalg.inv(0.5 ** np.abs(np.subtract.outer(np.arange(70), np.arange(70))))
    smoother = kernel_smoother(x, h=1.2, period=period, errors=ErrorModel.evenly_spaced(70, 0.5))
    for row in (0, 17, int(x.argmax())):
        d = x - x[row]
        roots = np.exp(np.cos(np.pi * d / 6) / 1.2 if period else -(d**2) / 2 / 1.2**2) ** 0.5
        design = np.ones((70, 1)) if period else np.column_stack([np.ones(70), d])
        weighted = design.T @ (roots[:, None] * precision * roots)
        expected = np.linalg.solve(weighted @ design, weighted)[0]
        np.testing.assert_allclose(smoother.basis[row] @ smoother.weights, expected, atol=1e-7)


@pytest.mark.parametrize(("distinct", "period"), [(2, None), (3, None), (2, 12), (4, 12)])
def test_df_is_lowered_to_what_few_values_can_carry(distinct, period):
    assert kernel_smoother(np.arange(60.0) % distinct, period=period).trace == pytest.approx(
        distinct, abs=0.06
    )


def test_the_rank_does_not_grow_with_the_rows():
    assert kernel_smoother(np.random.default_rng(0).normal(size=5000)).basis.shape[1] <= 160


@pytest.mark.parametrize("wild", [1e4, 1.5e7, 3e12, -1e15, 1e29])
@pytest.mark.parametrize("rho", [None, 0.4])
def test_a_wild_value_costs_one_degree_of_freedom_and_leaves_the_rest_alone(wild, rho):
    x = np.random.default_rng(0).lognormal(size=140)
    errors = None if rho is None else ErrorModel.evenly_spaced(141, rho)
    smoother = kernel_smoother(np.append(x, wild), errors=errors)
    assert smoother.trace == pytest.approx(5)
    assert smoother.bandwidth == pytest.approx(kernel_smoother(x, df=3).bandwidth, rel=0.1 if rho else 1e-4)
