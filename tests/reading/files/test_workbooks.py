from datetime import datetime

import openpyxl
import pandas as pd
import pytest
import xlwt

import ecots
from ecots import EcotsError
from ecots.reading.files import workbooks

ROWS = [
    ["Date", "Site", "srp"],
    [datetime(1998, 4, 3), "007", 1.234],
    [datetime(1998, 5, 4, 9), "007", "<0,5"],
]


@pytest.fixture
def workbook(tmp_path):
    def save(change=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in (sheets or {"Data": ROWS}).items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if change:
            change(book.worksheets[0])
        book.save(tmp_path / "lake.xlsx")
        return tmp_path / "lake.xlsx"

    return save


def save_xls(path, last_format="General"):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            style = "dd/mm/yyyy" if isinstance(cell, datetime) else last_format
            sheet.write(row, column, cell, xlwt.easyxf(num_format_str=style))
    book.save(str(path))
    return path


def test_every_kind_of_workbook_and_a_frame_agree(workbook, tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.to_excel(tmp_path / "lake.ods", index=False)
    noted = workbook(Notes=[["Sampled by", "boat"], ["Exported", "2020-01-31"]], Data=[["Title"], [], *ROWS])
    for source in (
        noted,
        tmp_path / "lake.ods",
        save_xls(tmp_path / "lake.xls"),
        frame,
        frame.set_index("Date"),
    ):
        table = ecots.read(source).table.astype(str)[["site", "date", "value", "qualifier"]]
        assert table.to_numpy().tolist() == [
            ["007", "1998-04-03", "1.234", ""],
            ["007", "1998-05-04", "0.5", "<"],
        ]


def test_a_sign_in_the_number_format(workbook, tmp_path):
    path = workbook(lambda sheet: setattr(sheet["C2"], "number_format", '"<"0.000'))
    assert ecots.read(path).table["qualifier"].tolist() == ["<", "<"]
    path = workbook(lambda sheet: setattr(sheet["C2"], "number_format", '[<1]"<1";0.0'))
    assert ecots.read(path).table["qualifier"].tolist() == ["", "<"]
    with pytest.raises(EcotsError, match="Save it as xlsx"):
        ecots.read(save_xls(tmp_path / "lake.xls", '"<"0.0'))


def test_error_cells_are_listed(workbook):
    audit = ecots.read(workbook(Data=[*ROWS, [datetime(1998, 6, 4), "007", "#DIV/0!"]])).audit
    assert audit.cells[["row", "content"]].to_numpy().tolist() == [[4, "#DIV/0!"]]


def test_a_merged_site_belongs_to_each_of_its_rows(workbook):
    assert ecots.read(workbook(lambda sheet: sheet.merge_cells("B2:B3"))).sites == ["007"]


def test_several_data_sheets_need_a_choice(workbook):
    path = workbook(Early=ROWS, Late=[ROWS[0], [*ROWS[1][:2], 9]])
    with pytest.raises(EcotsError, match=r"Early.*Late.*--sheet"):
        ecots.read(path)
    assert ecots.read(path, sheet="late").table["value"].tolist() == [9]
    assert len(ecots.read(path, sheet="*").table) == 3
    with pytest.raises(EcotsError, match='Did you mean "Late"'):
        ecots.read(path, sheet="Lat")


def test_a_faulty_sheet_is_not_passed_over(workbook):
    with pytest.raises(EcotsError, match='sheet "Late", row 2'):
        ecots.read(workbook(Early=ROWS, Late=[ROWS[0], ["31/02/2005", "007", 9], ROWS[1]]))


def test_refusals(workbook, monkeypatch):
    with pytest.raises(EcotsError, match="never saved"):
        ecots.read(workbook(Data=[*ROWS, [datetime(1998, 6, 4), "007", "=C2*2"]]))
    with pytest.raises(EcotsError, match="stray cells"):
        ecots.read(workbook(lambda sheet: sheet.cell(1_000_000, 16_000, "x")))
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(EcotsError, match="unpacks to more"):
        ecots.read(workbook())
