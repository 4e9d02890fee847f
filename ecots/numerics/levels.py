"""The yearly levels of a monthly series, and how well its months fix each of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.yearly import Persistence, YearlyRegression
from ecots.tuning import trends as tuning


@dataclass(frozen=True, eq=False)
class YearlyLevels:
    """Each year's mean anomaly from the monthly means, so that uneven sampling cancels.

    `table` has a row a year from `first_year` and a column a month, with NaN where there is no sample.
    `precisions` says how well each cell is known, beside a single measured visit. `emphasis` weights months.

    >>> YearlyLevels(np.array([[1.0, 5], [np.nan, 8], [3, 8]]), 2000).values.tolist()
    [-1.5, 1.0, 1.0]
    """

    table: Floats
    first_year: int
    precisions: Floats | None = None
    emphasis: Floats | None = None

    @cached_property
    def _weights(self) -> Floats:
        """A month that was sampled in only one year has no anomaly to give."""
        seen = ~np.isnan(self.table)
        seen &= seen.sum(axis=0) > 1
        return np.where(seen, 1.0 if self.precisions is None else self.precisions, 0.0)

    @cached_property
    def rows(self) -> Ints:
        """The rows of the table that have a level."""
        return np.flatnonzero(self._weights.any(axis=1))

    @property
    def years(self) -> Ints:
        return self.first_year + self.rows

    @cached_property
    def _shares(self) -> Floats:
        """Each month's share of its year's level. More visits earn no more, or a busy season would rule."""
        weights = np.minimum(self._weights[self.rows], 1) * (1 if self.emphasis is None else self.emphasis)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def month_means(self, cells: Floats) -> Floats:
        """The means from which anomalies are taken, of columns laid out as years by months by columns.

        A month that is often censored is well known only in high years. So if any cell is poorly known, the
        means are fitted beside an effect of each year.
        """
        weights = np.minimum(self._weights, 1)
        weighted = np.where(weights[:, :, None] > 0, cells, 0.0) * weights[:, :, None]
        totals, counts = weighted.sum(axis=0), np.maximum(weights.sum(axis=0), 1e-300)
        if not (weights % 1).any():
            return np.asarray(totals / counts[:, None])
        pulls = weights.T / (weights.sum(axis=1) + tuning.NOISE_TO_YEAR)
        normal = np.eye(len(counts)) - pulls @ weights / counts[:, None]
        return np.linalg.solve(normal, (totals - pulls @ weighted.sum(axis=1)) / counts[:, None])

    def _anomalies(self, cells: Floats) -> Floats:
        return np.where(self._weights[:, :, None] > 0, cells - self.month_means(cells), 0.0)

    def of(self, columns: Floats) -> Floats:
        """Regressors, as years by months by columns, averaged exactly as the values were."""
        levels = np.einsum("ym,ymk->yk", self._shares, self._anomalies(columns)[self.rows])
        # What rounding leaves of a constant would pass for a real column.
        size = np.fmax.reduce(np.abs(columns), axis=(0, 1), initial=0.0)
        return np.where(np.abs(levels) > 1e-12 * size, levels, 0.0)

    @cached_property
    def values(self) -> Floats:
        return self.of(self.table[:, :, None])[:, 0]

    @cached_property
    def residuals(self) -> Floats:
        """Each month's anomaly less its year's level, and NaN where there is none."""
        anomalies = self._anomalies(self.table[:, :, None])[self.rows, :, 0]
        return np.where(self._shares > 0, anomalies - self.values[:, None], np.nan)

    @cached_property
    def month_spreads(self) -> Floats:
        """The standard deviation of each calendar month, as a multiple of the usual one."""
        squares, counts = np.nansum(self.residuals**2, axis=0), (self._shares > 0).sum(axis=0)
        if not squares.any():
            return np.ones(len(counts))
        # Shrunk as if each month had four more values of the usual size.
        return np.asarray(np.sqrt((squares / squares.sum() * counts.sum() + 4) / (counts + 4)))

    @cached_property
    def sampling_variance(self) -> Floats:
        """The variance of each level that comes from its own months, by their variogram within years."""
        residuals, lags = self.residuals, np.arange(self.table.shape[1])
        apart = np.abs(lags[:, None] - lags)
        halves = (residuals[:, :, None] - residuals[:, None, :]) ** 2 / 2
        totals, pairs = np.nansum(halves, axis=0), (~np.isnan(halves)).sum(axis=0)
        far = (apart >= 4) & (apart <= 8)
        far = far if pairs[far].sum() >= len(residuals) else apart > 0
        if not totals[far].any():
            return np.zeros(len(residuals))
        sill, near = totals[far].sum() / pairs[far].sum(), apart == 1
        rho = np.clip(1 - totals[near].sum() / pairs[near].sum() / sill, 0, 0.9) if pairs[near].any() else 0.0
        loadings = self._shares * self.month_spreads * np.sqrt(self._cell_variances())
        return np.asarray(sill * np.einsum("ym,mn,yn->y", loadings, rho**apart, loadings))

    def _cell_variances(self) -> Floats:
        """Relative to their mean. The data say how much of a month's variance more visits take away."""
        weights, seen = self._weights[self.rows], self._shares > 0
        noise = 1 / np.clip(weights, 1, None)
        squares, centred = (self.residuals / self.month_spreads)[seen] ** 2, noise[seen] - noise[seen].mean()
        gain = centred @ squares / (centred @ centred + 1) / squares.mean()
        relative = 1 + np.clip(gain, 0, 1 / noise[seen].mean()) * (noise - noise[seen].mean())
        return np.asarray(relative / np.where(seen, np.minimum(weights, 1), 1))

    @property
    def is_complete(self) -> bool:
        """Whether most years have months enough to tell their noise from the effect of the year."""
        return bool(
            2 * ((self._shares > 0).sum(axis=1) >= tuning.FEWEST_MONTHS_FOR_PLAIN).sum() >= len(self.rows)
        )

    def regression(self, columns: Floats, persistence: Persistence = "moderate") -> YearlyRegression:
        """The levels on an intercept and on `columns`, which have a row for each of `years`."""
        if len(self.rows) < 2:
            raise EcotsError("No month was measured in two years, so there are no years to compare.")
        design = np.column_stack([np.ones(len(self.rows)), columns])
        return YearlyRegression(
            design,
            self.values,
            self.years,
            self.sampling_variance,
            persistence,
            may_be_plain=self.is_complete,
        )
