"""A document as an editable Word file, with real headings, lists and tables."""

import io
import re
import struct
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import docx
from docx.enum.text import WD_LINE_SPACING, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, nsmap
from docx.shared import Mm, Pt, RGBColor

from ecots.reports.pagination import DOUBT, Piece, height_of, lines_of, paginate, width_of
from ecots.results.chart import Chart
from ecots.results.document import Block, Bullets, Document, Paragraph, Section
from ecots.results.images import render, xml_safe
from ecots.results.table import Table

_ACCENT, _INK, _SOFT, _RULE, _WASH = "005A8D", "1F2933", "52606D", "D9DEE3", "EEF5FA"
_FILLS = {"good": "D8EBF7", "bad": "FBE3CC", "notable": _WASH}
_MOST_LISTED, _ROWS_KEPT_TOGETHER = 40, 12
_PAGE, _MARGIN = (210, 297), 18
_TEXT_WIDTH, _TALLEST = Mm(_PAGE[0] - 2 * _MARGIN), Mm(_PAGE[1] - 2 * _MARGIN - 30)
_ROOM = Mm(_PAGE[1] - 2 * _MARGIN).pt
# A line's height as a share of its font's size; in points, a bullet's indent and a cell's two margins.
_LEADING, _INDENT, _CELL_MARGINS = 1.2, 18.0, 10.8
# Figures shrink by no more than this to keep the first page to one sheet.
_SMALLEST_SCALE = 0.7
# Where a paragraph is told whether to stay with the next, once the pages are known.
_FLOW = "\0"
# Each style's size, colour, and space before and after, in points.
_STYLES = {
    "Normal": (10, _INK, 0, 6),
    "Title": (22, _INK, 0, 4),
    "Subtitle": (11, _SOFT, 0, 10),
    "Heading 1": (15, _ACCENT, 16, 6),
    "Heading 2": (12, _INK, 12, 4),
    "Heading 3": (10.5, _INK, 10, 3),
    "Caption": (9, _INK, 6, 2),
    "TOC Heading": (15, _ACCENT, 16, 6),
    "toc 1": (10, _INK, 0, 2),
    "toc 2": (10, _SOFT, 0, 2),
    "List Bullet": (10, _INK, 0, 4),
    "Listed Note": (8.5, _SOFT, 2, 2),
    "Note": (8.5, _SOFT, 2, 4),
    "Figure": (8.5, _SOFT, 8, 0),
    "Table Text": (8.5, _INK, 2, 2),
}


def word_file(document: Document) -> bytes:
    """The bytes of a .docx file. Links are left as plain text, since the file travels alone."""
    writer = _Writer(document.title)
    writer.first_page(document)
    writer.sections(document.sections)
    return writer.saved()


