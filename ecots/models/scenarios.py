"""Scenarios: lasting changes in drivers, and the rows that they are set against."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ecots.data.expressions import columns_in, quoted
from ecots.data.record import Record
from ecots.errors import EcotsError, suggest
from ecots.formulas.formula import is_calendar
from ecots.models.natural import is_amount
from ecots.models.usual import unmeasured
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.options import check_range, check_whole
from ecots.phrases import MONTHS, counted, listing, span
from ecots.results.labels import label
from ecots.tuning import fits as tuning
from ecots.wording.predictions import Scenario

Way = Literal["add", "times", "set"]
_WAYS: dict[str, Way] = {"=": "set", "*": "times"}
_FEWEST_ROWS = 3
_MOST_MONTHS = 9
_CHANGE = re.compile(
    r"(?P<name>`[^`]+`|.+?)\s*(?P<sign>[-+=*])\s*(?P<size>-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*(?P<unit>[^-+=*,]*)"
)
EXAMPLE = 'Write a scenario as "temp +2", "tp -30%", "tp = 25" or "temp +2, tp -30%".'


@dataclass(frozen=True)
class Change:
    """A variable has `size` added to it, is multiplied by `size`, or is set to `size`."""

    name: str
    how: Way
    size: float
    unit: str = ""

    def of(self, values: Floats) -> Floats:
        scale, shift = {"add": (1, self.size), "times": (self.size, 0), "set": (0, self.size)}[self.how]
        return scale * values + shift

    def __str__(self) -> str:
        size = 100 * (self.size - 1) if self.how == "times" else self.size
        shown = size if self.how == "set" else abs(size)
        return Scenario[self.how.upper()](label(self.name), side=size, size=shown, unit=self.unit).plain


def parse_scenario(text: str) -> tuple[Change, ...]:
    """
    >>> [str(change) for change in parse_scenario("temp +2 °C, tp -30%")]
    ['temperature up by 2 °C', 'total phosphorus down by 30%']
    """
    if not isinstance(text, str) or len(text) > 500:
        raise EcotsError(f"A scenario is a short text, not {str(text)[:40]!r}. {EXAMPLE}")
    changes = []
    for part in re.findall(r"(?:`[^`]*`|[^,;])+", text.replace("\N{MINUS SIGN}", "-")) or [""]:
        match = _CHANGE.fullmatch(part.strip())
        if not match or not np.isfinite(size := float(match["size"]) * (-1 if match["sign"] == "-" else 1)):
            raise EcotsError(f'"{part.strip()}" is not a change. {EXAMPLE}')
        name, sign, unit = match["name"].strip("`"), match["sign"], match["unit"]
        change = Change(name, _WAYS.get(sign, "add"), size, unit)
        changes.append(Change(name, "times", 1 + size / 100) if sign in "+-" and unit == "%" else change)
        if changes[-1].how == "times" and changes[-1].size <= 0:
            raise EcotsError(f'"{part.strip()}" leaves nothing of {name}: a fall must be under 100%.')
    if len({change.name.casefold() for change in changes}) < len(changes):
        raise EcotsError(f'"{text}" changes one variable twice. Give each scenario as a text of its own.')
    return tuple(changes)


def matched(change: Change, record: Record, names: Sequence[str]) -> Change:
    """The change with the record's own name and unit for its variable, which must be among `names`."""
    name = record.own_name(change.name)
    if name not in names:
        remedy = suggest(change.name, names) if names else "It has no driver that is a number."
        raise EcotsError(f'The model has no driver "{change.name}" to change. {remedy}')
    unit = record.unit(quoted(name))
    spellings = {re.sub(r"[\s°]", "", text).replace("µ", "u").casefold() for text in (unit, change.unit)}
    if unit and change.unit and len(spellings) > 1:
        raise EcotsError(f"{name} is in {unit}, not {change.unit}: give the change in {unit}.")
    change = replace(change, name=name, unit=unit or change.unit)
    if is_amount(record, quoted(name)) and (change.of(record.response(quoted(name))) < 0).any():
        raise EcotsError(
            f'"{change}" takes some values below zero. Give a percentage instead, as in "{name} -30%".'
        )
    return change


def changed_records(
    record: Record, changes: Sequence[Change], expressions: Iterable[str]
) -> tuple[list[Change], Record, Record]:
    """The changes `matched` to what these expressions read; and the record as measured, and as changed."""
    read = [name for text in expressions if not record.is_factor(text) for name in columns_in(text)]
    names = dict.fromkeys(record.own_name(name) for name in read if not is_calendar(quoted(name)))
    changes = [matched(change, record, list(names)) for change in changes]
    changed = {change.name: change.of(record.response(quoted(change.name))) for change in changes}
    before = replace(record, max_gap=0, zeros="missing", reported={}, fills={}, has_own_limits=False)
    return changes, before, replace(before, frame=record.frame.assign(**changed))


def period_of(record: Record, rows: Bools) -> str:
    """The years of some rows, with their months if those are only a part of the year."""
    years, months = span(record.years[rows].min(), record.years[rows].max()), np.unique(record.months[rows])
    return (
        f"{listing(MONTHS[month - 1] for month in months)} of {years}"
        if len(months) < _MOST_MONTHS
        else years
    )


class Shift(NamedTuple):
    """The mean change in a response, on the formula's scale, with its 95% interval.

    `outside` is the share of rows in which a driver leaves the range that was fitted, and `outside_season`
    the share in which it leaves the range for that calendar month.
    """

    estimate: float
    lower: float
    upper: float
    outside: float
    outside_season: float


def shares_outside(pairs: Sequence[tuple[Floats, Floats]], months: Ints, rows: Bools) -> tuple[float, float]:
    """`outside` and `outside_season` among `rows`, from each driver's values as seen and as changed."""
    outside = np.zeros((2, len(months)), dtype=bool)
    for seen, changed in pairs:
        by_month = pd.Series(seen).groupby(months)
        outside[0] |= (changed < np.nanmin(seen)) | (changed > np.nanmax(seen))
        outside[1] |= (changed < by_month.transform("min")) | (changed > by_month.transform("max"))
    return float(outside[0, rows].mean()), float(outside[1, rows].mean())


def recent(record: Record, rows: Bools) -> Bools:
    """Those of the rows that lie in their last few years."""
    return rows & np.isin(record.years, np.unique(record.years[rows])[-tuning.RECENT_YEARS :])


def baseline_rows(
    record: Record, fitted: Bools, response: str, months: Sequence[int] | None, years: tuple[int, int] | None
) -> Bools:
    """The fitted rows that a scenario starts from."""
    rows = fitted.copy()
    if months is not None:
        for month in months:
            check_whole("months", month, 1, 12)
        rows &= np.isin(record.months, months)
    rows &= ~unmeasured(record, response, rows)
    if years is None:
        rows = recent(record, rows)
    else:
        check_range("years", years, 1, 9999)
        rows &= (years[0] <= record.years) & (record.years <= years[1])
    if rows.sum() < _FEWEST_ROWS:
        raise EcotsError(
            f"Too little data: those months and years hold {counted(rows.sum(), 'fitted row')}, leaving "
            f"aside any year in which too few were measured. The fit covers {period_of(record, fitted)}."
        )
    return rows
