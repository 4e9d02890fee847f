"""One table's cells as results: a value, a sign and a unit each, or a reason why not."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ecots.data.sites import key
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.reading.agencies import ghcn
from ecots.reading.files.cells import Column, Texts, combinations, joined
from ecots.reading.flags import Marks
from ecots.reading.options import ReadOptions
from ecots.reading.places import depths_and_layers
from ecots.reading.quantities import can_be_cold, statistic_of
from ecots.reading.schema.dating import DatedTable
from ecots.reading.schema.headers import parse_heading
from ecots.reading.schema.measures import Measure
from ecots.reading.schema.names import QUALITY_CONTROL
from ecots.reading.schema.numbers import Kind, blank_if_missing, far_nines, is_missing, runs_of_nines
from ecots.reading.schema.units import parse_unit
from ecots.reading.selection import note_on
from ecots.reading.values import NumberReader, Values, read_values
from ecots.results.notes import Note

MARKED_MISSING = "marked as missing"

_TRACE = re.compile(r"tr?\.?|traces?|ip", re.IGNORECASE)
_ZERO_IS_BELOW = re.compile(r"(?<![\d.,])0 ?(?:= ?)?(?:< ?[a-z]|below|not detected|nd\b|bdl)", re.IGNORECASE)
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
    about: str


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
    marks: list[Marks]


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
        medium, unit = text("medium", row, ordinary="surfacewater"), blank_if_missing(units[row])
        if names and not unit and not table.layout.name:
            name, unit = attrgetter("name", "unit")(parse_heading(name))
        about = measure.heading.about or table.layout.about.get(key(name), "")
        series.append(Series(name, heading, code, text("fraction", row), medium, unit, about))
    return numbers, series


def _ghcn_units(table: DatedTable, stored: pd.DataFrame, is_declared: bool) -> Mapping[str, str]:
    """GHCN's exports have the same columns in tenths, in metric units, and in whole °F and inches."""
    heat, water = (stored[stored["unit"] == unit] for unit in ("0.1 °C", "0.1 mm"))
    if (heat["value"] % 1).any():
        return ghcn.METRIC
    if (stored["value"] % 1).any():
        return (
            ghcn.CUSTOMARY if len(heat) or (water["value"].round(1) != water["value"]).any() else ghcn.METRIC
        )
    by_day = heat.groupby("position")["value"]
    ranges = (by_day.max() - by_day.min())[by_day.size() > 1]
    is_plain = len(ranges) > 0
    # No day's range is usually 45 °F, or under 3 °C.
    if (
        water["value"].any()
        or not len(heat)
        or heat["value"].abs().max() > 135
        or (is_plain and ranges.median() >= 45)
    ):
        return {}
    if is_declared or (is_plain and ranges.median() <= 30):
        return ghcn.CUSTOMARY
    name = heat["name"].iloc[0]
    raise EcotsError(
        f'{table.sheet.place}: "{name}" could be in °F or in tenths of °C. Set units, as in '
        f'--units "{name}=°F" or "{name}=0.1 °C".'
    )


def _with_stored_units(
    table: DatedTable, results: pd.DataFrame, series: list[Series], options: ReadOptions
) -> list[Series]:
    """Give each series the unit that its archive fixes. Values with decimals are no longer in tenths."""
    declared = set(map(key, options.declared("units")))
    units = [each.unit or table.layout.units.get(key(each.name), "") for each in series]
    by_series = pd.DataFrame({"name": [each.name for each in series], "unit": units})
    stored = by_series.iloc[results["series"]].assign(
        value=results["value"].array, position=results["position"].array
    )
    if table.layout is ghcn.DAILY:
        actual = _ghcn_units(table, stored, bool(declared))
        units = [actual.get(unit, unit) for unit in units]
    else:
        has_decimals = set(stored.index[stored["value"] % 1 > 0])
        units = [
            parse_unit(unit).whole or unit if n in has_decimals else unit for n, unit in enumerate(units)
        ]
    return [
        each._replace(unit="" if key(each.name) in declared else u)
        for each, u in zip(series, units, strict=True)
    ]


def _marks_dry_days(rain: Floats) -> bool:
    """Gaps come in long spells, and leave the dry days as zeros. A -1 that does neither means no rain."""
    marked = rain == -1
    spells = np.count_nonzero(marked[1:] & ~marked[:-1])
    return bool(spells >= 10 and (rain == 0).sum() < marked.sum() < 20 * spells)


def _zero_traces(
    table: DatedTable, measure: Measure, read: Values, numbers: Ints, series: list[Series]
) -> list[Note]:
    """Too little rain to measure is none, however it is written; so is a trace of anything often zero."""
    words = table.columns[measure.value].take(np.flatnonzero(np.isnan(read.values)))
    notes, has_words = [], any(map(_TRACE.fullmatch, words.texts))
    for number, each in enumerate(series):
        is_coded = bool(re.search(r"-1 \w+ <", each.about))
        is_total = is_coded or statistic_of(each.name, each.about, each.unit) == "sum"
        is_coded = is_coded or (is_total and _marks_dry_days(read.values[numbers == number]))
        if not is_total and not (has_words and (read.values[numbers == number] == 0).mean() > 0.2):
            continue
        traces = (is_total & (read.kinds == Kind.BELOW)) | (is_coded & (read.values == -1))
        for index in (measure.value, *measure.qualifier):
            traces |= table.columns[index].each(_TRACE.fullmatch) & np.isnan(read.values)
        if (traces := traces & (numbers == number)).any():
            read.values[traces], read.kinds[traces] = 0, Kind.NUMBER
            notes.append(note_on(each.name, "substituted", traces.sum(), "taken as zero", "trace"))
    return notes


