"""The parts of a review that are about all its sites."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ecots.phrases import counted
from ecots.reports.provenance import provenance_table
from ecots.results.document import Block, Bullets, Paragraph, Section
from ecots.results.table import Cell, Table, Tone
from ecots.reviews import tables
from ecots.reviews.findings import has_lapsed, improvement
from ecots.reviews.result import Review
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import ReviewRecord

_MOST_NOTES, _MOST_ROWS = 40, 60
_IN_FULL = "The workbook and the CSV files hold every row."
_VARIABLES_A_TABLE = 7
_TRENDS = {
    "rising": "▲ rising",
    "falling": "▼ falling",
    "stable": "■ stable",
    "no clear trend": "○ no clear trend",
    "too little data": "· too little data",
}
_KEY = (
    "Each cell gives the long-term trend, marked better (blue) or worse (orange) where the variable has a "
    "better direction; then ◆ if the year was unusual against the baseline; then the class, if any."
)


def opening_sections(review: Review, links: Mapping[str, str]) -> list[Section]:
    """Findings, the site-by-variable table, failures and changes."""
    record = review.record
    glance: list[Block] = [*overview_tables(review.series, links)]
    if len(review.failures):
        glance.append(
            Table("failures", "Failed analyses", review.failures, shown=_labelled(review.failures, record))
        )
    sections = [Section("Findings", [Bullets(record.findings, "findings")]), Section("At a glance", glance)]
    if record.previous_year is not None:
        changes = tables.changes(record)
        listed = Table(
            "changes",
            "Changes",
            changes,
            "A verdict can change because a test has crossed its threshold, with little change in the water.",
            shown=_labelled(changes.rename(columns={"kind": "change"}), record),
        )
        nothing = Paragraph("No verdict has changed, nor any setting or earlier value.")
        since: list[Block] = [listed if len(changes) else nothing]
        if 0 < len(moved := tables.movements(record)) <= _MOST_ROWS:
            caption = "Slopes are in units a year, over the whole period."
            since.append(
                Table("moved", "Then and now", moved, caption, _labelled(moved, record), most_rows=_MOST_ROWS)
            )
        sections.append(Section(f"Since the {record.previous_year} review", since))
    return sections


def closing_sections(review: Review) -> list[Section]:
    """Coverage and exclusions, methods, and provenance."""
    record = review.record
    notes = list(record.notes[:_MOST_NOTES])
    if len(record.notes) > _MOST_NOTES:
        notes.append(
            f"The workbook and results.json hold {counted(len(record.notes) - _MOST_NOTES, 'more note')}."
        )
    data: list[Block] = [Bullets(notes, "notes")]
    if len(coverage := tables.coverage(record)):
        data.insert(0, _coverage_table(coverage, record))
    return [
        Section("Data coverage and exclusions", data, new_page=True),
        Section("Methods", [Paragraph(text) for text in record.methods]),
        Section("Provenance", [provenance_table({**record.provenance, "settings": _grouped(record)})]),
    ]


def _labelled(table: pd.DataFrame, record: ReviewRecord) -> pd.DataFrame:
    """The table with labels for keys, and headings for a page."""
    labels = {
        "site": {series.site: series.site_label for series in record.series},
        "variable": {series.variable: series.label for series in record.series},
    }
    named = {
        key: [names.get(cell, cell) for cell in table[key]] for key, names in labels.items() if key in table
    }
    return table.assign(**named).rename(columns=lambda name: name.replace("_", " ").capitalize())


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
        caption = f"Totals over sites. {_IN_FULL}"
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
        if head in ("variables", "data", "comparisons", "window_searches", "method_changes"):
            name, _, rest = rest.partition(".")
            head += f".{name}"
        groups.setdefault(head, []).append(f"{rest} = {value}" if rest else str(value))
    return {
        head: "; ".join(items) if len(items) <= _MOST_ROWS else f"{len(items):,} settings: see results.json"
        for head, items in groups.items()
    }


def overview_tables(everything: Sequence[ReviewedSeries], links: Mapping[str, str]) -> list[Table]:
    """A row for each site, linked to its page if it has one; several tables if the variables are many."""
    sites = {series.record.site: series.record.site_label for series in everything}
    variables = {series.record.variable: series.record.label for series in everything}
    by_place = {(series.record.site, series.record.variable): series for series in everything}
    corner = "Site " if "Site" in variables.values() else "Site"
    count = -(-len(variables) // _VARIABLES_A_TABLE)
    width = -(-len(variables) // count)
    tables = []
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
            caption=_KEY if part == count - 1 else "",
            tones=tones,
            links={(row, corner): links[site] for row, site in enumerate(rows) if site in links},
            most_rows=len(rows),
        )
        tables.append(table)
    return tables


def _cell(series: ReviewedSeries | None) -> tuple[str, Tone | None]:
    if series is None:
        return "not measured", "muted"
    if series.record.error:
        return "× failed", "notable"
    answers, better = series.record.answers, improvement(series)
    lines = [_TRENDS[answers.trend.direction] + {None: "", True: ", better", False: ", worse"}[better]]
    if has_lapsed(series):
        lines.append(f"up to {answers.trend.last_year}")
    if answers.year.baseline.verdict in ("high", "low"):
        lines.append(f"◆ {series.plan.year} {answers.year.baseline.verdict}")
    if answers.status.class_name:
        lines.append(f"Class: {answers.status.class_name}")
    tone: Tone | None = "muted" if answers.trend.reason else None
    return "\n".join(lines), tone if better is None else "good" if better else "bad"
