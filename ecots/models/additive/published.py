"""The method of Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological system".

Rows are treated as evenly spaced, rho is the lag-1 correlation of the residuals, and V enters every smoother.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.models.additive.calibrated import Step, assemble, monthly_steps, projection_step
from ecots.models.additive.columns import Assembly, constant_column, curve_columns, linear_columns
from ecots.models.additive.parts import Part, linear_parts, smoother_of
from ecots.models.terms.bases import is_season
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.quadratic_forms import SmootherTest, smoother_test
from ecots.numerics.smoothers import Smoother

HIGH_RHO = 0.7
_SLOWEST_SWEEP = 0.9999
_PUBLISHED_COLUMNS = ["f_published", "p_f", "p_qf", "p_qf_moments", "flag"]


@dataclass(frozen=True, eq=False)
class Published:
    """Parts whose smoothers hold `rho`. `monthly_intercept` puts the season in the monthly regressions."""

    parts: tuple[Part, ...]
    record: Record
    rows: Bools
    response: Floats
    monthly_intercept: bool
    rho: float = 0.0

    def with_rho(self, rho: float) -> "Published":
        """Rebuild each smoother with V inside it, and solve again for its bandwidth."""
        months = self.record.months[self.rows]
        parts = [
            part
            if part.smoother is None or part.x is None
            else replace(part, smoother=smoother_of(part.term, part.x, months, rho))
            for part in self.parts
        ]
        return replace(self, parts=tuple(parts), rho=rho)

    def _is_monthly(self, part: Part) -> bool:
        return part.term.kind == "by_month" or (self.monthly_intercept and is_season(part.term))

    @cached_property
    def assembly(self) -> Assembly:
        """Plain backfitting, with the intercept and the linear terms fitted by GLS."""
        record, rows, gaps = self.record, self.rows, np.ones(len(self.response) - 1)
        straight = [] if self.monthly_intercept else [constant_column(len(self.response))]
        straight += [linear_columns(part, record, rows) for part in self.parts if part.block is not None]
        steps: list[Step] = [projection_step(straight, gaps, self.rho)] if straight else []
        for part in self.parts:
            if part.smoother is not None and not self._is_monthly(part):
                basis = part.smoother.basis - part.smoother.basis.mean(axis=0)
                steps.append((Smoother(basis, part.smoother.weights), [curve_columns(part, basis)]))
        monthly = [part for part in self.parts if self._is_monthly(part)]
        steps += monthly_steps(monthly, record.months[rows], gaps, self.rho, centred=False)
        return assemble(steps, self.response, gaps, self.rho)

    def _test(self, label: str, hypothesis: str) -> SmootherTest:
        """Drop or straighten one term, keeping rho and the other bandwidths."""
        parts = [part for part in self.parts if part.label != label]
        if hypothesis != "no effect":
            factors = next(part.term.factors for part in self.parts if part.label == label)
            parts += linear_parts([Term("linear", factors)], self.record, self.rows)
        return smoother_test(replace(self, parts=tuple(parts)).assembly.backfit, self.assembly.backfit)

    def tests(self, labels: Sequence[str], hypotheses: Sequence[str]) -> pd.DataFrame:
        found = [asdict(self._test(*pair)) for pair in zip(labels, hypotheses, strict=True)]
        return pd.DataFrame(found, columns=_PUBLISHED_COLUMNS)


def fit_published(independent: Published, rho: float | None) -> Published:
    """Take rho from the residuals of the fit with independent errors, unless it is given, and refit."""
    if rho is None:
        residuals = independent.assembly.backfit.residuals
        residuals = residuals - residuals.mean()
        rho = float(residuals[1:] @ residuals[:-1] / max(residuals @ residuals, 1e-300))
    fit = independent.with_rho(rho)
    has_curves = any(part.term.kind == "s" for part in fit.parts)
    if has_curves and (radius := fit.assembly.backfit.spectral_radius()) > _SLOWEST_SWEEP:
        raise EcotsError(
            f"The published backfitting does not converge on these data: with ρ = {rho:.2f}, each sweep "
            f'multiplies its error by {radius:.2f}. Use the default method="calibrated", or fewer terms.'
        )
    return fit
