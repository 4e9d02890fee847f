"""Finding the row of column names, and taking units and depths out of the names."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from ecots.data.date_spellings import MONTHS, date_style
from ecots.data.sites import key
from ecots.reading.files.cells import NoTableError, Sheet, tidy
from ecots.reading.options import ReadOptions
from ecots.reading.schema.names import USUAL
from ecots.reading.schema.numbers import is_missing
from ecots.reading.schema.units import looks_like_unit, parse_unit

# Styles that an ordinary measurement could pass for.
NUMERIC_STYLES = ("years", "decimal years", "Excel serials", "month and year")

_ROWS_SEARCHED = 150
_DATE_NAMES = frozenset(USUAL.names("date") + USUAL.names("year"))
_BRACKET = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
_DEPTH = re.compile(
    r"(?:depth |at )?(\d+(?:[.,]\d+)?)(?: ?[-–] ?(\d+(?:[.,]\d+)?))? ?m(?: tiefe| depth| deep)?"
)
_LAYER = re.compile(r"-?[\d.,]+ ?m (?:ü\. grund|above (?:the )?(?:bed|bottom))")
_FORMAT = re.compile(
    r"\d+[sdn]|[ymd]{2,4}[-/.][ymd]{2,3}[-/.][ymd]{2,4}.*|[(\[].*[)\]]|units?", re.IGNORECASE
)
_NUMBER = re.compile(r"[<>]? ?[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Heading:
    """A column's name as written, and the parts of it."""

    text: str
    name: str
    unit: str = ""
    depth: float | None = None
    layer: str = ""

    @property
    def key(self) -> str:
        return key(self.name)


@dataclass(frozen=True)
class Header:
    """`row` is the index of the row of names; `more` gives the other rows that belong to it."""

    row: int
    headings: list[Heading]
    more: dict[int, str]


def parse_heading(text: str) -> Heading:
    """Take a bracketed unit or depth out of a name; other brackets are part of it.

    >>> heading = parse_heading("Chlorophyll (lab) [ug/L] (2.5 m)")
    >>> heading.name, heading.unit, heading.depth
    ('Chlorophyll (lab)', 'ug/L', 2.5)
    """
    heading = Heading(text, text)
    for bracket in _BRACKET.finditer(text):
        inside, rest = bracket[1].strip(), heading.name.replace(bracket[0], "", 1).strip()
        if not rest:
            break
        if depth := _DEPTH.fullmatch(inside.lower()):
            ends = [float(end.replace(",", ".")) for end in depth.groups() if end]
            heading = replace(heading, name=rest, depth=sum(ends) / len(ends))
        elif _LAYER.fullmatch(inside.lower()):
            heading = replace(heading, name=rest, layer=inside)
        elif not heading.unit and (looks_like_unit(inside) or inside == "C" or bracket[0].endswith("]")):
            heading = replace(heading, name=rest, unit="°C" if inside == "C" else inside)
    last_word = heading.name.rpartition(" ")[2]
    if not heading.unit and "/" in last_word and parse_unit(last_word).known:
        return replace(heading, unit=last_word)
    return heading


def is_comment(row: list[str]) -> bool:
    return row[0].startswith(("#", "//")) and not is_missing(row[0])


def _names_a_date(text: str, options: ReadOptions) -> bool:
    name = key(_BRACKET.sub("", text))
    named = name in _DATE_NAMES or name.startswith("date") or name.endswith("date")
    return len(text) < 50 and (named or (bool(name) and key(text) == key(options.date_column or "")))


def _is_unit_row(row: list[str]) -> bool:
    cells = [cell for cell in row if not is_missing(cell)]
    units = sum(bool(_FORMAT.fullmatch(cell)) or looks_like_unit(cell) for cell in cells)
    return units > 0 and 2 * units >= len(cells) and not any(map(_NUMBER.fullmatch, cells))


def _is_text_row(row: list[str]) -> bool:
    return any(row) and not any(_NUMBER.fullmatch(cell) or date_style(cell) for cell in row if cell)


