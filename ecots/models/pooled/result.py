"""The findings, notes, tables and charts of a regression over many sites."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from ecots.models.between_years.targets import is_far
from ecots.models.links import LEVEL, Link
from ecots.models.natural import OwnUnits, is_external
from ecots.models.pooled.targets import PooledTargets
from ecots.models.rows import columns_read
from ecots.phrases import span
from ecots.results.chart import VERMILION, Chart, Rule
from ecots.results.common_charts import interval_chart
from ecots.results.document import FirstPage
from ecots.results.labels import titled
from ecots.results.table import Table
from ecots.tuning import fits as tuning
from ecots.tuning.pooled import FEW_SITES
from ecots.variables import quantity_of
from ecots.wording.between_years import About, Target, Years
from ecots.wording.finding import Finding, Plain, capitalised, plainly
from ecots.wording.pooled import Needs, Pooling, Together
from ecots.wording.seasons import season_name

_MOST_BARS, _MOST_NAMED = 30, 3


@dataclass(frozen=True, eq=False, repr=False)
class PooledFit(PooledTargets):
    """A fitted `Pooled`. Its first finding is the clearest driver's typical slope."""

    @property
    def title(self) -> str:
        return f"{self.model.label}: {self.model.parsed.text}"

    @property
    def _ranked(self) -> list[int]:
        return list(np.argsort(self.typical.p, kind="stable"))

    def _headline(self, driver: int) -> Finding:
        link = self.driver_links[driver]
        found = link.said(Together.CLEAR if link.is_clear else Together.UNCLEAR, sites=len(self.names))
        allows = link.said(Years.ALLOWS if link.effect.is_bounded else Years.UNBOUNDED)
        shared = link.said(Together.SHARED, years=len(self.estimate.years))
        return found.then(None if link.is_clear else allows, shared if self.is_shared[driver] else None)

    def _differences(self, driver: int) -> Finding | None:
        slopes, typical = self.site_slopes[:, driver], self.driver_links[driver]
        link = typical._replace(p=self.estimate.spread(driver)[1])
        if np.isnan(link.estimate) or not (link.is_clear or typical.is_clear):
            return None
        return link.said(
            Together.DIFFER if link.is_clear else Together.ALIKE,
            low=link.scale.effect(slopes.min()),
            high=link.scale.effect(slopes.max()),
            lowest=self.names[slopes.argmin()],
            highest=self.names[slopes.argmax()],
        )

    @cached_property
    def _levers(self) -> list[int]:
        """The drivers that a target is put in terms of: the clearest, and any clear one. Weather is last."""
        own = [driver for driver in self._ranked if not is_external(self.record, self.variables[driver])]
        return [*(own or self._ranked)[:1], *(each for each in own[1:] if self.driver_links[each].is_clear)]

    @property
    def _side(self) -> int:
        """1 if the target is a ceiling, -1 if it is a floor, and 0 if that is not known."""
        return {"lower": 1, "higher": -1}.get(quantity_of(self.own_units.variable).better, 0)

    def _needs(self, lever: int, target: float) -> pd.DataFrame:
        """What each site needs, from the one that is furthest from the target."""
        table = self.needed(lever, target)
        gaps = table["response_now"] - target
        table["shortfall"] = self._side * gaps if self._side else gaps.abs()
        return table.sort_values("shortfall", ascending=False, kind="stable")

    def _target_finding(self, lever: int, target: float) -> Finding:
        own, units = self.own_units, OwnUnits.learn(self.variables[lever], self.record)
        short, is_first = self._needs(lever, target).query("shortfall > 0"), lever == self._levers[0]
        goal, way = own.finding(Target.GOAL, target=target), Needs.MOVES if is_first else Needs.INSTEAD
        kind = Needs.SHORT if len(short) else Needs.ALL_MEET
        state = own.finding(kind, count=len(short), sites=len(self.names), side=self._side, target=target)
        named = short[[each.kind != Target.OPEN for each in short["range"]]].head(_MOST_NAMED)
        moves = []
        for row in named.to_dict("records"):
            is_near = row["is_sized"] and not is_far(
                units, row["value"], row["lowest_seen"], row["highest_seen"]
            )
            moves.append((Needs.MOVE if is_near else Needs.BOUND)(row["site"], unit=units.unit, **row))
        outside = named.query("outside and is_sized")["site"].tolist()
        found = [
            state if self._side and is_first else None,
            units.finding(way if moves else Needs.UNTOLD, goal=goal, moves=moves) if len(short) else None,
            Needs.OUTSIDE(outside) if outside else None,
            Needs.MORE(count=len(short) - len(moves)) if 0 < len(moves) < len(short) else None,
        ]
        return Plain.PARAGRAPH().then(*found)

    def typed_findings(self) -> list[Finding]:
        ranked, target = self._ranked, self.model.target
        needs = [] if target is None else [self._target_finding(each, target) for each in self._levers]
        others = {Together.BETWEEN: self.between, Together.IN_SHARED_YEARS: self.shared}
        return [
            self._headline(ranked[0]),
            *needs[:1],
            *map(self._headline, ranked[1:]),
            *(each for each in needs[1:] if each.plain),
            *filter(None, map(self._differences, ranked)),
            *(
                link.said(kind)
                for kind, slopes in others.items()
                for link in compress(self._links("", slopes), ~self.is_shared & (slopes.p < LEVEL))
            ),
        ]

    @property
    def _period(self) -> str:
        years = span(*self.places.seasons.years[self.estimate.years[[0, -1]]])
        return ", ".join(filter(None, [years, season_name(self.model.season, "")]))

    def _limits(self) -> Iterator[Finding]:
        if len(self.names) < FEW_SITES and not (self.typical.p < LEVEL).all():
            yield Pooling.FEW_SITES(sites=len(self.names))
        if not self.panel.usual_noise.any() and not self.is_shared.all():
            yield Pooling.UNCORRECTED([self.own_units.name, *(link.name for link in self.driver_links)])
        if not self.model.trend and self.is_shared.any():
            yield About.NO_TREND()

    def first_page(self) -> FirstPage:
        return FirstPage.of(
            titled(f"{len(self.names)} sites", f"what sets a year's {self.own_units.name}?"),
            self._period,
            self.typed_findings(),
            self.charts()[:1],
            [About.NOT_CAUSE(), Pooling.BORROWED(), *self._limits()],
            self._target_tables(),
        )

    def _counts(self) -> Iterator[object]:
        record, places, response = self.record, self.places, self.variables[-1]
        yield from record.notes_about(columns_read(record, *self.variables))
        if count := (self.model.parsed.answered(record) & ~places.seasons.inside).sum():
            yield About.OUT_OF_SEASON(count=count, step=record.step, season=season_name(self.model.season))
        sampled = np.isfinite(places.table(response, record.response(response))).sum(axis=2) > 0
        if count := sampled.sum() - len(self.panel.sites):
            yield Pooling.LEFT_OUT(count=count)
        for text in self.variables:
            if text != response and places.is_one_series(places.table(text, record.response(text))):
                yield Pooling.ONE_SERIES(text)
            inside = places.seasons.of(text).inside
            count = (record.bounded(text).is_open & inside).sum()
            censored = [About.CENSORED(text, count=count, step=record.step)]
            yield from censored if count else record.changes([text], [], inside)
        if others := set(compress(places.rows, sampled.any(axis=1))) - set(self.names):
            yield Pooling.NO_SITE(sorted(others))

    @property
    def notes(self) -> list[str]:
        return list(map(str, [*self._counts(), *self._limits()]))

    def methods(self) -> list[str]:
        model = Pooling.LEVELS(
            self.variables[-1],
            period=self._period,
            drivers=self.model.drivers,
            trend=self.model.trend,
            rows=len(self.panel.sites),
            sites=len(self.names),
            rho=self.estimate.solution.model.rho,
        )
        return plainly([model, Pooling.TESTS()])

    def _target_tables(self) -> list[Table]:
        target = self.model.target
        return [] if target is None else [self._target_table(each, target) for each in self._levers]

    def _target_table(self, lever: int, target: float) -> Table:
        table, own = self._needs(lever, target), self.own_units
        units, is_short = OwnUnits.learn(self.variables[lever], self.record), table["shortfall"] > 0
        sized = table.where(is_short & table["is_sized"])
        shown = {
            "Site": table["site"],
            f"{capitalised(own.name)} now": table["response_now"],
            f"{capitalised(units.name)} now": table["now"],
            "Needed": sized["value"],
            "95% range": table["range"].where(is_short, Needs.MET()).map(str),
            "Beyond its record": sized["outside"],
            "Needed, going by other sites": table["between_value"].where(is_short),
        }
        title = f"The {units.name} that gives {own.finding(Target.GOAL, target=target)}"
        about = Needs.TABLE(years=tuning.RECENT_YEARS).plain
        data = table.drop(columns=["range", "is_sized", "shortfall"])
        name = "required" if lever == self._levers[0] else f"required_{lever + 1}"
        return Table(name, title, data, about, pd.DataFrame(shown).dropna(axis=1, how="all"), is_raw=True)

    def keyed_tables(self) -> list[Table]:
        spread = self.spread().assign(uncorrected=self.uncorrected.typical.estimate)
        return [
            *self._target_tables(),
            Table("slopes", "Slopes by source", self.slopes(), Pooling.SLOPES().plain),
            Table("spread", "Spread between sites", spread, Pooling.SPREAD().plain),
            Table("overall", "Slopes with the shared years left in", self.overall()),
            Table("sites", "Each site's slope", self.sites()),
            Table("levels", "Yearly levels", self.levels(), most_rows=0),
        ]

    def _chart(self, link: Link) -> Chart:
        table = self.sites()
        table = table[table["driver"] == link.driver].sort_values("estimate", kind="stable")
        table = table.iloc[np.linspace(0, len(table) - 1, min(len(table), _MOST_BARS)).round().astype(int)]
        table = table.assign(
            **{name: link.scale.sizes(table[name]) for name in ("estimate", "lower", "upper")}
        )
        some = Pooling.SOME_SITES(shown=len(table), sites=len(self.names))
        caption = Pooling.CHART().then(some if len(table) < len(self.names) else None).plain
        title = f"How {self.own_units.name} follows {link.name} at each site"
        typical = [Rule(link.effect.figures[0], colour=VERMILION, width=1, dash="--")]
        size = {"wide": True, "height": 1.2 + 0.16 * len(table)}
        return interval_chart(
            "sites", title, table, "site", link.scale.axis, typical, caption=caption, **size
        )

    def charts(self) -> list[Chart]:
        links = (self.driver_links[driver] for driver in self._ranked)
        return [self._chart(link) for link in links if np.isfinite(link.estimate)]
