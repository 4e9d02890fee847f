"""The published tests of the smooth families, to show beside the calibrated ones."""

from dataclasses import replace

import pandas as pd

from ecots.errors import EcotsError
from ecots.models.gam.additive import Additive
from ecots.models.gam.varying import Varying
from ecots.models.model import ModelResult


def tests_side_by_side(fit: ModelResult) -> tuple[pd.DataFrame, str] | None:
    """`term, hypothesis, p, p_f, p_qf` for an additive or month-varying fit, and why any are absent."""
    model = getattr(fit, "model", None)
    if not isinstance(model, Additive | Varying):
        return None
    try:
        return replace(model, method="published").fit_rows(fit.record, fit.rows).tests(), ""
    except EcotsError as error:
        return fit.tables()["Tests"], f"The published method cannot be fitted here. {error}"
