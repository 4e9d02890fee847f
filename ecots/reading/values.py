"""One measure's cells, qualifiers and limits as a value, a kind and a unit for each row."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.data.visits import CENSORED_SUFFIX
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.reading.files.cells import Column, Texts, joined
from ecots.reading.flags import UnknownFlagsError, interpret
from ecots.reading.options import ReadOptions
from ecots.reading.schema.dating import DatedTable
from ecots.reading.schema.measures import Measure
from ecots.reading.schema.names import USUAL
from ecots.reading.schema.numbers import (
    Kind,
    Numbers,
    blank_if_missing,
    decimal_marks,
    is_missing,
    parse_numbers,
    runs_of_nines,
)
from ecots.reading.schema.units import parse_unit

_UPPER_LIMIT = re.compile(r"upper|max|high|^u[dq]l|^uloq", re.IGNORECASE)
# WQX lists standards, uncertainties and holding times among its types of limit.
_NO_LIMIT = re.compile(r"holding|confidence|uncertainty|standard|drinking|workplan|taxonomic", re.IGNORECASE)
_LETTERS = {"L": "<>", "K": "<", "G": ">"}
_TWO_WAYS = {
    mark: re.compile(rf"^[<>= −-]*[1-9]\d{{0,2}}[{mark}]\d{{3}}(?![\d.,eE]).*", re.MULTILINE) for mark in ".,"
}


def _has_both_decimal_marks(texts: Texts) -> bool:
    """Whether people typed both 1.5 and 1,5, and 1,937 is far too large a value if read as thousands."""
    if len(texts) > 100_000 or len(decimal_marks("\n".join(texts.tolist()))) < 2:
        return False
    point, comma = (parse_numbers(texts, mark).values for mark in ".,")
    plain, doubtful = point[point == comma], np.maximum(point, comma)[np.abs(point - comma) > 0]
    is_grouped = any("," in text and "." in text for text in texts[np.isfinite(point)])
    return not is_grouped and len(plain) >= 20 and bool((doubtful > 2 * plain.max()).all())


def _are_counts(texts: Texts) -> bool:
    """Among many whole numbers, 24,196 is one too: decimals would not all come in threes."""
    whole = [text for text in texts[:10_000] if text.isdecimal()]
    return len(whole) >= 20 and sum(len(text) >= 3 for text in whole) >= 5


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
        marks = set().union(*(decimal_marks(self._telling(table.columns[index].texts)) for index in indices))
        # A program writes the coordinates above its table as it does the results.
        precise = (cell for row in table.above for cell in row if re.fullmatch(r"-?\d+[.,]\d{4,}", cell))
        return marks or decimal_marks("\n".join(precise))

    def _telling(self, texts: Texts) -> str:
        """A workbook's true numbers say nothing about the habits of whoever typed its text."""
        return "\n".join(text for text in texts if self.table.sheet.separator or "," in text)

    def _mark(self, index: int) -> str:
        texts, lines = self.table.columns[index].texts, self.table.columns[index].lines
        if "," not in lines and "." not in lines:
            return "."
        own = decimal_marks(lines)
        marks = own if len(own) == 2 or "," not in lines else decimal_marks(self._telling(texts))
        marks = marks or self._table_marks or ({"."} if "." not in lines and _are_counts(texts) else set())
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
        texts = self.table.columns[index].texts
        if _has_both_decimal_marks(texts):
            return parse_numbers(
                np.array([text.replace(",", ".") for text in texts], object), ".", self.options.missing
            )
        mark = self.options.decimal or self._mark(index)
        self.marks_used.add(mark)
        return parse_numbers(texts, mark, self.options.missing, self.table.columns[index].lines)


@dataclass(frozen=True)
class Values:
    values: Floats
    kinds: Ints
    # Half the width of a result that is given as an interval, whose value is its midpoint.
    margins: Floats
    units: Column
    # By column, each row's flag where it has no known meaning.
    unknown: dict[int, Column]


def _is_nondetect(kinds: Ints) -> Bools:
    return (kinds >= Kind.BELOW) & (kinds <= Kind.ND)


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


def _of_limit(table: DatedTable, measure: Measure, index: int, role: str) -> Column | None:
    """The column of units, or of types, that goes with a column of limits."""
    indices = table.roles.get(role, [])
    if len(indices) == len(measure.limit):
        return table.columns[indices[measure.limit.index(index)]]
    return table.columns[min(indices, key=lambda other: abs(other - index - 0.5))] if indices else None


