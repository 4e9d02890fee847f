"""A search reduced to arrays, and how it is made from dated rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.models.model import check_rows
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.criteria import aicc_penalty
from ecots.numerics.glm.baseline import Baseline, fit_baseline
from ecots.numerics.glm.data import BaselineData
from ecots.numerics.glm.gaussian import estimate_rho
from ecots.numerics.glm.predictive import Predictive
from ecots.phrases import counted
from ecots.windows.design import limits
from ecots.windows.design.baseline import BaselineTerms
from ecots.windows.design.exposure import Exposure
from ecots.windows.design.grid import Grid
from ecots.windows.design.model import FEWEST_ROWS, WindowModel
from ecots.windows.design.shapes import Combination, Modifiers, curve
from ecots.windows.scan.scores import Information

_SLIGHT_CORRELATION = 0.25


@dataclass(frozen=True, eq=False)
class Scan:
    """The baseline's rows, the windows, and each combination's weather. `years` are those with rows."""

    data: BaselineData
    grid: Grid
    exposures: dict[Combination, Exposure]
    years: Ints
    modifiers: Modifiers = field(default_factory=Modifiers)

    @cached_property
    def baseline(self) -> Baseline:
        return fit_baseline(self.data)

    @property
    def is_least_squares(self) -> bool:
        """Whether every window's likelihood has a closed form."""
        return self.data.family == "gaussian" and not self.data.groups

    @property
    def year_of_row(self) -> Ints:
        """A place in `years`."""
        return next(iter(self.exposures.values())).years

    @cached_property
    def persistence(self) -> tuple[float, BaselineData]:
        """The errors' correlation over one step, modelled or not, and the rows with their times."""
        if self.data.steps is not None or self.data.times is None:
            return self.baseline.spread.get("rho", 0.0), self.data
        residuals, steps, series = Predictive(self.baseline).residuals(), self.data.times, self.data.series
        timed = BaselineData(residuals, np.ones((len(steps), 1)), steps=steps, series=series)
        rho = estimate_rho(timed)
        return rho * (rho > _SLIGHT_CORRELATION), timed

    def take(self, rows: Bools) -> "Scan":
        """The same search on some of the rows."""
        exposures = {combination: exposure.take(rows) for combination, exposure in self.exposures.items()}
        return replace(
            self, data=self.data.take(rows), exposures=exposures, modifiers=self.modifiers.take(rows)
        )

    def with_columns(self, columns: Floats) -> "Scan":
        """The same search with more fixed effects (rows by columns) in the baseline."""
        return replace(self, data=self.data.with_columns(columns))

    def has_running_sums(self, combination: Combination) -> bool:
        return (
            combination.statistic.is_additive
            and not self.grid.parameters
            and combination.shape == "linear"
            and not self.modifiers.apply_to(combination.shape)
        )

    def terms(self, combination: Combination) -> list[str]:
        return self.modifiers.terms(combination.shape)

    def patterns(self, combination: Combination) -> Ints:
        """Each row's place in the arrays of `columns`. Rows share a place when their terms are the same."""
        index = self.exposures[combination].index
        return np.arange(len(index)) if self.modifiers.apply_to(combination.shape) else index

    def columns(self, combination: Combination, values: Floats, *, about_mean: bool = False) -> list[Floats]:
        """The terms of the model, each patterns by windows, from the values of the stretches of weather."""
        columns = curve(combination.shape, values, about_mean=about_mean)
        if not self.modifiers.apply_to(combination.shape):
            return columns
        modifiers = self.modifiers.about_mean() if about_mean else self.modifiers
        return modifiers.spread(
            combination.shape, [column[self.exposures[combination].index] for column in columns]
        )

    def values(self, combination: Combination, windows: Ints | list[int]) -> Floats:
        """Distinct stretches of weather by the numbered windows."""
        return self.grid.values(self.exposures[combination].lags, combination.statistic, windows)

    def blocks(self, combination: Combination, room: int) -> Iterator[Floats]:
        """The same for every window, in blocks that give about `room` numbers in each of their `columns`."""
        lags, patterns = self.exposures[combination].lags, int(self.patterns(combination).max()) + 1
        return self.grid.blocks(lags, combination.statistic, room * len(lags.starts) // patterns)

    def window_columns(self, combination: Combination, window: int) -> Floats:
        """Rows by the terms that one window adds."""
        return np.hstack(self.columns(combination, self.values(combination, [window])))[
            self.patterns(combination)
        ]

    @cached_property
    def _informations(self) -> dict[bytes, Information]:
        return {}

    def information(self, patterns: Ints) -> Information:
        key = patterns.tobytes()
        if key not in self._informations:
            self._informations[key] = Information.of(self.baseline, patterns)
        return self._informations[key]

    def penalty(self, added: Ints | int) -> Floats:
        """What AICc charges for more parameters."""
        n, k = self.baseline.sample_size, self.baseline.parameter_count
        return aicc_penalty(k + added + self.grid.parameters, n) - aicc_penalty(k, n)

    def delta_aicc(self, scores: Floats, added: int) -> Floats:
        """From score statistics: exact for least squares, where the score is n R², else to first order."""
        n = self.baseline.sample_size
        gain = -n * np.log1p(-np.minimum(scores / n, 1 - 1e-15)) if self.is_least_squares else scores
        return np.asarray(self.penalty(added) - gain)


@dataclass(frozen=True, eq=False)
class SearchDesign:
    """A search on the `rows` of a `record`: the baseline as learnt, and everything as arrays."""

    options: WindowModel[Any]
    record: Record
    rows: Bools
    baseline: BaselineTerms
    scan: Scan

    def elsewhere(self, record: Record, rows: Bools) -> Scan:
        """The same terms on other rows, with no response: for prediction."""
        exposures, years = self.options.exposures_of(record, rows, self.record)
        data, modifiers = self.baseline.predictors(record, rows), self.baseline.modifiers(record, rows)
        return Scan(data, self.scan.grid, exposures, years, modifiers)


def _check_size(scan: Scan, randomisations: int) -> None:
    work, grid = 0, scan.grid
    for combination in scan.exposures:
        patterns, terms = int(scan.patterns(combination).max()) + 1, len(scan.terms(combination))
        limits.check("rows times lags", patterns * grid.depth)
        limits.check("terms for each window", terms)
        direct = patterns * len(grid) * terms
        # A matrix product does some fifty multiplications in the time that one window value takes.
        each = (patterns // 50 + 1) * grid.depth**2 if scan.has_running_sums(combination) else direct
        work += each * (1 + randomisations) + (0 if scan.is_least_squares else 20 * direct)
    limits.check("window values to compute", work)


def check_enough_rows(scan: Scan, extra_parameters: int = 0, window: str = "shape") -> None:
    """Refuse rows too few for the AICc of the widest window."""
    added = extra_parameters + max(len(scan.terms(combination)) for combination in scan.exposures)
    count, needed = scan.baseline.sample_size, scan.baseline.parameter_count + added + 2
    if count < needed:
        noun = "event" if scan.data.family == "cox" else "row"
        raise EcotsError(
            f"Too few rows: {counted(count, noun)} can be used, and AICc needs {needed} for this baseline "
            f"and {window}. Use a longer record or fewer terms."
        )


def search_design(options: WindowModel[Any], record: Record, rows: Bools) -> SearchDesign:
    """Check the rows and the size of the search, then fit the baseline."""
    options.check_coverage(record, rows)
    check_rows(record, rows, options.parsed, FEWEST_ROWS)
    exposures, years = options.exposures_of(record, rows)
    limits.check("rows times randomisations", int(rows.sum()) * options.randomisations)
    for each in exposures.values():
        limits.check("rows times lags", len(each.first_rows) * each.depth)
        if options.randomisations and options.null != "shuffle":
            limits.check("weather values to exchange", each.pool.size * each.depth)
    model = BaselineTerms.learn(options, record, rows)
    scan = Scan(model.data(rows), options.grid, exposures, years, model.modifiers(record, rows))
    _check_size(scan, options.randomisations)
    check_enough_rows(scan)
    return SearchDesign(options, record, rows, model, scan)
