"""A chart's marks reduced to the shapes, words and pixels that every renderer draws, before it has a page.

Places are on the scale on which each axis is evenly spaced, so those on a log axis are logarithms.
"""

from dataclasses import dataclass
from functools import cache
from textwrap import shorten
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecots.results import chart as marks
from ecots.results.chart import GREY, INK, PALE, ROW, Axis, Chart, Mark, Values
from ecots.results.ticks import linear_ticks, tick_labels

Numbers = NDArray[np.float64]
_DASHES = {"-": (), "--": (3.7, 1.6), ":": (1.0, 1.65), "-.": (6.4, 1.6, 1.0, 1.6)}
_SMALL = 7.5
# No estimate is this large, so it stands for infinity and does not stretch an axis.
_UNBOUNDED = 1e14


def _star(points: int, degrees: float, *radii: float) -> Numbers:
    """The corners of a regular polygon, or of a star whose `radii` repeat. It is turned by `degrees`."""
    angles = np.radians(degrees) + np.linspace(0, 2 * np.pi, points * len(radii), endpoint=False)
    return np.transpose(np.tile(radii, points) * [np.sin(angles), np.cos(angles)])


# Each marker's outline, for a size of one. A circle has none.
MARKERS = {name: _star(3, 90 * turns, 0.62) for turns, name in enumerate("^>v<")} | {
    "s": _star(4, 45, 0.7),
    "D": _star(4, 0, 0.7),
    "|": _star(2, 0, 0.5),
    "_": _star(2, 90, 0.5),
    "x": _star(4, 45, 0.7, 0),
    "X": _star(4, 0, 0.25, 0.58, 0.58),
}


@dataclass(frozen=True)
class Shape:
    """Lines or, with a `fill`, polygons, parted by NaN; or a `marker` at each point."""

    x: Any
    y: Any
    stroke: str = ""
    fill: str = ""
    width: float = 0
    dash: str = "-"
    alpha: float = 1
    marker: str = ""
    size: float = 0

    @property
    def dashes(self) -> list[float]:
        return [self.width * length for length in _DASHES[self.dash]]


@dataclass(frozen=True)
class Words:
    """Text. That at an `x` of infinity stands in the margin, to the right of the plot."""

    x: float
    y: float
    text: str
    size: float = 8.5
    colour: str = INK
    ha: str = "left"
    va: str = "center"
    upright: bool = False
    bold: bool = False


class Scale:
    """An axis, and the values that it must have room for. Its `ends` are NaN where those decide."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        self.ends, self.values = self.even(axis.limits), [self.even([*(axis.names or ())])]

    def extent(self) -> tuple[float, float]:
        """The least and the greatest value."""
        values = np.concatenate(self.values)
        values = values[np.isfinite(values)]
        return (values.min(), values.max()) if len(values) else (0.0, 1.0)

    def limits(self) -> Numbers:
        """Those given, or else the range of the values and 5% more at each end."""
        low, high = self.extent()
        is_flat = high - low <= 1e-12 * abs(high)
        room = 0.05 * (high - low) if not is_flat else 1.2 if self.axis.log else 0.055 * abs(high) or 0.055
        own = np.array([low - room, high + room])
        ends = np.where(np.isnan(self.ends), own, self.ends)
        return ends if np.ptp(ends) else own

    def even(self, values: Any, is_area: bool = False) -> Numbers:
        """What a log axis cannot show is left out, though an area then reaches the plot's edge."""
        given = np.array(values, float)
        given[abs(given) > _UNBOUNDED] *= np.inf
        if not self.axis.log:
            return given
        hidden = np.where((given <= 0) & (is_area | np.isinf(given)), -np.inf, np.nan)
        return np.asarray(np.log(given, out=hidden, where=given > 0))

    def natural(self, values: Any) -> Any:
        return np.exp(values) if self.axis.log else values


