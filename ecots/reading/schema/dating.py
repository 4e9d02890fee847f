"""A sheet as dated rows. A row without a date is set aside if it is a remark, and refused if it is data."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecots.data.calendar import years_of
from ecots.data.date_spellings import clock_seconds, date_style, has_impossible_year
from ecots.data.dates import (
    SWAPPED,
    DateOrderError,
    ReadDates,
    distinct_days,
    full_years,
    read_dates,
    stray_dates,
)
from ecots.data.sites import filled_down_note, is_written_once, key
from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Dates, Ints
from ecots.phrases import listing
from ecots.reading.agencies import recognise
from ecots.reading.agencies.layout import Layout
from ecots.reading.files.cells import Column, NoTableError, Sheet, cell_place, joined
from ecots.reading.files.delimited import CUT_SHORT
from ecots.reading.options import ReadOptions
from ecots.reading.schema.body import Body, Roles, body_of, in_roles
from ecots.reading.schema.contents import whole_number
from ecots.reading.schema.headers import Header, Heading, find_header, is_comment, is_day
from ecots.reading.schema.legend import described, place_named, rows_above, variable_named, with_year_of_title
from ecots.reading.schema.measures import Measure, find_measures
from ecots.reading.schema.names import DATE_PARTS, USUAL
from ecots.reading.schema.numbers import is_missing, numbers_in, parse_numbers
from ecots.reading.schema.roles import assign_roles
from ecots.results.notes import Note

_REMARK, _STRAY = "no date and no results", "date far from all others"
WORKINGS = "under the table, with other column names"
_SUMMARY = re.compile(
    r"(?:grand |sub|annual )?(?:totals?|sum|summe|mean|average|median|min|max|count)\b.*", re.I
)
_OF_A_DATE = re.compile("|".join(["date|year|day", *(part.pattern for part in DATE_PARTS.values())]))
_RESULT_START = re.compile(r"[<>]? ?[-+−]?[\d.,]*\d(?:e[-+]?\d+)?", re.I)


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
    # What they say was measured.
    subject: str = ""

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


def _is_unsplit(row: list[str]) -> bool:
    """Whether one cell holds a whole row of data, as when part of a file has another separator."""
    fields = [field.strip('" ') for field in re.split(r"[,;\t|]", row[0])]
    numbers = sum(bool(_RESULT_START.fullmatch(field)) for field in fields)
    return not any(row[1:]) and len(fields) >= len(row) / 2 and numbers > 0 and any(map(is_day, fields))


def _why_undated(
    row: list[str], date: str, names: list[str], is_footer: bool, dating: list[int]
) -> str | None:
    """Why a row without a date can be set aside; None if it is data whose date is wrong."""
    if not any(row):
        return "empty row"
    if is_comment(row):
        return "comment"
    if [key(cell) for cell in row] == names:
        return "repeated header"
    if any(_SUMMARY.fullmatch(cell) for cell in (row[0], row[dating[0]])):
        return "summary row"
    if _is_unsplit(row):
        return None
    has_results = any(_RESULT_START.fullmatch(cell) for index, cell in enumerate(row) if index not in dating)
    # Words such as "not sampled" stand for an empty cell.
    if (
        is_missing(date) or (" " in date and not is_footer and not any(map(str.isdigit, date)))
    ) and has_results:
        return "no date"
    if not has_results or (is_footer and not any(map(str.isdigit, date))):
        return "footer" if is_footer else _REMARK
    return None


def _remarks(body: Body, sheet: Sheet, header: Header, dated: Bools) -> dict[int, str]:
    """Rows to set aside whatever their date cell holds, by position."""
    reasons = {}
    for row, reason in (sheet.doubtful | header.more).items():
        start, end = np.searchsorted(body.row_numbers, [row + 1, row + 2])
        for position in range(start, end):
            if reason != CUT_SHORT and row not in header.more and dated[position]:
                raise EcotsError(f"{body.place}, row {row + 1} {reason}. Write NA in the gap.")
            if row in header.more or (
                reason == CUT_SHORT and any(map(str.isdigit, "".join(body.row(position))))
            ):
                reasons[position] = reason
    # A row of data may be commented out; but "#3" may be a site.
    marked = body.column(0).each(
        lambda text: text[:1] in "#/" and is_comment([text]) and not text[1:2].isdigit()
    )
    if marked.mean() < 0.5:
        reasons |= dict.fromkeys(np.flatnonzero(marked & dated).tolist(), "comment")
    return reasons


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


def _refuse_second_table(body: Body, reasons: dict[int, str], date_name: str, last: int) -> None:
    """Rows under other column names, or under a title of their own, are not more of the same table."""
    sited = {heading.key for heading in body.headings} & {*USUAL.names("site")}
    for position, reason in reasons.items():
        renamed = reason == _REMARK and date_name in map(key, filter(None, body.row(position)))
        above = next(
            (reasons.get(position - step) for step in (1, 2) if reasons.get(position - step) != "empty row"),
            None,
        )
        if position < last and (renamed or (reason == "repeated header" and above == _REMARK and not sited)):
            raise EcotsError(
                f"{body.place}, row {body.row_numbers[position]} starts a second table. "
                "Put each table in a file or sheet of its own, or join them with a site column."
            )


def _workings(body: Body, last: int) -> dict[int, str]:
    """A few rows under the table, after a gap and names of their own, are somebody's sums."""
    below = range(last + 1, len(body.row_numbers))
    if len(below) > last / 4 or not below or any(body.row(below[0])):
        return {}
    filled = [position for position in below if any(body.row(position))]
    has_names = not any(map(_RESULT_START.fullmatch, body.row(filled[0]))) if filled else False
    has_numbers = any(_RESULT_START.fullmatch(cell) for position in filled for cell in body.row(position))
    return dict.fromkeys(filled, WORKINGS) if has_names and has_numbers else {}


