"""When did it change, and from what to what? A series' fitted course, in the variable's own units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.bases import with_intercept
from ecots.numerics.course.fit import Change, Course
from ecots.trends.answers import (
    ChangePoint,
    ChangesAnswer,
    Level,
    MethodStep,
    Period,
    PeriodChange,
    Shape,
    SmoothAnswer,
    TrendAnswer,
    Way,
)
from ecots.trends.options import Plan, SeriesOptions, Years
from ecots.trends.scale import ScaledGrid
from ecots.tuning import course as tuning

COMPARED_YEARS = 5


def changes_answer(scaled: ScaledGrid, plan: SeriesOptions) -> ChangesAnswer:
    """For a series that has a course."""
    course = scaled.course.at(plan.alpha)
    if course.p >= plan.alpha:
        return ChangesAnswer(p=course.p, shape="flat")
    years = course.series.years
    first = int(years[0])
    # The level between two changes holds from the end of one to the year before the next.
    edges = [first, *(year for each in course.changes for year in (each.before, each.end)), scaled.last_year]
    spells = list(zip(edges[::2], edges[1::2], strict=True))

    def level(year: int, spell: Years) -> Level:
        value = float(scaled.floored(course.levels(np.array([year])))[0])
        return _within_limits(value, scaled.between(*((year, year) if course.has_line else spell)))

    points = []
    for place, change in enumerate(course.changes):
        size = course.fit.contrasts(course.coefficients[place])
        if shift := scaled.shifts(size, plan.alpha, p=max(change.p, course.p))[0]:
            earliest, latest = _range(change, course, plan)
            points.append(
                ChangePoint(
                    year=change.end,
                    earliest=earliest,
                    latest=latest,
                    shift=shift,
                    start=_start(change, years, scaled.series.years),
                    before=level(change.before, spells[place]),
                    after=level(change.end, spells[place + 1]),
                )
            )
    return ChangesAnswer(
        p=course.p,
        shape=_shape(course, points),
        points=tuple(points),
        first=level(first, spells[0]),
        last=level(int(years[-1]), spells[-1]),
        steady=("rising" if course.sizes[-1] > 0 else "falling") if course.has_line else None,
        is_under_way=course.is_under_way,
        has_held=course.has_held(scaled.known_series),
    )


def _start(change: Change, fitted: Ints, sampled: Ints) -> int:
    """The first year off the old level. A transition may have begun in unsampled years before it shows."""
    shown = fitted[fitted > change.before][0]
    return change.end if shown == change.end else int(sampled[sampled < shown][-1]) + 1


def _within_limits(level: float, window: ScaledGrid) -> Level:
    """A fitted level that is beyond the limit of most of these results is known only to lie there."""
    if not window.mostly_censored(0.5):
        return Level(level)
    visits = window.own_visits
    limits = np.maximum(visits.upper[visits.is_below | (window.log & (visits.upper <= 0))], window.zero_limit)
    caps = visits.lower[np.isinf(visits.upper)]
    if len(limits) > len(caps) and level < (limit := float(np.median(limits))):
        return Level(limit, "at most")
    return Level(cap, "at least") if len(caps) and level > (cap := float(np.median(caps))) else Level(level)


def _range(change: Change, course: Course, plan: SeriesOptions) -> Years:
    """Of the first year at the new level, which may be any unsampled one before the first that shows it."""
    years = course.series.years
    low, high = np.searchsorted(change.ends.cumsum(), [plan.alpha / 2, 1 - plan.alpha / 2]).clip(
        1, len(years) - 1
    )
    return min(int(years[low - 1]) + 1, change.end), max(int(years[high]), change.end)


def _shape(course: Course, points: list[ChangePoint]) -> Shape:
    if course.turns:
        return "there and back"
    return (
        "line" if not points else "step" if all(each.start == each.year for each in points) else "transition"
    )


def course_table(scaled: ScaledGrid, plan: Plan) -> pd.DataFrame:
    """Each year's level as the latest method would measure it, with its interval.

    A series that has not clearly changed is level, and its interval takes in every line that fits it. Where a
    year's level lies beyond a detection limit, it is given as that limit, with the interval open beyond.
    """
    course, years = scaled.course.at(plan.alpha), scaled.years
    found = course.fit.contrasts(course.rows(np.r_[years, course.series.years.mean()]))
    level, (lower, upper) = found.mean, found.interval(plan.level)
    if course.p >= plan.alpha:
        level = np.full(len(level), level[-1])
        lower = np.minimum(lower, lower[-1])
        upper = np.maximum(upper, upper[-1])
    doubt = plan.deviate * np.sqrt(course.spread(years))
    ends = [
        level[:-1] + side * np.hypot((end - level)[:-1], doubt) for side, end in ((-1, lower), (1, upper))
    ]
    ends = np.clip(ends, lower.min(), upper.max()).tolist()
    table = scaled.floored(np.array([level[:-1], *ends]))
    for row, year in enumerate(years.tolist() if scaled.non_detects.any() else ()):
        known = _within_limits(table[0, row], scaled.between(year - 2, year + 2))
        if known.bound == "at most":
            table[:, row] = known.value, scaled.floor, max(known.value, table[2, row])
        elif known.bound:
            table[:, row] = known.value, min(known.value, table[1, row]), np.inf
    return pd.DataFrame({"year": years, "level": table[0], "lower": table[1], "upper": table[2]})


def method_steps(scaled: ScaledGrid, plan: Plan) -> Floats:
    """For each cell, how far its method measured above the latest one, on the scale of the analysis."""
    course, count = scaled.course.at(plan.alpha), len(scaled.step_cells)
    sizes = np.nan_to_num(course.fit.estimates(course.coefficients[len(course.sizes) :][:count]))
    return (scaled.nuisance[:, :, :count] - 1) @ sizes


def smooth_answer(scaled: ScaledGrid, trend: TrendAnswer, changes: ChangesAnswer, plan: Plan) -> SmoothAnswer:
    """The periods of change, the change between two periods, and the steps between methods."""
    course = scaled.course.at(plan.alpha)
    steps = course.coefficients[len(course.sizes) :][: len(scaled.step_cells)]
    sizes = scaled.shifts(course.fit.contrasts(steps), plan.alpha) if len(steps) else []
    moves = [(each.start, each.year, each.direction) for each in changes.points]
    moves += [(trend.first_year, trend.last_year or 0, changes.steady)] if changes.steady else []
    return SmoothAnswer(
        periods=tuple(Period(f"{start:04}-01", f"{end:04}-12", way) for start, end, way in moves),
        change=_between_periods(scaled, course, plan),
        steps=tuple(
            MethodStep(month=scaled.month_of(cell), shift=size)
            for cell, size in zip(scaled.step_cells, sizes, strict=True)
        ),
    )


def _between_periods(scaled: ScaledGrid, course: Course, plan: Plan) -> PeriodChange | None:
    """The difference between the means of two periods, by default the first and last few years.

    Each period has a level of its own beside the course, which is there to keep other years' changes out of
    the noise.
    """
    series = scaled.series
    first, last = series.years[[0, -1]].tolist()
    length = min(COMPARED_YEARS, max((last - first + 1) // 3, 1))
    periods = plan.compare or ((first, first + length - 1), (last - length + 1, last))
    inside: Ints = np.array([(start <= series.years) & (series.years <= end) for start, end in periods])
    columns = np.column_stack(
        [*inside, course.columns(series.years)[:, : len(course.changes) + (course.p < plan.alpha)]]
    )
    too_few = len(series.years) <= 2 + columns.shape[1] + series.nuisance.shape[1]
    if (
        too_few
        or not inside.any(axis=1).all()
        or any(scaled.bound(start, end, plan.sufficiency) for start, end in periods)
    ):
        return None
    fit = series.regression(series.averaging @ columns, "brief")
    rows = with_intercept(columns, 0 * series.nuisance)
    before, after = inside @ rows / inside.sum(axis=1, keepdims=True)
    (shift,) = scaled.shifts(fit.contrasts(after - before), plan.alpha)
    level = float(fit.estimates(before)[0])
    if shift is None or fit.is_exact:
        return None
    percent = shift.size.value if plan.log else 100 * shift.size.value / level if level > 0 else -100
    earlier, later = ((max(start, first), min(end, last)) for start, end in periods)
    return PeriodChange(
        earlier=earlier, later=later, shift=shift, percent=percent if percent > -100 else None
    )


@dataclass(frozen=True)
class SharedStep:
    """A step of one variable that went the same way at many `sites`, within a year of `year`."""

    year: int
    direction: Way
    sites: tuple[str, ...]


def shared_step(by_site: Mapping[str, ChangesAnswer]) -> SharedStep | None:
    """The step that most sites share, if they are so many that a laboratory's change is a likely cause."""
    steps = [
        (point.year, point.direction, site)
        for site, changes in by_site.items()
        for point in changes.points
        if point.year - (point.start or point.year) <= 1
    ]
    shared = [
        SharedStep(
            year, way, tuple(site for when, how, site in steps if how == way and abs(when - year) <= 1)
        )
        for year, way in sorted(
            {step[:2] for step in steps}, key=lambda own: (-sum(step[:2] == own for step in steps), own)
        )
    ]
    widest = max(shared, key=lambda each: len(each.sites), default=None)
    judged = sum(changes.p is not None for changes in by_site.values())
    is_many = widest and len(widest.sites) >= max(tuning.SHARED_STEP_SITES, tuning.SHARED_STEP_SHARE * judged)
    return widest if is_many else None
