"""Naming variables, so that fractions, media and units are never averaged together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecots.errors import EcotsError, suggest
from ecots.phrases import counted, listing
from ecots.reading.cells import combinations, key
from ecots.reading.options import ReadOptions
from ecots.reading.places import usual_spellings
from ecots.reading.results import Series
from ecots.reading.units import Unit, parse_unit

# Names that the averaged tables keep for themselves.
_RESERVED = ("date", "site", "depth", "layer")


@dataclass(frozen=True)
class Variable:
    name: str
    unit: str
    code: str


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda name: (-counts[name], name))


def _split_minor_media(results: pd.DataFrame, series: list[Series]) -> list[Series]:
    """Keep a medium in a series' name only where it is not the usual medium of its site."""
    if len({each.medium for each in series}) == 1:
        return [each._replace(medium="") for each in series]
    sites, numbers = results["site"].cat.codes.to_numpy(), results["series"].to_numpy()
    pairs, examples = combinations([sites, numbers])
    media: dict[int, Counter[str]] = defaultdict(Counter)
    for row, count in zip(examples, np.bincount(pairs).tolist(), strict=True):
        media[sites[row]][key(series[numbers[row]].medium)] += count
    usual = {site: _commonest(counts) for site, counts in media.items()}
    split: dict[Series, int] = {}
    renumbered = []
    for row in examples:
        each = series[numbers[row]]
        each = each._replace(medium="") if key(each.medium) == usual[sites[row]] else each
        renumbered.append(split.setdefault(each, len(split)))
    results["series"] = np.array(renumbered)[pairs]
    return list(split)


def _distinguish(names: list[str], details: list[str], pattern: str, blank: str = "") -> list[str]:
    """Add the detail to those names that have more than one."""
    seen = defaultdict(set)
    for name, detail in zip(names, details, strict=True):
        seen[name].add(detail.casefold())
    return [
        pattern.format(name, detail or blank) if len(seen[name]) > 1 and (detail or blank) else name
        for name, detail in zip(names, details, strict=True)
    ]


def _target_units(names: list[str], series: list[Series], counts: list[int]) -> list[Unit]:
    """For each series, the commonest unit of its family. No unit is taken to mean the only one there is."""
    units = [parse_unit(each.unit) for each in series]
    used: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for name, unit, count in zip(names, units, counts, strict=True):
        if unit.name:
            used[name][unit.family][unit.name] += count
    targets = []
    for name, unit in zip(names, units, strict=True):
        families = list(used[name].values())
        if unit.name:
            unit = parse_unit(_commonest(used[name][unit.family]))
        elif len(families) == 1 and (len(families[0]) == 1 or not parse_unit(next(iter(families[0]))).known):
            unit = parse_unit(_commonest(families[0]))
        targets.append(unit)
    return targets


def _answers_to(wanted: str, aliases: list[tuple[str, ...]]) -> list[int]:
    """The series that an option means: by exact name if possible, else ignoring case and punctuation."""
    for place in range(len(aliases[0])):
        if found := [number for number, names in enumerate(aliases) if names[place] == wanted]:
            return found
    return [number for number, names in enumerate(aliases) if key(wanted) and key(wanted) in map(key, names)]


def _unknown(option: str, name: str, known: Iterable[str]) -> EcotsError:
    return EcotsError(f'{option}: there is no variable "{name}". {suggest(name, dict.fromkeys(known))}')


def _rename(
    names: list[str], aliases: list[tuple[str, ...]], options: ReadOptions, other_columns: set[str]
) -> tuple[list[str], list[int], set[int]]:
    """The new names, each series' place in its order of preference, and which series were renamed."""
    renamed, ranks, chosen = list(names), [0] * len(names), set()
    for new, olds in options.renamings.items():
        for rank, old in enumerate(olds):
            found = _answers_to(old, aliases)
            if not found and key(old) not in other_columns:
                raise _unknown("rename", old, names)
            for number in found:
                renamed[number], ranks[number] = new, rank
            chosen.update(found)
    return renamed, ranks, chosen