class Scene:
    """`lines` are those shapes that `Line` marks gave. `pixels` are rows of RGBA that fill the plot."""

    pixels: NDArray[np.uint8] | None = None

    def __init__(self, chart: Chart) -> None:
        self.chart, self.x, self.y = chart, Scale(chart.x), Scale(chart.y)
        self.shapes: list[Shape] = []
        self.lines: list[Shape] = []
        self.words: list[Words] = []
        self.legend: dict[str, list[Shape]] = {}
        # Each column is read once, since pandas takes longer than the drawing.
        self._column = cache(
            lambda name: (
                np.arange(len(chart.table))
                if name == ROW
                else chart.table[name].to_numpy(float, na_value=np.nan)
            )
        )
        for mark in chart.marks:
            self._draw(mark)

    def _draw(self, mark: Mark) -> None:
        def read(*values: Values) -> list[Numbers]:
            """Each of the values as numbers, on the rows that the mark picks."""
            given = (self._column(each) if isinstance(each, str) else each for each in (*values, mark.where))
            *columns, picked = np.broadcast_arrays(*(np.array(each, float, ndmin=1) for each in given))
            return [column[picked > 0] for column in columns]

        def add(x: Numbers, y: Numbers, *, alpha: float = mark.alpha, **style: Any) -> None:
            is_area = "stroke" not in style
            x, y = self.x.even(x, is_area), self.y.even(y, is_area)
            if (known := ~(np.isnan(x) | np.isnan(y))).any():
                self.shapes.append(shape := Shape(x, y, alpha=alpha, **style))
                self.x.values.append(x[known])
                self.y.values.append(y[known])
                if mark.label:
                    self.legend.setdefault(mark.label, []).append(shape)
                if isinstance(mark, marks.Line) and not shape.marker:
                    self.lines.append(shape)

        match mark:
            case marks.Points(colour=colour):
                fill = colour if mark.fill is None else mark.fill
                x, y = read(mark.x, mark.y)
                add(x, y, stroke=colour, fill=fill, width=mark.edge, marker=mark.marker, size=mark.size)
            case marks.Samples():
                limits = (name if name in self.chart.table else np.nan for name in (mark.below, mark.above))
                x, y, below, above = read(mark.x, mark.y, *limits)
                for limit, marker in (below, "v"), (above, "^"):
                    add(x, limit, stroke=GREY, width=0.6, marker=marker, size=3.2)
                    y[np.isfinite(limit)] = np.nan
                add(x, y, stroke=INK, fill=INK, alpha=0.6, marker="o", size=2.4)
            case marks.Line(colour=colour):
                x, y = read(mark.x, mark.y)
                add(*_pieces(mark, x, y), stroke=colour, width=mark.width, dash=mark.dash)
                if mark.marker:
                    add(x, y, stroke=colour, fill=colour, width=0.8, marker=mark.marker, size=mark.size)
            case marks.Band():
                add(*_outlines(*_pieces(mark, *read(mark.x, mark.lower, mark.upper))), fill=mark.colour)
            case marks.Ranges():
                at, *ends = read(mark.at, mark.lower, mark.upper)
                add(*_parted([at, at], ends, mark.across), stroke=mark.colour, width=mark.width)
            case marks.Bars():
                at, end, base, width = read(mark.at, mark.end, mark.base, mark.width)
                left, right = at - width / 2, at + width / 2
                corners = _parted([left, right, right, left], [base, base, end, end], mark.across)
                add(*corners, fill=mark.colour)
            case marks.Rule():
                for given, across in (mark.x, False), (mark.y, True):
                    if given is not None:
                        at, *ends = read(given, -np.inf, np.inf)
                        x, y = _parted([at, at], ends, across)
                        add(x, y, stroke=mark.colour, width=mark.width, dash=mark.dash)
                if mark.name and mark.y is not None:
                    self._draw(marks.Text(np.inf, mark.y, [f" {mark.name}"], size=_SMALL, ha="left"))
            case marks.Text():
                x, y, rows = read(mark.x, mark.y, range(len(mark.texts)))
                style = mark.size, mark.colour, mark.ha, mark.va, mark.upright
                self.words += [
                    Words(across, up, mark.texts[int(row)], *style)
                    for across, up, row in zip(self.x.even(x), self.y.even(y), rows, strict=True)
                    if across > -np.inf and abs(up) < np.inf
                ]
            case marks.Events():
                self._events(mark)
            case marks.Classes():
                self._classes(mark)
            case marks.Cells():
                self._cells(mark)
            case _:
                raise TypeError(f"{mark} is not a kind of mark.")

    def _events(self, events: marks.Events) -> None:
        if not (times := list(events.times.values())):
            return
        self._draw(marks.Rule(times, None, INK, 0.8, "--"))
        (bottom, top), middle = self.y.limits(), self.x.limits().mean()
        rows, row = min(len(times), 3), 0.1 * (top - bottom)
        self.y.ends[:] = bottom, top + rows * row
        for place, (time, name) in enumerate(sorted(zip(times, events.times, strict=True))):
            height, text = top + (rows - 0.5 - place % rows) * row, f" {shorten(name, 30, placeholder='…')} "
            self.words.append(Words(time, height, text, _SMALL, ha="left" if time < middle else "right"))

    def _classes(self, classes: marks.Classes) -> None:
        levels = [limit for limit in classes.limits if limit > 0 or not self.y.axis.log]
        if not levels:
            return
        inner, (bottom, top), in_front = self.y.even(levels), self.y.limits(), self.shapes
        room = 0.09 * (max(top, inner[-1]) - min(bottom, inner[0]))
        edges = np.r_[min(bottom, inner[0] - room), inner, max(top, inner[-1] + room)]
        self.y.ends, self.shapes = edges[[0, -1]], []
        for low, high in zip(levels[::2], [*levels[1::2], np.inf], strict=False):
            self._draw(marks.Band([-np.inf, np.inf], low, high, PALE, alpha=0.45))
        self._draw(marks.Rule(None, levels, GREY, 0.5, ":"))
        self.shapes += in_front
        height = -np.inf
        for name, middle in zip(classes.names[-len(inner) - 1 :], (edges[1:] + edges[:-1]) / 2, strict=False):
            height = max(middle, height + 0.8 * room)  # narrow bands must not overprint their names
            text = f" {name}" if len(name) <= 20 else f" {name[:19]}…"
            self.words.append(Words(np.inf, height, text, _SMALL))

    def _cells(self, cells: marks.Cells) -> None:
        self.pixels = _coloured(cells.grid, cells)
        for scale in self.x, self.y:
            scale.values.append(scale.ends)
        for name, colour in zip(cells.names, cells.colours, strict=False):
            self.legend[name] = [Shape([], [], fill=colour)]
        if cells.names:
            return
        low, high = cells.limits
        left, right, beside = np.interp([0.05, 0.085, 0.1], [0, 1], self.x.limits())
        bottom, top = bar = np.interp([0.56, 0.96], [0, 1], self.y.limits())
        # Each shade runs to the top of the bar, beneath the next, so that no seams show.
        shades = _coloured(np.linspace(low, high, 40), cells)
        for shade, start in zip(shades, np.linspace(bottom, top, 41), strict=False):
            x, y = np.array([[left, right, right, left], [start, start, top, top]])
            self.shapes.append(Shape(x, y, fill=f"#{shade[:3].tobytes().hex()}"))
        ticks = linear_ticks(low, high, 5) if high > low else [low]
        for height, name in zip(np.interp(ticks, cells.limits, bar), tick_labels(ticks), strict=True):
            self.words.append(Words(beside, height, name))


