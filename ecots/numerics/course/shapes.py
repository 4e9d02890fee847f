"""The shapes that a change of level may take, with their prior probabilities.

Every shape is made of ramps. A ramp is 0 up to the year at one place in the record, 1 from the year at a
later place, and straight in between. So a step joins two neighbouring places, and a line the first and the
last.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import ramp
from ecots.tuning import course as tuning

LINE, STEP, TRANSITION, RETURN = range(4)
Ramp = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Shapes:
    """Each shape is its ramp `out`, less its ramp `back` if it is a rise and a recovery.

    The ramps are rows of two places, which count the years that have a level. `back` is (0, 0) for none.
    """

    out: Ints
    back: Ints
    kinds: Ints
    priors: Floats

    def columns(self, times: Ints, years: Ints) -> Floats:
        """Times by shapes, for a record of these `years`."""
        columns, returns = ramp_columns(times, years[self.out]), self.kinds == RETURN
        columns[:, returns] -= ramp_columns(times, years[self.back[returns]])
        return columns

    def ramps(self, shape: int) -> list[Ramp]:
        ramps = (self.out[shape], self.back[shape])[: 1 + (self.kinds[shape] == RETURN)]
        return [(int(first), int(last)) for first, last in ramps]

    def beside(self, known: list[Ramp]) -> Floats:
        """The priors of a further change, which are 0 for a shape that cannot stand beside the known ones."""
        line, allowed = self.ramps(0)[0], np.ones(len(self.kinds), dtype=bool)
        for other in known:
            allowed &= _compatible(self.out, other, line)
            allowed &= (self.kinds != RETURN) | _compatible(self.back, other, line)
        return self.priors * allowed


def _compatible(ramps: Ints, other: Ramp, line: Ramp) -> Bools:
    """Two changes follow each other, with a supported level between. Only a brief one may sit on a line."""
    first, last = ramps.T
    if other == line:
        return np.asarray(last - first <= tuning.SUPPORT)
    apart = (last <= other[0]) | (first >= other[1])
    reach = np.maximum(last, other[1]) - np.minimum(first, other[0])
    return np.where(
        last - first == line[1], other[1] - other[0] <= tuning.SUPPORT, apart & (reach > tuning.SUPPORT)
    )


def ramp_columns(times: Floats | Ints, ends: Floats | Ints) -> Floats:
    """The share of each ramp that is complete at each time. `ends` has a row of two times for each.

    >>> ramp_columns(np.arange(2000, 2005), np.array([[2001, 2003]])).ravel().tolist()
    [0.0, 0.0, 0.5, 1.0, 1.0]
    """
    first, last = np.reshape(ends, (-1, 2)).T
    return ramp(times[:, None], (first + last) / 2, last - first)


@lru_cache(maxsize=256)
def shapes_for(count: int, *, dating: bool = False) -> Shapes:
    """The shapes of a record of `count` years.

    A test needs only a few transitions, since their neighbours fit nearly as well. `dating` a change takes
    many, and no returns.
    """
    knots = np.unique(
        np.linspace(0, count - 1, tuning.DATED_KNOTS if dating else tuning.TESTED_KNOTS).round()
    ).astype(int)
    line, none = (0, count - 1), (0, 0)
    steps = [(place, place + 1) for place in range(count - 1)]
    transitions = [(a, b) for a, b in combinations(knots.tolist(), 2) if 1 < b - a < count - 1]
    found = [(line, none, LINE)]
    for kind, ramps in (STEP, steps), (TRANSITION, transitions):
        found += [
            ((a, b), none, kind) for a, b in ramps if b >= tuning.SUPPORT and count - 1 - a >= tuning.SUPPORT
        ]
    for a, b in () if dating else combinations(knots.tolist(), 2):
        if b - a > tuning.SUPPORT:
            peak, third = (a + b) // 2, (b - a) // 3
            returns = {(peak, peak), (a + 1, b - 1), (a + third, a + third), (b - third, b - third)}
            found += [
                ((a, up), (down, b), RETURN) for up, down in sorted(returns) if up > 1 and down < count - 2
            ]
    out, back, kinds = (np.array(each) for each in zip(*found, strict=True))
    # Every transition that began before the record, or will end after it, looks like one that touches its
    # end.
    weights = 1 + (kinds == TRANSITION) * ((out[:, 0] == 0) | (out[:, 1] == count - 1)) * (not dating)
    priors = np.take(tuning.SHAPE_PRIORS, kinds) * weights / np.bincount(kinds, weights)[kinds]
    return Shapes(out, back, kinds, priors / priors.sum())
