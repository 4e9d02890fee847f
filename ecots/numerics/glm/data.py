"""The rows of a baseline model, as arrays, and the checks that come before any fitting."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.errors import ErrorModel
from ecots.options import check_choice

Family = Literal["gaussian", "poisson", "binomial", "negative-binomial", "gamma", "cox"]
MIXED_FAMILIES = ("gaussian", "poisson", "binomial")
# These levels go into dense matrices, whose cost grows with their cube.
MOST_MINOR_LEVELS = 1_000
MOST_LEVELS_WITH_AR1 = 3_000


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
        times: As `steps`, for rows whose correlation in time is not modelled. No fit reads them.
        known: Gaussian only. Fields of the `ErrorModel` that are held, with any arrays in the rows' order.
        informative: What a row is worth on average, which is under 1 if some stand in for censored values.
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
    times: Floats | None = None
    known: Mapping[str, Any] = field(default_factory=dict)
    informative: float = 1.0

    def take(self, rows: Ints | Bools) -> Self:
        """The same model on some of the rows."""
        optional = ("weights", "offset", "trials", "events", "steps", "series", "times")
        present = {name: getattr(self, name) for name in optional}
        return replace(
            self,
            response=self.response[rows],
            design=self.design[rows],
            groups=tuple(labels[rows] for labels in self.groups),
            known=self._known_on(rows),
            **{name: values[rows] for name, values in present.items() if values is not None},
        )

    def _known_on(self, rows: Ints | Bools) -> dict[str, Any]:
        return {name: value[rows] if np.ndim(value) else value for name, value in self.known.items()}

    @property
    def sample_size(self) -> int:
        """The n of AICc: rows, or events for a Cox model."""
        return round(float(or_default(self.events, self.informative, self).sum()))

    def with_columns(self, columns: Floats) -> Self:
        """The same rows with more fixed effects (rows by columns) after the present ones."""
        return replace(self, design=np.column_stack([self.design, columns]))

    def errors(self, rho: float = 0.0) -> tuple[Ints, ErrorModel]:
        """The rows by series and time, and their errors. Without `steps` each row is a series of its own."""
        order, gaps = np.arange(len(self.response)), np.full(len(self.response) - 1, np.inf)
        if self.steps is not None:
            series = np.zeros_like(order) if self.series is None else self.series
            order = np.lexsort([self.steps, series])
            gaps = np.where(np.diff(series[order]) == 0, np.diff(self.steps[order]), np.inf)
        errors = ErrorModel(gaps, rho, None if self.weights is None else self.weights[order] ** -0.5)
        return order, replace(errors, **self._known_on(order))


def or_default(values: Floats | None, default: float, data: BaselineData) -> Floats:
    """An optional column of the data, or else the same value for every row."""
    return np.full(len(data.response), default) if values is None else np.asarray(values, dtype=float)


def check_data(data: BaselineData) -> None:
    """Raise an EcotsError that says what is wrong with the rows or the model."""
    check_choice("family", data.family, get_args(Family))
    if len(data.response) < 2:
        raise EcotsError("A baseline needs at least two rows.")
    for name in ("response", "design", "weights", "offset", "trials", "events", "steps"):
        values = getattr(data, name)
        if values is not None and not np.isfinite(values).all():
            raise EcotsError(
                f"The baseline has missing or infinite values in its {name}. Leave those rows out."
            )
    if data.weights is not None:
        _require(data.weights > 0, data.weights, "Weights must be above zero", "Leave those rows out.")
    _check_structure(data)
    _check_response(data)


def _check_structure(data: BaselineData) -> None:
    if data.trials is not None and data.family != "binomial":
        raise EcotsError('A response of successes and failures needs family="binomial".')
    if data.events is not None and data.family != "cox":
        raise EcotsError('A response of times and events needs family="cox".')
    if data.groups and data.family not in MIXED_FAMILIES:
        raise EcotsError(
            f"Random intercepts need a Gaussian, Poisson or binomial response, not {data.family}. "
            "Enter the grouping as an ordinary factor instead."
        )
    sizes = sorted(len(np.unique(labels)) for labels in data.groups)
    if sum(sizes[:-1]) > MOST_MINOR_LEVELS:
        raise EcotsError(
            f"The groupings other than the largest have {sum(sizes[:-1]):,} levels, and the limit is "
            f"{MOST_MINOR_LEVELS:,}. Leave one of the random intercepts out."
        )
    if data.steps is None:
        return
    if data.family != "gaussian":
        raise EcotsError(f"AR(1) errors need a Gaussian response, not {data.family}.")
    if (data.errors()[1].gaps == 0).any():
        raise EcotsError("AR(1) errors need one row at each time in a series. Average the repeated rows.")
    if sizes and sizes[-1] > MOST_LEVELS_WITH_AR1:
        raise EcotsError(
            f"With AR(1) errors a random intercept can have {MOST_LEVELS_WITH_AR1:,} levels, not "
            f"{sizes[-1]:,}. Average the rows of each group, or do without AR(1) errors."
        )


def _check_response(data: BaselineData) -> None:
    response = data.response
    is_count = (response >= 0) & (response == np.round(response))
    if data.family in ("poisson", "negative-binomial"):
        remedy = "For a rate, model the count with an offset; for a concentration, use the gamma family."
        _require(is_count, response, f"A {data.family} response must be a count", remedy)
        if not response.any():
            raise EcotsError("Every count is zero, so there is nothing to explain.")
    elif data.family == "binomial":
        trials = or_default(data.trials, 1.0, data)
        rule = "A binomial response must be 0 or 1, or a count of successes in one trial or more"
        is_valid = is_count & (response <= trials) & (trials >= 1) & (trials == np.round(trials))
        _require(is_valid, response, rule, "For counts, write the response as cbind(successes, failures).")
        if not response.any() or (response == trials).all():
            raise EcotsError("Every trial has the same outcome, so there is nothing to explain.")
    elif data.family == "gamma":
        _require(response > 0, response, "A gamma response must be above zero", "Choose another family.")
    elif data.family == "cox":
        events = or_default(data.events, 1.0, data)
        _require(
            (events == 0) | (events == 1), events, "An event must be 1, or 0 if censored", "Recode them."
        )
        if not events.any():
            raise EcotsError("Every time is censored, so there is nothing to explain.")


def _require(is_valid: Bools, values: Floats, rule: str, remedy: str) -> None:
    if not is_valid.all():
        wrong = values[~is_valid]
        raise EcotsError(
            f"{rule}, which fails in {len(wrong):,} of {len(values):,} rows (such as {wrong[0]:g}). {remedy}"
        )
