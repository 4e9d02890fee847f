"""Charts as matplotlib figures and image files. Importing this module loads matplotlib."""

import io
from collections.abc import Sequence
from textwrap import fill
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator

from ecots.results.chart import MARGIN, PANEL_WIDTH, Chart, ImageKind
from ecots.results.style import fallback_families, house_style
from ecots.results.ticks import log_ticks, text_width, tick_labels

_RIGHT, _TOP, _BOTTOM = 0.25, 0.35, 0.55
# Inches: a further line of a title or label, and the least room for the data on a phone.
_LINE, _LEAST_AXES = 0.15, 2.6


class _StyledFigure(Figure):
    """A figure that keeps its style whenever it is drawn: matplotlib reads many settings only then."""

    def draw(self, renderer: RendererBase) -> None:
        with house_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with house_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows this, without going through pyplot."""
        return _save(self, "png")


def _in_rows(charts: Sequence[Chart]) -> list[list[Chart]]:
    rows: list[list[Chart]] = []
    for chart in charts:
        if rows and len(rows[-1]) == 1 and not rows[-1][0].wide and not chart.wide:
            rows[-1].append(chart)
        else:
            rows.append([chart])
    return rows


def figure_of(charts: Sequence[Chart], *, for_phone: bool = False) -> Figure:
    """The charts on one figure, two to a row. Margins are fixed: solving for them doubles the time."""
    rows, first = _in_rows(charts), charts[0]
    width = PANEL_WIDTH * (2 if len(charts) > 1 or first.wide else 1)
    width = max(PANEL_WIDTH, first.left + _LEAST_AXES) if for_phone else width
    spans = {chart: width if chart.wide else PANEL_WIDTH for chart in charts}
    titles = {chart: _wrapped(chart.title, spans[chart] * 12.5) for chart in charts}
    x_labels = {chart: _wrapped(chart.x_label, (spans[chart] - chart.left) * 15) for chart in charts}
    above = [_LINE * max(titles[chart].count("\n") for chart in row) for row in rows]
    below = [_LINE * max(x_labels[chart].count("\n") for chart in row) for row in rows]
    heights = [max(chart.height for chart in row) for row in rows]
    top = height = sum(heights) + sum(above) + sum(below)
    with house_style():
        figure = _StyledFigure(figsize=(width, height))
        for row, own, over, under in zip(rows, heights, above, below, strict=True):
            bottom = top - over - own - under
            for place, chart in enumerate(row):
                start = place * PANEL_WIDTH
                cell = figure.add_gridspec(
                    left=(start + chart.left) / width,
                    right=(start + spans[chart] - _RIGHT) / width,
                    bottom=(bottom + _BOTTOM + under) / height,
                    top=(top - _TOP - over) / height,
                )
                axes = figure.add_subplot(cell[0], projection=chart.projection)
                corner = (start + 0.1) / width, (top - 0.1) / height
                figure.text(*corner, titles[chart], weight="bold", size=9, va="top")
                axes.set_xlabel(x_labels[chart])
                axes.set_ylabel(_wrapped(chart.y_label, (own - _TOP) * 14.5))
                axes.set_title("", y=1)  # a fixed position skips a costly search for one
                chart.draw(axes, chart.table)
                _finish(axes, width)
            top = bottom
        if fallback_families("".join(map(_letters, charts))):
            _use_fallback_fonts(figure)
    return figure


def _finish(axes: Axes, figure_width: float) -> None:
    """Plain numbers on log axes, and room for whatever is written in the margin."""
    for axis in axes.xaxis, axes.yaxis:
        if axis.get_scale() == "log":
            axis.set_minor_locator(NullLocator())
            if isinstance(axis.get_major_locator(), LogLocator):
                ticks = log_ticks(*sorted(axis.get_view_interval()))
                axis.set_ticks(ticks, tick_labels(ticks, log=True))
    if beside := [text_width(text.get_text(), 7.5) for text in axes.texts if text.get_gid() == MARGIN]:
        left, bottom, width, height = axes.get_position().bounds
        axes.set_position((left, bottom, width - max(max(beside) / 72 - _RIGHT, 0) / figure_width, height))


def _wrapped(text: str, letters: float) -> str:
    return fill(text, int(letters), max_lines=3, placeholder=" …") if len(text) > letters else text


def _letters(chart: Chart) -> str:
    """The characters that a chart may show: those of its labels, its table and its drawing's settings."""
    texts = [chart.title, chart.x_label, chart.y_label, str(getattr(chart.draw, "keywords", ""))]
    for name, column in chart.table.items():
        texts += [str(name), *(map(str, column.tolist()) if column.dtype.kind == "O" else ())]
    return "".join(set("".join(texts)))


def _use_fallback_fonts(figure: Figure) -> None:
    """Give each text that the usual font cannot show the installed fonts that can."""
    for text in figure.findobj(Text):
        if families := fallback_families(text.get_text()):
            text.set(fontfamily=["sans-serif", *families], fontweight="normal")


def _save(figure: Figure, kind: Literal["svg", "png"]) -> bytes:
    buffer = io.BytesIO()
    unstamped = dict.fromkeys(("Date", "Creator") if kind == "svg" else ("Software",))
    figure.savefig(buffer, format=kind, dpi=150, metadata=unstamped)
    return buffer.getvalue()


def images_of(charts: Sequence[Chart], kinds: Sequence[ImageKind]) -> dict[str, bytes]:
    """One figure of the charts, as the bytes of an image file of each kind."""
    figure = figure_of(charts)
    return {
        kind: _save(figure_of(charts, for_phone=True), "svg") if kind == "phone" else _save(figure, kind)
        for kind in kinds
    }
