"""The result of a window search."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ecots.options import check_between, check_range
from ecots.results.chart import Chart
from ecots.results.result import plot_named
from ecots.windows import accounts, charts, evidence, methods, validation, wording
from ecots.windows.outcome import SearchResult
from ecots.windows.preparation import prepare, weather_needs
from ecots.windows.statistics import Summary
from ecots.windows.table import akaike_weights, window_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class WindowResult(SearchResult):
    """Every window's fit, one p-value for the whole search, and the evidence on where the window lies.

    Where several combinations were searched, the evidence is about the one that holds the best window.
    """

    @cached_property
    def windows(self) -> pd.DataFrame:
        """Every window, best first: `open, close, delta_aicc, weight, slope, se`, any further coefficients,
        the dates of absolute windows, the combination, and `status`: "fitted", or what went wrong."""
        return window_table(self.problem, self.fits, self.options.step)

    def combinations(self) -> pd.DataFrame:
        """Each combination's winner. `weight` is that of all its windows; `p` allows for the whole search."""
        totals = akaike_weights(np.concatenate([fit.delta_aicc for fit in self.fits.values()]))
        weights = dict(zip(self.fits, totals.reshape(len(self.fits), -1).sum(axis=1), strict=True))
        return pd.DataFrame(
            {
                **way.labels(),
                "window": self.in_words(best),
                "open": best.open,
                "close": best.close,
                "delta_aicc": self.fits[way].delta_aicc[best.window],
                "weight": weights[way],
                "slope": self.fits[way].coefficients[0, best.window],
                "p": self._p_of(way),
            }
            for way, best in self.winners.items()
        )

    @cached_property
    def winning_windows(self) -> pd.DataFrame:
        """As `windows`, for the winning combination alone, with weights that sum to one within it."""
        way = self.best.combination
        return (
            self.windows
            if len(self.fits) == 1
            else window_table(self.problem, {way: self.fits[way]}, self.options.step)
        )

    def confidence_set(self, level: float = 0.95, *, published: bool = False) -> pd.DataFrame:
        """The fewest windows that hold `level` of the weight; one fewer, as in climwin, if `published`."""
        check_between("level", level, 0, 1)
        table = self.winning_windows
        return table.head(evidence.set_size(table["weight"].to_numpy(), level, published=published))

    def median_window(self, level: float = 0.95, *, published: bool = False) -> tuple[float, float]:
        """The median open and the median close of the confidence set."""
        chosen = self.confidence_set(level, published=published)
        return float(chosen["open"].median()), float(chosen["close"].median())

    def lag_weights(self) -> pd.DataFrame:
        """`lag, inclusion, weight`: the support for each lag, and its model-averaged weight."""
        return evidence.lag_weights(
            self.problem.grid, akaike_weights(self.fits[self.best.combination].delta_aicc)
        )

    def concentration(self) -> evidence.Concentration:
        """The share `c` of windows in the 95% set, and climwin's `p_c`."""
        way = self.best.combination
        return evidence.concentration(self.problem, way, self.fits[way], self.sample_size, self.options.seed)

    def cross_validate(self, folds: int = validation.FOLDS) -> pd.DataFrame:
        """Every window by `held_out_gain`: the log-likelihood of held-out years, less the baseline's."""
        ranked = {
            way: replace(
                fit, delta_aicc=-validation.held_out_gains(self.problem, way, folds, self.options.seed)
            )
            for way, fit in self.fits.items()
        }
        table = window_table(self.problem, ranked, self.options.step).drop(columns="weight")
        return table.assign(delta_aicc=-table["delta_aicc"]).rename(columns={"delta_aicc": "held_out_gain"})

    def split_half(self) -> pd.DataFrame:
        """The winner in each half of the years, and its slope and ordinary p-value in the other half."""
        return validation.split_half(self.problem)

    def grid_sensitivity(self) -> pd.DataFrame:
        """The winner under coarser and narrower grids, and its overlap with the best window."""
        return validation.grid_sensitivity(self.problem, self.fits[self.best.combination], self.best.window)

    def correlations(self, window: tuple[int, int] | None = None, *, partial: bool = False) -> pd.DataFrame:
        """`open, close, correlation`: each window's value with the best one's, or with `(close, open)`'s.

        `partial` first takes out the baseline's trend and season, which all windows share.
        """
        grid, way = self.problem.grid, self.best.combination
        window = (self.best.close, self.best.open) if window is None else window
        check_range("window", window, grid.closest, grid.furthest)
        near, far = np.array([[window[0] - grid.closest], [window[1] - grid.closest + 1]])
        values = self.problem.exposures[way].lags.values(way.statistic, near, far)
        return evidence.correlations(self.problem, way, values, partial=partial)

    def cross_correlations(
        self, variable: str, statistic: str | Summary = "mean", threshold: Any = None
    ) -> pd.DataFrame:
        """`open, close, correlation`: the winning variable with another, on the rows that have both."""
        way = self.best.combination
        plain = replace(self.options, shape="linear", centre=None, reference=way.reference, randomisations=0)
        second = replace(plain, variables=[variable], statistic=statistic, threshold=threshold)
        rows = self.rows & weather_needs(second, self.record)[variable]
        other = prepare(second, self.record, rows).problem
        # A second name keeps the two apart when a variable is set against another statistic of itself.
        paired = replace(second.combinations[0], variable="")
        exposures = {
            way: self.problem.exposures[way].take(rows[self.rows]),
            paired: other.exposures[second.combinations[0]],
        }
        return evidence.correlations(replace(other, exposures=exposures), way, paired)

    @property
    def title(self) -> str:
        return wording.title(self)

    @cached_property
    def notes(self) -> list[str]:
        return [*accounts.preparation_notes(self.prepared), *wording.search_notes(self)]

    def findings(self) -> list[str]:
        return wording.findings(self)

    def methods(self) -> list[str]:
        return methods.methods(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        return wording.tables(self)

    def charts(self) -> list[Chart]:
        return charts.charts(self)

    def plot(self, *names: str, limits: tuple[float, float] | None = None) -> "Figure":
        """The named charts, or all of them. `limits` fixes the ends of the ΔAICc colour scale."""
        charts.check_limits(limits)
        return plot_named(charts.charts(self, limits), names)
