"""A finished review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ecots.results.chart import Chart
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.reviews import tables
from ecots.reviews.drivers import DriverResult
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import ReviewRecord
from ecots.trends.charts import trend_chart

_MOST_CHARTS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Review(Result):
    """`record` is what results.json holds. `exclusions` lists the rows set aside and the suspect values."""

    record: ReviewRecord
    series: Sequence[ReviewedSeries]
    studies: Sequence[DriverResult]
    exclusions: Mapping[str, pd.DataFrame]

    @property
    def title(self) -> str:
        return f"{self.record.title} {self.record.year}"

    @property
    def notes(self) -> Sequence[str]:
        return self.record.notes

    @property
    def failures(self) -> pd.DataFrame:
        """`site, variable, reason` for each series or driver study that could not be analysed."""
        return tables.failures(self.record)

    def findings(self) -> list[str]:
        return list(self.record.findings)

    def keyed_tables(self) -> list[Table]:
        """The overview, the changes and the failures; `all_tables` has the rest."""
        return [
            Table("overview", "Overview", tables.overview(self.record).drop(columns=["error", "p"])),
            Table("changes", "Changes", tables.changes(self.record)),
            Table("failures", "Failures", self.failures),
        ]

    def all_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of answers and of plotted numbers, as in the workbook."""
        return tables.answer_tables(self.record) | tables.plotted_tables(self.series)

    def charts(self) -> list[Chart]:
        """The data and trend of the twelve series with the clearest trends. The report has them all."""

        def clearness(series: ReviewedSeries) -> float:
            return 2.0 if series.record.answers.trend.q is None else series.record.answers.trend.q

        drawable = sorted((series for series in self.series if series.record.answers.record), key=clearness)
        return [
            replace(trend_chart(series.analysis), title=series.wording.subject)
            for series in drawable[:_MOST_CHARTS]
            if series.analysis
        ]

    def methods(self) -> list[str]:
        return list(self.record.methods)