def _search(sheet: Sheet, options: ReadOptions) -> int | None:
    """The row that names the most columns above the longest run of dates."""
    remarks = (tidy(cell).startswith("#") for cell in sheet.columns[0])
    start = max(next((index for index, remark in enumerate(remarks) if not remark), 0) - 1, 0)
    numbered = ((index, sheet.row(index)) for index in range(start, min(sheet.height, start + 5000)))
    rows = list(islice(((index, row) for index, row in numbered if any(row)), _ROWS_SEARCHED))
    style = cache(date_style)
    best, best_score = None, 0
    for position, (index, row) in enumerate(rows):
        names = [cell for cell in row if cell]
        if len(names) < 2 or any(style(cell) not in (None, *NUMERIC_STYLES) for cell in names):
            continue
        named = [column for column, cell in enumerate(row) if _names_a_date(cell, options)]
        below = [row for _, row in rows[position + 1 :]]
        if below and key(row[0]) in USUAL.names("month") and below[0][0].lower() in (*MONTHS, "1", "01"):
            named = [0]
        if not named and (is_comment(row) or _is_unit_row(row) or any(map(_NUMBER.fullmatch, names))):
            continue
        dated = [
            column
            for column in named or range(len(row))
            if any(style(near[column]) for near in below[: 4 if named else 2])
        ]
        run = max((sum(bool(style(each[column])) for each in below) for column in dated), default=0)
        data = [each for each in below if any(style(each[column]) for column in dated)]
        # Words that overhang the table belong to a title.
        in_use = sum(bool(cell) and any(each[column] for each in data) for column, cell in enumerate(row))
        score = max(3 * run * in_use, 1) if named else run * in_use
        if score > best_score or (score == best_score > 0 and run):
            best, best_score = index, score
    return best


def _under_groups(groups: list[str], names: list[str]) -> list[str]:
    """Two rows of names as one. A group's name stands over its first column only."""
    repeated = {name for name, count in Counter(names).items() if name and count > 1}
    merged, group = [], ""
    for above, name in zip(groups, names, strict=True):
        group = above or group
        merged.append(f"{group} {name}".strip() if name in repeated else name or above)
    return merged


def find_header(sheet: Sheet, options: ReadOptions) -> Header:
    index = _search(sheet, options) if options.header_row is None else options.header_row - 1
    if index is None:
        raise NoTableError(
            f"{sheet.place}: found no row of column names with dates below it. The table needs a date "
            "column, or year and month columns; if its dates run across a row, transpose it. Otherwise set "
            "header_row, date_column or separator (--header-row, --date-column, --separator)."
        )
    if index >= sheet.height:
        raise NoTableError(f"{sheet.place} has {sheet.height} rows, so header_row cannot be {index + 1}.")
    names, units, more = sheet.row(index), [""] * len(sheet.columns), {}
    names[0] = names[0].lstrip("# ")
    filled = [name for name in names if name]
    if index and len(set(filled)) < len(filled) and _is_text_row(above := sheet.row(index - 1)):
        names = _under_groups(above, names)
    for below in range(index + 1, min(index + 3, sheet.height)):
        row = sheet.row(below)
        if _is_unit_row(row):
            units = ["" if is_missing(cell) or re.fullmatch(r"\d+[sdn]", cell) else cell for cell in row]
            more[below] = "row of units or formats"
        elif (
            _is_text_row(row)
            and sum(map(bool, row)) > 1
            and any(b and not a for a, b in zip(names, row, strict=True))
        ):
            names, more[below] = _under_groups(names, row), "second row of column names"
        else:
            break
    headings = [parse_heading(name) for name in names]
    headings = [
        replace(heading, unit=heading.unit or (unit[1:-1] if _BRACKET.fullmatch(unit) else unit))
        for heading, unit in zip(headings, units, strict=True)
    ]
    return Header(index, headings, more)
