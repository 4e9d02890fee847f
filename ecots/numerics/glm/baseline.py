"""Fit a baseline model of any family once, then refit it for many windows at a time.

Window columns come as an array of windows by columns by distinct weather rows, with an `index` that gives the
weather row of each response row. Rows with the same design, offset and weather are pooled, which leaves the
likelihood unchanged. Early Newton steps may be in single precision; every reported number is in double.
"""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.bases import residuals_from
from ecots.numerics.errors import ErrorModel
from ecots.numerics.glm.bases import ALIASED, design_transform, orthonormal, window_basis
from ecots.numerics.glm.cox import Cox
from ecots.numerics.glm.data import BaselineData, check_data
from ecots.numerics.glm.gaussian import Gaussian, estimate_rho
from ecots.numerics.glm.glm import GeneralisedLinear
from ecots.numerics.glm.glmm import Laplace
from ecots.numerics.glm.likelihood import CellLikelihood, Linearisation, chunks, joined

STATUSES = "fitted", "constant", "aliased", "undefined", "unconverged"
_BLOCK_SIZE = 2_000_000
# On the scale of the link, for a column of mean square one. Only an estimate that runs off to infinity,
# as when a window separates successes from failures, is this uncertain.
_RUNAWAY_VARIANCE = 1e6


@dataclass(frozen=True)
class WindowFits:
    """The baseline refitted once for each window of a block.

    Attributes:
        log_likelihood: One a window; NaN where it is undefined or unconverged.
        coefficients: Windows by columns; NaN for a column that could not be estimated.
        standard_errors: Likewise.
        added_parameters: Columns estimated, to add to the baseline's ``parameter_count``.
        status: A place in `STATUSES`. A window is constant if no column varies, aliased if some column
            repeats the baseline or an earlier one, undefined if some value is NaN or infinite, and
            unconverged if no finite maximum was found.
        parameters: Windows by the coefficients of the design and the window, and then the nuisance.
    """

    log_likelihood: Floats
    coefficients: Floats
    standard_errors: Floats
    added_parameters: Ints
    status: Ints
    parameters: Floats


def fit_baseline(data: BaselineData) -> "Baseline":
    """Fit by maximum likelihood.

    >>> counts = BaselineData(np.array([1.0, 0, 2, 5, 4, 6]), np.ones((6, 1)), "poisson")
    >>> baseline = fit_baseline(counts)
    >>> np.exp(baseline.coefficients).round(6)
    array([3.])
    >>> warm = np.array([[[0.0, 1.0]]])  # one window, one column, two distinct weather rows
    >>> np.exp(baseline.fit_windows(warm, np.array([0, 0, 0, 1, 1, 1])).coefficients).round(6)
    array([[5.]])
    """
    check_data(data)
    transform, kept = design_transform(data.design, without_constant=data.family == "cox")
    # einsum, unlike BLAS, gives equal rows exactly equal products, so that they can be pooled.
    design = np.einsum("np,pk->nk", data.design, transform, optimize=data.family == "gaussian")
    scaled = replace(data, design=design)
    _check_something_is_left(scaled)
    with np.errstate(all="ignore"):
        rho = estimate_rho(scaled)
        model = _likelihood(scaled, np.zeros(len(data.response), dtype=np.intp), rho)
        starts = model.starts()
        found = model.maximise(np.empty((len(starts), 0, len(model.rows))), starts)
    if not found.converged.any():
        cause = ", and check that the response varies within each random intercept's groups" * bool(
            data.groups
        )
        raise EcotsError(f"The baseline model does not converge. Try it with fewer terms{cause}.")
    best = int(np.argmax(np.where(found.converged, found.log_likelihood, -np.inf)))
    parameters = found.parameters[best]
    value = float(found.log_likelihood[best])
    spread = model.spread(parameters[transform.shape[1] :])
    return Baseline(data, value, spread, scaled, transform, kept, rho, parameters, found.covariance[best])


def _check_something_is_left(data: BaselineData) -> None:
    if data.family not in ("gaussian", "gamma"):
        return
    residual = response = (np.log(data.response) if data.family == "gamma" else data.response) - data.offset
    for _ in range(2):  # The columns are orthogonal. A second pass removes the rounding error of the first.
        residual = residual - data.design @ (residual @ data.design / len(residual))
    if np.linalg.norm(residual) <= 1e-13 * np.linalg.norm(response):
        raise EcotsError(
            "The baseline fits the response exactly, so there is nothing left to explain. "
            "Check that the response varies, and that there are more rows than terms."
        )


