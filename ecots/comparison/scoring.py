"""The common score: error on whole years that a model has not seen."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.models.model import Model, ModelResult
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.criteria import year_folds
from ecots.phrases import listing

BASELINE = "Baseline"
MOST_FOLDS = 25


def folds_of(record: Record, rows: Bools) -> list[Bools]:
    """One fold a year. In a longer record every 25th year shares a fold, which keeps the time linear."""
    return [rows & np.isin(record.years, held) for held in year_folds(record.years[rows], MOST_FOLDS)]


def predict_blind(model: Model[ModelResult], record: Record, rows: Bools, fold: Bools) -> Floats:
    """Fit afresh without the fold, any search included, and predict it from its drivers."""
    try:
        return model.fit_rows(record, rows & ~fold).predict_rows(record, fold)
    except EcotsError as error:
        raise EcotsError(f"With {listing(np.unique(record.years[fold]))} held out: {error}") from None


def scores(errors: Mapping[str, Floats], years: Ints, baseline: str) -> pd.DataFrame:
    """Each model's held-out RMSE, and its gain over the baseline with a 95% interval.

    gain = 1 - (the model's squared errors) / (the baseline's). Errors within a year go together, so the
    standard error is that of a ratio of sums over years, and the interval is Student's on years - 1.
    `behind` is the share of the baseline's error by which a model trails the best one.
    """
    year = np.unique(years, return_inverse=True)[1]
    losses = {name: np.bincount(year, error**2).astype(float) for name, error in errors.items()}
    yardstick, count = losses[baseline], len(losses[baseline])
    best = min(losses.values(), key=np.sum)

    def share(difference: Floats) -> tuple[float, float]:
        ratio = difference.sum() / yardstick.sum()
        return float(ratio), float(
            np.std(difference - ratio * yardstick, ddof=1) * count**0.5 / yardstick.sum()
        )

    found = [
        (name, np.sqrt(loss.sum() / len(years)), *share(yardstick - loss), *share(loss - best))
        for name, loss in losses.items()
    ]
    table = pd.DataFrame(found, columns=["model", "rmse", "gain", "se", "behind", "behind_se"])
    margin = stdtrit(count - 1, 0.975) * table["se"]
    table.insert(4, "lower", table["gain"] - margin)
    table.insert(5, "upper", table["gain"] + margin)
    return table.sort_values("rmse", kind="stable", ignore_index=True)


def information_criteria(fits: Mapping[str, ModelResult]) -> pd.DataFrame:
    """AIC and BIC of the models with a full likelihood of the common rows; a lone one has no use."""
    found = [
        (name, 2 * (like.parameters - like.value), np.log(fit.rows.sum()) * like.parameters - 2 * like.value)
        for name, fit in fits.items()
        if (like := fit.likelihood())
    ]
    return pd.DataFrame(found if len(found) > 1 else [], columns=["model", "aic", "bic"])
