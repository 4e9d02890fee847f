"""The parts of a review that are about all its sites."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from ecots.phrases import amount, counted, span
from ecots.reports.provenance import provenance_table
from ecots.results.document import MOST_FINDINGS, Block, Bullets, FirstPage, Paragraph, Section
from ecots.results.labels import capitalised
from ecots.results.notes import doubts, of_kind
from ecots.results.table import Cell, Table, Tone
from ecots.reviews import changes as kinds
from ecots.reviews import tables
from ecots.reviews.pages import findings
from ecots.reviews.pages.picture import sites_picture
from ecots.reviews.pages.standing import IMPROVING, WORSENING, Standing, by_site, ranked
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import UNNAMED_SITE, ReviewRecord
from ecots.reviews.studies import StudyResult

if TYPE_CHECKING:
    from ecots.reviews.result import Review

_MOST_NOTES, _MOST_ROWS, _MOST_RANKED, _MOST_SCORED = 40, 60, 5, 10
_VARIABLES_A_TABLE = 7
_SIGNS = {"rising": "▲", "falling": "▼", "stable": "■", "no clear trend": "○", "too little data": "·"}
_TONES: dict[str, Tone] = {
    IMPROVING: "good",
    WORSENING: "bad",
    "too little data": "muted",
    "failed": "notable",
}
_KEY = (
    "Each cell gives the long-term trend; then ◆ if the year was outside the usual range; then any class. "
    "One cell in twenty has a ◆ by chance, so the first page names only those that stand out."
)
_NO_RESULTS = (
    " “No results” means that the data, as the settings read them, have none up to the year under review."
)


def lead_series(review: "Review") -> ReviewedSeries | None:
    """The series that the first page tells of in full: the first variable with a trend, or the worst."""
    standings = review.standings
    if len(sites := ranked(standings)) > 1:
        standings = sorted(sites[0].series, key=lambda each: -sum(each.concerns().values()))
    able = [each for each in standings if each.record.answers.record]
    able.sort(key=lambda each: each.obscurity)
    return next((series for series in review.series if able and series.record is able[0].record), None)


def _at_one_of(study: StudyResult, studies: Sequence[StudyResult], site: str) -> str:
    """One site's answer must not pass for that of all."""
    sentence, asked = f"{site}: {study.plain[0]}", (study.record.kind, study.record.response)
    alike = [each for each in studies if (each.record.kind, each.record.response) == asked]
    sites = len({each.record.site for each in alike})
    tally = Counter(
        link for _, link in dict.fromkeys((each.record.site, link) for each in alike for link in each.links)
    )
    if sites < 2 or not tally:
        return sentence
    link = study.links[0] if study.links else tally.most_common(1)[0][0]
    which = "Such a link" if study.links else f"A link with {link[0]}"
    return f"{sentence} {which} shows at {tally[link]:,} of the {sites:,} sites studied."


def sentences(review: "Review") -> list[str]:
    """The findings: at most six for the first page, and then any on the previous review."""
    everything, lead = review.standings, lead_series(review)
    labels = {each.record.site: each.record.site_label for each in everything}
    several, answered = (
        len(labels) > 1,
        [study for study in review.studies if study.plain and study.record.site],
    )
    at_lead = [study for study in answered if lead and study.record.site == lead.record.site]
    why = [
        _at_one_of(each, answered, labels[each.record.site]) if several else each.plain[0]
        for each in (at_lead or answered)[:2]
    ]
    acted_on = [each for each in review.series if each.record.answers.events and each is not lead]
    told = [each for each in (lead, *acted_on[:1]) if each and not each.record.answers.trend.reason]
    stories = [each.story(named=several) for each in told]
    state, direction, year = (
        say(everything) for say in (findings.state, findings.direction, findings.this_year)
    )
    if several:
        typical = {study.record.response: study.typical for study in review.studies if study.typical[0]}
        found = [findings.attention(everything), state, direction, findings.region(everything, typical)]
        found += [*why[:1], year, *stories[::-1]]
    else:
        found = [state, direction * (len(everything) > 1 or not stories), *stories, *why[:1]]
        found += lead.main_outlook() if lead else []
        if len(found) < MOST_FINDINGS:
            found += [year, *why[1:]]
        else:
            found[1] = f"{found[1]} {year}"
    return list(
        filter(None, [*list(filter(None, found))[:MOST_FINDINGS], findings.since_previous(review.record)])
    )


def first_page(review: "Review", links: Mapping[str, str]) -> FirstPage:
    record, everything = review.record, review.standings
    sites, lead = ranked(everything), lead_series(review)
    years = [year.year for each in everything for year in each.record.answers.record] or [record.year]
    place = counted(len(sites), "site") if len(sites) > 1 else sites[0].label.replace(UNNAMED_SITE, "")
    period = " · ".join(
        filter(None, [place * (place not in record.title), f"Samples of {span(min(years), max(years))}"])
    )
    if len(sites) == 1:
        charts, table = lead.main_chart if lead else [], scorecard(everything[:_MOST_SCORED])
    else:
        labels = list(dict.fromkeys(each.record.label for each in everything))
        charts, table = [sites_picture(sites, labels)], _ranking(everything, links)
    cautions = [
        *of_kind("withheld", record.notes),
        *doubts(record.notes, 3),
        *findings.cautions(record, everything),
    ]
    shown = [table] if len(table.data) and len(everything) > 1 else []
    return FirstPage(review.title, period, record.findings, charts, cautions, shown)


