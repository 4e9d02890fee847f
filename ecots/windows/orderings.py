"""Orderings of the years: which year's weather anomalies each year is given."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.bases import natural_spline

# Persistence is kept once it is above this share of free orderings'. Keeping it needlessly costs little.
_UNREMARKABLE = 0.7
_SLACK = 0.03
_MOVES_A_YEAR = 6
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

    `is_complete` says that there are no others. `kept` is the lag-1 autocorrelation that they preserve, for
    each driver that persists.
    """

    table: Ints
    is_complete: bool = False
    kept: tuple[tuple[str, float], ...] = ()


def free_orderings(count: int, randomisations: int, rng: np.random.Generator) -> Orderings:
    """Random permutations, or every one if there are few enough.

    >>> free_orderings(4, 999, np.random.default_rng(0)).table.shape
    (24, 4)
    """
    if count <= 9 and math.factorial(count) <= randomisations + 1:
        return Orderings(np.array(list(permutations(range(count)))), is_complete=True)
    table = np.tile(np.arange(count, dtype=np.int32), (randomisations + 1, 1))
    rng.permuted(table[1:], axis=1, out=table[1:])
    return Orderings(table)


def shifted_orderings(count: int, randomisations: int, rng: np.random.Generator) -> Orderings:
    """The years moved round in a circle."""
    shifts = np.append(0, 1 + rng.permutation(count - 1)[:randomisations])
    return Orderings((shifts[:, None] + np.arange(count)) % count, is_complete=len(shifts) == count)


def persistence(anomalies: Floats, table: Ints, basis: Floats) -> Floats:
    """Series by orderings: the lag-1 autocorrelation of each reordered yearly series, less its trend."""
    series = anomalies[:, table].reshape(-1, table.shape[1])
    series -= series @ basis @ basis.T
    lagged = np.einsum("ry,ry->r", series[:, 1:], series[:, :-1])
    return np.reshape(
        lagged / np.maximum(np.einsum("ry,ry->r", series, series), 1e-300), (len(anomalies), -1)
    )


def _wander(table: Ints, anomalies: Floats, floors: Floats, basis: Floats, rng: np.random.Generator) -> Ints:
    """Reverse random runs of years, refusing any reversal that takes persistence below its floor."""
    chains, count = table.shape
    place, firsts = np.arange(count), count * np.arange(chains)[:, None]
    for _ in range(_MOVES_A_YEAR * count):
        low, high = np.sort(rng.integers(count, size=(2, chains, 1)), axis=0)
        proposed = table.ravel()[
            np.where((place >= low) & (place <= high), low + high - place, place) + firsts
        ]
        is_allowed = (persistence(anomalies, proposed, basis) >= floors[:, None]).all(axis=0)
        table[is_allowed] = proposed[is_allowed]
    return table


def persistent_orderings(
    yearly: dict[str, Floats], years: Ints, randomisations: int, rng: np.random.Generator
) -> Orderings:
    """Random orderings in which each driver's `yearly` anomalies persist as much as they did in fact.

    A Gaussian AR(1) series has, apart from its ends, the same likelihood in every order that has the same
    lag-1 autocorrelation. Those orders are therefore as exchangeable as all orders are for independent years,
    whatever the true autocorrelation. They are drawn by a reversible Markov chain, run from the observed order
    to a hub and from there once for each ordering, so that the observed order is one draw among the rest.
    """
    free = free_orderings(len(years), randomisations, rng)
    if free.is_complete or len(years) < _FEWEST_YEARS_FOR_PERSISTENCE:
        return free
    anomalies, basis = np.array(list(yearly.values())), trend_basis(years)
    # A fixed sample, so that neither the seed nor the number of randomisations decides what persists.
    sample = persistence(anomalies, free_orderings(len(years), 400, np.random.default_rng(0)).table, basis)
    observed = sample[:, 0]
    persists = observed > np.quantile(sample[:, 1:], _UNREMARKABLE, axis=1)
    if not persists.any():
        return free
    anomalies, floors = anomalies[persists], observed[persists] - _SLACK
    hub = _wander(free.table[:1].copy(), anomalies, floors, basis, rng)
    table = _wander(np.repeat(hub, randomisations, axis=0), anomalies, floors, basis, rng)
    kept = tuple(
        (name, float(value))
        for name, value, is_kept in zip(yearly, observed, persists, strict=True)
        if is_kept
    )
    return Orderings(np.vstack([free.table[:1], table]), kept=kept)
