"""Rao's (1948) score statistic of a window, from the fit of the baseline alone.

For a column x the score is x's and the information is x'Px, with the baseline's own terms projected out of P.
(x's)² / x'Px is the score statistic. For least squares it equals n R², and gives the whole fit.

Each family supplies a map A and a residual r with x's = (Ax)'r, so that algebra serves them all. A holds the
roots of the working weights in a generalised linear model; the whitened errors of x above its standardised
random effects in a mixed one; and for Cox, contrasts within each tied time and with all later times.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import residuals_from, with_intercept
from ecots.numerics.glm.baseline import Baseline
from ecots.numerics.glm.bases import is_constant_within, orthonormal
from ecots.numerics.glm.likelihood import chunks
from ecots.numerics.glm.random_effects import summing_matrix
from ecots.windows.design.exposure import Lags

_MOST_DENSE_PATTERNS = 500
# A wider design, as of many sites, is whitened just once, for the fits and the test together.
_MOST_TERMS_FOR_PRECISION = 40
Transform = Callable[[Floats], Floats]


def _absorbed_basis(baseline: Baseline, patterns: Ints) -> Floats:
    """Orthonormal columns, one row a pattern, that can be added to any window's without changing its fit."""
    first_rows = np.unique(patterns, return_index=True)[1]
    data = baseline.data
    if len(first_rows) == len(patterns) and data.family != "cox":
        return np.asarray(baseline.orthogonal_design[first_rows] / np.sqrt(len(patterns)))
    design = data.design[:, np.isfinite(baseline.coefficients)]
    design = with_intercept(design) if data.family == "cox" else design
    return np.linalg.qr(design[first_rows][:, is_constant_within(design, patterns)])[0]


def whitened(baseline: Baseline, patterns: Ints, centre: Transform | None, columns: Floats) -> Floats:
    """Columns on the patterns, whitened in their own precision. Many rows go a few columns at a time."""
    found = np.empty((baseline.directions.shape[1], columns.shape[1]), columns.dtype)
    for run in chunks(columns.shape[1], len(patterns), max(120_000, 16 * len(patterns))):
        own = columns[patterns, run]
        found[:, run] = baseline.whiten(centre(own) if centre else own)
    return found


@dataclass(frozen=True, eq=False)
class Information:
    """P = M - L'L, on covariate patterns: sets of rows that have the same window terms.

    `directions` holds the rows of L and then the score s. M is `matrix`, or else the identity. A `root`
    is applied to columns before all that. For least squares the score is divided by the residual s.d.,
    `scale`. `absorbed_basis` spans the columns that the baseline absorbs.
    """

    directions: Floats
    absorbed_basis: Floats
    matrix: Any = None
    root: Transform | None = None
    scale: float = 1.0

    @classmethod
    def of(cls, baseline: Baseline, patterns: Ints, centre: Transform | None = None) -> "Information":
        absorbed_basis = _absorbed_basis(baseline, patterns)
        is_least_squares = baseline.data.is_least_squares
        is_narrow = len(baseline.coefficients) <= _MOST_TERMS_FOR_PRECISION and not centre
        if is_least_squares and baseline.errors[1].is_ar1 and is_narrow:
            return cls._of_least_squares(baseline, patterns, absorbed_basis)
        root = partial(whitened, baseline, patterns, centre)
        if len(absorbed_basis) <= _MOST_DENSE_PATTERNS and not is_least_squares:
            left = residuals_from(baseline.directions[:-1].T, root(np.eye(len(absorbed_basis))))
            return cls(baseline.directions[-1:] @ left, absorbed_basis, left.T @ left)
        return cls(baseline.directions, absorbed_basis, root=root)

    @classmethod
    def _of_least_squares(cls, baseline: Baseline, patterns: Ints, absorbed_basis: Floats) -> "Information":
        data, spread = baseline.data, baseline.spread
        order, errors = baseline.errors
        design, count = baseline.orthogonal_design[order], len(order)
        basis = design @ orthonormal(errors.whiten(design))[1]
        residual = (data.response - baseline.fitted)[order] / spread["sd"]
        summing = summing_matrix(patterns[None, order], len(absorbed_basis))
        directions = (summing @ errors.times_precision(np.column_stack([basis, residual]))).T
        matrix = None
        if errors.rho or errors.scales is not None or len(absorbed_basis) < count:
            matrix = sparse.csr_array(summing @ errors.precision @ summing.T)
            matrix.eliminate_zeros()
        return cls(np.ascontiguousarray(directions), absorbed_basis, matrix, scale=spread["sd"])

    @cached_property
    def weight(self) -> float:
        """The trace of M, or near it: the size of a column of ones if nothing were taken out of it."""
        if self.root is not None:
            return float(np.square(self.root(np.resize([1.0, -1.0], (len(self.absorbed_basis), 1)))).sum())
        return float(len(self.absorbed_basis) if self.matrix is None else self.matrix.diagonal().sum())

    @property
    def is_identity(self) -> bool:
        return self.matrix is None and self.root is None

    @cached_property
    def absorbs_constant(self) -> bool:
        return bool(np.abs(self.reduced(np.ones((len(self.absorbed_basis), 1)))).max() < 1e-10)

    def rounding_floor(self, lags: Lags) -> float:
        """A sum of squares that rounding could leave where the weather is the same on every row."""
        return float(self.weight * (1e-11 * np.abs(lags.strip).max() * lags.depth) ** 2)

    @cached_property
    def _in_single_precision(self) -> list[Any]:
        return [None if each is None else each.astype(np.float32) for each in (self.directions, self.matrix)]

    def reduced(self, columns: Floats) -> Floats:
        """Columns less what the baseline absorbs, which would only cost digits."""
        absorbed = np.dot(self.absorbed_basis, self.absorbed_basis.T @ columns)
        return np.subtract(columns, absorbed, out=absorbed)

    def factors(self, columns: Floats) -> tuple[Floats, Floats, Floats]:
        """A, B and E for columns X (patterns by k): X'MX = A'B, and E holds LX and then the scores."""
        is_single = columns.dtype == np.float32
        directions, matrix = self._in_single_precision if is_single else (self.directions, self.matrix)
        columns = self.root(columns) if self.root else columns
        return columns, columns if matrix is None else matrix @ columns, directions @ columns

    def products(self, terms: list[Floats]) -> "Products":
        """For each window's terms (each patterns by windows), X'PX and the scores."""
        factors = [self.factors(term) for term in terms]
        information = np.zeros((len(terms), len(terms), terms[0].shape[1]), dtype=terms[0].dtype)
        sizes = np.empty_like(information[0])
        for i, (left, _, along) in enumerate(factors):
            for j, (_, right, other) in enumerate(factors[: i + 1]):
                sizes[i] = np.einsum("mw,mw->w", left, right)
                information[i, j] = sizes[i] - np.einsum("pw,pw->w", along[:-1], other[:-1])
        return Products(information, np.array([along[-1] for *_, along in factors]), sizes)