class _Writer:
    def __init__(self, title: str) -> None:
        self.file: Any = docx.Document()
        properties = self.file.core_properties
        properties.title, properties.author, properties.comments = xml_safe(title)[:255], "", ""
        page = self.file.sections[0]
        page.page_width, page.page_height = map(Mm, _PAGE)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
        page.footer_distance = Mm(_MARGIN / 2)
        self._set_styles()
        footer = page.footer.part.element
        numbered = _run(f"{title}  |  ") + _field("PAGE", "1")
        footer[:] = _parsed(_paragraph(numbered, "Note", ""))
        # The body is gathered as XML: python-docx searches the whole file for each thing that it adds.
        self.body: list[Piece] = []
        self.picture_heights: list[float] = []
        self.scale = 1.0
        self.pictures: dict[str, bytes] = {}
        self.last_heading: Piece | None = None
        self.captions: Counter[str] = Counter()
        self.listed: list[tuple[int, str, Piece]] = []

    def saved(self) -> bytes:
        flowed = (
            piece.xml.replace(_FLOW, "<w:keepNext/>" * piece.keep + "<w:pageBreakBefore/>" * piece.new_page)
            for piece in self.body
        )
        self.file.element.body[:0] = _parsed("".join(flowed))
        stamped, plain = io.BytesIO(), io.BytesIO()
        self.file.save(stamped)
        # Without the clock time of each part, the same report is the same file.
        with ZipFile(stamped) as source, ZipFile(plain, "w") as target:
            for name in source.namelist():
                packing = ZIP_STORED if name.endswith(".png") else ZIP_DEFLATED
                target.writestr(ZipInfo(name), self.pictures.get(name) or source.read(name), packing, 1)
        return plain.getvalue()

    def _set_styles(self) -> None:
        styles = self.file.styles
        for name, (size, colour, before, after) in _STYLES.items():
            if name not in styles:
                base = styles["List Bullet" if name == "Listed Note" else "Normal"]
                styles.add_style(name, base.type).base_style = base
            style = styles[name]
            # A theme font or a contextual spacing in the template would override what is set here.
            for inherited in style.element.xpath(".//w:rFonts | .//w:contextualSpacing"):
                inherited.getparent().remove(inherited)
            style.font.name, style.font.size, style.font.italic = "Arial", Pt(size), False
            style.font.color.rgb = RGBColor.from_string(colour)
            style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
            style.paragraph_format.line_spacing = Pt(_LEADING * size)
            style.paragraph_format.line_spacing_rule = WD_LINE_SPACING.AT_LEAST
            style.paragraph_format.keep_together = True
        for level in 1, 2:
            entry = styles[f"toc {level}"].paragraph_format
            entry.left_indent = Mm(5 * (level - 1))
            entry.tab_stops.add_tab_stop(_TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.DOTS)

    def paragraph(self, text: str, style: str, *, runs: str = "", keep: bool = False) -> Piece:
        self.body.append(_piece(text, style, runs, keep))
        return self.body[-1]

    def first_page(self, document: Document) -> None:
        self.paragraph(document.title, "Title").height += 5  # its rule
        if document.subtitle:
            self.paragraph(document.subtitle, "Subtitle")
        self.blocks(document.front, level=3)
        excess, figures = height_of(self.body) - _ROOM + DOUBT + 1, sum(self.picture_heights)
        if self.scale == 1 and 0 < excess < (1 - _SMALLEST_SCALE) * figures:
            self.body, self.picture_heights, self.pictures, self.captions = [], [], {}, Counter()
            self.scale = 1 - excess / figures
            self.first_page(document)
        self.scale = 1.0

    def sections(self, sections: Sequence[Section]) -> None:
        """The contents and then the sections, with any appendices under one heading."""
        appendices = [section for section in sections if section.appendix]
        parts = [section for section in sections if not section.appendix]
        parts += [Section("Appendix", appendices)] if appendices else []
        if not parts:
            return
        has_spilt = height_of(self.body) > _ROOM + DOUBT
        self.paragraph("Contents", "TOC Heading", keep=True).new_page = not has_spilt
        start = len(self.body)
        self.blocks(parts, level=1)
        depth = 2 if len(self.listed) <= _MOST_LISTED else 1
        listed = [(number, *each) for number, each in enumerate(self.listed) if each[0] <= depth]
        entries = [_piece(text, f"toc {level}") for _, level, text, _ in listed]
        self.body[start:start] = entries
        paginate(self.body, _ROOM)
        for entry, xml in zip(entries, _contents_xml(listed, depth), strict=True):
            entry.xml = xml

    def _heading(self, section: Section, level: int) -> None:
        runs, number = _run(section.heading), len(self.listed)
        if level <= 2:
            start = f'<w:bookmarkStart w:id="{number}" w:name="_Toc{number}"/>'
            runs = f'{start}{runs}<w:bookmarkEnd w:id="{number}"/>'
        piece = self.paragraph(section.heading, f"Heading {min(level, 3)}", runs=runs, keep=True)
        piece.new_page, self.last_heading = section.new_page, piece
        self.listed += [(level, section.heading, piece)] * (level <= 2)

    def _caption(self, kind: str, title: str, keep: bool) -> None:
        self.captions[kind] += 1
        number = str(self.captions[kind])
        runs = _run(f"{kind} ") + _field(f"SEQ {kind}", number) + _run(f". {title}")
        self.paragraph(f"{kind} {number}. {title}", "Caption", runs=runs, keep=keep)

    def blocks(self, blocks: Sequence[Block], level: int) -> None:
        for narrow, run in groupby(blocks, lambda block: isinstance(block, Chart) and not block.wide):
            if narrow:
                pictures = [block for block in run if isinstance(block, Chart)]
                for start in range(0, len(pictures), 2):
                    self._pictures(pictures[start : start + 2], share=0.5)
                continue
            for block in run:
                self._block(block, level)

    def _block(self, block: Block, level: int) -> None:
        match block:
            case Section():
                self._heading(block, level)
                self.blocks(block.blocks, level + 1)
            case Paragraph():
                # A heading and its opening line are not left at the foot of a page.
                self.paragraph(block.text, "Normal", keep=self.body[-1] is self.last_heading)
            case Bullets():
                for item in block.items:
                    self.paragraph(item, "Listed Note" if block.style == "notes" else "List Bullet")
            case Table() if block.most_rows:
                self._caption("Table", block.title, keep=True)
                self.body += _rows(block)
                self.paragraph(block.full_caption(), "Note")
            case Chart():
                self._pictures([block], share=1)

    def _pictures(self, pictures: Sequence[Chart], share: float) -> None:
        """One row of figures, with their captions beneath."""
        # A shade under the full width, so that rounding cannot push the second figure to a new line.
        width = int(_TEXT_WIDTH * share * 0.995 * self.scale)
        runs = "".join(self._drawing(chart, width) for chart in pictures)
        self.paragraph("", "Figure", runs=runs, keep=True).height = max(
            self.picture_heights[-len(pictures) :]
        )
        for side, chart in zip(
            (" (left)", " (right)") if len(pictures) == 2 else ("",), pictures, strict=True
        ):
            is_last = chart is pictures[-1]
            self._caption("Figure", f"{chart.title}{side}", keep=bool(chart.caption) or not is_last)
            if chart.caption:
                self.paragraph(chart.caption, "Note", keep=not is_last)

    def _drawing(self, chart: Chart, width: int) -> str:
        render(chart, ["png"])
        # python-docx's own way to add a picture hashes all the earlier ones each time, and would compress it
        # again. So its part stays empty until the file is saved.
        name = f"word/media/figure{(number := len(self.pictures) + 1)}.png"
        self.pictures[name] = png = chart.images["png"]
        part = Part(PackURI(f"/{name}"), "image/png", b"")
        link = self.file.part.rels.add_relationship(RELATIONSHIP_TYPE.IMAGE, part, f"figure{number}").rId
        across, down = struct.unpack(">II", png[16:24])
        shape = down / across
        width = min(width, int(_TALLEST / shape))
        self.picture_heights.append(width * shape / Pt(1))
        size = f'cx="{width}" cy="{int(width * shape)}"'
        names = f'id="{number}" name="Figure" descr={quoteattr(xml_safe(chart.title))}'
        return (
            f'<w:r><w:drawing><wp:inline distL="0" distR="0"><wp:extent {size}/><wp:docPr {names}/>'
            f'<a:graphic><a:graphicData uri="{nsmap["pic"]}"><pic:pic>'
            f"<pic:nvPicPr><pic:cNvPr {names}/><pic:cNvPicPr/></pic:nvPicPr>"
            f'<pic:blipFill><a:blip r:embed="{link}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>'
            f'<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"/>'
            "</pic:spPr></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
        )


