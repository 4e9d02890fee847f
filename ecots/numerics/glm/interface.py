"""What a window search gives to a baseline model, and what it gets back.

The one constructor is ``ecots.numerics.glm.baseline.fit_baseline(data) -> Baseline``.

Window columns always come as an array of shape (windows, columns a window, distinct weather
rows), with an ``index`` that gives the distinct weather row of each response row. An index
of ``None`` means that every response row has its own.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from ecots.numerics.arrays import Bools, Floats, Ints

Family = Literal["gaussian", "poisson", "binomial", "negative-binomial", "gamma", "cox"]


@dataclass(frozen=True)
class BaselineData:
    """The rows of a baseline model, as arrays.

    Attributes:
        response: Measurements, counts, successes (binomial) or times (Cox).
        design: Fixed effects, rows by columns. Columns that repeat earlier ones get no
            coefficient, and nor does the intercept of a Cox model.
        family: The link is the identity (Gaussian), the logit (binomial) or the logarithm.
        weights: Positive. Precisions for Gaussian rows; otherwise each multiplies its row's
            log-likelihood.
        offset: Added to the linear predictor.
        trials: Binomial only; one a row if absent.
        events: Cox only; 1 for an event and 0 for a censored time. All events if absent.
        groups: An array of integer labels for each random intercept (Gaussian, Poisson and
            binomial). Nesting is read from the labels.
        steps: Gaussian only. The time of each row, in any order, which turns on AR(1) errors
            with correlation rho ** (steps apart). No time may repeat within a series.
        series: Integer labels of the independent AR(1) series; one series if absent.
    """

    response: Floats
    design: Floats
    family: Family = "gaussian"
    weights: Floats | None = None
    offset: Floats | None = None
    trials: Floats | None = None
    events: Floats | None = None
    groups: tuple[Ints, ...] = ()
    steps: Floats | None = None
    series: Ints | None = None

    def take(self, rows: Ints | Bools) -> BaselineData:
        """The same model on some of the rows."""
        optional = ("weights", "offset", "trials", "events", "steps", "series")
        present = {name: getattr(self, name) for name in optional}
        return replace(
            self,
            response=self.response[rows],
            design=self.design[rows],
            groups=tuple(labels[rows] for labels in self.groups),
            **{name: values[rows] for name, values in present.items() if values is not None},
        )

    def with_columns(self, columns: Floats) -> BaselineData:
        """The same rows with more fixed effects (rows by columns) after the present ones."""
        return replace(self, design=np.column_stack([self.design, columns]))


@dataclass(frozen=True)
class WindowFits:
    """The baseline refitted once for each window of a block.

    Attributes:
        log_likelihood: One a window; NaN where ``undefined`` or ``unconverged``.
        coefficients: Windows by columns; NaN for a column that could not be estimated.
        standard_errors: Likewise.
        added_parameters: Columns estimated, to add to the baseline's ``parameter_count``.
        constant: No column varies, so the fit is the baseline's.
        aliased: Not constant, but some column repeats the baseline or an earlier column.
        undefined: Some value is NaN or infinite.
        unconverged: No finite maximum was found.
        baseline_coefficients: Windows by design columns.
        nuisance: Windows by the family's other parameters, for held-out scoring.
    """

    log_likelihood: Floats
    coefficients: Floats
    standard_errors: Floats
    added_parameters: Ints
    constant: Bools
    aliased: Bools
    undefined: Bools
    unconverged: Bools
    baseline_coefficients: Floats
    nuisance: Floats


class Baseline(Protocol):
    """A model fitted by maximum likelihood, ready to have windows added to it."""

    @property
    def data(self) -> BaselineData:
        """The rows that were fitted."""

    @property
    def log_likelihood(self) -> float:
        """With all constants; Laplace's approximation or Cox's partial likelihood if need be."""

    @property
    def parameter_count(self) -> int:
        """The k of AICc: coefficients, variances, shape parameters and rho."""

    @property
    def sample_size(self) -> int:
        """The n of AICc: rows, or events for a Cox model."""

    @property
    def coefficients(self) -> Floats:
        """One for each design column; NaN where it repeats earlier columns."""

    @property
    def covariance(self) -> Floats:
        """Of the coefficients."""

    @property
    def spread(self) -> dict[str, float]:
        """Those that apply of "sd", "rho", "theta", "shape", "group_sd_0", "group_sd_1"..."""

    @property
    def fitted(self) -> Floats:
        """Means given the random effects; probabilities (binomial); relative hazards (Cox)."""

    @property
    def residual(self) -> Floats:
        """The working residual, in the coordinates of ``project``."""

    def project(self, columns: Floats) -> Floats:
        """Whiten columns (rows by k) and take the baseline out of them; a linear map.

        With ``z = project(x)``, the score for adding x is ``z.T @ residual`` and its
        information is ``z.T @ z``, so ``(z @ residual) ** 2 / (z @ z)`` is the chi-squared
        score statistic of one column. The result has more rows than the data if there are
        random effects (one more for each level) or the model is Cox's.
        """

    def fit_windows(self, columns: Floats, index: Ints | None = None) -> WindowFits:
        """Refit with each window's columns added. Only rho is held at the baseline's value."""

    def predict(self, data: BaselineData) -> Floats:
        """As ``fitted``, for other rows. Groups not seen in the fit get no random effect."""

    def held_out_log_likelihood(self, data: BaselineData) -> float:
        """The log-likelihood of other rows at these parameters, with new random effects."""

    def held_out_windows(
        self,
        fits: WindowFits,
        columns: Floats,
        index: Ints | None,
        data: BaselineData,
        data_index: Ints,
    ) -> Floats:
        """As ``held_out_log_likelihood``, for each window of ``fit_windows(columns, index)``.

        ``data_index`` points the held-out rows into the same ``columns``.
        """