def name_variables(
    results: pd.DataFrame,
    series: list[Series],
    options: ReadOptions,
    side_by_side: set[str],
    other_columns: set[str],
) -> tuple[list[Variable], list[str]]:
    """Give `results` a `variable` and a `rank` in place of `series`, and convert its values to one unit each.

    Names in `side_by_side` are columns of one file, so are distinct even if they differ only in case.
    """
    results["series"], used = pd.factorize(results["series"], sort=True)
    series = _split_minor_media(results, [series[number] for number in used])
    numbers = results["series"].to_numpy()
    counts = np.bincount(numbers, minlength=len(series)).tolist()
    spellings: Counter[str] = Counter()
    for each, count in zip(series, counts, strict=True):
        spellings[each.name] += count
    usual = usual_spellings(spellings, side_by_side)
    notes = [f'The variable "{old}" is read as "{new}".' for old, new in usual.items() if old != new]

    plain = [usual[each.name] for each in series]
    names = _distinguish(plain, [each.fraction.capitalize().rstrip(".") for each in series], "{}, {}")
    # A spreadsheet may have turned 0111 into 111 in one of several files.
    codes_as_given = {
        each.code.lstrip("0"): each.code for each in sorted(series, key=lambda each: len(each.code))
    }
    names = _distinguish(names, [codes_as_given[each.code.lstrip("0")] for each in series], "{} {}")
    names = [
        f"{name} in {each.medium.lower().rstrip('.')}" if each.medium else name
        for name, each in zip(names, series, strict=True)
    ]
    in_units = _distinguish(
        names, [unit.name for unit in _target_units(names, series, counts)], "{} [{}]", "no unit"
    )
    aliases = [(full, each.heading, each.code) for full, each in zip(in_units, series, strict=True)]
    renamed, ranks, chosen = _rename(in_units, aliases, options, other_columns)
    names = [renamed[number] if number in chosen else name for number, name in enumerate(names)]
    targets = _target_units(names, series, counts)
    names = _distinguish(names, [unit.name for unit in targets], "{} [{}]", "no unit")
    names = [f"{name}_value" if name in _RESERVED else name for name in names]

    parts: dict[str, dict[str, None]] = defaultdict(dict)
    converted: Counter[tuple[str, str, str]] = Counter()
    for number, (name, each, target) in enumerate(zip(names, series, targets, strict=True)):
        if number not in chosen or name not in options.renamings:
            parts[renamed[number] if number in chosen else plain[number]][name] = None
        if (unit := parse_unit(each.unit)).size != target.size or (target.name and not unit.name):
            converted[name, unit.name, target.name] += counts[number]
    notes += [
        f"{name} is kept apart by fraction, medium or unit, as {listing(map(repr, split))}."
        for name, split in parts.items()
        if len(split) > 1
    ]
    notes += [
        f"{name}: {counted(count, 'result')} {f'converted from {old} to' if old else 'with no unit taken to be in'} {new}."
        for (name, old, new), count in converted.items()
    ]
    sizes = np.array(
        [
            parse_unit(each.unit).size / to.size if each.unit else 1.0
            for each, to in zip(series, targets, strict=True)
        ]
    )
    if (sizes != 1).any():
        rows = sizes[numbers] != 1
        scaled = results["value"].to_numpy()[rows] * sizes[numbers[rows]]
        # 0.007 mg/l must equal 7 µg/l exactly, or one detection limit would count as two.
        distinct, where = np.unique(scaled, return_inverse=True)
        results.loc[rows, "value"] = np.array([float(f"{value:.14g}") for value in distinct])[where]

    variables: dict[str, Variable] = {}
    for name, each, target in zip(names, series, targets, strict=True):
        variables.setdefault(name, Variable(name, target.name, each.code))
    codes = {name: code for code, name in enumerate(variables)}
    results["variable"] = pd.Categorical.from_codes(
        np.array([codes[name] for name in names])[numbers], pd.Index(list(variables), dtype=object)
    )
    results["rank"] = np.array(ranks, np.int16)[numbers]
    del results["series"]
    return list(variables.values()), notes


def kept_variables(variables: list[Variable], keep: tuple[str, ...], *, must_exist: bool) -> list[str]:
    """The names of the variables that the `keep` option means, in its order."""
    aliases: list[tuple[str, ...]] = [(each.name, each.code) for each in variables]
    kept = []
    for name in keep:
        if not (found := _answers_to(name, aliases)) and must_exist:
            raise _unknown("keep", name, (each.name for each in variables))
        kept += [variables[number].name for number in found]
    return list(dict.fromkeys(kept))
