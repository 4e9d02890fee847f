"""The month-varying coefficient model: slopes that change through the year."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Term
from ecots.formulas.terms import INTERCEPT
from ecots.models.gam.additive import AdditiveFit, SmoothingModel
from ecots.models.gam.backfit import MonthlyColumns
from ecots.models.gam.drawing import draw_surface, season_chart
from ecots.models.gam.fit import BAND_COLUMNS
from ecots.models.gam.terms import GamTerm
from ecots.numerics.arrays import Bools
from ecots.options import check_between, check_choice
from ecots.results.chart import Chart
from ecots.results.table import Table

_SURFACE_POINTS = 41


@dataclass(frozen=True, eq=False, repr=False)
class VaryingFit(AdditiveFit):
    """A fitted `Varying`."""

    @property
    def _season(self) -> GamTerm | None:
        return next((own for own in self.inference.terms if own.term.is_season), None)

    @property
    def _varying(self) -> list[GamTerm]:
        return [own for own in self.inference.terms if own.kind == "by_month"]

    @property
    def tested(self) -> list[GamTerm]:
        """Every term but the intercept, which `compare_nested` tests against `intercept="constant"`."""
        return [own for own in self.inference.terms if own is not self._season]

    def _intercept(self) -> pd.DataFrame:
        if (season := self._season) is None:
            return super()._intercept()
        within = (self.months[:, None] == self.record.months[self.rows]).astype(float)
        within /= within.sum(axis=1, keepdims=True)
        matrix = within @ self.estimate.fitted * self.estimate.owned_by(INTERCEPT, season.label)
        parts = self._usual_columns(len(self.months))
        parts |= {own.label: within @ own.generous.fitted for own in (season, *self._varying)}
        return self._band(matrix, parts).assign(term=INTERCEPT, month=self.months)

    def coefficients(self) -> pd.DataFrame:
        """The intercept and each by_month() slope in every sampled `month`, then the constant slopes.

        By default the intercept is the expected response at the month's usual values of the by_month()
        drivers. Under the published method, or when it is constant, it is that at zero. `lower` and `upper`
        are for one month chosen in advance; to pick out months, use the simultaneous band. Only the
        constant slopes have a `p`.
        """
        effects = self._effects
        slopes = [effects[effects["term"] == own.label].assign(month=self.months) for own in self._varying]
        table = pd.concat([self._intercept(), *slopes, *self._linear_coefficients()], ignore_index=True)
        return table.reindex(columns=["term", "month", *BAND_COLUMNS, "p"]).astype({"month": "Int64"})

    def surface(self) -> pd.DataFrame:
        """`term, month, x, effect, observed`: what each by_month() term adds, over months and driver values.

        `observed` marks the values that lie within the range seen in that month.
        """
        months, lines = self.record.months[self.rows], []
        for own in self._varying:
            x = np.asarray(own.x)
            grid = np.linspace(x.min(), x.max(), _SURFACE_POINTS)
            slopes = self.estimate.picking(own.label) @ self.estimate.solution.coefficients
            centred = self.published is None and self._season is not None
            usual = MonthlyColumns.learn(own, months, centred=centred).usual
            reach = (grid[1] - grid[0]) / 2
            for month, slope, centre in zip(self.months, slopes, usual, strict=True):
                seen = x[months == month]
                observed = (grid >= seen.min() - reach) & (grid <= seen.max() + reach)
                lines.append(np.broadcast_arrays(own.label, month, grid, slope * (grid - centre), observed))
        names = ["term", "month", "x", "effect", "observed"]
        return pd.DataFrame(
            dict(zip(names, map(np.concatenate, zip(*lines, strict=True)), strict=False)), columns=names
        )

    def _coefficient_tables(self) -> list[Table]:
        """One table for each varying term, and one for the rest."""
        coefficients, tables = self.coefficients(), []
        varies = coefficients["month"].notna()
        for term, table in coefficients[varies].groupby("term", sort=False):
            own = table.drop(columns="term").dropna(axis=1, how="all")
            tables.append(Table("monthly", f"Monthly coefficients: {term}", own))
        if not varies.all():
            constant = coefficients.loc[~varies, ["term", "estimate", "se", "lower", "upper", "p"]]
            tables.append(Table("coefficients", "Constant coefficients", constant))
        return tables

    def _term_charts(self) -> list[Chart]:
        charts, surface = super()._term_charts(), self.surface()
        if self._season is not None:
            band = self._intercept().rename(columns={"month": "x"})[["term", "x", *BAND_COLUMNS]]
            charts.append(season_chart(self, band))
        for own in self._varying:
            charts.append(
                Chart(
                    "surface",
                    f"Effect of {own.term.expression} by month",
                    surface[surface["term"] == own.label].reset_index(drop=True),
                    partial(draw_surface, z_label="Effect"),
                    "Month",
                    own.term.expression,
                    "Height is the effect on the response. Bold lines span each month's observed values.",
                    height=3.2,
                    left=0.1,
                    projection="3d",
                )
            )
        return charts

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


@dataclass(frozen=True)
class Varying(SmoothingModel[VaryingFit]):
    """y = a(month) + b1(month) x1 + ... + bk(month) xk + e, with AR(1) errors.

    `by_month(x)` has a slope that changes through the year; a plain term has a constant one, and `s(x)` is a
    curve as in `Additive`. Months d apart are weighted by exp(cos(2 pi d / 12) / h). A term can set its own
    `h` or `df`, and `cyclic(month, df=6)` sets the intercept's. `intercept="constant"` leaves the season to
    the drivers, and makes the answer depend on where their zeros lie.

    The model is that of Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological
    system", section 4. `method="published"` follows their fitting and adds their two p-values to `tests()`.

    >>> from ecots.simulate import lake
    >>> fit = Varying("log(chl) ~ s(time) + by_month(log(daphnia)) + lag(log(srp), 1)").fit(lake().samples)
    >>> slopes = fit.coefficients().query("term == 'by_month(log(daphnia))'").set_index("month")["estimate"]
    >>> bool(slopes[5] < slopes[11])
    True

    Parameters
    ----------
    h
        The bandwidth over months.
    intercept
        Whether the intercept changes through the year.
    """

    label: ClassVar[str] = "Month-varying"
    _: KW_ONLY
    h: float = 0.34
    intercept: Literal["varying", "constant"] = "varying"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("h", self.h, 0)
        check_choice("intercept", self.intercept, ("varying", "constant"))
        self.parsed.check_kinds("Varying", ("linear", "s", "cyclic", "by_month"))
        if self.intercept == "constant" and any(term.is_season for term in self.parsed.terms):
            raise EcotsError('A cyclic() season is a varying intercept: remove it, or intercept="constant".')

    def fit_rows(self, record: Record, rows: Bools) -> VaryingFit:
        terms, varies = list(self.parsed.terms), self.intercept == "varying"
        if varies and not any(term.is_season for term in terms):
            terms.insert(0, Term("cyclic", ("month",)))

        def with_bandwidth(term: Term) -> Term:
            shares_h = term.kind == "by_month" or (self.method == "published" and term.is_season)
            return replace(term, h=self.h) if shares_h and not (term.h or term.df) else term

        return self._fit(VaryingFit, list(map(with_bandwidth, terms)), record, rows, monthly_intercept=varies)
