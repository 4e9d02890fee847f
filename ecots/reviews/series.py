"""Analysing the series, and judging their tests together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ecots.errors import EcotsError
from ecots.results.chart import Chart
from ecots.results.document import kinds_for
from ecots.results.images import render
from ecots.results.labels import capitalised, uncapitalised
from ecots.reviews.jobs import Job
from ecots.reviews.stored import UNNAMED_SITE, SeriesRecord
from ecots.trends.analysis import Analysis, analyse, judged_together
from ecots.trends.charts import series_charts
from ecots.trends.grid import MonthlyGrid, monthly_grid
from ecots.trends.options import Plan
from ecots.trends.outlook.answer import OutlookAnswer
from ecots.trends.outlook.charts import outlook_chart
from ecots.trends.outlook.forecast import outlook_answer
from ecots.trends.outlook.options import OutlookOptions
from ecots.trends.outlook.wording import outlook_sentences
from ecots.trends.plain import PlainWords
from ecots.trends.wording import Wording, has_ended, variables_named


@dataclass(frozen=True, eq=False)
class ReviewedSeries:
    """What is stored of a series, and what its figures are drawn from; `analysis` is None if it failed."""

    record: SeriesRecord
    plan: Plan
    analysis: Analysis | None = None
    made: Sequence[Chart] | None = None

    @property
    def charts(self) -> Sequence[Chart]:
        """The data and trend first."""
        if self.made is not None or self.analysis is None:
            return self.made or []
        record = self.record
        ahead = record.outlook and outlook_chart(record.outlook, uncapitalised(record.label), record.unit)
        return [*series_charts(self.analysis), *([ahead] if ahead else [])]

    @property
    def main_chart(self) -> list[Chart]:
        """For a first page: the years among any classes, and otherwise the data and trend."""
        charts = self.charts
        classed = [
            replace(each, wide=True) for each in charts if each.name == "status" and self.plan.status.limits
        ]
        return [*classed, *charts][:1]

    def subject(self, *, named: bool) -> str:
        """The variable and, if `named`, its site."""
        is_named = named and self.record.site_label != UNNAMED_SITE
        return self.record.label + f" at {self.record.site_label}" * is_named

    def sentences(self, *, named: bool) -> list[str]:
        """Every finding, with its evidence."""
        wording = Wording(self.subject(named=named), self.plan, self.record.better)
        return [*wording.everything(self.record.answers), *self.outlook(named=named)]

    def outlook(self, *, named: bool) -> list[str]:
        record = self.record
        if record.outlook is None or (record.outlook.reason and has_ended(record.answers)):
            return []
        status, limit = self.plan.status, "the target"
        if record.outlook.limit in status.limits:
            below, above = status.classes[status.limits.index(record.outlook.limit) :][:2]
            limit = f'the "{below}"/"{above}" limit'
        name = uncapitalised(self.subject(named=named))
        first, *rest = outlook_sentences(record.outlook, name, record.unit, limit)
        other = None if record.outlook.reason else record.answers.without_suspects
        return [f"{first} That includes the suspect {other.values}." if other else first, *rest]

    def main_outlook(self) -> list[str]:
        """For a first page: its first sentence, if it is of a record that is up to date."""
        ahead = self.record.outlook
        is_current = ahead and not ahead.reason and ahead.past_years[-1] >= self.plan.year - 1
        return self.outlook(named=False)[:1] if is_current else []

    def story(self, *, named: bool) -> str:
        """The trend in plain words, with what is known of when or why."""
        record = self.record
        words = PlainWords(capitalised(self.subject(named=named)), self.plan, record.answers, record.better)
        answers, adjusted = record.answers, words.adjusted()
        if (
            answers.adjusted
            and answers.adjusted.trend.direction == answers.trend.direction == "no clear trend"
        ):
            adjusted = f"Allowing for {variables_named(answers.adjusted)} does not change that."
        state = words.state() if named and not answers.without_suspects else ""
        events = map(words.event, answers.events[-2:])
        return " ".join(filter(None, [words.direction(), adjusted, state, words.when(), *events]))


def reason_for(error: Exception) -> str:
    if isinstance(error, EcotsError):
        return str(error)
    return f"An unexpected fault, which is worth reporting: {type(error).__name__}: {error}"


def drawn(charts: Sequence[Chart], formats: Sequence[str]) -> Sequence[Chart]:
    for chart in charts:
        render(chart, kinds_for(formats, chart))
    return charts


def examine(job: Job, formats: Sequence[str] | None = None) -> ReviewedSeries:
    """Analyse one series and, given any formats, draw it. A failure must not cost the others their review."""
    try:
        grid = monthly_grid(job.series, job.changes)
        analysis = analyse(grid, job.plan, job.companions)
        outlook = _outlook(grid, analysis, job.outlook) if job.outlook else None
        series = ReviewedSeries(
            replace(job.record, answers=analysis.answers, outlook=outlook), job.plan, analysis
        )
        return series if formats is None else replace(series, made=drawn(series.charts, formats))
    except Exception as error:
        return ReviewedSeries(replace(job.record, error=reason_for(error)), job.plan)


def _outlook(grid: MonthlyGrid, analysis: Analysis, options: OutlookOptions) -> OutlookAnswer:
    """With no target, the limit is the class limit that the status lies nearest to."""
    status, plan = analysis.answers.status, analysis.plan
    if options.limit is None and status.limits and status.mean:
        limits, level = np.array(status.limits), status.mean.value
        is_ratio = plan.log and min(limits[0], level) > 0
        nearest = np.abs(np.log(limits / level) if is_ratio else limits - level).argmin()
        options = replace(options, limit=status.limits[nearest])
    try:
        return outlook_answer(grid, options, analysis.scaled if options.months == plan.months else None)
    except EcotsError as error:
        return OutlookAnswer(reason=str(error).rstrip("."))


def concluded(everything: Sequence[ReviewedSeries], alpha: float) -> list[ReviewedSeries]:
    """Control the false discovery rate over the review, for each kind of test, and word the results."""
    answers = judged_together([series.record.answers for series in everything], alpha)
    judged = []
    for series, final in zip(everything, answers, strict=True):
        series = replace(series, record=replace(series.record, answers=final))
        findings = () if series.record.error else tuple(series.sentences(named=True))
        judged.append(replace(series, record=replace(series.record, findings=findings)))
    return judged
