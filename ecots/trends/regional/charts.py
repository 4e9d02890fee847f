"""The figures of a regional trend."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ecots.results.chart import BLUE, GREY, INK, VERMILION, Chart
from ecots.results.drawing import draw_intervals, legend_above, log_axis, whole_numbers
from ecots.results.labels import axis_label, capitalised
from ecots.trends.regional.region import Region

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SITES = 30
_AT = "at "


def region_chart(region: Region, label: str, unit: str) -> Chart:
    """The typical site's yearly figure and trend, over those of the sites."""
    every = -(-region.figures.shape[1] // _MOST_SITES)
    sites = region.figures.iloc[:, ::every].add_prefix(_AT)
    years = np.arange(region.yearly["year"].min(), region.yearly["year"].max() + 1)
    table = region.yearly.set_index("year").join(sites).reindex(years).rename_axis("year").reset_index()
    which = "each site" if every == 1 else f"{sites.shape[1]} of the sites"
    return Chart(
        "region",
        f"{capitalised(label)} across the sites",
        table,
        partial(draw_region, log=region.log),
        y_label=axis_label(label, unit, log=region.log),
        caption=f"Grey lines are the yearly {'geometric ' * region.log}mean at {which}.",
        wide=True,
    )


def draw_region(axes: "Axes", table: pd.DataFrame, *, log: bool) -> None:
    years = table["year"].to_numpy()
    for name in table.columns[table.columns.str.startswith(_AT)]:
        axes.plot(years, table[name].to_numpy(), color=GREY, linewidth=0.6, alpha=0.5)
    axes.plot(
        years, table["figure"].to_numpy(), "o-", color=INK, markersize=3, linewidth=1, label="Typical site"
    )
    known = table["trend"].notna().to_numpy()
    axes.plot(years[known], table["trend"].to_numpy()[known], color=BLUE, linewidth=2, label="Trend")
    if log:
        log_axis(axes)
    whole_numbers(axes)
    legend_above(axes)


def sites_chart(region: Region, label: str, unit: str, level: float) -> Chart:
    """Each site's own trend. Of many sites, those that differ most clearly from the rest."""
    sites = region.sites  # adjusted p-values tie, above all where no site differs
    sites = sites.assign(nearness=-sites["difference"].abs() / (sites["upper"] - sites["lower"]))
    shown = sites.sort_values(["p_differs", "nearness"]).head(_MOST_SITES).sort_values("estimate")
    table = shown[["site", "estimate", "lower", "upper", "differs"]].reset_index(drop=True)
    names = [site if len(site) <= 24 else f"{site[:23]}…" for site in table["site"]]
    keys = {
        f"Bars are {100 * level:g}% intervals, and the dashed line is the typical trend.": True,
        "A red diamond differs from the rest. That is judged with the shared years taken out, so its bar may "
        "still cross the line.": table["differs"].any(),
        f"These are the {len(table)} that stand furthest from the rest.": len(table) < len(region.sites),
    }
    return Chart(
        "sites",
        f"{capitalised(label)}: the trend at each site",
        table.assign(site=names),
        partial(draw_sites, typical=region.estimate),
        x_label=f"Change a year ({'%' if region.log else unit or 'own units'})",
        caption=" ".join(key for key, applies in keys.items() if applies),
        wide=True,
        height=max(1.8, 0.9 + 0.18 * len(table)),
        left=0.4 + 0.07 * max(map(len, names)),
    )


def draw_sites(axes: "Axes", table: pd.DataFrame, *, typical: float) -> None:
    draw_intervals(axes, table, "site")
    axes.axvline(typical, color=INK, linestyle="--", linewidth=0.8)
    if (odd := table["differs"].to_numpy()).any():
        axes.plot(
            table["estimate"].to_numpy()[odd], -np.flatnonzero(odd), "D", color=VERMILION, markersize=5.5
        )
