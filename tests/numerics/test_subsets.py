import itertools

import numpy as np
import pytest

from ecots.numerics.arma import subsets
from ecots.numerics.arma.subsets import SubsetSearch

ROWS = 80
BLOCKS = np.array([-1, 0, 0, 1, 2, 3, 4, 5, 6, 7])


def problem(seed):
    """Two weightings of the same correlated columns, and every subset's BIC by least squares."""
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(ROWS, len(BLOCKS))).cumsum(axis=1)
    response = 0.3 * design[:, 1] - 0.25 * design[:, 6] + rng.normal(size=ROWS)
    scales = [np.ones(ROWS), rng.uniform(0.9, 1.1, ROWS)]
    tables = [np.column_stack([design, response]) * scale[:, None] for scale in scales]
    offsets = np.array([-2 * np.log(scale).sum() for scale in scales])
    scores = {}
    for kept in itertools.product([False, True], repeat=BLOCKS.max() + 1):
        used = np.append(kept, True)[BLOCKS]
        rss = np.array([np.linalg.lstsq(t[:, :-1][:, used], t[:, -1], rcond=None)[1][0] for t in tables])
        scores[kept] = min(ROWS * (np.log(2 * np.pi * rss / ROWS) + 1) + offsets) + used.sum() * np.log(ROWS)
    return SubsetSearch(np.array([t.T @ t for t in tables]), offsets, BLOCKS, ROWS), scores


@pytest.mark.parametrize("seed", range(4))
def test_branch_and_bound_finds_exactly_the_subsets_under_the_ceiling(seed):
    search, scores = problem(seed)
    ceiling = min(scores.values()) + 8
    found = search.within(ceiling)
    expected = sorted((bic, kept) for kept, bic in scores.items() if bic <= ceiling)
    assert [tuple(kept) for kept in found.kept] == [kept for _, kept in expected]
    np.testing.assert_allclose(found.bic, [bic for bic, _ in expected], atol=1e-8)
    np.testing.assert_allclose(search.bic(found.kept, found.source), found.bic, atol=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_stepwise_ends_where_no_single_move_helps(seed):
    search, scores = problem(seed)
    found = search.stepwise(np.zeros(8, dtype=bool))
    assert found.bic[0] == pytest.approx(scores[tuple(found.kept[0])])
    assert all(scores[tuple(moved)] >= found.bic[0] for moved in found.kept[0] ^ np.eye(8, dtype=bool))


def test_branch_and_bound_gives_up_when_too_many_branches_live(monkeypatch):
    monkeypatch.setattr(subsets, "_MOST_LIVE_NUMBERS", 500)
    assert problem(0)[0].within(np.inf) is None
