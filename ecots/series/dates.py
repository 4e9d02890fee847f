"""A column of dates as people write them. The order of day and month is decided once, on evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ecots.errors import EcotsError
from ecots.numerics.arrays import Dates, Ints
from ecots.series.calendar import months_of
from ecots.series.date_spellings import (
    EARLIEST_YEAR,
    LATEST_YEAR,
    OPEN_ORDER,
    PRECISIONS,
    clock_seconds,
    spell_out,
    split_clock,
)

# Where the year, the month and the day stand.
_POSITIONS = {"day-first": [2, 1, 0], "month-first": [2, 0, 1], "year-first": [0, 1, 2]}


class DateOrderError(EcotsError):
    """The dates can be read in more than one order."""


@dataclass(frozen=True)
class ReadDates:
    """For each text its day (NaT if it is no date) and its time in seconds; and how they were written."""

    days: Dates
    seconds: Ints
    style: str
    precision: str


def full_years(years: Ints) -> Ints:
    """Two-digit years in the latest century that does not put them in the future."""
    return np.where(years >= 100, years, years + np.where(years + 2000 <= date.today().year, 2000, 1900))


def _days(fields: Ints) -> Dates:
    """Rows of year, month and day as dates; NaT where there is no such day."""
    years, months, days = full_years(fields[:, 0]), fields[:, 1], fields[:, 2]
    month = (12 * (years - 1970) + months - 1).astype("datetime64[M]")
    dates = month + (days - 1).astype("timedelta64[D]")
    real = (years >= EARLIEST_YEAR) & (years <= LATEST_YEAR) & (months >= 1) & (months <= 12)
    return np.where(real & (dates.astype("datetime64[M]") == month), dates, np.datetime64("NaT", "D"))


def _spell_out_all(texts: NDArray[Any]) -> tuple[Ints, NDArray[Any], Ints]:
    """Each text's three numbers, style and seconds. ISO dates, the usual case, are read all at once."""
    letters = texts.astype("U11").view(np.uint32).reshape(-1, 11).astype(np.int32)
    digits = letters[:, [0, 1, 2, 3, 5, 6, 8, 9]] - ord("0")
    iso = ((digits >= 0) & (digits <= 9)).all(axis=1) & (letters[:, [4, 7, 10]] == [45, 45, 0]).all(axis=1)
    iso &= digits[:, 0] > 0
    fields = np.column_stack(
        [digits[:, :4] @ [1000, 100, 10, 1], digits[:, 4:6] @ [10, 1], digits[:, 6:] @ [10, 1]]
    )
    styles, seconds = np.full(len(texts), "ISO", dtype=object), np.zeros(len(texts), np.int64)
    if others := [spell_out(text.strip()) for text in texts[~iso]]:
        *numbers, styles[~iso], seconds[~iso] = zip(*others, strict=True)
        fields[~iso] = np.transpose(numbers)
    return fields, styles, seconds


def _first_of_each_month(days: Dates) -> bool:
    """A monthly series is far likelier than the first twelve days of several Januaries."""
    return (
        len(days) > 12
        and bool((days == days.astype("datetime64[M]")).all())
        and len(set(months_of(days))) == 12
    )


def _orderliness(days: Dates) -> float:
    """The share of steps that run the same way in time."""
    rising = np.diff(days[~np.isnat(days)]) > np.timedelta64(0, "D")
    return float(max(rising.mean(), 1 - rising.mean())) if len(rising) >= 5 else 0.0


def _undecided(example: str, one: str, other: str) -> DateOrderError:
    return DateOrderError(
        f'Dates such as "{example}" could be {one} or {other}, and nothing in the column decides it. '
        f'Read the file with date_order="{one}" or "{other}" (--date-order).'
    )


