"""The fit of an additive model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots.data.record import Record
from ecots.models.additive import paragraphs
from ecots.models.additive.columns import Assembly
from ecots.models.additive.parts import Part
from ecots.models.additive.published import HIGH_RHO, Published
from ecots.models.terms.bases import TermBasis
from ecots.models.terms.inference import INTERCEPT
from ecots.models.terms.result import BAND_COLUMNS, TermsFit, centred_rows
from ecots.numerics.ar1 import whiten
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.phrases import counted

_COEFFICIENT_COLUMNS = ["term", "estimate", "se", "lower", "upper", "p"]


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveFit(TermsFit):
    """A fitted `Additive`. `published` is None under the default method."""

    parts: tuple[Part, ...]
    assembly: Assembly
    published: Published | None

    @property
    def bandwidths(self) -> dict[str, float]:
        """Each smooth term's h: the normal kernel's standard deviation, or h in exp(cos(angle) / h)."""
        return {part.label: part.smoother.bandwidth for part in self.parts if part.smoother is not None}

    @property
    def neighbour_correlation(self) -> float:
        """The published rho is already that of successive rows."""
        return super().neighbour_correlation if self.published is None else self.rho

    def smoothers(self) -> pd.DataFrame:
        """`term, df, bandwidth` for each smooth term, where df is tr(S) - 1."""
        rows = [(p.label, p.smoother.trace - 1, p.smoother.bandwidth) for p in self.parts if p.smoother]
        return pd.DataFrame(rows, columns=["term", "df", "bandwidth"]).round({"df": 6})

    @cached_property
    def _tests(self) -> pd.DataFrame:
        table = self.inference.tests([basis.label for basis in self.tested])
        if self.published is None:
            return table
        return table.join(self.published.tests(list(table["term"]), list(table["hypothesis"])))

    def components(self) -> dict[str, Floats]:
        return {label: self.assembly.component(label) for label in self.inference.columns}

    def _band(self, matrix: Floats, parts: Mapping[str, Floats], *, for_trend: bool = False) -> pd.DataFrame:
        """A contrast of the backfit, with a band that also takes in the same contrast of the regression.

        The smoother's own band leaves out its bias, and covers too rarely. The regression's has little bias.
        """
        backfit = self.assembly.backfit
        estimate, se = matrix @ backfit.coefficients, backfit.standard_errors(matrix)
        if self.published is not None:
            band = [estimate, se, estimate - 2 * se, estimate + 2 * se, se * np.nan, se * np.nan]
            return pd.DataFrame(np.column_stack(band), columns=BAND_COLUMNS)
        table, together = self._regression_band(parts, for_trend=for_trend)
        for prefix, level in (("", 0.95), ("simultaneous_", together)):
            margin = stdtrit(backfit.residual_df, (1 + level) / 2) * se
            table[f"{prefix}lower"] = np.minimum(table[f"{prefix}lower"], estimate - margin)
            table[f"{prefix}upper"] = np.maximum(table[f"{prefix}upper"], estimate + margin)
        return table.assign(estimate=estimate, se=se)

    def _curve(self, basis: TermBasis, shown: Ints) -> pd.DataFrame:
        matrix = centred_rows(self.assembly.backfit.basis, shown) * self.assembly.owned_by(basis.label)
        return self._band(
            matrix, {basis.label: centred_rows(basis.generous, shown)}, for_trend=basis.is_trend
        )

    def _slopes(self, basis: TermBasis) -> pd.DataFrame:
        parts = {basis.label: np.asarray(basis.monthly)[self.months - 1]}
        return self._band(self.assembly.picking(basis.label), parts, for_trend=basis.is_trend)

    def _usual_columns(self, count: int) -> dict[str, Floats]:
        """The generous regression's columns at their means, with any by_month() driver at zero."""
        varying = [basis.label for basis in self.inference.bases if basis.term.kind == "by_month"]
        columns = self.inference.columns
        return {k: np.tile(v.mean(axis=0), (count, 1)) for k, v in columns.items() if k not in varying}

    def _intercept(self) -> pd.DataFrame:
        return self._band(self.assembly.picking(INTERCEPT), self._usual_columns(1)).assign(term=INTERCEPT)

    def _linear_coefficients(self) -> list[pd.DataFrame]:
        tables = []
        for part, basis in zip(self.parts, self.inference.bases, strict=True):
            if part.block is None or not part.block.names:
                continue
            own = {part.label: np.eye(len(part.block.names))}
            table = self._band(self.assembly.picking(part.label), own, for_trend=basis.is_trend)
            tested, _ = self.inference.estimates(own, for_trend=basis.is_trend)
            if self.published is None:
                table = table.assign(se=tested.se, lower=tested.low, upper=tested.high)
            tables.append(table.assign(term=part.block.names, p=tested.p)[_COEFFICIENT_COLUMNS])
        return tables

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se, lower, upper, p` for the linear terms and the intercept.

        The intercept is the expected response with every term at its average.
        """
        tables = [self._intercept(), *self._linear_coefficients()]
        return pd.concat(tables, ignore_index=True).reindex(columns=_COEFFICIENT_COLUMNS)

    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        return self.assembly.basis_at(record, rows) @ self.assembly.backfit.coefficients

    def _prediction_spread(self, record: Record, rows: Bools) -> tuple[Floats, float]:
        backfit = self.assembly.backfit
        of_the_mean = backfit.standard_errors(self.assembly.basis_at(record, rows))
        return np.sqrt(backfit.variance + of_the_mean**2), backfit.residual_df

    def innovations(self) -> Floats:
        backfit = self.assembly.backfit
        return whiten(backfit.residuals, backfit.gaps, backfit.rho)

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        if self.published is None:
            return notes
        notes.append(
            "The published p-values (p_f, p_qf) and bands treat ρ as known and ignore smoothing bias, so "
            "they can be far too small or too large. The findings use the calibrated p."
        )
        if self.rho > HIGH_RHO:
            notes.append(f"At ρ = {self.rho:.2f}, above {HIGH_RHO}, the published smoothers can be unstable.")
        if flagged := int((self._tests["flag"] != "").sum()):
            notes.append(
                f"The published F has no p-value in {counted(flagged, 'test')}: the larger model fits "
                "worse, or uses no more degrees of freedom, because smoother fits are not truly nested."
            )
        return notes

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = super().tables()
        checks = tables.pop("Residual checks")
        return {**tables, "Smoothers": self.smoothers(), "Residual checks": checks}

    def methods(self) -> list[str]:
        return paragraphs.methods(self)
