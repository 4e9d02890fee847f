"""What the fits of one site's series share: predictions, the first page and the layout of the report."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ecots.data.record import Data, Record
from ecots.data.suspects import without_suspects_in
from ecots.data.tables import with_notes
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.links import Link, doubt, sizes_table, unclear_sentence
from ecots.models.model import ModelResult, SeriesModel
from ecots.models.natural import is_temperature
from ecots.models.prediction import (
    Expected,
    by_scenario,
    error_shapes,
    new_steps,
    prediction_notes,
    prediction_table,
)
from ecots.models.scenarios import RECENT_YEARS, period_of
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.censoring import Bounded
from ecots.phrases import amount, counted, listing, span
from ecots.results.chart import Chart
from ecots.results.document import Block, Bullets, FirstPage, Paragraph, Section
from ecots.results.drawing import draw_fit
from ecots.results.labels import capitalised, titled
from ecots.results.result import for_a_page
from ecots.results.table import Table

_SHORT_YEARS = 8
_RARE = 0.05
_MOST_ROWS = 0.75
_MAIN_CHARTS = ("components", "coefficients", "lags", "fit")
_MAIN_TABLES = ("sizes", "tests")


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(ModelResult):
    """A fitted `SeriesModel`."""

    model: SeriesModel[Any]

    @abstractmethod
    def links(self) -> list[Link]:
        """What the fit says of each driver, from which its sentences and its table of effects are made."""

    @abstractmethod
    def _predictable(self, record: Record, wanted: Bools) -> Bools:
        """The wanted rows that have their drivers, in a calendar month that the fit can speak for."""

    @abstractmethod
    def _expected(self, record: Record, rows: Bools) -> Expected:
        """New responses on predictable rows, from the drivers alone."""

    @property
    @abstractmethod
    def _predictors(self) -> list[str]:
        """The expressions, with their lags, that a prediction reads."""

    @property
    @abstractmethod
    def _has_trend(self) -> bool: ...

    @abstractmethod
    def _lead_charts(self) -> list[Chart]:
        """The figure that best shows the first finding, if any does."""

    def _calendar_sentences(self) -> list[str]:
        """The trend and the season in plain words."""
        return []

    def _plain_cautions(self) -> list[str]:
        """What a reader could be misled by."""
        record, cautions = self.record, []
        # Algae use up the nutrients that feed them. Nothing in a lake sets its temperature.
        both_ways = [
            link.name
            for link in self.links()
            if link.is_clear and link.is_simultaneous and not is_temperature(record, link.scale.driver)
        ]
        if both_ways:
            cautions.append(
                f"A link within one {record.step} can run either way: {self.own_units.name} may itself be "
                f"changing {listing(dict.fromkeys(both_ways))}."
            )
        measured, used = int(self.formula.answered(record).sum()), int(self.rows.sum())
        if used < _MOST_ROWS * measured:
            cautions.append(
                f"Only {used:,} of the {counted(measured, record.step)} with {self.own_units.name} could be "
                "used, because a driver was not measured in the rest."
            )
        return cautions

    def scenario_cautions(self, *, is_outside: bool) -> list[str]:
        return self._plain_cautions()

    @property
    def title(self) -> str:
        return f"{self.model.label}: {self.formula.text}"

    def predict(self, data: Data) -> pd.DataFrame:
        """Each step in the data, from the drivers alone, with a 95% prediction interval.

        `fitted, lower, upper` are on the formula's scale, and `median, mean, natural_lower, natural_upper` in
        the variable's own units. They are NaN where a driver is missing, or the calendar month was never
        sampled. Several rows for one date are scenarios, and stay apart under `scenario`. Data that follow
        the fitted rows take their first lags from them. `attrs["notes"]` counts the blanks and the fills.
        """
        return by_scenario(data, self.formula, self._predict_series)

    def _predict_series(self, data: Data) -> pd.DataFrame:
        record, wanted, notes = new_steps(self.record, self.rows, data, self._predictors)
        rows = self._predictable(record, wanted)
        table = self._prediction_table(record, wanted, rows, self._expected(record, rows))
        notes += table.attrs["notes"]
        first, last = self.record.time[self.rows][[0, -1]]
        if self._has_trend and (beyond := int((rows & ((record.time < first) | (record.time > last))).sum())):
            notes.insert(
                0, f"The trend is held flat in {counted(beyond, record.step)} beyond the fitted years."
            )
        return with_notes(table, *notes)

    def _prediction_table(
        self, record: Record, wanted: Bools, rows: Bools, expected: Expected
    ) -> pd.DataFrame:
        table = prediction_table(record, wanted, rows, expected, self.own_units, self._error_shapes)
        notes, outside = [], {}
        for text in self._predictors:
            if not is_calendar(text) and not record.is_factor(text):
                seen, new = self.record.values(text)[self.rows], record.values(text)
                if (far := rows & ((new < seen.min()) | (new > seen.max()))).any():
                    outside[text] = far
        if outside:
            count = counted(int(np.any(list(outside.values()), axis=0).sum()), record.step)
            notes.append(f"In {count} a driver lies outside the range that was fitted: {listing(outside)}.")
        return with_notes(table, *notes, *prediction_notes(record, wanted, rows, self._predictors))

    @cached_property
    def _bounded(self) -> Bounded:
        return self.record.bounded(self.formula.response)[self.rows]

    @cached_property
    def _error_shapes(self) -> Floats:
        if self._bounded.is_censored.any():  # such residuals have no shape to go by
            return error_shapes(ndtri((np.arange(200) + 0.5) / 200))
        spread = np.sqrt(self._expected(self.record, self.rows).error_variances)
        return error_shapes(self.observations()["residual"].to_numpy() / spread)

    @cached_property
    def doubts(self) -> dict[str, str]:
        """For each driver's term, a sentence to follow its finding if that rests on suspect values."""
        read = self.formula.response, *self.formula.expressions
        record = None if self.record.is_shared else without_suspects_in(self.record, read)
        if record is None or not (links := self.links()):
            return {}
        try:
            others = self.model.fit_rows(record, self.rows & self.model.usable(record)).links()
        except EcotsError:
            return {
                link.term: " Without the values that need checking, no model can be fitted." for link in links
            }
        return {a.term: text for a in links for b in others if a.term == b.term and (text := doubt(a, b))}

    def _sizes_table(self) -> list[Table]:
        return sizes_table(self.links())

    def fit_chart(self) -> Chart:
        """Observed and fitted values through time, in the variable's own units."""
        units, table = self.own_units, self.observations().drop(columns="residual")
        columns = {"observed": table["observed"], "fitted": table["fitted"], **self._bounded.limits()}
        table = table.assign(**{name: units.of(values) for name, values in columns.items()})
        draw = partial(draw_fit, log=units.is_log)
        caption = "Triangles mark results known only to lie beyond a limit." * bool(
            self._bounded.is_open.any()
        )
        return Chart("fit", "Observed and fitted", table, draw, "", units.axis_label, caption, wide=True)

    def _state_sentence(self) -> str:
        record, units = self.record, self.own_units
        years = np.unique(record.years[self.rows])[-RECENT_YEARS:]
        recent = self.rows & (record.years >= years[0])
        typical = amount(float(units.of(self.typical_level(recent))), units.unit)
        own, name, period = (
            self._bounded[recent[self.rows]],
            capitalised(units.name),
            period_of(record, recent),
        )
        if (share := own.is_open.mean()) > _RARE:
            side = "too low" if np.isinf(own.lower).sum() > np.isinf(own.upper).sum() else "too high"
            beyond = f"{side} to measure in {share:.0%} of {record.step}s"
            return (
                f"{name} was {beyond} in {period}."
                if share > 0.5
                else f"{name} was typically {typical} in {period}, and {beyond}."
            )
        low, high = units.of(np.quantile(own.values, [_RARE, 1 - _RARE]))
        usual = f"in nine {record.step}s of ten lay between {amount(low)} and {amount(high, units.unit)}"
        return f"{name} was typically {typical} in {period}, and {usual}."

    def first_page(self) -> FirstPage:
        record, name = self.record, self.own_units.name
        links, years = (
            sorted(self.links(), key=lambda link: np.nan_to_num(link.p, nan=2)),
            record.years[self.rows],
        )
        shown = [link for link in links if link.is_clear or link.term in self.doubts]
        clear = [
            (link.sentence() if link.is_clear else f"No clear link was found with {link.name}.")
            + self.doubts.get(link.term, "")
            for link in shown
        ]
        unclear = unclear_sentence([link for link in links if link.term not in self.doubts])
        if len(clear) > (room := 4 - len(unclear)):
            others = listing(dict.fromkeys(link.name for link in shown[room - 1 :]))
            clear[room - 1 :] = [f"The findings for {others} are given below."]
        findings = [*clear, *unclear, *self._calendar_sentences()][:5]
        cautions = ["A link in past data does not show that one thing causes the other."] * bool(shown)
        if years[-1] - years[0] + 1 < _SHORT_YEARS:
            cautions.append("The record is short, so only strong links can show.")
        title = titled(record.place, f"what drives {name}?" if links else f"how has {name} varied?")
        charts = [*(replace(chart, wide=True) for chart in self._lead_charts()), self.fit_chart()]
        return FirstPage(
            title,
            span(years[0], years[-1]),
            [self._state_sentence(), *findings],
            charts,
            [*cautions, *self._plain_cautions()],
        )

    def sections(self) -> list[Section]:
        # The 3-D surfaces are for turning round in a window, and stay with `plot`.
        charts, tables = (
            [chart for chart in self.charts() if not chart.projection],
            for_a_page(self.keyed_tables()),
        )
        main: list[Block] = [
            *(c for c in charts if c.name in _MAIN_CHARTS),
            *(t for t in tables if t.name in _MAIN_TABLES),
        ]
        rest: list[Block] = [*(t for t in tables if t not in main), *(c for c in charts if c not in main)]
        return [
            Section("The evidence", [Paragraph(self.title), Bullets(self.findings()), *main]),
            Section("The model in detail", rest, appendix=True),
            *self.notes_and_methods(),
        ]
