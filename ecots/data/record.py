"""Dated rows on a calendar, and the values that expressions take on them."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ecots.data import calendar
from ecots.data.calendar import Step
from ecots.data.expressions import (
    CALENDAR_NAMES,
    called,
    columns_in,
    expression_tree,
    lag_steps,
    literal_number,
    quoted,
    text_of,
)
from ecots.data.gaps import fill_short_gaps
from ecots.data.tables import CENSORED_SUFFIX, Data, dated_rows, dates_of, one_series
from ecots.errors import EcotsError, suggest
from ecots.numerics.arrays import Bools, Dates, Floats, Ints
from ecots.numerics.errors import ErrorModel
from ecots.options import check_choice, check_whole
from ecots.phrases import counted, number

Zeros = Literal["half", "missing"]
MOST_STEPS = 200_000
_LOGS = ("log", "log10", "log2")
_OPERATIONS: dict[type, Any] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive, ast.Lt: np.less, ast.LtE: np.less_equal,
    ast.Gt: np.greater, ast.GtE: np.greater_equal, ast.Eq: np.equal, ast.NotEq: np.not_equal,
}  # fmt: skip


@dataclass(frozen=True)
class _Column:
    """Values, and what was done to their sources: {(a sentence to count it, the lag): which rows}."""

    values: Floats
    changes: Mapping[tuple[str, int], Bools] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Record:
    """A table on a calendar. Expressions are evaluated on every row, once; models pick rows by a mask.

    `present` marks the rows that were in the data. `floors` holds, for each logged expression with zeros,
    the value that stands in for them. A record `is_shared` when a comparison chooses the rows for all its
    models, and accounts for them once.
    """

    frame: pd.DataFrame
    step: Step
    present: Bools
    is_regular: bool
    zeros: Zeros = "half"
    max_gap: int = 0
    floors: dict[str, float] = field(default_factory=dict)
    is_shared: bool = False

    def __post_init__(self) -> None:
        check_choice("zeros", self.zeros, ("half", "missing"))
        check_whole("max_gap", self.max_gap)

    @classmethod
    def regular(
        cls, data: Data, step: Step = "month", *, zeros: Zeros = "half", max_gap: int = 0
    ) -> "Record":
        """One site with a row for every step from the first to the last, sampled or not."""
        check_choice("step", step, calendar.STEPS_A_YEAR)
        frame = one_series(data, step)
        sampled = calendar.step_numbers(dates_of(frame), step)
        if sampled[-1] - sampled[0] >= MOST_STEPS:
            raise EcotsError(f"The record spans over {MOST_STEPS:,} {step}s: check its first and last dates.")
        steps = np.arange(sampled[0], sampled[-1] + 1)
        dates = calendar.step_middles(steps, step)
        dates[sampled - steps[0]] = dates_of(frame)
        full = frame.set_axis(sampled).reindex(steps).reset_index(drop=True)
        full["date"] = dates.astype("datetime64[s]")
        if "site" in full:
            full["site"] = frame["site"].iloc[0]
        return cls(full, step, np.isin(steps, sampled), True, zeros, max_gap)

    @classmethod
    def as_given(cls, data: Data, step: Step = "month", *, zeros: Zeros = "half") -> "Record":
        """The rows in their own order, from any number of sites. `step` is what `lag` counts."""
        frame = dated_rows(data)
        return cls(frame, step, np.ones(len(frame), dtype=bool), False, zeros)

    def like(self, data: Data) -> "Record":
        """Other data under the same rules, with the same stand-ins for zeros: for prediction."""
        fresh = Record.regular(data, self.step) if self.is_regular else Record.as_given(data, self.step)
        return replace(fresh, zeros=self.zeros, max_gap=self.max_gap, floors=dict(self.floors))

    def __len__(self) -> int:
        return len(self.present)

    @cached_property
    def dates(self) -> Dates:
        return dates_of(self.frame)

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
        return np.asarray(pd.factorize(self.frame["site"], use_na_sentinel=False)[0])

    @cached_property
    def moments(self) -> Ints:
        """A number for each site and step. One step earlier at the same site is one less."""
        return self.sites.astype(np.int64) * 2**32 + self.steps

    @property
    def notes(self) -> list[str]:
        """What was done to the data before they came here."""
        return list(self.frame.attrs.get("notes", ()))

    def unit(self, expression: str) -> str:
        """The unit of the one column that an expression reads, or "" if it is not known."""
        names = [self._find(name) for name in columns_in(expression)]
        return str(self.frame.attrs.get("units", {}).get(names[0]) or "") if len(names) == 1 else ""

    def errors(self, rows: Bools) -> ErrorModel:
        """Independent errors on the chosen rows, which must be in order of site and time."""
        gaps = np.where(np.diff(self.sites[rows]) == 0, np.diff(self.steps[rows]), np.inf)
        return ErrorModel(gaps, years=self.years[rows], months=self.months[rows])

    def gaps(self, rows: Bools) -> Floats:
        """Elapsed steps between the consecutive chosen rows of a regular record."""
        return np.diff(self.steps[rows]).astype(float)

    def values(self, expression: str) -> Floats:
        """A driver on every row, with gaps of up to `max_gap` filled and NaN where it is missing."""
        return self._column(expression, fill=True).values

    def response(self, expression: str) -> Floats:
        """A response on every row. It is never filled."""
        return self._column(expression, fill=False).values

    def is_factor(self, expression: str) -> bool:
        """Whether an expression is a set of labels: a text column, or anything inside C()."""
        node = expression_tree(expression)
        if isinstance(node, ast.Name) and (name := self._find(node.id)):
            return self._numbers(name) is None
        return called(node) in ("C", "factor")

    def labels(self, expression: str) -> NDArray[np.object_]:
        """An expression as labels, with None where it is missing."""
        node = expression_tree(expression)
        if isinstance(node, ast.Call) and called(node) in ("C", "factor"):
            return self.labels(text_of(node.args[0]))
        name = self._find(node.id) if isinstance(node, ast.Name) else None
        if name and self._numbers(name) is None:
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
        names = [f"{self._find(name)}{CENSORED_SUFFIX}" for name in columns_in(expression)]
        shares = [np.nan_to_num(self.response(quoted(name))) for name in names if name in self.frame]
        return np.asarray(np.max([np.zeros(len(self)), *shares], axis=0))

    def changes(
        self, responses: Iterable[str], drivers: Iterable[str], rows: Bools, left_out: Bools | bool = False
    ) -> list[str]:
        """Sentences that count the values filled or substituted in `rows`, and zeros lost in `left_out`."""
        columns = [self._column(text, fill=False) for text in responses]
        columns += [self._column(text, fill=True) for text in drivers if not self.is_factor(text)]
        used: dict[str, Bools] = {}
        for column in columns:
            for (sentence, lag), changed in column.changes.items():
                readers = rows | left_out if "left out" in sentence else rows
                read = np.isin(self.moments, self.moments[readers] - lag) if lag else readers
                used[sentence] = changed & read | used.get(sentence, False)
        noun = self.step if self.is_regular else "row"
        return [
            sentence.replace("\0", counted(int(changed.sum()), noun))
            for sentence, changed in used.items()
            if changed.any()
        ]

    def _find(self, name: str) -> str | None:
        if name in self.frame:
            return name
        matches = [column for column in self.frame.columns if column.casefold() == name.casefold()]
        return matches[0] if len(matches) == 1 else None

    def _numbers(self, name: str) -> Floats | None:
        column = self.frame[name]
        if column.dtype == object:
            column = column.dropna().infer_objects().reindex(column.index)
        if pd.api.types.is_numeric_dtype(column) or column.isna().all():
            return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
        return None

    @cached_property
    def _cache(self) -> dict[tuple[str, bool], _Column]:
        return {}

    def _column(self, expression: str, *, fill: bool) -> _Column:
        key = expression, fill and self.max_gap > 0
        if key not in self._cache:
            self._cache[key] = self._evaluate(expression_tree(expression), fill=key[1])
            self._cache[key].values.flags.writeable = False
        return self._cache[key]

    def _evaluate(self, node: ast.expr, *, fill: bool) -> _Column:
        # Gaps are filled on the scale that the model sees (after logs) but before lagging.
        if fill and not any(called(part) == "lag" for part in ast.walk(node) if isinstance(part, ast.Call)):
            return self._filled(text_of(node))
        if (constant := literal_number(node)) is not None:
            return _Column(np.full(len(self), constant))
        if isinstance(node, ast.Name):
            return self._read(node.id)
        if isinstance(node, ast.Call):
            argument, name = self._evaluate(node.args[0], fill=fill), str(called(node))
            if name == "lag":
                return self._lagged(argument, lag_steps(node))
            if name in _LOGS:
                argument = self._without_zeros(argument, text_of(node.args[0]))
            plain = name in ("I", "C", "factor")
            return argument if plain else self._apply(getattr(np, name), [argument], node)
        parts = list(ast.iter_child_nodes(node))
        operator = next(part for part in parts if type(part) in _OPERATIONS)
        operands = [self._evaluate(part, fill=fill) for part in parts if isinstance(part, ast.expr)]
        return self._apply(_OPERATIONS[type(operator)], operands, node)

    def _read(self, name: str) -> _Column:
        column = self._find(name)
        values = self._numbers(column) if column else None
        if name in CALENDAR_NAMES and (values is None or np.isnan(values).all()):
            derived = {"time": self.time, "year": self.years, "month": self.months}
            return _Column(derived.get(name, calendar.days_of_year(self.dates)).astype(float))
        if column is None:
            offered = [c for c in self.frame.columns if c != "date" and not c.endswith(CENSORED_SUFFIX)]
            raise EcotsError(f'The data have no column "{name}". {suggest(name, offered)}')
        if values is None:
            text = self.frame[column].dropna().astype(str)
            example = text[pd.to_numeric(text, errors="coerce").isna()].tolist() or text.tolist()
            raise EcotsError(
                f'Column "{column}" holds text, such as "{example[0]}", where numbers are needed. '
                "Read the table with ecots.read(), which understands non-detects and missing codes."
            )
        self._refuse(np.isinf(values), f'Column "{column}" is infinite', "Correct or blank those values.")
        return _Column(values.copy())

    def _refuse(self, bad: Bools, problem: str, remedy: str) -> None:
        if bad.any():
            first = self.dates[bad].min()
            raise EcotsError(f"{problem} in {counted(int(bad.sum()), 'row')}, first on {first}. {remedy}")

    def _apply(self, function: Any, operands: list[_Column], node: ast.expr) -> _Column:
        known = np.isfinite([operand.values for operand in operands]).all(axis=0)
        with np.errstate(all="ignore"):
            values = np.where(known, function(*(operand.values for operand in operands)), np.nan)
        remedy = "Look for negative values under a log or root, or a division by zero."
        self._refuse(known & ~np.isfinite(values), f"{text_of(node)} cannot be computed", remedy)
        return _Column(values, {key: rows for operand in operands for key, rows in operand.changes.items()})

    def _without_zeros(self, column: _Column, name: str) -> _Column:
        positive, zero = column.values[column.values > 0], column.values == 0
        if positive.size:
            self.floors.setdefault(name, float(positive.min()) / 2)
        if self.zeros == "missing" or name not in self.floors:
            floor, action = np.nan, "left out"
        else:
            floor = self.floors[name]
            action = f"taken as a non-detect at {number(floor)}, half the smallest positive value"
        sentence = f"A zero in {name} has no logarithm and was {action}: \0."
        return _Column(np.where(zero, floor, column.values), {**column.changes, (sentence, 0): zero})

    def _filled(self, expression: str) -> _Column:
        column = self._column(expression, fill=False)
        names = columns_in(expression)
        if names and set(names) <= CALENDAR_NAMES:
            return column
        values = fill_short_gaps(column.values, self.months, self.max_gap)
        sentence = f"Filled gaps of up to {counted(self.max_gap, self.step)} in {expression}: \0."
        filled = np.isnan(column.values) & ~np.isnan(values)
        return _Column(values, {**column.changes, (sentence, 0): filled})

    def _lagged(self, column: _Column, steps: int) -> _Column:
        """The site's mean value `steps` calendar steps earlier."""
        moments, groups = np.unique(self.moments, return_inverse=True)
        source = np.minimum(np.searchsorted(moments, moments - steps), len(moments) - 1)
        counts = np.bincount(groups, np.isfinite(column.values))[source] * (
            moments[source] == moments - steps
        )
        means = np.bincount(groups, np.nan_to_num(column.values))[source] / np.where(counts, counts, np.nan)
        changes = {(sentence, lag + steps): rows for (sentence, lag), rows in column.changes.items()}
        return _Column(means[groups], changes)
