"""Tables and results as CSV and JSON, and the zip archive that a Word or Excel file is."""

import io
import json
import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def csv_file(table: pd.DataFrame) -> bytes:
    """UTF-8 that a spreadsheet opens rightly. Text that it would run as a formula gains an apostrophe."""
    safe = table.set_axis(table.columns.map(_inert), axis=1)
    for name, column in safe.items():
        if column.dtype.kind == "O" and any(_inert(cell) is not cell for cell in column.astype(str).unique()):
            safe[name] = column.map(_inert)
    safe.to_csv(file := io.BytesIO(), index=False, lineterminator="\n", encoding="utf-8-sig")
    return file.getvalue()


def _plain(value: Any) -> Any:
    if isinstance(value, str | bool | int | partial):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, pd.DataFrame):
        names = list(map(str, value.columns.tolist()))
        return [dict(zip(names, map(_plain, row), strict=True)) for row in value.to_numpy(object).tolist()]
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp | np.datetime64):
        return str(pd.Timestamp(value).date())
    return _plain(value.item()) if isinstance(value, np.generic) else str(value)


def json_file(content: Mapping[str, Any]) -> bytes:
    """Strict JSON: a table is a list of rows, a date is ISO text, and a missing number is null.

    A `partial` stands for what it returns, which is then held only while it is written.
    """
    # json.dumps would hold every comma as an object of its own, which takes six times the file's size.
    text = io.TextIOWrapper(file := io.BytesIO(), "utf-8", newline="")
    json.dump(
        _plain(content),
        text,
        indent=1,
        ensure_ascii=False,
        allow_nan=False,
        default=lambda make: _plain(make()),
    )
    print(file=text, flush=True)
    return file.getvalue()


def repacked(archive: io.BytesIO, changed: Callable[[str, bytes], Iterable[bytes]]) -> bytes:
    """With each part `changed`, piece by piece, and with no clock times: the same report is the same file."""
    packed = io.BytesIO()
    with ZipFile(archive) as source, ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as target:
        for path in source.namelist():
            # A picture is compressed already.
            with target.open(ZipInfo(path) if path.endswith(".png") else path, "w") as part:
                part.writelines(changed(path, source.read(path)))
    return packed.getvalue()
