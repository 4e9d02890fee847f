import pytest

import ecots
from ecots import EcotsError


def shown(samples):
    return [
        f"{sign}{value:g}"
        for sign, value in zip(samples.table["qualifier"], samples.table["value"], strict=True)
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<2", "< 0.5", "≤3", ">=40", "0.5 U", "less than 4"], ["<2", "<0.5", "<3", ">40", "<0.5", "<4"]),
        (["1,234.5", "1,234", "1 234", "1'234"], ["1234.5", "1234", "1234", "1234"]),
        (["1.234,5", "1.234", "<0,005", "1,234"], ["1234.5", "1234", "<0.005", "1.234"]),
        (["−1.5", "2.5-", "+3", "1e-3", ".5", "\uff11\uff12"], ["-1.5", "-2.5", "3", "0.001", "0.5", "12"]),
        (["6.6*", "70.0#", "E0.4", "12 mg/l", "500 ug/l", "1 mg/L"], ["6.6", "70", "0.4", "12", "0.5", "1"]),
        (["1.5", "2.25", "3,5"], ["1.5", "2.25", "3.5"]),
        (["NA", "n/a", "#N/A", "NaN", "---", "1"], ["1"]),
        (["4", "-9999", "9999", "-99.9", "7"], ["4", "7"]),
        (["4", "-2", "-9", "-9.9", "7"], ["4", "-2", "-9", "-9.9", "7"]),
        (["420", "999", "-150", "-99"], ["420", "999", "-150", "-99"]),
        (["<2", "ND", "5"], ["<2", "<2", "5"]),
        (["3", "<LOD", "5", "BDL"], ["3", "5"]),
        (["3", "ND", "5"], ["3", "5"]),
    ],
)
def test_cells(read_cells, cells, expected):
    assert shown(read_cells(*cells)) == expected


def test_minus_nine_is_a_code_only_where_it_cannot_be_a_temperature(read_cells):
    cells = [*range(1, 13), -9]
    assert shown(read_cells(*cells, name="air temp"))[-1] == "-9"
    assert shown(read_cells(*cells, name="srp"))[-1] == "12"


def test_missing_codes_are_judged_within_each_variable(read_text):
    rows = [
        f"1998-0{month}-13,{name},{value}"
        for name, values in (("ph", (7, 999, 8)), ("cond", (800, 999, 1200)))
        for month, value in enumerate(values, 1)
    ]
    assert shown(read_text("\n".join(["date,variable,value", *rows]))) == ["7", "8", "800", "999", "1200"]


def test_more_missing_codes(read_cells):
    assert shown(read_cells("-1.0", "x", "3", "0", missing=[-1, "X"])) == ["3", "0"]


def test_free_text_is_counted_and_listed(read_cells):
    samples = read_cells("1", "ice", "2", "#DIV/0!", "3", "inf", "4", "1_0", "5")
    assert samples.audit.cells[["row", "content"]].to_numpy().tolist() == [
        [3, "ice"],
        [5, "#DIV/0!"],
        [7, "inf"],
        [9, "1_0"],
    ]
    assert samples.notes[0].startswith("Set aside 4 results: text in place of a result")
    assert samples.notes[0] in samples.monthly().attrs["notes"]


@pytest.mark.parametrize(("cell", "separator"), [("1,234", "\t"), ("1.234", ";")])
def test_an_undecided_decimal_mark_names_the_option(read_cells, cell, separator):
    with pytest.raises(EcotsError, match=r'row 3, column "x".*--decimal'):
        read_cells("850", cell, separator=separator)
    values = {shown(read_cells("850", cell, separator=separator, decimal=mark))[1] for mark in ".,"}
    assert values == {"1234", "1.234"}


def test_other_columns_decide_the_decimal_mark(read_text):
    assert shown(read_text("date;a;b\n1998-04-13;1.234;7,5\n")) == ["1234", "7.5"]


def test_brackets_are_not_guessed_at(read_cells):
    with pytest.raises(EcotsError, match="negative value or a non-detect"):
        read_cells("1", "(2.5)", "3")


