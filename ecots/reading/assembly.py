"""Dated tables to one set of results. Every decision that rests on the whole record is taken from here on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations as pairs_of
from pathlib import PurePath

import numpy as np
import pandas as pd

from ecots.data.sites import BLANK_SITE, ONLY_SITE, blank_site_note, key
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Ints
from ecots.phrases import listing
from ecots.reading.files.cells import Column, combinations, stacked
from ecots.reading.files.delimited import CUT_SHORT
from ecots.reading.flags import Marks, judge_unknown
from ecots.reading.options import ReadOptions
from ecots.reading.places import sites_of, unify
from ecots.reading.results import MARKED_MISSING, Readout, read_results
from ecots.reading.schema.dating import DatedTable
from ecots.reading.schema.numbers import Kind
from ecots.reading.schema.undated import WORKINGS
from ecots.reading.selection import codes_of, left_out_note, note_on, per_variable, unwanted
from ecots.reading.variables import Variable, kept_variables, name_variables
from ecots.results.notes import Note

# The share of a site's results that may be lost for want of a limit: means then rise by at most as much.
_MOST_LOST, _MOST_GAPS = 0.05, 0.3


@dataclass(frozen=True)
class Assembly:
    """`results` has table, position, site, point, date, seconds, depth, layer, variable, value, margin, kind.

    `point` tells apart the sites that `site_name` has pooled. `skipped` lists the cells that gave no result
    (table, position, column, content, reason), and `excluded` the results that the options left out.
    `withheld` has the variables that cannot be averaged, each with the points where that is so.
    """

    tables: Sequence[DatedTable]
    readouts: list[Readout]
    sites: list[Column]
    results: pd.DataFrame
    variables: list[Variable]
    skipped: pd.DataFrame
    excluded: pd.DataFrame
    notes: list[Note]
    withheld: dict[str, set[str]]

    def rows_of(self, frame: pd.DataFrame) -> Ints:
        """For each table and position in the frame, its place among the rows of all the tables."""
        starts = np.cumsum([0, *map(len, self.tables)])
        return np.asarray(starts[frame["table"].to_numpy(int)] + frame["position"].to_numpy(int))


def _categorical(columns: Sequence[Column]) -> pd.Categorical:
    names = pd.Index(sorted({text for column in columns for text in column.texts}), dtype=object)
    small = np.min_scalar_type(-len(names) - 1)
    codes = [names.get_indexer(column.texts).astype(small).take(column.codes) for column in columns]
    return pd.Categorical.from_codes(np.concatenate(codes), names, validate=False)


def _are_rivals(one: tuple[DatedTable, Readout], other: tuple[DatedTable, Readout]) -> bool:
    """Whether two tables hold different records of one variable for the same years."""
    start, end = max(one[0].days.min(), other[0].days.min()), min(one[0].days.max(), other[0].days.max())
    if end - start < np.timedelta64(90, "D"):
        return False
    records = []
    for table, readout in (one, other):
        days = table.days[readout.results["position"]]
        names = np.array([key(each.name) for each in readout.series])[readout.results["series"]]
        record = pd.DataFrame({"name": names, "day": days, "value": readout.results["value"]})
        records.append(record[(days >= start) & (days <= end)].drop_duplicates())
    common = set(records[0]["name"]) & set(records[1]["name"])
    fewer = min(record["name"].isin(common).sum() for record in records)
    return bool(len(records[0].merge(records[1])) < fewer / 2)


def _are_named_apart(one: tuple[DatedTable, Readout], other: tuple[DatedTable, Readout]) -> bool:
    """Whether two tables hold one variable, and their headers name different places."""
    names = [{key(each.name) for each in readout.series} for _, readout in (one, other)]
    differ = any(a.casefold() != b.casefold() for a, b in zip(one[0].named, other[0].named, strict=False))
    return differ and bool(names[0] & names[1])


def _table_names(tables: Sequence[DatedTable]) -> list[str]:
    """The shortest names that tell tables apart: from their headers, or else of their files or sheets."""
    several_files = len({table.sheet.file for table in tables}) > 1
    names = [PurePath(t.sheet.file).stem if several_files else t.sheet.name or t.sheet.file for t in tables]
    if (
        all(table.named for table in tables)
        and (places := {table.named for table in tables})
        and len(places) > 1
    ):
        parts = 1 if len({place[0] for place in places}) == len(places) else 2
        return [" / ".join(table.named[:parts]) for table in tables]
    return names if len(set(names)) == len(names) else [f"{name} {n}" for n, name in enumerate(names, 1)]


def _name_sites(
    tables: Sequence[DatedTable], readouts: list[Readout], options: ReadOptions
) -> tuple[list[Column], list[Note]]:
    given = [sites_of(table, options.site_column is not None) for table in tables]
    unsited = [
        (table, each) for table, each, sites in zip(tables, readouts, given, strict=True) if sites is None
    ]
    rivals = any(_are_named_apart(*pair) or _are_rivals(*pair) for pair in pairs_of(unsited, 2))
    names = iter(_table_names([table for table, _ in unsited]) if rivals else [ONLY_SITE] * len(unsited))
    sites, notes = unify(
        [each or Column.constant(next(names), len(table)) for table, each in zip(tables, given, strict=True)],
        "site",
    )
    if blank := sum(int(each.counts[each.texts == BLANK_SITE].sum()) for each in sites):
        notes.append(blank_site_note(blank))
    if rivals:
        wording = (
            "Tables with no site column name different places, or give different results for the same "
            "period, so each is taken as a site. Set site_name to average them."
        )
        notes.append(Note("assumed", wording, count=len(unsited)))
    return sites, notes


def _gather(
    tables: Sequence[DatedTable], readouts: list[Readout], sites: list[Column]
) -> tuple[pd.DataFrame, list[Note]]:
    frames, point_parts, layer_parts, series_before = [], [], [], 0
    for number, (table, readout) in enumerate(zip(tables, readouts, strict=True)):
        frame, rows = readout.results, readout.results["position"].to_numpy()
        point_parts.append(Column(sites[number].codes[rows], sites[number].texts))
        layer_parts.append(
            Column(frame["layer"].cat.codes.to_numpy(), frame["layer"].cat.categories.to_numpy())
        )
        frames.append(
            frame.drop(columns="layer").assign(
                table=np.int32(number),
                series=frame["series"] + series_before,
                date=table.days[rows].astype("datetime64[s]"),
                seconds=table.seconds[rows].astype(np.int32),
            )
        )
        series_before += len(readout.series)
    layers, notes = unify(layer_parts, "layer")
    results = pd.concat(frames, ignore_index=True)
    results["site"] = results["point"] = _categorical(point_parts)
    results["layer"] = _categorical(layers)
    return results, notes


def _second_choices(results: pd.DataFrame) -> Bools:
    """Results for which a column that `rename` prefers has a value."""
    if not results["rank"].any():
        return np.zeros(len(results), bool)
    samples, _ = combinations(codes_of(results, "point", "date", "seconds", "depth", "layer", "variable"))
    return np.asarray(results["rank"] > results["rank"].groupby(samples).transform("min"))


def _supply_limits(results: pd.DataFrame) -> list[Note]:
    """A non-detect with no limit takes the variable's nearest reported one. None is ever made up."""
    open_rows = (results["kind"] >= Kind.UNDETECTED).to_numpy()
    if not open_rows.any():
        return []
    notes = []
    affected = results[results["variable"].isin(results["variable"][open_rows].unique())]
    for name, rows in affected.groupby("variable", observed=True):
        unknown, known = rows[rows["kind"] >= Kind.UNDETECTED], rows[rows["kind"] == Kind.BELOW]
        if len(known):
            unknown, known = unknown.sort_values("date"), known.sort_values(["date", "value"])
            asked, limits = unknown[["date", "site"]], known[["date", "site", "value"]]
            here = pd.merge_asof(asked, limits, on="date", by="site", direction="nearest")["value"]
            anywhere = pd.merge_asof(asked, limits, on="date", direction="nearest")["value"]
            results.loc[unknown.index, "value"] = here.fillna(anywhere).to_numpy()
            results.loc[unknown.index, "kind"] = np.int8(Kind.BELOW)
            fate = "with no limit took the nearest reported limit"
            notes.append(note_on(name, "substituted", len(unknown), fate, "non-detect"))
    return notes


