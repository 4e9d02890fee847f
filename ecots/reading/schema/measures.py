"""Which columns hold results, and which columns qualify them."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ecots.data.sites import key
from ecots.errors import EcotsError
from ecots.phrases import listing
from ecots.reading.agencies.layout import Layout
from ecots.reading.files.cells import Column, NoTableError
from ecots.reading.options import ReadOptions
from ecots.reading.schema.headers import Heading
from ecots.reading.schema.names import BOUNDS, COMPANIONS, USUAL
from ecots.reading.schema.numbers import Kind, is_missing, is_numeric, parse_numbers
from ecots.reading.schema.roles import SIGNS, Roles, holds_signs
from ecots.results.notes import Note

# Roles that say where, when or how a sample was taken. In a wide file, any other column may hold results.
_DESCRIBING = (
    *("date", "time", "year", "month", "day", "day of year", "site", "depth", "top", "bottom", "layer"),
    *("label", "fraction", "medium", "purpose", "unit", "qualifier", "limit"),
)


@dataclass(frozen=True)
class Measure:
    """The columns that together give one result a row. With `high`, `value` is the low end of a range."""

    heading: Heading
    value: int
    high: int | None = None
    qualifier: tuple[int, ...] = ()
    limit: tuple[int, ...] = ()
    unit: tuple[int, ...] = ()

    @property
    def columns(self) -> set[int]:
        return {self.value, self.high or self.value, *self.qualifier, *self.limit, *self.unit}


def _with_roles(measure: Measure, roles: Roles) -> Measure:
    return replace(
        measure,
        qualifier=(*measure.qualifier, *roles.get("qualifier", ())),
        limit=(*measure.limit, *roles.get("limit", ())),
        unit=(*measure.unit, *roles.get("unit", ())),
    )


def _is_flags(column: Column, pattern: str) -> bool:
    """A column of measurements is never a qualifier, whatever its name: RP is not a remark on P."""
    if not is_numeric(column):
        return True
    return pattern != "r{}" and all(
        is_missing(text) or re.fullmatch(r"\d(?:\.0)?", text) for text in column.texts
    )


def _often_equal(one: Column, other: Column) -> bool:
    given = ~(one.each(is_missing) & other.each(is_missing))
    open_ended = one.each(_is_open_end) | other.each(_is_open_end)
    return bool(((one.cells() == other.cells()) | open_ended)[given].sum() >= given.sum() / 2)


def _is_open_end(text: str) -> bool:
    return is_missing(text) or text in ("0", "0.0")


def _paired(headings: list[Heading], columns: dict[int, Column], free: list[int]) -> list[Measure]:
    """One measure for each column, or for each pair of low and high columns."""
    ends = {(key(end[1]), bool(end[3])): i for i in free if (end := BOUNDS.fullmatch(headings[i].name))}
    measures = []
    for index in free:
        end = BOUNDS.fullmatch(headings[index].name)
        other = ends.get((key(end[1]), not end[3])) if end else None
        # Bounds agree wherever a value was measured; a day's low and high are two variables.
        if not end or other is None or not _often_equal(columns[index], columns[other]):
            measures.append(Measure(headings[index], index))
        elif end[2]:
            measures.append(Measure(replace(headings[index], name=end[1]), index, other))
    return measures


def _with_companions(measure: Measure, by_key: dict[str, int], columns: dict[int, Column]) -> Measure:
    stems = {measure.heading.key, key(measure.heading.text)}
    if re.fullmatch(r"p\d{5}", measure.heading.key):  # USGS remarks on p00665 are in r00665
        stems.add(measure.heading.key[1:])
    found = {
        role: tuple(
            index
            for pattern in patterns.split("|")
            for stem in sorted(stems)
            if (index := by_key.get(pattern.format(stem))) is not None
            and index not in measure.columns
            and (role != "qualifier" or _is_flags(columns[index], pattern))
        )
        for role, patterns in COMPANIONS.items()
    }
    return replace(measure, qualifier=found["qualifier"], limit=found["limit"], unit=found["unit"])


def _attach_signs(
    place: str, headings: list[Heading], measures: list[Measure], signs: list[int]
) -> list[Measure]:
    """Columns of "<" that are not named after a variable belong to their neighbours, all on one side."""
    values = {measure.value for measure in measures}
    sides = [side for side in (1, -1) if all(index + side in values for index in signs)]
    if len(sides) != 1:
        raise EcotsError(
            f'{place}: column {signs[0] + 1} ("{headings[signs[0]].text}") marks non-detects, but not of '
            'which variable. Name it after the variable, as in "srp_qualifier", or set value_column '
            "(--value-column)."
        )
    return [
        replace(each, qualifier=(*each.qualifier, each.value - sides[0]))
        if each.value - sides[0] in signs
        else each
        for each in measures
    ]


def _is_codes(column: Column) -> bool:
    return len({len(text) for text in column.texts if text}) == 1 and any(
        re.fullmatch(r"0\d+", text) for text in column.texts[:1000]
    )


def find_measures(
    place: str,
    headings: list[Heading],
    columns: dict[int, Column],
    roles: Roles,
    layout: Layout,
    options: ReadOptions,
) -> tuple[list[Measure], list[Note]]:
    """The measures of a table, and notes on columns with numbers that are not read."""
    if "variable" in roles:
        value, high = (roles["value"][0], None) if "value" in roles else (roles["low"][0], roles["high"][0])
        return [_with_roles(Measure(headings[value], value, high), roles)], []
    describing = {index for role in _DESCRIBING for index in roles.get(role, ())}
    free = [
        i
        for i in columns
        if i not in describing and headings[i].key and re.fullmatch(layout.variables, headings[i].key)
    ]
    by_key = {name: i for i in columns for name in (headings[i].key, key(headings[i].text)) if name}
    measures = [_with_companions(measure, by_key, columns) for measure in _paired(headings, columns, free)]
    measures = [
        each
        for each in measures
        if any(
            is_numeric(columns[i], options.missing)
            for i in (each.value, each.high or each.value, *each.limit)
        )
        and not _is_codes(columns[each.value])
    ]
    companions = {index for each in measures for index in each.columns - {each.value}}
    measures = [each for each in measures if each.value not in companions]
    if not measures and "depth" in roles:  # a record of water depth
        index = roles.pop("depth")[0]
        measures = [Measure(headings[index], index)]
    if not measures:
        raise NoTableError(
            f"{place} has dates but no column of results among {listing(h.text for h in headings if h.text)}."
        )
    claimed = {index for each in measures for index in each.columns}
    # A column of nothing but "ND" is a variable that was never detected, unless its name says otherwise.
    signs = [
        index
        for index, column in columns.items()
        if index not in claimed
        and holds_signs(column, SIGNS if index in roles.get("qualifier", ()) else (Kind.BELOW, Kind.ABOVE))
    ]
    main = [each for each in measures if len(measures) == 1 or each.value in roles.get("value", ())[:1]]
    if main:
        whole = _with_roles(replace(main[0], qualifier=(*main[0].qualifier, *signs)), roles)
        measures = [whole if each is main[0] else each for each in measures]
    elif signs := sorted(
        {*signs, *(roles.get("qualifier", ()) if options.qualifier_column else ())} - claimed
    ):
        measures = _attach_signs(place, headings, measures, signs)

    claimed = describing.union(*(each.columns for each in measures))
    unread = [
        f'"{headings[index].text}"' if headings[index].text else f"column {index + 1} (no name)"
        for index, column in columns.items()
        if layout is USUAL
        and index not in claimed
        and np.isin(parse_numbers(column.texts[:1000]).kinds, (Kind.NUMBER, *SIGNS)).any()
        and column.texts[0] not in (("0", "1") if index == 0 else ())
    ]
    wording = f"Not read as results, though they hold some numbers or non-detects: {listing(unread)}."
    return measures, [Note("left out", wording, count=len(unread))] if unread else []
