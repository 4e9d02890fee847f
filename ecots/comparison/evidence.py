"""What the methods say of each driver, one by one and together."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ecots.models.model import ModelResult
from ecots.models.transfer.result import TransferResult
from ecots.numerics.bases import seasonal_share
from ecots.numerics.multiple_testing import holm, simes

LEVEL = 0.05
_BY_METHOD = [
    "driver", "method", "lag", "estimate", "lower", "upper",
    "size", "size_lower", "size_upper", "size_unit", "p", "chosen_first", "summed",
]  # fmt: skip


def by_method(fits: Mapping[str, ModelResult], chosen_first: Collection[str]) -> pd.DataFrame:
    """Each method's slope and test for each driver.

    `chosen_first` names the methods that took their lags from a search of the same data, which flatters
    their p-values. A transfer function's slope is `summed` over all its candidate lags.
    """
    found = []
    for method, fit in fits.items():
        flags = method in chosen_first, isinstance(fit, TransferResult)
        for row in fit.drivers().itertuples():
            scale, slopes = fit.driver_scale(row.driver), (row.estimate, row.lower, row.upper)
            sizes = *map(scale.size, slopes), f"{scale.suffix} {scale.per}".strip()
            found.append((row.driver, method, row.lag, *slopes, *sizes, row.p, *flags))
    table = pd.DataFrame(found, columns=_BY_METHOD)
    # Spline and Additive share their tests, which must not count as two methods that agree.
    table = table[~table[["driver", "lag", "estimate", "p"]].round(10).duplicated()]
    return table.iloc[np.argsort(pd.factorize(table["driver"])[0], kind="stable")].reset_index(drop=True)


def _explained_by_season(fit: ModelResult, driver: str) -> float:
    values, months = fit.driver_values(driver), fit.record.months[fit.rows]
    known = np.isfinite(values)
    return seasonal_share(values[known], months[known]) if known.any() else np.nan


def _agreement(tests: pd.DataFrame) -> str:
    finding = tests[tests["p"] < LEVEL]
    # A curve or a seasonal pattern can be significant with no overall slope, and then has no sign.
    signed = finding[finding["lower"] * finding["upper"] > 0]
    signs = set(np.sign(signed["estimate"]))
    direction = ", with opposite signs" if len(signs) > 1 else ", same sign" if len(signed) > 1 else ""
    return f"{len(finding)} of {len(tests)}{direction}"


def combined(methods: pd.DataFrame, fits: Mapping[str, ModelResult]) -> pd.DataFrame:
    """One row a driver. `p` joins the methods by Simes's rule; `p_adjusted` is Holm's, over drivers."""
    found = []
    for driver, tests in methods[~methods["chosen_first"] & methods["p"].notna()].groupby(
        "driver", sort=False
    ):
        fit = fits[tests["method"].iloc[0]]
        season = _explained_by_season(fit, driver)
        found.append((driver, _agreement(tests), season, simes(tests["p"].to_numpy(float))))
    table = pd.DataFrame(found, columns=["driver", "agreement", "seasonal_r2", "p"])
    table["p_adjusted"] = holm(table["p"].to_numpy(float))
    table["evidence"] = np.select(
        [table["p_adjusted"] < LEVEL, table["p"] < LEVEL], ["clear", "weak"], "none"
    )
    return table
