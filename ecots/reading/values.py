"""One measure's cells, qualifiers and limits as a value, a kind and a unit for each row."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.data.visits import CENSORED_SUFFIX
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.reading.files.cells import Column, Texts, joined
from ecots.reading.options import ReadOptions
from ecots.reading.schema.dating import DatedTable
from ecots.reading.schema.measures import Measure
from ecots.reading.schema.numbers import (
    Kind,
    Numbers,
    blank_if_missing,
    decimal_marks,
    is_missing,
    parse_numbers,
    qualifier_kind,
    runs_of_nines,
)
from ecots.reading.schema.units import parse_unit

_SAYS_CENSORED = re.compile(r"cens|cen$|nondetect|bdl|below|lessthan|lt$|nd$|halved$")
_TRUE, _FALSE = ("1", "1.0", "true", "t", "yes", "y"), ("0", "0.0", "false", "f", "no", "n")
_TWO_WAYS = {
    mark: re.compile(rf"^[<>= −-]*[1-9]\d{{0,2}}[{mark}]\d{{3}}(?![\d.,eE]).*", re.MULTILINE) for mark in ".,"
}


class NumberReader:
    """Reads one table's numbers. A column's own cells decide its decimal mark, or else the other columns."""

    def __init__(self, table: DatedTable, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.marks_used: set[str] = set()

    @cached_property
    def _table_marks(self) -> set[str]:
        table = self.table
        indices = {i for each in table.measures for i in (each.value, each.high or each.value, *each.limit)}
        indices.update(table.roles.get("depth", ()))
        return set().union(*(decimal_marks(self._telling(table.columns[index].texts)) for index in indices))

    def _telling(self, texts: Texts) -> str:
        """A workbook's true numbers say nothing about the habits of whoever typed its text."""
        return "\n".join(text for text in texts if self.table.sheet.separator or "," in text)

    def _mark(self, index: int) -> str:
        texts = self.table.columns[index].texts
        lines = "\n".join(texts.tolist())
        if "," not in lines and "." not in lines:
            return "."
        own = decimal_marks(lines)
        marks = own if len(own) == 2 or "," not in lines else decimal_marks(self._telling(texts))
        marks = marks or self._table_marks
        if len(marks) == 1:
            return next(iter(marks))
        mark = "," if "," in marks and lines.count(",") > lines.count(".") else "."
        if len(own) == 2:
            doubted = "." if mark == "," else ","
        else:
            doubted = ".," if marks or self.table.sheet.separator == ";" else ","
        for doubt in doubted:
            if doubt in lines and (found := _TWO_WAYS[doubt].search(lines)):
                position = int(np.argmax(self.table.columns[index].cells() == found[0]))
                raise EcotsError(
                    f'{self.table.cell_place(position, index)}: in "{found[0]}" the "{doubt}" could mark '
                    'decimals or thousands. Set decimal="." or "," (--decimal).'
                )
        return mark

    def read(self, index: int) -> Numbers:
        mark = self.options.decimal or self._mark(index)
        self.marks_used.add(mark)
        return parse_numbers(self.table.columns[index].texts, mark, self.options.missing)


@dataclass(frozen=True)
class Values:
    values: Floats
    kinds: Ints
    # Half the width of a result that is given as an interval, whose value is its midpoint.
    margins: Floats
    units: Column


def _is_nondetect(kinds: Ints) -> Bools:
    return (kinds >= Kind.BELOW) & (kinds <= Kind.ND)


def _qualifier_kinds(table: DatedTable, index: int, ignored: Counter[str]) -> Ints:
    name, column = table.headings[index].key, table.columns[index]

    def kind(text: str) -> Kind:
        if _SAYS_CENSORED.search(name) and text.casefold() in _TRUE + _FALSE:
            return Kind.BELOW if text.casefold() in _TRUE else Kind.EMPTY
        if "detect" in name and text.casefold() in _TRUE + _FALSE:
            return Kind.BELOW if text.casefold() in _FALSE else Kind.EMPTY
        return qualifier_kind(table.layout.flags.get(text, text))

    for text, count in zip(column.texts, column.counts().tolist(), strict=True):
        if not (
            table.layout.name
            or kind(text)
            or is_missing(text)
            or text.casefold() in ("=", "i", *_TRUE, *_FALSE)
        ):
            ignored[text[:30]] += count
    return column.each(kind, np.int8)


