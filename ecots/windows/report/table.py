"""The fits of all windows as one table, best first."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ecots.data.calendar import Step
from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.criteria import akaike_weights
from ecots.windows.design.anchors import RELATIVE, calendar_labels
from ecots.windows.design.grid import Grid
from ecots.windows.design.shapes import Combination
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.fits import STATUSES, Fits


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


def _coefficients(scan: Scan, fits: Mapping[Combination, Fits], order: Ints) -> dict[str, Floats]:
    """Every term has its own columns, which are empty where a shape lacks it."""
    size, columns = len(scan.grid), {}
    for number, (combination, fit) in enumerate(fits.items()):
        for term, estimates, errors in zip(
            scan.terms(combination), fit.coefficients, fit.errors, strict=True
        ):
            for name, values in ((term, estimates), ("se" if term == "slope" else f"{term}_se", errors)):
                if name not in columns:
                    columns[name] = np.full(size * len(fits), np.nan)
                columns[name][number * size : (number + 1) * size] = values
    return {name: values.take(order) for name, values in columns.items()}


def window_table(scan: Scan, fits: Mapping[Combination, Fits], step: Step) -> pd.DataFrame:
    grid, combinations = scan.grid, list(fits)
    delta = np.concatenate([fit.delta_aicc for fit in fits.values()])
    opens, lengths = np.tile(grid.opens, len(combinations)), np.tile(grid.lengths, len(combinations))
    order = ranking(delta, opens, lengths)
    delta, opens, combination_of = delta.take(order), opens.take(order), order // len(grid)
    closes = opens - lengths.take(order) + 1
    columns = {"open": opens, "close": closes, "delta_aicc": delta, "weight": akaike_weights(delta)}
    columns |= _coefficients(scan, fits, order)
    references = list(dict.fromkeys(combination.reference for combination in combinations))
    if references != [RELATIVE]:
        firsts = np.array(
            [
                references.index(combination.reference) * grid.depth - grid.closest
                for combination in combinations
            ]
        )[combination_of]
        labels = _day_labels(references, grid, step, last_day=False)
        columns["first_day"] = _categories(firsts + opens, labels)
        labels = labels if step == "day" else _day_labels(references, grid, step, last_day=True)
        columns["last_day"] = _categories(firsts + closes, labels)
    short_codes = combination_of.astype(np.int16)
    for name in combinations[0].labels():
        columns[name] = _categories(short_codes, [combination.labels()[name] for combination in combinations])
    columns["status"] = _categories(np.concatenate([fit.status for fit in fits.values()])[order], STATUSES)
    return pd.DataFrame(columns, copy=False)