def _likelihood(data: BaselineData, index: Ints, rho: float) -> CellLikelihood:
    if data.family == "gaussian":
        return Gaussian(data, rho)
    if data.family == "cox":
        return Cox(data, index)
    return Laplace(data, index) if data.groups else GeneralisedLinear(data, index)


@dataclass(frozen=True, eq=False)
class Baseline:
    """A model of any family, fitted by maximum likelihood and ready to have windows added to it.

    `spread` holds those that apply of "sd", "rho", "theta", "shape", "group_sd_0" and so on. A coefficient is
    NaN if its column repeats earlier ones. Inside, the design is `data.design @ _transform`.
    """

    data: BaselineData
    log_likelihood: float
    spread: dict[str, float]
    _scaled: BaselineData
    _transform: Floats
    _kept: Bools
    _rho: float
    _parameters: Floats
    _covariance: Floats
    _last_model: dict[bytes, CellLikelihood] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """What is cached holds closures, and is quick to make again."""
        return Baseline, tuple(getattr(self, each.name) for each in fields(self)[:-1])

    @property
    def parameter_count(self) -> int:
        return len(self._parameters) + (self.data.steps is not None)

    @property
    def sample_size(self) -> int:
        return self.data.sample_size

    @property
    def residual_df(self) -> int:
        return self.sample_size - self._width

    @property
    def coefficients(self) -> Floats:
        return np.where(self._kept, self._transform @ self._parameters[: self._width], np.nan)

    @property
    def covariance(self) -> Floats:
        covariance = self._transform @ self._covariance @ self._transform.T
        return np.where(np.outer(self._kept, self._kept), covariance, np.nan)

    @property
    def fitted(self) -> Floats:
        return self.predict(self.data)

    @property
    def orthogonal_design(self) -> Floats:
        """Columns of mean square one that span the design."""
        return self._scaled.design

    @cached_property
    def errors(self) -> tuple[Ints, ErrorModel]:
        return self.data.errors(self._rho)

    def whiten(self, columns: Floats) -> Floats:
        return self._linearisation.whiten(columns)

    @cached_property
    def whitened_rows(self) -> Ints | None:
        """The row behind each whitened row; None if random effects or risk sets mix them."""
        return None if self.data.groups or self.data.family == "cox" else self._unpooled.rows

    @cached_property
    def directions(self) -> Floats:
        """Orthonormal rows that span the whitened design, and then the residual, which scores a column."""
        residual = self._linearisation.residual
        basis = orthonormal(self.whiten(self._scaled.design))[0] if self._width else residual[:, None][:, :0]
        return np.vstack([basis.T, residuals_from(basis, residual)])

    def predict(self, data: BaselineData) -> Floats:
        """Means, probabilities or relative hazards. A group not seen in the fit gets no random effect."""
        design = data.design - self.data.design.mean(axis=0) if data.family == "cox" else data.design
        predictor = design @ np.nan_to_num(self.coefficients) + data.offset
        for number, labels in enumerate(data.groups):
            levels = np.unique(self.data.groups[number])
            effects = self._linearisation.group_effects[number]
            position = np.searchsorted(levels, labels).clip(max=len(levels) - 1)
            predictor += np.where(levels[position] == labels, effects[position], 0)
        if data.family == "gaussian":
            return predictor
        return expit(predictor) if data.family == "binomial" else np.exp(predictor)

    def fit_windows(self, columns: Floats, index: Ints) -> WindowFits:
        """Refit with each window's columns added. Only rho is held at the baseline's value."""
        model = self._model_for(index)
        picks, shared = index[model.rows], None
        if isinstance(model, GeneralisedLinear) and (shared := model.shared_part) is not None:
            # Each stretch of weather is copied to its other cells only as each fit needs it.
            picks = picks[: model.layers[0]]
        size_each = len(picks) * columns.shape[1] + (len(self._parameters) + columns.shape[1]) ** 2
        levels = sorted(len(np.unique(labels)) for labels in self.data.groups)
        size_each += sum(levels) * (self._width + sum(levels[:-1]))
        with np.errstate(all="ignore"):
            runs = chunks(len(columns), size_each, _BLOCK_SIZE)
            return joined([self._fit_block(model, columns[run], picks, shared) for run in runs])

    def _fit_block(
        self, model: CellLikelihood, columns: Floats, picks: Ints, shared: Floats | None
    ) -> WindowFits:
        count, added, _ = columns.shape
        width, own = self._width, slice(self._width, self._width + added)
        design = self._scaled.design[model.rows[: len(picks)]]
        if self.data.family == "cox":
            design = np.column_stack([design, np.ones(len(design))])
        start = np.tile(np.insert(self._parameters, width, np.zeros(added)), (count, 1))
        basis = window_basis(columns, picks, design if shared is None else design @ shared)
        loadings = basis.loadings[..., :width] if shared is None else basis.loadings @ shared.T
        found = model.maximise(basis.columns, start)

        covariance = np.where(basis.kept[:, None] & basis.kept[:, :, None], found.covariance[:, own, own], 0)
        variances = np.einsum("wii->wi", covariance)
        limit = np.inf if self.data.family == "gaussian" else _RUNAWAY_VARIANCE
        is_idle = basis.kept.sum(axis=1) == 0
        unconverged = ~is_idle & ~(found.converged & ((variances >= 0) & (variances < limit)).all(axis=1))
        failed = unconverged | basis.undefined
        back = 1 / basis.triangle if added == 1 else np.linalg.inv(basis.triangle)
        slopes = np.einsum("wij,wj->wi", back, np.where(basis.kept, found.parameters[:, own], 0))
        errors = np.sqrt(np.einsum("wij,wjk,wik->wi", back, covariance, back))
        fitted = np.where(is_idle[:, None], start, found.parameters)
        of_design = fitted[:, :width] - np.einsum("wq,wqp->wp", slopes, loadings)
        idle, is_constant = columns[is_idle][:, :, picks], is_idle.copy()
        is_constant[is_idle] = (np.ptp(idle, axis=2) <= 10 * ALIASED * np.abs(idle).max(axis=2)).all(axis=1)
        is_estimated = basis.kept & ~failed[:, None]
        return WindowFits(
            np.select([failed, is_idle], [np.nan, self.log_likelihood], found.log_likelihood),
            np.where(is_estimated, slopes, np.nan),
            np.where(is_estimated, errors, np.nan),
            basis.kept.sum(axis=1),
            np.select([basis.undefined, unconverged, is_constant, ~basis.kept.all(axis=1)], [3, 4, 1, 2]),
            np.hstack([of_design @ self._transform.T, slopes, fitted[:, width + added :]]),
        )

    def held_out(self, columns: Floats, index: Ints, data: BaselineData, data_index: Ints) -> Floats:
        """The log-likelihood of other rows under each window's fit, with new random effects.

        A window of zeros gives the baseline's own.
        """
        fits = self.fit_windows(columns, index)

        def score(rows: BaselineData, index: Ints) -> Floats:
            model = _likelihood(rows, index, self._rho)
            runs = chunks(len(columns), len(index) * fits.parameters.shape[1], _BLOCK_SIZE)
            picks = index[model.rows]
            values = [model.log_likelihood(columns[run][:, :, picks], fits.parameters[run]) for run in runs]
            return np.where(np.isnan(fits.log_likelihood), np.nan, np.concatenate(values))

        with np.errstate(all="ignore"):
            if data.family != "cox":
                return score(data, data_index)
            # A partial likelihood is not a sum over rows, so take what the new rows add to the old ones'.
            return score(self.data.followed_by(data), np.append(index, data_index)) - score(self.data, index)

    @property
    def _width(self) -> int:
        return int(self._transform.shape[1])

    @cached_property
    def _unpooled(self) -> CellLikelihood:
        return _likelihood(self._scaled, np.arange(len(self.data.response)), self._rho)

    @cached_property
    def _linearisation(self) -> Linearisation:
        with np.errstate(all="ignore"):
            return self._unpooled.linearise(self._parameters)

    def _model_for(self, index: Ints) -> CellLikelihood:
        """A search calls with the same index block after block, so the pooling of rows is kept."""
        key = index.tobytes()
        if key not in self._last_model:
            self._last_model.clear()
            self._last_model[key] = _likelihood(self._scaled, index, self._rho)
        return self._last_model[key]
