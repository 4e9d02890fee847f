"""Model-selection uncertainty: the spread of support over windows, and its effect on the slope.

Window i has the Akaike weight w_i = exp(-Δ_i / 2) / Σ exp(-Δ_j / 2), where Δ is ΔAICc (Burnham and Anderson
2002, chapters 2 and 4). The slope's interval takes quantiles of the mixture Σ w_i F((b - b_i) / se_i), where
F is Student's t distribution.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, fdtrc

from ecots.numerics.arrays import Floats
from ecots.numerics.criteria import akaike_weights
from ecots.numerics.distributions import t_mixture_quantile
from ecots.windows.design.shapes import POLYNOMIAL
from ecots.windows.scan.fits import CACHE_ROOM, Candidates, Windows
from ecots.windows.scan.maxima import every_score
from ecots.windows.scan.null import NullTest
from ecots.windows.scan.permutations import Rearrangements, draw_orderings

_MIXTURE_PARTS = 1000
_SHUFFLES_FOR_C = 25


def set_size(ordered_weights: Floats, level: float = 0.95, *, published: bool = False) -> int:
    """How many of the best windows it takes to reach `level` of the weight.

    climwin's `published` set stops one window short, so it can hold far less than it says.

    >>> set_size(np.array([0.6, 0.39, 0.01])), set_size(np.array([0.6, 0.39, 0.01]), published=True)
    (2, 1)
    """
    below = int(np.searchsorted(np.cumsum(ordered_weights), level, side="right" if published else "left"))
    return max(below, 1) if published else min(below + 1, len(ordered_weights))


def lag_weights(own: Candidates) -> pd.DataFrame:
    """For each lag, the weight of the windows that hold it, and its `weight` in the model-averaged mean."""
    grid, weights = own.grid, own.fits.weights
    table = pd.DataFrame({"lag": grid.lags})
    for name, amounts in ("inclusion", weights), ("weight", weights / grid.lengths):
        entering, leaving = (np.bincount(edges, amounts, grid.depth + 1) for edges in (grid.near, grid.far))
        table[name] = np.cumsum(entering - leaving)[:-1].clip(0, 1)
    return table


def central_slopes(own: Candidates, windows: Windows) -> tuple[Floats, Floats]:
    """Slopes and standard errors at the mean of the weather, and of any covariate that it interacts with."""
    if own.shape not in POLYNOMIAL and own.scan.modifiers.covariates is None:
        return own.fits.coefficients[0, windows], own.fits.errors[0, windows]
    again = own.refit(own.values(windows), about_mean=True)
    return again.coefficients[0], again.errors[0]


def mixture_interval(own: Candidates, level: float = 0.95) -> tuple[float, float]:
    """Quantiles of the Akaike-weighted mixture of every window's t distribution for the slope.

    A curve's own parameters cost degrees of freedom, and flatten the weights by the share of those lost.
    """
    slopes, given = own.fits.coefficients[0], own.residual_df
    order, df = np.argsort(slopes), max(given - own.grid.parameters, 1)
    delta = np.where(np.isnan(slopes), np.nan, own.fits.delta_aicc)
    cumulative = np.cumsum(akaike_weights(delta * (df / given))[order])
    # Windows at even steps of weight, in order of slope, stand for the thousands that have almost none.
    picks = np.searchsorted(cumulative, (np.arange(_MIXTURE_PARTS) + 0.5) / _MIXTURE_PARTS * cumulative[-1])
    windows, counts = np.unique(order[picks], return_counts=True)
    slopes, errors = central_slopes(own, windows)
    if not (is_known := np.isfinite(slopes) & (errors > 0)).any():
        return np.nan, np.nan
    slopes = slopes[is_known]
    errors = errors[is_known]
    counts = counts[is_known]
    # Maximum likelihood divides the variance between groups by their number, not by what is left of it.
    is_mixed = own.scan.data.groups and own.scan.data.family == "gaussian"
    errors = errors[:, None] * np.sqrt((own.patterns.max() + 1 if is_mixed else given) / df)
    both = np.column_stack([slopes, -slopes])
    lower, upper = t_mixture_quantile(both, errors, counts / counts.sum(), df, (1 - level) / 2)
    return float(lower), float(-upper)


def single_test_p(own: Candidates, scores: Floats) -> Floats:
    """The p-value that these score statistics would have if the window had been chosen beforehand."""
    terms, df, data = len(own.terms), own.residual_df, own.scan.data
    if not data.is_least_squares:
        return np.asarray(chdtrc(terms, scores))
    return np.asarray(fdtrc(terms, df, scores / terms * df / np.maximum(data.sample_size - scores, 1e-12)))


def effective_tests(searched: list[Candidates], test: NullTest) -> float:
    """The m for which the smallest of m independent p-values has the median seen under the null.

    It is held at the number of windows, which it would pass where the baseline omits a trend or season.
    """
    smallest = np.min(list(map(single_test_p, searched, test.scores[:, 1:])), axis=0)
    median = np.clip(np.median(smallest), 1e-300, 1 - 1e-12)
    return min(float(np.log(0.5) / np.log1p(-median)), sum(len(own.grid) for own in searched))


@dataclass(frozen=True)
class Concentration:
    """`c` is the share of windows in the 95% set and `null_c` its median when rows are shuffled.

    `p_c` is climwin's logistic rule in c - null_c and the sample size (held within 10 to 47). It was fitted
    to shuffles of independent years, so it shares the shuffle's assumptions, and it is not a p-value.
    Van de Pol et al. (2016) call a signal real below 0.5.
    """

    c: float
    null_c: float
    sample_size: int

    @property
    def p_c(self) -> float:
        excess = self.c - self.null_c
        size = min(max(self.sample_size, 10), 47)
        return float(expit(-0.540324 + 1.947674 * excess + 0.078708 * size + 0.313567 * excess * size))


def _share_in_set(delta_aicc: Floats) -> float:
    return set_size(np.sort(akaike_weights(delta_aicc))[::-1]) / len(delta_aicc)


def concentration(own: Candidates, sample_size: int, seed: int) -> Concentration:
    moves = Rearrangements(own, draw_orderings(own.scan, "shuffle", _SHUFFLES_FOR_C, seed).table, True)
    shares = list(map(_share_in_set, own.delta_aicc(np.hstack(list(every_score(moves)))[1:])))
    return Concentration(_share_in_set(own.fits.delta_aicc), float(np.median(shares)), sample_size)


def correlations(own: Candidates, others: Iterable[Floats], *, partial: bool = False) -> pd.DataFrame:
    """Across rows, each window's value with the same column of `others`, which come block by block.

    A `partial` correlation is of what the baseline leaves.
    """
    shares = np.bincount(own.exposure.index) / len(own.exposure.index)
    found = []

    def standardised(values: Floats) -> Floats:
        left = own.scan.information(own.exposure.index).reduced(values) if partial else values
        left = left - shares @ left
        spread = np.sqrt(shares @ left**2)
        # What is only rounding error has no correlation.
        return left / np.where(spread > 1e-12 * np.abs(values[0]), spread, np.nan)

    for block, other in zip(
        own.grid.blocks(own.exposure.lags, own.statistic, CACHE_ROOM), others, strict=False
    ):
        found.append(shares @ (standardised(block) * standardised(other)))
    return pd.DataFrame(
        {"open": own.grid.opens, "close": own.grid.closes, "correlation": np.concatenate(found)}
    )
