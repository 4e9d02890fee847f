"""Where a word processor will break the pages of a report, so that its contents can give their numbers.

A .docx file holds no layout, and one that asks for its fields to be updated makes Word prompt the reader. So
the pages are worked out here, from Arial's widths and the styles' spacing. Where a break is a close call,
paragraphs are tied together until it is not.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import east_asian_width

# Thousandths of the font's size. Digits, and the small letters that are not listed, take 556.
_BY_WIDTH = {
    191: "'",
    222: "ijl",
    260: "|",
    278: " !,./:;I[\\]ft·",
    333: "()-`r{}“”",
    355: '"',
    400: "*°",
    500: "Jcksvxyz",
    584: "+−<=>~±×",
    611: "FTZ○■",
    667: "&ABEKPSVXY",
    722: "CDHNRUw",
    778: "GOQ◆",
    833: "Mm",
    889: "%",
    990: "W@▲▼",
}
_WIDTHS = {letter: width for width, letters in _BY_WIDTH.items() for letter in letters}
_BOLD = 1.08
# In points: how far the true height of a page's contents may be from the one worked out.
DOUBT = 16.0


@lru_cache(maxsize=8192)
def _ems(text: str) -> float:
    return sum(_WIDTHS.get(c) or (1000 if east_asian_width(c) in "WF" else 556) for c in text) / 1000


def width_of(text: str, size: float, bold: bool = False) -> float:
    """In points, on one line."""
    return _ems(text) * size * (_BOLD if bold else 1)


def lines_of(text: str, size: float, room: float, bold: bool = False) -> int:
    """How many lines the text takes. They break at spaces and after hyphens.

    >>> lines_of("Total phosphorus", 10, 80), lines_of("Total phosphorus", 10, 70)
    (1, 2)
    """
    ems, lines = max(room / size / (_BOLD if bold else 1), 1), 0
    for line in text.split("\n"):
        lines, used = lines + 1, 0.0
        for word in re.findall(r"[^ -]+-* *|-+[^ -]* *", line) if len(line) > ems else ():
            if used and used + _ems(word.rstrip()) > ems:
                lines, used = lines + 1, 0.0
            broken = int(_ems(word.rstrip()) / ems)
            lines, used = lines + broken, used + _ems(word) - broken * ems
    return lines


@dataclass
class Piece:
    """A paragraph or a table's row, which is never split. Heights are in points.

    It may `keep` to the page of the next, or start a `new_page`. A row's `header` is repeated above it
    if it comes first on a page.
    """

    xml: str
    height: float
    before: float = 0.0
    after: float = 0.0
    keep: bool = False
    new_page: bool = False
    header: float = 0.0
    page: int = 0


def height_of(pieces: Sequence[Piece], after: float = 0.0) -> float:
    """Beneath something that leaves `after` free. Of two spaces that meet, only the larger counts."""
    total = 0.0
    for piece in pieces:
        total, after = total + max(after, piece.before) + piece.height, piece.after
    return total


def paginate(pieces: Sequence[Piece], room: float) -> None:
    """Give each piece its `page`, and settle the close calls."""

    def end_of_group(start: int) -> int:
        end = start + 1
        while end < len(pieces) and pieces[end - 1].keep and not pieces[end].new_page:
            end += 1
        return end

    start, page, used, after = 0, 1, 0.0, 0.0
    while start < len(pieces):
        first, end = pieces[start], end_of_group(start)
        if first.new_page:
            page, used, after = page + 1, 0.0, 0.0
        elif used and used + height_of(pieces[start:end], after) > room - DOUBT:
            while end < len(pieces) and used + height_of(pieces[start:end], after) < room + DOUBT:
                if pieces[end].new_page:
                    first.new_page = True
                    break
                pieces[end - 1].keep, end = True, end_of_group(end)
            page, used, after = page + 1, first.header - first.before * (not first.new_page), 0.0
        for piece in pieces[start:end]:
            piece.page, used, after = page, used + height_of([piece], after), piece.after
            while used > room:  # too tall for any page
                page, used = page + 1, used - room
        start = end
