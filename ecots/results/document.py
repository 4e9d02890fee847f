"""The one document model, which the HTML, Word, Excel and CSV writers all read."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ecots.results.chart import Chart
from ecots.results.table import Table


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    """A list. Findings are set in a box, and notes in small type."""

    items: Sequence[str]
    style: Literal["plain", "findings", "notes"] = "plain"


@dataclass(frozen=True)
class Section:
    """A report puts the sections marked `appendix` after all the others."""

    heading: str
    blocks: Sequence["Block"]
    new_page: bool = False
    appendix: bool = False


Block = Paragraph | Bullets | Table | Chart | Section


@dataclass(frozen=True)
class FirstPage:
    """The page of a report that can be forwarded alone.

    `title` names the water and the question, and `period` the years. There are at most six `findings`, in
    plain words and natural units, with no p-value or name of a model; one or two `charts` that show them;
    and a few `cautions`. The rest of the report does not repeat what stands here.
    """

    title: str
    period: str
    findings: Sequence[str]
    charts: Sequence[Chart] = ()
    cautions: Sequence[str] = ()


@dataclass(frozen=True)
class Document:
    """`back` is the address of a front page to return to."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    back: str = ""

    def charts(self) -> list[Chart]:
        return [block for _, block in _walk(self.sections, "") if isinstance(block, Chart)]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, under a unique name that is safe for a file."""
        found = [
            (f"{head} {b.title}", b.data) for head, b in _walk(self.sections, "") if isinstance(b, Table)
        ]
        return dict(zip(safe_names([name for name, _ in found]), [data for _, data in found], strict=True))

    def plotted(self) -> dict[str, pd.DataFrame]:
        """The numbers behind every figure, named likewise."""
        found = [(head, b) for head, b in _walk(self.sections, "") if isinstance(b, Chart)]
        names = safe_names([f"{head} {chart.title}" for head, chart in found])
        return {name: chart.table for name, (_, chart) in zip(names, found, strict=True)}


def _walk(blocks: Sequence[Block], heading: str) -> Iterator[tuple[str, Block]]:
    for block in blocks:
        if isinstance(block, Section):
            yield from _walk(block.blocks, block.heading)
        else:
            yield heading, block


def safe_names(titles: Sequence[str]) -> list[str]:
    """Distinct names of plain letters, digits and hyphens, which stay inside any folder on any system.

    >>> safe_names(["../Løch Léven", "=1+1", "1 1", "CON", "<>"])
    ['lch-leven', '1-1', '1-1-2', 'con-2', 'item']
    """
    taken = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}
    tries: dict[str, int] = {}
    names = []
    for title in titles:
        plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
        name = stem = re.sub(r"[^a-z0-9]+", "-", plain)[:70].strip("-") or "item"
        while name in taken:
            tries[stem] = tries.get(stem, 1) + 1
            name = f"{stem}-{tries[stem]}"
        taken.add(name)
        names.append(name)
    return names
