"""The end of a review: its data, methods and provenance."""

import pandas as pd

from ecots.phrases import counted
from ecots.reports.provenance import provenance_table
from ecots.results.document import Block, Bullets, Paragraph, Section
from ecots.results.table import Table
from ecots.reviews import tables
from ecots.reviews.stored import ReviewRecord

_MOST_NOTES = 40
MOST_ROWS = 60


def closing_sections(record: ReviewRecord, suspects: pd.DataFrame) -> list[Section]:
    """Coverage and exclusions, methods, and provenance."""
    notes = list(record.notes[:_MOST_NOTES])
    if len(record.notes) > _MOST_NOTES:
        notes.append(
            f"The workbook and results.json hold {counted(len(record.notes) - _MOST_NOTES, 'more note')}."
        )
    data: list[Block] = []
    if len(coverage := tables.coverage(record)):
        data.append(_coverage_table(coverage, record))
    if len(suspects):
        # A laboratory's many small negative results must not bury the one that matters.
        shown = suspects.sort_values("value", key=abs, ascending=False, kind="stable")
        data.append(Table("suspects", "Suspect values, which were used", suspects, "", shown, most_rows=12))
    settings = provenance_table({**record.provenance, "settings": _grouped(record)})
    return [
        Section("Data coverage and exclusions", [*data, Bullets(notes, "notes")], appendix=True),
        Section("Methods", [Paragraph(text) for text in record.methods], appendix=True),
        Section("Provenance", [settings], appendix=True),
    ]


def labelled(table: pd.DataFrame, record: ReviewRecord) -> pd.DataFrame:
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
    if len(coverage) > MOST_ROWS:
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
        labelled(shown.round(), record),
        most_rows=MOST_ROWS,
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
        head: "; ".join(items) if len(items) <= MOST_ROWS else f"{len(items):,} settings: see results.json"
        for head, items in groups.items()
    }
