"""A stand-in for matplotlib's axes, which only notes what is drawn on it.

A report holds hundreds of small charts, and nine tenths of matplotlib's time goes on the objects that make a
figure editable. The methods here mean what they mean there. Anything else raises an error, and the chart is
then drawn by matplotlib.
"""

import re
from dataclasses import dataclass, field, replace
from functools import partialmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecots.results.chart import INK

Numbers = NDArray[np.float64]
_NAMED_COLOURS = {"white": "#ffffff", "black": "#000000", "none": ""}
_DASHES = {"-": (), "--": (3.7, 1.6), ":": (1.0, 1.65), "-.": (6.4, 1.6, 1.0, 1.6)}
_ALIASES = {"lw": "linewidth", "ls": "linestyle", "ms": "markersize", "mfc": "markerfacecolor"}
_ALIASES |= {"mec": "markeredgecolor", "mew": "markeredgewidth", "fontsize": "size", "fontweight": "weight"}
# Each marker's outline, for a size of one. A circle has none.
MARKERS = {
    "o": (),
    "s": ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)),
    "D": ((0, -0.7), (0.7, 0), (0, 0.7), (-0.7, 0)),
    "^": ((0, 0.5), (-0.5, -0.5), (0.5, -0.5)),
    "v": ((0, -0.5), (-0.5, 0.5), (0.5, 0.5)),
    "<": ((-0.5, 0), (0.5, -0.5), (0.5, 0.5)),
    ">": ((0.5, 0), (-0.5, -0.5), (-0.5, 0.5)),
    "|": ((0, -0.5), (0, 0.5)),
    "_": ((-0.5, 0), (0.5, 0)),
    "x": ((-0.5, -0.5), (0.5, 0.5), (0, 0), (-0.5, 0.5), (0.5, -0.5), (0, 0)),
    "X": (
        (-0.25, -0.5), (0, -0.25), (0.25, -0.5), (0.5, -0.25), (0.25, 0), (0.5, 0.25),
        (0.25, 0.5), (0, 0.25), (-0.25, 0.5), (-0.5, 0.25), (-0.25, 0), (-0.5, -0.25),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Shape:
    """Lines or, with a `fill`, polygons, parted by NaN; or a `marker` at each point. Sizes are in points.

    A coordinate of plus or minus infinity is an edge of the plot.
    """

    x: Numbers
    y: Numbers
    stroke: str = ""
    fill: str = ""
    width: float = 0
    dashes: tuple[float, ...] = ()
    alpha: float = 1
    marker: str = ""
    size: float = 0
    zorder: float = 2
    clip: bool = True


@dataclass(frozen=True)
class Words:
    """Text, turned to read upwards if `upright`. `ha` and `va` place its box, as in matplotlib."""

    x: float
    y: float
    text: str
    size: float = 8.5
    colour: str = INK
    ha: str = "left"
    va: str = "baseline"
    upright: bool = False
    bold: bool = False
    gid: str = ""


@dataclass
class Scale:
    """One axis."""

    label: str = ""
    log: bool = False
    fixed: tuple[float, float] | None = None
    ticks: list[float] | None = None
    names: list[str] | None = None
    margin: float = 0.05
    most_ticks: int | None = None
    whole: bool = False
    values: list[Numbers] = field(default_factory=list)
    bases: list[float] = field(default_factory=list)  # of bars, which stand on the axis with no margin

    def limits(self) -> tuple[float, float]:
        if self.fixed:
            return self.fixed
        values = np.concatenate([np.zeros(0), *self.values])
        values = values[np.isfinite(values) & ((values > 0) | (not self.log))]
        values = np.log10(values) if self.log else values
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        if high - low <= 1e-12 * abs(high):
            reach = 0.5 if self.log else 0.05 * abs(high) or 0.05
            low, high = low - reach, high + reach
        room = self.margin * (high - low)
        low, high = low - room * (low not in self.bases), high + room * (high not in self.bases)
        return (float(10**low), float(10**high)) if self.log else (float(low), float(high))


def _numbers(*values: Any) -> list[Numbers]:
    arrays = [np.atleast_1d(np.asarray(each)) for each in values]
    if any(each.ndim > 1 or (each.dtype.kind not in "fiub" and each.size) for each in arrays):
        raise TypeError("Only plain numbers can be sketched.")
    return list(np.broadcast_arrays(*(each.astype(float) for each in arrays)))


def _colour(name: str) -> str:
    return name if re.fullmatch("#[0-9a-fA-F]{6}", name) else _NAMED_COLOURS[name]


def _parted(*columns: Any) -> Numbers:
    """The columns' values row by row, with a NaN after each row."""
    return np.column_stack([*columns, np.full(len(columns[0]), np.nan)]).ravel()


class Sketch:
    """What a chart's `draw` function drew."""

    __slots__ = "entries", "has_frame", "has_legend", "legend_title", "shapes", "words", "x", "y"

    def __init__(self, x_label: str = "", y_label: str = "") -> None:
        self.x, self.y = Scale(x_label), Scale(y_label)
        self.shapes: list[Shape] = []
        self.words: list[Words] = []
        self.entries: list[tuple[str, list[Shape]]] = []
        self.has_frame, self.has_legend, self.legend_title = True, False, ""

    def _add(self, shapes: list[Shape], label: str | None) -> None:
        self.shapes += shapes
        self.x.values += [shape.x for shape in shapes]
        self.y.values += [shape.y for shape in shapes]
        if label and not label.startswith("_"):
            self.entries.append((label, shapes))

    def plot(self, x: Any, y: Any, form: str = "-", /, **style: Any) -> None:
        line, marker = re.search(r"--|-\.|-|:|$", form)[0], re.sub(r"--|-\.|-|:", "", form)  # type: ignore[index]
        style = {"linestyle": line, "marker": marker} | {_ALIASES.get(k, k): v for k, v in style.items()}
        self._line(*_numbers(x, y), **style)

    def _line(
        self,
        x: Numbers,
        y: Numbers,
        *,
        color: str,
        linestyle: str,
        marker: str,
        linewidth: float = 1.5,
        markersize: float = 6,
        markerfacecolor: str | None = None,
        markeredgecolor: str | None = None,
        markeredgewidth: float = 1,
        alpha: float = 1,
        zorder: float = 2,
        label: str | None = None,
        clip_on: bool = True,
        rasterized: bool = False,
        solid_capstyle: str = "",
    ) -> None:
        base, shapes = Shape(x, y, _colour(color), alpha=alpha, zorder=zorder, clip=clip_on), []
        if linestyle not in ("", "none", "None"):
            dashes = tuple(linewidth * length for length in _DASHES[linestyle])
            shapes.append(replace(base, width=linewidth, dashes=dashes))
        if marker:
            marker, size = ("o", markersize / 2) if marker == "." else (marker, markersize)
            if marker not in MARKERS:
                raise TypeError(f"There is no marker {marker}.")
            edge, face = (_colour(each or color) for each in (markeredgecolor, markerfacecolor))
            shapes.append(
                replace(base, stroke=edge, fill=face, width=markeredgewidth, marker=marker, size=size)
            )
        self._add(shapes, label)

    def _area(self, x: Numbers, y: Numbers, **style: Any) -> None:
        self._polygons(x, y, **{_ALIASES.get(key, key): value for key, value in style.items()})

    def _polygons(
        self,
        x: Numbers,
        y: Numbers,
        *,
        color: str,
        edgecolor: str | None = None,
        linewidth: float = 0,
        alpha: float = 1,
        zorder: float = 1,
        label: str | None = None,
    ) -> None:
        edge, fill = _colour(edgecolor or color), _colour(color)
        self._add(
            [Shape(x, y, edge, fill, linewidth or float(bool(edgecolor)), (), alpha, zorder=zorder)], label
        )

    def fill_between(
        self, x: Any, y1: Any, y2: Any = 0, *, where: Any = True, step: str | None = None, **style: Any
    ) -> None:
        x, y1, y2, where = _numbers(x, y1, y2, where)
        known = np.r_[False, np.isfinite(x + y1 + y2) & (where > 0), False]
        xs, ys = [np.zeros(0)], [np.zeros(0)]
        for start, stop in np.flatnonzero(np.diff(known)).reshape(-1, 2):
            along, low, high = x[start:stop], y1[start:stop], y2[start:stop]
            if step:
                edges = {"mid": (along[1:] + along[:-1]) / 2, "post": along[1:], "pre": along[:-1]}[step]
                along, low, high = np.r_[along[0], edges.repeat(2), along[-1]], low.repeat(2), high.repeat(2)
            xs += [along, along[::-1], np.array([np.nan])]
            ys += [low, high[::-1], np.array([np.nan])]
        self._area(np.concatenate(xs), np.concatenate(ys), **style)

    def _boxes(self, left: Any, right: Any, bottom: Any, top: Any, **style: Any) -> None:
        edges = np.array(_numbers(left, right, bottom, top))
        left, right, bottom, top = edges[:, ~np.isnan(edges).any(axis=0)]
        self._area(_parted(left, right, right, left), _parted(bottom, bottom, top, top), **style)

    def bar(self, x: Any, height: Any, width: Any = 0.8, bottom: Any = 0, **style: Any) -> None:
        x, height, width, bottom = _numbers(x, height, width, bottom)
        self.y.bases += bottom.tolist()
        self._boxes(x - width / 2, x + width / 2, bottom, bottom + height, **style)

    def barh(self, y: Any, width: Any, height: Any = 0.8, left: Any = 0, **style: Any) -> None:
        y, width, height, left = _numbers(y, width, height, left)
        self.x.bases += left.tolist()
        self._boxes(left, left + width, y - height / 2, y + height / 2, **style)

    def hist(self, values: Any, bins: Any, **style: Any) -> None:
        counts, edges = np.histogram(values, bins)
        self.bar((edges[1:] + edges[:-1]) / 2, counts, np.diff(edges), **style)

    def axhspan(self, low: float, high: float, **style: Any) -> None:
        self._boxes(-np.inf, np.inf, low, high, **style)

    def axvspan(self, low: float, high: float, **style: Any) -> None:
        self._boxes(low, high, -np.inf, np.inf, **style)

    def hlines(self, y: Any, xmin: Any, xmax: Any, **style: Any) -> None:
        y, xmin, xmax = _numbers(y, xmin, xmax)
        self.plot(_parted(xmin, xmax), _parted(y, y), **style)

    def vlines(self, x: Any, ymin: Any, ymax: Any, **style: Any) -> None:
        x, ymin, ymax = _numbers(x, ymin, ymax)
        self.plot(_parted(x, x), _parted(ymin, ymax), **style)

    def axhline(self, y: float = 0, **style: Any) -> None:
        self.hlines(y, -np.inf, np.inf, **style)

    def axvline(self, x: float = 0, **style: Any) -> None:
        self.vlines(x, -np.inf, np.inf, **style)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        style = {_ALIASES.get(key, key): value for key, value in style.items()}
        upright = {0: False, 90: True}[style.pop("rotation", 0)]
        colour, bold = _colour(style.pop("color", INK)), style.pop("weight", "") == "bold"
        style |= {"size": float(style.get("size", 8.5)), "colour": colour, "upright": upright, "bold": bold}
        self.words.append(Words(float(x), float(y), str(text), **style))

    def legend(self, *, title: str = "", handles: None = None, **placing: Any) -> None:
        """The legend always goes above the plot, where it can hide nothing."""
        if handles is not None or "labels" in placing:
            raise TypeError("Only a legend of labelled marks can be sketched.")
        self.has_legend, self.legend_title = True, title

    def margins(self, *, x: float | None = None, y: float | None = None) -> None:
        self.x.margin, self.y.margin = self.x.margin if x is None else x, self.y.margin if y is None else y

    def locator_params(
        self,
        axis: str = "both",
        *,
        integer: bool | None = None,
        nbins: int | None = None,
        min_n_ticks: int = 1,
    ) -> None:
        for scale in {"x": [self.x], "y": [self.y], "both": [self.x, self.y]}[axis]:
            scale.whole, scale.most_ticks = integer or scale.whole, nbins or scale.most_ticks

    def set_axis_off(self) -> None:
        self.has_frame, self.x.ticks, self.y.ticks = False, [], []

    def set(self, **settings: Any) -> None:
        for name, value in settings.items():
            getattr(self, f"set_{name}")(value)

    def _get_limits(self, axis: str) -> tuple[float, float]:
        scale: Scale = getattr(self, axis)
        return scale.limits()

    def _set_limits(self, axis: str, low: Any = None, high: Any = None) -> None:
        given = zip(low if np.ndim(low) else (low, high), self._get_limits(axis), strict=True)
        low, high = (now if end is None else float(end) for end, now in given)
        if low == high or not np.isfinite(high - low) or (getattr(self, axis).log and min(low, high) <= 0):
            raise ValueError("These limits need mending.")
        getattr(self, axis).fixed = low, high

    def _set_ticks(self, axis: str, ticks: Any, labels: Any = None) -> None:
        scale = getattr(self, axis)
        scale.ticks = [float(tick) for tick in ticks]
        scale.names = None if labels is None else [str(label) for label in labels]

    def _set_scale(self, axis: str, kind: str) -> None:
        getattr(self, axis).log = {"log": True, "linear": False}[kind]

    def _get_scale(self, axis: str) -> str:
        return "log" if getattr(self, axis).log else "linear"

    def _set_label(self, axis: str, text: str) -> None:
        getattr(self, axis).label = text

    get_xlim, get_ylim = partialmethod(_get_limits, "x"), partialmethod(_get_limits, "y")
    set_xlim, set_ylim = partialmethod(_set_limits, "x"), partialmethod(_set_limits, "y")
    set_xticks, set_yticks = partialmethod(_set_ticks, "x"), partialmethod(_set_ticks, "y")
    get_xscale, get_yscale = partialmethod(_get_scale, "x"), partialmethod(_get_scale, "y")
    set_xscale, set_yscale = partialmethod(_set_scale, "x"), partialmethod(_set_scale, "y")
    set_xlabel, set_ylabel = partialmethod(_set_label, "x"), partialmethod(_set_label, "y")
