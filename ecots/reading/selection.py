"""Grouping and counting results, and choosing them by site, depth and layer."""

from typing import Any

import numpy as np
import pandas as pd

from ecots.errors import EcotsError, suggest
from ecots.numerics.arrays import Bools, Ints
from ecots.reading.files.cells import combinations
from ecots.results.notes import Note, NoteKind

# Results that agree in all of these are repeats.
SAMPLE = ("point", "date", "depth", "layer", "variable")


def note_on(variable: str, kind: NoteKind, count: int, fate: str, noun: str = "result") -> Note:
    """A note on what became of some of one variable's results."""
    return Note(kind, f"{variable}: {{count}} {fate}.", variable, int(count), noun)


def left_out_note(reason: str, count: int) -> Note:
    return Note("left out", f"Left out {{count}}: {reason}.", "", count, "result")


def _codes(column: Any) -> Ints:
    if isinstance(column, pd.Categorical):
        return np.asarray(column.codes)
    values = np.asarray(column)
    if values.dtype.kind == "M":
        values = values.view(np.int64) // 86400
    if values.dtype.kind == "i":
        return np.asarray(values - values.min(initial=0))
    return np.asarray(pd.factorize(values)[0] + 1)


def codes_of(results: pd.DataFrame, *names: str) -> list[Ints]:
    """Each named column as small whole numbers."""
    return [_codes(results[name].array) for name in names]


def per_variable(results: pd.DataFrame, rows: Bools | Ints) -> list[tuple[str, int]]:
    """How many of the chosen results each variable has, if any."""
    variables = results["variable"].array
    counts = np.bincount(variables.codes[rows], minlength=len(variables.categories))
    return [(name, count) for name, count in zip(variables.categories, counts, strict=True) if count]


def find_name(option: str, name: str, column: pd.Series) -> str:
    known = sorted(filter(None, column.unique()))
    if not known:
        raise EcotsError(f"{option}: the data have no {option}s. Name their column with {option}_column.")
    for same in (lambda text: text, str.casefold):
        if found := [each for each in known if same(each) == same(name.strip())]:
            return str(found[0])
    raise EcotsError(f'{option}: the data have no {option} "{name}". {suggest(name, known)}')


def _never_placed(results: pd.DataFrame) -> Bools:
    """Results such as Secchi depth, whose series has no depth or layer at all, suit any depth."""
    series, _ = combinations(codes_of(results, "site", "variable"))
    placed = results["depth"].notna().to_numpy() | (results["layer"] != "").to_numpy()
    return np.asarray(np.bincount(series, placed)[series] == 0)


def unwanted(
    results: pd.DataFrame, site: str | None, depth: tuple[float, float] | None, layer: str | None
) -> dict[str, Bools]:
    """For each reason, the results that it excludes."""
    excluded = {}
    if site is not None:
        excluded["another site"] = (results["site"] != find_name("site", site, results["site"])).to_numpy()
    if depth is not None:
        if results["depth"].isna().all():
            raise EcotsError("depth: the data have no depths. Name their column with depth_column.")
        outside = ~results["depth"].between(*depth).to_numpy()
        excluded[f"not at {depth[0]:g} to {depth[1]:g} m"] = outside & ~_never_placed(results)
    if layer is not None:
        others = (results["layer"] != find_name("layer", layer, results["layer"])).to_numpy()
        excluded["another layer"] = others & ~_never_placed(results)
    if excluded and np.any(list(excluded.values()), axis=0).all():
        raise EcotsError(
            f"No results are left: every one is {' or '.join(excluded).replace('another', 'from another')}."
        )
    return excluded
