"""How far a mean of a few years' visits strays, by simulation from a site's noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtri

from ecots.numerics.arrays import Floats, Ints
from ecots.trends.grid import MONTHS_A_YEAR
from ecots.trends.sampling.noise import SiteNoise

DRAWS = 3000
# So many moments a month stand for sampling all the time.
_TICKS_A_MONTH = 8


def status_errors(noise: SiteNoise, programmes: Sequence[int], years: int, *, plain_mean: bool) -> Floats:
    """Errors on the scale of the analysis, as programmes by two kinds by draws.

    The first kind is about the level that underlies the years, and the second about the mean that sampling
    all the time would have given in the same years. Each lake keeps one calendar, which starts at random.
    """
    rng = np.random.default_rng(0)
    ticks = len(noise.months) * max(_TICKS_A_MONTH, -(-max(programmes) // len(noise.months)))
    places, times = noise.calendar(ticks, 0.5)
    water = _anomalies(noise, places, times, years, rng)
    scatter = noise.scatter_sd * noise.scales[places, None] * rng.normal(size=water.shape)

    def means(anomalies: Floats, months: Ints) -> Any:
        if not plain_mean:
            return (noise.pattern[months] + anomalies).mean(axis=(0, 1))
        return np.log(np.exp(noise.pattern[months] + _reshaped(noise, anomalies, months)).mean(axis=(0, 1)))

    truth, sampled = means(water, places[:, None]), water + scatter
    if plain_mean:
        # Scatter on the log scale raises a plain mean, however many visits there are.
        truth += logsumexp(means(sampled, places[:, None])) - logsumexp(truth)
    starts, errors = rng.random(DRAWS), []
    for visits in programmes:
        visited = ((np.arange(visits)[:, None] + starts) * ticks / visits).astype(int)
        found = means(sampled[:, visited, np.arange(DRAWS)], places[visited])
        errors.append([found - truth.mean(), found - truth])
    return np.array(errors)


def _anomalies(noise: SiteNoise, places: Ints, times: Floats, years: int, rng: np.random.Generator) -> Floats:
    """Year effects plus spells, as years by times by draws."""
    spells = rng.normal(0, noise.spell_sd, (years * len(times), DRAWS))
    carried = noise.spell_rho ** np.diff((MONTHS_A_YEAR * np.arange(years)[:, None] + times).ravel())
    for row, rho in enumerate(carried, 1):
        spells[row] = rho * spells[row - 1] + np.sqrt(1 - rho**2) * spells[row]
    effects = rng.multivariate_normal(np.zeros(years), noise.between_years(years), DRAWS, method="eigh").T
    return effects[:, None] + noise.scales[places, None] * spells.reshape(years, -1, DRAWS)


def _reshaped(noise: SiteNoise, anomalies: Floats, places: Ints) -> Floats:
    """Normal anomalies, given the shape of the site's own. A plain mean rests on the upper tail, and the
    zeros of a plankton count widen only the lower one.
    """
    if not len(noise.shape):
        return anomalies
    sizes = np.hypot(noise.year_sd, noise.scales * np.hypot(noise.spell_sd, noise.scatter_sd))[places]
    # An even grid of scores makes the look-up a matter of arithmetic.
    scores = ndtri((np.arange(len(noise.shape)) + 0.5) / len(noise.shape))
    table = np.interp(np.linspace(-4, 4, 801), scores, noise.shape)
    return np.asarray(sizes * table[np.clip(100 * anomalies / sizes + 400.5, 0, 800).astype(int)])


def wrong_class(level: float, limits: Floats, errors: Floats) -> Floats:
    """The share of each row of `errors` that carry `level` across a limit, which is in the lower class."""
    return np.asarray(
        (np.searchsorted(limits, level + errors) != np.searchsorted(limits, level)).mean(axis=-1)
    )
