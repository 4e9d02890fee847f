"""A document as an editable Word file, with real headings, lists and tables."""

import io
import struct
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import docx
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, nsmap
from docx.shared import Mm, Pt, RGBColor

from ecots.results.chart import Chart
from ecots.results.document import Block, Bullets, Document, Paragraph, Section
from ecots.results.images import render, xml_safe
from ecots.results.table import Table

_ACCENT, _INK, _SOFT, _RULE, _WASH = "005A8D", "1F2933", "52606D", "D9DEE3", "EEF5FA"
_FILLS = {"good": "D8EBF7", "bad": "FBE3CC", "notable": _WASH}
_MOST_LISTED = 40
_PAGE, _MARGIN = (210, 297), 18
_TEXT_WIDTH, _TALLEST = Mm(_PAGE[0] - 2 * _MARGIN), Mm(_PAGE[1] - 2 * _MARGIN - 30)
# Each style's size, colour, and space before and after, in points.
_STYLES = {
    "Normal": (10, _INK, 0, 6),
    "Title": (22, _INK, 0, 4),
    "Subtitle": (11, _SOFT, 0, 10),
    "Heading 1": (15, _ACCENT, 16, 6),
    "Heading 2": (12, _INK, 12, 4),
    "Heading 3": (10.5, _INK, 10, 3),
    "Caption": (9, _INK, 6, 2),
    "TOC Heading": (15, _ACCENT, 0, 6),
    "toc 1": (10, _INK, 0, 2),
    "toc 2": (10, _SOFT, 0, 2),
    "List Bullet": (10, _INK, 0, 4),
    "Note": (8.5, _SOFT, 2, 4),
    "Table Text": (8.5, _INK, 2, 2),
}


def word_file(document: Document) -> bytes:
    """The bytes of a .docx file. Links are left as plain text, since the file travels alone."""
    writer = _Writer(document.title)
    writer.paragraph(document.title, "Title")
    if document.subtitle:
        writer.paragraph(document.subtitle, "Subtitle")
    writer.blocks(document.front, level=3)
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
        footer[:] = _parsed(_paragraph(numbered, "Note"))
        # The body is gathered as XML: python-docx searches the whole file for each thing that it adds.
        self.body: list[str] = []
        self.pictures: dict[str, bytes] = {}
        self.captions: Counter[str] = Counter()
        self.listed: list[tuple[int, str]] = []

    def saved(self) -> bytes:
        self.file.element.body[:0] = _parsed("".join(self.body))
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
                styles.add_style(name, styles["Normal"].type).base_style = styles["Normal"]
            style = styles[name]
            # A theme font or a contextual spacing in the template would override what is set here.
            for inherited in style.element.xpath(".//w:rFonts | .//w:contextualSpacing"):
                inherited.getparent().remove(inherited)
            style.font.name, style.font.size, style.font.italic = "Arial", Pt(size), False
            style.font.color.rgb = RGBColor.from_string(colour)
            style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
            style.paragraph_format.line_spacing = 1.05
        for level in 1, 2:
            entry = styles[f"toc {level}"].paragraph_format
            entry.left_indent = Mm(5 * (level - 1))
            entry.tab_stops.add_tab_stop(_TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT)

    def paragraph(self, text: str, style: str, layout: str = "") -> None:
        self.body.append(_paragraph(_run(text), style, layout))

    def sections(self, sections: Sequence[Section]) -> None:
        """The contents and then the sections, with any appendices under one heading."""
        appendices = [section for section in sections if section.appendix]
        parts = [section for section in sections if not section.appendix]
        parts += [Section("Appendix", appendices, new_page=True)] if appendices else []
        if not parts:
            return
        self.paragraph("Contents", "TOC Heading", "<w:pageBreakBefore/>")
        start = len(self.body)
        self.blocks(parts, level=1)
        self.body.insert(start, _contents_xml(self.listed))

    def _heading(self, section: Section, level: int) -> None:
        runs = _run(section.heading)
        if level <= 2:
            number = len(self.listed)
            self.listed.append((level, section.heading))
            start = f'<w:bookmarkStart w:id="{number}" w:name="_Toc{number}"/>'
            runs = f'{start}{runs}<w:bookmarkEnd w:id="{number}"/>'
        self.body.append(
            _paragraph(runs, f"Heading {min(level, 3)}", "<w:pageBreakBefore/>" * section.new_page)
        )

    def _caption(self, kind: str, title: str, keep: bool) -> None:
        self.captions[kind] += 1
        number = _field(f"SEQ {kind}", str(self.captions[kind]))
        runs = _run(f"{kind} ") + number + _run(f". {title}")
        self.body.append(_paragraph(runs, "Caption", "<w:keepNext/>" * keep))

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
                self.paragraph(block.text, "Normal")
            case Bullets():
                for item in block.items:
                    self.paragraph(item, "Note" if block.style == "notes" else "List Bullet")
            case Table() if block.most_rows:
                self._caption("Table", block.title, keep=True)
                self.body.append(_table_xml(block))
                self.paragraph(block.full_caption(), "Note")
            case Chart():
                self._pictures([block], share=1)

    def _pictures(self, pictures: Sequence[Chart], share: float) -> None:
        """One row of figures, with their captions beneath."""
        # A shade under the full width, so that rounding cannot push the second figure to a new line.
        runs = "".join(self._drawing(chart, int(_TEXT_WIDTH * share * 0.995)) for chart in pictures)
        self.body.append(_paragraph(runs, "Note", "<w:keepNext/>"))
        for side, chart in zip(
            (" (left)", " (right)") if len(pictures) == 2 else ("",), pictures, strict=True
        ):
            is_last = chart is pictures[-1]
            self._caption("Figure", f"{chart.title}{side}", keep=bool(chart.caption) or not is_last)
            if chart.caption:
                self.paragraph(chart.caption, "Note", "<w:keepNext/>" * (not is_last))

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