def _set_aside(
    body: Body, sheet: Sheet, header: Header, texts: Column, dating: list[int], dated: Bools
) -> dict[int, str]:
    """By position, the reason for each row that is not dated data."""
    reasons = _remarks(body, sheet, header, dated)
    names = [key(cell) for cell in sheet.row(header.row)]
    last = np.flatnonzero(dated)[-1] if dated.any() else len(dated)
    reasons = _workings(body, int(last)) | reasons
    slips = np.flatnonzero(~dated)[texts.take(~dated).each(has_impossible_year)]
    if len(slips) <= dated.sum() / 50:
        reasons = dict.fromkeys(slips.tolist(), _STRAY) | reasons
    for position in np.flatnonzero(~dated).tolist():
        reason = reasons.get(position) or _why_undated(
            body.row(position), texts[position], names, position > last, dating
        )
        if reason is None and _is_unsplit(body.row(position)):
            raise EcotsError(
                f"{body.place}, row {body.row_numbers[position]} has a date and numbers in one cell. "
                'Separate them as in the other rows, or start the row with "#" if it is a remark.'
            )
        if reason is None:
            place = cell_place(body.place, body.row_numbers[position], body.headings[dating[0]].text)
            raise EcotsError(
                f'{place}: "{texts[position].rstrip("?")[:60]}" is not a date. '
                "Correct it or empty the cell, or check date_column and date_order."
            )
        reasons[position] = reason
    _refuse_second_table(body, reasons, key(body.headings[dating[0]].text), last)
    for position in body.overflowing.tolist():
        if position not in reasons:
            raise EcotsError(
                f"{body.place}, row {body.row_numbers[position]} has more fields than the header has names. "
                "Put quotation marks around any value that contains the separator, or name the extra column."
            )
    if len(reasons) == len(dated):
        raise NoTableError(f'{body.place} has no dates in column "{body.headings[dating[0]].text}".')
    return reasons


def _refuse_impossible_date(body: Body, texts: Column, index: int, known: Dates) -> None:
    """A mistyped year in the future, or a spreadsheet's day zero, decades away from all other dates."""
    distinct = distinct_days(known[~np.isnat(known)])
    if len(distinct) < 3:
        return
    is_far = np.diff(distinct) > np.timedelta64(20 * 365, "D")
    is_zero = np.datetime64("1899-12-30") <= distinct[0] <= np.datetime64("1900-01-01")
    for end, is_odd in ((0, is_zero), (-1, distinct[-1] > np.datetime64("today"))):
        if is_odd and is_far[end] and is_far.sum() <= 2:
            position = int(np.argmax(known[texts.codes] == distinct[end]))
            raise EcotsError(
                f"{cell_place(body.place, body.row_numbers[position], body.headings[index].text)}: "
                f'"{texts[position]}" is decades from every other date. Correct it or empty the cell.'
            )


def _stray_note(body: Body, texts: Column, strays: list[int]) -> Note:
    rows = listing((f'"{texts[at]}" in row {body.row_numbers[at]}' for at in strays), most=3)
    wording = (
        f"Set aside {{count}} of {body.place} whose year looks mistyped, being far from all other dates: "
        f"{rows}. Correct the dates, or keep true ones with all_dates."
    )
    return Note("suspect", wording, count=len(strays), noun="row")


def _refuse_titled_blocks(body: Body, titles: list[int], dated: Bools, days: Dates) -> None:
    """Rows that go over the same months again under a line of text are another site's, or depth's."""
    if not titles:
        return
    titles, days = sorted(titles), days[dated]
    blocks = np.searchsorted(titles, np.flatnonzero(dated))
    steps = np.sign(np.diff(days).astype(int))
    restarts = steps == (-1 if steps.sum() >= 0 else 1)
    if not restarts.any() or not np.diff(blocks)[restarts].all():
        return
    months = days.astype("datetime64[M]").astype(int)
    if np.unique([blocks, months], axis=1).shape[1] - len(np.unique(months)) >= 2:
        title = titles[blocks[1:][restarts][0] - 1]
        raise EcotsError(
            f'{body.place}, row {body.row_numbers[title]}: the dates start again under "'
            f'{" ".join(filter(None, body.row(title)))[:60]}". Give each row its site in a site column. '
            "To average the blocks, set site_name (--site-name)."
        )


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
    reasons = _set_aside(body, sheet, header, texts, dating, dated)
    dated[list(reasons)] = False
    if dates.precision == "day":
        is_used = np.bincount(texts.codes[~dated], minlength=len(known)) < texts.counts
        _refuse_impossible_date(body, texts, dating[0], np.where(is_used, known, np.datetime64("NaT", "D")))
    if dates.precision != "year" and not options.all_dates:
        reasons |= dict.fromkeys(np.flatnonzero(dated)[stray_dates(days[dated])].tolist(), _STRAY)
    strays = sorted(at for at, why in reasons.items() if why == _STRAY)
    notes = [_stray_note(body, texts, strays)] if strays else []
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
    if layout is USUAL and "site" in roles:
        columns[roles["site"][0]], filled = _filled_down(columns[roles["site"][0]])
        notes += filled
    told_apart = (roles[role][0] for role in ("site", "variable", "depth", "layer") if role in roles)
    if options.site_name is None and not any(columns[index].each(bool).any() for index in told_apart):
        _refuse_titled_blocks(body, [at for at, why in reasons.items() if why == _REMARK], dated, days)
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
        variable_named(above),
    )
