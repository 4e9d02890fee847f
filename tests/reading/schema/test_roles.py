"""Columns are judged by what they hold. All the data are simulated."""

import numpy as np
import pandas as pd
import pytest

import ecots
from ecots import EcotsError


def visits(name, labels, **columns):
    """Eight dates, each with a row for every label."""
    rows = 8 * len(labels)
    dates = pd.date_range("2001-01-13", periods=8, freq="31D").repeat(len(labels))
    values = np.random.default_rng(0).lognormal(2, 1, (2, rows)).round(2)
    others = {other: np.resize(each, rows) for other, each in columns.items()}
    return pd.DataFrame({"date": dates, name: labels * 8, "a": values[0], "b": values[1]} | others)


@pytest.mark.parametrize(
    ("name", "labels"), [("mélység", [1, 5, 10]), ("id", [3, 14, 15]), ("Zone", ["oben", "unten"])]
)
def test_rows_that_a_column_tells_apart_are_not_averaged_unasked(name, labels):
    frame = visits(name, labels, site="A")
    with pytest.raises(EcotsError, match=f'differ in "{name}".*"{labels[0]}".*--ignore'):
        ecots.read(frame).monthly()
    assert len(ecots.read(frame, ignore=name).monthly()) == 8


def test_two_columns_that_tell_rows_apart_together():
    with pytest.raises(EcotsError, match="differ in"):
        ecots.read(visits("Bucht", list("xxyyzz"), Lage=["oben", "unten"])).monthly()


def test_many_rows_a_date_under_names_that_do_not_recur():
    frame = visits("Sample", list(range(8))).assign(Sample=[f"Creek {n}" for n in range(64)])
    with pytest.raises(EcotsError, match='differ in "Sample"'):
        ecots.read(frame).monthly()


def test_unnamed_results_are_not_even_read():
    with pytest.raises(EcotsError, match='differ in "Co"'):
        ecots.read(visits("Co", ["azot", "wapń"]).drop(columns="b").rename(columns={"a": "Wynik"}))


@pytest.mark.parametrize(("name", "labels"), [("Replicate", [1, 2]), ("Class", ["Regular", "Duplicate"])])
def test_replicates_are_averaged(name, labels):
    assert len(ecots.read(visits(name, labels)).monthly()) == 8


def test_the_label_that_decides_the_unit_is_the_variable():
    frame = visits("Mit", ["vas", "hő", "réz"], Egység=["mg/l", "°C", "ug/l"]).drop(columns="b")
    assert ecots.read(frame).units == {"vas": "mg/l", "hő": "°C", "réz": "µg/l"}


def test_results_are_told_from_standards():
    frame = visits("parameter", ["tp", "tn"], baku=[0.2, 15]).drop(columns="b")
    assert ecots.read(frame).table["value"].tolist() == frame["a"].tolist()


def test_the_label_that_goes_with_the_position_is_the_site():
    frame = visits("Nombre", ["Alto", "Bajo", "Sur"], latitud=[-21.2, -22.4, -23.1], Río="Pardo")
    samples = ecots.read(frame.assign(latitud=frame["latitud"] + frame["a"] / 1e5))
    assert (samples.sites, samples.variables) == (["Alto", "Bajo", "Sur"], ["a", "b"])


def test_a_second_site_column_is_used_where_it_is_needed():
    assert ecots.read(visits("station", ["N", "S"], site="Alder")).sites == ["Alder / N", "Alder / S"]


@pytest.mark.parametrize("name", ["Provdjup (m)", "sample_depth_meters", "PROF_NUM", "Näytesyvyys"])
def test_names_of_depths(name):
    table = ecots.read(visits(name, [0.5, 12], site="A", **{"Secchi depth": 2.5})).table
    assert (set(table["depth"]), set(table["variable"])) == ({0.5, 12}, {"a", "b", "Secchi depth"})


@pytest.mark.parametrize(
    ("names", "depths"),
    [
        ("X0.6,X1.5,X3", [0.6, 1.5, 3]),
        ("T1m,T5m,T10m", [1, 5, 10]),
        ("profundidad_0.0,profundidad_-1.5,profundidad_-4", [0, 1.5, 4]),
        ("Chl 0-5 m,Chl 5-10 m,Chl 20 m", [2.5, 7.5, 20]),
        ("METER1,METER2,METER3", [1, 2, 3]),
        ("chl_1,chl_2,chl_3", []),
        ("wind_10m,wind_50m,wind_100m", []),
        ("PM1,PM2.5,PM10", []),
    ],
)
def test_depths_in_names(read_text, names, depths):
    samples = read_text(f"date,{names}\n2001-01-13,1,2,3")
    assert (samples.table["depth"].dropna().tolist(), len(samples.variables)) == (depths, 1 if depths else 3)


def test_a_column_with_no_unit_does_not_take_its_neighbours(read_text):
    assert read_text("date,pH,pH (mV)\n2001-01-13,7.8,-76").units == {"pH": "", "pH (mV)": "mV"}


