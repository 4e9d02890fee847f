"""The result of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ecots.comparison import evidence, layout, scoring, verdict
from ecots.comparison.drawing import draw_coverage, draw_gains, draw_series
from ecots.comparison.rows import DRIVER_MISSING, NO_RESPONSE, USED, CommonRows
from ecots.comparison.scoring import BASELINE
from ecots.data.expressions import split_lag
from ecots.data.sites import ONLY_SITE
from ecots.formulas.formula import is_calendar
from ecots.models.model import ModelResult
from ecots.models.sizes import without_log
from ecots.numerics.arrays import Floats
from ecots.phrases import counted
from ecots.results.chart import Chart
from ecots.results.document import Section
from ecots.results.result import Result
from ecots.results.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """`fits` holds each model's fit to the common rows, and `failures` the reason for each that has none."""

    common: CommonRows
    fits: Mapping[str, ModelResult]
    failures: Mapping[str, str]
    blind_predictions: Mapping[str, Floats]
    chosen_first: frozenset[str]

    @property
    def response(self) -> str:
        return self.common.formula.response

    @cached_property
    def years(self) -> list[int]:
        """The years that have common rows."""
        return sorted(set(self.common.record.years[self.common.rows].tolist()))

    @property
    def title(self) -> str:
        return f"What drives {without_log(self.response)[0]}? {self.common.period}"

    @property
    def subtitle(self) -> str:
        site, step = next(iter(self.common.record.by_site())), self.common.record.step
        rows = counted(self.common.rows.sum(), step)
        return f"{site} · " * (site != ONLY_SITE) + f"{len(self.fits)} models compared on {rows}"

    def sections(self) -> list[Section]:
        return layout.sections(self)

    def held_out(self) -> pd.DataFrame:
        """`date, observed`, and each model's prediction from the fit that left out that year."""
        record, rows = self.common.record, self.common.rows
        observed = record.response(self.response)[rows]
        return pd.DataFrame({"date": record.dates[rows], "observed": observed, **self.blind_predictions})

    @cached_property
    def scoreboard(self) -> pd.DataFrame:
        """Best first: `model, rmse, gain, se, lower, upper, behind, behind_se, aic, bic, reason`."""
        record, rows = self.common.record, self.common.rows
        observed = record.response(self.response)[rows]
        errors = {name: observed - predicted for name, predicted in self.blind_predictions.items()}
        board = scoring.scores(errors, record.years[rows], BASELINE).set_index("model")
        board = board.join(scoring.information_criteria(self.fits).set_index("model").astype(float))
        board = board.reindex([*board.index, *self.failures]).rename_axis("model").reset_index()
        return board.assign(reason=[self.failures.get(name, "") for name in board["model"]])

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """Each driver in each method: lag, slope, size in natural units, 95% intervals and p."""
        return evidence.by_method(self.fits, self.chosen_first)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """Each driver over all methods: `agreement, seasonal_r2, p, p_adjusted, evidence`."""
        return evidence.combined(self.drivers, self.fits)

    @cached_property
    def winner(self) -> str | None:
        """The best model whose gain is clear of zero and that has a supported driver; None if none has.

        A gain with no such driver comes from a trend or season of another shape, and explains nothing.
        """
        supported = self.evidence.loc[self.evidence["p"] < evidence.LEVEL, "driver"]
        explaining = [
            name for name, fit in self.fits.items() if fit.drivers()["driver"].isin(supported).any()
        ]
        board = self.scoreboard
        return next(iter(board.loc[(board["lower"] > 0) & board["model"].isin(explaining), "model"]), None)

    @property
    def notes(self) -> list[str]:
        return self.common.notes() + [f"{name} is not scored. {why}" for name, why in self.failures.items()]

    def findings(self) -> list[str]:
        first_method = self.drivers.drop_duplicates("driver").set_index("driver")["method"]
        scales = {driver: self.fits[name].driver_scale(driver) for driver, name in first_method.items()}
        board = self.scoreboard.assign(is_baseline=self.scoreboard["model"] == BASELINE)
        found = verdict.sentences(
            board, self.winner, self.evidence, self.drivers, scales, self.response, len(self.years)
        )
        return found + self.common.caution()

    def keyed_tables(self) -> list[Table]:
        scores = self.scoreboard[["model", "rmse", "gain", "se", "lower", "upper"]]
        return [
            Table("scoreboard", "Scoreboard", scores),
            Table("evidence", "Evidence for each driver", self.evidence),
            Table("costs", "Rows that each driver costs", self.common.costs()),
        ]

    def charts(self) -> list[Chart]:
        rivals = self.scoreboard[self.scoreboard["gain"].notna() & (self.scoreboard["model"] != BASELINE)]
        gains = Chart(
            "scoreboard",
            "Squared error saved on held-out years",
            rivals[["model", "gain", "lower", "upper"]],
            draw_gains,
            "Percent of the baseline's squared error, with a 95% interval. Right of the line is better.",
            wide=True,
            height=1.1 + 0.23 * len(rivals),
            left=min(3.5, 0.4 + 0.068 * max(map(len, self.fits))),
        )
        drawing = partial(draw_coverage, statuses=(USED, DRIVER_MISSING, NO_RESPONSE))
        coverage = Chart("coverage", "Coverage by year and month", self.common.coverage(), drawing, wide=True)
        return [*[gains] * (len(rivals) > 0), coverage, *self._series_charts()]

    def _series_charts(self) -> list[Chart]:
        record, charts = self.common.record, []
        shown = record.years >= record.years[self.common.answered][0]
        drivers = [split_lag(text)[0] for text in self.common.expressions if not is_calendar(text)]
        for text in dict.fromkeys([self.response, *drivers]):
            if not record.is_factor(text):
                measured = record.response(text)
                values = measured if text == self.response else record.values(text)
                filled = np.isnan(measured) & ~np.isnan(values)
                table = pd.DataFrame({"time": record.time, "value": values, "filled": filled})[shown]
                title = text + (f" ({unit})" if (unit := record.unit(text)) else "")
                title += "; filled values are ringed" if table["filled"].any() else ""
                charts.append(Chart("series", title, table, draw_series, height=1.9))
        return charts

    def methods(self) -> list[str]:
        record, count = self.common.record, int(self.common.rows.sum())
        filling = (
            f"Gaps of up to {counted(record.max_gap, record.step)} in a driver were filled from its trend, "
            "monthly means and neighbouring values."
            if record.max_gap
            else "No gap in a driver was filled."
        )
        folds = "Each year" if len(self.years) <= scoring.MOST_FOLDS else "Each set of years 25 apart"
        return [
            f"Every model was fitted to {self.response} in the same {counted(count, record.step)} of "
            f"{self.common.period}. Samples were averaged by visit and then by {record.step}, and "
            f"logarithms taken afterwards. {filling} The response was never filled.",
            f"{folds} was held out in turn, and each model fitted afresh to the rest, with any choice of "
            "lags or windows made again. The held-out values were predicted from the drivers alone, with the "
            "trend held flat beyond the data. "
            "The baseline is a smooth trend and a seasonal cycle with AR(1) errors. "
            "A model's gain is the share of the baseline's squared error that it saves; its standard error "
            "and 95% interval treat years as the independent units.",
            "A model beats the baseline only if the interval of its gain lies above zero and one of its "
            "drivers has a combined p below 0.05. A driver's tests are combined across methods by Simes's "
            "rule, leaving out methods that were handed their lags by a search. The evidence is called clear "
            "if it stays below 0.05 after Holm's adjustment for the number of drivers, and weak if it is "
            "below 0.05 only before that.",
        ]
