"""How far each term overlaps with the season and with the other terms."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ecots.models.terms.inference import Inference
from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.bases import independent_columns
from ecots.numerics.seasons import seasonal_share


def _centred_span(columns: Floats) -> Floats:
    columns = np.column_stack([np.ones(len(columns)), columns])
    return np.asarray(np.linalg.qr(columns[:, independent_columns(columns)])[0][:, 1:])


def concurvity_table(inference: Inference, components: Mapping[str, Floats], months: Ints) -> pd.DataFrame:
    """`term, season_r2, observed, worst`, each a share of variance from 0 to 1."""
    rows = []
    for basis in inference.bases:
        others = _centred_span(inference.without(basis.label))
        overlap = others.T @ _centred_span(basis.generous)
        fitted = components[basis.label] - components[basis.label].mean()
        rows.append(
            (
                basis.label,
                seasonal_share(basis.x, months) if basis.is_driver and basis.x is not None else np.nan,
                np.sum((others.T @ fitted) ** 2) / (fitted @ fitted) if fitted.any() else np.nan,
                min(np.linalg.norm(overlap, 2) ** 2, 1.0) if overlap.size else 0.0,
            )
        )
    return pd.DataFrame(rows, columns=["term", "season_r2", "observed", "worst"])
