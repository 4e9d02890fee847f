"""Simulated records with known curves and slopes, for the tests of Regression, Additive and Varying."""

import numpy as np
import pandas as pd

from tests.calibration.smooth import Scenario, drivers_and_errors, true_terms


def simulated(formula, size=1.0, seed=0, **scenario):
    """A record whose `y` holds the true terms of a calibration formula, times `size`, plus errors."""
    table = drivers_and_errors(Scenario("", **scenario), np.random.default_rng(seed))
    return table.assign(y=table["error"] + size * sum(true_terms(table, formula).values()))


def dated(r_data):
    return r_data.assign(date=pd.to_datetime(r_data[["year", "month"]].assign(day=15)))


def p_values(fit, column="p"):
    return fit.tests().set_index(["term", "hypothesis"])[column]


def band_of(fit, label):
    effects = fit.effects()
    return effects[effects["term"] == label]