@pytest.mark.parametrize(
    "text",
    [
        "date,srp,srp_qualifier\n{0},2,<\n{1},5,",
        "date,srp,SRP flag\n{0},2,U\n{1},5,",
        "date,srp,srp_censored\n{0},2,1\n{1},5,0",
        "date,srp,srp_lod\n{0},ND,2\n{1},5,2",
        "date,,srp\n{0},<,2\n{1},,5",
        "date,srp_lo,srp_hi\n{0},0,2\n{1},5,5",
        "date,srp_lo,srp_hi,srp_symbol\n{0},NA,2,<\n{1},4,6,i",
        "date,parameter,sign,result\n{0},srp,<,2\n{1},srp,=,5",
        "date,parameter,LT,result\n{0},srp,<,2\n{1},srp,,5",
        "date,analyte,result,detected,MDL\n{0},srp,,N,2\n{1},srp,5,Y,2",
        "date,analyte,result,condition,reporting limit\n{0},srp,0.3,Not Detected,2\n{1},srp,5,,2",
        "date,analyte,result,condition,reporting limit\n{0},srp,NA,Below detection limit,2\n{1},srp,5,,2",
        "date,analyte,low,high\n{0},srp,,2\n{1},srp,5,5",
    ],
)
def test_ways_to_write_a_nondetect(read_text, text):
    samples = read_text(text.format("1998-04-13", "1998-05-13"))
    assert (samples.variables, shown(samples)) == (["srp"], ["<2", "5"])


def test_sign_columns_belong_to_their_neighbours_on_one_side(read_text):
    assert shown(read_text("date,flag,a,flag,b\n1998-04-13,<,2,,3\n1998-05-13,,4,<,1\n")) == [
        "<2",
        "4",
        "3",
        "<1",
    ]
    with pytest.raises(EcotsError, match="not of which variable"):
        read_text("date,a,flag,b\n1998-04-13,2,<,3\n")


def test_rejected_and_unknown_qualifiers(read_text):
    samples = read_text("date,variable,value,flag\n1998-04-13,a,2,Rejected\n1998-05-13,a,3,K\n")
    assert shown(samples) == ["3"]
    assert samples.audit.set_aside["reason"].tolist() == ["rejected by its qualifier"]
    assert any('1 result used although flagged "K"' in note for note in samples.notes)


def test_our_own_table_is_not_halved_twice(read_text):
    monthly = read_text("date,srp\n1998-04-13,<2\n1998-05-13,2\n1998-06-13,<2\n1998-07-13,5").monthly()
    assert shown(ecots.read(monthly)) == ["<2", "2", "<2", "5"]
    saved = monthly.to_csv(index=False)
    for text in (saved, saved.replace(".0", ""), monthly.drop(columns="site").to_csv()):
        with pytest.raises(EcotsError, match='"srp_nd" if it holds the limit, or "srp_halved"'):
            read_text(text)
    assert read_text(saved.replace("_censored", "_halved")).monthly().equals(monthly)
    assert shown(read_text(saved.replace("_censored", "_nd"))) == ["<1", "2", "<1", "5"]


def test_a_result_just_above_the_flagged_value_shows_that_it_is_the_limit(read_text):
    text = "date,site,srp,srp_censored\n1998-04-13,A,2,1\n1998-05-13,A,3,0\n1998-06-13,A,2,1"
    assert shown(read_text(text)) == ["<2", "3", "<2"]


def test_a_limit_beside_a_word_is_used(read_cells):
    samples = read_cells("< LOD (0.5)", "ND (2)", "ND<3", "Not detected [<4]", "5", "6", "7", "8", "9")
    assert shown(samples)[:5] == ["<0.5", "<2", "<3", "<4", "5"]


@pytest.mark.parametrize(("header", "lead"), [("parameter,result,Status", "tp,"), ("tp,QA status", "")])
def test_a_status_column_rejects_results(read_text, header, lead):
    rows = f"2001-01-13,{lead}3,Rejected\n2001-02-13,{lead}4,Accepted\n2001-03-13,{lead}400,invalid"
    samples = read_text(f"date,{header}\n{rows}")
    assert shown(samples) == ["4"]
    assert "rejected" in " ".join(samples.notes)


@pytest.mark.parametrize("stray", ["2101-03-13", "1899-12-30"])
def test_a_stray_date_is_refused(read_text, stray):
    with pytest.raises(EcotsError, match=f'row 3, column "date": "{stray}" is decades from'):
        read_text(f"date,tp\n2001-01-13,3\n{stray},2\n2001-02-13,4")


def test_an_interval_keeps_its_ends_in_the_record(read_text):
    text = "date,variable,low,high,unit\n2001-01-13,tp,4,4,ug/l\n2001-02-13,tp,0.002,0.006,mg/l\n"
    record = read_text(text + "2001-03-13,tp,0,2,ug/l").record("month")
    lower, upper = record.bounds("tp")
    assert lower == pytest.approx([4, 2, 0])
    assert upper == pytest.approx([4, 6, 2])
    assert {(note.kind, note.variable) for note in record.notes} >= {("converted", "tp"), ("caution", "tp")}