def _withheld(results: pd.DataFrame) -> tuple[dict[str, set[str]], list[Note]]:
    """By variable, the sites whose means would be too high without their non-detects that have no limit."""
    is_lost, withheld, notes = results["kind"] >= Kind.UNDETECTED, {}, []
    affected = results[results["variable"].isin(results["variable"][is_lost].unique())]
    for name, rows in affected.groupby("variable", observed=True):
        if (lost := rows["kind"] >= Kind.UNDETECTED).all():
            continue
        low, middle = rows["value"][~lost].quantile([0.2, 0.5])
        # Among values that keep well away from zero, as pH does, an occasional "ND" is "no data".
        is_ambiguous = (rows["kind"][lost] == Kind.ND).all()
        is_gap = is_ambiguous and (low < 0 or low > 0.8 * middle)
        shares = lost.groupby(rows["point"], observed=True).mean()
        remedy = f'Give the limit with zero_limits (--zero-limits "{name}=LIMIT")'
        remedy += ', or set missing if "ND" means no data' * bool(is_ambiguous)
        if sites := set(shares.index[shares > (_MOST_GAPS if is_gap else _MOST_LOST)]):
            withheld[name] = sites
            wording = (
                f"{name} cannot be averaged or analysed: the file gives no limit for {{count}}, and means "
                f"without them would be too high. {remedy}."
            )
            notes.append(Note("withheld", wording, name, int(lost.sum()), "non-detect"))
        else:
            fate = f"with no limit anywhere left out, which may make means too high. {remedy}"
            notes.append(note_on(name, "suspect", lost.sum(), fate, "non-detect"))
    return withheld, notes


