"""What kind of quantity a variable is, and how the readings of one day become one."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from ecots.numerics.arrays import Floats, Ints
from ecots.reading.schema.columns import combinations
from ecots.reading.schema.units import parse_unit
from ecots.reading.selection import SAMPLE, codes_of, groups_of, note_on, notes_on
from ecots.results.notes import Note
from ecots.variables import stems, words_of

Statistic = Literal["mean", "sum", "last", "max", "min", "direction"]

_TOTAL, _DIRECTION = stems("total"), stems("direction")
_OF_A_TOTAL = re.compile(r"tot(?:al)?|sum|amount|hourly|daily|mm|in(?:ch(?:es)?)?|depth|duration|\d+|liquid")
_NO_TOTAL = re.compile(r"rate|intensit\w+|prob\w*|\d\d? ?h(?:rs?|ours?)?|level|storage")
_RUNNING = re.compile(r"(?:ac)?cum\w*|since|today|ytd|storm|season")
_EXTREMES: dict[Statistic, re.Pattern[str]] = {
    "max": re.compile(r"[a-z]{0,4}max|max(?:im\w+|t\w{0,4})|tx|gusts?|peak|highest"),
    "min": re.compile(r"(?:t[a-z]{0,2}|tair|temp|rh|hr|do)?min|min(?:im\w+|t|temp)|lowest"),
}
_FATES = {"sum": "summed", "last": "of a running total reduced to the last"}
_CAN_BE_COLD = re.compile(r"temp|°|^t(?:[gnx]|air|max|min|avg|mean)?\b|air|dew|value|l[aä]mp", re.IGNORECASE)


def can_be_cold(name: str, unit: str) -> bool:
    return bool(_CAN_BE_COLD.search(f"{name} {parse_unit(unit).name}"))


def statistic_of(name: str, about: str, unit: str) -> Statistic:
    """How a day's readings combine.

    >>> [statistic_of(name, "", unit) for name, unit in (("rain", "mm"), ("rain", "mm/h"), ("rain_pH", ""))]
    ['sum', 'mean', 'mean']
    """
    own, family = words_of(name), parse_unit(unit).family
    words = [*own, *words_of(about)[:8]]

    def has(pattern: re.Pattern[str], among: list[str] = words) -> bool:
        return any(map(pattern.fullmatch, among))

    if (
        has(_DIRECTION)
        and (family == "angle" or not parse_unit(unit).known)
        and not {"sd", "std", "stdev", "sigma"} & {*words}
    ):
        return "direction"
    # After a number, "min" means minutes.
    named = [word for before, word in zip(["", *words], words, strict=False) if not before.isdigit()]
    if extreme := next((statistic for statistic, pattern in _EXTREMES.items() if has(pattern, named)), None):
        return extreme
    is_plain = bool(about) or all(_TOTAL.fullmatch(word) or _OF_A_TOTAL.fullmatch(word) for word in own)
    is_amount = family in ("length", "hours", "min", "s") or (not unit and is_plain)
    if has(_TOTAL) and is_amount and not has(_NO_TOTAL, [word for word in own if word != "1h"]):
        return "last" if has(_RUNNING, own) else "sum"
    return "mean"


def readings(results: pd.DataFrame) -> tuple[Ints, pd.Series]:
    """Each result's day, as a number; and the mean for each day and time."""
    days = groups_of(results, *SAMPLE)
    return days, results["value"].groupby([days, results["seconds"].to_numpy()]).mean()


def within_days(results: pd.DataFrame, statistics: Sequence[Statistic], notes: list[Note]) -> pd.DataFrame:
    """Give each reading of a total or an extreme its day's figure, so that averaging keeps it."""
    if not results["seconds"].any():
        return results
    days, examples = combinations(*codes_of(results, *SAMPLE))
    if len(examples) == len(results):
        return results
    counts, firsts = pd.Series(np.bincount(days)), results.iloc[examples]
    usual = counts.groupby(codes_of(firsts, "point", "variable")).transform("median")
    is_part = (usual >= 4) & (counts < 0.75 * usual)
    notes += notes_on(firsts, is_part, "caution", "with under three quarters of the usual readings", "day")
    values, variables = results["value"].to_numpy().copy(), results["variable"].cat.codes.to_numpy()
    for code, statistic in enumerate(statistics):
        if statistic in ("mean", "direction"):
            continue
        rows = np.flatnonzero(variables == code)
        own, times = readings(results.iloc[rows])
        daily = times.groupby(level=0).agg(statistic).round(10)
        if len(daily) < len(times):
            values[rows] = daily.reindex(own)
            fate = _FATES.get(statistic, f"reduced to the {statistic}imum")
            name = results["variable"].cat.categories[code]
            notes.append(note_on(name, "averaged", len(times), f"{fate} within each day", "reading"))
    return results.assign(value=values)


def mean_direction(sines: Floats, cosines: Floats) -> Floats:
    """Degrees from north, from the means of the sine and the cosine."""
    return np.degrees(np.arctan2(sines, cosines)).round(8) % 360
