"""The calibrated tests and intervals of a model's terms.

They come from an undersmoothed regression, in which every curve is a spline or a sum of harmonics with
columns to spare, so that smoothing bias is slight. With q columns dropped from p,

    F = [(RSS0 - RSS1) / q] / [RSS1 / (n - p)]

The p-value is averaged over the error model (`numerics.gls`). A curve's p-value is combined with that of its
straight part by the Cauchy method (Liu and Xie 2020).
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ecots.data.expressions import split_lag
from ecots.formulas.terms import INTERCEPT
from ecots.models.error_wording import errors_found
from ecots.models.gam.calendar import CalendarTerms
from ecots.models.gam.terms import GamTerm, new_columns
from ecots.models.model import TEST_COLUMNS
from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.bases import independent_columns, seasonal_share, with_intercept
from ecots.numerics.censoring import Bounded
from ecots.numerics.components import FittedErrors, fit_errors
from ecots.numerics.distributions import cauchy_combination
from ecots.numerics.errors import ErrorModel
from ecots.numerics.gls import AveragedGls, Estimates, NestedTest
from ecots.numerics.reml import estimate_errors
from ecots.reuse import remembered
from ecots.tuning import confounders as tuning
from ecots.wording.finding import Finding
from ecots.wording.fits import Errors

_SHAPE_HYPOTHESES = {"s": "linear", "by_month": "constant"}
_UNTESTABLE = NestedTest(p=np.nan, f=np.nan, q=0, residual_df=0, rho=np.nan, noise_share=np.nan)


class TermTest(NamedTuple):
    """The tests that some terms have `no_effect`, and that a line or a constant slope is enough for them.

    `slope` is that of one term taken as straight, with its 95% interval; NaN if it has no single slope.
    """

    no_effect: NestedTest
    no_bends: NestedTest
    slope: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Inference:
    """A response, its terms, and the regressions on them.

    The `errors` are fitted and averaged over unless `known`: as a plain AR(1) if `is_plain`, and else in
    full. The `repeats` stand in every regression, but are not among the fitted `terms`.
    """

    terms: tuple[GamTerm, ...]
    bounded: Bounded
    errors: ErrorModel
    calendar: CalendarTerms
    known: bool = False
    is_plain: bool = False
    intercept: bool = True
    repeats: tuple[GamTerm, ...] = ()

    @property
    def response(self) -> Floats:
        return self.bounded.values

    @property
    def all_terms(self) -> tuple[GamTerm, ...]:
        return self.terms + self.repeats

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """Every term's basis."""
        ones = np.ones((len(self.response), int(self.intercept)))
        return {INTERCEPT: ones, **{own.label: own.basis.fitted for own in self.all_terms}}

    def _added(self, for_trend: bool) -> Floats:
        drift = self.calendar.drift.fitted
        return drift if for_trend else np.hstack([drift, self.calendar.changes])

    def design(self, *, for_trend: bool = False) -> Floats:
        """The terms' columns, then those that the data added. Changes of level are part of a trend."""
        return np.hstack([*self.columns.values(), self._added(for_trend)])

    def fitted_errors(self, *, for_trend: bool = False) -> FittedErrors:
        return self._fitted_errors(for_trend and self.averages_in_full)

    @remembered
    def _fitted_errors(self, for_trend: bool) -> FittedErrors:
        design, errors, added = self.design(for_trend=for_trend), self.errors, self.calendar
        if self.is_plain and not self.known:
            errors = estimate_errors(design[:, independent_columns(design)], self.response, errors)
        selected = added.drift.width + (0 if for_trend else tuning.COLUMNS_A_CHANGE * added.changes.shape[1])
        return fit_errors(
            design,
            self.bounded,
            errors,
            known=not self.averages_in_full,
            selected=selected,
            for_trend=for_trend,
        )

    @property
    def averages_in_full(self) -> bool:
        return not (self.known or self.is_plain)

    @property
    def is_independent(self) -> bool:
        return self.known and self.errors.rho == 0

    @property
    def is_seasonal(self) -> bool:
        """Whether any term depends on the time of year."""
        return any(own.kind == "by_month" or own.term.reads_season for own in self.terms)

    def without(self, *labels: str) -> Floats:
        return np.hstack([columns for name, columns in self.columns.items() if name not in labels])

    def together(self, terms: Sequence[GamTerm]) -> float:
        """The p-value that none of these terms has any effect."""
        return self.test(self.without(*(own.label for own in terms)), terms).no_effect.p

    @property
    def drivers(self) -> list[GamTerm]:
        return [own for own in self.all_terms if own.term.is_driver]

    @property
    def calendar_columns(self) -> Floats:
        return self.without(*(own.label for own in self.drivers))

    def p_together(self, drivers: Collection[str]) -> float:
        """The p-value that none of these drivers has any effect, at any lag."""
        single = (own for own in self.all_terms if not own.term.factors[1:])
        return self.together([own for own in single if split_lag(own.term.expression)[0] in drivers])

    def interval(self, parts: Mapping[str, Floats]) -> tuple[float, float, float]:
        """One contrast, with its 95% interval."""
        found, _ = self.estimates({label: np.atleast_2d(part) for label, part in parts.items()})
        return found.first

    def errors_finding(self, step: str, *, with_sharp: bool = True) -> Finding:
        """The fitted errors, and what the data added to the calendar."""
        added = self.calendar
        counts = {
            Errors.SHARP: added.sharp.width * with_sharp,
            Errors.DRIFT: added.drift.width - added.by_day,
            Errors.BY_DAY: added.by_day,
            Errors.CHANGES: added.changes.shape[1],
        }
        parts = [kind(columns=count) for kind, count in counts.items() if count]
        return errors_found(self.fitted_errors(), step).then(Errors.CALENDAR(parts=parts) if parts else None)

    def regression(self, null: Floats, *blocks: Floats, for_trend: bool) -> AveragedGls:
        """On the `null` columns and those that the data added, and then on `blocks`."""
        parts = [np.hstack([null, self._added(for_trend)]), *blocks]
        if self.is_plain and not self.known:
            return AveragedGls(parts, self.response, self.errors, trend=for_trend)
        fitted = self.fitted_errors(for_trend=for_trend)
        return AveragedGls(parts, fitted.response, fitted, trend=for_trend)

    def test(self, null: Floats, added: Sequence[GamTerm]) -> TermTest:
        """What the `added` terms explain beyond the `null` columns. The regressions are not kept."""
        # A season is tested as a trend is: on a short record it is as slow, and selected steps bias it.
        is_season = self.averages_in_full and all(own.term.is_season for own in added)
        for_trend = is_season or any(own.term.is_trend for own in added)
        lines, bends = np.hstack([own.straight for own in added]), np.hstack([own.bends for own in added])
        whole = straight = self.regression(null, lines, bends, for_trend=for_trend)
        everything, curved = whole.added_columns(2), whole.added_columns()
        no_effect, slope = whole.test(2) if everything else _UNTESTABLE, (np.nan, np.nan, np.nan)
        if curved and lines.size:
            straight = self.regression(null, lines, bends[:, :0], for_trend=for_trend)
        # Most real effects are near straight, and the 1-df test finds those more often.
        if 0 < curved < everything and (self.averages_in_full or not for_trend):
            no_effect = replace(no_effect, p=cauchy_combination([no_effect.p, straight.test(2).p]))
        if lines.shape[1] == 1:
            slope = straight.contrasts(np.eye(len(straight.kept))[-1]).first
        return TermTest(no_effect, whole.test() if curved else _UNTESTABLE, slope)

    @remembered
    def term_test(self, label: str) -> TermTest:
        """The tests of one term, given all the others."""
        own = next(own for own in self.all_terms if own.label == label)
        # An untold curve has other knots than its repeat, and they would pass for new columns.
        return self.test(np.hstack([self.without(label), *[own.bends] * (label in self.untold)]), [own])

    @cached_property
    def untold(self) -> list[str]:
        """The labels of the repeats and of the terms that they repeat. None has estimates of its own."""
        return [
            own.label
            for own in self.all_terms
            if self.repeats and not new_columns([self.without(own.label), own.basis.fitted])[1].any()
        ]

    def tests(self, terms: Iterable[GamTerm]) -> pd.DataFrame:
        """`term, hypothesis, p, f, q, residual_df, rho` for these terms."""
        rows = []
        for own in terms:
            test = self.term_test(own.label)
            rows.append({"term": own.label, "hypothesis": "no effect", **asdict(test.no_effect)})
            if hypothesis := _SHAPE_HYPOTHESES.get(own.kind):
                rows.append({"term": own.label, "hypothesis": hypothesis, **asdict(test.no_bends)})
        return pd.DataFrame(rows, columns=TEST_COLUMNS)

    @remembered
    def _whole_regression(self, for_trend: bool) -> AveragedGls:
        return self.regression(self.without(), for_trend=for_trend)

    def estimates(
        self, parts: Mapping[str, Floats], *, for_trend: bool = False, together: bool = False
    ) -> tuple[Estimates, float]:
        """A contrast in the undersmoothed regression, given by its `parts` on some terms, and its level.

        `together` raises that level so that 95% holds for all the contrast's rows at once.
        """
        regression = self._whole_regression(for_trend)
        count = len(next(iter(parts.values())))
        matrix = np.hstack([parts.get(k, np.zeros((count, v.shape[1]))) for k, v in self.columns.items()])
        matrix = np.pad(matrix, ((0, 0), (0, len(regression.kept) - matrix.shape[1])))
        level = regression.simultaneous_level(matrix, 0.95) if together else 0.95
        return regression.contrasts(matrix, level), level


def _centred_span(columns: Floats) -> Floats:
    columns = with_intercept(columns)
    return np.linalg.qr(columns[:, independent_columns(columns)])[0][:, 1:]


def concurvity_table(inference: Inference, components: Mapping[str, Floats], months: Ints) -> pd.DataFrame:
    """`term, season_r2, observed, worst`, each a share of variance from 0 to 1."""
    rows = []
    for own in inference.all_terms:
        others = _centred_span(inference.without(own.label))
        overlap = others.T @ _centred_span(own.basis.fitted)
        fitted = components[own.label] - components[own.label].mean()
        rows.append(
            (
                own.label,
                seasonal_share(own.x, months) if own.term.is_driver and own.x is not None else np.nan,
                np.sum((others.T @ fitted) ** 2) / (fitted @ fitted) if fitted.any() else np.nan,
                min(np.linalg.norm(overlap, 2) ** 2, 1.0) if overlap.size else 0.0,
            )
        )
    return pd.DataFrame(rows, columns=["term", "season_r2", "observed", "worst"])