def _skipped_notes(tables: Sequence[DatedTable], skipped: pd.DataFrame) -> list[Note]:
    notes = []
    undated = Counter(reason for table in tables for reason in table.undated.drop_duplicates("row")["reason"])
    for reason in ("no date", "summary row", CUT_SHORT, WORKINGS):
        if undated[reason]:
            notes.append(Note("left out", f"Set aside {{count}}: {reason}.", "", undated[reason], "row"))
    for reason, cells in skipped[skipped["reason"] != MARKED_MISSING].groupby("reason"):
        examples = ""
        if reason in ("missing code", "text in place of a result", "non-detect with no limit"):
            counts = sorted(Counter(cells["content"]).items(), key=lambda item: (-item[1], item[0]))
            examples = " (" + listing((f'{count:,} "{text[:40]}"' for text, count in counts), most=5) + ")"
        notes.append(Note("left out", f"Set aside {{count}}: {reason}{examples}.", "", len(cells), "result"))
    return notes


def _result_notes(results: pd.DataFrame) -> list[Note]:
    marks = {
        "given as an interval, of which the midpoint is used": results["margin"] != 0,
        "marked as estimated or suspect, and used": results["kind"] == Kind.ESTIMATE,
    }
    return [
        note_on(name, "caution", count, what)
        for what, rows in marks.items()
        for name, count in per_variable(results, rows.to_numpy())
    ]


def _side_by_side(tables: Sequence[DatedTable]) -> set[str]:
    """Names that one wide file uses twice in different cases, and so means differently."""
    distinct = set()
    for table in tables:
        names = {measure.heading.name for measure in table.measures}
        spellings = Counter(name.casefold() for name in names)
        distinct |= {name for name in names if spellings[name.casefold()] > 1}
    return distinct


def _without_limits(results: pd.DataFrame) -> pd.DataFrame:
    """The non-detects for which no limit could be found, as skipped cells."""
    lost = results[results["kind"] >= Kind.UNDETECTED]
    return lost[["table", "position"]].assign(
        column=lost["variable"].astype(object),
        content=np.where(lost["kind"] == Kind.ND, "ND", "not detected"),
        reason="non-detect with no limit",
    )


