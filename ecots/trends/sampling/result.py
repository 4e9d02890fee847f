"""`ecots.sampling_plan`, and its result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ecots.data.record import Data
from ecots.data.suspects import without_suspects
from ecots.phrases import amount, chance, counted, listing, percent
from ecots.results.chart import GREY, SERIES, Chart
from ecots.results.document import FirstPage
from ecots.results.drawing import legend_above, whole_numbers
from ecots.results.labels import titled
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.trends.sampling.options import LONGEST, SHORTEST, SamplingOptions
from ecots.trends.sampling.power import DRAWS
from ecots.trends.sampling.programmes import RISKS, USUAL_DISTANCE, Programmes, programmes
from ecots.trends.scale import ScaledGrid
from ecots.trends.sites import SiteSeries, only_site, site_record
from ecots.trends.wording import label_in_season

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Fewer visits cost little if they need no more than this many times as long, and add no more than this risk.
_LITTLE_LONGER, _LITTLE_RISK = 1.1, 0.05


@dataclass(frozen=True, eq=False, repr=False)
class SamplingPlan(Result):
    """What fewer or more visits would give at one site. The tables are empty if there is too little data."""

    found: Programmes
    series: SiteSeries
    options: SamplingOptions
    scaled: ScaledGrid
    without_suspects: Programmes | None = None

    @property
    def table(self) -> pd.DataFrame:
        """For each number of `visits`: the `years_to_detect` the trend (infinite beyond 60); its `power` and
        the smallest `detectable` trend `within` the chosen years; the `status_margin`, which is half the
        width of the status's interval; the chance of a `wrong_class` for the level that underlies the years;
        and the chance that it is `wrong_by_sampling` alone, beside the true mean of those same years. Sizes
        are in percent for a logged variable.
        """
        return self.found.table

    @property
    def power(self) -> pd.DataFrame:
        """The `power` for each number of `visits` and of `years`."""
        curves = self.found.curves
        rows = [
            (visits, *row)
            for visits in self.table["visits"]
            for row in zip(curves["years"], curves[f"visits_{visits}"], strict=True)
        ]
        return pd.DataFrame(rows, columns=["visits", "years", "power"])

    @property
    def noise(self) -> pd.DataFrame:
        """Each part's `sd` on the scale of the analysis, and its correlation `rho` over a year or a month."""
        noise, rows = self.found.noise, []
        if noise is not None:
            rows = [
                ("Between years", noise.year_sd, noise.year_rho if noise.year_sd else np.nan),
                ("Spells within a year", noise.spell_sd, noise.spell_rho),
                ("Between single visits", noise.scatter_sd, np.nan),
            ]
        return pd.DataFrame(rows, columns=["part", "sd", "rho"])

    @property
    def _label(self) -> str:
        return label_in_season(self.series.variable, self.options.months)

    @property
    def _trend(self) -> str:
        slope = self.found.slope
        size = percent(abs(100 * np.expm1(slope))) if self.found.log else amount(abs(slope), self.series.unit)
        way = (
            "trend" if self.options.percent is self.options.slope is None else "rise" if slope > 0 else "fall"
        )
        return f"a {way} of {size} a year"

    @property
    def title(self) -> str:
        return titled(self.series.place, f"how often should {self._label} be sampled?")

    @property
    def notes(self) -> Sequence[str]:
        notes, noise = list(self.series.notes_for(self.scaled)), self.found.noise
        if noise and len(noise.months) < len(self.options.months):
            notes.append(
                f"The visits are spread over the {counted(len(noise.months), 'month')} usually sampled."
            )
        return notes

    def findings(self) -> list[str]:
        if self.found.reason:
            return [f"There is too little data to plan the sampling of {self._label}: {self.found.reason}."]
        sentences = [self._verdict(self.found), self._detection(), self._classes(), self._detectable()]
        if self.without_suspects and not self.without_suspects.reason:
            other = self._verdict(self.without_suspects)
            sentences[0] += f" Without the suspect values: {other}" * (other != sentences[0])
        return [sentence for sentence in sentences if sentence]

    def _verdict(self, found: Programmes) -> str:
        """The fewest visits that do nearly as well as the programme nearest to the present one."""
        table = found.table.set_index("visits")
        nearest = int(table.index[np.argmin(np.abs(np.log(table.index / found.now)))])
        present, fewer = table.loc[nearest], table[table.index < nearest]
        opening = f"The site has lately had about {counted(found.now, 'visit')} a year for {self._label}."
        if fewer.empty:
            return opening
        # The years needed grow as the two-thirds power of the smallest detectable trend.
        longer = (fewer["detectable"] / present["detectable"]) ** (2 / 3)
        if np.isfinite(present["years_to_detect"]):
            longer = fewer["years_to_detect"] / present["years_to_detect"]
        riskier = (fewer[RISKS] - present[RISKS]).fillna(0).max(axis=1)
        enough = fewer.index[(longer <= _LITTLE_LONGER) & (riskier <= _LITTLE_RISK)]
        if not len(enough):
            cost = (
                "noticeably slow the finding of a trend"
                if longer.iloc[-1] > _LITTLE_LONGER
                else "make a wrong class noticeably likelier"
            )
            return f"{opening} Going from {nearest} to {fewer.index[-1]} would {cost}."
        uses = "a trend" if np.isnan(present["wrong_class"]) else "a trend and a class"
        return f"{opening} For {uses}, {enough[0]} would do nearly as well as {nearest}."

    def _by_visits(self, values: Sequence[str]) -> str:
        if len(values) > 1 and len(set(values)) == 1:
            return f"{values[0]} with any of these numbers of visits"
        first, *others = zip(values, self.table["visits"], strict=True)
        return listing(
            [f"{first[0]} with {counted(first[1], 'visit')} a year", *(f"{v} with {n}" for v, n in others)]
        )

    def _years(self) -> list[str]:
        return [
            f"over {LONGEST}" if years > LONGEST else f"{years:.0f}" + " or fewer" * (years == SHORTEST)
            for years in self.table["years_to_detect"]
        ]

    def _detection(self) -> str:
        years = [re.sub(r"\d+", r"\g<0> years", text) for text in self._years()]
        return (
            f"To have {'an' if 0.795 <= self.options.power < 0.895 else 'a'} {chance(self.options.power)} "
            f"chance of detecting {self._trend} takes {self._by_visits(years)}."
        )

    def _size(self, value: float) -> str:
        return percent(value) if self.found.log else amount(value, self.series.unit)

    def _detectable(self) -> str:
        sizes = self._by_visits([self._size(size) for size in self.table["detectable"]])
        return (
            f"In {self.options.within} years, the smallest yearly change that would show as surely is "
            f"{sizes}."
        )

    def _classes(self) -> str:
        options, chances = self.options, self.table["wrong_class"]
        average = f"{options.status_years}-year {options.statistic}"
        if chances.isna().all():
            margins = self._by_visits([self._size(size) for size in self.table["status_margin"]])
            return f"A {average} would be good to within {margins}."
        lake = f"For a lake {USUAL_DISTANCE:.0%} from a class limit"
        if options.limits:
            lake = (
                "If the lake is truly at its present "
                f"{amount(float(self.scaled.natural(self.found.level)), self.series.unit, 3)}"
            )
        alone = self._by_visits(list(map(chance, self.table["wrong_by_sampling"])))
        return (
            f"{lake}, the chance that a {average} gives the wrong class is "
            f"{self._by_visits(list(map(chance, chances)))}. That includes good and bad years, which no "
            f"sampling removes. From the gaps between visits alone it is {alone}."
        )

    def keyed_tables(self) -> list[Table]:
        table, within = self.table, f"in {self.options.within} years"
        unit = "%" if self.found.log else self.series.unit
        shown = table.assign(years_to_detect=self._years(), power=table["power"].map(chance))
        shown[RISKS] = table[RISKS].map(chance, na_action="ignore")
        units = {
            "visits": "a year",
            "power": within,
            "detectable": f"{unit} a year, {within}".strip(),
            "status_margin": unit,
        }
        scale = "natural logarithms" if self.found.log else self.series.unit
        title = f"Programmes for detecting {self._trend}" if len(table) else "Programmes"
        return [
            Table("sampling", title, table, shown=shown.dropna(axis=1), units=units),
            Table("noise", "The site's noise", self.noise, units={"sd": scale}),
        ]

    def charts(self) -> list[Chart]:
        if self.found.reason:
            return []
        last = min(max(1.25 * self.table["years_to_detect"].max(), self.options.within), LONGEST)
        curves = self.found.curves
        return [
            Chart(
                "power",
                f"The chance of detecting {self._trend}",
                curves[curves["years"] <= last],
                partial(draw_power, enough=self.options.power),
                x_label="Years of sampling",
                y_label="Chance (%)",
                caption="Each line is a number of visits a year. The dashed line is "
                f"{chance(self.options.power)}.",
                wide=True,
            )
        ]

    def methods(self) -> list[str]:
        return [
            "The site's visits are fitted with a mean for each month and a straight line, and what is left "
            "is split by restricted likelihood into an effect of each year that may persist, spells within "
            "a year, and scatter between single visits. More visits shrink only the last two.",
            f"The power is that of the default trend test, at the {100 * self.options.alpha:g}% level, on "
            f"{DRAWS:,} records simulated from that noise with evenly spread visits. The chance of a wrong "
            "class is for the level that underlies the years averaged, so it counts good and bad years, "
            "the visits' own error, and the bias of visiting the same few months each year.",
        ]

    def first_page(self) -> FirstPage:
        charts, period = self.charts(), self.series.period(self.scaled)
        cautions = [
            "This weighs only trends and classes. Fewer visits miss more blooms, and say less of what "
            "drives them.",
            "The figures take the site's past noise as known. A short record measures it only roughly.",
        ]
        return FirstPage(
            self.title,
            period,
            self.findings(),
            charts,
            cautions * bool(charts),
            self.keyed_tables()[: len(charts)],
        )