def _suits(table: DatedTable, measure: Measure, index: int, above: Bools) -> Bools:
    """Whether each row's limit is at the end of the range that its result lies beyond."""
    types = _of_limit(table, measure, index, "limit type") or Column.constant("", len(table))
    is_upper = types.each(_UPPER_LIMIT.search) | bool(_UPPER_LIMIT.search(table.headings[index].name))
    # A portal's only limit, with no type, is the one that the result lies beyond.
    is_either = types.each(lambda text: is_missing(text) or text == "Censoring level")
    is_either &= bool(table.layout.name) and len(measure.limit) == 1
    return np.asarray(((is_upper == above) | is_either) & ~types.each(_NO_LIMIT.search))


def _with_limits(table: DatedTable, measure: Measure, reader: NumberReader, read: Values) -> Values:
    """Censored results that have no value take the first limit of their kind, in its unit."""
    values, units, above = read.values, read.units, read.kinds == Kind.ABOVE
    open_rows = _is_nondetect(read.kinds) | above
    for index in measure.limit:
        limits = reader.read(index).values[table.columns[index].codes]
        own = _of_limit(table, measure, index, "limit unit")
        own = own or Column.constant(table.headings[index].unit, len(table))
        own = _choose(own.each(is_missing), units, own)
        limit_size, size = (each.each(lambda unit: parse_unit(unit).size, float) for each in (own, units))
        # Beside a word such as "Not detected", a value under the limit is only the instrument's noise.
        noise = (read.kinds >= Kind.UNDETECTED) & (values * size < limits * limit_size)
        taken = open_rows & (limits > 0) & (np.isnan(values) | noise) & _suits(table, measure, index, above)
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


def _refuse_inverted(table: DatedTable, index: int, low: Floats, high: Floats) -> None:
    if (inverted := (low > high) & ~runs_of_nines(low) & ~runs_of_nines(high) & (high != 0)).any():
        row = int(np.argmax(inverted))
        raise EcotsError(
            f"{table.cell_place(row, index)}: the low end of the interval, {low[row]:g}, is above the high "
            f"end, {high[row]:g}. Correct them or empty the cells."
        )


def _are_no_limits(values: Floats, flagged: Bools) -> bool:
    """In some files U is "unchecked". Detection limits are few, and lie low among the results."""
    marked, others = (values[rows & np.isfinite(values)] for rows in (flagged, ~flagged))
    is_low = len(others) > 0 and len(marked) > 0 and np.median(marked) < np.quantile(others, 0.35)
    return len(np.unique(marked)) > 8 and not is_low


def _end_of_range(table: DatedTable, values: Floats, marked: Bools) -> str:
    """The sign of results that pile up at the bottom, or the top, of their variables' others."""
    names = next((column.codes for column in table.role("variable")), np.zeros(len(table), int))
    own = pd.DataFrame({"name": names, "value": values})[marked].dropna()
    if len(own) < 5 or 3 * len(own.drop_duplicates()) > len(own):
        return ""
    others = pd.Series(values[~marked]).groupby(names[~marked])
    low, high = (own["name"].map(others.quantile(share)) for share in (0.25, 0.75))
    is_low, is_high = ((own["value"] <= low).mean() > 0.7, (own["value"] >= high).mean() > 0.7)
    return "" if is_low == is_high else "<" if is_low else ">"


def _letters_for_signs(table: DatedTable, column: Column, values: Floats) -> dict[str, str]:
    """L is "less" to some agencies and "larger" to others, so the results must bear a letter out."""
    signs = {
        letter: _end_of_range(table, values, column.each(letter.__eq__))
        for letter in _LETTERS
        if table.layout is USUAL and letter in column.texts
    }
    return {letter: sign for letter, sign in signs.items() if sign and sign in _LETTERS[letter]}


