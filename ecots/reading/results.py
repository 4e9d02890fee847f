"""One table's cells as results: a value, a sign and a unit each, or a reason why not."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ecots.data.sites import key
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.phrases import listing
from ecots.reading.files.cells import Column, Texts, combinations, joined
from ecots.reading.options import ReadOptions
from ecots.reading.places import depths_and_layers
from ecots.reading.schema.dating import DatedTable
from ecots.reading.schema.measures import Measure
from ecots.reading.schema.names import QUALITY_CONTROL
from ecots.reading.schema.numbers import Kind, blank_if_missing, far_nines, is_missing, runs_of_nines
from ecots.reading.schema.units import parse_unit
from ecots.reading.values import NumberReader, Values, read_values
from ecots.results.notes import Note

MARKED_MISSING = "marked as missing"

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
    """`results` has position (among the table's rows), series, depth, layer, value, kind and margin.

    A non-detect with no limit has no value yet. `skipped` has position, column, content and reason.
    """

    results: pd.DataFrame
    series: list[Series]
    skipped: pd.DataFrame
    depths: Floats
    layers: Column
    decimal: str
    notes: list[Note]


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


def _in_stored_units(table: DatedTable, results: pd.DataFrame, series: list[Series]) -> list[Note]:
    """Apply an archive's fixed scales and units to `results` and `series`."""
    scales = [table.layout.scales.get(key(each.name), (1, each.unit)) for each in series]
    divisors = np.array([round(1 / size) for size, _ in scales])[results["series"]]
    tenths = list(
        dict.fromkeys(each.name for each, (size, _) in zip(series, scales, strict=True) if size != 1)
    )
    if tenths and not _is_in_tenths(
        table, results["value"].to_numpy()[divisors != 1], list(map(key, tenths))
    ):
        wording = f"{table.sheet.place} is not in GHCN's tenths, so its values are taken as they stand."
        return [Note("assumed", wording, count=len(results))]
    results["value"] /= divisors
    series[:] = [each._replace(unit=unit) for each, (_, unit) in zip(series, scales, strict=True)]
    note = Note("converted", f"Converted from tenths: {listing(tenths)}.", count=int((divisors != 1).sum()))
    return [note] if tenths else []


def _is_quality_control(table: DatedTable) -> Bools:
    control = np.zeros(len(table), bool)
    for column in table.role("purpose"):
        control |= column.each(lambda text: bool(QUALITY_CONTROL.search(text)))
    for column in table.role("site")[:1]:
        control |= column.each(lambda text: bool(re.fullmatch(r"(?:\w+ )?blank", text, re.IGNORECASE)))
    return control


def _mark_nines(read: Values, numbers: Ints, series: list[Series]) -> None:
    measured = np.where(read.kinds <= Kind.ESTIMATE, read.values, np.nan)
    for number in np.unique(numbers[runs_of_nines(measured)]):
        rows = np.flatnonzero(numbers == number)
        cold = _CAN_BE_COLD.search(f"{series[number].name} {parse_unit(series[number].unit).name}")
        read.kinds[rows[far_nines(measured[rows], can_be_cold=bool(cold))]] = Kind.MISSING_CODE


def _skipped(
    table: DatedTable, measure: Measure, rows: Ints, kinds: Ints, names: Texts, control: Bools
) -> dict[str, Any]:
    """For the cells at `rows`, what they held and why they gave no result."""
    reasons = np.array([_REASONS.get(kind, "") for kind in Kind], dtype=object)[kinds]
    reasons[names == ""], reasons[control] = "no variable named", "quality-control sample"
    column = table.columns[measure.value]
    content = column.texts[column.codes[rows]]
    if (detailed := (kinds == Kind.REJECTED) | control | (content == "")).any():
        shown = [*table.role("purpose"), column, *(table.columns[index] for index in measure.qualifier)]
        shown = [each.take(rows[detailed]) for each in shown]
        content[detailed] = joined(shown, lambda *texts: ", ".join(filter(None, texts))).cells()
    return {"position": rows, "column": names, "content": content, "reason": reasons}


def _frame(blocks: list[dict[str, Any]]) -> pd.DataFrame:
    if len(blocks) > 1:
        blocks = [{name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}]
    return pd.DataFrame(blocks[0], copy=False)


def read_results(table: DatedTable, options: ReadOptions) -> Readout:
    reader, control = NumberReader(table, options), _is_quality_control(table)
    depths, layers = depths_and_layers(table, reader)
    layer_names = list(dict.fromkeys([*layers.texts, *(each.heading.layer for each in table.measures)]))
    ignored: Counter[str] = Counter()
    blocks, skipped, series = [], [], list[Series]()
    for measure in table.measures:
        read = read_values(table, measure, reader, ignored)
        numbers, found = _series_of(table, measure, read.units)
        _mark_nines(read, numbers, found)
        names, filled = np.array([each.name for each in found], dtype=object), read.kinds != Kind.EMPTY
        usable = filled & (read.kinds <= Kind.ND) & ~control & (names != "")[numbers]
        rows, depth, layer = np.flatnonzero(usable), measure.heading.depth, measure.heading.layer
        blocks.append(
            {
                "position": rows,
                "series": numbers[rows] + len(series),
                "depth": depths[rows] if depth is None else np.full(len(rows), depth),
                "layer": np.full(len(rows), layer_names.index(layer)) if layer else layers.codes[rows],
                "value": read.values[rows],
                "kind": read.kinds[rows],
                "margin": read.margins[rows],
            }
        )
        rows = np.flatnonzero(~usable & (filled | (control & ("variable" in table.roles))))
        skipped.append(_skipped(table, measure, rows, read.kinds[rows], names[numbers[rows]], control[rows]))
        series += found
    results = _frame(blocks)
    results["layer"] = pd.Categorical.from_codes(results["layer"], pd.Index(layer_names, dtype=object))
    notes = _in_stored_units(table, results, series) if table.layout.scales else []
    if ignored:
        counts = listing(f'"{text}" ({count:,})' for text, count in ignored.most_common())
        wording = f"Qualifiers with no known meaning, whose results are used as they stand: {counts}."
        notes.append(Note("caution", wording, count=ignored.total()))
    decimal = "," if "," in reader.marks_used else "."
    return Readout(results, series, _frame(skipped), depths, layers, decimal, notes)
