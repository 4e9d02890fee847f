"""What a calendar holds beyond a model's trend and season: a sharp or drifting season, visit days, steps.

Whatever the model misses in both the response y and a driver x is credited to that driver. So a block of
calendar columns is kept beside the model's terms when its F tests in the two series give

    p(y) * the least p(x) over the drivers < a level

This is a form of double selection (Belloni, Chernozhukov and Hansen 2014).
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from scipy.special import fdtrc

from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import (
    Interpolation,
    harmonic_groups,
    independent_columns,
    orthogonal_harmonics,
    orthogonal_polynomials,
    residuals_from,
    with_intercept,
)
from ecots.numerics.errors import ErrorModel
from ecots.numerics.spread import Spread, fit_spread
from ecots.reuse import reusable
from ecots.tuning import confounders as tuning

# A block of columns: a group of harmonics, times a polynomial of some degree. Group -1 is the constant.
_Block = tuple[int, int]
_SPARE_ROWS = 3 * tuning.ROWS_A_COLUMN


@dataclass(frozen=True, eq=False)
class Season:
    """Products of `harmonics` of the year with the constant and with `polynomials` in time.

    `kept` has a row for each harmonic column. Its first column marks the sharp season, and the others its
    drift. `by_day` marks products of the constant and the harmonics, in its rows, with the day of the visit
    and its square. `days` are the earliest, the mean and the latest day fitted.
    """

    harmonics: Interpolation
    polynomials: Interpolation
    kept: Bools
    by_day: Bools = field(default_factory=lambda: np.zeros((0, 2), dtype=bool))
    days: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def columns(self, position: Floats, time: Floats, day: Floats) -> Floats:
        cycle = with_intercept(self.harmonics.columns(position))
        slow = with_intercept(self.polynomials.columns(time))
        harmonic, degree = np.nonzero(self.kept)
        factor, power = np.nonzero(self.by_day)
        earliest, usual, latest = self.days
        lateness = np.clip(day, earliest, latest)[:, None] - usual
        return np.hstack(
            [cycle[:, 1 + harmonic] * slow[:, degree], cycle[:, factor] * lateness ** (1 + power)]
        )

    @property
    def is_sharp(self) -> Bools:
        """Which of its columns are the same in every year and on every day of a month."""
        return np.pad(np.nonzero(self.kept)[1] == 0, (0, self.by_day.sum()))


@dataclass(frozen=True, eq=False)
class Confounders:
    """The `season` that a model lacks, and columns for the slow `changes` of level that it lacks."""

    season: Season
    changes: Floats
    response_is_sharp: bool


class _Candidates:
    """A `design` of the base columns and then the first blocks that fit in `room`, less aliased columns."""

    def __init__(self, base: Floats, blocks: dict[_Block, Floats], room: int) -> None:
        widths = [block.shape[1] for block in blocks.values()]
        count = np.searchsorted(np.cumsum(widths), room, "right")
        self.blocks = list(blocks)[:count]
        design = np.hstack([base, *map(blocks.__getitem__, self.blocks)])
        owner = np.repeat(np.arange(-1, count), [base.shape[1], *widths[:count]])
        is_new = independent_columns(design)
        self.design, self._owner = design[:, is_new], owner[is_new]
        self.is_new = {block: is_new[owner == place] for place, block in enumerate(self.blocks)}

    def owned_by(self, blocks: set[_Block], *, base: bool) -> Floats:
        """The columns of these blocks, after the base if asked."""
        wanted = np.array([*(block in blocks for block in self.blocks), base])
        return self.design[:, wanted[self._owner]]

    def p_values(self, series: Floats, errors: ErrorModel) -> Floats:
        """Blocks by series: the F test of each block, given those before it."""
        rows, width = self.design.shape
        triangle = np.asarray(np.linalg.qr(errors.whiten(np.hstack([self.design, series])), "r"))
        squares, residual_df = triangle[:, width:] ** 2, rows - width
        residual = np.maximum(squares[width:].sum(axis=0), 1e-12 * squares.sum(axis=0) + 1e-300)
        members = np.arange(len(self.blocks))[:, None] == self._owner
        df = np.maximum(members.sum(axis=1, keepdims=True), 1)
        return np.asarray(fdtrc(df, residual_df, members @ squares[:width] / df / (residual / residual_df)))

    def selected(self, p_values: Floats, known: dict[_Block, float]) -> set[_Block]:
        """The blocks to keep, each with the simpler ones of its kind. `known` has p-values from before."""
        p, kept = known | dict(zip(self.blocks, p_values, strict=True)), set[_Block]()
        for (group, degree), own in p.items():
            lower = (group, degree - 1) if degree > 1 else None
            level = tuning.ISOLATED_LEVEL
            if lower in kept or (group > 0 and (group - 1, degree) in kept):
                level = tuning.FOLLOWING_LEVEL
            elif group < 0 or degree == 0 or (degree == 1 and (group == 0 or (group, 0) in kept)):
                level = tuning.FIRST_LEVEL
            # A strong pattern is never quite a polynomial, so the next degree is kept whatever its p-value.
            if own < level or (lower and p[lower] < tuning.ISOLATED_LEVEL):
                simpler = range(0 if degree and group > 0 else group, group + 1)
                kept |= set(product(simpler, range(min(degree, 1), degree + 1)))
        return kept & set(self.blocks)


@reusable
def find_confounders(
    base: Floats,
    series: Floats,
    position: Floats,
    time: Floats,
    errors: ErrorModel,
    *,
    day: Floats,
    rows: int | None = None,
    season: bool = True,
    drift: bool = True,
    changes: bool = True,
) -> Confounders:
    """Find what any of the `series`, the response first, holds beyond the `base` columns of trend and season.

    `position` is each row's place in the year, in months, and `rows` is how many rows are informative. Where
    the positions are whole months, `day` is how long after the middle of its month each row was sampled.
    """
    drivers = series[:, 1:]
    if (is_slow := _share_between_years(drivers, errors) > tuning.SLOW_DRIVER_SHARE).any():
        # Such a driver is itself a change of level, so none is added, and the year effect guards its test.
        base, changes = np.hstack([base, drivers[:, is_slow]]), False
        series = series[:, np.append(True, ~is_slow)]
    harmonics = orthogonal_harmonics(position, 24 if (position % 1).any() else 12)
    degree = min(int((np.ptp(time) + 1.5) / tuning.YEARS_A_DEGREE), tuning.HIGHEST_DEGREE)
    polynomials = orthogonal_polynomials(time, degree)
    cycle, slow = harmonics.columns(position), with_intercept(polynomials.columns(time))
    groups, degrees = harmonic_groups(cycle.shape[1]) * season, range(slow.shape[1])
    blocks = {(-1, degree): slow[:, [degree]] for degree in degrees[1:]}
    for degree, (group, members) in product(degrees if drift else [0], enumerate(groups)):
        blocks[group, degree] = slow[:, [degree]] * cycle[:, members]
    room = (rows or len(time)) // tuning.ROWS_A_COLUMN
    candidates = _Candidates(base, blocks, room)
    found = Season(harmonics, polynomials, np.zeros((cycle.shape[1], len(degrees)), dtype=bool))
    levels = slow[:, :0]
    if len(time) - candidates.design.shape[1] < _SPARE_ROWS:
        return Confounders(found, levels, False)

    response = series[:, :1] - series[:, 0].mean()
    series, errors = _pilot_fit(candidates.design, series, errors)
    p = candidates.p_values(np.hstack([series, response]), errors)
    is_sharp = (p[[degree == 0 for _, degree in candidates.blocks], -1] < tuning.SHARP_SEASON_LEVEL).any()
    selected = candidates.selected(_combined(p[:, :-1]), {})
    of_level = {block for block in selected if block[0] < 0}
    for group, degree in selected - of_level:
        found.kept[groups[group], degree] = candidates.is_new[group, degree]
    design = candidates.owned_by(selected, base=True)
    if season and day.std() > tuning.SAME_DAY:
        by_day = _by_day(design, series, errors, cycle, day - day.mean(), found.kept[:, 0].any(), room)
        found = replace(found, by_day=by_day, days=(day.min(), day.mean(), day.max()))
    seasonal = found.columns(position, time, day)
    if changes:
        design = np.hstack([design, seasonal[:, found.kept.sum() :]])
        steps = find_steps(design, series, errors)
        # A large step between two of those places is missed, or leaves rows that are wild in both series.
        # The pilot fit gives the drivers part of a shared step, so this takes the response as it was.
        finer = find_steps(
            np.hstack([design, steps]),
            np.hstack([response, series[:, 1:]]),
            errors,
            level=tuning.FINE_STEP_LEVEL,
            places=tuning.FINE_STEP_PLACES,
            combined=_in_both,
        )
        levels = np.hstack([candidates.owned_by(of_level, base=False), steps, finer])
    if changes and season:
        # The drift would absorb enough of a step in one season to hide the rest, so it is left out here.
        steady = np.hstack([base, seasonal[:, found.is_sharp], levels])
        steady, steps = steady[:, independent_columns(steady)], _seasonal_steps(position)
        levels = np.hstack(
            [levels, _forward_steps(steps, steady, series, errors, 1, tuning.SEASONAL_STEP_LEVEL)]
        )
    return Confounders(found, levels, bool(is_sharp))


def _by_day(
    design: Floats,
    series: Floats,
    errors: ErrorModel,
    cycle: Floats,
    day: Floats,
    is_sharp: object,
    room: int,
) -> Bools:
    """`Season.by_day`. A late spring visit finds warmer water and more algae, though neither is a cause."""
    groups = [slice(own.start + (own.start > 0), own.stop + 1) for own in harmonic_groups(cycle.shape[1])]
    cycle = with_intercept(cycle)
    blocks = {
        (group, power): day[:, None] ** power * cycle[:, members]
        for power, (group, members) in product((1, 2), enumerate(groups))
    }
    candidates = _Candidates(design, blocks, min(room, len(day) - design.shape[1] - _SPARE_ROWS))
    # The floor stops a strong slope within the month from bringing in its square untested.
    p = np.maximum(_combined(candidates.p_values(series, errors)), tuning.ISOLATED_LEVEL)
    sharp = {(group, 0): 0.0 for group in range(len(groups)) if is_sharp}
    kept = np.zeros((cycle.shape[1], 2), dtype=bool)
    for group, power in candidates.selected(p, sharp):
        kept[groups[group], power - 1] = candidates.is_new[group, power]
    return kept


def _share_between_years(drivers: Floats, errors: ErrorModel) -> Floats:
    """The share of each driver's variance that lies between the means of years."""
    members, centred = errors.year_members, drivers - drivers.mean(axis=0)
    between = (members.T @ centred) ** 2 / members.sum(axis=0)[:, None]
    return np.asarray(between.sum(axis=0) / _squares(centred))


