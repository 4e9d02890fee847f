"""The part of a review that is about one site, and the sections of its further studies."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ecots.phrases import span
from ecots.results.document import Block, Bullets, FirstPage, Paragraph, Section
from ecots.results.table import Table, percent_change
from ecots.reviews.pages import cautions, findings
from ecots.reviews.pages.classes import Classed
from ecots.reviews.pages.scorecards import scorecard
from ecots.reviews.pages.standing import SiteStanding, Standing, with_trends
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import REGIONAL
from ecots.reviews.studies import StudyResult
from ecots.trends.answers import Level, TrendAnswer
from ecots.wording.effect import Effect
from ecots.wording.finding import Plain, capitalised, paragraph, plainly
from ecots.wording.numbers import chance, number, p_phrase
from ecots.wording.reviews import Suspect

# A study shows its first short tables. The workbook has them all.
_MOST_TABLES, _MOST_ROWS = 3, 15


def site_first_page(
    site: SiteStanding,
    at_site: Sequence[ReviewedSeries],
    studies: Sequence[StudyResult],
    review: str,
    classed: Classed,
) -> FirstPage:
    """For a site that has a report of its own."""
    pairs, trends = zip(site.series, at_site, strict=True), with_trends(site.series)
    lead = max(pairs, key=lambda pair: (pair[0].plan.trends, sum(pair[0].concerns().values())))[1]
    direction, year = (findings.direction(trends), findings.this_year(trends)) if trends else (None, None)
    state = paragraph(classed.verdict(), classed.overall(), findings.state(site.series), classed.targets())
    story = None if lead.record.answers.trend.reason else lead.story(named=False)
    why = [Plain.PARAGRAPH(study.plain[0]) for study in studies if study.plain][:1]
    careful = [Suspect.CHECK(each.name, values=each.suspects) for each in site.series if each.suspects]
    found = [state, direction, story, *why, year, *lead.main_outlook()]
    careful += cautions.weaknesses(site.series)
    return FirstPage.of(site.label, review, found, lead.main_chart, careful, [scorecard(site.series)])


def site_blocks(at_site: Sequence[ReviewedSeries], *, folded: bool) -> list[Block]:
    return [site_table(at_site), *(_series_section(series, folded) for series in at_site)]


def brief_blocks(at_site: Sequence[ReviewedSeries]) -> list[Block]:
    """For paper, which cannot fold: the verdicts, and each variable's story with one small figure."""
    told = [each for each in at_site if each.plan.trends and not each.record.error]
    stories = [each.story(named=False) for each in told if each.has_story]
    charts = [
        replace(chart, title=each.subject(named=True), wide=False, caption="", height=1.9)
        for each in told
        for chart in each.main_chart
    ]
    verdicts = scorecard([Standing(each.record, each.plan) for each in at_site])
    return [
        replace(verdicts, title=f"{at_site[0].record.site_label} at a glance"),
        Bullets(plainly(stories)),
        *charts,
    ]


def _series_section(series: ReviewedSeries, folded: bool) -> Section:
    """One variable's findings and figures. In a section that is not folded, all but the first figure are."""
    # Folded sections are those of several sites, on pages far from the site's own heading.
    record, heading = series.record, series.subject(named=folded)
    if record.error:
        return Section(heading, [Paragraph(f"This series could not be analysed. {record.error}")])
    status, notes = (
        record.answers.status,
        [*record.answers.notes, *(record.outlook.notes if record.outlook else ())],
    )
    if status.probabilities:
        chances = (
            f"{name} {chance(each)}" for name, each in zip(status.classes, status.probabilities, strict=True)
        )
        limits = ", ".join(f"{limit:g}" for limit in status.limits)
        notes.insert(0, f"Class probabilities, with limits at {limits}: {'; '.join(chances)}.")
    charts = series.charts
    more: list[Block] = [*charts[1:], Bullets(list(dict.fromkeys(notes)), "notes")]
    more = more if folded else [Section("More figures, and notes", more, appendix=True)]
    return Section(heading, [Bullets(series.sentences(named=False)), *charts[:1], *more], appendix=folded)


def study_section(
    study: StudyResult, said: Sequence[str], *, folded: bool = False, brief: bool = False
) -> Section:
    """What a study's own first page says, with the rest folded beneath. The review has `said` some of it."""
    record, heading = study.record, capitalised(study.heading)
    if record.error:
        return Section(heading, [Paragraph(f"This could not be done. {record.error}")])
    tables = [table for table in study.tables if len(table.data) <= _MOST_ROWS][:_MOST_TABLES]
    rest = [text for text in record.findings if text not in (*study.plain, *study.cautions)]
    methods = record.methods * (
        record.kind != REGIONAL
    )  # the review's own give those of regional trends, once
    notes = [text for text in (*record.notes, *methods) if text not in study.cautions]
    detail = Section(
        "In full", [Bullets(rest), *study.more_charts, *tables, Bullets(notes, "notes")], appendix=True
    )
    pointer = [Paragraph("The main finding is on the first page.")] * any(t in said for t in study.plain[:1])
    cautions = [text for text in study.cautions if text not in said]
    return Section(
        heading,
        [*pointer, Bullets(study.plain), *study.charts, Bullets(cautions, "notes"), *[detail] * (not brief)],
        appendix=folded,
    )


def site_table(at_site: Sequence[ReviewedSeries]) -> Table:
    """The main numbers for each of a site's variables."""
    plan, rows = at_site[0].plan, []
    for series in at_site:
        record, answers = series.record, series.record.answers
        year, status = answers.year, answers.status
        norm = f"\nnorm {number(year.baseline.expected.value, 3)}" if year.baseline.expected else ""
        mean = status.written() or "–"
        cells = {
            "Trend a year": _trend_cell(answers.trend, series.plan.log),
            f"Last {plan.recent_years} years": _trend_cell(answers.recent, series.plan.log),
            str(plan.year): _level_cell(year.level) + norm,
            "Status": f"{mean}\n{status.class_name or ''}".strip(),
        }
        cells = cells if series.plan.trends else dict.fromkeys(cells, "") | {"Status": cells["Status"]}
        name = {"Variable": f"{record.label}\n{record.unit}".strip()}
        rows.append(name | (dict.fromkeys(cells, "failed") if record.error else cells))
    caption = (
        "Each p is the series' own; the workbook has it adjusted for their number. For a variable on a log "
        "scale, the trend is in percent, and the year's figure and the norm are geometric means. The status "
        "has its own season and statistic, given below."
    )
    return Table(
        "summary", "The figures behind the verdicts", pd.DataFrame(rows), caption, most_rows=len(rows)
    )


def _trend_cell(trend: TrendAnswer, log: bool) -> str:
    if trend.q is None:
        return trend.direction
    size = str(Effect(trend.slope.value)) if trend.slope else "slope withheld"
    if trend.has_censored_end:
        size = "rate hidden by a limit"
    elif log and trend.percent:
        size = percent_change(trend.percent.value)
    return f"{trend.direction}, {span(trend.first_year, trend.last_year)}\n{size}, {p_phrase(trend.p or 0)}"


def _level_cell(level: Level | None) -> str:
    return f"{level.bound} {number(level.value, 3)}".strip() if level else "–"
