"""The record: sites on one calendar, each value with its bounds, its visits and its unit."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ecots.data import calendar, tables
from ecots.data.bounds import bounded
from ecots.data.calendar import Step
from ecots.data.carried import Origin, RecordTable, carried_notes, carried_visits, origins_of
from ecots.data.evaluation import ZERO_RULES, Evaluator, Zeros
from ecots.data.expressions import (
    CALENDAR_NAMES,
    called,
    columns_in,
    expression_tree,
    has_lag,
    quoted,
    text_of,
)
from ecots.data.gaps import NonDetects, non_detects
from ecots.data.outliers import suspect_note, suspect_places
from ecots.data.sites import ONLY_SITE, site_and_step
from ecots.data.visits import CENSORED_SUFFIX, SHARE_SUFFIXES, Visits
from ecots.errors import EcotsError, suggest
from ecots.numerics.arrays import Bools, Dates, Floats, Ints
from ecots.numerics.censoring import Bounded
from ecots.numerics.errors import ErrorModel
from ecots.options import check_choice, check_range, check_whole
from ecots.phrases import counted, listing, span
from ecots.results.notes import Note, refuse_withheld
from ecots.reuse import remembered

MOST_STEPS = 200_000
BEFORE_LOGS = ", before any logarithm was taken"


@runtime_checkable
class Sampled(Protocol):
    """What a record needs of `Samples`: its rows as given, or averaged to a step."""

    def record(self, step: Step | None = None) -> "Record": ...


@dataclass(frozen=True, eq=False)
class Record:
    """Dated rows, from which every analysis takes its numbers. Models pick rows by a mask.

    `frame` has `date`, any `site`, and a column for each variable. `present` marks the rows that were in the
    data. `reported` holds the visits of those variables of which more is known than `frame` shows. `floors`
    holds, for each logged expression with zeros, the value that stands in for them. A record `is_shared`
    when a comparison chooses the rows for all its models, and accounts for them once. `name` is
    the water's, where the data give one and no site. `fills` holds drivers without their gaps, by expression.
    """

    frame: pd.DataFrame
    step: Step
    present: Bools
    units: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    reported: Mapping[str, Visits] = field(default_factory=dict)
    is_regular: bool = False
    zeros: Zeros = "censored"
    max_gap: int = 0
    floors: dict[str, float] = field(default_factory=dict)
    is_shared: bool = False
    has_own_limits: bool = False
    name: str = ""
    fills: Mapping[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_choice("zeros", self.zeros, ZERO_RULES)
        check_whole("max_gap", self.max_gap)

    @classmethod
    def as_given(cls, data: "Data", step: Step = "month", *, zeros: Zeros = "censored") -> "Record":
        """The rows in their own order, from any number of sites. `step` is what `lag` counts."""
        if isinstance(data, Record):
            record = data.take(data.present)
        elif isinstance(table := tables.as_pandas(data), pd.DataFrame):
            record = cls._of_table(table)
        elif isinstance(data, Sampled):
            record = data.record()
        else:
            kind = type(data).__name__
            raise EcotsError(f"The data must be a DataFrame or come from ecots.read(), not a {kind}.")
        return replace(record, step=step, zeros=zeros, max_gap=0, floors={}, is_shared=False, fills={})

    @classmethod
    def _of_table(cls, table: pd.DataFrame) -> "Record":
        frame, found = tables.dated_rows(table)
        notes = (*carried_notes(table), *found)
        record = cls(frame, "day", np.ones(len(frame), dtype=bool), table.attrs.get("units", {}), notes)
        if origins := origins_of(table):
            visits = {n: carried_visits(origins, frame, n, record.visits(n)) for n in record.variables}
            record = replace(record, reported=visits)
        record = record.with_suspects_noted()
        # A table that has lost its notes still shows its limits.
        told = {note.variable for note in notes}
        return record.with_notes(
            *tables.limit_notes(frame, [name for name in record.variables if name not in told])
        )

    @classmethod
    def averaged(cls, data: "Data", step: Step = "month") -> "Record":
        """One row for each site and step that has data, in that order."""
        check_choice("step", step, calendar.STEPS_A_YEAR)
        if not isinstance(data, pd.DataFrame) and isinstance(data, Sampled):
            return data.record(step)
        given = cls.as_given(data, step)
        frame, new_rows = tables.average_to_steps(given.frame, step)
        is_merged = len(frame) < len(given)
        names = given.variables if is_merged else given.reported
        visits = {name: given.visits(name).averaged_into(new_rows) for name in names}
        record = replace(given, frame=frame, present=np.ones(len(frame), dtype=bool), reported=visits)
        wording = f"Averaged {{count}} to {counted(len(frame), step)}{BEFORE_LOGS}."
        return record.with_notes(*[Note("averaged", wording, count=len(given), noun="row")] * is_merged)

    @classmethod
    def regular(
        cls, data: "Data", step: Step = "month", *, zeros: Zeros = "censored", max_gap: int = 0
    ) -> "Record":
        """One site with a row for every step from the first to the last, sampled or not."""
        record = cls.averaged(data, step)
        if record.sites.any():
            sites = record.frame["site"].unique()
            raise EcotsError(
                f"This analysis takes one site, but the data hold {len(sites)}: {listing(sites)}. "
                'Choose one with --site, or with ecots.read(..., site="...").'
            )
        first, last = record.steps[[0, -1]]
        if last - first >= MOST_STEPS:
            raise EcotsError(f"The record spans over {MOST_STEPS:,} {step}s: check its first and last dates.")
        regular = record._every_step_from(first)
        return replace(
            regular, is_regular=True, zeros=zeros, max_gap=max_gap, has_own_limits=False, floors={}
        )

    def with_lead_in(self, steps: int) -> "Record":
        """A regular record with more unsampled steps before its first, for lags to reach back to."""
        return self._every_step_from(self.steps[0] - steps)

    def _every_step_from(self, first: int) -> "Record":
        steps = np.arange(first, self.steps[-1] + 1)
        rows = np.full(len(steps), -1)
        rows[self.steps - first] = np.arange(len(self))
        dates = np.where(rows < 0, calendar.step_middles(steps, self.step), self.dates[rows])
        frame = self.frame.reindex(rows).reset_index(drop=True).assign(date=dates.astype("datetime64[s]"))
        if "site" in frame:
            frame["site"] = self.frame["site"].iloc[0]
        visits = {name: visits.take(rows) for name, visits in self.reported.items()}
        return replace(self, frame=frame, present=self.present[rows] & (rows >= 0), reported=visits, fills={})

    def like(self, data: "Data") -> "Record":
        """Other data under the same rules, with the same stand-ins for zeros: for prediction."""
        fresh = Record.regular(data, self.step) if self.is_regular else Record.as_given(data, self.step)
        fresh = fresh.at_own_limits() if self.has_own_limits else fresh
        return replace(fresh, zeros=self.zeros, max_gap=self.max_gap, floors=dict(self.floors))

    def at_own_limits(self) -> "Record":
        """With any recensoring undone, which only rank tests need: a non-detect is half its own limit."""
        reported, columns, notes = dict(self.reported), {}, self.notes
        for name, visits in self.reported.items():
            if np.array_equal(visits.lower, visits.upper):
                continue
            reported[name] = own = visits.at_own_limits()
            if np.allclose(own.values, visits.values, rtol=1e-9, atol=0):
                continue
            columns[name] = own.means(own.values, len(self))
            columns[name + CENSORED_SUFFIX] = own.means(own.is_below * 1.0, len(self))
            wording = (
                f"{name}: {{count}} beyond a limit, taken as half that limit or, above it, as the limit."
            )
            note = Note("limit", wording, name, int((own.is_below | np.isinf(own.upper)).sum()), "visit")
            notes = (*(n for n in notes if (n.kind, n.variable) != ("limit", name)), note)
        frame = self.frame.assign(**columns) if columns else self.frame
        return replace(self, frame=frame, reported=reported, notes=notes, has_own_limits=True)

    def take(self, rows: Bools | Ints, variables: Collection[str] | None = None) -> "Record":
        """Some of the rows, by mask or by number, and if any are named only those variables."""
        places: Ints = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(int)
        frame = self.frame
        if variables is not None:
            wanted = ["date", "site", *(name + end for name in variables for end in ("", *SHARE_SUFFIXES))]
            frame = frame[[name for name in wanted if name in frame]]
        visits = {name: visits.take(places) for name, visits in self.reported.items() if name in frame}
        frame, notes = frame.iloc[places].reset_index(drop=True), self.notes_about(frame.columns)
        changes = {"frame": frame, "present": self.present[places], "notes": notes, "reported": visits}
        return replace(self, **changes, is_regular=False, fills={})

    def by_site(self) -> dict[str, Ints]:
        """The numbers of each site's rows, for `take`, with the sites in alphabetical order."""
        if "site" not in self.frame:
            return {ONLY_SITE: np.arange(len(self))}
        return dict(sorted(self.frame.groupby(self.frame["site"].astype(str)).indices.items()))

    def between(self, years: tuple[int, int], lead_in: int = 0) -> "Record":
        """The rows of those years. Those of `lead_in` years before stay too, for lags to reach back to."""
        check_range("years", years, 1, 9999)
        first, last = years
        inside = (first <= self.years) & (self.years <= last)
        if not (inside & self.present).any():
            span = f"{self.years.min()}-{self.years.max()}"
            raise EcotsError(f"There are no samples in {first}-{last}. The record covers {span}.")
        wording = f"Left out {{count}} outside {first}–{last}{', except as lagged drivers' * bool(lead_in)}."
        outside, is_averaged = int((self.present & ~inside).sum()), len(set(self.moments)) == len(self)
        note = Note("left out", wording, count=outside, noun=self.step if is_averaged else "row")
        return self.take((first - lead_in <= self.years) & (self.years <= last)).with_notes(
            *[note] * bool(outside)
        )

    def with_notes(self, *notes: Note) -> "Record":
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def suspects(self, variables: Iterable[str]) -> Iterator[tuple[str, Visits, Ints]]:
        """Each variable that has suspect values, with all its visits and the places of the suspect ones."""
        for name in dict.fromkeys(map(self.column_called, variables)):
            if name and name in self.variables:
                visits = self.visits(name)
                if len(found := suspect_places(visits, self.sites[visits.rows])):
                    yield name, visits, found

    def with_suspects_noted(self) -> "Record":
        """The record with a note for each variable that has suspects now, in place of any earlier one."""
        notes = [note for note in self.notes if not (note.kind == "suspect" and note.noun == "value")]
        for name, visits, found in self.suspects(self.variables):
            sites = self.frame["site"].iloc[visits.rows[found]].tolist() if self.sites.any() else []
            notes.append(suspect_note(name, visits.picked(found), self.units.get(name, ""), sites))
        return self if tuple(notes) == self.notes else replace(self, notes=tuple(notes))

    def notes_about(self, variables: Collection[str]) -> tuple[Note, ...]:
        """The notes, less those that concern only its other variables."""
        about = (n for n in self.notes if n.variable in variables or n.variable not in self.frame)
        return tuple({str(note): note for note in about}.values())

    def table(self) -> pd.DataFrame:
        """A table for the user, which gives this record back however it is filtered, merged or copied."""
        units = {name: unit for name, unit in self.units.items() if unit and name in self.frame}
        return RecordTable.of(Origin(self.frame, self.step, self.reported, self.notes), units)

    @property
    def place(self) -> str:
        """The name of the water for a title, the number of sites if they are many, or "" if it has none."""
        names = ["Site " * name.isdigit() + name for name in self.by_site() if name != ONLY_SITE]
        return self.name or (listing(names) if len(names) <= 2 else counted(len(names), "site"))

    @property
    def period(self) -> str:
        return span(*np.sort(self.years[self.present])[[0, -1]])

    @property
    def noun(self) -> str:
        """What a sentence calls one of its rows."""
        return self.step if self.is_regular else "row"

    def __len__(self) -> int:
        return len(self.present)

    @cached_property
    def dates(self) -> Dates:
        return tables.dates_of(self.frame)

    @cached_property
    def steps(self) -> Ints:
        return calendar.step_numbers(self.dates, self.step)

    @cached_property
    def years(self) -> Ints:
        return calendar.years_of(self.dates)

    @cached_property
    def months(self) -> Ints:
        return calendar.months_of(self.dates)

    @cached_property
    def time(self) -> Floats:
        return calendar.decimal_years(self.dates, self.step if self.is_regular else "day")

    @cached_property
    def sites(self) -> Ints:
        """A code from 0 up for each row's site."""
        if "site" not in self.frame:
            return np.zeros(len(self), dtype=np.int64)
        return np.asarray(pd.factorize(self.frame["site"])[0])

    @cached_property
    def moments(self) -> Ints:
        """A number for each site and step. One step earlier at the same site is one less."""
        return site_and_step(self.sites, self.steps)

    @cached_property
    def variables(self) -> list[str]:
        """The columns that hold measurements."""
        others = {"site", *(name + suffix for name in self.frame.columns for suffix in SHARE_SUFFIXES)}
        return [name for name, kind in self.frame.dtypes.items() if kind.kind in "fiu" and name not in others]

    @remembered
    def visits(self, variable: str) -> Visits:
        """Each visit's result, with the bounds that were reported for it."""
        name = self.own_name(variable)
        if name in self.reported:
            return self.reported[name]
        below, above = (tables.shares_in(self.frame, name + suffix) for suffix in SHARE_SUFFIXES)
        return Visits.shown(self._read(name), self.dates, below, above)

    def bounds(self, variable: str) -> tuple[Floats, Floats]:
        """The least and the most that each row's mean can be. They are equal where all was measured."""
        visits = self.visits(variable)
        return visits.means(visits.lower, len(self)), visits.means(visits.upper, len(self))

    def unit(self, expression: str) -> str:
        """The unit of the one column that an expression reads, or "" if it is not known."""
        names = [self.column_called(name) for name in columns_in(expression)]
        return str(self.units.get(names[0] or "") or "") if len(names) == 1 else ""

    def _lone_column(self, expression: str) -> str | None:
        """The one column that an expression reads on its own row."""
        names = columns_in(expression)
        return (
            self.column_called(names[0])
            if len(names) == 1 and not has_lag(expression_tree(expression))
            else None
        )

    @remembered
    def bounded(self, expression: str) -> Bounded:
        """A response on every row, with what is known of it where it was beyond a limit."""
        values, tree, names = self.response(expression), expression_tree(expression), columns_in(expression)
        if not names or has_lag(tree):
            return Bounded.exact(values)
        columns = {quoted(name): self.visits(name) for name in names}
        expected = {
            quoted(name): own.expected() for name in names if names[1:] and (own := self.non_detects(name))
        }
        return bounded(tree, values, columns, expected, censor_zeros=self.zeros == "censored")

    def errors(self, rows: Bools, response: str | None = None) -> ErrorModel:
        """Independent errors on the chosen rows, which must be in order of site and time."""
        gaps = np.where(np.diff(self.sites[rows]) == 0, np.diff(self.steps[rows]), np.inf)
        name = (response and self._lone_column(response)) or ""
        visits = (
            np.maximum(self.reported[name].counts(len(self))[rows], 1.0) if name in self.reported else None
        )
        return ErrorModel(gaps, years=self.years[rows], months=self.months[rows], visits=visits)

    def observed(self, response: str, rows: Bools, *, is_plain: bool) -> tuple[Bounded, ErrorModel]:
        """A response on some rows, and their errors. A plain model takes no account of bounds or visits."""
        if is_plain:
            return Bounded.exact(self.response(response)[rows]), self.errors(rows)
        return self.bounded(response)[rows], self.errors(rows, response)

    @remembered
    def non_detects(self, variable: str) -> NonDetects | None:
        """How a driver is placed within its bounds. None leaves it at half its limit."""
        if not (self.is_regular and self.has_own_limits):
            return None
        return non_detects(Bounded(self._read(variable), *self.bounds(variable)), self.months)

    def _read_driver(self, name: str) -> Floats:
        return found.expected() if (found := self.non_detects(name)) else self._read(name)

    def drawn(self, variables: Iterable[str], rng: np.random.Generator | None) -> "Record":
        """With these variables' non-detects as if measured, at random draws or else their expected values."""
        columns, reported = {}, dict(self.reported)
        for name in dict.fromkeys(map(self.column_called, variables)):
            if name and (found := self.non_detects(name)):
                columns[name] = found.draw(rng) if rng else found.expected()
                columns |= {
                    name + end: 0 * columns[name] for end in SHARE_SUFFIXES if name + end in self.frame
                }
                reported.pop(name, None)
        return replace(self, frame=self.frame.assign(**columns), reported=reported) if columns else self

    def _visit_values(self, name: str) -> Floats:
        return self.visits(name).values

    def values(self, expression: str) -> Floats:
        """A driver on every row, with its `non_detects` placed and gaps of up to `max_gap` filled, or NaN."""
        return self._evaluator.column(expression, fill=True).values

    def response(self, expression: str) -> Floats:
        """A response on every row. It is never filled."""
        return self._evaluator.column(expression, fill=False).values

    def is_factor(self, expression: str) -> bool:
        """Whether an expression is a set of labels: a text column, or anything inside C()."""
        node = expression_tree(expression)
        if isinstance(node, ast.Name) and (name := self.column_called(node.id)):
            return name not in self.variables and tables.numbers_in(self.frame[name]) is None
        return called(node) in ("C", "factor")

    def labels(self, expression: str) -> NDArray[np.object_]:
        """An expression as labels, with None where it is missing."""
        node = expression_tree(expression)
        if isinstance(node, ast.Call) and called(node) in ("C", "factor"):
            return self.labels(text_of(node.args[0]))
        name = self.column_called(node.id) if isinstance(node, ast.Name) else None
        if name and tables.numbers_in(self.frame[name]) is None:
            return np.asarray(self.frame[name].astype("string").to_numpy(dtype=object, na_value=None))
        codes, levels = pd.factorize(self.response(expression))
        return np.array([*(f"{level:.15g}" for level in levels), None], dtype=object).take(np.asarray(codes))

    def known(self, expressions: Iterable[str]) -> Bools:
        """The rows on which every one of these drivers has a value."""
        rows = np.ones(len(self), dtype=bool)
        for text in expressions:
            rows &= pd.notna(self.labels(text)) if self.is_factor(text) else np.isfinite(self.values(text))
        return rows

    def censored_share(self, expression: str) -> Floats:
        """Each row's share of non-detects in the columns that an expression reads."""
        shares = [
            tables.shares_in(self.frame, self.own_name(name) + CENSORED_SUFFIX)
            for name in columns_in(expression)
        ]
        return np.asarray(np.max([np.zeros(len(self)), *shares], axis=0))

    def changes(
        self, responses: Iterable[str], drivers: Iterable[str], rows: Bools, left_out: Bools | bool = False
    ) -> list[str]:
        """Sentences that count the values filled or substituted in `rows`, and zeros lost in `left_out`."""
        columns = [self._evaluator.column(text, fill=False) for text in responses]
        columns += [self._evaluator.column(text, fill=True) for text in drivers if not self.is_factor(text)]
        return [str(note) for note in self._evaluator.counted_changes(columns, rows, left_out, self.noun)]

    def column_called(self, name: str) -> str | None:
        """Letter case matters only where two columns differ by it."""
        if name in self.frame:
            return name
        matches = [column for column in self.frame.columns if column.casefold() == name.casefold()]
        if not matches:
            refuse_withheld(name, self.notes)
        return matches[0] if len(matches) == 1 else None

    def own_name(self, name: str) -> str:
        """As the record spells it, if it has such a column."""
        return self.column_called(name) or name

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(
            self._read,
            self._read_driver,
            self._visit_values,
            self.dates,
            self.moments,
            self.step,
            self.zeros,
            self.max_gap,
            self.floors,
            self.fills,
        )

    def _read(self, name: str) -> Floats:
        column = self.column_called(name)
        values = tables.numbers_in(self.frame[column]) if column else None
        if name in CALENDAR_NAMES and (values is None or np.isnan(values).all()):
            derived = {"time": self.time, "year": self.years, "month": self.months}
            return derived.get(name, calendar.days_of_year(self.dates)).astype(float)
        if column is None:
            offered = [c for c in self.frame.columns if c != "date" and not c.endswith(SHARE_SUFFIXES)]
            raise EcotsError(f'The data have no column "{name}". {suggest(name, offered)}')
        if values is None:
            raise tables.text_error(self.frame[column])
        return values.copy()


Data: TypeAlias = Sampled | Record | pd.DataFrame
