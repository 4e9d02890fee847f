"""The options of a window search, checked before any work is done."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import product
from numbers import Real
from typing import Any, get_args

import numpy as np

from ecots.data.calendar import STEPS_A_YEAR, Step
from ecots.data.evaluation import Zeros
from ecots.data.expressions import expression_tree
from ecots.data.record import Data
from ecots.errors import EcotsError
from ecots.formulas.formula import parse
from ecots.models.model import Fit, Model
from ecots.numerics.arrays import Floats
from ecots.numerics.glm.interface import Family
from ecots.options import check_choice, check_range, check_whole
from ecots.windows import limits
from ecots.windows.anchors import RELATIVE, reference_date
from ecots.windows.grid import Grid
from ecots.windows.problem import Combination
from ecots.windows.shapes import CENTRED, TERMS
from ecots.windows.statistics import PLAIN, THRESHOLDED, TWO_THRESHOLDS, Statistic, Summary
from ecots.windows.weather import FILLS, WITHIN_STEP, Variable, Weather

NULLS = ("weather-years", "shifts", "shuffle")
Threshold = float | tuple[float, float]


def _listed(option: str, value: object) -> list[Any]:
    """One value or several, as a list."""
    values = (
        list(value) if isinstance(value, Sequence | np.ndarray) and not isinstance(value, str) else [value]
    )
    if not values:
        raise EcotsError(f"{option} is an empty list: give at least one.")
    return values


def _thresholds(value: object, *, paired: bool) -> list[tuple[float, ...]]:
    """Single limits and (low, high) pairs. Two bare numbers are a pair if every statistic needs one."""
    entries = [] if value is None else _listed("threshold", value)
    if paired and len(entries) == 2 and all(isinstance(entry, Real) for entry in entries):
        entries = [entries]
    thresholds = [tuple(_listed("threshold", entry)) for entry in entries]
    for ends in thresholds:
        are_numbers = all(
            isinstance(end, Real) and not isinstance(end, bool) and math.isfinite(end) for end in ends
        )
        if not are_numbers or len(ends) > 2 or (len(ends) == 2 and ends[0] >= ends[1]):
            raise EcotsError(f"threshold takes numbers, or pairs with the smaller first, not {value!r}.")
    return [tuple(map(float, ends)) for ends in thresholds]


@dataclass(frozen=True, eq=False)
class SearchOptions(Model[Fit]):
    """What is searched, against which baseline, and how it is tested. `WindowSearch` describes them."""

    weather: Data = field(repr=False)
    _: KW_ONLY
    variables: str | Sequence[str] | None = None
    lags: tuple[int, int] | None = None
    reference: str | Sequence[str | None] | None = None
    step: Step = "day"
    statistic: str | Summary | Sequence[str | Summary] = "mean"
    threshold: Threshold | Sequence[Threshold] | None = None
    within_step: str | None = None
    threshold_on: str = "day"
    shape: str | Sequence[str] = "linear"
    centre: str | None = None
    interaction: str | None = None
    start_step: int = 1
    length_step: int = 1
    shortest: int = 1
    longest: int | None = None
    exclude: tuple[int, int] | None = None
    cohort: str | None = None
    family: Family = "gaussian"
    weights: str | None = None
    ar1: bool | None = None
    fill: str = "neighbours"
    max_gap: int | None = None
    zeros: Zeros = "half"
    randomisations: int = 999
    null: str = "weather-years"
    seed: int = 0

    # Two searches with the same formula are not the same search.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __post_init__(self) -> None:
        self._check_choices()
        self._check_baseline()
        limits.check_grid(self.grid, len(self.variable_names) * len(self._ways))
        # Reading the weather now reports its faults at once, and later edits to the table change nothing.
        _ = self.series

    def _check_choices(self) -> None:
        check_choice("step", self.step, STEPS_A_YEAR)
        check_choice("threshold_on", self.threshold_on, ("day", "step"))
        check_choice("fill", self.fill, FILLS)
        check_choice("zeros", self.zeros, get_args(Zeros))
        check_choice("null", self.null, NULLS)
        check_whole("randomisations", self.randomisations, 0, limits.MOST_RANDOMISATIONS)
        check_whole("seed", self.seed)
        if self.max_gap is not None:
            check_whole("max_gap", self.max_gap)
        if self.within_step is not None:
            check_choice("within_step", self.within_step, WITHIN_STEP)
        if self.step == "day" and (self.within_step or self.threshold_on == "step"):
            raise EcotsError('within_step and threshold_on apply to step="week" or "month": set step too.')

    def _check_baseline(self) -> None:
        formula = parse(self.formula)
        check_choice("family", self.family, get_args(Family))
        needed = {"cbind": "binomial", "Surv": "cox"}.get(formula.pair or "", self.family)
        if self.family != needed:
            raise EcotsError(f'{formula.response} needs family="{needed}".')
        if self.ar1 not in (None, True, False):
            raise EcotsError(f"ar1 must be True, False or None, not {self.ar1!r}.")
        if self.ar1 and self.family != "gaussian":
            raise EcotsError(f"AR(1) errors need a Gaussian response, not {self.family}: leave ar1 out.")
        for option in ("centre", "cohort", "interaction", "weights"):
            value = getattr(self, option)
            if value is not None and not (isinstance(value, str) and value.strip()):
                raise EcotsError(
                    f"{option} takes the name of a column of the data, not a {type(value).__name__}."
                )
        for expression in filter(None, (self.interaction, self.weights)):
            expression_tree(expression)

    @cached_property
    def grid(self) -> Grid:
        lags = (0, {"day": 180, "week": 26, "month": 6}[self.step]) if self.lags is None else self.lags
        check_range("lags", lags, -limits.FURTHEST_LAG, limits.FURTHEST_LAG)
        for option in ("start_step", "length_step", "shortest"):
            check_whole(option, getattr(self, option), 1)
        if self.longest is not None:
            check_whole("longest", self.longest, self.shortest)
        if self.exclude is not None:
            if not isinstance(self.exclude, tuple | list) or len(self.exclude) != 2:
                raise EcotsError(
                    f"exclude takes a length and a distance, such as (7, 14), not {self.exclude!r}."
                )
            for number in self.exclude:
                check_whole("Each part of exclude", number)
        limits.check_depth(lags[1] - lags[0] + 1)
        spacing = self.start_step, self.length_step, self.shortest, self.longest
        grid = Grid(int(lags[0]), int(lags[1]), *spacing, self.exclude)
        if not len(grid):
            raise EcotsError(
                f"No window fits in lags {lags[0]} to {lags[1]}: lower shortest or drop exclude."
            )
        return grid

    @cached_property
    def references(self) -> list[str]:
        given = [RELATIVE if entry is None else entry for entry in _listed("reference", self.reference)]
        return list(
            dict.fromkeys(text if text == RELATIVE else f"{reference_date(text):%m-%d}" for text in given)
        )

    @cached_property
    def shapes(self) -> list[str]:
        shapes = _listed("shape", self.shape)
        for shape in shapes:
            check_choice("shape", shape, TERMS)
        if any(shape in CENTRED for shape in shapes) != (self.centre is not None):
            raise EcotsError(
                'centre goes with shape="within", "between" or "within-between": give both or neither.'
            )
        return list(dict.fromkeys(shapes))

    @cached_property
    def statistics(self) -> list[Statistic]:
        entries = _listed("statistic", self.statistic)
        for entry in entries:
            if not callable(entry):
                check_choice("statistic", entry, [*PLAIN, *THRESHOLDED])
        sizes = {name: 1 + (name in TWO_THRESHOLDS) for name in THRESHOLDED if name in entries}
        thresholds = _thresholds(self.threshold, paired=set(sizes.values()) == {2})
        if {len(ends) for ends in thresholds} != set(sizes.values()):
            raise EcotsError(
                "threshold and statistic do not match. Give a number for days_above, days_below, "
                "degree_days, chill_days, sum_above and sum_below, a pair for days_between and "
                "excess_between, and no threshold for the others."
            )
        if self.threshold_on == "step" and not sizes:
            raise EcotsError("threshold_on needs a statistic with a threshold, such as days_above.")
        found: list[Statistic] = []
        for entry in entries:
            if callable(entry):
                name = getattr(entry, "__name__", "function").strip("<>")
                is_taken = name in entries or any(other.name == name for other in found)
                found.append(Statistic(f"{name}_{len(found) + 1}" if is_taken else name, function=entry))
            else:
                own = [ends for ends in thresholds if len(ends) == sizes.get(entry)]
                found += [Statistic(entry, ends) for ends in own or [()]]
        return list(dict.fromkeys(found))

    @property
    def _ways(self) -> list[tuple[Statistic, str, str]]:
        limits.check_combinations(
            len(self.variable_names) * len(self.statistics) * len(self.shapes) * len(self.references)
        )
        return list(product(self.statistics, self.shapes, self.references))

    @cached_property
    def combinations(self) -> tuple[Combination, ...]:
        return tuple(Combination(name, *way) for name in self.variable_names for way in self._ways)

    @cached_property
    def climate(self) -> Weather:
        return Weather.read(self.weather, self.step, self.fill, self.max_gap)

    @cached_property
    def variable_names(self) -> list[str]:
        names = (
            self.climate.measured_columns()
            if self.variables is None
            else _listed("variables", self.variables)
        )
        if not names or not all(isinstance(name, str) and name for name in names):
            raise EcotsError(
                f"variables takes the names of weather columns that hold numbers, not {names!r}."
            )
        return list(dict.fromkeys(names))

    @cached_property
    def measured(self) -> dict[str, Variable]:
        return {name: self.climate.variable(name) for name in self.variable_names}

    @cached_property
    def series(self) -> dict[tuple[str, Statistic], Floats]:
        """For each variable and statistic, the steps that windows are cut from."""
        return {
            (name, statistic): self.climate.series(variable, statistic, self.within_step, self.threshold_on)
            for name, variable in self.measured.items()
            for statistic in self.statistics
        }
