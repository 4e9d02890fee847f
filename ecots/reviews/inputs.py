"""The data of a review, cut off at its year, as series by variable, site and depth."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations, product
from typing import Any

import numpy as np
import pandas as pd

from ecots.data.calendar import Step
from ecots.data.carried import carried_notes
from ecots.data.outliers import suspect_note
from ecots.data.record import Record
from ecots.data.sites import ONLY_SITE
from ecots.data.visits import SHARE_SUFFIXES
from ecots.errors import EcotsError
from ecots.reading.options import Depth, ReadOptions
from ecots.reading.samples import ALL_DEPTHS, ASSUMPTION, Samples
from ecots.reading.selection import NothingLeftError, lost_sites, merged
from ecots.results.notes import Note, refuse_withheld
from ecots.reviews.config import SiteSettings
from ecots.trends.grid import MonthlySeries, series_by_site
from ecots.tuning.trends import GROWING_SEASONS, SUMMER_RATIOS
from ecots.variables import quantity_of

# Joins a variable to another site's name, as in `tp at Inflow`.
AT = " at "
_DEGREES = {r"(.* )?lat(itude)?( .*)?": 90, r"(.* )?(lon|lng|long|longitude)( .*)?": 180}


@dataclass(frozen=True, eq=False)
class ReviewData:
    """`samples` end with `year`. `all_sites` and `all_variables` also hold names that first appear later.

    `weather` has each daily table with the sites that it is for; with none, it is for all. `sites` are those
    that the settings choose, and `described` all that they list. `sources` gives each variable of the
    settings those of the data that it reads, by its own names for them. `depths` gives each of the latter the
    depths that are asked for.
    """

    year: int
    samples: Sequence[Samples]
    all_sites: list[str]
    all_variables: list[str]
    files: list[dict[str, str]]
    weather: Sequence[tuple[Sequence[str], pd.DataFrame]] = ()
    own_notes: Sequence[Note] = ()
    sites: Collection[str] = ()
    depths: Mapping[str, Collection[Depth | None]] = field(default_factory=dict)
    sources: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    described: Mapping[str, SiteSettings] = field(default_factory=dict)
    _records: dict[Depth | None, list[Record]] = field(default_factory=dict)

    @cached_property
    def lakes(self) -> dict[str, str]:
        """The site that each station belongs to."""
        return {station: name for name, site in self.described.items() for station in site.stations}

    def _of_lakes(self, stations: pd.Series) -> pd.Series:
        return stations.map(self.lakes).fillna(stations) if self.lakes else stations

    def _record(self, samples: Samples, step: Step, *choices: Any) -> Record:
        """A lake's stations are averaged day by day."""
        if not self.lakes:
            return samples.record(step, *choices)
        visits = samples.record("day", *choices)
        frame = visits.frame.assign(site=self._of_lakes(visits.frame["site"]))
        return Record.averaged(Record.averaged(replace(visits, frame=frame), "day"), step)

    def _monthly(self, depth: Depth | None = None, sites: Collection[str] | None = None) -> list[Record]:
        """A record for each source. A depth that is asked for outranks the source's own."""
        if sites is None and depth in self._records:
            return self._records[depth]
        records = []
        for number, samples in enumerate(self.samples, start=1):
            choice = ReadOptions(depth=depth, recensor=samples.options.get("recensor", True))
            origin = f"Source {number} ({samples.sources[0].name}): " if len(self.samples) > 1 else ""
            if depth is not None:
                samples = samples.at_all_depths()
            # Nothing need lie at a depth, or at the sites, that only some variables ask for.
            with suppress(NothingLeftError) if depth or sites else nullcontext():
                record = self._record(samples, "month", choice, sites)
                notes = (
                    replace(n, wording=origin * (n.kind != "suspect") + n.wording) for n in _notes_of(record)
                )
                records.append(replace(record, notes=tuple(notes)))
        return records if sites else self._records.setdefault(depth, records)

    @cached_property
    def with_depths(self) -> set[str]:
        """The variables that were sampled at more than one depth or layer."""
        return {name for samples in self.samples for name in _with_depths(samples.at_all_depths())}

    @cached_property
    def bottom_oxygen(self) -> list[str]:
        """The oxygen variables that have results from the bottom."""
        names = [name for name in self.columns if quantity_of(name).label == "dissolved oxygen"]
        return [name for name in names if name in self.with_depths and self.at_depth(name, "bottom")]

    @cached_property
    def _daily(self) -> list[pd.DataFrame]:
        return [self._record(samples, "day").table() for samples in self.samples]

    @cached_property
    def _daily_rows(self) -> list[dict[str, Any]]:
        return [frame.groupby("site").indices for frame in self._daily]

    def readings(self, name: str) -> pd.DataFrame:
        """`site, date, depth, value` for a variable's results that have a depth. A non-detect is halved."""
        table = pd.concat(each.at_all_depths().table for each in self.samples if name in each.variables)
        table = table[table["variable"] == name]
        values = table["value"].mask((table["qualifier"] == "<") & (table["value"] > 0), table["value"] / 2)
        table = table.assign(value=values, site=self._of_lakes(table["site"]))
        return table.groupby(["site", "date", "depth"], as_index=False)["value"].mean()

    @cached_property
    def positions(self) -> dict[str, tuple[float, float]]:
        """Latitude and longitude, from the settings or else the middle of those in the data."""
        found = [pair for samples in self.samples for pair in _coordinates(samples)]
        table = pd.concat(found or [pd.DataFrame(columns=["site", 90, 180])]).dropna()
        middles = table.groupby(self._of_lakes(table.pop("site")).to_numpy()).median()
        return dict(zip(middles.index, map(tuple, middles.to_numpy().tolist()), strict=True)) | {
            name: (site.latitude, site.longitude)
            for name, site in self.described.items()
            if site.latitude is not None and site.longitude is not None
        }

    @cached_property
    def hemisphere(self) -> str | None:
        """By the coordinates; or else by which summer is far the warmer, the greener, or the one sampled."""
        if latitudes := [latitude for latitude, _ in self.positions.values()]:
            return "north" if np.median(latitudes) > 0 else "south"
        for kind, ratio in SUMMER_RATIOS.items():
            names = [
                name
                for name in self.columns
                if quantity_of(name).label.endswith(kind) or quantity_of(name).trophic == kind
            ]
            if not (series := [each for name in names[:1] for each in self.columns[name].values()]):
                continue
            values, steps = (
                np.concatenate([getattr(each, key) for each in series]) for key in ("values", "steps")
            )
            summers = {
                key: values[np.isin(steps % 12 + 1, months)] for key, months in GROWING_SEASONS.items()
            }
            for name, other in permutations(summers):
                own, rival = summers[name], summers[other]
                if len(own) > 4 * len(rival) or (
                    4 * len(own) > len(rival) and np.median(own) > ratio * np.median(rival)
                ):
                    return name
        return None

    @cached_property
    def columns(self) -> dict[str, dict[str, MonthlySeries]]:
        """Each variable's series, by site."""
        names = dict.fromkeys(name for record in self._monthly() for name in record.variables)
        return {name: found for name in names if (found := self.at_depth(name, None))}

    @cached_property
    def _site_rows(self) -> dict[int, Any]:
        return {}

    def at_depth(self, name: str, depth: Depth | None) -> dict[str, MonthlySeries]:
        """One variable's series, by site."""
        found: dict[str, MonthlySeries] = {}
        for record in (record for record in self._monthly(depth) if name in record.variables):
            if id(record) not in self._site_rows:
                self._site_rows[id(record)] = record.by_site()
            own = series_by_site(record, name, self._site_rows[id(record)])
            if twice := sorted(own.keys() & found.keys()):
                raise EcotsError(
                    f'"{name}" at site "{twice[0]}" is in two [[data]] tables. To join the files, list '
                    "both under one path; to keep them apart, give one a site_name or a rename."
                )
            found |= own
        return found

    @cached_property
    def withheld(self) -> dict[str, Note]:
        """For each variable that cannot be analysed, the reason."""
        return {
            n.variable: n
            for record in self._monthly()
            for n in record.notes
            if n.kind == "withheld" and n.variable
        }

    @property
    def place(self) -> str:
        """The name that a file's header gives to the water, where no site is named."""
        return next((record.name for record in self._monthly() if record.name), "")

    def notes(self, used: set[str]) -> list[Note]:
        """What reading and averaging did, less what concerns only variables that are not used.

        Each series counts its own non-detects. Only sites that are reviewed are named. The cautions start
        with the depth that was taken, and then, as one, all that was assumed.
        """
        found = [*self.own_notes]
        asked = {name: self.depths.get(name, [None]) for name in used}
        is_part = self.sites and {*self.all_sites} - {*self.sites}
        stations = [name for site in self.sites for name in self.described[site].stations or [site]]
        for depth in dict.fromkeys([None, *(depth for each in asked.values() for depth in each)]):
            names = [name for name in asked if depth in asked[name]]
            for record in self._monthly(depth, stations if is_part else None):
                about = (note for note in record.notes_about(names) if note.kind != "limit")
                # A variable's label gives its own depth.
                found += [
                    n for n in about if depth is None or (n.variable in names and n.remedy != ALL_DEPTHS)
                ]
        found += [
            n
            for _, table in self.weather
            for n in carried_notes(table)
            if n.kind == "flagged" or n.noun == ASSUMPTION
        ]
        assumed = dict.fromkeys(note.wording for note in found if note.noun == ASSUMPTION)
        first = [note for note in found if note.remedy == ALL_DEPTHS][:1]
        if assumed:
            remedy = "`ecots check`, or the comments of a draft, give the lines that would change that."
            first.append(Note("suspect", " ".join(["Assumed in reading the data:", *assumed]), remedy=remedy))
        rest = [
            n
            for n in found
            if (n.remedy != ALL_DEPTHS and n.noun not in (ASSUMPTION, "site")) or n.kind == "averaged"
        ]
        apart = [note for note in rest if note.kind == "flagged"]
        return [
            *first,
            *self._lost(used),
            *merged(note for note in rest if note not in apart),
            *dict.fromkeys(apart),
        ]

    def _lost(self, used: set[str]) -> list[Note]:
        """The sites that the files name, or the settings list, but that have nothing to review."""
        kept = {
            site
            for name, by_site in self.columns.items()
            if name in used or not self.sites
            for site in by_site
        }
        named = {self.lakes.get(site, site) for samples in self.samples for site in samples.named_sites}
        return lost_sites((named & {*self.sites} if self.sites else named) - kept)

    def located(self, name: str, site: str) -> tuple[str, str]:
        """The variable and the site that a name stands for at `site`."""
        variable, _, other = name.partition(AT)
        is_elsewhere = other and name not in self.all_variables and other in self.all_sites
        variable, site = (variable, other) if is_elsewhere else (name, site)
        return spelling(variable, self.all_variables), site

    def series(self, name: str, site: str) -> MonthlySeries | None:
        variable, site = self.located(name, site)
        if variable not in self.columns:
            refuse_withheld(variable, self.withheld.values())
        return self.columns.get(variable, {}).get(site)

    def visits(self, sites: Sequence[str], names: Iterable[str], declared: Mapping[str, str]) -> Record:
        """Every variable at these sites and those `names` from others, a row a day.

        `declared` units stand in where the data give none. The review gives the notes of reading itself.
        """
        parts = [
            frame.iloc[np.concatenate(own)].dropna(axis="columns", how="all")
            for frame, rows in zip(self._daily, self._daily_rows, strict=True)
            if (own := [rows[site] for site in sites if site in rows])
        ]
        units = {
            name: unit or declared.get(name, "") for each in self.samples for name, unit in each.units.items()
        }
        for name, site in product(names, sites):
            variable, other = self.located(name, site)
            for frame in (frame for frame in self._daily if other != site and variable in frame):
                headings = {
                    variable + end: name + end for end in ("", *SHARE_SUFFIXES) if variable + end in frame
                }
                rows = frame.loc[frame["site"] == other, ["date", *headings]].dropna(subset=variable)
                parts.append(rows.rename(columns=headings).assign(site=site))
                units[name] = units[variable]
        joined = Record.averaged(pd.concat([part for part in parts if len(part)], ignore_index=True), "day")
        suspects = tuple(note for note in joined.notes if note.kind == "suspect" and note.variable)
        return replace(joined, units=units, notes=(*suspects, *self.withheld.values()))

    def weather_at(self, site: str) -> pd.DataFrame | None:
        """One site's daily weather from every table that is for it. Its own tables outrank those for all."""
        own, shared = [], []
        for sites, table in self.weather:
            stations = table["site"].unique()
            if site in stations or (len(stations) > 1 and not sites):
                own += [table[table["site"] == site]] * (site in stations)
            elif site in sites:
                own.append(table)
            elif not sites and (stations[0] == ONLY_SITE or stations[0] not in self.all_sites):
                shared.append(table)
        own = [table.dropna(axis="columns", how="all") for table in own]
        taken = {name for table in own for name in table} - {"date", "site"}
        tables = own + [table.drop(columns=taken, errors="ignore") for table in shared]
        if len(tables) < 2:
            return tables[0].drop(columns="site") if tables else None
        days = pd.concat(tables, ignore_index=True).drop(columns="site").groupby("date")
        if len(twice := days.count().columns[days.count().max() > 1]):
            raise EcotsError(
                f'weather: "{twice[0]}" is in two tables for the same days at site "{site}". Give each table '
                "its sites, or rename the variable in one."
            )
        weather = days.first().reset_index()
        weather.attrs = {"units": {k: v for table in tables for k, v in table.attrs.get("units", {}).items()}}
        return weather


