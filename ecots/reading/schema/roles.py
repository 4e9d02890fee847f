"""Giving each column its role, from the options, the layout, its name and what it holds."""

import re
from collections.abc import Callable, Collection

import numpy as np

from ecots.data.date_spellings import MONTHS, clock_seconds, date_style
from ecots.data.sites import key
from ecots.errors import EcotsError
from ecots.phrases import listing
from ecots.reading.agencies.layout import Layout
from ecots.reading.files.cells import Column, NoTableError
from ecots.reading.options import ReadOptions
from ecots.reading.schema.body import Body
from ecots.reading.schema.headers import NUMERIC_STYLES
from ecots.reading.schema.names import LIKELY, RESULT_NAME, USUAL
from ecots.reading.schema.numbers import Kind, is_missing, is_numeric, qualifier_kind
from ecots.reading.schema.units import looks_like_unit

# For each role, its columns, best first.
Roles = dict[str, list[int]]

SIGNS = (Kind.BELOW, Kind.ABOVE, Kind.UNDETECTED, Kind.ND)

_RANGES = {"month": 12, "day": 31, "day of year": 366}
_SAMPLING = re.compile(r"sampl|collect|start|begin|from|visit|obs")
_NOT_SAMPLING = re.compile(r"analy|receiv|enter|updat|report|modif|creat|export|lab|prep|end")


def in_roles(roles: Roles) -> set[int]:
    return {index for indices in roles.values() for index in indices}


