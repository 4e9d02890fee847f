"""Reading the files that a review's settings name, so that they agree with each other."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ecots.data.expressions import CALENDAR_NAMES, columns_in
from ecots.data.sites import ONLY_SITE
from ecots.errors import EcotsError
from ecots.reading.reader import read_files
from ecots.reading.samples import ASSUMPTION, Samples
from ecots.results.notes import Note
from ecots.reviews.config import Config, DataFiles
from ecots.reviews.inputs import ReviewData, spelling
from ecots.reviews.loading import check_known


def _sources(config: Config, known: Sequence[str]) -> dict[str, dict[str, str]]:
    """A column is an expression unless the data have that name. An index prefers earlier variables."""
    found: dict[str, dict[str, str]] = {}
    for name, variable in config.variables.items():
        text = variable.index or variable.column or name
        reads = {text: text}
        if variable.index or (variable.column and text not in known and not variable.profile):
            with suppress(EcotsError):  # what is no expression is refused as an unknown variable
                names = [each for each in columns_in(text) if each in known or each not in CALENDAR_NAMES]
                if variable.index or names not in ([], [text]):
                    reads = {
                        each: spelling(each, known)
                        for each in names
                        if not variable.index or each not in found
                    }
        found[name] = reads
    return found


def read_inputs(config: Config, folder: Path, year: int | None) -> ReviewData:
    """Read every file, by its path from `folder`. With no year, the review is of the last that has data."""
    everything: list[Samples] = []
    notes: list[str] = []
    asked = [
        text
        for name, each in config.variables.items()
        for text in (each.index or each.column or name, *each.adjust_for)
    ]
    asked += [str(study.model_dump()) for study in config.studies]
    for source in config.data:
        samples = _beside(everything, source, folder, notes)
        if [*config.sites] == [ONLY_SITE] != samples.sites and len(samples.sites) == 1 == len(config.data):
            samples = _read(source, folder, site_name=ONLY_SITE)  # settings from before its name was found
        everything.append(samples.offering(asked))
    spans = [samples.table["date"].dt.year.agg(["min", "max"]).tolist() for samples in everything]
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    year = int(last) if year is None else year
    if not first <= year <= last:
        raise EcotsError(f"There is no review of {year} to make: the data run from {first} to {last}.")
    weather = [(source.sites, _read(source, folder).offering(asked)) for source in config.weather]
    files = [
        source for samples in (*everything, *(each for _, each in weather)) for source in samples.sources
    ]
    variables = list(dict.fromkeys(name for samples in everything for name in samples.variables))
    depths, sources = defaultdict(list), _sources(config, variables)
    for name, variable in config.variables.items():
        for column in sources[name].values():
            depths[column].append("all" if variable.profile else variable.depth)
    named = {site for samples in everything for site in samples.named_sites}
    for name, site in config.sites.items():
        for station in site.stations:
            check_known(f"sites.{name}.stations", station, named, "site in the data called")
    stations = {station for site in config.sites.values() for station in site.stations}
    lakes = {name for name, site in config.sites.items() if site.stations}
    assumed = (text for source in (*config.data, *config.weather) for text in source.assumed)
    data = ReviewData(
        year,
        [
            samples if end <= year else samples.until(year)
            for samples, (start, end) in zip(everything, spans, strict=True)
            if start <= year
        ],
        sorted(named - stations | lakes),
        variables,
        [asdict(source) for source in dict.fromkeys(files)],
        [(sites, samples.until(year).daily()) for sites, samples in weather],
        [
            *(Note("assumed", text) for text in notes),
            *(Note("suspect", text, noun=ASSUMPTION) for text in assumed),
        ],
        config.chosen_sites,
        depths,
        sources,
        config.sites,
    )
    words = "\n".join(asked).casefold()
    for samples in (*data.samples, *(each for _, each in weather)):
        used = [
            name
            for name in samples.variables
            if re.search(rf"(?<!\w){re.escape(name.casefold())}(?!\w)", words)
        ]
        is_all = not config.variables or not any(samples is each for each in data.samples)
        samples.refuse_undeclared(samples.variables if is_all else used)
    return data


def _beside(earlier: Sequence[Samples], source: DataFiles, folder: Path, notes: list[str]) -> Samples:
    """Read a table so that it agrees with the earlier ones on names, and does not clash with them.

    A file that names no site, and holds a variable that another such file has for the same months, is of
    another water: a river beside a lake.
    """
    samples, options, changes = _read(source, folder), source.options, {}
    known, file = [name for each in earlier for name in each.variables], samples.sources[0].name
    spellings = {name: spelling(name, [*dict.fromkeys(known)]) for name in samples.variables}
    if respelt := {old: new for old, new in spellings.items() if new not in samples.variables}:
        notes += [f'{file}: took "{old}" for the variable "{new}".' for old, new in respelt.items()]
        keep = tuple(respelt.get(name, name) for name in options.keep)
        changes = {"rename": (*options.rename, *(f"{n}={o}" for o, n in respelt.items())), "keep": keep}
        samples = _read(source, folder, **changes)
    others = [each for each in earlier if each.sites == [ONLY_SITE] and each.sources != samples.sources]
    if samples.sites == [ONLY_SITE] and any(_overlap(samples, each) for each in others):
        name = samples.name or Path(file).stem
        notes.append(f'{file} holds a variable that an earlier file has too, so it is the site "{name}".')
        samples = _read(source, folder, **changes, site_name=name)
    return samples


def _overlap(one: Samples, other: Samples) -> bool:
    """Whether two files share most of the shorter one's years of some variable."""
    for name in set(one.variables) & set(other.variables):
        years = [each.table["date"][each.table["variable"] == name].dt.year.unique() for each in (one, other)]
        if len(np.intersect1d(*years)) > max(1, min(map(len, years)) / 2):
            return True
    return False


def data_paths(config: Config, folder: Path) -> list[Path]:
    return [folder / Path(path).expanduser() for source in config.data for path in source.path]


def _read(source: DataFiles, folder: Path, **changes: object) -> Samples:
    paths = [folder / Path(path).expanduser() for path in source.path]
    for written, path in zip(source.path, paths, strict=True):
        if not path.exists():
            raise EcotsError(
                f'There is no file {path}. The path "{written}" is taken from the review file\'s folder.'
            )
    return read_files(paths, asdict(source.options) | changes)
