"""A fitted logistic model."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ecots.data.expressions import split_lag
from ecots.data.record import Data, Record
from ecots.data.tables import with_notes
from ecots.formulas.formula import Term
from ecots.formulas.terms import Design, FittedTerm
from ecots.models.gam.terms import numeric_variable
from ecots.models.links import LEVEL, round_step
from ecots.models.logistic.fitting import YearlyLogit
from ecots.models.model import DRIVER_COLUMNS, ModelResult, data_notes
from ecots.models.natural import OwnUnits
from ecots.models.prediction import by_scenario, new_steps, prediction_notes
from ecots.models.sizes import keeps_unit, plain_name, without_log
from ecots.numerics.arrays import Bools, Floats
from ecots.phrases import chance, counted, lag_label, lag_words, p_phrase, span
from ecots.results.chart import BLUE, Chart
from ecots.results.document import FirstPage
from ecots.results.drawing import draw_band, draw_samples, log_axis, whole_numbers
from ecots.results.labels import capitalised, titled
from ecots.results.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EFFECT_COLUMNS = ["term", "x", "estimate", "lower", "upper", "chance", "chance_lower", "chance_upper"]


@dataclass(frozen=True)
class _Chance(OwnUnits):
    event: str = ""

    @property
    def name(self) -> str:
        return f"the chance of {self.event}"


@dataclass(frozen=True, eq=False, repr=False)
class LogisticFit(ModelResult):
    """A fitted `Logistic`. Estimates are log odds.

    `written` is the formula as it stands, and predicts. `guarded` judges the drivers, on the `tested`
    columns: those of the formula, then the part of each driver that the calendar explains.
    """

    design: Design
    written: YearlyLogit
    tested: Floats
    guarded: YearlyLogit

    @property
    def title(self) -> str:
        return f"Logistic: {self.formula.text}"

    @property
    def _drivers(self) -> list[tuple[Term, FittedTerm, Bools]]:
        """Each driver's term, as written and as fitted, and its place among the tested columns."""
        terms = self.design.terms
        owner = np.repeat(np.arange(-1, len(terms)), [self.design.intercept, *(own.width for own in terms)])
        owner = np.pad(owner, (0, self.tested.shape[1] - len(owner)), constant_values=-1)
        return [(term, terms[k], owner == k) for k, term in enumerate(self.formula.terms) if term.is_driver]

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se` of the formula as written."""
        errors = np.sqrt(np.diag(self.written.covariance))
        return pd.DataFrame({"term": self.design.names, "estimate": self.written.coefficients, "se": errors})

    def drivers(self) -> pd.DataFrame:
        rows = []
        for term, own, columns in self._drivers:
            driver, lag = split_lag(term.expression) if len(term.factors) == 1 else (term.expression, 0)
            p, slope, margin = self.guarded.p_value(columns), np.nan, np.nan
            if own.width == 1 and np.isfinite(p):
                slope, margin = (
                    self.guarded.coefficients[columns][0],
                    self.guarded.margins(columns[None] * 1.0)[0],
                )
            rows.append(
                (driver, lag_label([lag], self.record.step), slope, slope - margin, slope + margin, p)
            )
        return pd.DataFrame(rows, columns=DRIVER_COLUMNS)

    def effects(self) -> pd.DataFrame:
        """Each numeric driver's centred effect at its observed values `x`, and the mean `chance` there."""
        tables, odds = [], self.tested @ self.guarded.coefficients
        for term, own, columns in self._drivers:
            if (x := numeric_variable(term, self.record, self.rows)) is not None:
                centred = (self.tested - self.tested.mean(axis=0)) * columns
                shown = np.argsort(x)[np.unique(np.linspace(0, len(x) - 1, 60).astype(int))]
                effect, margin = centred @ self.guarded.coefficients, self.guarded.margins(centred[shown])
                curves = effect[shown] + np.outer([0, -1, 1], margin)
                chances = expit(curves[:, :, None] + odds - effect).mean(axis=2)
                numbers = dict(zip(_EFFECT_COLUMNS[2:], [*curves, *chances], strict=True))
                tables.append(pd.DataFrame({"term": own.label, "x": x[shown], **numbers}))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_EFFECT_COLUMNS)

    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        return np.asarray(expit(self.design.matrix(record, rows) @ self.written.coefficients))

    def predict(self, data: Data) -> pd.DataFrame:
        """`date, fitted, lower, upper`: the chance of a yes, with a 95% interval for that chance."""
        return by_scenario(data, self.formula, self._predict_series)

    def _predict_series(self, data: Data) -> pd.DataFrame:
        expressions = self.formula.expressions
        record, wanted, notes = new_steps(self.record, self.rows, data, expressions)
        rows = wanted & record.known(expressions) & np.isin(record.months, self.record.months[self.rows])
        matrix, chances = self.design.matrix(record, rows), np.full((len(record), 3), np.nan)
        odds = matrix @ self.written.coefficients
        chances[rows] = expit(odds[:, None] + np.outer(self.written.margins(matrix), [0, -1, 1]))
        table = pd.DataFrame(chances[wanted], columns=["fitted", "lower", "upper"])
        table.insert(0, "date", record.dates[wanted])
        return with_notes(table, *notes, *prediction_notes(record, wanted, rows, expressions))

    def innovations(self) -> Floats:
        table = self.observations()
        return np.asarray(table["residual"] / np.sqrt(table["fitted"] * (1 - table["fitted"])))

    def diagnostics(self) -> pd.DataFrame:
        """None of the checks of normal errors applies, so the table is empty."""
        return super().diagnostics().iloc[:0]

    @cached_property
    def own_units(self) -> OwnUnits:
        return _Chance("chance", floor=0, unit="in 100", event=self._event)

    def typical_level(self, rows: Bools) -> float:
        return 100 * super().typical_level(rows)

    def mean_change(self, before: Record, after: Record, rows: Bools) -> tuple[float, float, float]:
        """In chances in 100."""
        rows = rows & before.known(self.formula.expressions) & after.known(self.formula.expressions)
        if not rows.any():
            return np.nan, np.nan, np.nan
        moved = self.design.matrix(after, rows) - self.design.matrix(before, rows)
        moved = np.pad(moved, ((0, 0), (0, self.tested.shape[1] - moved.shape[1])))
        now, *then = self._chances(moved, rows[self.rows])
        # The odds are moved from the observed share, so that no chance leaves 0 to 100.
        seen = np.clip(self.typical_level(rows) / 100, 1e-3, 1 - 1e-3)
        estimate, lower, upper = 100 * (expit(logit(seen) + logit(then) - logit(now)) - seen)
        return float(estimate), float(lower), float(upper)

    def _chances(self, moved: Floats, rows: Bools) -> list[float]:
        """The rows' mean chance as they were; then with their columns `moved`, and that mean's interval."""
        odds, shift = self.tested[rows] @ self.guarded.coefficients, moved @ self.guarded.coefficients
        margin = self.guarded.margins(moved.mean(axis=0)[None])[0]
        return [float(expit(odds + step).mean()) for step in (0, shift, shift - margin, shift + margin)]

    @property
    def _event(self) -> str:
        return plain_name(self.formula.response.removeprefix("I"))

    def _sentence(self, term: Term, columns: Bools) -> str:
        """A driver's link in plain words."""
        x, p = numeric_variable(term, self.record, self.rows), self.guarded.p_value(columns)
        name = term.label if x is None else plain_name(term.expression)
        if not p < LEVEL:
            return f"No clear link was found with {name}, which does not show that there is none."
        if x is None or columns.sum() > 1:
            return f"The chance of {self._event} is related to {name}."
        base, step = without_log(term.expression)[1], round_step(term.expression, x)
        unit = self.record.unit(term.expression) * keeps_unit(term.expression)
        cause = f"doubling {name}" if base else f"a rise of {f'{step:g} {unit}'.strip()} in {name}"
        moved = columns[None] * (np.log(2) / np.log(base) if base else step)
        now, then, low, high = map(chance, self._chances(moved, np.ones(len(x), dtype=bool)))
        when = lag_words(split_lag(term.expression)[1], self.record.step)
        change = f"from {now} to {then} (between {low} and {high})"
        return f"{capitalised(cause)} goes with a change in the chance of {self._event} {when}, {change}."

    def findings(self) -> list[str]:
        tested = [
            (self._sentence(term, columns)[:-1], self.guarded.p_value(columns))
            for term, _, columns in self._drivers
        ]
        return [
            *(f"{text}; {p_phrase(p)}." if np.isfinite(p) else f"{text}." for text, p in tested),
            self._overview(),
        ]

    def _overview(self) -> str:
        share, steps = self.typical_level(self.rows), counted(int(self.rows.sum()), self.record.step)
        return f"{capitalised(self._event)} held in {share:.0f}% of the {steps}."

    @property
    def notes(self) -> list[str]:
        return data_notes(self.record, self.rows, self.formula)

    def keyed_tables(self) -> list[Table]:
        return [
            Table("drivers", "Drivers, in log odds", self.drivers()),
            Table("coefficients", "Coefficients of the formula as written", self.coefficients()),
        ]

    def charts(self) -> list[Chart]:
        effects, charts, y_label = self.effects(), [], f"Chance of {self._event} (%)"
        for term, own, _ in sorted(self._drivers, key=lambda each: self.guarded.p_value(each[2])):
            if len(curve := effects[effects["term"] == own.label]):
                driver = OwnUnits.learn(term.expression, self.record)
                table = 100 * curve[_EFFECT_COLUMNS[5:]].set_axis(_EFFECT_COLUMNS[2:5], axis=1)
                table, draw = table.assign(x=driver.of(curve["x"])), partial(_draw_chance, log=driver.is_log)
                title = f"The chance and {driver.name}"
                charts.append(
                    Chart("components", title, table, draw, driver.axis_label, y_label, "With a 95% band.")
                )
        yearly = (
            100 * self.observations()[["observed", "fitted"]].groupby(self.record.years[self.rows]).mean()
        )
        caption = "Points are the share observed in each year, and the line the share fitted."
        table = yearly.rename_axis("year").reset_index()
        return [*charts, Chart("fit", "Year by year", table, _draw_years, "", y_label, caption, wide=True)]

    def first_page(self) -> FirstPage:
        years, charts = self.record.years[self.rows], self.charts()
        drivers = sorted(self._drivers, key=lambda each: self.guarded.p_value(each[2]))
        findings = [self._overview(), *(self._sentence(term, columns) for term, _, columns in drivers[:5])]
        cautions = ["A link in past data does not show that one thing causes the other."] * bool(drivers)
        title = titled(self.record.place, f"what changes the chance of {self._event}?")
        return FirstPage(title, span(years[0], years[-1]), findings, [*charts[:-1][:1], charts[-1]], cautions)

    def methods(self) -> list[str]:
        steps = counted(int(self.rows.sum()), self.record.step)
        return [
            f"The logistic model {self.formula.text} was fitted to {steps} by statsmodels' generalised "
            "estimating equations. Variances are the bias-reduced sandwich, with the "
            f"{self.guarded.years} years as clusters. Where the formula has a season or a trend, each driver "
            "was judged beside the part of it that the calendar explains. Trend and season were not tested."
        ]


def _draw_chance(axes: "Axes", table: pd.DataFrame, log: bool) -> None:
    draw_band(axes, table)
    axes.set_ylim(0, 100)
    if log:
        log_axis(axes, "x")


def _draw_years(axes: "Axes", table: pd.DataFrame) -> None:
    draw_samples(axes, table["year"], table["observed"])
    axes.plot(table["year"], table["fitted"], color=BLUE)
    whole_numbers(axes)