def _squares(columns: Floats) -> Floats:
    """Each column's sum of squares, which is never quite zero."""
    return np.asarray(np.maximum((columns**2).sum(axis=0), 1e-300))


def _pilot_fit(design: Floats, series: Floats, errors: ErrorModel) -> tuple[Floats, ErrorModel]:
    """The standardised series, with the drivers' effects taken out of the response, and rough errors.

    The errors have the response's spread and the series' usual correlation, beyond the fullest design.
    """
    basis = np.linalg.qr(design)[0]
    series = (series - series.mean(axis=0)) / np.maximum(series.std(axis=0), 1e-300)
    residuals = residuals_from(basis, series)
    drivers = residuals[:, 1:]
    # The ridge serves a driver that the calendar fixes, of which nothing is left.
    slopes = np.linalg.solve(
        drivers.T @ drivers + 1e-6 * np.eye(drivers.shape[1]), drivers.T @ residuals[:, 0]
    )
    series[:, 0] -= series[:, 1:] @ slopes
    residuals[:, 0] -= drivers @ slopes
    correlations = (residuals[1:] * residuals[:-1]).sum(axis=0) / _squares(residuals)
    errors = errors.in_typical_gaps().at(np.clip(np.median(correlations) + tuning.PILOT_RHO_BIAS, 0, 0.95))
    spread = fit_spread(residuals[:, 0], _squares(basis.T), errors, Spread())
    return series, spread.applied_to(errors)


