"""The first page of a review, and the sections about all its sites that follow it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ecots.phrases import counted, span
from ecots.results.chart import Chart
from ecots.results.document import MOST_FINDINGS, Block, Bullets, FirstPage, Paragraph, Section
from ecots.results.notes import doubts, of_kind
from ecots.results.table import Table
from ecots.reviews import changes as kinds
from ecots.reviews import tables
from ecots.reviews.pages import cautions, findings
from ecots.reviews.pages.appendix import MOST_ROWS, labelled
from ecots.reviews.pages.classes import Classed
from ecots.reviews.pages.picture import sites_picture
from ecots.reviews.pages.scorecards import overview_tables, scorecard
from ecots.reviews.pages.standing import (
    Standing,
    by_site,
    ranked,
    with_trends,
)
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import REGIONAL, UNNAMED_SITE, ReviewRecord
from ecots.reviews.studies import StudyResult
from ecots.wording.finding import Finding, Plain, capitalised, paragraph, plainly
from ecots.wording.reviews import Attention, Study
from ecots.wording.trends import Caution

_MOST_RANKED, _MOST_SCORED, _BESIDE_A_GRID = 5, 10, 4


def lead_series(reviewed: Sequence[ReviewedSeries], standings: Sequence[Standing]) -> ReviewedSeries | None:
    """The series that the first page tells of in full: the first variable with a trend, or the worst."""
    if len(sites := ranked(standings)) > 1:
        standings = sorted(
            sites[0].series, key=lambda each: (-sum(each.concerns().values()), not each.is_worsening)
        )
    able = sorted(
        (each for each in with_trends(standings) if each.record.answers.record),
        key=lambda each: each.precedence,
    )
    return next((series for series in reviewed if able and series.record is able[0].record), None)


def _at_one_of(study: StudyResult, studies: Sequence[StudyResult], site: str) -> Finding:
    """One site's answer must not pass for that of all."""
    found, asked = Study.AT(study.plain[0], site=site), (study.record.kind, study.record.response)
    alike = [each for each in studies if (each.record.kind, each.record.response) == asked]
    sites = len({each.record.site for each in alike})
    tally = Counter(
        link for _, link in dict.fromkeys((each.record.site, link) for each in alike for link in each.links)
    )
    if sites < 2 or not tally:
        return found
    link = study.links[0] if study.links else tally.most_common(1)[0][0]
    return found.then(
        (Study.SUCH_A_LINK if study.links else Study.A_LINK)(link[0], count=tally[link], sites=sites)
    )


def opening_findings(
    record: ReviewRecord,
    reviewed: Sequence[ReviewedSeries],
    studies: Sequence[StudyResult],
    everything: Sequence[Standing],
) -> list[Finding]:
    """At most six for the first page, and then any on the previous review."""
    lead, labels = (
        lead_series(reviewed, everything),
        {each.record.site: each.record.site_label for each in everything},
    )
    several, answered = len(labels) > 1, [study for study in studies if study.plain and study.record.site]
    at_lead = [study for study in answered if lead and study.record.site == lead.record.site]
    why = [
        _at_one_of(each, answered, labels[each.record.site]) if several else Plain.PARAGRAPH(each.plain[0])
        for each in (at_lead or answered)[:2]
    ]
    why[:0] = [
        Plain.PARAGRAPH(each.plain[0])
        for each in studies
        if each.plain and not each.record.site and each.record.kind != REGIONAL
    ]
    acted_on = [each for each in reviewed if each.record.answers.events and each is not lead]
    told = [each for each in (lead, *acted_on[:1]) if each and not each.record.answers.trend.reason]
    stories = [each.story(named=several) for each in told]
    trends, classed = with_trends(everything), Classed(record, everything)
    state, verdict, targets = (
        findings.state(everything).then(classed.changes()),
        classed.verdict(),
        classed.targets(),
    )
    direction, year = (findings.direction(trends), findings.this_year(trends)) if trends else (None, None)
    if several:
        typical = {study.record.response: study.typical for study in studies if study.typical[0]}
        found = [
            verdict or findings.attention(everything),
            paragraph(classed.overall() or state, targets),
            direction,
        ]
        region = findings.region(trends, typical)
        # A grid of classes takes the room of one lake's story, unless that is of a declared event.
        if classed.variables:
            events = [story for each, story in zip(told, stories, strict=True) if each.record.answers.events]
            found += [*why[:1], *events[:1], year, region]
        else:
            found += [region, *why[:1], year, *stories[::-1]]
    else:
        opening = [paragraph(verdict, classed.overall()), paragraph(state, targets)]
        more = [*stories, *why[:1], *(lead.main_outlook() if lead else [])]
        is_crowded = len(more) + 2 + bool(opening[0]) >= MOST_FINDINGS
        found = [*opening, direction if len(trends) > 1 or not stories else None, *more, year, *why[1:]]
        found = [*opening, paragraph(direction, year), *more] if is_crowded else found
    return [*filter(None, [*[*filter(None, found)][:MOST_FINDINGS], cautions.since_previous(record)])]