def _parsed(xml: str) -> list[Any]:
    return list(parse_xml(f"<w:body {nsdecls('w', 'wp', 'a', 'pic', 'r')}>{xml}</w:body>"))


def _run(text: str, bold: bool = False) -> str:
    lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in xml_safe(text).split("\n"))
    return f"<w:r>{'<w:rPr><w:b/></w:rPr>' * bold}{'<w:br/>'.join(lines)}</w:r>"


def _field(instruction: str, shown: str) -> str:
    return f'<w:fldSimple w:instr="{instruction}">{_run(shown)}</w:fldSimple>'


def _contents_xml(listed: Sequence[tuple[int, int, str, Piece]], depth: int) -> list[str]:
    """The entries of a table of contents that is already filled, from each heading's number and level."""
    entries = [
        f'<w:hyperlink w:anchor="_Toc{number}">{_run(text)}<w:r><w:tab/></w:r>'
        f"{_field(f'PAGEREF _Toc{number}', str(heading.page))}</w:hyperlink>"
        for number, _, text, heading in listed
    ]
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    instruction = rf'<w:r><w:instrText xml:space="preserve">TOC \o "1-{depth}" \h</w:instrText></w:r>'
    entries[0] = mark("begin") + instruction + mark("separate") + entries[0]
    entries[-1] += mark("end")
    return [_paragraph(runs, f"toc {each[1]}") for runs, each in zip(entries, listed, strict=True)]


def _paragraph(runs: str, style: str, layout: str = _FLOW) -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/>{layout}</w:pPr>{runs}</w:p>'


