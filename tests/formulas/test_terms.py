import numpy as np
import pytest
import statsmodels.formula.api as smf

from ecots import EcotsError
from ecots.data.record import Record
from ecots.formulas.formula import parse
from ecots.formulas.terms import Design


@pytest.fixture
def rows(lake):
    samples = lake.samples.dropna()
    rng = np.random.default_rng(0)
    return samples.assign(a=rng.choice(list("xyz"), len(samples)), b=rng.choice([2, 10], len(samples)))


def learn(text, frame):
    formula, record = parse(text), Record.as_given(frame)
    return Design.learn(formula.terms, record, record.present, intercept=formula.intercept), record


@pytest.mark.parametrize(
    "right", ["a * temp", "a * C(b)", "a:temp", "0 + a + C(b)", "a + a:C(b)", "I(srp / no3)"]
)
def test_the_columns_span_what_statsmodels_spans(rows, right):
    design, record = learn(f"chl ~ {right}", rows)
    ours, theirs = design.matrix(record, record.present), smf.ols(f"chl ~ {right}", rows).exog
    assert ours.shape == theirs.shape
    assert len(design.names) == np.linalg.matrix_rank(np.column_stack([ours, theirs]))


def test_numeric_levels_are_in_numeric_order(rows):
    assert learn("chl ~ C(b)", rows)[0].names == ["intercept", "C(b)[10]"]


def test_the_trend_is_flat_beyond_the_data(rows):
    design, record = learn("chl ~ time + s(time)", rows[rows["date"] < "2015"])
    later = record.like(rows[rows["date"] > "2016"])
    assert np.ptp(design.matrix(later, later.present), axis=0).max() == 0


def test_an_unseen_level_is_named(rows):
    design, record = learn("chl ~ a", rows[rows["a"] != "z"])
    every = record.like(rows)
    with pytest.raises(EcotsError, match="not fitted to: z"):
        design.matrix(every, every.present)
