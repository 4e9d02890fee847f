"""One course for a series: whether it changed, when, and from what level to what.

    level[year] = mean + sum over changes of size x ramp(year) + AR(1) noise

The test weighs every shape against a flat lake. The likeliest shape then starts the description, further
changes join it while each is clear, and each is dated given the others (Bai 1997).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.course.evidence import Evidence, Noise, cut_offs, p_value
from ecots.numerics.course.series import YearlySeries, robust_spread
from ecots.numerics.course.shapes import LINE, RETURN, STEP, Ramp, Shapes, ramp_columns, shapes_for
from ecots.numerics.distributions import TMixture
from ecots.numerics.yearly import YearlyRegression
from ecots.tuning import course as tuning

MOST_CHANGES = 6
# A series is described if its p-value is under the largest alpha that can be asked for.
_WORTH_DESCRIBING = 0.5


@dataclass(frozen=True, eq=False)
class Change:
    """A move from the level of the year `before` to that of the year `end`. `p` allows for the search.

    `starts` and `ends` are the posterior distributions, over the series' years, of those two. `doubt` is the
    variance that other dates would add to each year's level.
    """

    before: int
    end: int
    p: float
    starts: Floats
    ends: Floats
    doubt: Floats


@dataclass(frozen=True, eq=False)
class Course:
    """The course of a `series` that has lost its `outliers`, which are years.

    `p` tests that it is flat. If it is not, it has the dated `changes`, and a steady slope if `has_line`.
    """

    series: YearlySeries
    outliers: Ints
    p: float
    changes: tuple[Change, ...] = ()
    has_line: bool = True
    # The mean level of the latest years, if two or more are outliers, less that of the year before them.
    late_jump: float = 0.0

    def at(self, alpha: float) -> "Course":
        """Itself, or a mere line through the same series if the changes are not clear at this level."""
        return self._line if self.changes and self.p >= alpha else self

    @cached_property
    def _line(self) -> "Course":
        return Course(self.series, self.outliers, self.p)

    @property
    def settled(self) -> tuple[Change, ...]:
        """The changes after which the level has had time to show that it stopped."""
        return tuple(each for each in self.changes if (self.series.years >= each.end).sum() >= tuning.SUPPORT)

    @property
    def is_under_way(self) -> bool:
        return self.has_line or len(self.settled) < len(self.changes)

    def columns(self, years: Ints | Floats) -> Floats:
        """A column for each change, and then any line. One that reaches the last year goes on."""
        ends, last = np.array([(each.before, each.end) for each in self.changes]), self.series.years[-1]
        ramps = ramp_columns(years, ends)
        if len(ends) and ends[-1, 1] == last:
            ramps[:, -1] += np.maximum(years - last, 0) / np.ptp(ends[-1])
        return np.column_stack([ramps, *[years - self.series.years.mean()] * self.has_line])

    @cached_property
    def fit(self) -> YearlyRegression:
        columns = self.series.averaging @ self.columns(self.series.source_years)
        return self.series.regression(columns, "brief" if self.changes else "moderate")

    def rows(self, years: Ints | Floats) -> Floats:
        """The contrasts of `fit` that give the level of each of these years, with the nuisance at zero."""
        blank = np.zeros((len(years), self.series.nuisance.shape[1]))
        return np.column_stack([np.ones(len(years)), self.columns(years), blank])

    def levels(self, years: Ints) -> Floats:
        return self.fit.estimates(self.rows(years))

    @property
    def coefficients(self) -> Floats:
        """The contrasts that give the size of each change, the slope of any line, and then the nuisance."""
        return np.eye(1 + len(self.changes) + self.has_line + self.series.nuisance.shape[1])[1:]

    @cached_property
    def sizes(self) -> Floats:
        """Of each change, and then the slope of any line."""
        return self.fit.estimates(self.coefficients[: len(self.changes) + self.has_line])

    @property
    def turns(self) -> bool:
        """Whether it went one way and also the other."""
        return bool((self.sizes > 0).any() and (self.sizes < 0).any())

    @cached_property
    def rate(self) -> TMixture:
        """The average change a year: the slope of a line through the course or, if it turns, of its ends."""
        years = self.series.years
        time = years - years.mean()
        if self.turns:
            return self.fit.contrasts(np.diff(self.rows(years[[0, -1]]), axis=0) / np.ptp(years))
        return self.fit.contrasts(time @ self.rows(years) / (time @ time))

    @property
    def p_direction(self) -> float:
        """The p-value for a difference between the end and the start. Late outliers may have undone it."""
        move = np.diff(self.levels(self.series.years[[0, -1]]))[0] if self.late_jump else 0
        if move * (move + self.late_jump) < 0:
            return 1.0
        return max(self.p, float(self.rate.p_value()[0])) if self.turns else self.p

    def has_held(self, series: YearlySeries) -> bool:
        """Whether the last two years, outliers or not, average within two standard deviations of it."""
        design = np.column_stack(
            [self.rows(series.years[-2:])[:, : 1 + len(self.sizes)], series.nuisance[-2:]]
        )
        departure = (series.levels[-2:] - self.fit.estimates(design)).mean()
        return bool(abs(departure) <= 2 * self.fit.scatter**0.5 + 1e-9 * np.ptp(series.levels))

    def spread(self, years: Ints) -> Floats:
        """The variance that doubt about the dates adds to the level of each of these years."""
        doubt = sum((each.doubt for each in self.changes), np.zeros(len(self.series.years)))
        return np.interp(years, self.series.years, doubt)


def course_of(whole: YearlySeries) -> Course:
    """Test and describe a series.

    >>> years = np.arange(1990, 2020)
    >>> course = course_of(YearlySeries.of(years, np.cos(years**2) - 8 * np.clip((years - 1999) / 5, 0, 1)))
    >>> course.p < 0.001, [(each.before, each.end) for each in course.changes]
    (True, [(1999, 2004)])
    """
    if len(whole.years) < 3 + whole.nuisance.shape[1]:
        raise EcotsError("There are too few years to compare with each other.")
    series, outliers = whole.only(~whole.outlying), whole.years[whole.outlying]
    if len(series.years) < 3 + whole.nuisance.shape[1]:
        series, outliers = whole, outliers[:0]
    late = whole.adjusted[whole.years >= series.years[-1]]
    late_jump = float(late[1:].mean() - late[0]) if len(late) > 2 else 0.0
    search = _Search(series, Noise.of(series.years, series.extra_noise, series.sampling_share))
    evidence, p = search.weighed(search.tested, [])
    is_large = series.adjusted.std() > tuning.LARGE_SPREAD * robust_spread(series.adjusted)
    if evidence is None or (p >= _WORTH_DESCRIBING and not is_large):
        return Course(series, outliers, p, late_jump=late_jump)
    cuts = cut_offs(len(series.years) - series.nuisance.shape[1])
    p_of_shapes = float(p_value(evidence.of_shapes, cuts)[0])
    found = search.completed(search.dated(search.likeliest(evidence)))
    if evidence.wanders or (is_large and p > 1 / tuning.COST_OF_DATING):
        found = min(found, search.completed(search.dated(search.swings(), tuning.P_TO_ENTER)), key=search.bic)
    course = replace(search.course(found), outliers=outliers, p=p, late_jump=late_jump)
    if len(found) < 2 or not course.turns:
        # That a series wanders is no evidence that it has gone one way.
        return replace(course, p=max(p, p_of_shapes))
    # The tested shapes miss the dates of most rises and recoveries, which matters once they are large.
    second = sorted(each.p for each in found.values())[1]
    return replace(course, p=min(p, tuning.COST_OF_DATING * second)) if is_large else course


@dataclass(frozen=True, eq=False)
class _Search:
    series: YearlySeries
    noise: Noise

    def _with_columns(self, shapes: Shapes) -> tuple[Shapes, Floats]:
        return shapes, self.series.averaging @ shapes.columns(self.series.source_years, self.series.years)

    @cached_property
    def tested(self) -> tuple[Shapes, Floats]:
        return self._with_columns(shapes_for(len(self.series.years)))

    @cached_property
    def _dating(self) -> tuple[Shapes, Floats]:
        return self._with_columns(shapes_for(len(self.series.years), dating=True))

    def weighed(self, among: tuple[Shapes, Floats], known: list[Ramp]) -> tuple[Evidence | None, float]:
        """The evidence for one change besides the `known`, and its p-value. None if there is no room."""
        series, (shapes, columns) = self.series, among
        ramps = series.averaging @ ramp_columns(series.source_years, series.years[np.array(known, dtype=int)])
        residuals, priors = self.noise.given(np.hstack([series.nuisance, ramps])), shapes.beside(known)
        if not priors.any() or (known and residuals.df < 3 * len(known) + 2):
            return None, 1.0
        evidence = residuals.evidence(series.levels[:, None], columns, priors)
        return evidence, float(p_value(evidence.log_factors, cut_offs(residuals.df + 1))[0])

    def likeliest(self, evidence: Evidence) -> list[Ramp]:
        shapes, chances = self.tested[0], evidence.chances
        returns = shapes.kinds == RETURN
        return shapes.ramps(int((chances * (returns == (chances[returns].sum() > 0.5))).argmax()))

    def swings(self) -> list[Ramp]:
        """The clear rises and falls of a smooth through the levels: a start where no one shape fits."""
        levels = self.series.adjusted
        smooth = np.convolve(np.pad(levels, 2, "edge"), np.array([1, 2, 3, 2, 1]) / 9, "valid")
        turns = [0, *(np.flatnonzero(np.diff(np.diff(smooth) > 0)) + 1).tolist(), len(levels) - 1]
        while len(turns) > 2:
            sizes = np.abs(np.diff(smooth[turns]))
            if sizes.min() > tuning.CLEAR_SWING * robust_spread(levels) and len(sizes) <= MOST_CHANGES:
                break
            # A swing in the middle takes both its turns with it. One at an end takes only the outer.
            least = int(sizes.argmin())
            del turns[least + (least == len(sizes) - 1) : least + 1 + (least > 0)]
        return list(pairwise(turns))

    def dated(self, ramps: list[Ramp], p_to_stay: float = tuning.P_TO_STAY) -> dict[Ramp, Change]:
        """Move each ramp to its best place given the others, and drop any that they make needless."""
        found: dict[Ramp, Change] = {}
        for place in [*range(len(ramps))] * min(len(ramps), 2):
            found.pop(ramps[place], None)
            evidence, p = self.weighed(self._dating, [*ramps[:place], *ramps[place + 1 :]])
            if evidence is None:
                return self.dated(ramps[:-1], p_to_stay)
            ramps[place], change = self._best(evidence, p)
            found[ramps[place]] = change
        weakest = max(found, key=lambda ramp: found[ramp].p)
        if len(found) > 1 and found[weakest].p > p_to_stay:
            return self.dated([ramp for ramp in ramps if ramp != weakest], p_to_stay)
        return found

    def completed(self, found: dict[Ramp, Change]) -> dict[Ramp, Change]:
        """With further changes, while each is clear."""
        while len(found) < MOST_CHANGES - 1:
            evidence, p = self.weighed(self.tested, list(found))
            if evidence is None or p >= tuning.P_TO_ENTER:
                break
            known, found = len(found), self.dated([*found, *self.likeliest(evidence)])
            if len(found) <= known:
                break
        return found

    def course(self, found: dict[Ramp, Change]) -> Course:
        """With no test."""
        line = (0, len(self.series.years) - 1)
        changes = tuple(found[ramp] for ramp in sorted(found) if ramp != line)
        return Course(self.series, self.series.years[:0], np.nan, changes, has_line=line in found)

    def bic(self, found: dict[Ramp, Change]) -> float:
        """Each dated change costs its size and its two dates."""
        course, count = self.course(found), len(self.series.years)
        return float(
            count * np.log(course.fit.scatter) + (3 * len(course.changes) + course.has_line) * np.log(count)
        )

    def _best(self, evidence: Evidence, p: float) -> tuple[Ramp, Change]:
        (shapes, columns), years, chances = self._dating, self.series.years, evidence.chances
        by_kind = np.bincount(shapes.kinds, chances)
        kind = LINE if by_kind[LINE] > tuning.STILL_A_LINE else STEP + by_kind[STEP:].argmax()
        best = int((chances * (shapes.kinds == kind)).argmax())
        fitted = (columns - columns.mean(axis=0)) * evidence.sizes
        doubt = (fitted - fitted[:, [best]]) ** 2 @ chances
        # A step is dated among the changes that are abrupt.
        dated = chances * (shapes.kinds != LINE) * ((kind != STEP) | (np.diff(shapes.out)[:, 0] <= 2))
        starts, ends = (
            np.bincount(each, dated, len(years)) / (dated.sum() + 1e-300) for each in shapes.out.T
        )
        ramp = shapes.ramps(best)[0]
        return ramp, Change(int(years[ramp[0]]), int(years[ramp[1]]), p, starts, ends, doubt)
