import io

import docx
import pandas as pd

from ecots.reports.word import word_file
from ecots.results.chart import Chart
from ecots.results.document import Bullets, Document, Paragraph, Section
from ecots.results.drawing import draw_band
from ecots.results.table import Table


def opened(*blocks, title="Title"):
    return docx.Document(
        io.BytesIO(word_file(Document(title, "Sub", [], [Section("Top", blocks, new_page=True)])))
    )


def test_headings_lists_and_text_are_real_word_structures():
    file = opened(Paragraph("Words."), Section("Inner", [Bullets(["one"]), Bullets(["small"], "notes")]))
    assert [(paragraph.style.name, paragraph.text) for paragraph in file.paragraphs] == [
        ("Title", "Title"),
        ("Subtitle", "Sub"),
        ("TOC Heading", "Contents"),
        ("toc 1", "Top\t"),
        ("toc 2", "Inner\t"),
        ("Heading 1", "Top"),
        ("Normal", "Words."),
        ("Heading 2", "Inner"),
        ("List Bullet", "one"),
        ("Note", "small"),
    ]
    assert file.paragraphs[5].paragraph_format.page_break_before


def test_a_table_keeps_its_text_rounds_its_numbers_and_shades_its_tones():
    data = pd.DataFrame({"<b>": ["a & </w:t>", "two\nlines", "bell\x07"], "n": [1.23456, 2, 3]})
    file = opened(
        Table("t", "T", data, tones={(1, "<b>"): "bad"}),
        Table("f", "Files only", data, most_rows=0),
        title="\x0b",
    )
    (table,) = file.tables
    assert [cell.text for cell in table.columns[0].cells] == ["<b>", "a & </w:t>", "two\nlines", "bell "]
    assert table.cell(1, 1).text == "1.23"
    assert [cell.xpath("string(.)") for cell in file.element.xpath("//w:tc[w:tcPr/w:shd]")] == ["twolines"]


def test_narrow_figures_share_a_row_and_have_descriptions():
    band = pd.DataFrame({"x": [0, 1], "estimate": [1, 2], "lower": [0, 1], "upper": [2, 3]})
    charts = [Chart("c", title, band, draw_band, caption=f"{title}.", wide=title == "W") for title in "WAB"]
    file = opened(*charts)
    wide, left, right = file.inline_shapes
    assert abs(wide.width - left.width - right.width) < 5
    assert file.element.xpath("//wp:docPr/@descr") == ["W", "A", "B"]
    captions = [each.xpath("string(.)") for each in file.element.xpath("//w:p[.//w:pStyle/@w:val='Caption']")]
    assert captions == ["Figure 1. W", "Figure 2. A (left)", "Figure 3. B (right)"]
