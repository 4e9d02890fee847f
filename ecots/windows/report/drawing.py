"""Drawings of a window search. Lags run so that time moves to the right, and upwards."""

from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ecots.results.chart import BLUE, DIVERGING, GREY, INK, ORANGE, PALE, SEQUENTIAL, SERIES, SKY, VERMILION
from ecots.results.drawing import draw_band, draw_samples, legend_above, log_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Ticks = dict[int, str]
_LEVEL_COLOURS = {"25%": INK, "50%": BLUE, "95%": SKY, "The rest": PALE}


@dataclass(frozen=True)
class MapStyle:
    """A map's colours: by "support" (lower is darker), "signed" about zero, or by the "levels" of sets."""

    kind: Literal["support", "signed", "levels"]
    limits: tuple[float, float] | None = None


def lag_ticks(axes: "Axes", ticks: Ticks | None, which: Literal["x", "y"] = "x") -> None:
    if ticks:
        (axes.set_xticks if which == "x" else axes.set_yticks)(list(ticks), list(ticks.values()))
    else:
        axes.locator_params(axis=which, integer=True, nbins=6)


def _raster(table: pd.DataFrame, values: Any) -> tuple[Any, tuple[float, float, float, float]]:
    """Opens by closes. On a coarse grid each window is drawn as wide as the spacing."""
    opens, closes = table["open"].to_numpy(), table["close"].to_numpy()
    tall = int(np.gcd.reduce(opens - opens.min())) or 1
    wide = int(np.gcd.reduce(opens - closes - (opens - closes).min())) or 1
    cells = np.full((np.ptp(opens) // tall + 1, np.ptp(closes) + wide), np.nan)
    for shift in range(wide):
        cells[(opens - opens.min()) // tall, closes - closes.min() + shift] = values
    return cells, (
        closes.min() - wide / 2,
        closes.max() + wide / 2,
        opens.min() - tall / 2,
        opens.max() + tall / 2,
    )


def _colouring(style: MapStyle, values: Any) -> dict[str, Any]:
    from matplotlib.colors import BoundaryNorm, ListedColormap

    if style.kind == "levels":
        return {
            "cmap": ListedColormap(list(_LEVEL_COLOURS.values())),
            "norm": BoundaryNorm([0, 0.3, 0.6, 0.97, 2], 4),
        }
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    # A few short windows can have huge coefficients, which would wash out the rest.
    reach = float(np.quantile(np.abs(known), 0.99)) or 1.0
    low, high = style.limits or ((-reach, reach) if style.kind == "signed" else (known.min(), known.max()))
    return {"cmap": DIVERGING if style.kind == "signed" else SEQUENTIAL, "vmin": low, "vmax": high}


def draw_map(
    axes: "Axes", table: pd.DataFrame, style: MapStyle, best: tuple[int, int], ticks: Ticks | None
) -> None:
    """The table's last column by `close` and `open`. The key sits in the half that no window can reach."""
    from matplotlib.patches import Patch

    values = table.iloc[:, -1].to_numpy(dtype=float)
    cells, extent = _raster(table, values)
    image = axes.imshow(
        cells, extent=extent, origin="lower", aspect="auto", interpolation="none", **_colouring(style, values)
    )
    axes.plot(
        best[1],
        best[0],
        "X",
        color="white",
        markeredgecolor=INK,
        markeredgewidth=0.8,
        markersize=6,
        clip_on=False,
        zorder=5,
    )
    lag_ticks(axes, ticks)
    lag_ticks(axes, ticks, "y")
    axes.set(xlim=(extent[1], extent[0]), ylim=(extent[3], extent[2]))
    if style.kind == "levels":
        axes.legend(
            handles=[Patch(color=colour, label=label) for label, colour in _LEVEL_COLOURS.items()],
            loc="upper left",
        )
    else:
        key = axes.figure.colorbar(image, cax=axes.inset_axes((0.05, 0.56, 0.035, 0.4)))
        key.ax.spines["outline"].set_visible(False)
        key.ax.locator_params(nbins=4)


def draw_lag_weights(axes: "Axes", table: pd.DataFrame, best: tuple[int, int], ticks: Ticks | None) -> None:
    """`inclusion` by `lag`, over a bar for the best window."""
    edges = np.append(table["lag"], table["lag"].iloc[-1] + 1) - 0.5
    axes.fill_between(
        edges.repeat(2)[1:-1], table["inclusion"].to_numpy().repeat(2), color=BLUE, alpha=0.75, linewidth=0
    )
    axes.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.plot(
        [best[0] + 0.5, best[1] - 0.5], [1.05, 1.05], color=VERMILION, linewidth=3, solid_capstyle="butt"
    )
    lag_ticks(axes, ticks)
    axes.set(xlim=(edges[-1], edges[0]), ylim=(0, 1.09))


def draw_ends(axes: "Axes", table: pd.DataFrame, lags: tuple[int, int], ticks: Ticks | None) -> None:
    """The range, middle half and median of `open` and of `close`."""
    for place, name in enumerate(("close", "open")):
        lowest, lower, median, upper, highest = np.quantile(table[name], [0, 0.25, 0.5, 0.75, 1])
        axes.plot([lowest, highest], [place, place], color=GREY, linewidth=1)
        axes.plot([lower, upper], [place, place], color=SKY, linewidth=14, solid_capstyle="butt")
        axes.plot(median, place, "|", color=INK, markersize=14, markeredgewidth=2)
    axes.set_yticks([0, 1], ["Closes", "Opens"])
    lag_ticks(axes, ticks)
    axes.set(xlim=(lags[1] + 0.5, lags[0] - 0.5), ylim=(-0.7, 1.7))


def draw_randomisation(axes: "Axes", table: pd.DataFrame, observed: float) -> None:
    """The best `delta_aicc` of each rearrangement, beside the observed one."""
    axes.hist(
        table["delta_aicc"],
        bins=np.histogram_bin_edges([*table["delta_aicc"], observed], 50).tolist(),
        color=GREY,
    )
    axes.axvline(observed, color=VERMILION, label="Observed")
    axes.locator_params(axis="x", nbins=6)
    axes.locator_params(axis="y", integer=True)
    legend_above(axes)


def draw_effect(axes: "Axes", table: pd.DataFrame, log: bool) -> None:
    """The fitted curve with its band, and any `observed` values as points."""
    if "observed" in table:
        draw_samples(axes, table["x"], table["observed"], table.get("below"), table.get("above"))
    draw_band(axes, table.dropna(subset="estimate"))
    if log:
        log_axis(axes)


def draw_curves(axes: "Axes", table: pd.DataFrame, ticks: Ticks | None) -> None:
    """`weight` and `averaged` by `lag`, over a thin line for each column after those."""
    lags = table["lag"]
    for name in table.columns[3:]:
        axes.plot(lags, table[name], color=GREY, linewidth=0.5, alpha=0.6)
    axes.fill_between(lags, table["weight"], color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(lags, table["weight"], color=BLUE, label="Best curve")
    axes.plot(lags, table["averaged"], color=ORANGE, linestyle="--", label="Average of all")
    lag_ticks(axes, ticks)
    axes.set(xlim=(lags.max(), lags.min()), ylim=(0, 1.3 * table[["weight", "averaged"]].max(axis=None)))
    legend_above(axes)


def draw_support(axes: "Axes", table: pd.DataFrame, ticks: Ticks | None) -> None:
    """`inclusion` by `lag`, for each `signal`."""
    for (name, rows), colour, line in zip(table.groupby("signal"), cycle(SERIES), cycle(["-", "--", ":"])):
        axes.fill_between(rows["lag"], rows["inclusion"], color=colour, alpha=0.18, linewidth=0)
        axes.plot(rows["lag"], rows["inclusion"], line, color=colour, label=name)
    lag_ticks(axes, ticks)
    rows_of_legend = (table["signal"].nunique() + 1) // 2
    axes.set(
        xlim=(table["lag"].max() + 0.5, table["lag"].min() - 0.5), ylim=(0, 1.08 + 0.14 * rows_of_legend)
    )
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    axes.legend(loc="upper left", ncols=2)


def draw_by_length(axes: "Axes", table: pd.DataFrame, is_share: bool, guides: tuple[float, ...]) -> None:
    """The last column by `years`, for each `r_squared`, with dotted lines at the `guides`."""
    for guide in guides:
        axes.axhline(guide, color=GREY, linewidth=0.7, linestyle=":")
    for (size, rows), colour, marker in zip(table.groupby("r_squared"), cycle(SERIES), cycle("osD^v")):
        axes.plot(
            rows["years"],
            rows.iloc[:, -1],
            f"-{marker}",
            color=colour,
            markersize=4,
            clip_on=False,
            label=f"{size:.0%}",
        )
    axes.locator_params(axis="x", integer=True)
    axes.set_ylim(0, 1 if is_share else None)
    if is_share:
        axes.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    axes.legend(title="True R²", loc="best")