@dataclass(frozen=True)
class Products:
    """For each window (the last axis): the lower triangle of X'PX, the scores, and each term's x'Mx."""

    information: Floats
    scores: Floats
    sizes: Floats

    @classmethod
    def of(cls, squares: Floats, along: Floats) -> "Products":
        """From stacks of X'MX (terms by terms by windows) and E (terms by directions by windows)."""
        explained = np.einsum("ripw,rjpw->ijrw", along[:, :, :-1], along[:, :, :-1])
        information = squares.transpose(1, 2, 0, 3) - explained
        return cls(information, along[:, :, -1].swapaxes(0, 1), np.einsum("riiw->irw", squares))

    def _eliminate(self, floors: Floats) -> tuple[Floats, Floats, Floats, Bools]:
        """Make each term orthogonal to those before it: X'PX = U D U'.

        Returns U's lower triangle, 1 / D, the scores of the orthogonal terms, and whether D is above `floors`
        throughout. A term that is not above its floor is left out.
        """
        lower, scores = self.information.copy(), self.scores.copy()
        inverse = np.zeros_like(scores)
        is_kept = np.empty(scores.shape, dtype=bool)
        for j in range(len(scores)):
            is_kept[j] = lower[j, j] > floors[j]
            np.divide(1, lower[j, j], out=inverse[j], where=is_kept[j])
            for i in range(len(scores) - 1, j, -1):
                multiple = lower[i, j] * inverse[j]
                lower[i, j + 1 : i + 1] -= multiple * lower[j + 1 : i + 1, j]
                scores[i] -= multiple * scores[j]
                lower[i, j] = multiple
        return lower, inverse, scores, np.asarray(is_kept.all(axis=0))

    @np.errstate(invalid="ignore")
    def statistics(self, floors: Floats) -> Floats:
        """The score statistic s'(X'PX)⁻¹s of each window."""
        _, inverse, scores, _ = self._eliminate(floors)
        return np.asarray((scores * scores * inverse).sum(axis=0))

    @np.errstate(invalid="ignore")
    def solve(self, floors: Floats) -> tuple[Floats, Floats, Floats, Bools]:
        """That statistic, (X'PX)⁻¹s, the diagonal of (X'PX)⁻¹, and whether every term is above its floor."""
        lower, inverse, scores, is_sound = self._eliminate(floors)
        coefficients, variances = np.zeros((2, *scores.shape))
        for j in range(len(scores)):
            # Row j of the inverse of U, which writes orthogonal term j in the terms as given.
            row = np.ones((j + 1, 1 if j == 0 else scores.shape[1]))
            for i in range(j - 1, -1, -1):
                row[i] = -(row[i + 1 :] * lower[i + 1 : j + 1, i]).sum(axis=0)
            coefficients[: j + 1] += row * (scores[j] * inverse[j])
            variances[: j + 1] += row * row * inverse[j]
        return np.einsum("qw,qw,qw->w", scores, scores, inverse), coefficients, variances, is_sound
