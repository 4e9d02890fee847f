"""The largest search that is taken on. Each limit is checked before the memory or time is spent."""

from ecots.errors import EcotsError
from ecots.windows.design.grid import Grid

MOST_LAGS = 3_000
MOST_COMBINATIONS = 500
MOST_WINDOWS = 5_000_000
MOST_WINDOW_TERMS = 30
MOST_LAG_VALUES = 50_000_000
MOST_POOLED_VALUES = 150_000_000
MOST_MOVED_ROWS = 200_000_000
# Window values handled, over all randomisations: an hour or two on one core.
MOST_WORK = 5_000_000_000_000
_COARSER = "Use fewer lags, a larger start_step or length_step, or steps of a week"


def _refuse_above(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise EcotsError(f"The search is too large: {count:,} {what}, and the limit is {limit:,}. {remedy}.")


def check_depth(lags: int) -> None:
    _refuse_above(lags, MOST_LAGS, "lags", "Use fewer lags, or steps of a week or a month")


def check_combinations(count: int) -> None:
    what = "combinations of variable, statistic, threshold, shape and reference"
    _refuse_above(count, MOST_COMBINATIONS, what, "Shorten the lists")


def check_grid(grid: Grid, combinations: int) -> None:
    _refuse_above(len(grid) * combinations, MOST_WINDOWS, "windows", _COARSER)


def check_rows(rows: int, grid: Grid, terms: int) -> None:
    _refuse_above(rows * grid.depth, MOST_LAG_VALUES, "rows times lags", "Use fewer lags, or steps of a week")
    _refuse_above(terms, MOST_WINDOW_TERMS, "terms for each window", "Use an interaction with fewer levels")


def check_work(work: int) -> None:
    _refuse_above(work, MOST_WORK, "window values to compute", f"{_COARSER}, or ask for fewer randomisations")


def check_null(rows: int, randomisations: int, pooled_values: int) -> None:
    _refuse_above(
        rows * randomisations, MOST_MOVED_ROWS, "rows times randomisations", "Ask for fewer of them"
    )
    what = "weather values to exchange (sites times calendar dates times years times lags)"
    _refuse_above(pooled_values, MOST_POOLED_VALUES, what, "Use fewer lags or sites, or steps of a week")
