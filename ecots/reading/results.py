"""One table's cells as results: a value, a sign and a unit each, or a reason why not."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats, Ints
from ecots.phrases import listing
from ecots.reading.cells import Column, combinations, joined, key
from ecots.reading.dating import DatedTable
from ecots.reading.decimals import NumberReader
from ecots.reading.layouts import QUALITY_CONTROL
from ecots.reading.measures import Measure
from ecots.reading.numbers import Kind, far_nines, is_missing, qualifier_kind, runs_of_nines
from ecots.reading.options import ReadOptions
from ecots.reading.places import blank_if_missing, depths_and_layers
from ecots.reading.units import parse_unit

MARKED_MISSING = "marked as missing"

_SAYS_CENSORED = re.compile(r"cens|cen$|nondetect|bdl|below|lessthan|lt$|nd$")
_TRUE, _FALSE = ("1", "1.0", "true", "t", "yes", "y"), ("0", "0.0", "false", "f", "no", "n")
_CAN_BE_COLD = re.compile(r"temp|°|^t(?:[gnx]|air|max|min|avg|mean)?\b|air|dew|value", re.IGNORECASE)
_REASONS = {
    Kind.MISSING_WORD: MARKED_MISSING,
    Kind.MISSING_CODE: "missing code",
    Kind.TEXT: "text in place of a result",
    Kind.REJECTED: "rejected by its qualifier",
    Kind.UNDETECTED: "non-detect with no limit",
    Kind.ND: "non-detect with no limit",
}


class Series(NamedTuple):
    """What was measured, in full. Results that differ in any of this are not averaged without thought."""

    name: str
    heading: str
    code: str
    fraction: str
    medium: str
    unit: str


@dataclass(frozen=True)
class Readout:
    """`results` has position (among the table's rows), series, depth, layer, value, kind and midpoint.

    A non-detect with no limit has no value yet. `skipped` has position, column, content and reason.
    """

    results: pd.DataFrame
    series: list[Series]
    skipped: pd.DataFrame
    depths: Floats
    layers: Column
    decimal: str
    notes: list[str]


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


def _choose(rows: np.ndarray, these: Column, others: Column) -> Column:
    codes = np.where(rows, these.codes + len(others.texts), others.codes)
    return Column(codes, np.concatenate([others.texts, these.texts]))


def _apply_range(low: Floats, high: Floats, kinds: Ints) -> tuple[Floats, Ints, np.ndarray]:
    """Equal ends are a measurement, an open end is a limit, and anything else takes its midpoint."""
    plain = kinds <= Kind.ESTIMATE
    below = (np.isfinite(high) & ~plain & (kinds != Kind.ABOVE)) | (plain & ~(low != 0) & (high > 0))
    below |= plain & np.isnan(low) & np.isfinite(high)
    above = (kinds == Kind.ABOVE) | (plain & np.isfinite(low) & np.isnan(high))
    values = np.where(below, high, np.where(above, low, (low + high) / 2))
    kinds = np.where(below & plain, Kind.BELOW, np.where(above, Kind.ABOVE, kinds)).astype(np.int8)
    return values, kinds, ~below & ~above & (low != high) & np.isfinite(values)


def _read_measure(
    table: DatedTable, measure: Measure, reader: NumberReader, ignored: Counter[str]
) -> tuple[Floats, Ints, np.ndarray, Column]:
    """Each row's value, kind, whether it is a midpoint, and unit."""
    column, numbers = table.columns[measure.value], reader.read(measure.value)
    values, cell_kinds = numbers.values[column.codes], numbers.kinds[column.codes]
    flags = np.zeros(len(table), np.int8)
    for index in measure.qualifier:
        flags = np.maximum(flags, _qualifier_kinds(table, index, ignored))
    # A missing code beside "Not detected" is how many files write a non-detect.
    undetected = np.isin(flags, (Kind.BELOW, Kind.UNDETECTED, Kind.ND))
    kinds = np.where(undetected & (cell_kinds >= Kind.ND), flags, np.maximum(cell_kinds, flags))
    midpoints = np.zeros(len(table), bool)
    if measure.high is not None:
        high = reader.read(measure.high).values[table.columns[measure.high].codes]
        kinds = np.where(
            np.isin(kinds, (Kind.MISSING_WORD, Kind.MISSING_CODE)) & np.isfinite(high), flags, kinds
        )
        values, kinds, midpoints = _apply_range(values, high, kinds)

    units = Column.constant(measure.heading.unit, len(table))
    in_cells = [joined([Column(column.codes, numbers.units)], str)] if any(numbers.units.tolist()) else []
    for stated in [table.columns[index] for index in measure.unit[:1]] + in_cells:
        if (given := stated.texts != "").any():
            units = _choose(given[stated.codes], stated, units)
    censored = np.isin(kinds, (Kind.BELOW, Kind.UNDETECTED, Kind.ND))
    values[censored & (values == 0)] = np.nan
    limit_units, open_rows = table.role("limit unit"), censored | (kinds == Kind.ABOVE)
    for place, index in enumerate(measure.limit):
        limits = reader.read(index).values[table.columns[index].codes]
        own = (
            limit_units[place]
            if len(limit_units) == len(measure.limit)
            else Column.constant(table.headings[index].unit, len(table))
        )
        own = _choose(own.each(is_missing), units, own)
        sizes = [each.each(lambda unit: parse_unit(unit).size, float) for each in (own, units)]
        # Beside a word such as "Not detected", a value under the limit is only the instrument's noise.
        noise = (kinds >= Kind.UNDETECTED) & (values * sizes[1] < limits * sizes[0])
        taken = open_rows & (limits > 0) & (np.isnan(values) | noise)
        values, units, open_rows = (
            np.where(taken, limits, values),
            _choose(taken, own, units),
            open_rows & ~taken,
        )
    kinds[censored & np.isfinite(values)] = Kind.BELOW
    kinds[(kinds == Kind.BELOW) & np.isnan(values)] = Kind.UNDETECTED if measure.high is None else Kind.EMPTY
    kinds[(kinds == Kind.ABOVE) & np.isnan(values)] = Kind.TEXT
    kinds[(kinds <= Kind.ESTIMATE) & np.isnan(values)] = Kind.EMPTY
    kinds[(kinds == Kind.EMPTY) & np.isfinite(values)] = Kind.NUMBER
    for basis in table.role("basis")[:1]:
        units = joined([units, basis], _unit_with_basis)
    return values, kinds, midpoints, units


def _refuse_brackets(table: DatedTable, index: int, unread: np.ndarray) -> None:
    """Leaving out every negative value, or every non-detect, would bias all that follows."""
    cells = table.columns[index].take(unread)
    bracketed = cells.each(lambda text: bool(re.fullmatch(r"\([\d., ]+\)", text)))
    if bracketed.sum() > 0.01 * len(table):
        raise EcotsError(
            f'{table.sheet.place}, row {table.row_numbers[unread][bracketed][0]}, column "{table.headings[index].text}": '
            f'brackets, as in "{cells.cells()[bracketed][0]}", could mean a negative value or a non-detect. '
            'Write "-" or "<" instead.'
        )


def _series_of(table: DatedTable, measure: Measure, units: Column) -> tuple[Ints, list[Series]]:
    def text(role: str, row: int, ordinary: str = "") -> str:
        return ", ".join(
            c[row] for c in table.role(role) if not is_missing(c[row]) and key(c[row]) != ordinary
        )

    names = table.role("variable")
    parts = [units, *names[:2], *table.role("code"), *table.role("fraction"), *table.role("medium")]
    numbers, examples = combinations([part.codes for part in parts])
    series = []
    for row in examples:
        name = next((each[row] for each in names[:2] if each[row]), "") if names else measure.heading.name
        code = text("code", row) or (names[1][row] if len(names) > 1 else "")
        heading = name if names else measure.heading.text
        medium = text("medium", row, ordinary="surfacewater")
        series.append(
            Series(name, heading, code, text("fraction", row), medium, blank_if_missing(units[row]))
        )
    return numbers, series


def _is_in_tenths(table: DatedTable, values: Floats, names: list[str]) -> bool:
    """GHCN's newer exports have the same columns, in ordinary units with decimals or in whole °F."""
    if table.layout.name != "GHCN-Daily":
        return True
    old_export = any(text.startswith("GHCND:") for column in table.role("site") for text in column.texts)
    return not (values % 1).any() and (old_export or "prcp" in names or np.abs(values).max(initial=0) > 135)


def _in_stored_units(table: DatedTable, results: pd.DataFrame, series: list[Series]) -> list[str]:
    scales = [table.layout.scales.get(key(each.name)) for each in series]
    sizes = np.array([scale[0] if scale else 1.0 for scale in scales])[results["series"]]
    if not (sizes != 1).any():
        for number, scale in enumerate(scales):
            series[number] = series[number]._replace(unit=scale[1]) if scale else series[number]
        return []
    if not _is_in_tenths(table, results["value"].to_numpy()[sizes != 1], [key(each.name) for each in series]):
        return [f"{table.sheet.place} is not in GHCN's tenths, so its values are taken as they stand."]
    results["value"] /= np.round(1 / sizes)
    series[:] = [
        each._replace(unit=scale[1]) if scale else each for each, scale in zip(series, scales, strict=True)
    ]
    tenths = dict.fromkeys(
        each.name for each, scale in zip(series, scales, strict=True) if scale and scale[0] != 1
    )
    return [f"Converted from tenths: {listing(tenths)}."]


def read_results(table: DatedTable, options: ReadOptions) -> Readout:
    reader = NumberReader(table, options)
    depths, layers = depths_and_layers(table, reader)
    layer_names = list(dict.fromkeys([*layers.texts, *(each.heading.layer for each in table.measures)]))
    control = np.zeros(len(table), bool)
    for column in table.role("purpose"):
        control |= column.each(lambda text: bool(QUALITY_CONTROL.search(text)))
    for column in table.role("site")[:1]:
        control |= column.each(lambda text: bool(re.fullmatch(r"(?:\w+ )?blank", text, re.IGNORECASE)))
    ignored: Counter[str] = Counter()
    blocks, skipped, series = [], [], list[Series]()
    for measure in table.measures:
        values, kinds, midpoints, units = _read_measure(table, measure, reader, ignored)
        _refuse_brackets(table, measure.value, kinds == Kind.TEXT)
        numbers, found = _series_of(table, measure, units)
        measured = np.where(kinds <= Kind.ESTIMATE, values, np.nan)
        for number in np.unique(numbers[runs_of_nines(measured)]):
            rows = np.flatnonzero(numbers == number)
            cold = _CAN_BE_COLD.search(f"{found[number].name} {parse_unit(found[number].unit).name}")
            kinds[rows[far_nines(measured[rows], can_be_cold=bool(cold))]] = Kind.MISSING_CODE
        nameless = np.array([not each.name for each in found])[numbers]
        usable = (kinds != Kind.EMPTY) & (kinds <= Kind.ND) & ~control & ~nameless
        rows, heading = np.flatnonzero(usable), measure.heading
        blocks.append(
            {
                "position": rows,
                "series": numbers[rows] + len(series),
                "depth": depths[rows] if heading.depth is None else np.full(len(rows), heading.depth),
                "layer": np.full(len(rows), layer_names.index(heading.layer))
                if heading.layer
                else layers.codes[rows],
                "value": values[rows],
                "kind": kinds[rows],
                "midpoint": midpoints[rows],
            }
        )
        if len(rows := np.flatnonzero(~usable & ((kinds != Kind.EMPTY) | control))):
            reasons = np.array([_REASONS.get(kind, "") for kind in Kind], dtype=object)[kinds[rows]]
            reasons[nameless[rows]] = "no variable named"
            reasons[control[rows]] = "quality-control sample"
            shown = [
                *table.role("purpose"),
                table.columns[measure.value],
                *(table.columns[i] for i in measure.qualifier),
            ]
            content = table.columns[measure.value].cells()[rows]
            detailed = (kinds[rows] == Kind.REJECTED) | control[rows] | (content == "")
            described = joined(
                [each.take(rows[detailed]) for each in shown], lambda *texts: ", ".join(filter(None, texts))
            )
            content[detailed] = described.cells()
            names = np.array([each.name for each in found], dtype=object)[numbers[rows]]
            skipped.append(
                pd.DataFrame({"position": rows, "column": names, "content": content, "reason": reasons})
            )
        series += found
    results = pd.DataFrame({name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})
    results["layer"] = pd.Categorical.from_codes(results["layer"], pd.Index(layer_names, dtype=object))
    notes = _in_stored_units(table, results, series) if table.layout.scales else []
    if ignored:
        counts = listing(f'"{text}" ({count:,})' for text, count in ignored.most_common())
        notes.append(f"Qualifiers with no known meaning, whose results are used as they stand: {counts}.")
    nothing = pd.DataFrame({"position": np.empty(0, int), "column": "", "content": "", "reason": ""})
    all_skipped = pd.concat(skipped, ignore_index=True) if skipped else nothing
    return Readout(
        results, series, all_skipped, depths, layers, "," if "," in reader.marks_used else ".", notes
    )
