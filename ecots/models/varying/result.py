"""The fit of a month-varying coefficient model."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ecots.models.additive.columns import usual_values
from ecots.models.additive.result import AdditiveFit
from ecots.models.terms.bases import TermBasis, is_season
from ecots.models.terms.charts import axis_label, monthly_chart
from ecots.models.terms.drawing import draw_surface
from ecots.models.terms.inference import INTERCEPT
from ecots.models.terms.result import BAND_COLUMNS
from ecots.results.chart import Chart

_SURFACE_POINTS = 41


@dataclass(frozen=True, eq=False, repr=False)
class VaryingFit(AdditiveFit):
    """A fitted `Varying`."""

    @property
    def _season(self) -> TermBasis | None:
        return next((basis for basis in self.inference.bases if is_season(basis.term)), None)

    @property
    def _varying(self) -> list[TermBasis]:
        return [basis for basis in self.inference.bases if basis.term.kind == "by_month"]

    @property
    def tested(self) -> list[TermBasis]:
        """Every term but the intercept, which `compare_nested` tests against `intercept="constant"`."""
        return [basis for basis in self.inference.bases if basis is not self._season]

    def _intercept(self) -> pd.DataFrame:
        if (season := self._season) is None:
            return super()._intercept()
        within = (self.months[:, None] == self.record.months[self.rows]).astype(float)
        within /= within.sum(axis=1, keepdims=True)
        matrix = within @ self.assembly.backfit.basis * self.assembly.owned_by(INTERCEPT, season.label)
        parts = self._usual_columns(len(self.months))
        parts |= {basis.label: within @ basis.generous for basis in (season, *self._varying)}
        return self._band(matrix, parts).assign(term=INTERCEPT, month=self.months)

    def coefficients(self) -> pd.DataFrame:
        """The intercept and each by_month() slope in every sampled `month`, then the constant slopes.

        By default the intercept is the expected response at the month's usual values of the by_month()
        drivers. Under the published method, or when it is constant, it is that at zero. `lower` and `upper`
        are for one month chosen in advance; to pick out months, use the simultaneous band. Only the
        constant slopes have a `p`.
        """
        effects = self._effects
        slopes = [
            effects[effects["term"] == basis.label].assign(month=self.months) for basis in self._varying
        ]
        table = pd.concat([self._intercept(), *slopes, *self._linear_coefficients()], ignore_index=True)
        return table.reindex(columns=["term", "month", *BAND_COLUMNS, "p"]).astype({"month": "Int64"})

    def surface(self) -> pd.DataFrame:
        """`term, month, x, effect, observed`: what each by_month() term adds, over months and driver values.

        `observed` marks the values that lie within the range seen in that month.
        """
        months, tables = self.record.months[self.rows], []
        for basis in self._varying:
            x = np.asarray(basis.x)
            grid = np.linspace(x.min(), x.max(), _SURFACE_POINTS)
            slopes = self.assembly.picking(basis.label) @ self.assembly.backfit.coefficients
            usual = usual_values(x, months, centred=self.published is None and self._season is not None)
            reach = (grid[1] - grid[0]) / 2
            for month, slope, centre in zip(self.months, slopes, usual, strict=True):
                seen = x[months == month]
                observed = (grid >= seen.min() - reach) & (grid <= seen.max() + reach)
                line = {"month": month, "x": grid, "effect": slope * (grid - centre), "observed": observed}
                tables.append(pd.DataFrame({"term": basis.label, **line}))
        empty = pd.DataFrame(columns=["term", "month", "x", "effect", "observed"])
        return pd.concat(tables, ignore_index=True) if tables else empty

    def tables(self) -> dict[str, pd.DataFrame]:
        """The coefficients come as one table for each varying term, and one for the rest."""
        tables = super().tables()
        coefficients = tables.pop("Coefficients")
        varies = coefficients["month"].notna()
        split = {
            f"Monthly coefficients: {term}": table.drop(columns="term").dropna(axis=1, how="all")
            for term, table in coefficients[varies].groupby("term", sort=False)
        }
        if not varies.all():
            constant = coefficients.loc[~varies, ["term", "estimate", "se", "lower", "upper", "p"]]
            split["Constant coefficients"] = constant
        return {"Tests": tables.pop("Tests"), **split, **tables}

    def charts(self) -> list[Chart]:
        charts, extra, surface = super().charts(), [], self.surface()
        if self._season is not None:
            band = self._intercept().rename(columns={"month": "x"})[["term", "x", *BAND_COLUMNS]]
            extra.append(
                monthly_chart("Intercept through the year", band, self.formula.response, is_slope=False)
            )
        for basis in self._varying:
            extra.append(
                Chart(
                    "surface",
                    f"Effect of {basis.term.expression} by month",
                    surface[surface["term"] == basis.label].reset_index(drop=True),
                    partial(draw_surface, z_label="Effect"),
                    "Month",
                    axis_label(self, basis.term.expression),
                    "Height is the effect on the response. Bold lines span each month's observed values.",
                    height=3.2,
                    left=0.1,
                    projection="3d",
                )
            )
        after_terms = [chart.name for chart in charts].index("fit")
        return [*charts[:after_terms], *extra, *charts[after_terms:]]

    def methods(self) -> list[str]:
        model, *others = super().methods()
        if self._season is None:
            model += " The intercept was held constant."
        elif self.published is None:
            model += (
                " The intercept follows the season as a cyclic() term. Each by_month() driver was measured "
                "from its mean for the calendar month, so that the season cannot pass for its effect."
            )
        else:
            model += " The intercept was estimated for each month along with the slopes."
        return [model, *others]
