"""A window search with the further checks that were asked for, as one report."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecots.options import check_whole
from ecots.phrases import number, p_phrase
from ecots.results.chart import Chart
from ecots.results.result import Result
from ecots.windows import charts
from ecots.windows.anchors import window_in_words
from ecots.windows.drawing import MapStyle
from ecots.windows.result import WindowResult


@dataclass(frozen=True, eq=False, repr=False)
class Examination(Result):
    """Each option adds to the search's own findings, tables and figures.

    Attributes:
        folds: Rank the windows by their fit to this many folds of held-out years.
        checks: The split-half check, C and P_C, and the best window as an ordinary model.
        against: A second weather variable, and its statistic, to correlate with the winning one.
        limits: The ends of the ΔAICc colour scale.
        all_windows: A table of every window.
    """

    search: WindowResult
    folds: int | None = None
    checks: bool = False
    against: tuple[str, str] | None = None
    limits: tuple[float, float] | None = None
    all_windows: bool = False

    def __post_init__(self) -> None:
        if self.folds is not None:
            check_whole("folds", self.folds, 2)
        charts.check_limits(self.limits)

    @cached_property
    def _held_out(self) -> pd.DataFrame | None:
        return None if self.folds is None else self.search.cross_validate(self.folds)

    @cached_property
    def _halves(self) -> pd.DataFrame | None:
        return self.search.split_half() if self.checks else None

    @cached_property
    def _correlations(self) -> pd.DataFrame | None:
        return self.search.cross_correlations(*self.against) if self.against else None

    @property
    def title(self) -> str:
        return self.search.title

    @property
    def notes(self) -> list[str]:
        return self.search.notes

    def _in_words(self, row: pd.Series) -> str:
        window = window_in_words(row["open"], row["close"], row["reference"], self.search.options.step)
        return f"{row['variable']} over {window}"

    def findings(self) -> list[str]:
        *sentences, last = self.search.findings()
        if self._held_out is not None:
            top = self._held_out.iloc[0]
            sentences.append(
                f"On held-out years the best window is {self._in_words(top)}, which changes their "
                f"log-likelihood by {top['held_out_gain']:+.1f}."
            )
        for _, half in () if self._halves is None else self._halves.iterrows():
            slopes = (
                f"its slope is {number(half['slope'])} there and {number(half['other_slope'])} in the other "
                "half"
            )
            tested = f" ({p_phrase(half['p'])})" if np.isfinite(half["p"]) else ""
            sentences.append(
                f"In {half['searched']} alone the winner is {self._in_words(half)}; {slopes}{tested}."
            )
        if self.checks and self.search.test:
            found = self.search.concentration()
            sentences.append(
                f"The 95% set holds C = {found.c:.1%} of the windows, against {found.null_c:.1%} in "
                f"rearranged weather. That gives climwin's P_C = {number(found.p_c, 2)}, a rule of thumb "
                "that calls a signal real below 0.5."
            )
        if self._correlations is not None and self.against:
            best, table = self.search.best, self._correlations.set_index(["open", "close"])
            sentences.append(
                f"Over the best window, {best.combination.variable} and the {self.against[1]} of "
                f"{self.against[0]} have a correlation of "
                f"{number(table['correlation'][best.open, best.close], 2)}."
            )
        return [*sentences, last]

    def tables(self) -> dict[str, pd.DataFrame]:
        labels = list(self.search.best.combination.labels()) if len(self.search.fits) == 1 else []
        found = self.search.tables()
        if self._held_out is not None:
            found["Windows by their fit to held-out years"] = self._held_out.drop(
                columns=[*labels, "se", "status"]
            )
        if self._halves is not None:
            found["Split-half check"] = self._halves.drop(columns=labels)
            found["The best window's model (its errors ignore the search)"] = self.search.coefficients()
        if self.all_windows:
            found["Every window (its errors ignore the search)"] = self.search.windows.drop(columns=labels)
        return found

    def charts(self) -> list[Chart]:
        search, extra = self.search, []
        if self._held_out is not None:
            table = self._held_out
            is_own = np.all(
                [table[name] == label for name, label in search.best.combination.labels().items()], axis=0
            )
            table = table.loc[is_own, ["open", "close"]].assign(held_out_loss=-table["held_out_gain"])
            caption = (
                "Minus the gain in held-out log-likelihood: darker is better. The cross marks the best by "
                "AICc."
            )
            extra.append(
                charts.window_map(
                    search, "folds", "Loss on held-out years", table, MapStyle("support"), caption
                )
            )
        if self._correlations is not None and self.against:
            title = f"Correlation of {search.best.combination.variable} with {self.against[0]}"
            caption = "Across the rows, with both taken over the same window."
            style = MapStyle("signed", (-1, 1))
            extra.append(charts.window_map(search, "against", title, self._correlations, style, caption))
        own = charts.charts(search, self.limits)
        after_maps = [chart.name for chart in own].index("lags")
        return [*own[:after_maps], *extra, *own[after_maps:]]

    def methods(self) -> list[str]:
        paragraphs = self.search.methods()
        if self.folds is not None:
            paragraphs.append(
                f"Whole years were dealt into {min(self.folds, len(self.search.problem.years))} folds. Each "
                "window was fitted without a fold and scored by that fold's log-likelihood, summed over "
                "the folds."
            )
        if self.checks:
            paragraphs.append(
                "The split-half check searched each half of the years and fitted its winner to the other "
                "half, where the window is fixed beforehand and an ordinary p-value applies."
            )
        return paragraphs