def _read_flags(
    table: DatedTable, measure: Measure, options: ReadOptions, values: Floats, cells: Ints
) -> tuple[Floats, Ints, dict[int, Column]]:
    """The values, what their flags say, and the flags that have no known meaning."""
    flags: Ints = np.zeros(len(table), np.int8)
    declared, unknown = options.declared("flags"), {}
    for index in measure.qualifier:
        heading, column = table.headings[index], table.columns[index]
        stated = _letters_for_signs(table, column, values) | declared
        said, unknown[index] = interpret(heading, column, table.layout.flags, stated)
        if table.layout is USUAL and "U" in column.texts and "U" not in declared:
            letter = column.each("U".__eq__) & (said == Kind.UNDETECTED)
            said[letter] = (
                Kind.EMPTY if "variable" not in table.roles and _are_no_limits(values, letter) else Kind.ND
            )
        flags, below = np.maximum(flags, said), (said == Kind.BELOW) & (cells == Kind.NUMBER)
        _refuse_halved(table, measure, index, values, below)
        if heading.key.endswith("halved"):
            values = np.where(below & (values > 0), 2 * values, values)
    for index in {*table.roles.get("status", ()), *measure.beside} - {*measure.qualifier}:
        heading, column = table.headings[index], table.columns[index]
        said, unknown[index] = interpret(heading, column, table.layout.statuses, declared)
        # Only the user can say that a code which is not named after a variable gives its sign.
        applies = column.each(lambda text: text in declared or f"{heading.text}:{text}" in declared)  # noqa: B023
        applies |= (said == Kind.REJECTED) & (index not in measure.beside)
        flags = np.where(applies & ((cells > Kind.EMPTY) | (flags > 0)), np.maximum(flags, said), flags)
    return values, flags, unknown


def _flagged_blanks(table: DatedTable, measure: Measure, unknown: dict[int, Column], blank: Bools) -> Bools:
    """A blank with an unknown flag is no non-detect; but beside a limit it may well be one, so stop."""
    flagged = np.zeros(len(table), bool)
    for index in measure.qualifier:
        rows = blank & unknown[index].each(bool)
        flagged |= rows
        for limit in measure.limit if rows.any() else ():
            codes = unknown[index].take(rows & ~table.columns[limit].each(is_missing))
            if len(codes) >= 3:
                code = codes.texts[codes.counts.argmax()]
                raise UnknownFlagsError(
                    f'{table.sheet.place}: results marked "{code}" in "{table.headings[index].text}" have a '
                    f'limit and no value. If they are non-detects, set flags (--flags "{code}=<"); if not, '
                    f'"{code}=rejected".',
                    {code: "<"},
                )
    return flagged


def read_values(table: DatedTable, measure: Measure, reader: NumberReader) -> Values:
    column, numbers = table.columns[measure.value], reader.read(measure.value)
    values, cell_kinds = numbers.values[column.codes], numbers.kinds[column.codes]
    values, flags, unknown = _read_flags(table, measure, reader.options, values, cell_kinds)
    # A missing code beside "Not detected" is how many files write a non-detect.
    kinds = np.where(_is_nondetect(flags) & (cell_kinds >= Kind.ND), flags, np.maximum(cell_kinds, flags))
    margins: Floats = np.zeros(len(table))
    if measure.high is not None:
        high = reader.read(measure.high).values[table.columns[measure.high].codes]
        _refuse_inverted(table, measure.value, np.where(kinds <= Kind.ESTIMATE, values, np.nan), high)
        open_below = np.isin(kinds, (Kind.MISSING_WORD, Kind.MISSING_CODE)) & np.isfinite(high)
        values, kinds, margins = _apply_range(values, high, np.where(open_below, flags, kinds))
    values[_is_nondetect(kinds) & ((values == 0) | ((values <= -99) & runs_of_nines(values)))] = np.nan

    units = Column.constant(measure.heading.unit, len(table))
    in_cells = [joined([Column(column.codes, numbers.units)], str)] if any(numbers.units.tolist()) else []
    for stated in [table.columns[index] for index in measure.unit[:1]] + in_cells:
        units = _choose(stated.each(is_missing), units, stated)
    read = _with_limits(table, measure, reader, Values(values, kinds, margins, units, unknown))

    valued = np.isfinite(read.values)
    kinds[_is_nondetect(kinds) & valued] = Kind.BELOW
    kinds[(kinds == Kind.BELOW) & ~valued] = Kind.UNDETECTED
    kinds[(kinds == Kind.ABOVE) & ~valued] = Kind.TEXT
    kinds[(kinds <= Kind.ESTIMATE) & ~valued] = Kind.EMPTY
    kinds[(kinds == Kind.EMPTY) & valued] = Kind.NUMBER
    _refuse_brackets(table, measure.value, kinds == Kind.TEXT)
    kinds[_flagged_blanks(table, measure, unknown, kinds == Kind.EMPTY)] = Kind.TEXT
    for basis in table.role("basis")[:1]:
        read = replace(read, units=joined([read.units, basis], _unit_with_basis))
    return replace(read, kinds=kinds)
