"""A sheet as dated rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.data.calendar import years_of
from ecots.data.date_spellings import clock_seconds, date_style
from ecots.data.dates import (
    SWAPPED,
    DateOrderError,
    ReadDates,
    full_years,
    read_dates,
    stray_dates,
)
from ecots.data.sites import filled_down_note, is_written_once
from ecots.errors import EcotsError
from ecots.numerics.arrays import Dates, Ints
from ecots.reading.agencies import recognise
from ecots.reading.agencies.layout import Layout
from ecots.reading.files.cells import Column, NoTableError, Sheet, cell_place, joined
from ecots.reading.options import ReadOptions
from ecots.reading.schema.body import Body, Roles, body_of, in_roles
from ecots.reading.schema.contents import is_empty, whole_number
from ecots.reading.schema.headers import Heading, find_header
from ecots.reading.schema.legend import described, place_named, rows_above, unit_above, with_year_of_title
from ecots.reading.schema.measures import Measure, find_measures
from ecots.reading.schema.names import DATE_PARTS, STATISTIC, USUAL
from ecots.reading.schema.numbers import is_missing, numbers_in, parse_numbers
from ecots.reading.schema.roles import assign_roles
from ecots.reading.schema.undated import (
    REMARK,
    STRAY,
    refuse_impossible_date,
    refuse_titled_blocks,
    set_aside,
    stray_note,
)
from ecots.results.notes import Note

_OF_A_DATE = re.compile("|".join(["date|year|day|^mnd$", *(part.pattern for part in DATE_PARTS.values())]))


@dataclass(frozen=True)
class DatedTable:
    """The dated rows of one sheet, with the columns that matter."""

    # The sheet's description, without its cells.
    sheet: Sheet
    header_row: int
    layout: Layout
    headings: list[Heading]
    roles: Roles
    measures: list[Measure]
    columns: dict[int, Column]
    row_numbers: Ints
    days: Dates
    seconds: Ints
    date_style: str
    # row, reason, content
    undated: pd.DataFrame
    notes: tuple[Note, ...]
    # The water body and the site, if the lines above the header name them.
    named: tuple[str, ...] = ()
    above: Sequence[list[str]] = ()

    def __len__(self) -> int:
        return len(self.days)

    def role(self, role: str) -> list[Column]:
        return [self.columns[index] for index in self.roles.get(role, ())]

    def cell_place(self, position: int, index: int) -> str:
        return cell_place(self.sheet.place, self.row_numbers[position], self.headings[index].text)

    def until(self, year: int) -> "DatedTable":
        kept = years_of(self.days) <= year
        return replace(
            self,
            columns={index: column.take(kept) for index, column in self.columns.items()},
            row_numbers=self.row_numbers[kept],
            days=self.days[kept],
            seconds=self.seconds[kept],
            undated=self.undated[self.undated["row"] < self.row_numbers[kept].max(initial=0)],
        )


def _from_parts(year: str, *parts: str) -> str:
    numbers = [whole_number(part) for part in (year, *parts)]
    if min(numbers) < 0:
        return (
            "" if is_missing(year) else " ".join((year, *parts)).strip() + "?" * any(map(is_missing, parts))
        )
    if len(year) <= 2:
        numbers[0] = int(full_years(np.array(numbers[0])))
    return "-".join(f"{number:02}" for number in numbers)


def _from_day_of_year(year: str, day: str) -> str:
    if min(whole_number(year), whole_number(day)) < 1:
        return "" if is_missing(year) else f"{year} {day}?"
    date = np.datetime64(f"{whole_number(year):04}-01-01") + np.timedelta64(whole_number(day) - 1, "D")
    return str(date) if str(date).startswith(str(whole_number(year))) else f"{year} day {day}"


def _date_texts(body: Body, roles: Roles) -> tuple[Column, list[int]]:
    """Each row's date as text, and the columns that it comes from."""
    if "date" in roles:
        return body.column(roles["date"][0]), roles["date"][:1]
    if "day of year" in roles and not {"month", "day"} <= roles.keys():
        parts = [roles["year"][0], roles["day of year"][0]]
        return joined([body.column(index) for index in parts], _from_day_of_year), parts
    names = ("year", "month", "day") if "month" in roles else ("year",)
    parts = [roles[name][0] for name in names if name in roles]
    if len(parts) == 1:
        return body.column(parts[0]), parts
    return joined([body.column(index) for index in parts], _from_parts), parts