def _trend_words(course: str, direction: str) -> str:
    if course in ("", "failed"):
        return "× failed" if course else ""
    return f"{_SIGNS[direction]} {direction}" + {IMPROVING: ", better", WORSENING: ", worse"}.get(course, "")


def scorecard(at_site: Sequence[Standing]) -> Table:
    """One site's verdicts, a row for each variable."""
    first, rows = at_site[0], []
    status = next((each.status for each in at_site if each.status.first_year), first.status)
    now, lately = (
        f"Level {span(status.first_year, status.last_year)}".strip(),
        f"Last {first.recent_years} years",
    )
    tones: dict[Cell, Tone] = {}
    for row, each in enumerate(at_site):
        answers, mean = each.record.answers, each.status.mean
        rows.append(
            {
                "Variable": each.record.label,
                now: amount(mean.value, each.record.unit) if mean else "–",
                "Class": each.status.class_name or "",
                "Long term": _trend_words(each.course, answers.trend.direction)
                + f" (to {answers.trend.last_year})" * each.has_lapsed,
                lately: _trend_words(each.recent_course, answers.recent.direction),
                str(each.year): "" if each.record.error else answers.year.baseline.verdict,
            }
        )
        marks = {"Long term": each.course, lately: each.recent_course, "Class": WORSENING * each.is_poor}
        tones |= {(row, column): _TONES[mark] for column, mark in marks.items() if mark in _TONES}
    data = pd.DataFrame(rows)
    return Table(
        "scorecard", "At a glance", data.loc[:, (data != "").any()], tones=tones, most_rows=len(rows)
    )


def _ranking(everything: Sequence[Standing], links: Mapping[str, str]) -> Table:
    sites = [site for site in ranked(everything) if site.need]
    rows = [(rank, site.label, capitalised(site.reasons())) for rank, site in enumerate(sites, start=1)]
    targets = {(row, "site"): links[site.site] for row, site in enumerate(sites) if site.site in links}
    data = pd.DataFrame(rows, columns=["rank", "site", "why"])
    return Table("attention", "Sites that need attention", data, links=targets, most_rows=_MOST_RANKED)


def opening_sections(review: "Review", links: Mapping[str, str]) -> list[Section]:
    """The verdicts that the first page had no room for, the failures, and the changes since last time."""
    record, everything = review.record, review.standings
    since = findings.since_previous(record)
    more: list[Block] = []
    if len(review.failures):
        more.append(
            Table("failures", "Failed analyses", review.failures, shown=_labelled(review.failures, record))
        )
    if len(by_site(everything)) > 1:
        ranking = _ranking(everything, links)
        rest = replace(
            ranking, title="Every site that needs attention", caption=_RANKING, most_rows=len(ranking.data)
        )
        more.append(
            Section(
                "How the sites were ranked",
                [rest if len(rest.data) > _MOST_RANKED else Paragraph(_RANKING)],
                appendix=True,
            )
        )
        is_long = len(by_site(everything)) > _MOST_SCORED
        more.append(Section("Site by site", overview_tables(everything, links), appendix=is_long))
    elif len(everything) > _MOST_SCORED:
        more.append(replace(scorecard(everything[_MOST_SCORED:]), title="The other variables"))
    sections = [Section("Every verdict", more)]
    if since:
        sections.append(
            Section(f"Since the {record.previous_year} review", [Paragraph(since), *_changes(record)])
        )
    return sections


_RANKING = (
    "A site's need is added up over its variables: up to 4 for a class in the worse half, 2 for a worsening "
    "long-term trend, 1.5 for a worsening recent one, and 1 for a year that was unusually bad."
)


def _changes(record: ReviewRecord) -> list[Block]:
    changes, moved = tables.changes(record), tables.movements(record)
    caption = (
        "A verdict can change because a test has crossed its threshold, with little change in the water."
    )
    if any(change.cause for change in record.changes):
        caption += (
            " The previous review came from an earlier ecots, so its years were analysed again: "
            f'the cause is "{kinds.METHOD}" where that alone gives the new verdict.'
        )
    shown = changes.loc[:, (changes != "").any()].rename(columns={"kind": "change"})
    blocks: list[Block] = []
    if len(changes):
        blocks.append(Table("changes", "Changes", changes, caption, _labelled(shown, record)))
    if 0 < len(moved) <= _MOST_ROWS:
        caption = "Slopes are in units a year, over the whole period."
        table = Table(
            "moved", "Slopes and levels", moved, caption, _labelled(moved, record), most_rows=_MOST_ROWS
        )
        blocks.append(Section("Then and now", [table], appendix=True))
    return blocks


