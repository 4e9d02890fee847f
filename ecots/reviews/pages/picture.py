"""One picture of every site by every variable."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ecots.results.chart import BLUE, GREY, INK, ORANGE, PALE, PANEL_WIDTH, VERMILION, Chart
from ecots.results.ticks import text_width
from ecots.reviews.pages.standing import IMPROVING, WORSENING, SiteStanding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Shapes alone tell the verdicts apart, so that the picture reads in grey.
_MARKS: dict[str, tuple[str, str, float]] = {
    WORSENING: ("X", VERMILION, 0.68),
    IMPROVING: ("o", BLUE, 0.56),
    "rising": ("^", INK, 0.5),
    "falling": ("v", INK, 0.5),
    "stable": ("s", GREY, 0.4),
    "no clear trend": ("o", GREY, 0.2),
    "too little data": ("_", GREY, 0.4),
    "failed": ("|", INK, 0.6),
}
# In points: a row, a cell at its narrowest, the longest name of a site or a variable, and the most for rows.
_ROW, _CELL, _NAME, _TALLEST = 9.5, 11.0, 95.0, 560.0
_FONT, _MOST_VARIABLES, _ROWS_WANTED = 7.5, 30, 12


def sites_picture(sites: Sequence[SiteStanding], variables: Sequence[str]) -> Chart:
    """`variables` are labels. The sites run down one block of columns after another, in the order given."""
    table = pd.DataFrame(
        {
            "rank": rank,
            "site": site.label,
            "variable": each.record.label,
            "trend": each.course,
            "class": each.record.answers.status.class_name or "",
            "poor_class": each.is_poor,
        }
        for rank, site in enumerate(sites, start=1)
        for each in site.series
    )
    caption = "Long-term trends, with the sites most in need of attention first."
    caption += " A gap has no results." * (len(table) < len(sites) * len(variables))
    if len(variables) > _MOST_VARIABLES:
        caption += f" These are the first {_MOST_VARIABLES} variables."

    def chart(inches: float) -> Chart:
        shown, width = variables[:_MOST_VARIABLES], 72 * inches - 21
        name = min(max(text_width(site.label, _FONT) for site in sites), _NAME) + 14
        blocks = min(max(int(width / (name + _CELL * len(shown))), 1), math.ceil(len(sites) / _ROWS_WANTED))
        if _ROW * len(sites) / blocks > _TALLEST * 2 * PANEL_WIDTH / inches:  # too many to name
            name, blocks = 8, max(int(width / (8 + 4 * len(shown))), 1)
        rows, cell = math.ceil(len(sites) / blocks), (width / blocks - name) / len(shown)
        row = min(_ROW if name == 8 or rows > _ROWS_WANTED else 1.4 * _ROW, 2 * _TALLEST / rows, max(cell, 4))
        words = max(text_width(word, _FONT) for label in shown for word in label.split() or [""])
        is_level = words + 4 < cell and max(len(label.split()) for label in shown) <= 3
        head = 32 if is_level else min(max(text_width(label, _FONT) for label in shown), _NAME) + 6
        layout: dict[str, Any] = {
            "rows": rows,
            "row": row,
            "name": name,
            "cell": cell,
            "head": head,
            "is_level": is_level,
        }
        draw = partial(_draw, variables=shown, width=width, **layout)
        height = (rows * row + head + 58) / 72
        return Chart(
            "sites",
            "Every site and variable",
            table,
            draw,
            caption=caption,
            wide=True,
            height=height,
            left=0.1,
        )

    return replace(chart(2 * PANEL_WIDTH), for_phone=chart(PANEL_WIDTH))


def _fitted(text: str) -> str:
    """Names that are too long lose their middle, since sites often differ only at the end."""
    letters = int(len(text) * _NAME / max(text_width(text, _FONT), 1))
    return text if letters >= len(text) else f"{text[: letters - 6]}…{text[-5:]}"


def _draw(
    axes: "Axes",
    table: pd.DataFrame,
    *,
    variables: Sequence[str],
    width: float,
    rows: int,
    row: float,
    name: float,
    cell: float,
    head: float,
    is_level: bool,
) -> None:
    table = table[table["variable"].isin(variables)]
    span = name + cell * len(variables)
    block, line = np.divmod(table["rank"].to_numpy() - 1, rows)
    column = table["variable"].map({label: place for place, label in enumerate(variables)}).to_numpy(float)
    x, y = block * span + name + (column + 0.5) * cell, -(line + 0.5) * row
    first = ~table["rank"].duplicated().to_numpy()
    starts = block[first] * span + name
    axes.hlines(y[first] - row / 2, starts, starts + span - name, color=PALE, linewidth=0.5)
    for start, height, label in (
        zip(starts, y[first], table["site"][first], strict=True) if row >= _ROW and name > 8 else ()
    ):
        axes.text(start - 3, height, _fitted(label), size=_FONT, ha="right", va="center")
    for start in np.unique(starts) if cell >= _FONT else ():
        for place, label in enumerate(variables):
            text = label.replace(" ", "\n") if is_level else _fitted(label)
            turned: dict[str, Any] = {"rotation": 0 if is_level else 90}
            axes.text(start + (place + 0.5) * cell, 3, text, size=_FONT, ha="center", va="bottom", **turned)
    for trend, (marker, colour, size) in _MARKS.items():
        if (chosen := (table["trend"] == trend).to_numpy()).any():
            style: dict[str, Any] = {
                "markersize": size * min(row, cell),
                "markeredgewidth": 0.8 * (marker in "_|"),
            }
            axes.plot(x[chosen], y[chosen], marker, color=colour, label=trend.capitalize(), **style)
    if (poor := table["poor_class"].to_numpy()).any():
        shade: dict[str, Any] = {"color": ORANGE, "alpha": 0.4, "linewidth": 0, "label": "In a poor class"}
        axes.bar(x[poor], row - 1, cell - 1, y[poor] - row / 2 + 0.5, **shade)
    axes.set(xlim=(0, width), ylim=(-rows * row - 1, head))
    axes.set_axis_off()
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.97), ncols=9, handletextpad=0.1, columnspacing=0.8)
