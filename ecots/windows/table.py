"""The fits of all windows as one table, best first."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ecots.data.calendar import Step
from ecots.numerics.arrays import Floats, Ints
from ecots.windows.anchors import RELATIVE, calendar_labels
from ecots.windows.fits import STATUSES, Fits
from ecots.windows.grid import Grid
from ecots.windows.problem import Combination, Problem


def akaike_weights(delta_aicc: Floats) -> Floats:
    """exp(-ΔAICc / 2), scaled to sum to one. A window that could not be fitted gets none.

    >>> akaike_weights(np.array([-5000.0, -5000.0, np.nan]))
    array([0.5, 0.5, 0. ])
    """
    # Below the cut exp() is zero anyway, but takes a slow path to say so.
    exponents = -0.5 * (delta_aicc - np.fmin.reduce(delta_aicc))
    weights = np.exp(np.fmax(exponents, -700)) * (exponents > -700)
    return np.asarray(weights / (weights.sum() or 1))


def ranking(delta_aicc: Floats, opens: Ints, lengths: Ints) -> Ints:
    """Best first. Ties go to the smaller open, then to the shorter window; failed fits come last."""
    order = np.argsort(delta_aicc)
    ordered = delta_aicc.take(order)
    is_untied = (ordered[1:] > ordered[:-1]).all()
    return order if is_untied else np.lexsort([lengths, opens, delta_aicc])


def _categories(codes: Ints, labels: Sequence[str]) -> pd.Categorical:
    """`labels[codes]`, where labels may repeat."""
    distinct = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    if len(distinct) < len(labels):
        codes = np.array([distinct[label] for label in labels], dtype=np.int16)[codes]
    return pd.Categorical.from_codes(codes, pd.Index(list(distinct), dtype=object), validate=False)


def _day_labels(references: list[str], grid: Grid, step: Step, *, last_day: bool) -> list[str]:
    """A label for each lag of each reference in turn."""
    lags, labels = np.arange(grid.closest, grid.furthest + 1), []
    for each in references:
        labels += (
            [""] * grid.depth if each == RELATIVE else calendar_labels(lags, each, step, last_day=last_day)
        )
    return labels


def _coefficients(problem: Problem, fits: Mapping[Combination, Fits], order: Ints) -> dict[str, Floats]:
    """Every term has its own columns, which are empty where a shape lacks it."""
    size, columns = len(problem.grid), {}
    for number, (way, fit) in enumerate(fits.items()):
        for term, estimates, errors in zip(
            problem.modifiers.terms(way.shape), fit.coefficients, fit.errors, strict=True
        ):
            for name, values in ((term, estimates), ("se" if term == "slope" else f"{term}_se", errors)):
                if name not in columns:
                    columns[name] = np.full(size * len(fits), np.nan)
                columns[name][number * size : (number + 1) * size] = values
    return {name: values.take(order) for name, values in columns.items()}


def window_table(problem: Problem, fits: Mapping[Combination, Fits], step: Step) -> pd.DataFrame:
    grid, ways = problem.grid, list(fits)
    delta = np.concatenate([fit.delta_aicc for fit in fits.values()])
    opens, lengths = np.tile(grid.opens, len(ways)), np.tile(grid.lengths, len(ways))
    order = ranking(delta, opens, lengths)
    delta, opens, way_of = delta.take(order), opens.take(order), order // len(grid)
    closes = opens - lengths.take(order) + 1
    columns = {"open": opens, "close": closes, "delta_aicc": delta, "weight": akaike_weights(delta)}
    columns |= _coefficients(problem, fits, order)
    references = list(dict.fromkeys(way.reference for way in ways))
    if references != [RELATIVE]:
        firsts = np.array([references.index(way.reference) * grid.depth - grid.closest for way in ways])[
            way_of
        ]
        labels = _day_labels(references, grid, step, last_day=False)
        columns["first_day"] = _categories(firsts + opens, labels)
        labels = labels if step == "day" else _day_labels(references, grid, step, last_day=True)
        columns["last_day"] = _categories(firsts + closes, labels)
    short_codes = way_of.astype(np.int16)
    for name in ways[0].labels():
        columns[name] = _categories(short_codes, [way.labels()[name] for way in ways])
    columns["status"] = _categories(np.concatenate([fit.status for fit in fits.values()])[order], STATUSES)
    return pd.DataFrame(columns, copy=False)
