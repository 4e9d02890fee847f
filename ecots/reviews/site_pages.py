"""The part of a review that is about one site."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from ecots.phrases import chance, number, percent, probability, span
from ecots.results.chart import Chart
from ecots.results.document import Block, Bullets, Paragraph, Section
from ecots.results.images import render
from ecots.results.table import Table
from ecots.reviews.drivers import DriverResult
from ecots.reviews.series import ReviewedSeries
from ecots.trends.answers import TrendAnswer
from ecots.trends.charts import series_charts
from ecots.trends.wording import Wording

Kinds = Sequence[Literal["svg", "png"]]
# A driver study shows its first short tables. The workbook has them all.
_MOST_TABLES, _MOST_ROWS = 2, 15


def _drawn(charts: Sequence[Chart], kinds: Kinds) -> Sequence[Chart]:
    for chart in charts:
        render(chart, kinds)
    return charts


def series_section(series: ReviewedSeries, kinds: Kinds) -> Section:
    """One variable's findings and figures, with the images drawn."""
    record = series.record
    if series.analysis is None:
        return Section(record.label, [Paragraph(f"This series could not be analysed. {record.error}")])
    pictures = _drawn(series_charts(series.analysis), kinds)
    status, notes = record.answers.status, list(record.answers.notes)
    if status.probabilities:
        chances = (
            f"{name} {chance(each)}" for name, each in zip(status.classes, status.probabilities, strict=True)
        )
        limits = ", ".join(f"{limit:g}" for limit in status.limits)
        notes.insert(0, f"Class probabilities, with limits at {limits}: {'; '.join(chances)}.")
    findings = Wording(record.label, series.plan, record.better).everything(record.answers)
    return Section(record.label, [Bullets(findings), *pictures, Bullets(notes, "notes")])


def study_section(study: DriverResult, place: str, kinds: Kinds) -> Section:
    record = study.record
    heading = f"{record.kind.capitalize()} for {record.response}{place}"
    if record.error:
        return Section(heading, [Paragraph(f"This could not be done. {record.error}")])
    pictures = _drawn(study.charts, kinds)
    tables = [table for table in study.tables if len(table.data) <= _MOST_ROWS][:_MOST_TABLES]
    blocks: list[Block] = [Bullets(record.findings, "findings"), *pictures, *tables]
    return Section(heading, [*blocks, Bullets([*record.notes, *record.methods], "notes")])


def site_table(at_site: Sequence[ReviewedSeries]) -> Table:
    """The main numbers for each of a site's variables."""
    plan, rows = at_site[0].plan, []
    for series in at_site:
        record, answers = series.record, series.record.answers
        year, status = answers.year, answers.status
        norm = f"\nnorm {number(year.baseline.expected.value)}" if year.baseline.expected else ""
        mean = number(status.mean.value) if status.mean else "–"
        cells = {
            "Trend a year": _trend_cell(answers.trend, series.plan.log),
            f"Last {plan.recent_years} years": _trend_cell(answers.recent, series.plan.log),
            str(plan.year): "–" if year.figure is None else number(year.figure) + norm,
            "Status": f"{mean}\n{status.class_name or ''}".strip(),
        }
        name = {"Variable": f"{record.label}\n{record.unit}".strip()}
        rows.append(name | (dict.fromkeys(cells, "failed") if record.error else cells))
    caption = (
        "p is adjusted for the number of series in the review. For a variable on a log scale, the year's "
        "figure and the norm are geometric means. The status has its own season and statistic, given below."
    )
    return Table("summary", "Summary", pd.DataFrame(rows), caption, most_rows=len(rows))


def _trend_cell(trend: TrendAnswer, log: bool) -> str:
    if trend.q is None:
        return trend.direction
    size = f"{'+' * (trend.slope.value > 0)}{number(trend.slope.value)}" if trend.slope else "slope withheld"
    if log and trend.percent:
        size += f" ({percent(abs(trend.percent.value))})"
    return f"{trend.direction}, {span(trend.first_year, trend.last_year)}\n{size}, p {probability(trend.q)}"
