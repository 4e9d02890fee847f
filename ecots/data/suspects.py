"""Values so far from all the others that they may be slips, such as a lost decimal point.

A real bloom looks the same, so they are never dropped. They are named, and analyses are
repeated without them.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.data.expressions import columns_in
from ecots.data.visits import Visits
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.phrases import MONTHS, listing
from ecots.results.labels import label
from ecots.results.notes import Note

if TYPE_CHECKING:
    from ecots.data.record import Record

_LEAST_VALUES, _TAIL = 10, 0.05
# A gap must be this many times the range of the middle nine tenths, and this many times its logarithm.
_RANGES, _LOG_RANGES = 2.5, 0.5
# A slipped decimal point is a factor of ten, and a wrong unit a factor of a thousand.
_LEAST_RISE, _LEAST_FALL = 3.5, 50.0


def far_from_the_rest(values: Floats) -> Bools:
    """Which of one site's values of one variable lie beyond a wide gap, on both a plain and a log scale.

    >>> values = np.array([8.2, 10.3, 11.5, 12.6, 19.0, 2466, 31.2, 43.1, 22.8, 14.9, 9.7, 17.5])
    >>> values[far_from_the_rest(values)].tolist(), bool(far_from_the_rest(np.minimum(values, 120)).any())
    ([2466.0], False)
    """
    ordered = np.sort(values[np.isfinite(values)])
    tail = math.ceil(_TAIL * len(ordered))
    if len(ordered) < _LEAST_VALUES or (spread := ordered[-1 - tail] - ordered[tail]) <= 0:
        return np.zeros(len(values), dtype=bool)
    positive = ordered[ordered.searchsorted(0, "right") :]
    inner = int(_TAIL * len(positive) + 1)
    ratio = positive[-1 - inner] / positive[inner] if len(positive) > 2 * inner else 1.0

    top = ordered[-1 - tail :]
    high = (top[1:] - top[:-1] > _RANGES * spread) & (
        top[1:] > max(_LEAST_RISE, ratio**_LOG_RANGES) * top[:-1]
    )
    bottom = ordered[: tail + 1]
    low = (bottom[1:] - bottom[:-1] > _RANGES * spread) & (bottom[:-1] < bottom[1:] / _LEAST_RISE)
    low |= (bottom[:-1] > 0) & (bottom[1:] > max(_LEAST_FALL, ratio) * bottom[:-1])
    if bottom[-1] > 0:  # an amount, which may stray a little below zero but not by a typical value
        low |= (bottom[:-1] < 0) & (bottom[1:].clip(max=0) - bottom[:-1] > ordered[len(ordered) // 2])
    suspect = values >= top[1:][high].min() if high.any() else np.zeros(len(values), dtype=bool)
    return np.asarray(suspect | (values <= bottom[:-1][low].max()) if low.any() else suspect)


def _as_measured(visits: Visits) -> Floats:
    """A series put under one detection limit hides its negative results."""
    return np.where((visits.upper < 0) & (visits.lower == visits.upper), visits.upper, visits.values)


def suspect_visits(visits: Visits) -> Bools:
    """Which of one site's visits are suspect. A result beyond a detection limit never is."""
    far = far_from_the_rest(_as_measured(visits))
    return np.asarray(far & (visits.lower == visits.upper)) if far.any() else far


def described(visits: Visits, unit: str = "", most: int = 3) -> str:
    """Such as "2466 µg/l on 15 July 2022"."""
    return listing((_one(visits, place, unit) for place in range(len(visits.values))), most=most)


def _one(visits: Visits, place: int, unit: str) -> str:
    day = pd.Timestamp(visits.dates[place])
    value = f"{_as_measured(visits)[place]:.6g} {unit}".strip()
    return f"{value} on {day.day} {MONTHS[day.month - 1]} {day.year}"


def suspects(record: "Record", variables: Collection[str]) -> Iterator[tuple[str, Visits, Ints]]:
    """Each variable that has suspects, with all its visits and the places of the suspect ones."""
    for name in dict.fromkeys(filter(None, map(record.column_called, variables))):
        if name not in record.variables:
            continue
        visits = record.visits(name)
        if record.sites.any():
            sites = record.sites[visits.rows]
            order = np.argsort(sites, kind="stable")
            groups = np.split(order, np.flatnonzero(np.diff(sites[order])) + 1)
            found = np.sort(np.concatenate([each[suspect_visits(visits.picked(each))] for each in groups]))
        else:
            found = np.flatnonzero(suspect_visits(visits))
        if len(found):
            yield name, visits, found


def with_suspects_noted(record: "Record") -> "Record":
    """The record with a note for each variable that has suspects now, in place of any earlier one."""
    notes = [note for note in record.notes if not (note.kind == "suspect" and note.noun == "value")]
    for name, visits, found in suspects(record, record.variables):
        places = record.frame["site"].to_numpy()[visits.rows[found]] if record.sites.any() else None
        listed = listing(
            (
                _one(visits, place, record.units.get(name, ""))
                + ("" if places is None else f" at {places[n]}")
                for n, place in enumerate(found.tolist())
            ),
            most=3,
        )
        wording = f"Check {{count}} of {label(name)}, used although far from all the rest: {listed}."
        notes.append(Note("suspect", wording, name, len(found), "value"))
    return record if tuple(notes) == record.notes else replace(record, notes=tuple(notes))


def without_suspects_in(record: "Record", expressions: Iterable[str]) -> "Record | None":
    """`without_suspects`, of every column that these expressions read."""
    return without_suspects(record, dict.fromkeys(name for text in expressions for name in columns_in(text)))


def without_suspects(record: "Record", variables: Collection[str]) -> "Record | None":
    """The same rows, as if the suspect visits of these variables had not been made; None if none is."""
    columns, reported = {}, dict(record.reported)
    for name, visits, found in suspects(record, variables):
        reported[name] = kept = visits.picked(np.delete(np.arange(len(visits.rows)), found))
        touched = np.isin(np.arange(len(record)), visits.rows[found])
        now = record.frame[name].to_numpy(float, na_value=np.nan)
        columns[name] = np.where(touched, kept.means(kept.values, len(record)), now)
    if not columns:
        return None
    return with_suspects_noted(replace(record, frame=record.frame.assign(**columns), reported=reported))
