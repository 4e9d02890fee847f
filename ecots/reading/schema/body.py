"""The rows below the header, in their columns. A year-by-month grid is unfolded here."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from ecots.data.date_spellings import MONTHS, date_style
from ecots.data.sites import key
from ecots.numerics.arrays import Ints
from ecots.reading.files.cells import Column, NoTableError, Sheet, Texts, tidy
from ecots.reading.schema.headers import Header, Heading
from ecots.reading.schema.names import USUAL
from ecots.reading.schema.numbers import is_numeric
from ecots.results.notes import Note

_GRID_ROLES = ("year", "month", "site", "depth", "layer", "variable", "unit")


@dataclass(frozen=True)
class Body:
    place: str
    headings: list[Heading]
    cells: list[Texts]
    row_numbers: Ints
    # Rows with a number beyond the last named column, whose cells may have slipped sideways.
    overflowing: Ints
    notes: tuple[Note, ...] = ()
    _columns: dict[int, Column] = field(default_factory=dict, init=False)

    def column(self, index: int) -> Column:
        if index not in self._columns:
            self._columns[index] = Column.of(self.cells[index])
        return self._columns[index]

    def row(self, position: int) -> list[str]:
        return [tidy(cells[position]) for cells in self.cells]


def _last_filled(cells: list[Texts]) -> int:
    """The number of rows, less empty ones at the end."""
    end, step = len(cells[0]), 16
    while end:
        start = max(end - step, 0)
        filled = np.flatnonzero(np.any([column[start:end] != "" for column in cells], axis=0))
        if len(filled):
            return start + int(filled[-1]) + 1
        end, step = start, 4 * step
    return 0


def _has_row_names(cells: list[Texts], named: int) -> bool:
    """R's write.table numbers the rows but gives that column no name, so the header is one short."""
    first = cells[0][:50]
    numbered = all(map(str.isdigit, first)) and len(set(first)) == len(first) and int(first[0]) < 1000
    return len(cells) == named + 1 and numbered and bool((cells[named][:50] != "").all())


def _distinct(headings: list[Heading]) -> tuple[list[Heading], list[Note]]:
    seen: Counter[tuple[object, ...]] = Counter()
    distinct, notes = [], []
    for heading in headings:
        identity = (heading.name, heading.unit, heading.depth, heading.layer)
        seen[identity] += 1
        if heading.name and seen[identity] > 1:
            name = f"{heading.name}_{seen[identity]}"
            notes.append(Note("assumed", f'A repeated column "{heading.name}" is read as "{name}".', count=1))
            heading = replace(heading, name=name, text=name)
        distinct.append(heading)
    return distinct, notes


def _unfold_grid(body: Body) -> Body:
    """Years down and months across, or the other way round, as one row a month."""
    keys = [heading.key for heading in body.headings]
    months = [index for index, name in enumerate(keys) if name in MONTHS]
    if sorted(int(name) for name in keys if name.isdecimal()) == list(range(1, 13)):
        months = [index for index, name in enumerate(keys) if name.isdecimal()]
    years = [index for index, heading in enumerate(body.headings) if date_style(heading.name) == "years"]
    if len(months) >= 3 and not set(keys) & {*USUAL.names("date"), *USUAL.names("month")}:
        across, part = months, "month"
    elif years and set(keys) & set(USUAL.names("month")) and not set(keys) & set(USUAL.names("year")):
        across, part = years, "year"
    else:
        return body
    wanted = {name for role in (*_GRID_ROLES, "day") for name in USUAL.names(role)}
    kept = [index for index, name in enumerate(keys) if name in wanted]
    headings = [body.headings[index] for index in kept]
    if part == "month" and not set(keys) & set(USUAL.names("year")):
        kept, headings = [0, *kept], [Heading("year", "year"), *headings]
    labels = np.array([keys[index] for index in across], dtype=object)
    notes = [
        Note("left out", f'The grid\'s column "{heading.text}" is not read.', count=1)
        for index, heading in enumerate(body.headings)
        if index not in kept + across and is_numeric(body.column(index))
    ]
    return Body(
        body.place,
        [*headings, Heading(part, part), Heading("value", "value", body.headings[across[0]].unit)],
        [
            *(np.repeat(body.cells[index], len(across)) for index in kept),
            np.tile(labels, len(body.row_numbers)),
            np.column_stack([body.cells[index] for index in across]).ravel(),
        ],
        np.repeat(body.row_numbers, len(across)),
        body.overflowing * len(across),
        (*body.notes, *notes),
    )


def body_of(sheet: Sheet, header: Header) -> Body:
    cells = [column[header.row + 1 :] for column in sheet.columns]
    cells = [column[: _last_filled(cells)] for column in cells[:1]] + cells[1:]
    cells = [column[: len(cells[0])] for column in cells]
    if not len(cells[0]):
        raise NoTableError(f"{sheet.place} has column names but no rows below them.")
    headings, notes = _distinct(header.headings)
    named = max((index + 1 for index, heading in enumerate(headings) if heading.text), default=0)
    overflowing = np.zeros(len(cells[0]), bool)
    if sheet.separator and _has_row_names(cells, named):
        cells, headings = cells[1:], headings[:-1]
    elif sheet.separator:
        for extra in map(Column.of, cells[named:]):
            overflowing |= extra.each(lambda text: bool(text) and key(text).isdecimal())
    row_numbers = np.arange(len(cells[0])) + header.row + 2
    return _unfold_grid(
        Body(sheet.place, headings, cells, row_numbers, np.flatnonzero(overflowing), tuple(notes))
    )
