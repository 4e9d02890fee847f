"""The site-by-variable table, in symbols and words as well as colour."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ecots.results.table import Cell, Table, Tone
from ecots.reviews.findings import has_lapsed, improvement
from ecots.reviews.series import Series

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


def overview_tables(everything: Sequence[Series], links: Mapping[str, str]) -> list[Table]:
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


def _cell(series: Series | None) -> tuple[str, Tone | None]:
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
