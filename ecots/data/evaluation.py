"""The values that expressions take on a record's rows, with an account of what was filled or substituted."""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from ecots.data.calendar import Step, months_of
from ecots.data.expressions import (
    CALENDAR_NAMES,
    called,
    columns_in,
    expression_tree,
    has_lag,
    lag_steps,
    literal_number,
    season_months,
    text_of,
)
from ecots.data.gaps import fill_short_gaps
from ecots.data.nondetects import has_stray_negatives, limit_of_zeros
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Dates, Floats, Ints, mean_of
from ecots.phrases import counted
from ecots.results.notes import Note
from ecots.reuse import remembered
from ecots.wording.numbers import number

Zeros = Literal["censored", "half", "missing"]
ZERO_RULES = get_args(Zeros)
# Gridded files write a missing value as 1e30 or more.
_BEYOND_MEASURE = 1e30
_LOGS = ("log", "log10", "log2")
_OPERATIONS: dict[type, Any] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive, ast.Lt: np.less, ast.LtE: np.less_equal,
    ast.Gt: np.greater, ast.GtE: np.greater_equal, ast.Eq: np.equal, ast.NotEq: np.not_equal,
}  # fmt: skip


def transformed(node: ast.expr, parts: Mapping[str, Floats]) -> Floats:
    """An expression with no lag, at any values of its columns or of larger `parts`, given by their text.

    What cannot be computed is not finite.
    """
    if (constant := literal_number(node)) is not None:
        return np.array(constant)
    if (text := text_of(node)) in parts:
        return parts[text]
    function, operands = _operation(node)
    with np.errstate(all="ignore"):
        return np.asarray(function(*(transformed(operand, parts) for operand in operands)), dtype=float)


def _operation(node: ast.expr) -> tuple[Any, list[ast.expr]]:
    if isinstance(node, ast.Call):
        return getattr(np, str(called(node)), np.positive), node.args[:1]
    parts = list(ast.iter_child_nodes(node))
    operator = next(part for part in parts if type(part) in _OPERATIONS)
    return _OPERATIONS[type(operator)], [part for part in parts if isinstance(part, ast.expr)]


