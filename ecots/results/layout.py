"""A sketch laid out on a page: its frame, ticks, legend and marks, in points from the bottom left corner."""

from dataclasses import dataclass, replace
from textwrap import wrap

import numpy as np

from ecots.results.chart import GREY, MARGIN, Chart
from ecots.results.sketch import Numbers, Scale, Shape, Sketch, Words
from ecots.results.ticks import linear_ticks, log_ticks, text_width, tick_labels

_SIZE, _LINE, _TICK, _EDGE, _KEY = 8.5, 11.0, 3.5, 7.0, 16.0
# The top and the middle of a line of text lie this far above its baseline, as shares of its size.
_HEIGHTS = {"top": 0.76, "center": 0.3, "center_baseline": 0.38, "baseline": 0.0, "bottom": -0.24}
_ALONG = {"bottom": "left", "baseline": "left", "center": "center", "top": "right"}
_ACROSS = {"left": "top", "center": "center", "right": "bottom"}


@dataclass(frozen=True)
class Picture:
    """`plot` is the left, bottom, right and top of the data's box. Words are single lines, on baselines."""

    width: float
    height: float
    plot: tuple[float, float, float, float]
    shapes: list[Shape]
    words: list[Words]
    title_lines: int = 0

    def untitled(self) -> "Picture":
        """For a page that gives the title in a caption."""
        lines = self.title_lines
        return replace(self, height=self.height - _LINE * lines, words=self.words[lines:], title_lines=0)


