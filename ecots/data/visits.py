"""What stands behind a table's means: each visit's result, and the bounds that it is known to lie within."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.data.sites import site_and_step
from ecots.numerics.arrays import Bools, Dates, Floats, Ints, group_means

# Beside a variable, these columns give each row's share of results below a limit, and above one.
CENSORED_SUFFIX, EXCEEDS_SUFFIX = "_censored", "_exceeds"
SHARE_SUFFIXES = (CENSORED_SUFFIX, EXCEEDS_SUFFIX)


def floor_below(limits: Floats) -> Floats:
    """The least that a result below each limit can be: zero for an amount, and otherwise unbounded."""
    return np.where(limits > 0, 0.0, -np.inf)


@dataclass(frozen=True, eq=False)
class Visits:
    """One variable's visits, in the order of the `rows` that they were averaged into.

    `lower` and `upper` are as reported, each at its own limit: equal for a measurement, 0 and 2 for "<2", 40
    and infinity for ">40". `values` holds the number that stands for the visit in means.
    """

    rows: Ints
    dates: Dates
    values: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def shown(cls, values: Floats, dates: Dates, below: Floats, above: Floats) -> "Visits":
        """One visit a row, from no more than a table shows: means, and the shares beyond a limit.

        A row of nothing but non-detects holds half its limit. A mixed row borrows the limit of the nearest
        such rows, though its mean, with every detect at or above the limit, also caps it.
        """
        rows = np.flatnonzero(~np.isnan(values))
        values, below = values[rows], np.clip(np.nan_to_num(below[rows]), 0, 1)
        lower = upper = values
        if below.any():
            whole, halves, days = below >= 1, np.abs(values) / (2 - below), dates[rows].astype(float)
            known = np.flatnonzero(whole)[np.argsort(days[whole])]
            nearby = np.interp(days, days[known], halves[known]) if whole.any() else halves[below > 0].min()
            margin = below * np.where(whole, halves, np.minimum(halves, nearby))
            lower = np.where(whole, floor_below(values), values - margin)
            upper = np.where(whole & (values <= 0), values, values + margin)
        return cls(rows, dates[rows], values, lower, np.where(above[rows] > 0, np.inf, upper))

    @classmethod
    def joined(cls, parts: list["Visits"]) -> "Visits":
        together = cls(
            *(np.concatenate(arrays) for arrays in zip(*(vars(p).values() for p in parts), strict=True))
        )
        return together.picked(np.argsort(together.rows, kind="stable"))

    def picked(self, chosen: np.ndarray, rows: Ints | None = None) -> "Visits":
        """Some of the visits, as those of other `rows` if any are given."""
        rows = self.rows[chosen] if rows is None else rows
        return Visits(rows, self.dates[chosen], self.values[chosen], self.lower[chosen], self.upper[chosen])

    def take(self, rows: Ints) -> "Visits":
        """The visits of a table whose row i is this one's `rows[i]`. A row of -1 has none."""
        starts = np.searchsorted(self.rows, rows)
        counts = np.searchsorted(self.rows, rows, "right") - starts
        chosen = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return self.picked(chosen, np.repeat(np.arange(len(rows)), counts))

    def averaged_into(self, new_rows: Ints) -> "Visits":
        """The visits when row i goes into `new_rows[i]`. Those of one day become one."""
        rows = new_rows[self.rows]
        _, first, group = np.unique(site_and_step(rows, self.dates.astype(np.int64)), True, True)
        if len(first) == len(rows):
            return self.picked(first, rows[first])
        means = pd.DataFrame({"v": self.values, "l": self.lower, "u": self.upper}).groupby(group).mean()
        return Visits(rows[first], self.dates[first], *means.to_numpy().T)

    def at_own_limits(self) -> "Visits":
        """With each value midway between its own bounds, or at the only one that it has."""
        ends = np.where(
            np.isinf([self.lower, self.upper]), [self.upper, self.lower], [self.lower, self.upper]
        )
        return replace(self, values=np.where(np.isfinite(ends[0]), (ends[0] + ends[1]) / 2, self.values))

    @property
    def is_below(self) -> Bools:
        return np.asarray((self.lower < self.upper) & (self.lower == floor_below(self.upper)))

    def censored_at(self, limit: float) -> "Visits":
        """With every result under the limit, such as a zero, made a non-detect at it."""
        under = self.upper < limit
        parts = (limit / 2, self.values), (0.0, self.lower), (limit, self.upper)
        return Visits(self.rows, self.dates, *(np.where(under, new, old) for new, old in parts))

    def counts(self, length: int) -> Ints:
        return np.bincount(self.rows, minlength=length)

    def means(self, values: Floats, length: int) -> Floats:
        """Each row's mean of a number that is given for each visit; NaN where there was none."""
        return group_means(self.rows, values, length)
