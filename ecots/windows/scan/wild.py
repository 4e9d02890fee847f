"""Wild values that a response and the weather may share, as in a flood.

Exchanging the years parts them. A few huge products, of either sign by chance, would then make the observed
weather look better than any other.
"""

from dataclasses import replace

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.windows.scan.anomalies import closest_anomalies
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.fits import likeliest_columns

# In robust standard deviations: a residual counts in full up to the first, and as the median from the second.
_ORDINARY, _WILD = 2.0, 3.0
_MEDIAN_SIZE = 0.6745
_CHANCE, _SLIGHT = 2.5, 1.0


def _has_heavy_tails(values: Floats) -> bool:
    """Whether the kurtosis is well over a normal variable's 3. Its variance by chance is 24 / n."""
    squares = np.square(values / max(np.abs(values).max(), 1e-300))
    limit = 3 + max(_CHANCE * np.sqrt(24 / len(values)), _SLIGHT)
    return bool(np.square(squares).mean() > limit * squares.mean() ** 2)


def _residuals(scan: Scan) -> Floats:
    """In the errors' order, each row's residual given all the others: what its weather is multiplied by."""
    order, errors = scan.baseline.errors
    left = (scan.data.response - scan.baseline.fitted)[order]
    return np.asarray(errors.times_precision(left) / np.sqrt(errors.precision_diagonal))


def tamed(scan: Scan) -> tuple[Scan, int]:
    """The search with each wild Gaussian response counting for its sign alone, and how many there are.

    It is as it was unless some variable's anomalies have heavy tails, and the residuals have them with and
    without the best window. So storms that a window explains in size as well as sign keep their weight.
    """
    if scan.data.family != "gaussian" or not _has_heavy_tails(residuals := _residuals(scan)):
        return scan, 0
    scale = np.median(np.abs(residuals)) / _MEDIAN_SIZE
    if not scale or not any(map(_has_heavy_tails, closest_anomalies(scan))):
        return scan, 0
    if not _has_heavy_tails(_residuals(scan.with_columns(likeliest_columns(scan)))):
        return scan, 0
    (order, errors), response, sizes = scan.baseline.errors, scan.baseline.fitted, np.abs(residuals) / scale
    kept = np.sign(residuals) * scale * np.interp(sizes, [0, _ORDINARY, _WILD], [0, _ORDINARY, _MEDIAN_SIZE])
    response[order] += errors.times_covariance(kept * np.sqrt(errors.precision_diagonal))
    return replace(scan, data=replace(scan.data, response=response)), int((sizes > _ORDINARY).sum())
