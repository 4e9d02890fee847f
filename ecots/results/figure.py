"""Charts as matplotlib figures and image files. Importing this module loads matplotlib."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from textwrap import shorten
from threading import RLock
from typing import Any, Literal

from matplotlib import rc_context, rcParams, rcParamsDefault
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from ecots.results.chart import GREY, INK, PALE, Chart

PANEL_WIDTH = 4.2
_RIGHT, _TOP, _BOTTOM = 0.25, 0.35, 0.55
# These say where figures are shown, and not how they look.
_NOT_STYLE = ("backend", "interactive", "toolbar", "webagg.", "savefig.directory")
_STYLE: Any = {name: rcParamsDefault[name] for name in rcParamsDefault if not name.startswith(_NOT_STYLE)} | {
    "text.parse_math": False,  # a site called $x$ stays text
    "text.usetex": False,
    "font.size": 8.5,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": PALE,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",
    "svg.hashsalt": "ecots",  # the same chart gives the same bytes
}
# matplotlib's settings belong to the whole process, so one thread at a time may hold them.
_SETTINGS = RLock()


@contextmanager
def _house_style() -> Iterator[None]:
    with _SETTINGS:
        changes = {name: value for name, value in _STYLE.items() if rcParams[name] != value}
        if not changes:
            yield
            return
        with rc_context(changes), warnings.catch_warnings():
            # A name in a script that the font lacks is still right in SVG, and in the caption beside a PNG.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            yield


class _StyledFigure(Figure):
    """A figure that keeps its style whenever it is drawn: matplotlib reads many settings only then."""

    def draw(self, renderer: RendererBase) -> None:
        with _house_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _house_style():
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


def figure_of(charts: Sequence[Chart]) -> Figure:
    """The charts on one figure, two to a row. Margins are fixed: solving for them doubles the time."""
    rows = _in_rows(charts)
    width = PANEL_WIDTH * (2 if len(charts) > 1 or charts[0].wide else 1)
    top = height = sum(max(chart.height for chart in row) for row in rows)
    with _house_style():
        figure = _StyledFigure(figsize=(width, height))
        for row in rows:
            bottom = top - max(chart.height for chart in row)
            for place, chart in enumerate(row):
                start, span = place * PANEL_WIDTH, PANEL_WIDTH * (1 + chart.wide)
                cell = figure.add_gridspec(
                    left=(start + chart.left) / width,
                    right=(start + span - _RIGHT) / width,
                    bottom=(bottom + _BOTTOM) / height,
                    top=(top - _TOP) / height,
                )
                axes = figure.add_subplot(cell[0], projection=chart.projection)
                title = shorten(chart.title, int(span * 12.5), placeholder=" …")
                figure.text((start + 0.1) / width, (top - 0.21) / height, title, weight="bold", size=9)
                axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
                axes.set_title("", y=1)  # a fixed position skips a costly search for one
                chart.draw(axes, chart.table)
            top = bottom
    return figure


def _save(figure: Figure, kind: Literal["svg", "png"]) -> bytes:
    buffer = io.BytesIO()
    unstamped = dict.fromkeys(("Date", "Creator") if kind == "svg" else ("Software",))
    figure.savefig(buffer, format=kind, dpi=150, metadata=unstamped)
    return buffer.getvalue()


def images_of(charts: Sequence[Chart], kinds: Sequence[Literal["svg", "png"]]) -> dict[str, bytes]:
    """One figure of the charts, as the bytes of an image file of each kind."""
    figure = figure_of(charts)
    return {kind: _save(figure, kind) for kind in kinds}


def render(chart: Chart, kinds: Sequence[Literal["svg", "png"]]) -> None:
    """Fill `chart.images` with an image file of each kind that it lacks."""
    if missing := [kind for kind in kinds if kind not in chart.images]:
        chart.images.update(images_of([chart], missing))


def image(chart: Chart, kind: Literal["svg", "png"]) -> bytes:
    render(chart, [kind])
    return chart.images[kind]
