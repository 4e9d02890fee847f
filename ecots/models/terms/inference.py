"""The calibrated tests and intervals of a model's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.models.model import TEST_COLUMNS
from ecots.models.terms.bases import TermBasis
from ecots.numerics.arrays import Floats
from ecots.numerics.nested import AveragedGls, Estimates, NestedTest, cauchy_combination

INTERCEPT = "intercept"
_SHAPE_HYPOTHESES = {"s": "linear", "by_month": "constant"}
_UNTESTABLE = NestedTest(p=np.nan, f=np.nan, q=0, residual_df=0, rho=np.nan, noise_share=np.nan)


def side_by_side(blocks: Sequence[Floats], rows: int) -> Floats:
    return np.column_stack([np.empty((rows, 0)), *blocks])


def spread_over(widths: Mapping[str, int], parts: Mapping[str, Floats]) -> Floats:
    """A contrast on all the columns, from its parts on some terms' columns."""
    count = len(next(iter(parts.values())))
    return np.hstack([parts.get(label, np.zeros((count, width))) for label, width in widths.items()])


@dataclass(frozen=True, eq=False)
class Inference:
    """A response, its terms, and the regressions on them. `rho` is None unless it is taken as known."""

    bases: tuple[TermBasis, ...]
    response: Floats
    gaps: Floats
    rho: float | None = None
    intercept: bool = True

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """Every term at its generous basis."""
        ones = np.ones((len(self.response), int(self.intercept)))
        return {INTERCEPT: ones, **{basis.label: basis.generous for basis in self.bases}}

    def without(self, label: str) -> Floats:
        return np.hstack([columns for name, columns in self.columns.items() if name != label])

    def regression(self, blocks: Sequence[Floats], *, for_trend: bool) -> AveragedGls:
        """Trends allow for measurement noise, which hides the persistence of errors that mimic a trend."""
        return AveragedGls(blocks, self.response, self.gaps, noise=for_trend, rho=self.rho)

    @cached_property
    def additions(self) -> dict[str, "Addition"]:
        """Each term as an addition to all the others."""
        return {basis.label: Addition(self, self.without(basis.label), (basis,)) for basis in self.bases}

    def tests(self, labels: Sequence[str]) -> pd.DataFrame:
        """`term, hypothesis, p, f, q, residual_df, rho` for the named terms."""
        rows = []
        for label in labels:
            addition = self.additions[label]
            rows.append({"term": label, "hypothesis": "no effect", **asdict(addition.no_effect)})
            if hypothesis := _SHAPE_HYPOTHESES.get(addition.added[0].term.kind):
                rows.append({"term": label, "hypothesis": hypothesis, **asdict(addition.no_bends)})
        return pd.DataFrame(rows, columns=TEST_COLUMNS)

    @cached_property
    def _generous(self) -> dict[bool, AveragedGls]:
        return {}

    def estimates(
        self, parts: Mapping[str, Floats], *, for_trend: bool = False, together: bool = False
    ) -> tuple[Estimates, float]:
        """A contrast in the generous regression, and the level of each of its intervals.

        `together` raises that level so that 95% holds for all the contrast's rows at once.
        """
        if for_trend not in self._generous:
            self._generous[for_trend] = self.regression(list(self.columns.values()), for_trend=for_trend)
        regression = self._generous[for_trend]
        matrix = spread_over({label: columns.shape[1] for label, columns in self.columns.items()}, parts)
        level = regression.simultaneous_level(matrix) if together else 0.95
        return regression.contrasts(matrix, level), level


@dataclass(frozen=True, eq=False)
class Addition:
    """What the `added` terms explain beyond the `null` columns."""

    inference: Inference
    null: Floats
    added: tuple[TermBasis, ...]

    @property
    def _for_trend(self) -> bool:
        return any(basis.is_trend for basis in self.added)

    @cached_property
    def _blocks(self) -> list[Floats]:
        straight = side_by_side([basis.straight for basis in self.added], len(self.null))
        return [self.null, straight, side_by_side([basis.bends for basis in self.added], len(self.null))]

    @cached_property
    def _whole(self) -> AveragedGls:
        return self.inference.regression(self._blocks, for_trend=self._for_trend)

    @cached_property
    def _straight(self) -> AveragedGls:
        if self._whole.added_columns() == 0:
            return self._whole
        return self.inference.regression([*self._blocks[:2], self.null[:, :0]], for_trend=self._for_trend)

    @property
    def no_bends(self) -> NestedTest:
        """The test that a straight line, or a constant slope, is enough."""
        return self._whole.test() if self._whole.added_columns() else _UNTESTABLE

    @cached_property
    def no_effect(self) -> NestedTest:
        """The test of all the added columns. For drivers it is combined with that of the straight part alone.

        Most real effects are near straight, and the 1-df test finds those more often. Trends often are not.
        """
        everything, bends = self._whole.added_columns(2), self._whole.added_columns()
        if everything == 0:
            return _UNTESTABLE
        test = self._whole.test(2)
        if self._for_trend or bends in (0, everything):
            return test
        return replace(test, p=cauchy_combination([test.p, self._straight.test(2).p]))

    @cached_property
    def slope(self) -> tuple[float, float, float]:
        """The slope of one term taken as straight, with its 95% interval. NaN if it has no single slope."""
        if self._blocks[1].shape[1] != 1:
            return np.nan, np.nan, np.nan
        position = np.arange(len(self._straight.kept)) == self.null.shape[1]
        found = self._straight.contrasts(position.astype(float))
        return float(found.estimate[0]), float(found.low[0]), float(found.high[0])
