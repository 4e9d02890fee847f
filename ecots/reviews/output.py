"""The files of a review."""

import gc
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd

from ecots.reports.exports import csv_file
from ecots.reports.folder import RESULTS_FILE, write_folder
from ecots.reports.provenance import provenance_table
from ecots.reports.write import SUFFIXES, announce_kept, page_file, workbook_file
from ecots.results.document import Document, Section, plotted_table, safe_names
from ecots.results.notes import doubts
from ecots.results.table import Table
from ecots.reviews import tables
from ecots.reviews.jobs import Job
from ecots.reviews.pages import appendix, front, sites
from ecots.reviews.pages.classes import Classed
from ecots.reviews.pages.standing import SiteStanding, by_site, grouped
from ecots.reviews.result import Review
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import ReviewRecord, map_file, results_file
from ecots.reviews.studies import StudyResult
from ecots.reviews.workers import Workers

# Beyond this, each site gets its own files and the front page links to them.
MOST_SERIES_ON_ONE_PAGE = 60
# Beyond this, the Word file has only the gist of each site.
_MOST_SERIES_IN_FULL = 8
# Beyond this, the tables are written here one file at a time, since a worker would hold them all, and a copy.
_MOST_SERIES_SENT = 1500

File = tuple[str, bytes]
Files = list[File]


def _exceeds(series: Sequence[Job | ReviewedSeries], most: int) -> bool:
    """Whether there are several sites, and more series with trends than that."""
    return sum(each.plan.trends for each in series) > most and len({each.record.site for each in series}) > 1


def drawn_at_once(jobs: Sequence[Job], pages: Sequence[str]) -> list[str]:
    """The formats that show every figure, which are best drawn as each series is analysed.

    The figures of a large review are drawn with each site's own report, and so are never all held at once.
    """
    if _exceeds(jobs, MOST_SERIES_ON_ONE_PAGE):
        return []
    return [kind for kind in pages if kind != "word" or not _exceeds(jobs, _MOST_SERIES_IN_FULL)]


def write_review(review: Review, folder: Path, formats: Collection[str], workers: Workers) -> None:
    """Write results.json and the chosen formats. The folder changes only once every file is ready."""
    announce_kept(write_folder(folder, _files(review, formats, workers)))


def _files(review: Review, formats: Collection[str], workers: Workers) -> Iterator[File]:
    # The tables take longest, so they start first.
    tasks: list[Callable[[], Files]] = [
        partial(_listed, _table_files, review, formats),
        partial(_listed, _stored, review.record),
    ]
    if len(review.series) > _MOST_SERIES_SENT:
        gc.collect()  # the records of the data are tied in cycles
        yield from chain(_stored(review.record), _table_files(review, formats))
        tasks = []
    if pages := [kind for kind in ("word", "html") if kind in formats]:
        if _exceeds(review.series, MOST_SERIES_ON_ONE_PAGE):
            tasks += _linked_pages(review, pages)
        else:
            first, is_long = review.first_page(), _exceeds(review.series, _MOST_SERIES_IN_FULL)
            for kind in pages:
                document = Document.of(first, review.sections(brief=is_long and kind == "word"))
                tasks.append(partial(_page_files, "report", document, [kind]))
    for files in workers.run("Writing the report", tasks):
        yield from files


def _listed(files: Callable[..., Iterator[File]], *arguments: object) -> Files:
    return list(files(*arguments))


def _stored(record: ReviewRecord) -> Iterator[File]:
    yield RESULTS_FILE, results_file(record)
    if places := map_file(record):
        yield "sites.geojson", places


def _linked_pages(review: Review, pages: Sequence[str]) -> list[Callable[[], Files]]:
    places = by_site(review.standings)
    names = [f"sites/{name}" for name in safe_names([place.site for place in places])]
    links = {place.site: f"{name}.html" for place, name in zip(places, names, strict=True)}
    sections = [
        *front.opening_sections(review.record, review.standings, links),
        review.regional_section(),
        *appendix.closing_sections(review.record, review.exclusions["Suspect values"]),
    ]
    first = front.first_page(review.record, review.series, review.standings, links)
    period = f'{first.period} · Each site has its own report in the folder "sites"'
    document = Document.of(replace(first, period=period), sections)
    tasks: list[Callable[[], Files]] = [partial(_page_files, "report", document, pages)]
    flagged, studied = doubts(review.notes, 0), grouped(review.studies, lambda each: each.record.site)
    bare = replace(
        review.record, series=(), sites=(), changes=(), movements=(), drivers=(), notes=(), provenance={}
    )
    for place, name, own in zip(places, names, review.record.sites, strict=True):
        parts = (
            review.by_site[place.site],
            studied.get(place.site, []),
            Classed(replace(bare, sites=(own,)), place.series),
        )
        tasks.append(partial(_site_files, name, review.title, place, *parts, pages, flagged))
    return tasks


def _site_files(
    name: str,
    title: str,
    place: SiteStanding,
    at_site: Sequence[ReviewedSeries],
    studies: Sequence[StudyResult],
    classed: Classed,
    pages: Sequence[str],
    flagged: Sequence[str],
) -> Files:
    # The last site's Word file and images are tied in cycles, which could wait hundreds of sites for a sweep.
    gc.collect(1)
    # A chart keeps its images, so copies are drawn.
    at_site = [replace(each, made=[replace(chart) for chart in each.made]) for each in at_site]
    first = sites.site_first_page(place, at_site, studies, title, classed)
    sections = [
        Section("Each variable", sites.site_blocks(at_site, folded=False)),
        Section("Further studies", [sites.study_section(study, first.findings) for study in studies]),
    ]
    first = replace(first, cautions=[*flagged, *first.cautions])
    return _page_files(name, Document.of(first, sections, "../report.html"), pages)


def _page_files(name: str, document: Document, pages: Sequence[str]) -> Files:
    return [(name + SUFFIXES[kind], page_file(document, kind)) for kind in pages]


def _sheets(review: Review) -> list[Table]:
    record = review.record
    named = {"Findings": pd.DataFrame({"finding": record.findings}), **review.all_tables()}
    sheets = [Table("", title, table, tables.ABOUT.get(title, "")) for title, table in named.items()]
    for number, study in enumerate(review.studies, start=1):
        about = {"site": study.record.site, "response": study.record.response}
        for table in (*study.tables, *map(plotted_table, [*study.charts, *study.more_charts])):
            title, caption = f"Drivers {number} {table.title}", f"{study.heading} {table.caption}"
            sheets.append(Table("", title, table.data.assign(**about), caption, units=table.units))
    sheets += [Table("", title, table) for title, table in review.exclusions.items() if len(table)]
    last = {
        "Notes": pd.DataFrame({"note": record.notes}),
        "Provenance": provenance_table(record.provenance).data,
    }
    return sheets + [Table("", title, table) for title, table in last.items()]


def _table_files(review: Review, formats: Collection[str]) -> Iterator[File]:
    sheets = _sheets(review) if {"excel", "csv"} & {*formats} else []
    if "excel" in formats:
        yield "report.xlsx", workbook_file(review.title, sheets)
    if "csv" in formats:
        for name, sheet in zip(safe_names([each.title for each in sheets]), sheets, strict=True):
            yield f"tables/{name}.csv", csv_file(sheet.data)
