"""Orderings of the years: which year's weather anomalies each year is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import natural_spline

# Persistence is kept once it is above this share of free orderings'. Keeping it needlessly costs little.
_BAR, _SEASONAL_BAR = 0.7, 0.95
_SLACK = 0.03
_RARE = 0.005
_BATCH = 1000
_MOVES_A_YEAR = 4
_FEWEST_YEARS_FOR_PERSISTENCE = 8


def trend_df(years: int) -> int:
    """A bend takes seven years of data, and a straight line four."""
    return min(2, (years - 1) // 3)


def trend_basis(years: Ints) -> Floats:
    """Orthonormal columns for the level and the slow trend."""
    time, df = years.astype(float), trend_df(len(years))
    trend = natural_spline(time, df).columns(time) if df else np.empty((len(time), 0))
    return np.linalg.qr(np.column_stack([np.ones(len(time)), trend]))[0]


@dataclass(frozen=True, eq=False)
class Orderings:
    """One ordering a row of `table`, the first being the observed one.

    `is_complete` says that there are no others. `kept` is the highest lag-1 autocorrelation that they
    preserve, for each driver that persists.
    """

    table: Ints
    is_complete: bool = False
    kept: tuple[tuple[str, float], ...] = ()


def _permutations(count: int, wanted: int, rng: np.random.Generator) -> Ints:
    return rng.permuted(np.tile(np.arange(count, dtype=np.int32), (wanted, 1)), axis=1)


def free_orderings(count: int, randomisations: int, rng: np.random.Generator) -> Orderings:
    """Random permutations, or every one if there are few enough.

    >>> free_orderings(4, 999, np.random.default_rng(0)).table.shape
    (24, 4)
    """
    if count <= 9 and math.factorial(count) <= randomisations + 1:
        return Orderings(np.array(list(permutations(range(count)))), is_complete=True)
    return Orderings(np.vstack([np.arange(count, dtype=np.int32), _permutations(count, randomisations, rng)]))


def shifted_orderings(count: int, randomisations: int, rng: np.random.Generator) -> Orderings:
    """The years moved round in a circle."""
    shifts = np.append(0, 1 + rng.permutation(count - 1)[:randomisations])
    return Orderings((shifts[:, None] + np.arange(count)) % count, is_complete=len(shifts) == count)


def persistence(anomalies: Floats, table: Ints, basis: Floats) -> Floats:
    """Series by orderings: the lag-1 autocorrelation of each reordered yearly series, less its trend."""
    series = anomalies.take(table, axis=1).reshape(-1, table.shape[1])
    series -= series @ basis @ basis.T
    lagged = np.einsum("ry,ry->r", series[:, 1:], series[:, :-1])
    return np.reshape(
        lagged / np.maximum(np.einsum("ry,ry->r", series, series), 1e-300), (len(anomalies), -1)
    )


def _wander(table: Ints, persists: Callable[[Ints], Bools], rng: np.random.Generator) -> Ints:
    """Reverse random runs of years, refusing any reversal that loses the persistence."""
    chains, count = table.shape
    place, firsts = np.arange(count), count * np.arange(chains)[:, None]
    for _ in range(_MOVES_A_YEAR * count):
        low, high = np.sort(rng.integers(count, size=(2, chains, 1)), axis=0)
        proposed = table.take(np.where((place >= low) & (place <= high), low + high - place, place) + firsts)
        np.copyto(table, proposed, where=persists(proposed)[:, None])
    return table


def _sift(count: int, wanted: int, persists: Callable[[Ints], Bools], rng: np.random.Generator) -> Ints:
    """Draw permutations until enough of them persist."""
    kept: list[Ints] = []
    while sum(map(len, kept)) < wanted:
        drawn = _permutations(count, _BATCH, rng)
        kept.append(drawn[persists(drawn)])
    return np.concatenate(kept)[:wanted]


def persistent_orderings(
    yearly: dict[str, Floats], years: Ints, randomisations: int, rng: np.random.Generator
) -> Orderings:
    """Random orderings in which each driver's `yearly` anomalies persist as much as they did in fact.

    Each driver has a row of anomalies for the whole year, then one for each part: a season may persist.
    A Gaussian AR(1) series has, apart from its ends, the same likelihood in every order that has the same
    lag-1 autocorrelation. Those orders are therefore as exchangeable as all orders are for independent years,
    whatever the true autocorrelation. Where they are rare they are drawn by a reversible Markov chain, run
    from the observed order to a hub and from there once for each ordering, so that the observed order is one
    draw among the rest.
    """
    free = free_orderings(len(years), randomisations, rng)
    if free.is_complete or len(years) < _FEWEST_YEARS_FOR_PERSISTENCE:
        return free
    anomalies, basis, as_observed = np.vstack(list(yearly.values())), trend_basis(years), free.table[:1]
    names = [name for name, series in yearly.items() for _ in series]
    bars = np.concatenate([[_BAR, *[_SEASONAL_BAR] * (len(series) - 1)] for series in yearly.values()])
    observed = persistence(anomalies, as_observed, basis)
    # A fixed sample, so that neither the seed nor the number of randomisations decides what persists.
    sample = _permutations(len(years), _BATCH, np.random.default_rng(0))
    chosen = np.flatnonzero((persistence(anomalies, sample, basis) < observed).mean(axis=1) > bars)
    if not chosen.size:
        return free

    def persists(table: Ints) -> Bools:
        return np.asarray(
            (persistence(anomalies[chosen], table, basis) >= observed[chosen] - _SLACK).all(axis=0)
        )

    if persists(sample).mean() >= _RARE:
        table = _sift(len(years), randomisations, persists, rng)
    else:
        hub = _wander(as_observed.copy(), persists, rng)
        table = _wander(np.repeat(hub, randomisations, axis=0), persists, rng)
    kept = {names[place]: float(observed[place, 0]) for place in chosen[np.argsort(observed[chosen, 0])]}
    return Orderings(np.vstack([as_observed, table]), kept=tuple(kept.items()))
