"""The files of a review."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from ecots.reports.exports import csv_file
from ecots.reports.folder import write_folder
from ecots.reports.html import html_page
from ecots.reports.provenance import provenance_table
from ecots.results.document import Document, Section, safe_names
from ecots.results.table import Table
from ecots.reviews import tables
from ecots.reviews.drivers import DriverResult
from ecots.reviews.front_page import closing_sections, opening_sections
from ecots.reviews.jobs import UNNAMED_SITE
from ecots.reviews.result import Review
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.site_pages import Kinds, series_section, site_table, study_section
from ecots.reviews.stored import FILE_NAME, results_file
from ecots.reviews.workers import Workers

FORMATS = ("html", "word", "excel", "csv")
# Beyond this, each site gets its own files and the front page links to them.
MOST_SERIES_ON_ONE_PAGE = 60

Files = list[tuple[str, bytes]]


def write_review(review: Review, folder: Path, formats: Collection[str], workers: Workers) -> None:
    """Write results.json and the chosen formats. The folder changes only once every file is ready."""
    write_folder(folder, _files(review, formats, workers))


def _files(review: Review, formats: Collection[str], workers: Workers) -> Iterator[tuple[str, bytes]]:
    yield FILE_NAME, results_file(review.record)
    # The tables take longest, so they start first.
    tasks: list[Callable[[], Files]] = []
    if "excel" in formats or "csv" in formats:
        tasks.append(partial(_table_files, review, formats))
    if _kinds(formats):
        sites: dict[str, list[ReviewedSeries]] = {}
        for series in review.series:
            sites.setdefault(series.record.site, []).append(series)
        is_large = len(review.series) > MOST_SERIES_ON_ONE_PAGE and len(sites) > 1
        tasks += (
            _linked_pages(review, sites, formats) if is_large else _one_page(review, sites, formats, workers)
        )
    for files in workers.run("Writing the report", tasks):
        yield from files


def _kinds(formats: Collection[str]) -> Kinds:
    svg: Kinds = ["svg"] if "html" in formats else []
    return [*svg, "png"] if "word" in formats else svg


def _subtitle(review: Review) -> str:
    return f"Data to the end of {review.record.year}"


def _one_page(
    review: Review, sites: dict[str, list[ReviewedSeries]], formats: Collection[str], workers: Workers
) -> list[Callable[[], Files]]:
    kinds = _kinds(formats)
    labels = {site: at_site[0].record.site_label for site, at_site in sites.items()}
    drawing = [partial(series_section, series, kinds) for series in review.series]
    for study in review.studies:
        place = f" at {labels[study.record.site]}" if len(sites) > 1 else ""
        drawing.append(partial(study_section, study, place, kinds))
    drawn = iter(list(workers.run("Drawing figures", drawing)))

    # The page numbers its top-level sections from one, and the sites follow the opening ones.
    first = len(opening_sections(review, {})) + 1
    sections = opening_sections(review, {site: f"#part-{place}" for place, site in enumerate(sites, first)})
    for site, at_site in sites.items():
        heading = "Results by variable" if labels[site] == UNNAMED_SITE else labels[site]
        sections.append(
            Section(heading, [site_table(at_site), *(next(drawn) for _ in at_site)], new_page=True)
        )
    if review.studies:
        sections.append(Section("Drivers", list(drawn), new_page=True))
    document = Document(review.title, _subtitle(review), [], sections + closing_sections(review))
    return [partial(_page_files, "report", document, [each]) for each in ("word", "html") if each in formats]


def _linked_pages(
    review: Review, sites: dict[str, list[ReviewedSeries]], formats: Collection[str]
) -> list[Callable[[], Files]]:
    names = {site: f"sites/{name}" for site, name in zip(sites, safe_names(list(sites)), strict=True)}
    sections = opening_sections(review, {site: f"{name}.html" for site, name in names.items()})
    subtitle = f'{_subtitle(review)}. Each site has its own report in the folder "sites".'
    front = Document(review.title, subtitle, [], sections + closing_sections(review))
    tasks: list[Callable[[], Files]] = [partial(_page_files, "report", front, formats)]
    for site, at_site in sites.items():
        studies = [study for study in review.studies if study.record.site == site]
        tasks.append(partial(_site_files, names[site], review.title, at_site, studies, formats))
    return tasks


def _site_files(
    name: str,
    title: str,
    at_site: Sequence[ReviewedSeries],
    studies: Sequence[DriverResult],
    formats: Collection[str],
) -> Files:
    kinds = _kinds(formats)
    sections = [Section("At a glance", [site_table(at_site)])]
    sections += [series_section(series, kinds) for series in at_site]
    sections += [study_section(study, "", kinds) for study in studies]
    return _page_files(
        name, Document(at_site[0].record.site_label, title, [], sections, "../report.html"), formats
    )


def _page_files(name: str, document: Document, formats: Collection[str]) -> Files:
    files = [(f"{name}.html", html_page(document))] if "html" in formats else []
    if "word" in formats:
        from ecots.reports.word import word_file

        files.append((f"{name}.docx", word_file(document)))
    return files


def _table_files(review: Review, formats: Collection[str]) -> Files:
    record = review.record
    sheets = {"Findings": pd.DataFrame({"finding": record.findings}), **tables.answer_tables(record)}
    sheets |= tables.plotted_tables(review.series)
    for number, study in enumerate(review.studies, start=1):
        named = [(table.title, table.data) for table in study.tables]
        named += [(f"{chart.title} (figure)", chart.table) for chart in study.charts]
        for title, table in named:
            sheets[f"Drivers {number} {title}"] = table.assign(
                site=study.record.site, response=study.record.response
            )
    sheets |= {title: table for title, table in review.exclusions.items() if len(table)}
    sheets["Notes"] = pd.DataFrame({"note": record.notes})
    sheets["Provenance"] = provenance_table(record.provenance).data
    files = []
    if "csv" in formats:
        names = safe_names(list(sheets))
        files += [
            (f"tables/{name}.csv", csv_file(table))
            for name, table in zip(names, sheets.values(), strict=True)
        ]
    if "excel" in formats:
        from ecots.reports.excel import excel_file

        files.append(
            ("report.xlsx", excel_file(review.title, [Table("", *sheet) for sheet in sheets.items()]))
        )
    return files
