"""The test of one fit against a larger one that contains it: the extra-sum-of-squares F test."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.formulas.terms import INTERCEPT
from ecots.models.gam.additive import AdditiveFit
from ecots.models.gam.fit import TermsFit
from ecots.models.gam.terms import GamTerm, new_columns
from ecots.models.links import LEVEL
from ecots.numerics.arrays import Floats
from ecots.numerics.bases import independent_columns, with_intercept
from ecots.numerics.gls import NestedTest
from ecots.numerics.smoothing.quadratic_forms import SmootherTest, smoother_test
from ecots.results.chart import Chart
from ecots.results.result import Result, Supplement
from ecots.results.table import Table
from ecots.wording.finding import Finding
from ecots.wording.fits import Nested


@dataclass(frozen=True, eq=False, repr=False)
class NestedComparison(Result):
    """`p` is the calibrated p-value. `p_f` and `p_qf` are NaN unless both fits used the published method."""

    reduced: TermsFit
    full: TermsFit
    added: tuple[str, ...]
    test: NestedTest
    published: SmootherTest | None
    rows_left_out: int

    @property
    def p(self) -> float:
        return self.test.p

    @property
    def p_f(self) -> float:
        return self.published.p_f if self.published else np.nan

    @property
    def p_qf(self) -> float:
        return self.published.p_qf if self.published else np.nan

    @property
    def flag(self) -> str:
        """Why the published F has no p-value, if it has none."""
        return self.published.flag if self.published else ""

    @property
    def title(self) -> str:
        return f"Nested comparison: {self.reduced.formula.text} against {self.full.formula.text}"

    @property
    def notes(self) -> list[str]:
        refitted = Nested.REFITTED(rows=self.rows_left_out, step=self.full.record.step)
        return self.full.notes + [refitted.plain] * bool(self.rows_left_out)

    def tests(self) -> pd.DataFrame:
        """One row: `added, p, f, q, residual_df, rho`, then any published results."""
        row = {
            "added": " + ".join(self.added),
            **vars(self.test),
            **(vars(self.published) if self.published else {}),
        }
        return pd.DataFrame([row]).drop(columns="noise_share")

    def typed_findings(self) -> list[Finding]:
        return [(Nested.IMPROVES if self.p < LEVEL else Nested.NO_BETTER)(list(self.added), p=self.p)]

    def keyed_tables(self) -> list[Table]:
        return [Table("nested", "Test", self.tests())]

    def supplement(self) -> Supplement:
        table = Table("nested", self.title, self.tests())
        return self.as_supplement("Against a smaller model", self.notes, tables=[table], charts=())

    def charts(self) -> list[Chart]:
        fits = {"Reduced": self.reduced, "Full": self.full}
        return [replace(fit.fit_chart(), title=f"{name}: {fit.formula.text}") for name, fit in fits.items()]

    def methods(self) -> list[str]:
        return [self.full.said(Nested.METHOD).plain, *self.full.methods()]


def compare_nested(reduced: TermsFit, full: TermsFit) -> NestedComparison:
    """Test whether `full` explains more than `reduced`, by the F test averaged over the error model.

        F = [(RSS0 - RSS1) / q] / [RSS1 / (n - p)]

    where the sums of squares are of whitened residuals, and `full` has p columns of which q are new.

    The fits may be any of `Regression`, `Additive` and `Varying`. `full` may add terms, bend a linear one,
    let a slope or the intercept vary, or give a curve more degrees of freedom. If it uses fewer rows,
    `reduced` is refitted on those.

    >>> from ecots import Additive, simulate
    >>> lake = simulate.lake().samples
    >>> season = Additive("log(chl) ~ s(time) + cyclic(month)").fit(lake)
    >>> drivers = Additive("log(chl) ~ s(time) + cyclic(month) + s(temp) + log(daphnia)").fit(lake)
    >>> compare_nested(season, drivers).p < 0.001
    True
    """
    for fit in (reduced, full):
        if not isinstance(fit, TermsFit):
            raise EcotsError(
                f"compare_nested takes fits of Regression, Additive or Varying, not {type(fit).__name__}. "
                "Call .fit(data) on each model first; for other families use compare."
            )
    _check_same_data(reduced, full)
    rows_left_out = int(reduced.rows.sum() - full.rows.sum())
    if rows_left_out:
        kept = reduced.rows & np.isin(reduced.record.steps, full.record.steps[full.rows])
        reduced = reduced.model.fit_rows(reduced.record, kept)
    null, added = _added_terms(reduced, full)
    if not added or (test := full.inference.test(null, added).no_effect).q == 0:
        raise EcotsError("The full model adds nothing to the reduced one. Give the smaller model first.")
    labels = tuple(own.label for own in added)
    return NestedComparison(reduced, full, labels, test, _published(reduced, full), rows_left_out)


def _check_same_data(reduced: TermsFit, full: TermsFit) -> None:
    if reduced.formula.response != full.formula.response or reduced.record.step != full.record.step:
        raise EcotsError("The two fits need the same response, on the same scale and the same step.")
    steps = full.record.steps[full.rows]
    shared = np.isin(reduced.record.steps[reduced.rows], steps)
    if shared.sum() < len(steps):
        raise EcotsError(
            "The full model has rows that the reduced one lacks. Give the smaller model first, and fit "
            "both to the same data with the same settings."
        )
    if not np.allclose(reduced.inference.response[shared], full.inference.response, rtol=1e-9, atol=0):
        raise EcotsError("The two fits have different values of the response: fit both to the same data.")


def _added_terms(reduced: TermsFit, full: TermsFit) -> tuple[Floats, list[GamTerm]]:
    """The reduced model's columns, and the full model's new or richer terms."""
    larger = {own.label: own for own in full.inference.terms}
    null, unchanged = [reduced.inference.columns[INTERCEPT]], set()
    for own in reduced.inference.terms:
        if not _contains(full, own):
            raise EcotsError(
                f"The models are not nested: the full one does not contain {own.label} as the reduced one "
                "has it. Give the smaller model first, or use compare for models that are not nested."
            )
        if own.label in larger and _size(larger[own.label]) == _size(own):
            null.append(larger[own.label].basis.fitted)
            unchanged.add(own.label)
        else:
            null += [own.straight, own.bends]
    added = [own for label, own in larger.items() if label not in unchanged]
    if reduced.inference.intercept != full.inference.intercept:
        raise EcotsError("One model has an intercept and the other has none: give both one, or neither.")
    return np.hstack(null), added


def _size(own: GamTerm) -> int:
    return int(independent_columns(with_intercept(own.straight, own.bends)).sum())


def _contains(full: TermsFit, own: GamTerm) -> bool:
    for other in full.inference.terms:
        if other.label == own.label and own.kind != "linear":
            # Splines of different sizes have different knots, so only their sizes can be compared.
            same = np.allclose(np.asarray(other.x), np.asarray(own.x), rtol=1e-9, atol=0)
            return same and other.term.period == own.term.period and _size(other) >= _size(own)
    _, added = new_columns([full.inference.without(), np.hstack([own.straight, own.bends])], intercept=False)
    return not added.any()


def _published(reduced: TermsFit, full: TermsFit) -> SmootherTest | None:
    """The published tests, with the full model's rho in the reduced model too."""
    smaller, larger = (fit.published if isinstance(fit, AdditiveFit) else None for fit in (reduced, full))
    if smaller is None or larger is None:
        return None
    return smoother_test(smaller.with_rho(larger.rho).estimate.solution, larger.estimate.solution)