def first_page(
    record: ReviewRecord,
    reviewed: Sequence[ReviewedSeries],
    everything: Sequence[Standing],
    links: Mapping[str, str],
) -> FirstPage:
    sites, lead = ranked(everything), lead_series(reviewed, everything)
    years = [year.year for each in everything for year in each.record.answers.record] or [record.year]
    place = counted(len(sites), "site") if len(sites) > 1 else sites[0].label.replace(UNNAMED_SITE, "")
    period = " · ".join(
        filter(None, [place * (place not in record.title), f"Samples of {span(min(years), max(years))}"])
    )
    classed = Classed(record, everything)
    has_grid = len(sites) > 1 and bool(classed.variables)
    if len(sites) == 1:
        charts, table = lead.main_chart if lead else [], scorecard(everything[:_MOST_SCORED])
    elif has_grid:
        charts, table = [classed.ranking()] if classed.lead else [], classed.first_grid(links)
    else:
        charts, table = _picture(everything), _ranking(everything, links)
    found = [*classed.cautions(), *cautions.cautions(record, everything)]
    careful = [
        *(note.plain for note in of_kind("withheld", record.notes)),
        *doubts(record.notes, 5),
        *plainly(each for each in found if each and not (has_grid and each.kind is Caution.SLOW)),
    ]
    shown = [table] if len(table.data) and len(everything) > 1 else []
    has_event = any(each.record.answers.events for each in everything)
    said = record.findings[: _BESIDE_A_GRID + has_event if has_grid else None]
    return FirstPage(f"{record.title} {record.year}", period, said, charts, careful, shown)


def _picture(everything: Sequence[Standing]) -> list[Chart]:
    sites = [replace(site, series=with_trends(site.series)) for site in ranked(everything)]
    labels = list(dict.fromkeys(each.record.label for each in with_trends(everything)))
    return [sites_picture([site for site in sites if site.series], labels)] if labels else []


def _ranking(everything: Sequence[Standing], links: Mapping[str, str]) -> Table:
    sites = [site for site in ranked(everything) if site.need]
    rows = [
        (rank, site.label, capitalised("; ".join(plainly(site.reasons()))))
        for rank, site in enumerate(sites, start=1)
    ]
    targets = {(row, "site"): links[site.site] for row, site in enumerate(sites) if site.site in links}
    data = pd.DataFrame(rows, columns=["rank", "site", "why"])
    return Table("attention", "Sites that need attention", data, links=targets, most_rows=_MOST_RANKED)


def opening_sections(
    record: ReviewRecord, everything: Sequence[Standing], links: Mapping[str, str]
) -> list[Section]:
    """The verdicts that the first page had no room for, the failures, and the changes since last time."""
    since, failures, classed = (
        cautions.since_previous(record),
        tables.failures(record),
        Classed(record, everything),
    )
    for_class = (
        Attention.FOR_A_CLASS(record.assessment and record.assessment.passing) if classed.variables else None
    )
    how = Attention.RANKING(for_class).plain
    more: list[Block] = [Bullets(record.findings[: len(record.findings) - bool(since)])]
    if len(failures):
        more.append(Table("failures", "Failed analyses", failures, shown=labelled(failures, record)))
    if len(by_site(everything)) > 1:
        if classed.variables:
            more += [*classed.other_grids(links), *_picture(everything)]
        ranking = _ranking(everything, links)
        rest = replace(
            ranking, title="Every site that needs attention", caption=how, most_rows=len(ranking.data)
        )
        more.append(
            Section(
                "How the sites were ranked",
                [rest if len(rest.data) > (0 if classed.variables else _MOST_RANKED) else Paragraph(how)],
                appendix=True,
            )
        )
        is_long = len(by_site(everything)) > _MOST_SCORED
        more.append(
            Section("Site by site", overview_tables(with_trends(everything), links), appendix=is_long)
        )
    elif len(everything) > _MOST_SCORED:
        more.append(replace(scorecard(everything[_MOST_SCORED:]), title="The other variables"))
    sections = [Section("Every verdict", more)]
    if since:
        sections.append(
            Section(f"Since the {record.previous_year} review", [Paragraph(since.plain), *_changes(record)])
        )
    return sections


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
        blocks.append(Table("changes", "Changes", changes, caption, labelled(shown, record)))
    if 0 < len(moved) <= MOST_ROWS:
        caption = "Slopes are in units a year, over the whole period."
        table = Table(
            "moved", "Slopes and levels", moved, caption, labelled(moved, record), most_rows=MOST_ROWS
        )
        blocks.append(Section("Then and now", [table], appendix=True))
    return blocks
