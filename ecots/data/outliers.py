"""Values so far from all the others that they may be slips, such as a lost decimal point.

A real bloom looks the same, so they are never dropped. They are named, and analyses are
repeated without them.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ecots.data.visits import Visits
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.phrases import MONTHS, listing
from ecots.results.labels import label
from ecots.results.notes import Note
from ecots.tuning import suspects as tuning
from ecots.wording.numbers import exact


def far_from_the_rest(values: Floats) -> Bools:
    """Which of one site's values of one variable lie beyond a wide gap, on both a plain and a log scale.

    >>> values = np.array([8.2, 10.3, 11.5, 12.6, 19.0, 2466, 31.2, 43.1, 22.8, 14.9, 9.7, 17.5])
    >>> values[far_from_the_rest(values)].tolist(), bool(far_from_the_rest(np.minimum(values, 120)).any())
    ([2466.0], False)
    """
    ordered = np.sort(values[np.isfinite(values)])
    tail = math.ceil(tuning.TAIL * len(ordered))
    if len(ordered) < tuning.LEAST_VALUES or (spread := ordered[-1 - tail] - ordered[tail]) <= 0:
        return np.zeros(len(values), dtype=bool)
    positive = ordered[ordered.searchsorted(0, "right") :]
    inner = int(tuning.TAIL * len(positive) + 1)
    ratio = positive[-1 - inner] / positive[inner] if len(positive) > 2 * inner else 1.0

    top = ordered[-1 - tail :]
    high = (top[1:] - top[:-1] > tuning.RANGES * spread) & (
        top[1:] > max(tuning.LEAST_RISE, ratio**tuning.LOG_RANGES) * top[:-1]
    )
    bottom = ordered[: tail + 1]
    low = (bottom[1:] - bottom[:-1] > tuning.RANGES * spread) & (bottom[:-1] < bottom[1:] / tuning.LEAST_RISE)
    low |= (bottom[:-1] > 0) & (bottom[1:] > max(tuning.LEAST_FALL, ratio) * bottom[:-1])
    if bottom[-1] > 0:  # an amount, which may stray a little below zero but not by a typical value
        low |= (bottom[:-1] < 0) & (bottom[1:].clip(max=0) - bottom[:-1] > ordered[len(ordered) // 2])
    suspect = values >= top[1:][high].min() if high.any() else np.zeros(len(values), dtype=bool)
    return suspect | (values <= bottom[:-1][low].max()) if low.any() else suspect


def _as_measured(visits: Visits) -> Floats:
    """A series put under one detection limit hides its negative results."""
    return np.where((visits.upper < 0) & (visits.lower == visits.upper), visits.upper, visits.values)


def suspect_visits(visits: Visits) -> Bools:
    """Which of one site's visits are suspect. A result beyond a detection limit never is."""
    far = far_from_the_rest(_as_measured(visits))
    return np.asarray(far & (visits.lower == visits.upper)) if far.any() else far


def described(visits: Visits, unit: str = "", most: int = 3) -> str:
    """Such as "2,466 µg/l on 15 July 2022"."""
    return listing((_one(visits, place, unit) for place in range(len(visits.values))), most=most)


def _one(visits: Visits, place: int, unit: str) -> str:
    day = pd.Timestamp(visits.dates[place])
    value = f"{exact(_as_measured(visits)[place])} {unit}".strip()
    return f"{value} on {day.day} {MONTHS[day.month - 1]} {day.year}"


def suspect_places(visits: Visits, sites: Ints) -> Ints:
    """The places of the suspect visits, judged site by site. `sites` numbers the site of each visit."""
    order = np.argsort(sites, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(sites[order])) + 1)
    return np.sort(np.concatenate([each[suspect_visits(visits.picked(each))] for each in groups]))


def suspect_note(name: str, suspects: Visits, unit: str, sites: Sequence[str] = ()) -> Note:
    """`sites` names the site of each visit, where there are several."""
    count = len(suspects.values)
    each = (_one(suspects, n, unit) + (f" at {sites[n]}" if sites else "") for n in range(count))
    wording = (
        f"Check {{count}} of {label(name)}, used although far from all the rest: {listing(each, most=3)}."
    )
    return Note("suspect", wording, name, count, "value")
