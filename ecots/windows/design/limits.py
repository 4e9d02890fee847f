"""The largest search that is taken on. Each limit is checked before the memory or time is spent."""

from ecots.errors import EcotsError

MOST_LAGS = 3_000
_FEWER = "Use fewer lags, or steps of a week or a month"
_COARSER = "Use fewer lags, a larger start_step or length_step, or steps of a week"
_LIMITS = {
    "lags": (MOST_LAGS, _FEWER),
    "combinations": (500, "Shorten the lists of variables, statistics, thresholds, shapes and references"),
    "windows": (5_000_000, _COARSER),
    "terms for each window": (30, "Use an interaction with fewer levels"),
    "rows times lags": (50_000_000, _FEWER),
    "rows times randomisations": (200_000_000, "Ask for fewer of them"),
    "weather values to exchange": (150_000_000, "Use fewer lags or sites, or steps of a week"),
    # An hour or two on one core.
    "window values to compute": (5_000_000_000_000, f"{_COARSER}, or ask for fewer randomisations"),
}


def check(what: str, count: int) -> None:
    limit, remedy = _LIMITS[what]
    if count > limit:
        raise EcotsError(f"The search is too large: {count:,} {what}, and the limit is {limit:,}. {remedy}.")
