"""A window search reduced to arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ecots.data.expressions import quoted
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.glm.baseline import fit_baseline
from ecots.numerics.glm.interface import Baseline, BaselineData
from ecots.windows.anchors import RELATIVE
from ecots.windows.exposure import Exposure
from ecots.windows.grid import Grid
from ecots.windows.information import Information
from ecots.windows.shapes import Modifiers, curve
from ecots.windows.statistics import Statistic


@dataclass(frozen=True)
class Combination:
    """One way of turning a window into terms of the model."""

    variable: str
    statistic: Statistic = Statistic("mean")  # noqa: RUF009 (it is frozen)
    shape: str = "linear"
    reference: str = RELATIVE

    @property
    def driver(self) -> str:
        """What the slope is per unit of, as a formula would write it."""
        name = quoted(self.variable)
        return {"log": f"log({name})", "inverse": f"1 / {name}"}.get(self.shape, name)

    def labels(self) -> dict[str, str]:
        return {
            "variable": self.variable,
            "statistic": self.statistic.label,
            "shape": self.shape,
            "reference": self.reference,
        }


@dataclass(frozen=True, eq=False)
class Problem:
    """The baseline's rows, the windows, and each combination's weather. `years` are those with rows."""

    data: BaselineData
    grid: Grid
    exposures: dict[Combination, Exposure]
    years: Ints
    modifiers: Modifiers = field(default_factory=Modifiers)

    @classmethod
    def yearly(cls, lags: Floats, data: BaselineData, grid: Grid) -> "Problem":
        """A search of window means, from one row a year and a matrix of years by lags, closest first."""
        return cls(data, grid, {Combination("weather"): Exposure.yearly(lags)}, np.arange(len(lags)))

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

    def take(self, rows: Bools) -> "Problem":
        """The same search on some of the rows."""
        exposures = {way: exposure.take(rows) for way, exposure in self.exposures.items()}
        return replace(
            self, data=self.data.take(rows), exposures=exposures, modifiers=self.modifiers.take(rows)
        )

    def with_columns(self, columns: Floats) -> "Problem":
        """The same search with more fixed effects (rows by columns) in the baseline."""
        return replace(self, data=self.data.with_columns(columns))

    def has_running_sums(self, way: Combination) -> bool:
        return way.statistic.is_additive and way.shape == "linear" and not self.modifiers.apply_to(way.shape)

    def slots(self, way: Combination) -> Ints:
        """Each row's place in the arrays of `columns`. Rows share a place when their terms are the same."""
        index = self.exposures[way].index
        return np.arange(len(index)) if self.modifiers.apply_to(way.shape) else index

    def columns(self, way: Combination, values: Floats, *, about_mean: bool = False) -> list[Floats]:
        """The terms of the model, each slots by windows, from the values of distinct stretches of weather."""
        columns = curve(way.shape, values, about_mean=about_mean)
        if not self.modifiers.apply_to(way.shape):
            return columns
        modifiers = self.modifiers.about_mean() if about_mean else self.modifiers
        return modifiers.spread(way.shape, [column[self.exposures[way].index] for column in columns])

    def values(self, way: Combination, windows: Ints) -> Floats:
        """Distinct stretches of weather by the numbered windows."""
        return self.exposures[way].lags.values(way.statistic, self.grid.near[windows], self.grid.far[windows])

    def window_columns(self, way: Combination, window: int) -> Floats:
        """Rows by the terms that one window adds."""
        return np.hstack(self.columns(way, self.values(way, np.array([window]))))[self.slots(way)]

    @cached_property
    def _informations(self) -> dict[bytes, Information]:
        return {}

    def information(self, slots: Ints) -> Information:
        key = slots.tobytes()
        if key not in self._informations:
            self._informations[key] = Information.of(self.baseline, slots)
        return self._informations[key]

    def penalty(self, added: Ints | int) -> Floats:
        """What AICc charges for more parameters: the rise in 2k + 2k(k + 1) / (n - k - 1)."""
        n, k = self.baseline.sample_size, self.baseline.parameter_count
        return np.asarray(
            2 * n * ((k + added) / np.maximum(n - k - added - 1, 1e-9) - k / max(n - k - 1, 1e-9))
        )

    def delta_aicc(self, scores: Floats, added: int) -> Floats:
        """From score statistics: exact for least squares, where the score is n R², else to first order."""
        n = self.baseline.sample_size
        gain = -n * np.log1p(-np.minimum(scores / n, 1 - 1e-15)) if self.is_least_squares else scores
        return np.asarray(self.penalty(added) - gain)