def _unit_with_basis(unit: str, basis: str) -> str:
    unit = blank_if_missing(unit)
    return (
        f"{unit} {basis}"
        if unit and basis.startswith("as ") and " as " not in parse_unit(unit).name
        else unit
    )


def _choose(rows: Bools, these: Column, others: Column) -> Column:
    codes = np.where(rows, these.codes + len(others.texts), others.codes)
    return Column(codes, np.concatenate([others.texts, these.texts]))


def _apply_range(low: Floats, high: Floats, kinds: Ints) -> tuple[Floats, Ints, Floats]:
    """Equal ends are a measurement, an open end is a limit, and anything else takes its midpoint."""
    plain = kinds <= Kind.ESTIMATE
    below = (np.isfinite(high) & ~plain & (kinds != Kind.ABOVE)) | (plain & ~(low != 0) & (high > 0))
    below |= plain & np.isnan(low) & np.isfinite(high)
    above = (kinds == Kind.ABOVE) | (plain & np.isfinite(low) & np.isnan(high))
    values = np.where(below, high, np.where(above, low, (low + high) / 2))
    kinds = np.where(below & plain, Kind.BELOW, np.where(above, Kind.ABOVE, kinds)).astype(np.int8)
    return values, kinds, np.where(below | above, 0, np.nan_to_num(high - low) / 2)


def _with_limits(table: DatedTable, measure: Measure, reader: NumberReader, read: Values) -> Values:
    """Censored results that have no value take the first limit column that has one, in its unit."""
    values, units, limit_units = read.values, read.units, table.role("limit unit")
    open_rows = _is_nondetect(read.kinds) | (read.kinds == Kind.ABOVE)
    for place, index in enumerate(measure.limit):
        limits = reader.read(index).values[table.columns[index].codes]
        own = Column.constant(table.headings[index].unit, len(table))
        own = limit_units[place] if len(limit_units) == len(measure.limit) else own
        own = _choose(own.each(is_missing), units, own)
        limit_size, size = (each.each(lambda unit: parse_unit(unit).size, float) for each in (own, units))
        # Beside a word such as "Not detected", a value under the limit is only the instrument's noise.
        noise = (read.kinds >= Kind.UNDETECTED) & (values * size < limits * limit_size)
        taken = open_rows & (limits > 0) & (np.isnan(values) | noise)
        values, units, open_rows = (
            np.where(taken, limits, values),
            _choose(taken, own, units),
            open_rows & ~taken,
        )
    return replace(read, values=values, units=units)


def _refuse_brackets(table: DatedTable, index: int, unread: Bools) -> None:
    """Leaving out every negative value, or every non-detect, would bias all that follows."""
    cells = table.columns[index].take(unread)
    bracketed = cells.each(lambda text: bool(re.fullmatch(r"\([\d., ]+\)", text)))
    if bracketed.sum() > 0.01 * len(table):
        raise EcotsError(
            f"{table.cell_place(np.flatnonzero(unread)[bracketed][0], index)}: brackets, as in "
            f'"{cells.cells()[bracketed][0]}", could mean a negative value or a non-detect. '
            'Write "-" or "<" instead.'
        )


