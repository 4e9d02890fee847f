"""The data of a review: read, cut off at its year, and averaged to months."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.reading.reader import read
from ecots.reading.samples import Samples
from ecots.reviews.config import Config, DataFiles
from ecots.trends.grid import MonthlySeries, series_by_site


@dataclass(frozen=True, eq=False)
class ReviewData:
    """`samples` end with `year`. `all_sites` and `all_variables` also hold names that first appear later."""

    year: int
    samples: Sequence[Samples]
    all_sites: list[str]
    all_variables: list[str]
    files: list[dict[str, str]]
    weather: pd.DataFrame | None = None

    @cached_property
    def _monthly(self) -> list[Record]:
        return [samples.record("month") for samples in self.samples]

    @cached_property
    def _daily(self) -> list[pd.DataFrame]:
        return [samples.daily() for samples in self.samples]

    @cached_property
    def columns(self) -> dict[str, dict[str, MonthlySeries]]:
        """Each variable's series, by site."""
        columns: dict[str, dict[str, MonthlySeries]] = {}
        for record in self._monthly:
            sites = record.by_site()
            for name in record.variables:
                for site, series in series_by_site(record, name, sites).items():
                    if site in columns.setdefault(name, {}):
                        raise EcotsError(
                            f'"{name}" at site "{site}" is in two [[data]] tables. To join the files, list '
                            "both under one path; to keep them apart, rename the variable or site in one."
                        )
                    columns[name][site] = series
        return columns

    def notes(self, used: set[str]) -> list[str]:
        """What reading and averaging did, less what concerns only variables that are not used."""
        notes = []
        for number, (samples, record) in enumerate(zip(self.samples, self._monthly, strict=True), start=1):
            origin = f"Source {number} ({samples.sources[0].name}): " if len(self.samples) > 1 else ""
            notes += [f"{origin}{note}" for note in record.notes_about(used)]
        return list(dict.fromkeys(notes))

    def visits(self, site: str) -> Record:
        """Every variable at one site, a row a day. The review gives the notes of reading once, for all."""
        parts = [frame[frame["site"] == site].dropna(axis="columns", how="all") for frame in self._daily]
        joined = Record.averaged(pd.concat([part for part in parts if len(part)], ignore_index=True), "day")
        units = {name: unit for each in self.samples for name, unit in each.units.items()}
        return replace(joined, units=units, notes=())


def read_inputs(config: Config, folder: Path, year: int | None) -> ReviewData:
    """Read every file, by its path from `folder`. With no year, the review is of the last that has data."""
    everything = [_read(source, folder) for source in config.data]
    spans = [samples.table["date"].dt.year.agg(["min", "max"]).tolist() for samples in everything]
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    year = int(last) if year is None else year
    if not first <= year <= last:
        raise EcotsError(f"There is no review of {year} to make: the data run from {first} to {last}.")
    weather = _read(config.weather, folder) if config.weather else None
    sources = [source for samples in (*everything, *filter(None, [weather])) for source in samples.sources]
    return ReviewData(
        year,
        [
            samples if end <= year else samples.until(year)
            for samples, (start, end) in zip(everything, spans, strict=True)
            if start <= year
        ],
        sorted({site for samples in everything for site in samples.sites}),
        list(dict.fromkeys(name for samples in everything for name in samples.variables)),
        [asdict(source) for source in dict.fromkeys(sources)],
        weather.until(year).daily() if weather else None,
    )


def _read(source: DataFiles, folder: Path) -> Samples:
    paths = [folder / Path(path).expanduser() for path in source.path]
    for written, path in zip(source.path, paths, strict=True):
        if not path.exists():
            raise EcotsError(
                f'There is no file {path}. The path "{written}" is taken from the review file\'s folder.'
            )
    return read(paths, **asdict(source.options))
