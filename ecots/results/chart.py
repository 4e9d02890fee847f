"""A chart is a table and a way to draw it, so every plotted number can be had.

Drawing functions take axes and import nothing from matplotlib when they load.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, SKY, ORANGE, VERMILION, GREEN, PURPLE = "#0072B2", "#56B4E9", "#E69F00", "#D55E00", "#009E73", "#CC79A7"
INK, GREY, PALE = "#1f2933", "#7b8794", "#d9dee3"
SERIES = (BLUE, VERMILION, GREEN, PURPLE, INK)
SEQUENTIAL, DIVERGING = "cividis", "RdBu_r"
# The `gid` of a text that stands to the right of a plot.
MARGIN = "margin"
PANEL_WIDTH = 4.2
# "phone" is an SVG file of half the width.
ImageKind = Literal["svg", "png", "phone"]


@dataclass(frozen=True, eq=False)
class Chart:
    """One panel.

    `name` is a short key for `result.plot(name)` and for file names; several panels may share one.
    `draw(axes, table)` should be a module-level function or a `functools.partial` of one. A `wide` chart
    takes a whole row, and `left` is the room, in inches, for the labels of its vertical axis. A phone
    shows a wide chart at half the width, or else the chart `for_phone`.
    """

    name: str
    title: str
    table: pd.DataFrame
    draw: Callable[["Axes", pd.DataFrame], None]
    x_label: str = ""
    y_label: str = ""
    caption: str = ""
    wide: bool = False
    height: float = 2.7
    left: float = 0.7
    projection: str | None = None
    for_phone: "Chart | None" = None
    # Image files by kind, kept so that a chart is drawn once, in whichever process first asks.
    images: dict[str, bytes] = field(default_factory=dict, init=False, repr=False)
