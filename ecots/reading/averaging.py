"""Results to wide tables: repeats, then depths, then visits, then calendar steps."""

import numpy as np
import pandas as pd

from ecots.data import nondetects
from ecots.data.record import Record
from ecots.data.sites import NAMES_A_REPEAT, splits_repeats
from ecots.data.tables import dates_of
from ecots.data.visits import SHARE_SUFFIXES, Visits, floor_below
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Ints
from ecots.reading.assembly import Assembly
from ecots.reading.files.cells import MOST_CELLS, Column, combinations
from ecots.reading.schema.names import RESULT_NAME, USUAL
from ecots.reading.schema.numbers import Kind, is_missing, is_numeric
from ecots.reading.schema.roles import in_roles
from ecots.reading.selection import codes_of, per_variable
from ecots.results.notes import Note, NoteKind

_SAMPLE = ("point", "date", "depth", "layer", "variable")
# What is averaged beside the value, where any result lies beyond a limit.
_LIMITS = ("censored", "exceeds", "lower", "upper")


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


def without_copies(assembly: Assembly, results: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    copies, conflicting = repeats(assembly, results)
    if count := int(copies.sum()):
        notes.append(
            Note("left out", "Dropped {count} of a result.", "", count, "exact copy", "exact copies")
        )
    if count := int(conflicting.sum()):
        wording = "Averaged {count} that repeat a sample but are not exact copies."
        notes.append(Note("averaged", wording, count=count, noun="result"))
    return results[~copies] if copies.any() else results


def with_nondetects_halved(results: pd.DataFrame, recensor: bool, notes: list[Note]) -> pd.DataFrame:
    """Add `_LIMITS`, and put half the limit for each non-detect, after recensoring each site's series."""
    values, censored = results["value"].to_numpy().copy(), (results["kind"] == Kind.BELOW).to_numpy().copy()
    dates, above = results["date"].to_numpy(), (results["kind"] == Kind.ABOVE).to_numpy()
    margins = results["margin"].to_numpy()
    if not (censored | above).any() and not margins.any():
        return results
    lower = np.where(censored, floor_below(values), values - margins)
    upper = np.where(above, np.inf, values + margins)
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
        wording = f"{name}: {{count}} recensored at the highest usual detection limit ({limit})."
        notes.append(Note("substituted", wording, name, count, "result"))
    fates: list[tuple[Bools, NoteKind, str, str]] = [
        (isolated & censored, "left out", "non-detect", "with an isolated high limit set aside"),
        (
            isolated & ~censored,
            "left out",
            "measured result",
            "set aside, from a spell with an isolated high limit",
        ),
        (censored & ~isolated, "substituted", "non-detect", "taken as half the limit"),
        (above, "substituted", "result", 'given as ">" taken at the stated value'),
    ]
    for marked, kind, noun, fate in fates:
        notes += [
            Note(kind, f"{name}: {{count}} {fate}.", name, n, noun)
            for name, n in per_variable(results, marked)
        ]
    # Half of a limit below zero, as for a temperature, would lie above the limit.
    values = np.where(censored & (values > 0), values / 2, values)
    results = results.assign(
        value=values, censored=censored * 1.0, exceeds=above * 1.0, lower=lower, upper=upper
    )
    return results[~isolated] if isolated.any() else results


def mean_by(results: pd.DataFrame, *names: str) -> pd.DataFrame:
    groups, examples = combinations(codes_of(results, *names))
    if len(examples) == len(results):
        return results
    # Numbered groups need no hashing, and pandas' compensated sums keep equal values tied.
    labels = pd.Categorical.from_codes(groups, pd.RangeIndex(len(examples)))
    means = results.filter(["value", *_LIMITS]).groupby(labels, observed=False).mean()
    return results.iloc[examples].assign(**{name: mean.to_numpy() for name, mean in means.items()})


def spread(results: pd.DataFrame, rows: Ints, front: pd.DataFrame) -> Record:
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
    shares, reported, dates = {}, {}, dates_of(front)
    if "lower" in results:
        by_variable = pd.Series(columns).groupby(columns).indices
        value, below, above, lower, upper = results[["value", *_LIMITS]].to_numpy().T
        for column in np.unique(columns[(lower < upper) | (below > 0)]):
            own = by_variable[column][np.argsort(rows[by_variable[column]])]
            reported[names[column]] = Visits(rows[own], dates[rows[own]], value[own], lower[own], upper[own])
            for suffix, share in zip(SHARE_SUFFIXES, (below[own], above[own]), strict=True):
                if share.any():
                    shares[names[column] + suffix] = pd.Series(share, rows[own])
    parts = [
        front.reset_index(drop=True),
        pd.DataFrame(values, columns=names),
        pd.DataFrame(shares, range(len(front))),
    ]
    frame = pd.concat(parts, axis="columns")
    return Record(
        frame.loc[:, ~frame.columns.duplicated(keep="last")],
        "day",
        np.ones(len(frame), bool),
        reported=reported,
    )


def by_visit(results: pd.DataFrame, notes: list[Note], *, keep_depths: bool = False) -> Record:
    """One row for each site and date, or for each depth of it."""
    samples = mean_by(results.filter([*_SAMPLE, "site", "value", *_LIMITS]), *_SAMPLE)
    placed = [
        name
        for name, blank in (("depth", samples["depth"].isna()), ("layer", samples["layer"] == ""))
        if not blank.all()
    ]
    keys = ["site", "date", *(placed if keep_depths else ())]
    points = mean_by(samples, "point", *keys, "variable")
    if len(points) < len(samples):
        wording = "Averaged {count} over depth, to one for each variable and visit."
        notes.append(Note("averaged", wording, count=len(samples), noun="result"))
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
            and not NAMES_A_REPEAT.search(table.headings[index].key)
            and not is_numeric(column)
        ]
        if not labels:
            continue
        results = assembly.results[assembly.results["table"] == number]
        samples = codes_of(results, *_SAMPLE)
        distinct = len(combinations(samples)[1])
        for index in labels:
            apart = combinations([*samples, table.columns[index].codes[results["position"]]])[1]
            if splits_repeats(len(results), distinct, len(apart)):
                name = table.headings[index].text
                raise EcotsError(
                    f'{table.sheet.place}: rows of one date differ in "{name}". If it names sites, '
                    "variables or layers, set site_column, variable_column or layer_column "
                    f'(as in --site-column "{name}"). To average the rows, set site_name (--site-name).'
                )
