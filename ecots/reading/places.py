"""Where each row of a table was sampled: site, depth and layer."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from ecots.data.sites import BLANK_SITE
from ecots.numerics.arrays import Floats
from ecots.reading.files.cells import Column, joined
from ecots.reading.schema.dating import DatedTable
from ecots.reading.schema.numbers import Kind, blank_if_missing, far_nines
from ecots.reading.schema.units import parse_unit
from ecots.reading.values import NumberReader
from ecots.results.notes import Note

_RANGE = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:m ?)?(?:[-–]|to) ?(\d+(?:[.,]\d+)?) ?m?")


def usual_spellings(
    counts: Counter[str], noun: str, distinct: Collection[str] = ()
) -> tuple[dict[str, str], list[Note]]:
    """For names that differ only in case or a final full stop, the commonest spelling; and the changes."""
    commonest: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        commonest.setdefault(name.casefold().rstrip("."), name)
    usual = {name: name if name in distinct else commonest[name.casefold().rstrip(".")] for name in counts}
    return usual, [
        Note("assumed", f'The {noun} "{old}" is read as "{new}".', count=counts[old])
        for old, new in usual.items()
        if old != new
    ]


def unify(columns: Sequence[Column], noun: str) -> tuple[list[Column], list[Note]]:
    """The columns with one spelling for each name, and a note on each change."""
    counts: Counter[str] = Counter()
    for column in columns:
        counts.update(dict(zip(column.texts, column.counts().tolist(), strict=True)))
    usual, notes = usual_spellings(counts, noun)
    return [column.map(usual.__getitem__) for column in columns], notes


def _site_name(text: str) -> str:
    # A table of numbers may have written site 27 as 27.0.
    return re.sub(r"^(\d+)\.0$", r"\1", text) if text not in ("", "NA", "#N/A") else BLANK_SITE


def sites_of(table: DatedTable) -> Column | None:
    """Each row's site. Where site names recur in several lakes, the lake's name comes first."""
    if "site" not in table.roles:
        return None
    sites = table.role("site")[0].map(_site_name)
    for index in table.roles.get("water body", ())[:1]:
        if index != table.roles["site"][0]:
            lakes = table.columns[index].map(blank_if_missing)
            named = lakes.each(bool)
            pairs = joined([lakes.map(str.casefold), sites], "{} / {}".format).take(named)
            if len(pairs.texts) > len(sites.take(named).texts):
                return joined([lakes, sites], "{} / {}".format)
    return sites


def _metres(table: DatedTable, role: str, reader: NumberReader) -> tuple[Floats, Column]:
    """The first depth that a row has among the role's columns, and any words given in its place."""
    metres, words = np.full(len(table), np.nan), Column.constant("", len(table))
    units = table.role(f"{role} unit")
    indices = table.roles.get(role, [])
    for place, index in enumerate(indices):
        column, numbers, heading = table.columns[index], reader.read(index), table.headings[index]
        values = numbers.values * [parse_unit(unit).size for unit in numbers.units]
        texts = np.where(numbers.kinds == Kind.TEXT, column.texts, "")
        for code in np.flatnonzero(numbers.kinds == Kind.TEXT):
            if span := _RANGE.fullmatch(texts[code]):
                values[code] = np.mean([float(end.replace(",", ".")) for end in span.groups()])
            elif texts[code].casefold() == "surface":
                values[code] = 0
        values[far_nines(values, can_be_cold=False) & ((values < 0) | (values >= 999))] = np.nan
        if len(units) == len(indices):
            size = units[place].each(lambda unit: parse_unit(unit).size, float)
        else:
            size = np.array(parse_unit(heading.unit or "".join(re.findall("(?:cm|ft)$", heading.key))).size)
        metres = np.where(np.isnan(metres), np.abs(values[column.codes]) * size, metres)
        if place == 0:
            words = Column(column.codes, np.where(np.isnan(values), texts, "").astype(object))
    return metres.round(6), words


def depths_and_layers(table: DatedTable, reader: NumberReader) -> tuple[Floats, Column]:
    """Depths in metres; an integrated sample stands at the middle of its range."""
    depths, layers = _metres(table, "depth", reader)
    if "top" in table.roles:
        middles = (_metres(table, "top", reader)[0] + _metres(table, "bottom", reader)[0]) / 2
        depths = np.where(np.isnan(depths), middles, depths)
    if "layer" in table.roles:
        return depths, table.role("layer")[0].map(blank_if_missing)
    return depths, joined([layers], str) if "depth" in table.roles else layers