def _read(body: Body, roles: Roles, texts: Column, index: int, options: ReadOptions) -> ReadDates:
    months = None
    if "month" in roles and "date" in roles:
        months = np.zeros(len(texts.texts), int)
        months[texts.codes] = body.column(roles["month"][0]).each(whole_number, int)
    try:
        return read_dates(texts.texts.tolist(), options.date_order, months)
    except DateOrderError as error:
        raise EcotsError(f'{body.place}, column "{body.headings[index].text}": {error}') from None


def _time_of_day(text: str) -> int:
    if text.isdecimal() and len(text) <= 4:
        return 3600 * (int(text) // 100) + 60 * (int(text) % 100)
    return max(clock_seconds(text), 0)


def _seconds(within_dates: Ints, columns: dict[int, Column], roles: Roles) -> Ints:
    if "time" not in roles or within_dates.any():
        return within_dates
    seconds = columns[roles["time"][0]].each(_time_of_day, int)
    for index in roles.get("minute", ())[:1]:  # beside hours, which have been taken for minutes
        seconds = 60 * (seconds + np.maximum(columns[index].each(whole_number, int), 0))
    return seconds


def _is_logged_level(depths: Column, seconds: Ints) -> bool:
    """A moored sonde's depth creeps with the water level, minutes apart. It is a reading, not a profile."""
    if len(depths.texts) < 100 or np.median(np.diff(seconds[:2000])) < 300:
        return False
    steps = np.abs(np.diff(numbers_in(depths)[:2000]))
    return bool((steps < 0.1).mean() > 0.9)


def _date_echoes(body: Body, columns: dict[int, Column], roles: Roles, days: Dates) -> list[int]:
    """Helper columns that give the date again: its year, month or day, or its serial number."""
    some = slice(None, None, max(1, len(days) // 200))
    when = pd.DatetimeIndex(days[some].astype("M8[s]"))
    parts = (when.year, when.month, when.day, when.day_of_year, days[some].astype(int) + 25569)

    def is_echo(index: int) -> bool:
        numbers = parse_numbers(columns[index].texts[columns[index].codes[some]]).values
        return any((numbers == part).mean() > 0.9 for part in parts)

    named = (i for i in sorted({*columns} - in_roles(roles)) if _OF_A_DATE.search(body.headings[i].letters))
    return list(filter(is_echo, named))


def _sole_lake(columns: dict[int, Column], roles: Roles) -> tuple[str, ...]:
    lakes = (columns[index].texts for index in roles.get("water body", ()))
    return tuple(texts[0] for texts in lakes if len(texts) == 1 and texts[0][:1].isalpha())[:1]


def _filled_down(sites: Column) -> tuple[Column, list[Note]]:
    """Where each site is written only on the first of its rows, give it to the rest."""
    named = sites.each(bool)
    if not is_written_once(named, sites.codes):
        return sites, []
    filled = Column(sites.codes[named][np.cumsum(named) - 1], sites.texts)
    return filled.take(np.ones(len(named), bool)), [filled_down_note(int((~named).sum()))]


def date_table(sheet: Sheet, options: ReadOptions) -> DatedTable:
    try:
        return _date_table(sheet, options)
    except NoTableError:
        if (completed := with_year_of_title(sheet)) is None:
            raise
    table = _date_table(completed, options)
    note = Note("assumed", f"{sheet.place}: the year, {table.days[0].item().year}, is taken from the title.")
    return replace(table, notes=(*table.notes, note))


def _date_table(sheet: Sheet, options: ReadOptions) -> DatedTable:
    header = find_header(sheet, options)
    above = rows_above(sheet, header.row)
    header = replace(header, headings=described(header.headings, above))
    body = body_of(sheet, header)
    layout = recognise([heading.text for heading in body.headings]) or USUAL
    roles = assign_roles(body, layout, options)
    texts, dating = _date_texts(body, roles)
    dates = _read(body, roles, texts, dating[0], options)
    known = dates.days
    if sheet.counts_from_1904 and "Excel serials" in dates.style:
        known = known + np.array(
            [1462 * (date_style(text) == "Excel serials") for text in texts.texts], "m8[D]"
        )
    days = known[texts.codes]
    dated = ~np.isnat(days)
    reasons = set_aside(body, sheet, header, texts, dating, dated)
    dated[list(reasons)] = False
    if dates.precision == "day":
        is_used = np.bincount(texts.codes[~dated], minlength=len(known)) < texts.counts
        refuse_impossible_date(body, texts, dating[0], np.where(is_used, known, np.datetime64("NaT", "D")))
    if dates.precision != "year" and not options.all_dates:
        reasons |= dict.fromkeys(np.flatnonzero(dated)[stray_dates(days[dated])].tolist(), STRAY)
    strays = sorted(at for at, why in reasons.items() if why == STRAY)
    notes = [stray_note(body, texts, strays)] if strays else []
    dated[strays] = False

    needed = in_roles(roles)
    if "variable" not in roles or layout is USUAL:
        needed = set(range(len(body.headings)))
    columns = {i: body.column(i) if dated.all() else body.column(i).take(dated) for i in sorted(needed)}
    seconds = _seconds(dates.seconds[texts.codes[dated]], columns, roles)
    if (
        "depth" in roles
        and options.depth_column is None
        and _is_logged_level(columns[roles["depth"][0]], seconds)
    ):
        del roles["depth"]
    if len(echoes := _date_echoes(body, columns, roles, days[dated])) < len(columns) - len(in_roles(roles)):
        roles["label"] = [*roles.get("label", ()), *echoes]
    measures, unread = find_measures(body.place, body.headings, columns, roles, layout, options)
    notes += unread
    is_one_quantity = len(measures) == 1 or all(STATISTIC.match(each.heading.letters) for each in measures)
    if is_one_quantity and "variable" not in roles and (unit := unit_above(above)):
        measures = [replace(m, heading=replace(m.heading, unit=m.heading.unit or unit)) for m in measures]
    if "site" in roles and all(map(is_empty, (columns[index] for index in roles["site"]))):
        del roles["site"]
    if layout is USUAL and "site" in roles:
        columns[roles["site"][0]], filled = _filled_down(columns[roles["site"][0]])
        notes += filled
    told_apart = (roles[role][0] for role in ("site", "variable", "depth", "layer") if role in roles)
    if options.site_name is None and not any(columns[index].each(bool).any() for index in told_apart):
        refuse_titled_blocks(body, [at for at, why in reasons.items() if why == REMARK], dated, days)
    sources = ", ".join(f'"{body.headings[index].text}"' for index in dating)
    if dates.precision != "day" and "decimal" not in dates.style:
        middle = "the 15th of its month" if dates.precision == "month" else "1 July of its year"
        wording = f"{body.place} gives no days, so each row is dated {middle}."
        notes.append(Note("assumed", wording, count=int(dated.sum())))
    if SWAPPED in dates.style:
        wording = (
            f"{body.place}: a spreadsheet had swapped day and month in some dates. They are swapped back."
        )
        notes.append(Note("assumed", wording))
    undated = [
        (body.row_numbers[at], why, ", ".join(filter(None, body.row(at)))[:200])
        for at, why in reasons.items()
    ]
    return DatedTable(
        replace(sheet, columns=[], doubtful={}),
        header.row + 1,
        layout,
        body.headings,
        roles,
        measures,
        columns,
        body.row_numbers[dated],
        days[dated],
        seconds,
        f"{dates.style}, in {sources}" if len(dating) == 1 else f"from {sources}",
        pd.DataFrame(undated, columns=["row", "reason", "content"]).astype({"row": int}),
        (*body.notes, *notes),
        place_named(above, body.headings) or _sole_lake(columns, roles),
        above,
    )
