"""The test of one fit against a larger one that contains it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.models.additive.result import AdditiveFit
from ecots.models.terms import wording
from ecots.models.terms.bases import TermBasis
from ecots.models.terms.inference import INTERCEPT, Addition, side_by_side
from ecots.models.terms.result import TermsFit
from ecots.numerics.bases import independent_columns
from ecots.numerics.nested import NestedTest
from ecots.numerics.quadratic_forms import SmootherTest, smoother_test
from ecots.phrases import counted, listing, p_phrase
from ecots.results.chart import Chart
from ecots.results.result import Result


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
        lost = counted(self.rows_left_out, self.full.record.step)
        refitted = f"The reduced model was refitted without {lost} that the full model cannot use."
        return [*self.full.notes, *[refitted] * bool(self.rows_left_out)]

    def tests(self) -> pd.DataFrame:
        """One row: `added, p, f, q, residual_df, rho`, then any published results."""
        row = {
            "added": " + ".join(self.added),
            **vars(self.test),
            **(vars(self.published) if self.published else {}),
        }
        return pd.DataFrame([row]).drop(columns="noise_share")

    def findings(self) -> list[str]:
        evidence, added = "evidence" if self.p < wording.LEVEL else "no clear evidence", listing(self.added)
        return [f"There is {evidence} that {added} improves on the reduced model ({p_phrase(self.p)})."]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Test": self.tests()}

    def charts(self) -> list[Chart]:
        fits = {"Reduced": self.reduced, "Full": self.full}
        return [replace(fit.fit_chart(), title=f"{name}: {fit.formula.text}") for name, fit in fits.items()]

    def methods(self) -> list[str]:
        rows = counted(self.full.rows.sum(), self.full.record.step)
        return [
            f"Both models were fitted to the same {rows}, and the added terms tested together.",
            *self.full.methods(),
        ]


def compare_nested(reduced: TermsFit, full: TermsFit) -> NestedComparison:
    """Test whether `full` explains more than `reduced`, by the F test averaged over rho.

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
    addition = _addition(reduced, full)
    if addition.no_effect.q == 0:
        raise EcotsError("The full model adds nothing to the reduced one. Give the smaller model first.")
    added = tuple(basis.label for basis in addition.added)
    return NestedComparison(
        reduced, full, added, addition.no_effect, _published(reduced, full), rows_left_out
    )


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


def _addition(reduced: TermsFit, full: TermsFit) -> Addition:
    """The full model's new or richer terms, as an addition to the reduced model."""
    larger = {basis.label: basis for basis in full.inference.bases}
    count = len(full.inference.response)
    null, unchanged = [reduced.inference.columns[INTERCEPT]], set()
    for basis in reduced.inference.bases:
        if not _contains(full, basis):
            raise EcotsError(
                f"The models are not nested: the full one does not contain {basis.label} as the reduced one "
                "has it. Give the smaller model first, or use compare for models that are not nested."
            )
        if basis.label in larger and _size(larger[basis.label]) == _size(basis):
            null.append(basis.generous)
            unchanged.add(basis.label)
        else:
            null += [basis.straight, basis.bends]
    added = [basis for label, basis in larger.items() if label not in unchanged]
    if reduced.inference.intercept != full.inference.intercept:
        raise EcotsError("One model has an intercept and the other has none: give both one, or neither.")
    return Addition(full.inference, side_by_side(null, count), tuple(added))


def _size(basis: TermBasis) -> int:
    columns = np.column_stack([np.ones(len(basis.bends)), basis.straight, basis.bends])
    return int(independent_columns(columns).sum())


def _contains(full: TermsFit, basis: TermBasis) -> bool:
    for other in full.inference.bases:
        if other.label == basis.label and basis.term.kind != "linear":
            # Splines of different sizes have different knots, so only their sizes can be compared.
            same = np.allclose(np.asarray(other.x), np.asarray(basis.x), rtol=1e-9, atol=0)
            return same and other.term.period == basis.term.period and _size(other) >= _size(basis)
    spanned = np.hstack(list(full.inference.columns.values()))
    return not independent_columns(np.hstack([spanned, basis.straight, basis.bends]))[
        spanned.shape[1] :
    ].any()


def _published(reduced: TermsFit, full: TermsFit) -> SmootherTest | None:
    """The published tests, with the full model's rho in the reduced model too."""
    smaller, larger = (fit.published if isinstance(fit, AdditiveFit) else None for fit in (reduced, full))
    if smaller is None or larger is None:
        return None
    return smoother_test(smaller.with_rho(larger.rho).assembly.backfit, larger.assembly.backfit)