def _notes_of(record: Record) -> list[Note]:
    """Its notes, but for any that would cast doubt on oxygen near zero."""
    oxygen = [name for name in record.variables if quantity_of(name).is_oxygen]
    notes = [n for n in record.notes if (n.kind, n.noun) != ("suspect", "value") or n.variable not in oxygen]
    for name, visits, found in record.suspects(oxygen):
        if len(found := found[np.abs(visits.values[found]) > np.median(visits.values)]):
            sites = record.frame["site"].iloc[visits.rows[found]].tolist() * bool(record.sites.any())
            notes.append(suspect_note(name, visits.picked(found), record.units.get(name, ""), sites))
    return notes


def _coordinates(samples: Samples) -> Iterator[pd.DataFrame]:
    """Each row's site and decimal degrees, headed by the most that they can be, where a table has both."""
    for readout in samples._assembly.readouts:
        found = {}
        for (pattern, most), column in product(_DEGREES.items(), readout.table.fields):
            if most not in found and re.fullmatch(pattern, column.phrase):
                degrees = pd.to_numeric(pd.Series(column.texts).str.replace(",", "."), errors="coerce")
                found[most] = degrees.where(degrees.abs().between(1e-9, most)).to_numpy()[column.codes]
        if len(found) == len(_DEGREES):
            yield pd.DataFrame({"site": readout.sites.cells()} | found)


def _with_depths(samples: Samples) -> list[str]:
    counts = samples.table.groupby("variable")[["depth", "layer"]].nunique()
    return list(counts.index[counts.max(axis="columns") > 1])


def spelling(name: str, known: Sequence[str]) -> str:
    """Letter case matters only where two names differ by it."""
    alike = [each for each in known if each.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name