@dataclass(frozen=True)
class Evaluated:
    """Values, and what was done to their sources: {(a note yet to be counted, the lag): which rows}."""

    values: Floats
    changes: Mapping[tuple[Note, int], Bools] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Evaluates each expression once. `read` gives a named column, and `read_visits` its visits' values.

    `read_driver` gives the column with its non-detects as a driver takes them.
    """

    read: Callable[[str], Floats]
    read_driver: Callable[[str], Floats]
    read_visits: Callable[[str], Floats]
    dates: Dates
    moments: Ints
    step: Step
    zeros: Zeros
    max_gap: int
    floors: dict[str, float]
    fills: Mapping[str, Floats]

    @remembered
    def column(self, expression: str, *, fill: bool) -> Evaluated:
        column = self._evaluate(expression_tree(expression), fill=fill)
        column.values.flags.writeable = False
        return column

    def counted_changes(
        self, columns: Iterable[Evaluated], rows: Bools, left_out: Bools | bool, noun: str
    ) -> list[Note]:
        """What was done to the values that `rows` read, at any lag, and why those `left_out` were lost."""
        used: dict[Note, Bools] = {}
        for column in columns:
            for (note, lag), changed in column.changes.items():
                readers = rows | left_out if note.kind == "left out" else rows
                read = np.isin(self.moments, self.moments[readers] - lag) if lag else readers
                used[note] = changed & read | used.get(note, False)
        return [replace(note, count=int(hit.sum()), noun=noun) for note, hit in used.items() if hit.any()]

    def _evaluate(self, node: ast.expr, *, fill: bool) -> Evaluated:
        # Gaps are filled on the scale that the model sees (after logs) but before lagging.
        if fill and not has_lag(node):
            return self._filled(text_of(node))
        if (constant := literal_number(node)) is not None:
            return Evaluated(np.full(len(self.dates), constant))
        if isinstance(node, ast.Name):
            values = self.read(node.id)
            self._refuse(
                np.abs(values) >= _BEYOND_MEASURE,
                f'Column "{node.id}" is infinite, or 1e30 and over,',
                "Correct or blank those values.",
            )
            return Evaluated(values)
        function, operands = _operation(node)
        columns = [self._evaluate(part, fill=fill) for part in operands]
        if isinstance(node, ast.Call):
            if (name := called(node)) == "lag":
                return self._lagged(columns[0], lag_steps(node))
            if name == "season":
                inside = np.isin(months_of(self.dates), season_months(node))
                return replace(columns[0], values=np.where(inside, columns[0].values, np.nan))
            if name in _LOGS:
                columns = [self._without_zeros(columns[0], operands[0])]
        return self._apply(function, columns, node)

    def _refuse(self, bad: Bools, problem: str, remedy: str) -> None:
        if bad.any():
            first = self.dates[bad].min()
            raise EcotsError(f"{problem} in {counted(int(bad.sum()), 'row')}, first on {first}. {remedy}")

    def _apply(self, function: Any, operands: list[Evaluated], node: ast.expr) -> Evaluated:
        known = np.isfinite([operand.values for operand in operands]).all(axis=0)
        with np.errstate(all="ignore"):
            values = np.where(known, function(*(operand.values for operand in operands)), np.nan)
        remedy = "Look for negative values under a log or root, or a division by zero."
        self._refuse(known & ~np.isfinite(values), f"{text_of(node)} cannot be computed", remedy)
        return Evaluated(values, {key: rows for operand in operands for key, rows in operand.changes.items()})

    def _without_zeros(self, column: Evaluated, node: ast.expr) -> Evaluated:
        name, zero = text_of(node), column.values == 0
        if isinstance(node, ast.Name) and has_stray_negatives(column.values):
            zero = column.values <= 0
        if name not in self.floors and (column.values > 0).any():
            results = self.read_visits(node.id) if isinstance(node, ast.Name) else column.values
            least = (
                limit_of_zeros(results)
                if self.zeros == "censored"
                else column.values[column.values > 0].min()
            )
            self.floors[name] = float(least) / 2
        if self.zeros == "missing" or name not in self.floors:
            floor, action = np.nan, "left out"
        else:
            floor, usual = self.floors[name], "usual " * (self.zeros == "censored")
            action = f"taken as a non-detect at {number(floor, 3)}, half the {usual}smallest positive value"
        what = "A zero or negative value" if (column.values[zero] < 0).any() else "A zero"
        wording = f"{what} in {name} has no logarithm and was {action}: {{count}}."
        note = Note("left out" if np.isnan(floor) else "substituted", wording, name)
        return Evaluated(np.where(zero, floor, column.values), {**column.changes, (note, 0): zero})

    def _filled(self, expression: str) -> Evaluated:
        column = self.column(expression, fill=False)
        names = columns_in(expression)
        if names and set(names) <= CALENDAR_NAMES:
            return column
        measured, column = column.values, self._within_bounds(column, expression)
        if expression in self.fills:
            values = np.where(self.fills[expression] == measured, column.values, self.fills[expression])
            wording = f"Filled gaps in {expression} from a model of the drivers together: {{count}}."
        else:
            values = fill_short_gaps(column.values, months_of(self.dates), self.max_gap)
            wording = f"Filled gaps of up to {counted(self.max_gap, self.step)} in {expression}: {{count}}."
        note = Note("filled", wording, expression)
        filled = np.isnan(column.values) & ~np.isnan(values)
        return Evaluated(values, {**column.changes, (note, 0): filled})

    def _within_bounds(self, column: Evaluated, expression: str) -> Evaluated:
        names = columns_in(expression)
        if all(np.array_equal(self.read(n), self.read_driver(n), equal_nan=True) for n in names):
            return column
        values = replace(self, read=self.read_driver).column(expression, fill=False).values
        wording = (
            f"{expression} was known only within limits, and took its expected value there given its trend, "
            "season and neighbours: {count}."
        )
        moved = (values != column.values) & np.isfinite(values)
        return Evaluated(values, {**column.changes, (Note("substituted", wording, expression), 0): moved})

    def _lagged(self, column: Evaluated, steps: int) -> Evaluated:
        """The site's mean value `steps` calendar steps earlier."""
        moments, groups = np.unique(self.moments, return_inverse=True)
        source = np.minimum(np.searchsorted(moments, moments - steps), len(moments) - 1)
        counts = np.bincount(groups, np.isfinite(column.values))[source] * (
            moments[source] == moments - steps
        )
        means = mean_of(np.bincount(groups, np.nan_to_num(column.values))[source], counts)
        changes = {(note, lag + steps): rows for (note, lag), rows in column.changes.items()}
        return Evaluated(means[groups], changes)
