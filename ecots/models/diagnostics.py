"""Checks of whitened residuals. Pairs are matched by elapsed time, so a gap is never closed up."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, ndtr, ndtri

from ecots.data.record import Record
from ecots.data.sites import site_and_step
from ecots.numerics.arrays import Bools, Floats
from ecots.results.chart import Chart
from ecots.results.drawing import draw_autocorrelation, draw_quantiles

_LAGS = 12
_FEWEST_PAIRS = 5


def _standardised(residuals: Floats) -> Floats:
    return np.asarray((residuals - residuals.mean()) / (residuals.std() or 1.0))


def autocorrelations(residuals: Floats, record: Record, rows: Bools) -> pd.DataFrame:
    """`lag, pairs, correlation, limit` for the first 12 steps, or years where the rows are yearly."""
    yearly = _is_yearly(record, rows)
    moments = site_and_step(record.sites, record.years if yearly else record.steps)[rows]
    distinct, groups = np.unique(moments, return_inverse=True)
    values = _standardised(np.bincount(groups, residuals) / np.bincount(groups))
    found = []
    for lag in range(1, _LAGS + 1):
        _, later, earlier = np.intersect1d(distinct, distinct + lag, assume_unique=True, return_indices=True)
        if (pairs := len(later)) >= _FEWEST_PAIRS:
            found.append((lag, pairs, float(values[later] @ values[earlier]) / pairs, 1.96 / pairs**0.5))
    return pd.DataFrame(found, columns=["lag", "pairs", "correlation", "limit"])


def _is_yearly(record: Record, rows: Bools) -> bool:
    visits = np.unique(np.column_stack([record.sites, record.years, record.steps])[rows], axis=0)
    return len(np.unique(visits[:, :2], axis=0)) == len(visits)


def _seasonal_spread(residuals: Floats, record: Record, rows: Bools) -> tuple[float, float]:
    """Levene's test across the four seasons."""
    seasons = np.unique(record.months[rows] % 12 // 3, return_inverse=True)[1]
    counts, sizes = np.bincount(seasons), np.abs(residuals)
    means = np.bincount(seasons, sizes) / counts
    between, within = len(counts) - 1, len(sizes) - len(counts)
    scatter = ((sizes - means[seasons]) ** 2).sum()
    if between == 0 or scatter == 0:
        return np.nan, np.nan
    f = (counts @ (means - sizes.mean()) ** 2 / between) / (scatter / within)
    return float(f), float(fdtrc(between, within, f))


def checks(residuals: Floats, record: Record, rows: Bools) -> pd.DataFrame:
    """Box-Pierce on the observed pairs, Jarque-Bera, Levene by season, and the Bonferroni outlier test."""
    scaled, count = _standardised(residuals), len(residuals)
    by_lag = autocorrelations(residuals, record, rows)
    portmanteau = float((by_lag["pairs"] * by_lag["correlation"] ** 2).sum())
    shape = count * (np.mean(scaled**3) ** 2 / 6 + (np.mean(scaled**4) - 3) ** 2 / 24)
    worst = int(np.argmax(np.abs(scaled)))
    tests = [
        (
            "Autocorrelation left over",
            portmanteau,
            chdtrc(len(by_lag), portmanteau) if len(by_lag) else np.nan,
            "Some remains, so p-values may be too small.",
        ),
        ("Normal shape", shape, chdtrc(2, shape), "Skewed or heavy-tailed: prediction intervals are rough."),
        ("Equal spread in all seasons", *_seasonal_spread(scaled, record, rows), "It differs by season."),
        (
            "Largest residual",
            scaled[worst],
            min(1.0, 2 * count * ndtr(-abs(scaled[worst]))),
            f"Check the value dated {record.dates[rows][worst]}.",
        ),
    ]
    table = pd.DataFrame(tests, columns=["check", "statistic", "p", "reading"])
    table["reading"] = table["reading"].where(table["p"] < 0.05, "No concern.")
    table["reading"] = table["reading"].where(table["p"].notna(), "Too little data to check.")
    return table


def charts(residuals: Floats, record: Record, rows: Bools) -> list[Chart]:
    by_lag = autocorrelations(residuals, record, rows).astype(float)
    expected = ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
    quantiles = pd.DataFrame({"expected": expected, "residual": np.sort(_standardised(residuals))})
    apart = f"{'Year' if _is_yearly(record, rows) else record.step.capitalize()}s apart"
    return [
        Chart("residuals", "Residual autocorrelation", by_lag, draw_autocorrelation, apart, "Correlation"),
        Chart("residuals", "Residual distribution", quantiles, draw_quantiles, "Normal quantile", "Residual"),
    ]
