"""Tables as an Excel workbook, in which numbers are numbers and text is never a formula."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from ecots.results.images import xml_safe
from ecots.results.table import Table, is_probability

# Excel holds 1,048,576 rows a sheet; a longer table carries on in another.
ROWS_A_SHEET = 1_000_000
_LONGEST_NAME, _WIDEST_COLUMN, _CONTENTS = 31, 60, "Contents"


def excel_file(title: str, tables: Sequence[Table]) -> bytes:
    """The bytes of an .xlsx file: a sheet for each table, after one that lists them with their captions."""
    buffer = io.BytesIO()
    book = Workbook(buffer, {"in_memory": True})
    book.set_properties({"title": xml_safe(title), "created": datetime(2000, 1, 1)})  # no clock time
    contents, taken, listed = book.add_worksheet(_CONTENTS), {"history", _CONTENTS.lower()}, []
    for table in tables:
        for start in range(0, max(len(table.data), 1), ROWS_A_SHEET):
            name = _sheet_name(table.title, taken)
            taken.add(name.lower())
            _fill(
                book,
                book.add_worksheet(name),
                replace(table, data=table.data.iloc[start : start + ROWS_A_SHEET]),
            )
            listed.append((name, table.title, table.caption))
    _fill(book, contents, Table("", "", pd.DataFrame(listed, columns=["sheet", "holds", "about"])))
    for row, (name, *_) in enumerate(listed, start=1):
        contents.write_url(row, 0, f"internal:'{name}'!A1", string=name)
    book.close()
    return buffer.getvalue()


def _sheet_name(title: str, taken: set[str]) -> str:
    """Excel ignores case in sheet names, and keeps "History" for itself."""
    stem = re.sub(r"[\\/*?:\[\]'\s]+", " ", xml_safe(title)).strip() or "Sheet"
    endings = (f" {number}" if number > 1 else "" for number in count(1))
    names = (stem[: _LONGEST_NAME - len(ending)].rstrip() + ending for ending in endings)
    return next(name for name in names if name.lower() not in taken)


def _fill(book: Any, sheet: Any, source: Table) -> None:
    table = source.data
    bold = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF5FA"})
    for place, (name, column) in enumerate(table.items()):
        title, is_text = source.heading(str(name)), column.dtype.kind not in "fiubM"
        longest = max(map(len, map(str, column.head(200))), default=0) if is_text else 10
        wraps = longest > _WIDEST_COLUMN
        style = {"num_format": _number_format(str(name), column), "valign": "top", "text_wrap": wraps}
        width = min(max(longest, len(title) + 2), _WIDEST_COLUMN) + 2
        sheet.set_column(place, place, width, book.add_format(style))
        _write(sheet, 0, place, title, bold)
        if column.dtype.kind in "fiu":
            numbers = column.to_numpy(float, na_value=np.nan)
            rows = np.flatnonzero(np.isfinite(numbers))
            for row, value in zip(rows.tolist(), numbers[rows].tolist(), strict=True):
                sheet.write_number(row + 1, place, value)
        else:
            for row, value in enumerate(column.tolist(), start=1):
                _write(sheet, row, place, value)
    sheet.freeze_panes(1, 0)
    if table.size:
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)


def _number_format(name: str, column: pd.Series) -> str:
    """Three figures of the column's smaller values. The cells keep every digit."""
    if column.dtype.kind == "M":
        return "yyyy-mm-dd"
    if column.dtype.kind != "f":
        return "General" if column.dtype.kind in "iub" or column.map(type).ne(str).any() else "@"
    if is_probability(name):
        return '[<0.0001]"< 0.0001";0.0000'
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes) & (sizes > 1e-12)]
    if (sizes == sizes.round()).all():
        return "0"
    decimals = max(2 - math.floor(math.log10(np.quantile(sizes, 0.1))), 2 if name == "time" else 1)
    return "0." + "0" * decimals if decimals < 8 else "0.00E+00"


def _write(sheet: Any, row: int, place: int, value: Any, style: Any = None) -> None:
    if isinstance(value, str):
        text = xml_safe(value)
        if text.startswith("<r>"):  # XlsxWriter would take it for markup of its own
            text = f" {text}"
        if text:
            sheet.write_string(row, place, text, style)
    elif pd.api.types.is_scalar(value) and pd.isna(value):
        return
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, place, bool(value))
    elif isinstance(value, pd.Timestamp):
        sheet.write_datetime(row, place, value.date())
    elif isinstance(value, int | float | np.number) and math.isfinite(value):
        sheet.write_number(row, place, value)
    else:
        _write(sheet, row, place, str(value))
