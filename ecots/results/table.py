"""A table with its key and heading, and its cells as text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

import pandas as pd

from ecots.phrases import number, probability

Tone = Literal["good", "bad", "notable", "muted"]
Cell = tuple[int, str]


@dataclass(frozen=True, eq=False)
class Table:
    """`name` is a short key, as a chart's is, by which a layout picks the table.

    `data` goes whole into files. Pages show `shown`, or else `data` rounded, up to `most_rows`; with 0
    the table is for the files alone.

    `tones` and `links` are keyed by (row position, column) of what is shown. A tone only repeats in
    colour what the cell's text already says.
    """

    name: str
    title: str
    data: pd.DataFrame
    caption: str = ""
    shown: pd.DataFrame | None = None
    tones: Mapping[Cell, Tone] = field(default_factory=dict)
    links: Mapping[Cell, str] = field(default_factory=dict)
    most_rows: int = 40

    def text(self) -> pd.DataFrame:
        """The cells for a page, as text."""
        return as_text(self._for_page.head(self.most_rows))

    def numeric_columns(self) -> set[str]:
        return {str(name) for name in self._for_page.select_dtypes("number")}

    def full_caption(self) -> str:
        rows = len(self._for_page)
        cut = f"The first {self.most_rows} of {rows:,} rows." if rows > self.most_rows else ""
        return f"{self.caption} {cut}".strip()

    @property
    def _for_page(self) -> pd.DataFrame:
        return self.data if self.shown is None else self.shown


def _cell(value: Any, is_probability: bool, is_whole: bool) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    return (
        probability(float(value)) if is_probability else f"{value:.0f}" if is_whole else number(float(value))
    )


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A table rounded for reading. Columns called `p` or `p_...` are written as p-values."""
    columns = {}
    for name, column in table.items():
        is_probability = str(name) == "p" or str(name).startswith("p_")
        is_whole = column.dtype.kind == "f" and bool((column.dropna() == column.dropna().round()).all())
        columns[str(name)] = [_cell(value, is_probability, is_whole) for value in column]
    return pd.DataFrame(columns, dtype=object)