def _mostly(column: Column, test: Callable[[str], object]) -> bool:
    """Whether most cells with something in them pass the test, judged on a few hundred."""
    step = max(1, len(column.texts) // 300)
    votes = [
        count if test(text) else -count
        for text, count in zip(column.texts[::step], column.counts()[::step], strict=True)
        if not is_missing(text)
    ]
    return bool(sum(votes) > 0)


def holds_signs(column: Column, kinds: Collection[Kind] = SIGNS) -> bool:
    """Whether a column marks non-detects, and holds no results of its own."""
    if len(column.texts) > 12 or any(letter.isdigit() for text in column.texts for letter in text):
        return False
    said = [text for text in column.texts if not is_missing(text) and text != "="]
    return 3 * sum(qualifier_kind(text) in kinds for text in said) >= max(len(said), 1)


def whole_number(text: str) -> int:
    """A year, month or day as a number; -1 if it is none."""
    number = re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", text)
    return int(number[1]) if number else MONTHS.get(text.casefold().rstrip("."), -1)


def _is_clock(column: Column) -> bool:
    if _mostly(column, lambda text: clock_seconds(text) >= 0):
        return True
    times = np.array([whole_number(text) for text in column.texts[:2000] if text.isdecimal()])
    return bool(len(times) and (times >= 0).all() and (times <= 2400).all() and (times % 100 < 60).all())


def _fits(role: str, column: Column) -> bool:
    """Whether a column with a role's usual name holds what that role needs."""
    if role in ("date", "site", "variable", "layer", "depth", "year"):
        return not all(map(is_missing, column.texts))
    if role in _RANGES:
        return _mostly(column, lambda text: 1 <= whole_number(text) <= _RANGES[role])
    if role in ("fraction", "medium", "purpose", "unit"):
        return not is_numeric(column)
    return role != "time" or _is_clock(column)


def _find_dates(body: Body, roles: Roles) -> list[int]:
    """The one column that holds the sampling dates, if none has a usual name."""
    taken = in_roles(roles)
    found = []
    for index, heading in enumerate(body.headings):
        named = re.search("date|datum|month$|period|^time$", heading.key)
        refused = (None,) if named else (None, *NUMERIC_STYLES)
        cells = body.cells[index]
        sample = Column.of(cells[:: max(1, len(cells) // 300)])
        if index not in taken and _mostly(sample, lambda text: date_style(text) not in refused):  # noqa: B023
            found.append(index)
    sampling = [index for index in found if not _NOT_SAMPLING.search(body.headings[index].key)]
    for candidates in (sampling, [i for i in sampling if _SAMPLING.search(body.headings[i].key)]):
        if len(candidates) == 1:
            return candidates
    if "year" in roles:
        return []
    if len(found) > 1:
        names = listing(f'"{body.headings[index].text}"' for index in found)
        raise EcotsError(f"{body.place} has dates in {names}. Choose one with date_column (--date-column).")
    if not found:
        names = listing(heading.text for heading in body.headings if heading.text)
        raise NoTableError(
            f"{body.place} has no dates in {names}. Name their column with date_column (--date-column)."
        )
    return found


def _add_likely(body: Body, roles: Roles) -> None:
    has_results = any(RESULT_NAME.search(heading.key) for heading in body.headings)
    for role, pattern in LIKELY.items():
        wanted = role not in roles or role == "qualifier"
        if not wanted or (role == "variable" and not has_results):
            continue
        if role in ("qualifier", "unit", "limit") and "variable" not in roles:
            continue
        taken = in_roles(roles)
        for index, heading in enumerate(body.headings):
            if index in taken or not re.fullmatch(pattern, heading.key):
                continue
            column = body.column(index)
            if _mostly(column, looks_like_unit) if role == "unit" else _fits(role, column):
                roles.setdefault(role, []).append(index)


def _complete_long(body: Body, roles: Roles, options: ReadOptions) -> None:
    taken = in_roles(roles)
    free = [index for index in range(len(body.headings)) if index not in taken]
    if signs := [index for index in free if holds_signs(body.column(index))]:
        roles["qualifier"] = roles.get("qualifier", []) + signs
    if "value" in roles or {"low", "high"} <= roles.keys():
        return
    numeric = [index for index in free if is_numeric(body.column(index), options.missing)]
    named = [index for index in numeric if RESULT_NAME.search(body.headings[index].key)]
    if len(named or numeric) == 1:
        roles["value"] = named or numeric
    elif len(body.column(roles["variable"][0]).texts) == 1 or is_numeric(body.column(roles["variable"][0])):
        del roles["variable"]
    else:
        raise EcotsError(
            f'{body.place} names variables in "{body.headings[roles["variable"][0]].text}", but it is not '
            "clear which column holds the results. Name it with value_column (--value-column)."
        )


def matching(body: Body, name: str) -> list[int]:
    """The column that an option names."""
    exact = [index for index, heading in enumerate(body.headings) if heading.text == name]
    loose = [index for index, each in enumerate(body.headings) if key(name) in (key(each.text), each.key)]
    return (exact or (loose if key(name) else []))[:1]


def assign_roles(body: Body, layout: Layout, options: ReadOptions) -> Roles:
    renamed = {
        new.casefold(): old[0] for new, old in options.renamings.items() if new.casefold() in USUAL.roles
    }
    chosen = {role: matching(body, name) for role, name in (renamed | options.named_columns).items()}
    chosen = {role: indices for role, indices in chosen.items() if indices}
    taken = {indices[0] for indices in chosen.values()}
    by_key: dict[str, list[int]] = {}
    for index, heading in enumerate(body.headings):
        if index not in taken:
            by_key.setdefault(heading.key, []).append(index)
    roles: Roles = {}
    for role in layout.roles:
        found = [index for name in dict.fromkeys(layout.names(role)) for index in by_key.get(name, ())]
        if found := [index for index in found if layout is not USUAL or _fits(role, body.column(index))]:
            roles[role] = found
    roles |= chosen
    if "year" not in roles:
        # Without a year beside them, "Mo" and "mm" are more likely measurements than months.
        roles |= {
            role: [i for i in roles[role] if len(body.headings[i].key) > 2]
            for role in _RANGES
            if role in roles
        }
    if not {"top", "bottom"} <= roles.keys():
        roles |= {"top": [], "bottom": []}
    roles = {role: indices for role, indices in roles.items() if indices}
    if "date" not in roles and (found := _find_dates(body, roles)):
        roles["date"] = found
    if layout is USUAL:
        _add_likely(body, roles)
    if "variable" in roles and (layout is USUAL or "value" not in roles):
        _complete_long(body, roles, options)
    return roles
