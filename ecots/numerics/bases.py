"""Fixed regression bases: natural cubic splines, harmonics, interpolation, and aliased columns."""

from dataclasses import dataclass

import numpy as np

from ecots.numerics.arrays import Bools, Floats

# A column is aliased when less than this share of its length is new.
ALIAS_TOLERANCE = 1e-7


@dataclass(frozen=True)
class NaturalSpline:
    """Natural cubic splines on fixed knots, which include the two ends of the data.

    With an intercept, the columns span the same space as R's ``ns``. Column k is the spline that
    is 1 at knot k + 1 and 0 at every other, so its coefficient is the height of the curve at that
    knot above the first.
    """

    knots: Floats

    @property
    def n_columns(self) -> int:
        """One column for each knot after the first."""
        return len(self.knots) - 1

    def columns(self, x: Floats) -> Floats:
        """The basis at ``x``, held flat beyond the outer knots."""
        if self.n_columns == 0:
            return np.empty((len(x), 0))
        widths = np.diff(self.knots)
        x = np.clip(x, self.knots[0], self.knots[-1])
        piece = np.clip(np.searchsorted(self.knots, x) - 1, 0, len(widths) - 1)
        right = ((x - self.knots[piece]) / widths[piece])[:, None]
        left = 1 - right
        heights = np.eye(len(self.knots))
        curvatures = _curvatures(widths)
        bend = (left**3 - left) * curvatures[piece] + (right**3 - right) * curvatures[piece + 1]
        straight = left * heights[piece] + right * heights[piece + 1]
        basis: Floats = straight + widths[piece, None] ** 2 / 6 * bend
        return basis[:, 1:]


def _curvatures(widths: Floats) -> Floats:
    """The matrix that turns heights at the knots into second derivatives there."""
    size = len(widths) + 1
    slopes = np.diff(np.eye(size), axis=0) / widths[:, None]
    beside = np.diag(widths[1:-1] / 6, 1)
    curvatures = np.zeros((size, size))
    if size > 2:
        continuity = np.diag((widths[:-1] + widths[1:]) / 3) + beside + beside.T
        curvatures[1:-1] = np.linalg.solve(continuity, np.diff(slopes, axis=0))
    return curvatures


def natural_spline(x: Floats, df: int) -> NaturalSpline:
    """The spline of ``df`` columns with knots at the quantiles 0, 1/df, ..., 1 of ``x``.

    Tied values can make quantiles coincide. The repeats are dropped, which leaves fewer columns.

    >>> natural_spline(np.arange(9.0), df=4).knots
    array([0., 2., 4., 6., 8.])
    """
    ordered = np.sort(x)
    knots = np.interp(np.linspace(0, len(x) - 1, df + 1), np.arange(len(x)), ordered)
    # Ties that differ only by rounding must not become separate knots.
    apart = np.diff(knots) > 1e-9 * (ordered[-1] - ordered[0])
    return NaturalSpline(knots[np.concatenate([[True], apart])])


def harmonics(position: Floats, count: int, period: float = 12.0) -> Floats:
    """Columns cos(2 pi k r / period) and sin(2 pi k r / period), in pairs, for k = 1 ... count.

    >>> harmonics(np.array([3.0]), 1).round(9)
    array([[0., 1.]])
    """
    angles = np.outer(2 * np.pi * position / period, np.arange(1, count + 1))
    pairs = np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(len(position), 2 * count)
    # Rounding leaves 1e-16 where a wave is exactly zero, which would pass for a real column.
    return np.where(np.abs(pairs) < 1e-12, 0.0, pairs)


def interpolate_rows(x: Floats, values: Floats, new: Floats, period: float | None) -> Floats:
    """Join the rows of `values` with straight lines along `x`: flat past the ends, or round a circle."""
    known, rows = np.unique(x % period if period else x, return_index=True)
    if period:
        known, rows = np.r_[known[-1] - period, known, known[0] + period], np.r_[rows[-1], rows, rows[0]]
    place = np.interp(new % period if period else new, known, np.arange(len(known)))
    before = place.astype(int)
    share = (place - before)[:, None]
    return np.asarray((1 - share) * values[rows[before]] + share * values[rows[np.ceil(place).astype(int)]])


def independent_columns(columns: Floats) -> Bools:
    """Mark each column that is not a combination of those before it.

    >>> independent_columns(np.array([[1.0, 2, 0], [1, 2, 1], [1, 2, 5]]))
    array([ True, False,  True])
    """
    # The triangle has the same geometry as the columns, and is small.
    triangle: Floats = np.asarray(np.linalg.qr(columns, mode="r"))
    floor = ALIAS_TOLERANCE * np.linalg.norm(triangle, axis=0)
    kept = np.ones(columns.shape[1], dtype=bool)
    remaining = triangle
    while True:
        positions = np.flatnonzero(kept)
        novelty = np.abs(np.diag(remaining))
        aliased = np.flatnonzero(novelty <= floor[positions[: len(novelty)]])
        if len(aliased) == 0:
            kept[positions[len(novelty) :]] = False
            return kept
        # Diagonal entries after an aliased column mean nothing until it is taken out.
        kept[positions[aliased[0]]] = False
        remaining = np.asarray(np.linalg.qr(triangle[:, kept], mode="r"))
