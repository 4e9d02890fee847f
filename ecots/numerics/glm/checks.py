"""Refuse rows that a family cannot describe, before any fitting."""

from typing import get_args

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.glm.gaussian import time_order
from ecots.numerics.glm.interface import BaselineData, Family
from ecots.numerics.glm.likelihood import or_default
from ecots.options import check_choice

MIXED_FAMILIES = ("gaussian", "poisson", "binomial")
# These levels go into dense matrices, whose cost grows with their cube.
MOST_MINOR_LEVELS = 1_000
MOST_LEVELS_WITH_AR1 = 3_000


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
    if (time_order(data)[1] == 0).any():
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