def _parted(x: list[Numbers], y: list[Numbers], swap: bool) -> Numbers:
    """A figure through the corners of each complete row, with a NaN after it."""
    corners = np.array([[*each, np.nan * x[0]] for each in ((y, x) if swap else (x, y))])
    complete = ~np.isnan(corners[:, :-1]).any(axis=(0, 1))
    return corners[:, :, complete].transpose(0, 2, 1).reshape(2, -1)


def _pieces(mark: marks.Line | marks.Band, x: Numbers, *ys: Numbers) -> list[Numbers]:
    """The corners of steps, or else a NaN in each gap, with a short dash for a point that stands alone."""
    if mark.step:
        return [(x[:, None] + [-0.5, 0.5]).ravel(), *np.repeat(ys, 2, axis=1)]
    if mark.gap == np.inf or not len(x):
        return [x, *ys]
    starts = np.r_[True, np.diff(x) > mark.gap, True]
    reach = mark.gap / 7.5 * (starts[:-1] & starts[1:])
    kept = np.column_stack([starts[:-1], reach > 0, np.ones(len(x), bool)])
    along = np.column_stack([np.nan * x, x - reach, x + reach])[kept]
    return [along, *np.repeat(ys, kept.sum(axis=1), axis=1)]


def _outlines(x: Numbers, lower: Numbers, upper: Numbers) -> Numbers:
    """Out along `lower` and back along `upper`, for each run of complete rows, with a NaN after it."""
    known = np.r_[False, ~np.isnan([x, lower, upper]).any(axis=0), False]
    out, back, outlines = np.array([x, lower]), np.array([x, upper]), [np.empty((2, 0))]
    for start, end in np.flatnonzero(np.diff(known)).reshape(-1, 2):
        outlines += [out[:, start:end], back[:, start:end][:, ::-1], np.full((2, 1), np.nan)]
    return np.hstack(outlines)


def _coloured(values: Any, cells: marks.Cells) -> NDArray[np.uint8]:
    """RGBA, which is clear where a value is NaN."""
    palette = np.array([list(bytes.fromhex(f"{colour[1:]}ff")) for colour in cells.colours])
    stops = np.linspace(*cells.limits, len(palette))
    channels = [np.interp(values, stops, channel) for channel in palette.T]
    return np.asarray(np.nan_to_num(np.stack(channels, axis=-1)).round(), dtype=np.uint8)
