"""The one document model, which the HTML, Word, Excel and CSV writers all read."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from ecots.results.chart import Chart
from ecots.results.result import as_text

Tone = Literal["good", "bad", "notable", "muted"]
Cell = tuple[int, str]


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    """A list. Findings are set in a box, and notes in small type."""

    items: Sequence[str]
    style: Literal["plain", "findings", "notes"] = "plain"


@dataclass(frozen=True, eq=False)
class Table:
    """`data` goes whole into files. Pages show `shown`, or else `data` rounded, up to `most_rows`;
    with 0 the table is for the files alone.

    `tones` and `links` are keyed by (row position, column) of what is shown. A tone only repeats in
    colour what the cell's text already says.
    """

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


@dataclass(frozen=True, eq=False)
class Picture:
    """A chart that is drawn once for each kind of image, in whichever process first asks."""

    chart: Chart
    _images: dict[str, bytes] = field(default_factory=dict)

    def draw(self, *kinds: Literal["svg", "png"]) -> None:
        if missing := [kind for kind in kinds if kind not in self._images]:
            from ecots.results.figure import images_of

            self._images.update(images_of([self.chart], missing))

    def image(self, kind: Literal["svg", "png"]) -> bytes:
        self.draw(kind)
        return self._images[kind]


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence["Block"]
    new_page: bool = False


Block = Paragraph | Bullets | Table | Picture | Section


@dataclass(frozen=True)
class Document:
    """`back` is the address of a front page to return to."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    back: str = ""

    def pictures(self) -> list[Picture]:
        return [block for _, block in _walk(self.sections, "") if isinstance(block, Picture)]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, under a unique name that is safe for a file."""
        found = [
            (f"{head} {b.title}", b.data) for head, b in _walk(self.sections, "") if isinstance(b, Table)
        ]
        return dict(zip(safe_names([name for name, _ in found]), [data for _, data in found], strict=True))

    def plotted(self) -> dict[str, pd.DataFrame]:
        """The numbers behind every figure, named likewise."""
        found = [(head, b.chart) for head, b in _walk(self.sections, "") if isinstance(b, Picture)]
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
