"""Dates as people write them. The order of day and month is decided once for a column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np
import pandas as pd

from ecots.errors import EcotsError
from ecots.numerics.arrays import Dates, Ints

Precision = Literal["day", "month", "year"]
Fields = tuple[str, str, str]

EARLIEST_YEAR, LATEST_YEAR = 1500, 2200
# A month or a year stands at its middle.
MIDDLE_DAY, MIDDLE_MONTH = 15, 7

_MONTH_NAMES = (
    "january januar jänner janvier enero ene januari",
    "february februar février febrero februari",
    "march märz mrz mars marzo maart mrt",
    "april avril abril",
    "may mai mayo mei maj",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto augustus augusti",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_ZONE = r"(?:\s*(?:Z|[A-Z]{3,4})?\s*(?:[+-]\d\d?(?::?\d\d)?)?)"
_CLOCK = re.compile(rf"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?{_ZONE}", re.IGNORECASE)
_CLOCK_START = re.compile(r"(?:T|,?\s)(?=\d\d?:\d\d)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", re.IGNORECASE)
_FIELD = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d_]+)")
_PUNCTUATION = frozenset(" -/.,'_–")
_NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?")
_EXCEL_EPOCH = date(1899, 12, 30)
_POSITIONS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}


class DateOrderError(EcotsError):
    """The dates can be read in more than one order."""


@dataclass(frozen=True)
class ReadDates:
    """For each text its day (NaT if it is no date) and its time in seconds; and how they were written."""

    days: Dates
    seconds: Ints
    style: str
    precision: Precision


@dataclass(frozen=True)
class _Plain:
    """A date that can be read only one way."""

    day: date | None
    style: str
    precision: Precision = "day"
    seconds: int = 0


def _day(year: str | int, month: str | int, day: str | int) -> date | None:
    if isinstance(year, str) and len(year) <= 2:
        # Samples cannot come from the future.
        year = int(year) + (2000 if int(year) + 2000 <= date.today().year else 1900)
    try:
        return date(int(year), int(month), int(day)) if EARLIEST_YEAR <= int(year) <= LATEST_YEAR else None
    except (ValueError, OverflowError):
        return None


def _from_number(whole: str, fraction: str) -> _Plain | None:
    share = float(f"0.{fraction}")
    if len(whole) == 4 and (new_year := _day(whole, 1, 1)):
        if share:
            return _Plain(new_year + timedelta(days=int(365.25 * share)), "decimal years", "year")
        return _Plain(new_year.replace(month=MIDDLE_MONTH), "years", "year")
    if len(whole) in (4, 5) and LATEST_YEAR < int(whole) < 73051:
        return _Plain(_EXCEL_EPOCH + timedelta(int(whole)), "Excel serials", seconds=round(share * 86400))
    if len(whole) == 6 and not share:
        return _Plain(_day(whole[:4], whole[4:], MIDDLE_DAY), "YYYYMM", "month")
    if len(whole) in (8, 10, 12, 14) and not share:
        clock = whole[8:].ljust(6, "0")
        seconds = 3600 * int(clock[:2]) + 60 * int(clock[2:4]) + int(clock[4:])
        return _Plain(_day(whole[:4], whole[4:6], whole[6:8]), "YYYYMMDD", seconds=seconds)
    return None


def _from_month_name(month: int, numbers: list[str]) -> _Plain | None:
    if len(numbers) == 1 and len(numbers[0]) in (2, 4):
        return _Plain(_day(numbers[0], month, MIDDLE_DAY), "month names", "month")
    if len(numbers) != 2:
        return None
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    return _Plain(_day(year, month, day), "month names") if len(year) > 1 else None


def _parse(text: str) -> _Plain | Fields | None:
    """A date, or its three numbers if their order is still open."""
    if len(text) > 40:
        return None
    if number := _NUMBER.fullmatch(text):
        if len(number[1]) <= 2 and len(number[2] or "") == 4:
            return _Plain(_day(number[2], number[1], MIDDLE_DAY), "month and year", "month")
        return _from_number(number[1], number[2] or "0")
    text = _WEEKDAY.sub("", text.lower()).replace(" of ", " ")
    if not _PUNCTUATION.issuperset(_FIELD.sub("", text)):
        return None
    fields = _FIELD.findall(text)
    numbers, words = [number for number, _ in fields if number], [word for _, word in fields if word]
    if words:
        return _from_month_name(MONTHS[words[0]], numbers) if len(words) == 1 and words[0] in MONTHS else None
    lengths = [len(number) for number in numbers]
    if len(numbers) == 2 and max(lengths) == 4 and min(lengths) <= 2:
        month, year = sorted(numbers, key=len)
        return _Plain(_day(year, month, MIDDLE_DAY), "month and year", "month")
    if len(numbers) != 3 or lengths[1] > 2:
        return None
    if lengths[0] == 4:
        return _Plain(_day(*numbers), "ISO")
    return (numbers[0], numbers[1], numbers[2]) if lengths[0] <= 2 and lengths[2] in (2, 4) else None


def _split_clock(text: str) -> tuple[str, str]:
    if text[13:14] == ":" and text[10] in "T ":
        return text[:10], text[11:]
    if ":" in text and (start := _CLOCK_START.search(text)):
        return text[: start.start()], text[start.end() :]
    return text, ""


def clock_seconds(text: str) -> int:
    """Seconds after local midnight, or -1 if the text is no time of day. An offset is ignored."""
    if not (clock := _CLOCK.fullmatch(text)):
        return -1
    hours = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
    return 3600 * hours + 60 * int(clock[2]) + int(clock[3] or 0)


def date_style(text: str) -> str | None:
    """How the text would be read as a date, if it could be one."""
    parsed = _parse(_split_clock(text)[0].strip())
    if isinstance(parsed, tuple):
        return "numbers"
    return parsed.style if parsed and parsed.day else None


def _in_order(fields: Fields, order: str) -> date | None:
    year, month, day = (fields[position] for position in _POSITIONS[order])
    return _day(year, month, day)


def _first_of_each_month(days: Sequence[date | None]) -> bool:
    dated = [day for day in days if day]
    return len(dated) > 12 and {day.day for day in dated} == {1} and len({day.month for day in dated}) == 12


def _ordered(days: Sequence[date | None]) -> float:
    """The share of steps that run the same way in time."""
    rising = np.diff([day.toordinal() for day in days if day]) > 0
    return float(max(rising.mean(), 1 - rising.mean())) if len(rising) >= 5 else 0.0


def _decide_order(texts: list[str], fields: list[Fields], months: dict[str, int]) -> str:
    readings = {order: [_in_order(each, order) for each in fields] for order in _POSITIONS}
    failures = {order: days.count(None) for order, days in readings.items()}
    usual = min(("day-first", "month-first"), key=failures.__getitem__)
    if failures["year-first"] == 0 and all(len(each[0]) == 2 for each in fields):
        # Few files put a two-digit year first, so it takes evidence.
        gain = _ordered(readings["year-first"]) - max(map(_ordered, list(readings.values())[:2]))
        if failures[usual] > len(fields) / 10:
            return "year-first"
        if gain > 0 and not failures[usual]:
            raise DateOrderError(_undecided(texts[0], "year-first", usual))
    day_first, month_first = readings["day-first"], readings["month-first"]
    only_day_first = [text for text, a, b in zip(texts, day_first, month_first, strict=True) if a and not b]
    only_month_first = [text for text, a, b in zip(texts, day_first, month_first, strict=True) if b and not a]
    if only_day_first and only_month_first:
        raise DateOrderError(
            f'"{only_day_first[0]}" has the day first but "{only_month_first[0]}" has the month first. '
            "Write all the dates in one order."
        )
    if only_day_first or only_month_first or day_first == month_first:
        return usual
    for evidence in (
        lambda days: all(
            day and day.month == months.get(text) for text, day in zip(texts, days, strict=True)
        ),
        _first_of_each_month,
    ):
        if evidence(day_first) != evidence(month_first):
            return "day-first" if evidence(day_first) else "month-first"
    example = next(text for text, a, b in zip(texts, day_first, month_first, strict=True) if a != b)
    raise DateOrderError(_undecided(example, "day-first", "month-first"))


def _undecided(example: str, one: str, other: str) -> str:
    return (
        f'Dates such as "{example}" could be {one} or {other}, and nothing in the column decides it. '
        f'Read the file with date_order="{one}" or "{other}" (--date-order).'
    )


def _refuse_half_converted(plain: list[_Plain], open_fields: list[Fields]) -> None:
    """A spreadsheet set to the other order converts the dates it can, wrongly, and leaves the rest as text."""
    converted = [each.day for each in plain if each.day and each.style in ("ISO", "Excel serials")]
    if (
        len(converted) >= 3
        and len(converted) + len(open_fields) >= 10
        and open_fields
        and all(day.day <= 12 for day in converted)
        and all(max(int(first), int(second)) > 12 for first, second, _ in open_fields)
    ):
        raise DateOrderError(
            "Dates with a day above 12 are text and all the others are spreadsheet dates. A spreadsheet has "
            "probably swapped day and month in the others: go back to the file as it was delivered."
        )


def read_dates(texts: Sequence[str], order: str | None = None, months: Ints | None = None) -> ReadDates:
    """Read one column's dates. `months`, from a month column beside it, is evidence on the order.

    >>> read_dates(["03/04/1998", "31/01/1999 10:30"]).days.astype(str).tolist()
    ['1998-04-03', '1999-01-31']
    """
    pairs = [_split_clock(text) for text in texts]
    day_codes, day_texts = pd.factorize(np.array([pair[0] for pair in pairs], dtype=object))
    clock_codes, clock_texts = pd.factorize(np.array([pair[1] for pair in pairs], dtype=object))
    parsed = [_parse(text.strip()) for text in day_texts]
    open_texts = [text for text, each in zip(day_texts, parsed, strict=True) if isinstance(each, tuple)]
    open_fields = [each for each in parsed if isinstance(each, tuple)]
    if open_fields:
        _refuse_half_converted([each for each in parsed if isinstance(each, _Plain)], open_fields)
        stated = {} if months is None else dict(zip(day_texts[day_codes], months.tolist(), strict=True))
        order = order or _decide_order(open_texts, open_fields, stated)
    plain = [
        _Plain(_in_order(each, str(order)), str(order))
        if isinstance(each, tuple)
        else each or _Plain(None, "")
        for each in parsed
    ]
    # A bare year among full dates is a slip, not 1 July.
    precisions = pd.Series([each.precision for each in plain if each.day] or ["day"])
    precision: Precision = precisions.mode()[0]
    kept = [each.day if each.precision == precision else None for each in plain]
    clocks = np.array([clock_seconds(text) if text else 0 for text in clock_texts], dtype=np.int64)[
        clock_codes
    ]
    days = np.array([day.isoformat() if day else "NaT" for day in kept], dtype="datetime64[D]")[day_codes]
    days[clocks < 0] = np.datetime64("NaT")
    seconds = clocks + np.array([each.seconds for each in plain], dtype=np.int64)[day_codes]
    styles = sorted({each.style for each, day in zip(plain, kept, strict=True) if day})
    return ReadDates(days, seconds, " and ".join(styles), precision)
