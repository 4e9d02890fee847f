import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from ecots.numerics.multiple_testing import benjamini_hochberg, holm, simes

P_VALUES = st.lists(st.floats(0, 1), min_size=1, max_size=30)


@given(P_VALUES)
def test_false_discovery_rates_match_statsmodels(p_values):
    expected = multipletests(p_values, method="fdr_bh")[1]
    assert benjamini_hochberg(np.array(p_values)) == pytest.approx(expected)


def test_holm_matches_statsmodels():
    p_values = np.random.default_rng(0).random(30).round(2) ** 4
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@given(P_VALUES)
def test_simes_follows_its_definition(p_values):
    expected = min(len(p_values) * p / rank for rank, p in enumerate(sorted(p_values), 1))
    assert simes(np.array(p_values)) == pytest.approx(expected)