def closing_sections(review: "Review") -> list[Section]:
    """Coverage and exclusions, methods, and provenance."""
    record = review.record
    notes = list(record.notes[:_MOST_NOTES])
    if len(record.notes) > _MOST_NOTES:
        notes.append(
            f"The workbook and results.json hold {counted(len(record.notes) - _MOST_NOTES, 'more note')}."
        )
    data: list[Block] = []
    if len(coverage := tables.coverage(record)):
        data.append(_coverage_table(coverage, record))
    if len(suspects := review.exclusions["Suspect values"]):
        # A laboratory's many small negative results must not bury the one that matters.
        shown = suspects.sort_values("value", key=abs, ascending=False, kind="stable")
        data.append(Table("suspects", "Suspect values, which were used", suspects, "", shown, most_rows=12))
    settings = provenance_table({**record.provenance, "settings": _grouped(record)})
    return [
        Section("Data coverage and exclusions", [*data, Bullets(notes, "notes")], appendix=True),
        Section("Methods", [Paragraph(text) for text in record.methods], appendix=True),
        Section("Provenance", [settings], appendix=True),
    ]


def _labelled(table: pd.DataFrame, record: ReviewRecord) -> pd.DataFrame:
    """The table with labels for keys."""
    labels = {
        "site": {series.site: series.site_label for series in record.series},
        "variable": {series.variable: series.label for series in record.series},
    }
    named = {
        key: [names.get(cell, cell) for cell in table[key]] for key, names in labels.items() if key in table
    }
    return table.assign(**named)


def _coverage_table(coverage: pd.DataFrame, record: ReviewRecord) -> Table:
    shown, caption = coverage.drop(columns=["unit", "years"]), ""
    if len(coverage) > _MOST_ROWS:
        totals = dict.fromkeys(("months", "months_this_year", "non_detect_months"), "sum")
        ways = {
            "site": "count",
            "first_year": "min",
            "last_year": "max",
            "percent_of_months": "mean",
            **totals,
        }
        shown = (
            coverage.groupby("variable", sort=False).agg(ways).reset_index().rename(columns={"site": "sites"})
        )
        caption = "Totals over sites. The workbook and the CSV files hold every row."
    if coverage["non_detect_months"].any():
        caption += " Non-detect months are those under the highest detection limit in usual use."
    return Table(
        "coverage",
        "Months with data",
        coverage,
        caption,
        _labelled(shown.round(), record),
        most_rows=_MOST_ROWS,
    )


def _grouped(record: ReviewRecord) -> dict[str, str]:
    """The settings with one row for each table of the review file. Very long ones are left to the files."""
    groups: dict[str, list[str]] = {}
    for key, value in record.provenance["settings"].items():
        head, _, rest = key.partition(".")
        if head == "variables" or (head != "sites" and rest.partition(".")[0].isdigit()):
            name, _, rest = rest.partition(".")
            head += f".{name}"
        text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        groups.setdefault(head, []).append(f"{rest} = {text}" if rest else text)
    return {
        head: "; ".join(items) if len(items) <= _MOST_ROWS else f"{len(items):,} settings: see results.json"
        for head, items in groups.items()
    }


def overview_tables(everything: Sequence[Standing], links: Mapping[str, str]) -> list[Table]:
    """A row for each site, linked to its page if it has one; several tables if the variables are many."""
    sites = {each.record.site: each.record.site_label for each in everything}
    variables = {each.record.variable: each.record.label for each in everything}
    by_place = {(each.record.site, each.record.variable): each for each in everything}
    corner = "Site " if "Site" in variables.values() else "Site"
    count = -(-len(variables) // _VARIABLES_A_TABLE)
    width = -(-len(variables) // count)
    tables, key = [], _KEY + _NO_RESULTS * (len(by_place) < len(sites) * len(variables))
    for part in range(count):
        names = list(variables)[part * width : (part + 1) * width]
        rows = [site for site in sites if any((site, name) in by_place for name in names)]
        columns = {corner: [sites[site] for site in rows]}
        tones: dict[Cell, Tone] = {}
        for name in names:
            cells = [_cell(by_place.get((site, name))) for site in rows]
            columns[variables[name]] = [text for text, _ in cells]
            tones |= {(row, variables[name]): tone for row, (_, tone) in enumerate(cells) if tone}
        table = Table(
            "overview",
            "Trend, this year and class" + (f" ({part + 1} of {count})" if count > 1 else ""),
            pd.DataFrame(columns),
            caption=key if part == count - 1 else "",
            tones=tones,
            links={(row, corner): links[site] for row, site in enumerate(rows) if site in links},
            most_rows=len(rows),
        )
        tables.append(table)
    return tables


def _cell(each: Standing | None) -> tuple[str, Tone | None]:
    if each is None:
        return "no results", "muted"
    answers = each.record.answers
    lines = [_trend_words(each.course, answers.trend.direction)]
    if each.has_lapsed:
        lines.append(f"up to {answers.trend.last_year}")
    if answers.year.baseline.verdict in ("high", "low"):
        lines.append(f"◆ {each.year} {answers.year.baseline.verdict}")
    if answers.status.class_name:
        lines.append(f"Class: {answers.status.class_name}")
    return "\n".join(lines), _TONES.get(each.course)