def draw_power(axes: "Axes", table: pd.DataFrame, *, enough: float) -> None:
    for name, colour, dashes in zip(table.columns[1:], cycle(SERIES), cycle([":", "-.", "-", "--"])):
        text = counted(int(name.removeprefix("visits_")), "visit")
        axes.plot(table["years"], 100 * table[name], color=colour, linestyle=dashes, label=text)
    axes.axhline(100 * enough, color=GREY, linestyle="--", linewidth=0.8)
    axes.set_ylim(0, 100)
    whole_numbers(axes)
    legend_above(axes, 6)


def sampling_plan(data: Data, variable: str, **options: Any) -> SamplingPlan:
    """The years needed to detect a trend, and the chance of a wrong class, by number of visits a year.

    The site's own visits are fitted, on the scale of the analysis, as

        visit = month + line + year effect + spell + scatter

    with AR(1) year effects and spells. The power is that of `ecots.trend` on records simulated from that
    noise. docs/questions/sampling.md has the rest. The options are those of
    `ecots.trends.sampling.options.SamplingOptions`.

    >>> import ecots
    >>> plan = ecots.sampling_plan(ecots.simulate.lake().samples, "chl", percent=-3, visits=[4, 12]).table
    >>> bool(plan["years_to_detect"][0] > plan["years_to_detect"][1])
    True
    """
    asked, record = SamplingOptions(**options), site_record(data)
    series = only_site(record, variable, asked)
    found, scaled = programmes(series, asked)
    other = None
    if not found.reason and (cleaned := without_suspects(record, [variable])):
        settled = replace(asked, transform="log" if scaled.log else "none")
        other = programmes(only_site(cleaned, variable, asked), settled)[0]
    return SamplingPlan(found, series, asked, scaled, other)