def _with_minus(text: str) -> str:
    """A line can break after a hyphen, which would part a number from its sign."""
    return re.sub(r"(?<![^ (\n])-(?=\d)", "−", text) if "-" in text else text


def _piece(text: str, style: str, runs: str = "", keep: bool = False) -> Piece:
    text = _with_minus(text)
    size, _, before, after = _STYLES[style]
    room = _TEXT_WIDTH.pt - _INDENT * style.startswith("List")
    lines = lines_of(text, size, room, bold="Heading" in style or style == "Caption")
    return Piece(_paragraph(runs or _run(text), style), lines * _LEADING * size, before, after, keep)


def _rows(table: Table) -> list[Piece]:
    """A short table stays on one page. A long one leaves no row alone, and its last stays with its note."""
    text, numeric = table.text(), table.numeric_columns()
    names, rows = list(text.columns), text.to_numpy().tolist()
    headings = [table.heading(name) for name in names]
    size, _, before, after = _STYLES["Table Text"]
    widths = _widths([_needs(table.heading(name), text[name].tolist(), name in numeric) for name in names])

    def row(cells: Sequence[str], place: int) -> Piece:
        header, contents, lines = place < 0, "", 1
        for cell, name, width in zip(cells, names, widths, strict=True):
            fill = _FILLS.get(table.tones.get((place, name), ""))
            contents += _cell_xml(_with_minus(cell), width, fill=fill, right=name in numeric, header=header)
            lines = max(lines, lines_of(cell, size, width / 20 - _CELL_MARGINS, header))
        xml = f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * header}</w:trPr>{contents}</w:tr>"
        keep = len(rows) <= _ROWS_KEPT_TOGETHER or not 1 <= place < len(rows) - 2
        return Piece(xml, lines * _LEADING * size + before + after + 0.5, keep=keep)

    pieces = [row(cells, place) for place, cells in enumerate([headings, *rows], start=-1)]
    for piece in pieces[1:]:
        piece.header = pieces[0].height
    rules = "".join(
        f'<w:{edge} w:val="single" w:sz="4" w:color="{_RULE}"/>' for edge in ("bottom", "insideH")
    )
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    pieces[0].xml = (
        f'<w:tbl><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblBorders>{rules}</w:tblBorders><w:tblLayout w:type="fixed"/></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{pieces[0].xml}"
    )
    pieces[-1].xml += "</w:tbl>"
    return pieces


def _needs(heading: str, cells: Sequence[str], is_numeric: bool) -> tuple[float, float, float]:
    """In points, a column's width if no word is to break, if no cell is, and if its heading is not either."""
    size, lines = _STYLES["Table Text"][0], {line for cell in cells for line in cell.splitlines()}
    words = lines if is_numeric else {word for line in lines for word in line.split()}
    word, line = (max((width_of(each, size) for each in texts), default=0) for texts in (words, lines))
    word = min(max([word, *(width_of(each, size, bold=True) for each in heading.split())]), 130)
    whole = width_of(heading, size, bold=True)
    room = _CELL_MARGINS + 3
    return word + room, max(word, line) + room, max(word, line, whole) + room


def _widths(needs: Sequence[tuple[float, float, float]]) -> list[int]:
    """In twentieths of a point. Where cells must wrap, those that lack least are spared first."""
    words, lines, whole = zip(*needs, strict=True)
    has_room = sum(lines) <= _TEXT_WIDTH.pt
    widths, wanted = (list(lines), whole) if has_room else (list(words), lines)
    for done, place in enumerate(sorted(range(len(needs)), key=lambda k: wanted[k] - widths[k])):
        share = max(_TEXT_WIDTH.pt - sum(widths), 0) / (len(needs) - done)
        widths[place] = min(wanted[place], widths[place] + share)
    return [int(_TEXT_WIDTH.twips * width / sum(widths)) for width in widths]


def _cell_xml(text: str, width: int, *, fill: str | None, right: bool, header: bool) -> str:
    rule = f'<w:tcBorders><w:bottom w:val="single" w:sz="8" w:color="{_INK}"/></w:tcBorders>' * header
    shading = f'<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/>' if fill else ""
    content = _paragraph(_run(text, bold=header), "Table Text", _FLOW + '<w:jc w:val="right"/>' * right)
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rule}{shading}</w:tcPr>{content}</w:tc>'