def _decide_order(texts: NDArray[Any], fields: Ints, months: Ints) -> str:
    readings = {order: _days(fields[:, positions]) for order, positions in _POSITIONS.items()}
    day_first, month_first, year_first = readings.values()
    failures = {order: np.isnat(days).sum() for order, days in readings.items()}
    usual = min(("day-first", "month-first"), key=failures.__getitem__)
    # Few files put a two-digit year first, so that takes evidence.
    if not failures["year-first"] and not any(text[1] in "-/." for text in texts):
        if failures[usual] > len(texts) / 10:
            return "year-first"
        if _orderliness(year_first) > max(_orderliness(day_first), _orderliness(month_first), 0.9):
            raise _undecided(texts[0], "year-first", usual)
    only_day_first = texts[np.isnat(month_first) & ~np.isnat(day_first)]
    only_month_first = texts[np.isnat(day_first) & ~np.isnat(month_first)]
    if len(only_day_first) and len(only_month_first):
        raise DateOrderError(
            f'"{only_day_first[0]}" has the day first but "{only_month_first[0]}" has the month first. '
            "Write all the dates in one order."
        )
    differing = texts[(day_first != month_first) & ~np.isnat(day_first)]
    if len(only_day_first) or len(only_month_first) or not len(differing):
        return usual
    for evidence in (lambda days: bool((months_of(days) == months).all()), _first_of_each_month):
        if evidence(day_first) != evidence(month_first):
            return "day-first" if evidence(day_first) else "month-first"
    raise _undecided(differing[0], "day-first", "month-first")


def _refuse_half_converted(converted: Ints, as_text: Ints) -> None:
    """A spreadsheet set to the other order converts the dates it can, wrongly, and leaves the rest."""
    enough = len(converted) >= 3 and len(converted) + len(as_text) >= 10
    if enough and (converted[:, 2] <= 12).all() and (as_text[:, :2].max(axis=1) > 12).all():
        raise DateOrderError(
            "Dates with a day above 12 are text and all the others are spreadsheet dates. A spreadsheet "
            "has probably swapped day and month in the others: go back to the file as it was delivered."
        )


def read_dates(texts: Sequence[str], order: str | None = None, months: Ints | None = None) -> ReadDates:
    """Read one column's dates. `months`, from a month column beside it, is evidence on the order.

    >>> read_dates(["03/04/1998", "31/01/1999 10:30"]).days.astype(str).tolist()
    ['1998-04-03', '1999-01-31']
    """
    day_codes, day_texts = np.arange(len(texts)), np.array(texts, dtype=object)
    clocks = np.zeros(len(texts), np.int64)
    if ":" in "".join(texts):
        day_parts, clock_parts = np.array([split_clock(text) for text in texts], dtype=object).T
        day_codes, day_texts = pd.factorize(day_parts)
        clock_codes, clock_texts = pd.factorize(clock_parts)
        clocks = np.array([clock_seconds(text) if text else 0 for text in clock_texts])[clock_codes]
    fields, styles, seconds = _spell_out_all(day_texts)
    if (is_open := styles == OPEN_ORDER).any():
        _refuse_half_converted(fields[(styles == "ISO") | (styles == "Excel serials")], fields[is_open])
        stated = np.zeros(len(day_texts), int)
        stated[day_codes] = 0 if months is None else months
        order = order or _decide_order(day_texts[is_open], fields[is_open], stated[is_open])
        fields[is_open], styles[is_open] = fields[is_open][:, _POSITIONS[order]], order
    days = _days(fields)
    style_codes, names = pd.factorize(styles)
    precisions = np.array([PRECISIONS.get(name, "day") for name in names], dtype="U5")[style_codes]
    precision = max(("day", "month", "year"), key=lambda each: ((precisions == each) & ~np.isnat(days)).sum())
    # A bare year among full dates is a slip, not 1 July.
    days[precisions != precision] = np.datetime64("NaT")
    style = " and ".join(sorted(set(styles[~np.isnat(days)])))
    days = np.where(clocks < 0, np.datetime64("NaT", "D"), days[day_codes])
    return ReadDates(days, clocks + seconds[day_codes], style, precision)
