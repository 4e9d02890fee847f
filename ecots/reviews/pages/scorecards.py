"""Verdicts as signs in tables: one site's variables, or every site's."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ecots.phrases import span
from ecots.results.table import Cell, Table, Tone
from ecots.reviews.pages.standing import (
    IMPROVING,
    RETURNED,
    WORSENING,
    Standing,
)

_VARIABLES_A_TABLE = 7
_SIGNS = {
    "rising": "▲",
    "falling": "▼",
    "stable": "■",
    "no clear trend": "○",
    "too little data": "·",
    RETURNED: "↕",
    "failed": "×",
}
_TONES: dict[str, Tone] = {
    IMPROVING: "good",
    WORSENING: "bad",
    "too little data": "muted",
    "failed": "notable",
}
_KEY = (
    "Each cell gives the long-term trend, with ○ where it could be chance; then ◆ if the year was outside "
    "the usual range. One cell in twenty has a ◆ by chance, so the first page names only "
    "those that stand out."
)
_NO_RESULTS = (
    " “No results” means that the data, as the settings read them, have none up to the year under review."
)


def _trend_words(each: Standing, *, recent: bool = False) -> str:
    """A sign for the verdict, and then the graded words."""
    answers, (grade, way) = each.record.answers, each.graded(recent=recent)
    sign = _SIGNS.get(way) if not grade else _SIGNS[(answers.recent if recent else answers.trend).direction]
    return " ".join(filter(None, [sign, grade, way]))


def scorecard(at_site: Sequence[Standing]) -> Table:
    """One site's verdicts, a row for each variable."""
    first, rows = at_site[0], []
    periods = {
        span(each.status.first_year, each.status.last_year) for each in at_site if each.status.first_year
    }
    now = f"Level {periods.pop()}" if len(periods) == 1 else "Latest level"
    lately = f"Last {first.plan.recent_years} years"
    tones: dict[Cell, Tone] = {}
    for row, each in enumerate(at_site):
        verdicts = {
            "Long term": _trend_words(each)
            + f" (to {each.record.answers.trend.last_year})" * each.has_lapsed,
            lately: _trend_words(each, recent=True),
            str(each.plan.year): "" if each.record.error else each.year.verdict,
        }
        statistic = each.status.statistic * (each.figure_name != each.name)
        level = each.status.written(None, each.record.unit, 2)
        rows.append(
            {
                "Variable": each.record.label,
                now: f"{statistic} {level}".strip() if level else "–",
                "Class": each.status.class_name or "",
                **(verdicts if each.plan.trends else dict.fromkeys(verdicts, "")),
            }
        )
        marks = {"Long term": each.course, lately: each.recent_course, "Class": WORSENING * each.is_poor}
        tones |= {
            (row, column): _TONES[mark]
            for column, mark in marks.items()
            if mark in _TONES and rows[-1][column]
        }
    data = pd.DataFrame(rows)
    return Table(
        "scorecard", "At a glance", data.loc[:, (data != "").any()], tones=tones, most_rows=len(rows)
    )


def overview_tables(everything: Sequence[Standing], links: Mapping[str, str]) -> list[Table]:
    """A row for each site, linked to its page if it has one; several tables if the variables are many."""
    sites = {each.record.site: each.record.site_label for each in everything}
    variables = {each.record.variable: each.record.label for each in everything}
    by_place = {(each.record.site, each.record.variable): each for each in everything}
    corner = "Site " if "Site" in variables.values() else "Site"
    count = -(-len(variables) // _VARIABLES_A_TABLE)
    width = -(-len(variables) // max(count, 1))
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
            "Trend and this year" + (f" ({part + 1} of {count})" if count > 1 else ""),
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
    lines = [_trend_words(each)]
    if each.has_lapsed:
        lines.append(f"up to {answers.trend.last_year}")
    if each.year.verdict in ("high", "low"):
        lines.append(f"◆ {each.plan.year} {each.year.verdict}")
    return "\n".join(lines), _TONES.get(each.course)
