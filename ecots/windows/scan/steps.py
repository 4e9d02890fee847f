"""Lasting changes of level, such as a new method or a moved weather station.

A step in the weather is not one year's anomaly. If the test deals it out among the years, a response that
steps at about the same time looks like the weather's doing.
"""

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.numerics.confounders import find_steps
from ecots.numerics.errors import ErrorModel
from ecots.windows.design.baseline import trend_basis
from ecots.windows.scan.anomalies import row_anomalies
from ecots.windows.scan.arrays import Scan

_PERIODS_A_STEP, _ENOUGH_PERIODS = 10, 15
# For the product of a step's p-values in the response and the weather. One kept by chance costs power.
_BAR = 1e-4


def shared_steps(scan: Scan, times: Floats | None) -> tuple[float, ...]:
    """When each step was taken that the response, beyond its baseline, and the weather show together.

    The response is read from its score for each period, which is all that the test sees of it, in any family.
    Periods are years or, given the rows' `times` in years, the halves or thirds of years in a short record.
    A step is then placed within its period by the response alone.
    """
    years, patterns = scan.years, scan.patterns(next(iter(scan.exposures)))
    information, rows = scan.information(patterns), np.unique(patterns, return_index=True)[1]
    if times is None or len(np.unique(times)) <= 1.25 * len(years):
        times, parts = years[scan.year_of_row].astype(float), 1
    else:
        parts = min(-(-_ENOUGH_PERIODS // len(years)), 3)
    periods, period = np.unique(np.floor(times[rows] * parts + 1e-6), return_inverse=True)
    if len(periods) < _PERIODS_A_STEP:
        return ()
    members = 1.0 * (period[:, None] == np.arange(len(periods)))
    weather = [own[rows] @ members / members.sum(axis=0) for own in row_anomalies(scan)]
    series = np.column_stack([information.factors(members)[2][-1], *weather])
    series /= np.maximum(np.abs(series).max(axis=0), 1e-300)
    independent, steps = ErrorModel.evenly_spaced(len(periods), 0.0), set()
    for first in find_steps(trend_basis(periods), series, independent, _PERIODS_A_STEP, _BAR).argmax(axis=0):
        places = np.unique(times[rows][(period == first - 1) | (period == first)])[1:]
        products = information.products([1.0 * (times[rows, None] >= places)])
        steps.add(float(places[products.statistics(1e-9 * products.sizes).argmax()]))
    return tuple(sorted(steps))
