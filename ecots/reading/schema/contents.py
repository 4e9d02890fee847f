"""What a column holds, whatever it is called."""

import re
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from ecots.data.date_spellings import MONTHS, clock_seconds, date_style
from ecots.numerics.arrays import Ints
from ecots.reading.files.cells import Cells, Column, as_texts
from ecots.reading.schema.names import LAYER
from ecots.reading.schema.numbers import Kind, is_missing, is_numeric, qualifier_kind
from ecots.reading.schema.units import looks_like_unit, parse_unit

SIGNS = (Kind.BELOW, Kind.ABOVE, Kind.UNDETECTED, Kind.ND)
MOST_CODES = 40


def mostly(column: Column, test: Callable[[str], object]) -> bool:
    """Whether most cells with something in them pass the test, judged on a few hundred."""
    step = max(1, len(column.texts) // 300)
    votes = [
        count if test(text) else -count
        for text, count in zip(column.texts[::step], column.counts[::step], strict=True)
        if not is_missing(text)
    ]
    return bool(sum(votes) > 0)


def is_empty(column: Column) -> bool:
    return all(map(is_missing, column.texts))


def holds_signs(column: Column, kinds: Collection[Kind] = SIGNS) -> bool:
    """Whether a column marks non-detects, and holds no results of its own."""
    if len(column.texts) > 12 or any(letter.isdigit() for text in column.texts for letter in text):
        return False
    said = [text for text in column.texts if not is_missing(text) and text != "="]
    return bool({"<", ">"} & {*said}) or 3 * sum(qualifier_kind(text) in kinds for text in said) >= max(
        len(said), 1
    )


def remarks_signs(column: Column) -> bool:
    """Whether remarks such as "<", "<10" and "est" are about another column's results: it has none itself."""
    if len(column.texts) > 500 or not {"<", ">"} & {*column.texts}:
        return False
    is_plain = [bool(re.fullmatch(r"-?[\d.,]+", text)) for text in column.texts]
    return bool(column.counts[is_plain].sum() < column.counts[np.isin(column.texts, ("<", ">"))].sum() / 10)


def holds_whole_numbers(column: Column) -> bool:
    return all(is_missing(text) or re.fullmatch(r"-?\d+(?:\.0)?", text) for text in column.texts[:2000])


def holds_digits(column: Column) -> bool:
    return all(is_missing(text) or re.fullmatch(r"\d(?:\.0)?", text) for text in column.texts)


def holds_codes(column: Column) -> bool:
    """Whether a column could be flags: words, or a few whole numbers."""
    if mostly(column, date_style):
        return False
    return not is_numeric(column) or (len(column.texts) <= MOST_CODES and holds_whole_numbers(column))


def holds_units(column: Column) -> bool:
    """A column of "M" and "F" does not hold metres, so some unit must be longer than a letter."""
    if len(column.texts) > 500:
        return False
    is_plain = any(parse_unit(text).known and (len(text) > 1 or text == "%") for text in column.texts)
    return is_plain and mostly(column, looks_like_unit)


def holds_measurements(column: Column, least_distinct: float) -> bool:
    """Whether numbers with decimals vary as readings do, unlike codes such as 27.5."""
    is_varied = len(column.texts) > min(least_distinct, len(column) / 2 + 1)
    return is_varied and mostly(column, re.compile(r"[<>-]?\d*[.,]\d*[1-9]\d*").fullmatch)


def whole_number(text: str) -> int:
    """A year, month or day as a number; -1 if it is none."""
    number = re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", text)
    return int(number[1]) if number else MONTHS.get(re.sub(r" \D*$", "", text).casefold().rstrip("."), -1)


def counts_to(column: Column, last: int) -> bool:
    """Whether a column holds every whole number from 1 to `last`, and nothing else."""
    texts = [text for text in column.texts[: 3 * last] if not is_missing(text)]
    return len(column.texts) < 3 * last and {*map(whole_number, texts)} == {*range(1, last + 1)}


def numbers_rows(cells: Cells) -> bool:
    """Whether the first cells count up, or down, by one."""
    first = as_texts(cells[:50])
    return all(map(str.isdecimal, first)) and {*np.diff(first.astype(float))} in ({1}, {-1}, set())


def holds_year_months(column: Column) -> bool:
    """No measurement stays for long among the numbers 199101 to 199112, 199201 and so on."""
    texts = [text for text in column.texts if not is_missing(text)]
    return len({text[4:] for text in texts}) >= 4 and all(
        len(t) == 6 and t.isdecimal() and date_style(t) for t in texts
    )


def overlap(groups: Ints, entries: Ints, times: Ints) -> bool:
    """Whether, in any group, two entries are in use over the same period."""
    spans = pd.Series(times).groupby([groups, entries]).agg(["min", "max"]).sort_values("min")
    return bool((spans["min"] < spans["max"].groupby(level=0).shift()).any())


def holds_layers(column: Column) -> bool:
    """Words such as "surface" and "bottom", or their initials."""
    initials = "".join(sorted(text.upper() for text in column.texts[:9] if not is_missing(text)))
    return initials in ("BS", "BMS", "FMS") or mostly(column, LAYER.fullmatch)


def holds_clock(column: Column) -> bool:
    return mostly(column, lambda text: clock_seconds(text) >= 0)


def holds_times(column: Column) -> bool:
    """Times of day, as 09:30, as 930, or as hours."""
    if holds_clock(column):
        return True
    times = np.array([whole_number(text) for text in column.texts[:2000] if text.isdecimal()])
    is_time = (times >= 0) & (times <= 2400) & (times % 100 < 60)
    return bool(len(times) and is_time.mean() > 0.95 and mostly(column, str.isdecimal))
