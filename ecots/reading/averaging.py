"""Results to wide tables: repeats, then depths, then visits, then calendar steps."""

import re

import numpy as np
import pandas as pd

from ecots.data import nondetects
from ecots.data.tables import CENSORED_SUFFIX
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Ints
from ecots.phrases import counted
from ecots.reading.assembly import Assembly
from ecots.reading.cells import MOST_CELLS, Column, combinations
from ecots.reading.layouts import RESULT_NAME, USUAL
from ecots.reading.numbers import Kind, is_missing, is_numeric
from ecots.reading.roles import in_roles
from ecots.reading.selection import codes_of, per_variable

_SAMPLE = ("point", "date", "depth", "layer", "variable")
_NAMES_A_REPEAT = re.compile(r"rep|dup|comment|note|remark|method|lab|analyst|sampler|observer|time|status")


def _replicate_numbers(assembly: Assembly, results: pd.DataFrame, alike: Ints) -> Ints:
    """Among equal results, count the rows that differ in some other cell: those are true replicates."""
    numbers = np.zeros(len(results), int)
    for number, rows in results.groupby("table").indices.items():
        table, positions = assembly.tables[number], results["position"].to_numpy()[rows]
        named = [column for index, column in table.columns.items() if table.headings[index].text]
        cells = [pd.factorize(column.texts[column.codes[positions]])[0] for column in named]
        numbers[rows] = pd.Series(combinations(cells)[0]).groupby(alike[rows]).rank(method="dense")
    return numbers


def repeats(assembly: Assembly, results: pd.DataFrame) -> tuple[Bools, Bools]:
    """Which results are exact copies of an earlier one, and which of the rest share a time and place."""
    samples, _ = combinations(codes_of(results, *_SAMPLE, "seconds"))
    repeated = np.bincount(samples)[samples] > 1
    copies = np.zeros(len(results), bool)
    if repeated.any():
        alike, _ = combinations([samples[repeated], *codes_of(results[repeated], "value", "kind")])
        numbers = _replicate_numbers(assembly, results[repeated], alike)
        copies[repeated] = pd.DataFrame({"alike": alike, "replicate": numbers}).duplicated()
    return copies, ~copies & (np.bincount(samples, ~copies)[samples] > 1)


