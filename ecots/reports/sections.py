"""Any result as the parts of a document."""

from collections.abc import Sequence

from ecots.reports.document import Block, Bullets, Document, Paragraph, Picture, Section, Table
from ecots.results.chart import Chart
from ecots.results.result import Result


def pictures(charts: Sequence[Chart]) -> list[Block]:
    return [Picture(chart) for chart in charts]


def tables(result: Result) -> list[Block]:
    """A result's tables; a very long one shows only its first rows on the page."""
    return [
        Table(title, table, most_rows=40 if len(table) <= 40 else 10)
        for title, table in result.tables().items()
        if len(table)
    ]


def result_document(result: Result) -> Document:
    sections = [
        Section("Findings", [Bullets(result.findings(), "findings"), Bullets(result.notes, "notes")]),
        Section("Figures", pictures(result.charts())),
        Section("Tables", tables(result)),
        Section("Methods", [Paragraph(text) for text in result.methods()]),
    ]
    return Document(result.title, "", [section for section in sections if section.blocks])
