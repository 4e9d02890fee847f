"""The level of a driver that meets a target, as a finding."""

import numpy as np

from ecots.models.natural import OwnUnits
from ecots.options import check_between
from ecots.wording.between_years import Target
from ecots.wording.finding import Finding

# A level that lies this many ranges beyond the record says only that there is none near it.
_FAR = 10


def target_on_scale(units: OwnUnits, target: float) -> float:
    """A target for the response, which must be above zero if that is logged."""
    check_between("target", target, -np.inf if np.isfinite(units.on_scale(-1)) else 0)
    return units.on_scale(target)


def _reach(units: OwnUnits, lowest: float, highest: float) -> tuple[float, float]:
    """The least and the greatest level that are worth quoting."""
    reach = _FAR * (highest - lowest)
    return lowest / _FAR if units.is_log or not units.floor else lowest - reach, highest + reach


def is_far(units: OwnUnits, value: float, lowest: float, highest: float) -> bool:
    least, greatest = _reach(units, lowest, highest)
    return not least <= value <= greatest


def range_of(units: OwnUnits, lower: float, upper: float, lowest: float, highest: float) -> Finding:
    """An interval, as far as it says anything beside the `lowest` and `highest` levels seen."""
    least, greatest = _reach(units, lowest, highest)
    kinds = Target.OPEN, Target.AT_MOST, Target.AT_LEAST, Target.BETWEEN
    return units.finding(kinds[2 * (lower >= least) + (upper <= greatest)], lower=lower, upper=upper)


def needed(
    units: OwnUnits, goal: Finding, value: float, ends: Finding, lowest: float, highest: float
) -> Finding:
    """With a caution if no year has had such a `value`."""
    seen = np.clip(value, lowest, highest)
    kind = Target.FAR if is_far(units, value, lowest, highest) else Target.NEEDS
    found = units.finding(kind, goal=goal, value=value, side=value - seen, range=ends)
    if seen == value:
        return found
    outside = units.finding(Target.OUTSIDE, side=value - seen, seen=seen)
    return found.then(outside, Target.IMPOSSIBLE() if value < 0 <= lowest else None)
