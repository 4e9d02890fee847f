"""Trends of several variables or sites at once, judged together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ecots.data.tables import CENSORED_SUFFIX
from ecots.errors import EcotsError
from ecots.options import check_choice
from ecots.phrases import counted, listing
from ecots.results.chart import Chart
from ecots.results.result import Result
from ecots.trends.discoveries import DISCOVERY_METHOD, judged_together
from ecots.trends.sentences import Wording
from ecots.trends.tables import trend_row
from ecots.trends.trend import Trend, notes_about, trend, variables_of

_MOST_DESCRIBED = 24


@dataclass(frozen=True, eq=False, repr=False)
class Trends(Result):
    """`found` is keyed by site and variable. Verdicts use p-values adjusted over all of them."""

    found: Mapping[tuple[str, str], Trend]
    data_notes: Sequence[str]

    @property
    def title(self) -> str:
        return f"Trends in {counted(len(self.found), 'series', 'series')}"

    @property
    def notes(self) -> Sequence[str]:
        own = [f"{each.analysis.plan.label}: {note}" for each in self._described() for note in each.notes]
        return [*self.data_notes, *own]

    def _described(self) -> list[Trend]:
        """All of a few series, in their order; of many, the clearest of those that could be judged."""
        everything = list(self.found.values())
        if len(everything) <= _MOST_DESCRIBED:
            return everything
        return sorted(self._judged(), key=lambda each: each.whole.q or 0)[:_MOST_DESCRIBED]

    def _judged(self) -> list[Trend]:
        return [each for each in self.found.values() if each.whole.q is not None]

    def findings(self) -> list[str]:
        plans = [(each.analysis.plan, each.whole) for each in self._described()]
        sentences = [Wording(plan.label, plan).trend(whole) for plan, whole in plans]
        if len(self.found) == len(sentences):
            return sentences
        judged = len(self._judged())
        if judged > len(sentences):
            sentences.append(f"Those are the {len(sentences)} clearest; the report's tables have them all.")
        if unjudged := len(self.found) - judged:
            years = next(iter(self.found.values())).analysis.plan.sufficiency.trend_years
            sentences.append(
                f"There is too little data for a trend in {unjudged:,} of the {len(self.found):,} series. "
                f"A trend needs values in {years} years or more."
            )
        return sentences

    def tables(self) -> dict[str, pd.DataFrame]:
        shown = [
            "site",
            "variable",
            "years",
            "direction",
            "slope",
            "lower",
            "upper",
            "percent",
            "p",
            "p_adjusted",
        ]
        return {
            f"{title} (slopes in units a year)": pd.DataFrame(
                {"site": site, "variable": variable, **trend_row(getattr(each, period))}
                for (site, variable), each in self.found.items()
            )[shown]
            for title, period in (("Whole period", "whole"), ("Recent years", "recent"))
        }

    def charts(self) -> list[Chart]:
        return [chart for each in self._described() for chart in each.charts()]

    def methods(self) -> list[str]:
        first = next(iter(self.found.values()))
        return [*first.methods()[:-1], DISCOVERY_METHOD.format(alpha=first.analysis.plan.alpha)]


def trends(monthly: pd.DataFrame, variables: Sequence[str] = (), **options: Any) -> Trend | Trends:
    """Test each variable at each site of a table from `Samples.monthly()`, with the options of `trend`."""
    measured = variables_of(monthly)
    for name in variables:
        check_choice("variables", name, measured)
    names = list(dict.fromkeys(variables)) or measured
    sites = monthly["site"].nunique()
    if len(names) == sites == 1:
        return trend(monthly, names[0], **options)
    found, refused = {}, {}
    for site, name, series in _each_series(monthly, names):
        try:
            found[site, name] = trend(series, name, **options)
        except EcotsError as error:
            refused[f"{name} at {site}"] = error
    if not found:
        raise next(iter(refused.values()), EcotsError(f"There are no values of {listing(names, 'or')}."))

    alpha = next(iter(found.values())).analysis.plan.alpha
    wholes = judged_together([each.whole for each in found.values()], alpha)
    recents = judged_together([each.recent for each in found.values()], alpha)
    for (key, each), whole, recent in zip(list(found.items()), wholes, recents, strict=True):
        plan, answers = each.analysis.plan, replace(each.analysis.answers, trend=whole, recent=recent)
        plan = replace(plan, label=plan.label + (f" at {key[0]}" if sites > 1 else ""))
        found[key] = replace(each, analysis=replace(each.analysis, plan=plan, answers=answers))
    left_out = [f"{name} was left out. {error}" for name, error in refused.items()]
    return Trends(found, [*notes_about(monthly, names), *left_out])


def _each_series(monthly: pd.DataFrame, names: Sequence[str]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each site and variable that has values, in a table of its own.

    An agency's table can have hundreds of columns, and pandas copies their notes and units at every step.
    """
    bare, units = monthly.copy(), monthly.attrs.get("units", {})
    bare.attrs = {}
    columns = {str(name): column.array for name, column in bare.items()}
    has_value = bare[list(names)].notna().to_numpy()
    for site, positions in sorted(bare.groupby("site").indices.items()):
        rows = np.asarray(positions)
        for name in compress(names, has_value[rows].any(axis=0)):
            wanted = [each for each in ("date", name, name + CENSORED_SUFFIX) if each in columns]
            series = pd.DataFrame({each: columns[each][rows] for each in wanted})
            series.attrs = {"units": {name: units.get(name)}}
            yield str(site), name, series
