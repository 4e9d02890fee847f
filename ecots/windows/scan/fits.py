"""The baseline refitted with every window of one combination.

    AICc = -2 log L + 2k + 2k(k + 1) / (n - k - 1)        Hurvich and Tsai (1989)
    ΔAICc = AICc(baseline and window) - AICc(baseline)    van de Pol et al. (2016)

Least squares needs no refit. With P the projection off the baseline's terms, a window's columns X have the
coefficients (X'PX)⁻¹ X'Py, by the Frisch-Waugh-Lovell theorem. Other families, and windows whose X'PX has
lost too many digits, are fitted by maximum likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.criteria import akaike_weights
from ecots.numerics.glm.likelihood import chunks, joined
from ecots.tuning import windows as tuning
from ecots.windows.design.grid import Grid
from ecots.windows.design.shapes import CENTRED, Combination, curve
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.scores import Information, Products

CACHE_ROOM, REFIT_ROOM = 48_000, 1_000_000
# A sum of squares that is a smaller share than this of the numbers it came from has lost too many digits.
_CANCELLATION = 1e-7
Windows = Ints | list[int]


@dataclass(frozen=True, eq=False)
class Fits:
    """One entry a window, on the last axis. `status` is a place in `STATUSES`."""

    delta_aicc: Floats
    coefficients: Floats
    errors: Floats
    status: Ints

    @property
    def fitted_delta(self) -> Floats:
        """ΔAICc, or NaN where no term could be estimated."""
        return np.where(np.isnan(self.coefficients).all(axis=0), np.nan, self.delta_aicc)

    @property
    def weights(self) -> Floats:
        return akaike_weights(self.delta_aicc)


def fit_block(scan: Scan, block: Floats, patterns: Ints) -> Fits:
    """Maximise the likelihood anew for each window. The `block` is windows by terms by patterns."""
    found = scan.baseline.fit_windows(block, patterns)
    gain = 2 * (found.log_likelihood - scan.baseline.log_likelihood)
    delta = scan.penalty(found.added_parameters) - gain
    return Fits(delta, found.coefficients.T, found.standard_errors.T, found.status)


class Candidates:
    """The windows of one combination. Rows share one of the `patterns` when their terms are the same."""

    def __init__(self, scan: Scan, combination: Combination) -> None:
        self.scan, self.combination, self.grid = scan, combination, scan.grid
        self.exposure = scan.exposures[combination]
        self.statistic = combination.statistic
        self.shape = combination.shape
        self.terms = scan.modifiers.terms(combination.shape)
        self.is_modified = self.shape in CENTRED or scan.modifiers.covariates is not None
        self.patterns = np.arange(len(self.exposure.index)) if self.is_modified else self.exposure.index
        self.is_linear = self.statistic.is_additive and self.shape == "linear" and not self.is_modified
        self.has_running_sums = self.is_linear and not self.grid.parameters

    @property
    def information(self) -> Information:
        return self.scan.information(self.patterns)

    @property
    def residual_df(self) -> int:
        """Of a window's slope. Under random intercepts, rows that share their weather count once."""
        df = self.scan.baseline.residual_df
        if self.scan.data.groups:
            df = min(df, np.subtract(*self.information.absorbed_basis.shape))
        return max(df - len(self.terms), 1)

    def values(self, windows: Windows) -> Floats:
        """Distinct stretches of weather by the numbered windows."""
        return self.grid.values(self.exposure.lags, self.statistic, windows)

    def blocks(self, room: int) -> Iterator[Floats]:
        """The same for every window, in blocks that give about `room` numbers in each of their `columns`."""
        lags = self.exposure.lags
        return self.grid.blocks(lags, self.statistic, room * len(lags.starts) // (self.patterns.max() + 1))

    def columns(self, values: Floats, *, about_mean: bool = False) -> list[Floats]:
        """The terms of the model, each patterns by windows, from the values of the stretches of weather."""
        columns = curve(self.shape, values, about_mean=about_mean)
        modifiers = self.scan.modifiers
        if not self.is_modified:
            return columns
        modifiers = modifiers.about_mean() if about_mean else modifiers
        return modifiers.spread(self.shape, [column[self.exposure.index] for column in columns])

    def window_columns(self, window: int, *, about_mean: bool = False) -> Floats:
        """Rows by the terms that one window adds."""
        return np.hstack(self.columns(self.values([window]), about_mean=about_mean))[self.patterns]

    def as_block(self, values: Floats, *, about_mean: bool = False) -> Floats:
        """The `columns`, as windows by terms by patterns."""
        columns = self.columns(values, about_mean=about_mean)
        return np.stack([column.T for column in columns], axis=1) if columns[1:] else columns[0].T[:, None]

    def refit(self, values: Floats, *, about_mean: bool = False) -> Fits:
        return fit_block(self.scan, self.as_block(values, about_mean=about_mean), self.patterns)

    def delta_aicc(self, scores: Floats) -> Floats:
        """From score statistics: exact for least squares, where the score is n R², else to first order."""
        data, n = self.scan.data, self.scan.baseline.sample_size
        gain = -n * np.log1p(-np.minimum(scores / n, 1 - 1e-15)) if data.is_least_squares else scores
        return self.scan.penalty(len(self.terms)) - gain

    def products(self) -> Products:
        """The cross-products of every window."""
        if not self.has_running_sums:
            with np.errstate(invalid="ignore", over="ignore"):
                return joined([self._products_of(values) for values in self.blocks(CACHE_ROOM)], -1)
        found: dict[Combination, Products] = self.scan.kept
        if self.combination not in found:
            found[self.combination] = self._products_of_sums()
        return found[self.combination]

    def _products_of(self, values: Floats) -> Products:
        columns, information = self.columns(values), self.information
        products = information.products([information.reduced(column) for column in columns])
        # A constant column leaves only rounding error, which must not pass for variation.
        levels = np.array([np.square(column[0]) for column in columns]) * (1e-9 * information.weight)
        return replace(products, sizes=products.sizes + levels)

    def _products_of_sums(self) -> Products:
        """With G = C'PC and u = C's, the sum over lags a:b has information G[a,a] + G[b,b] - 2 G[a,b] and
        score u[b] - u[a], so a window costs the same however many rows there are."""
        information, lags, near, far = self.information, self.exposure.lags, self.grid.near, self.grid.far
        sums = information.reduced(lags.running_sums(about_mean=information.absorbs_constant))
        left, right, along = information.factors(sums)
        gram = left.T @ right
        size = gram.diagonal().max() + information.rounding_floor(lags) / _CANCELLATION
        gram -= np.dot(along[:-1].T, along[:-1].copy())
        diagonal = gram.diagonal().copy()
        squares = diagonal.take(near) + diagonal.take(far) - 2 * gram.take(near * len(gram) + far)
        scores = along[-1].take(far) - along[-1].take(near)
        return Products(squares[None, None], scores[None], np.full((1, 1), size))

    @cached_property
    def fits(self) -> Fits:
        """Of every window, in the order of the grid."""
        baseline = self.scan.baseline
        if not baseline.data.is_least_squares:
            return joined([self.refit(values) for values in self.blocks(REFIT_ROOM)], -1)
        products, rows = self.products(), baseline.sample_size
        statistic, slopes, variances, is_sound = products.solve(_CANCELLATION * products.sizes)
        left = np.maximum(rows - statistic, 1e-15 * rows) / max(baseline.residual_df - len(self.terms), 1)
        is_mean = self.has_running_sums and self.statistic.across == "mean"
        unit = self.information.scale * (self.grid.lengths if is_mean else 1)
        status = np.zeros(len(statistic), dtype=np.int8)
        fits = Fits(self.delta_aicc(statistic), slopes * unit, np.sqrt(variances * left) * unit, status)
        inexact = np.flatnonzero(~is_sound)
        for run in chunks(len(inexact), len(self.patterns), REFIT_ROOM):
            for name, values in vars(self.refit(self.values(inexact[run]))).items():
                getattr(fits, name)[..., inexact[run]] = values
        return fits

    def best(self) -> tuple[float, int]:
        """The least ΔAICc and its window. Beyond least squares, only the top scores are refitted."""
        if self.scan.data.is_least_squares:
            windows, fits = np.arange(len(self.grid)), self.fits
        else:
            products = self.products()
            windows = np.argsort(-products.statistics(_CANCELLATION**2 * products.sizes))[: tuning.SHORTLIST]
            fits = self.refit(self.values(windows))
        delta = np.nan_to_num(fits.delta_aicc, nan=np.inf)
        return float(delta.min()), int(windows[delta.argmin()])


def candidates(scan: Scan) -> list[Candidates]:
    return [Candidates(scan, combination) for combination in scan.exposures]


def best_of_search(scan: Scan) -> tuple[Combination, int]:
    found = [(*each.best(), each.combination) for each in candidates(scan)]
    _, window, combination = min(found, key=lambda each: each[0])
    return combination, window


def best_columns(scan: Scan) -> Floats:
    """The terms of the best window. For a search of curves, the best sliding window stands in."""
    scan = scan if len(scan.grid) > 1 else replace(scan, grid=Grid(scan.grid.closest, scan.grid.furthest))
    combination, window = best_of_search(scan)
    return np.nan_to_num(Candidates(scan, combination).window_columns(window))
