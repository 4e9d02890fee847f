"""What every result offers: sentences, tables and charts, and the views made from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from html import escape
from numbers import Integral, Real
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd

from ecots.errors import EcotsError
from ecots.options import check_choice
from ecots.phrases import number, probability
from ecots.results.chart import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Told what is being done, how many parts are finished and how many there are.
Progress = Callable[[str, int, int], None]
_ROWS_IN_A_SUMMARY = 30


def no_progress(task: str, done: int, total: int) -> None:
    """The default: long work in the library stays silent."""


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


def plot_named(charts: Sequence[Chart], names: Sequence[str]) -> "Figure":
    """A figure of the charts that have these names, or of them all if none is named."""
    from ecots.results.figure import figure_of

    if not charts:
        raise EcotsError("This result has nothing to plot. Its summary() says why.")
    for name in names:
        check_choice("plot", name, dict.fromkeys(chart.name for chart in charts))
    return figure_of([chart for chart in charts if chart.name in names or not names])


class Result(ABC):
    """A finished analysis. `ecots.write_report` makes a report of any of them.

    Subclasses are frozen dataclasses with `eq=False, repr=False`.
    """

    @property
    @abstractmethod
    def title(self) -> str:
        """What was analysed, in a line."""

    @property
    @abstractmethod
    def notes(self) -> Sequence[str]:
        """Everything dropped, filled or substituted, with counts, and any reason for caution."""

    @abstractmethod
    def findings(self) -> list[str]:
        """The answer, in sentences that can be pasted into a report."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """The main tables by their headings. Views show the first rows; files hold them all."""

    @abstractmethod
    def charts(self) -> list[Chart]:
        """The figures, each with the table that it is drawn from."""

    @abstractmethod
    def methods(self) -> list[str]:
        """Paragraphs that describe the method, with the settings that were used."""

    def summary(self) -> str:
        """The findings, main tables and notes as plain text."""
        parts = [self.title, "\n".join(fill(finding, 100) for finding in self.findings())]
        for heading, table in self._shortened_tables():
            parts.append(f"{heading}\n{table.to_string(index=False)}")
        if self.notes:
            bullets = (fill(note, 100, initial_indent="- ", subsequent_indent="  ") for note in self.notes)
            parts.append("\n".join(["Notes", *bullets]))
        return "\n\n".join(parts)

    def plot(self, *names: str) -> "Figure":
        """A matplotlib figure of the named charts, or of them all."""
        return plot_named(self.charts(), names)

    def _shortened_tables(self) -> list[tuple[str, pd.DataFrame]]:
        shortened = []
        for heading, table in self.tables().items():
            if len(table) > _ROWS_IN_A_SUMMARY:
                shortened.append((f"{heading} (first 10 of {len(table):,})", as_text(table.head(10))))
            elif len(table):
                shortened.append((heading, as_text(table)))
        return shortened

    def __repr__(self) -> str:
        return f"<{self.title}>"

    def _repr_html_(self) -> str:
        parts = [f"<h3>{escape(self.title)}</h3>", *(f"<p>{escape(text)}</p>" for text in self.findings())]
        for heading, table in self._shortened_tables():
            parts += [f"<h4>{escape(heading)}</h4>", table.to_html(index=False, border=0)]
        parts += ["<ul>", *(f"<li>{escape(note)}</li>" for note in self.notes), "</ul>"]
        # The classes keep a notebook's MathJax away from dollar signs in the user's names.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
