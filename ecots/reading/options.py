"""The reading options, shared by `ecots.read`, every command and review files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

DateOrder = Literal["day-first", "month-first", "year-first"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Most files need none of these.

    Parameters
    ----------
    site
        Keep only this site.
    depth
        Keep only samples between these two depths, in metres, ends included.
    layer
        Keep only this layer, as the file names it.
    recensor
        Where a detection limit changes over the record, apply the highest usual limit throughout.
    rename
        Variables to rename, each as "new=old". With "new=first|second|third", each sample takes
        the first of those columns that has a value.
    keep
        Keep only these variables, named as they are after renaming.
    site_name
        Treat all rows as one site with this name, so that sampling points are averaged.
    date_order
        The order of dates such as 03/04/1998, where the file does not settle it.
    decimal
        The decimal mark, where the file does not settle it.
    missing
        More codes that mean "no result".
    sheet
        The name of the workbook sheet that holds the data.
    header_row
        The row that holds the column names, counting from 1.
    separator
        The character between fields, or "tab" or "space".
    encoding
        The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    date_column
        The column of sampling dates.
    site_column
        The column of site names or codes.
    depth_column
        The column of sampling depths.
    layer_column
        The column of layer names, such as surface and bottom.
    variable_column
        In a long file, the column that says what was measured.
    value_column
        In a long file, the column of results.
    unit_column
        In a long file, the column of units.
    qualifier_column
        The column that holds "<", ">" or words such as "Not detected".
    limit_column
        The column of detection limits.
    """

    site: str | None = None
    depth: tuple[float, float] | None = None
    layer: str | None = None
    recensor: bool = True
    rename: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    site_name: str | None = None
    date_order: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    date_column: str | None = None
    site_column: str | None = None
    depth_column: str | None = None
    layer_column: str | None = None
    variable_column: str | None = None
    value_column: str | None = None
    unit_column: str | None = None
    qualifier_column: str | None = None
    limit_column: str | None = None