def _exclusions(results: pd.DataFrame, kept: list[str], options: ReadOptions) -> pd.Categorical:
    """For each result, the first reason for which the options leave it out; missing if there is none."""
    reasons = {
        "variable not kept": ~results["variable"].cat.categories.isin(kept)[results["variable"].cat.codes],
        **unwanted(results, options.site, options.depth, options.layer),
        "a preferred column has a value": _second_choices(results),
    }
    codes = np.select(list(reasons.values()), np.arange(len(reasons), dtype=np.int8), np.int8(-1))
    return pd.Categorical.from_codes(codes, list(reasons))


def _marks(readouts: list[Readout], is_valued: Bools) -> list[Marks]:
    """All the tables' unknown flags, by the rows of the results that have a value."""
    marks, before, numbers = [], 0, np.cumsum(is_valued) - 1
    for readout in readouts:
        for each in readout.marks:
            valued = is_valued[rows := before + each.rows]
            marks.append(replace(each, rows=numbers[rows[valued]], codes=each.codes.take(valued)))
        before += len(readout.results)
    return marks


def assemble(tables: Sequence[DatedTable], options: ReadOptions, *, is_cut: bool = False) -> Assembly:
    """With `is_cut`, the options may name variables that were first measured after the tables end."""
    readouts = [read_results(table, options) for table in tables]
    skipped = stacked([readout.skipped.assign(table=number) for number, readout in enumerate(readouts)])
    if not any(np.isfinite(readout.results["value"]).any() for readout in readouts):
        places = listing(table.sheet.place for table in tables)
        raise EcotsError(
            " ".join([f"{places}: found no results.", *map(str, _skipped_notes(tables, skipped))])
        )
    sites, site_notes = _name_sites(tables, readouts, options)
    results, layer_notes = _gather(tables, readouts, sites)
    columns = {key(text) for table in tables for each in table.headings for text in (each.text, each.name)}
    if is_cut:
        columns |= {key(old) for olds in options.renamings.values() for old in olds}
        columns |= {key(name) for option in ("units", "zero_limits") for name in options.declared(option)}
    series = [each for readout in readouts for each in readout.series]
    variables, naming_notes = name_variables(results, series, options, _side_by_side(tables), columns)

    notes = [
        note
        for table, readout in zip(tables, readouts, strict=True)
        for note in (*table.notes, *readout.notes)
    ]
    notes += site_notes + layer_notes + naming_notes + _supply_limits(results)
    is_valued, withheld = (results["kind"] < Kind.UNDETECTED).to_numpy(), dict[str, set[str]]()
    if not is_valued.all():
        withheld, losses = _withheld(results)
        notes += losses
        skipped, results = (
            stacked([skipped, _without_limits(results)]),
            results[is_valued].reset_index(drop=True),
        )
    notes += _skipped_notes(tables, skipped)

    if options.keep:
        variables = kept_variables(variables, options.keep, must_exist=not is_cut)
    reasons = _exclusions(results, [each.name for each in variables], options)
    # The whole record has been judged already, and has more to show than its early years.
    notes += judge_unknown(results, reasons.isna(), _marks(readouts, is_valued), may_stop=not is_cut)
    left_out = [left_out_note(why, count) for why, count in reasons.value_counts().items() if count]
    if reasons.notna().all():
        raise EcotsError(" ".join(["No results are left.", *map(str, left_out)]))
    excluded = results.loc[reasons.notna(), ["table", "position"]].assign(reason=reasons.dropna())
    if left_out:
        results = results[reasons.isna()].reset_index(drop=True)
    present = set(results["variable"].unique())
    variables = [each for each in variables if each.name in present]
    results["variable"] = results["variable"].cat.set_categories(
        pd.Index([each.name for each in variables], dtype=object)
    )
    if options.site_name is not None:
        if (pooled := results["point"].nunique()) > 1:
            notes.append(
                Note("averaged", f'{{count}} are averaged as "{options.site_name}".', "", pooled, "site")
            )
        results["site"] = _categorical([Column.constant(options.site_name, len(results))])
    points = set(results["point"].unique()) if withheld else set()
    withheld = {name: at for name, at in withheld.items() if name in present and at & points}
    notes = [note for note in notes if note.kind != "withheld" or note.variable in withheld]
    notes = list(dict.fromkeys(notes + left_out + _result_notes(results)))
    results = results.drop(columns="rank")
    return Assembly(tables, readouts, sites, results, variables, skipped, excluded, notes, withheld)