def test_a_moored_sonde_measures_its_depth():
    times = pd.date_range("2001-01-13", periods=400, freq="15min")
    frame = pd.DataFrame({"date": times, "Depth": (1 + np.sin(np.arange(400) / 30) / 2).round(3), "do": 8})
    assert ecots.read(frame).variables == ["Depth", "do"]


def test_full_dates_are_preferred_to_years_and_to_dates_of_checking(read_text):
    text = "Read_Date,x,DateVerified,Year\n2001-01-13,1,2002-01-01,2001\n2001-02-13,2,2002-01-01,2001"
    assert read_text(text).table["date"].dt.month.tolist() == [1, 2]


def test_two_spellings_of_one_date(read_text):
    assert read_text("ZEIT,TAG,x\n2001-01-13T00:00,20010113,1\n2001-01-14T00:00,20010114,2").variables == [
        "x"
    ]


def test_a_month_under_a_longer_name(read_text):
    samples = read_text("periode,sampling month,x\n2001,2,1\n2001,5,2\n2002,2,3\n2003,2,3")
    assert samples.table["date"].dt.month.tolist() == [2, 5, 2, 2]


@pytest.mark.parametrize(("name", "year"), [("start", "2001"), ("end year", "2002"), ("season", "2001/02")])
def test_a_grid_that_runs_across_new_year(read_text, name, year):
    text = f"{name},Nov,Dec,Jan,Feb\n{year},1,2,3,4"
    assert read_text(text).table["date"].dt.year.tolist() == [2001, 2001, 2002, 2002]
    with pytest.raises(EcotsError, match='"start year" or "end year"'):
        read_text("Year,Nov,Dec,Jan,Feb\n2001,1,2,3,4")


@pytest.mark.parametrize("corner", ["Parameter", "Date", ""])
def test_dates_across(read_text, corner):
    dates = ",".join(f"13/0{month}/2001" for month in range(1, 5))
    samples = read_text(f"Lake survey\n{corner},{dates}\nTP (ug/l),<2,3,,5\npH,7,7.5,8,8")
    assert samples.units == {"TP": "µg/l", "pH": ""}
    assert samples.monthly().dropna()[["TP", "pH"]].to_numpy().tolist() == [[1, 7], [3, 7.5], [5, 8]]


def test_one_name_beside_an_index(read_text):
    assert read_text(",Evap\n1990-01-01,0.5\n1990-01-02,0.7").variables == ["Evap"]


def test_days_across(read_text):
    names, cells = ",".join(f"D{day}" for day in range(1, 32)), ",".join(["1"] * 28 + ["-999"] * 3)
    dates = read_text(f"year,month,{names}\n2001,2,{cells}").table["date"]
    assert dates.tolist() == pd.date_range("2001-02-01", "2001-02-28").tolist()


@pytest.mark.parametrize("above", ["", "# made up\n", "a,b,c\nd,e,f\ng,h,i\nj,k,l\nm,n,o\n"])
def test_dates_and_one_column_need_no_names(read_text, above):
    assert read_text(f"{above}20010113/1200,1.5\n20010114/1200,2").table["value"].tolist() == [1.5, 2]


def test_years_that_cannot_be_are_set_aside_if_they_are_rare(read_text):
    rows = "".join(f"{day:%d/%m/%Y},1\n" for day in pd.date_range("2001-01-13", periods=60))
    assert '"05/12/1290" in row 62' in read_text(f"date,x\n{rows}05/12/1290,2").notes[0]


def test_a_year_that_breaks_the_order_is_set_aside_but_an_early_survey_is_not(read_text):
    rows = [f"{day:%Y-%m-%d},1" for day in pd.date_range("2011-01-13", periods=40, freq="31D")]
    assert len(read_text("\n".join(["date,x", *rows[:20], "2002-09-01,1", *rows[20:]])).table) == 40
    assert len(read_text("\n".join(["date,x", "2002-09-01,1", *rows])).table) == 41


def test_both_decimal_marks_in_one_column(read_cells):
    cells = [f"{n}.5" for n in range(15)] + [f"{n},25" for n in range(15)]
    assert read_cells(*cells, "1,937", "2.4*10E1").table["value"].tolist()[-2:] == [1.937, 24]


def test_a_header_names_the_lake(tmp_path):
    for name in ("Alder", "Birch"):
        year = 2000 + len({name} - {"Alder"}) * 5
        text = f"Gewässer:;{name}\nMessstellen-Name:;Mitte\n\nDatum;tp\n{year}-01-13;1\n"
        (tmp_path / f"{year}.csv").write_text(text, encoding="utf-8")
    alder = ecots.read(tmp_path / "2000.csv")
    assert (alder.name, alder.record("month").place, alder.sites) == ("Alder", "Alder", ["all"])
    assert ecots.read(sorted(tmp_path.iterdir())).sites == ["Alder", "Birch"]


def test_every_column_has_a_role(read_text):
    audit = read_text("date,site,lat,tp,tp_flag,boat\n2001-01-13,A,56.1,2,<,Ada").audit
    assert audit.columns["role"].tolist() == ["date", "site", "label", "results", "qualifier", "not used"]
