"""A document as an editable Word file, with real headings, lists and tables."""

import io
from collections.abc import Sequence
from itertools import count, groupby
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, nsmap
from docx.shared import Mm, Pt, RGBColor

from ecots.reports.exports import xml_safe
from ecots.results.chart import Chart
from ecots.results.document import Block, Bullets, Document, Paragraph, Section
from ecots.results.figure import image
from ecots.results.table import Table

_ACCENT, _INK, _SOFT, _RULE, _WASH = "005A8D", "1F2933", "52606D", "D9DEE3", "EEF5FA"
_FILLS = {"good": "D8EBF7", "bad": "FBE3CC", "notable": _WASH}
_PAGE, _MARGIN = (210, 297), 18
_TEXT_WIDTH = Mm(_PAGE[0] - 2 * _MARGIN)
# Each style's size, colour, and space before and after, in points.
_STYLES = {
    "Normal": (10, _INK, 0, 6),
    "Title": (22, _INK, 0, 4),
    "Subtitle": (11, _SOFT, 0, 10),
    "Heading 1": (15, _ACCENT, 16, 6),
    "Heading 2": (12, _INK, 12, 4),
    "Heading 3": (10.5, _INK, 10, 3),
    "Caption": (9.5, _INK, 8, 3),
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
    writer.blocks(document.sections, level=1)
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
        numbered = _run(f"{title}  |  ") + f'<w:fldSimple w:instr="PAGE">{_run("1")}</w:fldSimple>'
        footer[:] = _parsed(_paragraph(numbered, "Note"))
        # The body is gathered as XML: python-docx searches the whole file for each thing that it adds.
        self.body: list[str] = []
        self.picture_numbers = count(1)

    def saved(self) -> bytes:
        self.file.element.body[:0] = _parsed("".join(self.body))
        buffer = io.BytesIO()
        self.file.save(buffer)
        return buffer.getvalue()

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
        styles["Caption"].paragraph_format.keep_with_next = True

    def paragraph(self, text: str, style: str, layout: str = "") -> None:
        self.body.append(_paragraph(_run(text), style, layout))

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
                layout = "<w:pageBreakBefore/>" * block.new_page
                self.paragraph(block.heading, f"Heading {min(level, 3)}", layout)
                self.blocks(block.blocks, level + 1)
            case Paragraph():
                self.paragraph(block.text, "Normal")
            case Bullets():
                for item in block.items:
                    self.paragraph(item, "Note" if block.style == "notes" else "List Bullet")
            case Table() if block.most_rows:
                self.paragraph(block.title, "Caption")
                self.body.append(_table_xml(block))
                self.paragraph(block.full_caption(), "Note")
            case Chart():
                self._pictures([block], share=1)

    def _pictures(self, pictures: Sequence[Chart], share: float) -> None:
        """One row of figures, with their captions beneath."""
        # A shade under the full width, so that rounding cannot push the second figure to a new line.
        runs = "".join(self._drawing(chart, int(_TEXT_WIDTH * share * 0.995)) for chart in pictures)
        sides = ("Left: ", "Right: ") if len(pictures) == 2 else ("",)
        captions = [side + p.caption for side, p in zip(sides, pictures, strict=True) if p.caption]
        self.body.append(_paragraph(runs, "Note", "<w:keepNext/>" * bool(captions)))
        if captions:
            self.paragraph(" ".join(captions), "Note")

    def _drawing(self, chart: Chart, width: int) -> str:
        link, picture = self.file.part.get_or_add_image(io.BytesIO(image(chart, "png")))
        size = f'cx="{width}" cy="{width * picture.px_height // picture.px_width}"'
        names = f'id="{next(self.picture_numbers)}" name="Figure" descr={quoteattr(xml_safe(chart.title))}'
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


def _paragraph(runs: str, style: str, layout: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/>{layout}</w:pPr>{runs}</w:p>'


def _table_xml(table: Table) -> str:
    text, numeric = table.text(), table.numeric_columns()
    names, rows = list(text.columns), text.to_numpy().tolist()
    needs = [_room([name, *text[name]]) for name in names]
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
        f"<w:tblGrid>{grid}</w:tblGrid>{row(names, -1)}"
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