def _combined(p: Floats) -> Floats:
    """The response's p-value, in the first column, times the smallest of the drivers'."""
    return np.asarray(p[:, 0] * p[:, 1:].min(axis=1, initial=1))


def _in_both(p: Floats) -> Floats:
    """The larger of those two. A spike in one series alone looks like a step at its own row."""
    return np.asarray(np.maximum(p[:, 0], p[:, 1:].min(axis=1, initial=1)))


def find_steps(
    design: Floats,
    series: Floats,
    errors: ErrorModel,
    rows_a_step: int = tuning.ROWS_A_STEP,
    level: float = tuning.STEP_LEVEL,
    places: int = tuning.STEP_PLACES,
    combined: Callable[[Floats], Floats] = _combined,
) -> Floats:
    """Steps that any series takes beyond the design, the clearest first."""
    most = min(tuning.MOST_STEPS, len(design) // rows_a_step)
    return _forward_steps(_steps(len(design), places), design, series, errors, most, level, combined)


def _steps(count: int, places: int) -> Floats:
    """Steps at evenly spaced rows, outside the first and last tenth of the record."""
    starts = np.unique(np.linspace(0, count, places + 1).round())
    return 1.0 * (np.arange(count)[:, None] >= starts[(starts >= 0.1 * count) & (starts <= 0.9 * count)])


def _seasonal_steps(position: Floats) -> Floats:
    """Steps in one part of the year alone, as when summer blooms begin."""
    since = (np.round(position)[:, None] - np.arange(12)) % 12
    seasons = np.hstack([since < months for months in tuning.STEP_SEASONS])
    steps = _steps(len(position), tuning.SEASONAL_STEP_PLACES)
    return np.reshape((steps - steps.mean(axis=0))[:, :, None] * seasons[:, None], (len(position), -1))


def _forward_steps(
    steps: Floats,
    design: Floats,
    series: Floats,
    errors: ErrorModel,
    most: int,
    level: float,
    combined: Callable[[Floats], Floats] = _combined,
) -> Floats:
    """Forward selection of up to `most` of the `steps`, by their partial correlations with the series."""
    count, places = steps.shape
    whitened = errors.whiten(np.hstack([steps, series]))
    left, taken = residuals_from(np.linalg.qr(errors.whiten(design))[0], whitened), []
    for df in count - design.shape[1] - 1 - np.arange(most):
        units = left / np.sqrt(np.maximum(_squares(left), 1e-9 * _squares(whitened)))
        shares = (units[:, :places].T @ units[:, places:]) ** 2
        p = combined(fdtrc(1, df, df * shares / np.maximum(1 - shares, 1e-12)))
        if p[best := np.argmin(p)] > level:
            break
        taken.append(best)
        left = residuals_from(units[:, [best]], left)
    return steps[:, taken]
