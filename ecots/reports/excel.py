"""Tables as an Excel workbook, in which numbers are numbers and text is never a formula."""

import io
import math
import re
from collections.abc import Mapping
from itertools import count
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from ecots.reports.exports import xml_safe

# Excel holds 1,048,576 rows a sheet; a longer table carries on in another.
ROWS_A_SHEET = 1_000_000
_NOT_PLAIN = ("=", "#", "+", "-", "@")
_LONGEST_NAME, _WIDEST_COLUMN = 31, 100


def excel_file(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """The bytes of an .xlsx file with a sheet for each table, such as those of `Document.tables()`."""
    workbook = Workbook(write_only=True)
    workbook.properties.creator = None
    for title, table in tables.items():
        for start in range(0, max(len(table), 1), ROWS_A_SHEET):
            sheet = workbook.create_sheet(_sheet_name(title, workbook.sheetnames))
            _fill(sheet, table.iloc[start : start + ROWS_A_SHEET])
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def _sheet_name(title: str, taken: list[str]) -> str:
    stem = re.sub(r"[\\/*?:\[\]'\s]+", " ", xml_safe(title)).strip() or "Sheet"
    endings = (f" {number}" if number > 1 else "" for number in count(1))
    names = (stem[: _LONGEST_NAME - len(ending)] + ending for ending in endings)
    # Excel ignores case in sheet names, and keeps "History" for itself.
    return next(name for name in names if name.lower() not in {"history", *map(str.lower, taken)})


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    for place, (name, column) in enumerate(table.items(), start=1):
        longest = 10 if column.dtype.kind in "fiub" else max(map(len, map(str, column.head(200))), default=0)
        width = min(max(longest, len(str(name)) + 2) + 2, _WIDEST_COLUMN)
        sheet.column_dimensions[get_column_letter(place)].width = width
    sheet.freeze_panes = "A2"
    if table.size:
        sheet.auto_filter.ref = f"A1:{get_column_letter(table.shape[1])}{len(table) + 1}"
    header = [_text(sheet, str(name)) for name in table.columns]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    for row in table.to_numpy(dtype=object).tolist():
        sheet.append([_cell(sheet, value) for value in row])


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str):
        return _text(sheet, value) if value.startswith(_NOT_PLAIN) else xml_safe(value) or None
    if isinstance(value, pd.Timestamp):
        return value.date()
    if pd.api.types.is_scalar(value):
        return None if pd.isna(value) else value
    return _text(sheet, str(value))


def _text(sheet: Any, text: str) -> Any:
    """openpyxl would take "=1+1" for a formula and "#N/A" for an error."""
    cell = WriteOnlyCell(sheet, xml_safe(text))
    cell.data_type = "s"
    if text.startswith(_NOT_PLAIN):
        cell.quotePrefix = True  # so that it stays text when the cell is edited
    return cell