def without_copies(assembly: Assembly, results: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    copies, conflicting = repeats(assembly, results)
    if copies.any():
        notes.append(f"Dropped {counted(copies.sum(), 'exact copy', 'exact copies')} of a result.")
    if conflicting.any():
        notes.append(
            f"Averaged {counted(conflicting.sum(), 'result')} that repeat a sample but are not exact copies."
        )
    return results[~copies] if copies.any() else results


def with_nondetects_halved(results: pd.DataFrame, recensor: bool, notes: list[str]) -> pd.DataFrame:
    """Add `censored`, and put half the limit for each non-detect, after recensoring each site's series."""
    values, censored = results["value"].to_numpy().copy(), (results["kind"] == Kind.BELOW).to_numpy().copy()
    dates, above = results["date"].to_numpy(), (results["kind"] == Kind.ABOVE).to_numpy()
    changed: Bools = np.zeros(len(results), bool)
    isolated = changed.copy()
    if recensor and censored.any():
        series, _ = combinations(codes_of(results, "site", "variable"))
        affected = np.flatnonzero((np.bincount(series, censored)[series] > 0) & ~above)
        affected = affected[np.argsort(series[affected], kind="stable")]
        for rows in np.split(affected, np.flatnonzero(np.diff(series[affected])) + 1):
            one = nondetects.recensor(values[rows], censored[rows], dates[rows])
            values[rows], censored[rows], changed[rows], isolated[rows] = (
                one.values,
                one.censored,
                one.changed,
                one.isolated,
            )
    for name, count in per_variable(results, changed):
        limits = values[changed & (results["variable"] == name).to_numpy()]
        limit = (
            f"{limits[0]:g}"
            if limits.min() == limits.max()
            else f"{limits.min():g} to {limits.max():g}, by site"
        )
        notes.append(
            f"{name}: {counted(count, 'result')} recensored at the highest usual detection limit ({limit})."
        )
    for marked, noun, fate in (
        (isolated & censored, "non-detect", "with an isolated high limit set aside"),
        (isolated & ~censored, "measured result", "set aside, from a spell with an isolated high limit"),
        (censored & ~isolated, "non-detect", "taken as half the limit"),
        (above, "result", 'given as ">" taken at the stated value'),
    ):
        notes += [f"{name}: {counted(count, noun)} {fate}." for name, count in per_variable(results, marked)]
    # Half of a limit below zero, as for a temperature, would lie above the limit.
    values = np.where(censored & (values > 0), values / 2, values)
    results = results.assign(value=values, censored=censored.astype(float))
    return results[~isolated] if isolated.any() else results


def mean_by(results: pd.DataFrame, *names: str) -> pd.DataFrame:
    groups, examples = combinations(codes_of(results, *names))
    if len(examples) == len(results):
        return results
    # Numbered groups need no hashing, and pandas' compensated sums keep equal values tied.
    labels = pd.Categorical.from_codes(groups, pd.RangeIndex(len(examples)))
    means = results[["value", "censored"]].groupby(labels, observed=False).mean()
    return results.iloc[examples].assign(
        value=means["value"].to_numpy(), censored=means["censored"].to_numpy()
    )


def spread(results: pd.DataFrame, rows: Ints, front: pd.DataFrame) -> pd.DataFrame:
    """`front`, followed by a column for each variable; result i goes in row `rows[i]`."""
    variables = Column(
        results["variable"].cat.codes.to_numpy(), results["variable"].cat.categories.to_numpy()
    )
    variables = variables.take(np.ones(len(results), bool))
    names, columns = variables.texts.tolist(), variables.codes
    if len(front) * len(names) > MOST_CELLS:
        raise EcotsError(
            f"{len(names):,} variables on {len(front):,} rows exceed the limit of {MOST_CELLS:,} cells. "
            "Choose variables with keep (--keep), or a site with site (--site)."
        )
    values = np.full((len(front), len(names)), np.nan)
    values[rows, columns] = results["value"].to_numpy()
    has_nondetects = np.bincount(columns, results["censored"], len(names)) > 0
    shares, chosen = np.full((len(front), has_nondetects.sum()), np.nan), has_nondetects[columns]
    shares[rows[chosen], np.cumsum(has_nondetects)[columns[chosen]] - 1] = results["censored"].to_numpy()[
        chosen
    ]
    share_names = [name + CENSORED_SUFFIX for name, has in zip(names, has_nondetects, strict=True) if has]
    parts = [
        front.reset_index(drop=True),
        pd.DataFrame(values, columns=names),
        pd.DataFrame(shares, columns=share_names),
    ]
    frame = pd.concat(parts, axis="columns")
    return frame.loc[:, ~frame.columns.duplicated(keep="last")]


def by_visit(results: pd.DataFrame, notes: list[str], *, keep_depths: bool = False) -> pd.DataFrame:
    """One row for each site and date, or for each depth of it."""
    samples = mean_by(results[[*_SAMPLE, "site", "value", "censored"]], *_SAMPLE)
    placed = [
        name
        for name, blank in (("depth", samples["depth"].isna()), ("layer", samples["layer"] == ""))
        if not blank.all()
    ]
    keys = ["site", "date", *(placed if keep_depths else ())]
    points = mean_by(samples, "point", *keys, "variable")
    if len(points) < len(samples):
        notes.append(
            f"Averaged {counted(len(samples), 'result')} over depth, to one for each variable and visit."
        )
    visits = points if points["site"].equals(points["point"]) else mean_by(points, *keys, "variable")
    rows, examples = combinations(codes_of(visits, *keys))
    front = visits[["date", "site", *keys[2:]]].iloc[examples].reset_index(drop=True).sort_values(keys)
    front = front.astype({name: str for name in keys if name in ("site", "layer")})
    return spread(visits, np.argsort(front.index)[rows], front)


def refuse_hidden_series(assembly: Assembly) -> None:
    """Refuse to average rows of one date that a text column tells apart, as it would sites or variables."""
    for number, table in enumerate(assembly.tables):
        lone_value = "variable" not in table.roles and len(table.measures) == 1
        lone_value = lone_value and bool(RESULT_NAME.search(table.measures[0].heading.key))
        if table.layout is not USUAL or ("site" in table.roles and not lone_value):
            continue
        taken = in_roles(table.roles).union(*(m.columns for m in table.measures))
        labels = [
            index
            for index, column in table.columns.items()
            if index not in taken
            and 1 < sum(not is_missing(text) for text in column.texts[:1000]) <= len(table) / 2
            and not _NAMES_A_REPEAT.search(table.headings[index].key)
            and not is_numeric(column)
        ]
        if not labels:
            continue
        results = assembly.results[assembly.results["table"] == number]
        samples = codes_of(results, *_SAMPLE)
        surplus = len(results) - len(combinations(samples)[1])
        for index in labels:
            apart = combinations([*samples, table.columns[index].codes[results["position"]]])[1]
            if surplus > len(results) / 5 and len(results) - len(apart) < surplus / 5:
                name = table.headings[index].text
                raise EcotsError(
                    f'{table.sheet.place}: rows of one date differ in "{name}". If it names sites, '
                    "variables or layers, set site_column, variable_column or layer_column "
                    f'(as in --site-column "{name}"). To average the rows, set site_name (--site-name).'
                )
