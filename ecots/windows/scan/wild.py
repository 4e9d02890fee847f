"""Wild values that a response and the weather may share, as in a flood.

Exchanging the years parts them. A few huge products, of either sign by chance, would then make the observed
weather look better than any other.
"""

from dataclasses import replace

import numpy as np

from ecots.numerics.arrays import Floats
from ecots.numerics.glm.baseline import Baseline
from ecots.windows.scan.anomalies import closest_anomalies
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.fits import likeliest_columns

# In robust standard deviations: a residual counts in full up to the first, and as the median from the second.
_ORDINARY, _WILD = 2.0, 3.0
_MEDIAN_SIZE = 0.6745
_CHANCE, _SLIGHT = 2.5, 1.0
_ROUNDS = 3


def _has_heavy_tails(values: Floats) -> bool:
    """Whether the kurtosis is well over a normal variable's 3. Its variance by chance is 24 / n."""
    squares = np.square(values / max(np.abs(values).max(), 1e-300))
    limit = 3 + max(_CHANCE * np.sqrt(24 / len(values)), _SLIGHT)
    return bool(np.square(squares).mean() > limit * squares.mean() ** 2)


def _residuals(baseline: Baseline, response: Floats) -> Floats:
    """In the errors' order, each row's residual given all the others: what its weather is multiplied by."""
    order, errors = baseline.errors
    left = (response - baseline.fitted)[order]
    return np.asarray(errors.times_precision(left) / np.sqrt(errors.precision_diagonal))


def _is_wild(scan: Scan) -> bool:
    return _has_heavy_tails(_residuals(scan.baseline, scan.data.response))


def tamed(scan: Scan) -> tuple[Scan, int]:
    """The search with each wild Gaussian response counting for its sign alone, and how many there are.

    It is as it was unless some variable's anomalies have heavy tails, and the residuals have them with and
    without the best window. So storms that a window explains in size as well as sign keep their weight.
    """
    if not (
        scan.data.family == "gaussian"
        and _is_wild(scan)
        and any(map(_has_heavy_tails, closest_anomalies(scan)))
        and _is_wild(scan.with_columns(likeliest_columns(scan)))
    ):
        return scan, 0
    observed, count = scan.data.response, 0
    # Wild values pull the baseline, and so show in other rows' residuals until it is refitted without them.
    for _ in range(_ROUNDS):
        residuals, (order, errors) = _residuals(scan.baseline, observed), scan.baseline.errors
        # Where most rows are alike the median says nothing of the spread.
        scale = max(np.median(np.abs(residuals)) / _MEDIAN_SIZE, np.abs(residuals).mean() / 2)
        sizes, response = np.abs(residuals) / scale, scan.baseline.fitted
        kept = (
            np.sign(residuals) * scale * np.interp(sizes, [0, _ORDINARY, _WILD], [0, _ORDINARY, _MEDIAN_SIZE])
        )
        response[order] += errors.times_covariance(kept * np.sqrt(errors.precision_diagonal))
        scan, count = (
            replace(scan, data=replace(scan.data, response=response)),
            int((sizes > _ORDINARY).sum()),
        )
    return scan, count