def _zeros_said_to_be_nondetects(measure: Measure, read: Values, options: ReadOptions) -> list[Note]:
    heading = measure.heading
    if not _ZERO_IS_BELOW.search(f"{heading.text} {heading.about}") or not (
        count := (read.values == 0).sum()
    ):
        return []
    if key(heading.name) in map(key, options.declared("zero_limits")):
        return []
    fate = "used as zero, though its heading says that 0 is a non-detect. Give the limit with zero_limits"
    return [note_on(heading.name, "suspect", count, fate)]


def _is_quality_control(table: DatedTable) -> Bools:
    control = np.zeros(len(table), bool)
    for column in table.role("purpose"):
        control |= column.each(lambda text: bool(QUALITY_CONTROL.search(text)))
    for column in table.role("site")[:1]:
        control |= column.each(lambda text: bool(re.fullmatch(r"(?:\w+ )?blank", text, re.IGNORECASE)))
    return control


def _off_the_compass(degrees: Floats) -> Bools:
    """One or two whole numbers outside 0 to 360, such as -1 or 990, stand for a calm or a gap."""
    outside = (degrees < 0) | (degrees > 360)
    codes = np.unique(degrees[outside])
    # Other directions run from -180, where -90 is west.
    is_coded = len(codes) <= 2 and not (codes % 1).any() and (degrees[~outside] > 180).any()
    return np.asarray(outside & is_coded)


def _mark_missing_codes(measured: list[tuple[Values, Ints, list[Series]]]) -> None:
    """A variable's own values show its codes. One that several show holds if it is the only negative."""
    doubtful, found = [], Counter[float]()
    for read, numbers, series in measured:
        values = np.where(read.kinds <= Kind.ESTIMATE, read.values, np.nan)
        for number, each in enumerate(series):
            if statistic_of(each.name, each.about, each.unit) == "direction":
                rows = np.flatnonzero(numbers == number)
                read.kinds[rows[_off_the_compass(values[rows])]] = Kind.MISSING_CODE
        odd = np.flatnonzero((values < 0) | (values >= 99))
        for number in np.unique(numbers[odd[(values[odd] < 0) | runs_of_nines(values[odd])]]):
            rows = np.flatnonzero(numbers == number)
            is_cold = can_be_cold(series[number].name, series[number].unit)
            is_code = far_nines(own := values[rows], is_cold)
            read.kinds[rows[is_code]] = Kind.MISSING_CODE
            found.update(np.unique(own[is_code]).tolist())
            negative = np.unique(own[(own < 0) & ~is_code])
            if len(negative) == 1 and (not is_cold or (own < 0).mean() > 0.5):
                doubtful.append((read, rows[own == negative[0]], negative[0]))
    for read, rows, code in doubtful:
        if found[code] >= 2:
            read.kinds[rows] = Kind.MISSING_CODE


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
    notes: list[Note] = []
    depths, layers = depths_and_layers(table, reader, notes)
    layer_names = list(dict.fromkeys([*layers.texts, *(each.heading.layer for each in table.measures)]))
    blocks, skipped, series = [], [], list[Series]()
    # By column of flags, and whether it is named as one: its unknown codes, and the results that have them.
    unknown: dict[tuple[int, bool], tuple[Column, list[Ints]]] = {}
    before = 0
    measured = []
    for measure in table.measures:
        read = read_values(table, measure, reader)
        numbers, found = _series_of(table, measure, read.units)
        notes += _zero_traces(table, measure, read, numbers, found)
        notes += _zeros_said_to_be_nondetects(measure, read, options)
        measured.append((read, numbers, found))
    _mark_missing_codes(measured)
    for measure, (read, numbers, found) in zip(table.measures, measured, strict=True):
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
        for index, codes in read.unknown.items():
            if any(codes.texts) and len(marked := np.flatnonzero(codes.each(bool)[rows])):
                unknown.setdefault((index, index not in measure.beside), (codes, []))[1].append(
                    before + marked
                )
        before += len(rows)
        rows = np.flatnonzero(~usable & (filled | (control & ("variable" in table.roles))))
        skipped.append(_skipped(table, measure, rows, read.kinds[rows], names[numbers[rows]], control[rows]))
        series += found
    results = _frame(blocks)
    results["layer"] = pd.Categorical.from_codes(results["layer"], pd.Index(layer_names, dtype=object))
    marks = []
    for (index, is_flags), (codes, parts) in unknown.items():
        marked, name = np.concatenate(parts), table.headings[index].text
        # Codes on a few rows, beside a column of results, are flags whatever they are called.
        is_counted = is_flags or table.columns[index].each(is_missing).mean() > 0.5
        codes = codes.take(results["position"].to_numpy()[marked])
        marks.append(Marks(table.sheet.place, name, is_flags, bool(is_counted), marked, codes))
    if table.layout.units:
        series = _with_stored_units(table, results, series, options)
    decimal = "," if "," in reader.marks_used else "."
    return Readout(results, series, _frame(skipped), depths, layers, decimal, notes, marks)