def _refuse_halved(table: DatedTable, measure: Measure, index: int, values: Floats, below: Bools) -> None:
    """The tables that ecots makes hold half the limit beside `_censored`; a laboratory's hold the limit.

    Ours have a column "site" or write their flags as 1.0, and while a limit is in force they hold no measured
    value under it, that is, under twice the flagged value.
    """
    name, flags = table.headings[index].text, set(table.columns[index].texts)
    has_site = any(heading.text == "site" for heading in table.headings)
    could_be_ours = "1.0" in flags or ("1" in flags and has_site)
    if not name.endswith(CENSORED_SUFFIX) or not could_be_ours:
        return
    sites = next((column.codes for column in table.role("site")), np.zeros(len(table), int))
    rows = pd.DataFrame({"site": sites, "day": table.days, "value": values, "below": below})
    rows = rows.sort_values("day", kind="stable")
    flagged = rows["value"].where(rows["below"] & (rows["value"] > 0))
    before, after = flagged.groupby(rows["site"]).ffill(), flagged.groupby(rows["site"]).bfill()
    if flagged.isna().all() or (~rows["below"] & (before == after) & (rows["value"] < 2 * before)).any():
        return
    stem = measure.heading.name
    raise EcotsError(
        f'{table.sheet.place}: where "{name}" is 1, "{stem}" could hold the detection limit, or half of it '
        f'as in the tables that ecots makes. Rename that column "{stem}_nd" if it holds the limit, or '
        f'"{stem}_halved" if it holds half. In Python, the models take such a table without ecots.read.'
    )


def read_values(table: DatedTable, measure: Measure, reader: NumberReader, ignored: Counter[str]) -> Values:
    """`ignored` collects the qualifiers that have no known meaning."""
    column, numbers = table.columns[measure.value], reader.read(measure.value)
    values, cell_kinds = numbers.values[column.codes], numbers.kinds[column.codes]
    flags: Ints = np.zeros(len(table), np.int8)
    for index in measure.qualifier:
        said = _qualifier_kinds(table, index, ignored)
        flags, below = np.maximum(flags, said), (said == Kind.BELOW) & (cell_kinds == Kind.NUMBER)
        _refuse_halved(table, measure, index, values, below)
        if table.headings[index].key.endswith("halved"):
            values = np.where(below & (values > 0), 2 * values, values)
    for status in table.role("status"):
        rejected = status.each(lambda text: text.casefold() in ("rejected", "invalid"))
        flags = np.where(rejected & ((cell_kinds > Kind.EMPTY) | (flags > 0)), np.int8(Kind.REJECTED), flags)
    # A missing code beside "Not detected" is how many files write a non-detect.
    kinds = np.where(_is_nondetect(flags) & (cell_kinds >= Kind.ND), flags, np.maximum(cell_kinds, flags))
    margins: Floats = np.zeros(len(table))
    if measure.high is not None:
        high = reader.read(measure.high).values[table.columns[measure.high].codes]
        open_below = np.isin(kinds, (Kind.MISSING_WORD, Kind.MISSING_CODE)) & np.isfinite(high)
        values, kinds, margins = _apply_range(values, high, np.where(open_below, flags, kinds))
    values[_is_nondetect(kinds) & ((values == 0) | ((values <= -99) & runs_of_nines(values)))] = np.nan

    units = Column.constant(measure.heading.unit, len(table))
    in_cells = [joined([Column(column.codes, numbers.units)], str)] if any(numbers.units.tolist()) else []
    for stated in [table.columns[index] for index in measure.unit[:1]] + in_cells:
        units = _choose(stated.each(is_missing), units, stated)
    read = _with_limits(table, measure, reader, Values(values, kinds, margins, units))

    valued = np.isfinite(read.values)
    kinds[_is_nondetect(kinds) & valued] = Kind.BELOW
    kinds[(kinds == Kind.BELOW) & ~valued] = Kind.UNDETECTED
    kinds[(kinds == Kind.ABOVE) & ~valued] = Kind.TEXT
    kinds[(kinds <= Kind.ESTIMATE) & ~valued] = Kind.EMPTY
    kinds[(kinds == Kind.EMPTY) & valued] = Kind.NUMBER
    _refuse_brackets(table, measure.value, kinds == Kind.TEXT)
    for basis in table.role("basis")[:1]:
        read = replace(read, units=joined([read.units, basis], _unit_with_basis))
    return replace(read, kinds=kinds)
