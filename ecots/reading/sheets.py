"""Which sheets of a workbook make the record."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import combinations
from typing import Any

from ecots.data.sites import key
from ecots.errors import EcotsError, suggest
from ecots.phrases import listing
from ecots.reading.files.cells import NoTableError, Sheet
from ecots.reading.options import ReadOptions
from ecots.reading.schema.dating import DatedTable, date_table
from ecots.reading.schema.headers import parse_heading
from ecots.reading.schema.legend import stated_above
from ecots.reading.schema.names import DETERMINAND, LIKELY, NO_SITE
from ecots.reading.schema.numbers import numbers_in
from ecots.results.notes import Note, NoteKind

_NAMES_NO_SITE = re.compile(
    rf"{NO_SITE.pattern}|data|raw|clean|daily|week|month|annual|year|mean|av(?:g|er)|summar|pivot|chart|graph|plot"
    r"|^(?:sheet|hoja|feuil|tabelle|plan|foglio|blad|ark|лист)"
)


def _variables(table: DatedTable) -> set[str]:
    if "variable" in table.roles:
        return set(map(key, table.role("variable")[0].texts))
    return {each.heading.key for each in table.measures}


def _readings(table: DatedTable) -> set[tuple[int, float]]:
    """Each day and number, but for zeros, which agree by chance."""
    days, numbers = table.days.astype(int), [numbers_in(table.columns[each.value]) for each in table.measures]
    return {
        pair
        for own in numbers
        for pair in zip(days[abs(own) > 0].tolist(), own[abs(own) > 0].tolist(), strict=True)
    }


def _visits(table: DatedTable) -> set[tuple[int, str]]:
    sites = table.role("site")[0].cells() if "site" in table.roles else [""] * len(table)
    return set(zip(table.days.astype(int).tolist(), sites, strict=True))


def _share(part: Set[Any], other: Set[Any]) -> float:
    return len(part & other) / max(min(len(part), len(other)), 1)


def _fit_together(tables: list[DatedTable]) -> bool:
    """Whether each sheet has its own variables, period or sites, so that reading them all mixes nothing."""
    if len({"site" in table.roles for table in tables}) > 1:
        return False
    names, visits, readings = [*map(_variables, tables)], [*map(_visits, tables)], [*map(_readings, tables)]
    for (i, one), (j, other) in combinations(enumerate(tables), 2):
        shared = _share(names[i], names[j])
        if one.days.max() < other.days.min() or other.days.max() < one.days.min():
            continue
        if _share(readings[i], readings[j]) > 0.3 or 0 < shared < 0.7:
            return False
        if "site" in one.roles:
            is_apart = _share(visits[i], visits[j]) < 0.05
        else:  # the sheets' names must then be those of sites, and the columns' those of variables
            is_named = any(DETERMINAND.search(each.heading.phrase) for each in one.measures)
            is_apart = is_named and not any(_NAMES_NO_SITE.search(str(t.sheet.name)) for t in (one, other))
        if shared and not is_apart:
            return False
    return True


def _without_extracts(tables: list[DatedTable]) -> tuple[list[DatedTable], list[DatedTable]]:
    """Later sheets often repeat parts of the first, a site or a year each, for a chart."""
    whole, extracts = _readings(tables[0]), []
    for table in tables[1:]:
        if 0 < len(own := _readings(table)) < 0.6 * len(whole) and _share(own, whole) > 0.95:
            extracts.append(table)
    return [table for table in tables if not any(table is each for each in extracts)], extracts


def _noting(
    tables: list[DatedTable], kind: NoteKind, wording: str, unread: Sequence[str | None]
) -> list[DatedTable]:
    first, names = tables[0], listing(map(repr, unread))
    note = Note(kind, f"{first.sheet.file}: {wording.format(names)}. Name one with sheet.", count=len(unread))
    return [replace(first, notes=(*first.notes, note)), *tables[1:]] if unread else tables


def _continues(table: DatedTable, main: DatedTable) -> bool:
    """Whether a small sheet is more of the record: in the same columns, or its variables in other years."""
    shared = _variables(table) & _variables(main)
    is_outside = (table.days < main.days.min()) | (table.days > main.days.max())
    return table.headings == main.headings or (len(table) > 20 and bool(shared) and is_outside.mean() > 0.5)


def _named_after_subjects(tables: list[DatedTable]) -> list[DatedTable]:
    """Sheets that each have only a "Value" may say in their titles, or their own names, what it is."""
    stated = [stated_above(table.above, LIKELY["variable"]) for table in tables]
    subjects = [said or str(table.sheet.name) for said, table in zip(stated, tables, strict=True)]
    is_stated = all(stated) or 2 * sum(map(bool, map(DETERMINAND.search, subjects))) > len(tables)
    is_lone = all(len(table.measures) == 1 and "variable" not in table.roles for table in tables)
    if not (
        is_stated
        and is_lone
        and len({*subjects}) == len(tables)
        and len({t.measures[0].heading.key for t in tables}) == 1
    ):
        return tables
    renamed = []
    for table, heading in zip(tables, map(parse_heading, subjects), strict=True):
        measure = table.measures[0]
        heading = replace(heading, unit=heading.unit or measure.heading.unit)
        renamed.append(replace(table, measures=[replace(measure, heading=heading)]))
    return renamed


def _chosen(found: list[DatedTable]) -> list[DatedTable]:
    if not any(DETERMINAND.search(each.heading.phrase) for each in found[0].measures):
        found = _named_after_subjects(found)
    names = [name for table in found for name in _variables(table)]
    if len(set(names)) == len(names) and all(len(_variables(table)) <= 3 for table in found):
        return found
    tables, extracts = _without_extracts(found)
    main = max(tables, key=len)
    read = [table for table in tables if 5 * len(table) > len(main) or _continues(table, main)]
    small = [table for table in tables if not any(table is each for each in read)]
    if len(read) > 1 and not _fit_together(read):
        raise EcotsError(
            f"{main.sheet.file} has data in several sheets: {listing(repr(t.sheet.name) for t in found)}. "
            'Choose one with sheet (--sheet), or read them all with sheet="*".'
        )
    for table in list(small):  # such as the laboratory's results, beside a sonde's profiles
        is_new = len(table) > 20 and not any(_variables(table) & _variables(each) for each in read)
        if is_new and _share(_visits(table), _visits(main)) > 0.5 and _fit_together([*read, table]):
            read, small = [*read, table], [each for each in small if each is not table]
    read = _noting(
        read, "left out", "sheets that repeat the first are not read ({})", [t.sheet.name for t in extracts]
    )
    # A report's first page tells of more than a few rows.
    kind: NoteKind = "suspect" if any(len(table) > 20 for table in small) else "left out"
    return _noting(read, kind, "smaller sheets are not read ({})", [table.sheet.name for table in small])


def data_sheets(file: str, sheets: list[Sheet], options: ReadOptions) -> list[DatedTable]:
    if options.sheet not in (None, "*"):
        chosen = [
            sheet
            for sheet in sheets
            if str(sheet.name).strip().casefold() == str(options.sheet).strip().casefold()
        ]
        if not chosen:
            raise EcotsError(
                f'{file} has no sheet "{options.sheet}" with cells in it. '
                + suggest(options.sheet, (sheet.name for sheet in sheets))
            )
        sheets = chosen
    elif hidden := [sheet.name for sheet in sheets if sheet.is_hidden]:
        visible = data_sheets(file, [sheet for sheet in sheets if not sheet.is_hidden], options)
        return _noting(visible, "left out", "hidden sheets are not read ({})", hidden)
    if not sheets:
        raise EcotsError(f"{file} is empty.")
    tables, failures = [], []
    for sheet in sheets:
        try:
            tables.append(date_table(sheet, options))
        except EcotsError as error:
            failures.append((sheet.height, error))
    most_rows = max(map(len, tables), default=0)
    for rows, failure in sorted(failures, key=lambda each: (isinstance(each[1], NoTableError), -each[0])):
        # A fault in a sheet of data must not make another sheet look like the only one.
        holds_data = not isinstance(failure, NoTableError) and (5 * rows > most_rows or options.sheet)
        if holds_data or not tables:
            raise failure
    return tables if options.sheet == "*" or len(tables) == 1 else _chosen(tables)
