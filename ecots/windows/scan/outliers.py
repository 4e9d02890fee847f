"""Outliers that a response and the weather may share, as in a flood.

Exchanging the years parts them, so a few huge products of either sign would make the observed weather look
better than any rearrangement. The test then replaces each residual e by s ψ(e / s), where s is the median
absolute residual over 0.6745. Like Hampel's (1974), ψ is piecewise linear and redescends, here to the median.
"""

from dataclasses import replace

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.numerics.glm.baseline import Baseline
from ecots.tuning import windows as tuning
from ecots.windows.scan.anomalies import by_variable
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.fits import best_columns

_MEDIAN_SIZE = 0.6745
_ROUNDS = 3


def _has_heavy_tails(values: Floats) -> bool:
    """Whether the kurtosis is well over a normal variable's 3. Its variance by chance is 24 / n."""
    squares = np.square(values / max(np.abs(values).max(), 1e-300))
    limit = 3 + max(tuning.KURTOSIS_ERRORS * np.sqrt(24 / len(values)), tuning.KURTOSIS_EXCESS)
    return bool(np.square(squares).mean() > limit * squares.mean() ** 2)


def _residuals(baseline: Baseline, response: Floats) -> Floats:
    """In the errors' order, each row's residual given all the others: what its weather is multiplied by."""
    order, errors = baseline.errors
    left = (response - baseline.fitted)[order]
    return errors.times_precision(left) / np.sqrt(errors.precision_diagonal)


def _has_outliers(scan: Scan) -> bool:
    return _has_heavy_tails(_residuals(scan.baseline, scan.data.response))


def taper_outliers(scan: Scan) -> tuple[Scan, int]:
    """The search with the outliers of a Gaussian response tapered, and how many there are.

    It is unchanged unless some variable's anomalies have heavy tails, and the residuals have them with and
    without the best window. So storms that a window explains in size as well as sign keep their weight.
    """
    if not (
        scan.data.family == "gaussian"
        and _has_outliers(scan)
        and any(_has_heavy_tails(own.closest[own.is_complete]) for own in by_variable(scan).values())
        and _has_outliers(scan.with_columns(best_columns(scan)))
    ):
        return scan, 0
    observed, count = scan.data.response, 0
    # Outliers pull the baseline and so bias the other residuals, until it is refitted with them tapered.
    for _ in range(_ROUNDS):
        residuals = _residuals(scan.baseline, observed)
        order, errors = scan.baseline.errors
        # The median is zero if most rows tie, so the mean sets a floor.
        scale = max(np.median(np.abs(residuals)) / _MEDIAN_SIZE, np.abs(residuals).mean() / 2)
        sizes, response = np.abs(residuals) / scale, scan.baseline.fitted
        kept = (
            np.sign(residuals)
            * scale
            * np.interp(
                sizes, [0, tuning.TAPER_START, tuning.TAPER_END], [0, tuning.TAPER_START, _MEDIAN_SIZE]
            )
        )
        response[order] += errors.times_covariance(kept * np.sqrt(errors.precision_diagonal))
        scan = replace(scan, data=replace(scan.data, response=response))
        count = int((sizes > tuning.TAPER_START).sum())
    return scan, count