@dataclass(frozen=True)
class _Axis:
    limits: tuple[float, float]
    log: bool
    ticks: list[float]
    names: list[str]

    @classmethod
    def of(cls, scale: Scale, room_for: int) -> "_Axis":
        limits = scale.limits()
        low, high = sorted(limits)
        if scale.ticks is None:
            most = min(scale.most_ticks or 8, max(room_for, 3))
            ticks = log_ticks(low, high) if scale.log else linear_ticks(low, high, most, scale.whole)
            ticks = ticks[:: len(ticks) // (room_for + 3) + 1]
        else:
            ticks = scale.ticks
            if not scale.fixed:
                limits = low, high = min([low, *ticks]), max([high, *ticks])
        names = tick_labels(ticks, scale.log) if scale.names is None else scale.names
        shown = [place for place, tick in enumerate(ticks) if low - 1e-9 <= tick <= high + 1e-9]
        return cls(limits, scale.log, [ticks[place] for place in shown], [names[place] for place in shown])

    def placed(self, values: Numbers, start: float, end: float, keep: bool = False) -> Numbers:
        """What a log axis cannot show is left out, or with `keep` put beyond its lower end."""
        low, high = self.limits
        if self.log:
            with np.errstate(all="ignore"):
                values = np.where(
                    values <= 0, np.where(keep | np.isinf(values), -np.inf, np.nan), np.log(values)
                )
            low, high = np.log(self.limits)
        return np.asarray(start + (end - start) * np.clip((values - low) / (high - low), -20, 21))


def _wrapped(text: str, room: float, size: float = _SIZE) -> list[str]:
    needed = text_width(text, size)
    if needed <= room:
        return text.split("\n") if text else []
    return wrap(text, max(int(0.97 * len(text) * room / needed), 4), max_lines=3, placeholder=" …")


def _axis_lines(text: str, room: float) -> list[str]:
    """A label that is too long breaks before its unit."""
    parted = "\n(".join(text.rsplit(" (", 1))
    return _wrapped(parted if text_width(parted, _SIZE) <= room < text_width(text, _SIZE) else text, room)


def _on_baselines(words: Words) -> list[Words]:
    lines = words.text.split("\n")
    along, across = (_ALONG[words.va], _ACROSS[words.ha]) if words.upright else (words.ha, words.va)
    share = {"top": 0, "center": 0.5, "center_baseline": 0.5}.get(across, 1)
    drops = [
        (_HEIGHTS[across] + 1.2 * (n - share * (len(lines) - 1))) * words.size for n in range(len(lines))
    ]
    return [
        Words(x, y, line, words.size, words.colour, along, "baseline", words.upright, words.bold)
        for line, drop in zip(lines, drops, strict=True)
        for x, y in [(words.x + drop, words.y) if words.upright else (words.x, words.y - drop)]
    ]


def _legend_rows(sketch: Sketch, room: float) -> list[list[tuple[float, str, list[Shape]]]]:
    """Each entry's distance from the left, its label and its marks."""
    entries = [(sketch.legend_title, []), *sketch.entries] if sketch.legend_title else sketch.entries
    rows: list[list[tuple[float, str, list[Shape]]]] = []
    used = np.inf
    for label, shapes in entries if sketch.has_legend else ():
        needed = _KEY * bool(shapes) + text_width(label, 8) + 12
        if used + needed > room + 12:
            rows.append([])
            used = 0
        rows[-1].append((used, label, shapes))
        used += needed
    return rows


def _key(shape: Shape, x: float, y: float) -> Shape:
    if shape.marker:
        points = [(6, 0.0)]
    else:
        points = [(0, -3), (12, -3), (12, 3), (0, 3)] if shape.fill else [(0, 0), (12, 0)]
    across, up = np.array(points, dtype=float).T
    return replace(
        shape, x=x + across, y=y + up, clip=False, size=min(shape.size, 7), width=min(shape.width, 6)
    )


def laid_out(chart: Chart, sketch: Sketch, inches: float) -> Picture:
    """The margins are as wide as their text, and the picture grows downwards to hold its title and legend."""
    width, tall = 72 * inches, 72 * chart.height - 58
    y = _Axis.of(sketch.y, int(tall / 17))
    y_names = ["\n".join(_wrapped(name, 0.42 * width)) for name in y.names]
    y_label = _axis_lines(sketch.y.label, tall + 14)
    left = _EDGE + _LINE * len(y_label) + max([0, *(text_width(name, _SIZE) for name in y_names)]) + 9
    left = max(left, 42) if sketch.has_frame else _EDGE  # so that plots line up down a page
    right = width - max([14, *(text_width(w.text, w.size) + 3 for w in sketch.words if w.gid == MARGIN)])
    x = _Axis.of(sketch.x, int((right - left) / 34))
    slot = (right - left) / max(len(x.names), 1)
    longest = max([0, *(text_width(word, _SIZE) for name in x.names for word in name.split())])
    x_size = max(min(_SIZE, _SIZE * slot / (longest + 2)), 5)
    x_names = ["\n".join(_wrapped(name, slot + 1, x_size)) if " " in name else name for name in x.names]
    x_label = _wrapped(sketch.x.label, min(right - left + 24, width))
    under = 7 + _LINE * (1 + max([0, *(name.count("\n") for name in x_names)]))
    bottom = 5 + (_LINE * max(len(x_label), 0.5) + under) * sketch.has_frame
    top = bottom + tall + _LINE * (not x_label) / 2
    title, legend = _wrapped(chart.title, width - 2 * _EDGE, 10.1), _legend_rows(sketch, width - left)
    height = top + 14 + _LINE * (len(title) + len(legend))

    shapes = [
        replace(s, x=x.placed(s.x, left, right, is_area), y=y.placed(s.y, bottom, top, is_area))
        for s in sorted(sketch.shapes, key=lambda shape: shape.zorder)
        for is_area in [bool(s.fill and not s.marker)]
    ]
    across, up = x.placed(np.array(x.ticks), left, right), y.placed(np.array(y.ticks), bottom, top)
    frame = [(left, top), (left, bottom), (right, bottom), (np.nan, np.nan)]
    frame += [each for at in across for each in ((at, bottom), (at, bottom - _TICK), (np.nan, np.nan))]
    frame += [each for at in up for each in ((left, at), (left - _TICK, at), (np.nan, np.nan))]
    if sketch.has_frame:
        shapes.append(Shape(np.array(frame)[:, 0], np.array(frame)[:, 1], GREY, width=0.7, clip=False))

    words = [
        Words(_EDGE, height - 7, "\n".join(title), 9, va="top", bold=True),
        Words((left + right) / 2, bottom - under - 1, "\n".join(x_label), ha="center", va="top"),
        Words(_EDGE, (bottom + top) / 2, "\n".join(y_label), va="center", upright=True),
    ]
    for at, name in zip(across.tolist(), x_names, strict=True):
        words.append(Words(at, bottom - 7, name, x_size, ha="center", va="top"))
    for at, name in zip(up.tolist(), y_names, strict=True):
        words.append(Words(left - 6, at, name, ha="right", va="center"))
    for each in sketch.words:
        (at_x,), (at_y,) = (
            x.placed(np.array([each.x]), left, right),
            y.placed(np.array([each.y]), bottom, top),
        )
        words += [replace(each, x=at_x, y=at_y)] if np.isfinite(at_x + at_y) else []
    for number, row in enumerate(legend):
        level = top + 9 + _LINE * (len(legend) - 1 - number)
        for offset, label, marks in row:
            shapes += [_key(mark, left + offset, level) for mark in marks]
            words.append(Words(left + offset + _KEY * bool(marks), level, label, 8, va="center"))
    lines = [line for each in words for line in _on_baselines(each) if line.text]
    return Picture(width, height, (left, bottom, right, top), shapes, lines, len(title))