def _contents_xml(headings: Sequence[tuple[int, str]]) -> str:
    """A table of contents, already filled with links. Only a word processor can know the page numbers."""
    depth = 2 if len(headings) <= _MOST_LISTED else 1
    listed = [(number, level, text) for number, (level, text) in enumerate(headings) if level <= depth]
    entries = [
        f'<w:hyperlink w:anchor="_Toc{number}">{_run(text)}<w:r><w:tab/></w:r>'
        f"{_field(f'PAGEREF _Toc{number}', '')}</w:hyperlink>"
        for number, _, text in listed
    ]
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    instruction = rf'<w:r><w:instrText xml:space="preserve">TOC \o "1-{depth}" \h</w:instrText></w:r>'
    entries[0] = mark("begin") + instruction + mark("separate") + entries[0]
    entries[-1] += mark("end")
    return "".join(
        _paragraph(runs, f"toc {level}") for runs, (_, level, _) in zip(entries, listed, strict=True)
    )


def _paragraph(runs: str, style: str, layout: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/>{layout}</w:pPr>{runs}</w:p>'


def _table_xml(table: Table) -> str:
    text, numeric = table.text(), table.numeric_columns()
    names, rows = list(text.columns), text.to_numpy().tolist()
    needs = [
        _room([table.heading(name), *(text[name].str.replace(" ", "_") if name in numeric else text[name])])
        for name in names
    ]
    widths = [int(_TEXT_WIDTH.twips * need / sum(needs)) for need in needs]

    def row(cells: Sequence[str], place: int) -> str:
        header = place < 0
        contents = "".join(
            _cell_xml(
                cell,
                width,
                fill=_FILLS.get(table.tones.get((place, name), "")),
                right=name in numeric,
                header=header,
            )
            for cell, name, width in zip(cells, names, widths, strict=True)
        )
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * header}</w:trPr>{contents}</w:tr>"

    rules = "".join(
        f'<w:{edge} w:val="single" w:sz="4" w:color="{_RULE}"/>' for edge in ("bottom", "insideH")
    )
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblBorders>{rules}</w:tblBorders><w:tblLayout w:type="fixed"/></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{row([table.heading(name) for name in names], -1)}"
        f"{''.join(row(cells, place) for place, cells in enumerate(rows))}</w:tbl>"
    )


def _room(cells: Sequence[str]) -> float:
    """A column's share of the width: its longest word, and some of whatever its longest line adds."""
    word = max((len(word) for cell in cells for word in cell.split()), default=1)
    line = max((len(line) for cell in cells[1:] for line in cell.splitlines()), default=1)
    return 3 + min(word, 30) + min(max(line - word, 0), 60) / 2


def _cell_xml(text: str, width: int, *, fill: str | None, right: bool, header: bool) -> str:
    rule = f'<w:tcBorders><w:bottom w:val="single" w:sz="8" w:color="{_INK}"/></w:tcBorders>' * header
    shading = f'<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/>' if fill else ""
    layout = "<w:keepNext/>" * header + '<w:jc w:val="right"/>' * right
    content = _paragraph(_run(text, bold=header), "Table Text", layout)
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rule}{shading}</w:tcPr>{content}</w:tc>'
