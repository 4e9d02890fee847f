"""Sites, depths, years and sheets that no usual name gives away. All the values are invented."""

import numpy as np
import pandas as pd
import pytest

import ecots
from ecots import EcotsError
from tests.reading.test_unseen_kinds import MONTHS, VALUES, table


@pytest.mark.parametrize(
    ("name", "sites"),
    [
        ("stream", ["Ash", "Elm"]),
        ("測站名稱", ["甲", "乙"]),
        ("kohde", ["Q1", "Q2"]),
        ("id", [3, 14, 15, 22]),
    ],
)
def test_a_label_with_a_series_for_each_entry_names_sites(name, sites):
    frame = table(MONTHS.repeat(len(sites)), **{name: sites * 48}, sky=np.resize([*"xxxyy"], 48 * len(sites)))
    assert ecots.read(frame).sites == sorted(map(str, sites))


def test_sites_that_are_never_visited_on_one_day():
    dates = np.concatenate([MONTHS + pd.Timedelta(days=days) for days in range(4)])
    assert len(ecots.read(table(dates, kohde=np.repeat(["Aa", "Bb", "Cc", "Dd"], 48))).sites) == 4
    assert ecots.read(table(kausi=np.repeat(["Aa", "Bb", "Cc", "Dd"], 12))).sites == ["all"]


def test_a_samples_number_names_no_site():
    frame = pd.DataFrame({"date": MONTHS[:10].repeat(24), "idProbe": np.arange(20).repeat(12)})
    frame = frame.assign(parameter=[f"v{n}" for n in range(12)] * 20, value=VALUES[:240])
    assert ecots.read(frame).sites == ["all"]


def test_hours_name_no_sites():
    assert ecots.read(table(MONTHS.repeat(4), termin=["00h", "06h", "12h", "18h"] * 48)).sites == ["all"]


def test_a_point_within_a_site():
    frame = table(MONTHS.repeat(2), Lake="Alder", **{"Punto de control": ["Norte", "Sur"] * 48})
    assert ecots.read(frame).sites == ["Alder / Norte", "Alder / Sur"]


def test_a_sites_number_is_no_variable_but_a_steady_reading_is():
    frame = table(MONTHS.repeat(3), 測站名稱=["甲", "乙", "丙"] * 48).assign(編號=[5123, 5124, 5130] * 48)
    assert ecots.read(frame).variables == ["a", "b"]
    assert ecots.read(table().assign(Branch=108)).variables == ["a", "b"]
    frame = pd.DataFrame({"date": MONTHS, "site": "A", "ice": 0, "cond": 250, "a": VALUES[:48]})
    assert ecots.read(frame).variables == ["ice", "cond", "a"]


@pytest.mark.parametrize("name", ["採樣深度", "Głębokość", "mélység (m)"])
def test_depths_in_other_languages(name):
    results = ecots.read(table(MONTHS.repeat(2), site="A", **{name: [0.5, 8] * 48})).table
    assert (set(results.depth), set(results.variable)) == ({0.5, 8}, {"a", "b"})


def test_a_level_read_twice_a_day_is_no_depth():
    frame = table(MONTHS.repeat(2), time=["06:00", "18:00"] * 48, **{"Pegel (m)": [1.5, 1.6] * 48})
    assert "Pegel" in ecots.read(frame).variables


def test_the_depth_of_the_water_is_not_the_samples():
    stations = table(MONTHS.repeat(3), site=[*"ABC"] * 48, Prof=[12, 30.5, 7] * 48)
    layers = table(MONTHS.repeat(2), site="A", Prof=VALUES[:48].repeat(2), n=["Superficie", "Fondo"] * 48)
    for frame in (stations, layers):
        results = ecots.read(frame).table
        assert results.depth.isna().all() and "Prof" in set(results.variable)
    assert ecots.read(stations, depth_column="Prof").table.depth.max() == 30.5
    assert ecots.read(stations.assign(Prof=[0.5, 1, 0.2] * 48)).variables == ["a", "b"]


def test_a_class_of_water_is_no_flag():
    classes = np.resize(["Buena", "Regular", "Deteriorada"], 48)
    assert not ecots.read(table().assign(calidad=classes)).unknown_flags
    flags = np.where(np.arange(48) % 8, "Normal", "Dudoso")
    assert "Dudoso" in ecots.read(table().assign(calidad=flags)).unknown_flags


def test_thousands_among_counts(read_cells):
    assert read_cells(*range(90, 120), "24,196").table.value.max() == 24196


@pytest.mark.parametrize("date", ["5 de outubro de 2001", "05-ott-2001"])
def test_more_names_of_months(read_text, date):
    assert read_text(f"date,a\n{date},1\n").table.date.tolist() == [pd.Timestamp("2001-10-05")]


def test_a_year_that_only_the_title_gives(read_text):
    grid = "Parameter,Station,Jan,Feb,Mar,Apr,May,Jun\nDO,Weir,1,2,3,4,5,6\nBOD,Weir,2,3,4,5,6,7\n"
    samples = read_text(f"Survey of 2015\n{grid}")
    assert samples.monthly().set_index("date").DO["2015-03-15"] == 3
    assert "the year, 2015, is taken from the title" in " ".join(samples.notes)
    for text in (f"Surveys of 2015 and 2016\n{grid}", f"Survey of 2015\n{grid}Survey of 2016\n{grid}"):
        with pytest.raises(EcotsError):
            read_text(text)


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp949", "평균기온"), ("gbk", "溶解氧"), ("cp1251", "Фосфаты")]
)
def test_names_are_never_garbled(read_text, encoding, name):
    text = f"date,{name}x\n2001-01-13,1\n"
    with pytest.raises(EcotsError, match=f"--encoding.*{encoding}"):
        read_text(text, encoding)
    assert read_text(text, encoding, encoding=encoding).variables == [f"{name}x"]


def test_a_town_in_two_spellings_does_not_split_its_sites():
    towns = np.where(np.arange(240) % 35, "ALDER", "Alder")
    assert ecots.read(table(MONTHS.repeat(5), town=towns, site=[1, 2, 3, 4, 5] * 48)).sites == [*"12345"]


@pytest.mark.parametrize("order", [["a", "Signe", "b"], ["b", "Signe", "a"]])
def test_a_sign_between_two_variables_goes_to_the_one_that_piles_up(order):
    frame = table().assign(Signe=np.where(np.arange(48) % 4, "=", "<"))
    with pytest.raises(EcotsError, match="not of which variable"):
        ecots.read(frame[["date", *order]])
    frame.loc[frame.Signe == "<", "b"] = 2
    assert ecots.read(frame[["date", *order]]).table.query("qualifier == '<'").variable.tolist() == ["b"] * 12


def test_dates_that_a_spreadsheet_half_converted_are_mended_if_their_order_shows_it():
    days = pd.date_range("2001-01-01", periods=150)
    frame = table(np.where(days.day > 12, days.strftime("%d/%m/%Y"), days.strftime("%Y-%d-%m")))
    samples = ecots.read(frame)
    assert samples.rows().date.tolist() == days.tolist() and "swapped back" in samples.notes[0]
    with pytest.raises(EcotsError, match="probably swapped"):
        ecots.read(frame.sample(frac=1, random_state=0))


def test_a_gauge_with_no_names_and_its_date_in_parts(read_text):
    days = pd.date_range("2001-01-01", periods=400)
    samples = read_text(
        "".join(f"8014 {day:%d %m %Y} {flow}\n" for day, flow in zip(days, VALUES, strict=True))
    )
    assert (samples.sites, samples.table.date.tolist()) == (["8014"], days.tolist())
    assert samples.table.value.tolist() == VALUES.tolist()


def test_any_number_that_recurs_far_below_the_rest_is_a_code(read_cells):
    assert read_cells(*VALUES[:30], -100, -100, name="value").table.value.min() > 0
    assert read_cells(*range(-19, 20), -25, -25, name="value").table.value.min() == -25


def test_numbers_that_label_the_rows_of_a_grid(read_text):
    def grid(corner, *labels):
        rows = (f"{label},{n},2,3,4" for n, label in enumerate(labels))
        return read_text("\n".join([f"{corner},2001-01-13,2001-02-13,2001-03-13,2001-04-13", *rows]))

    assert set(grid("", 0, 1, 2.5).table.depth) == set(grid("Tiefe", 0, 1, 2.5).table.depth) == {0, 1, 2.5}
    with pytest.raises(EcotsError, match='differ in "label"'):
        grid("", 1, 2, 3).monthly()


def test_a_bare_flag_in_a_wide_table_is_never_passed_over():
    capped = np.arange(48) % 6 == 0
    frame = table().assign(b=np.where(capped, 2419.6, VALUES[50:98]), Flag=capped)
    with pytest.raises(EcotsError, match='"True=>"'):
        ecots.read(frame)
    assert (
        ecots.read(frame, flags={"True": ">"}).table.query("qualifier == '>'").variable.tolist() == ["b"] * 8
    )
    assert len(ecots.read(table().assign(Flag=np.where(capped, "rejected", ""))).table) == 80


def test_sums_under_the_table_are_counted_and_set_aside(read_text):
    rows = table().to_csv(index=False)
    samples = read_text(f"{rows},,\nTDP,Susp P,TP\n7,2.9,9.9\n")
    assert len(samples.table) == 96 and "2 rows: under the table" in samples.notes[0]
    with pytest.raises(EcotsError, match="is not a date"):
        read_text(f"{rows},,\n7,2.9,9.9\n")


def test_a_basis_that_the_name_implies():
    frame = pd.DataFrame({"date": MONTHS, "parameter": ["TP", "TP", "PO4", "PO4"] * 12, "value": VALUES[:48]})
    samples = ecots.read(frame.assign(unit=["mg/l", "mg P/l"] * 24))
    assert samples.variables == ["TP", "PO4 [mg/l]", "PO4 [mg/l as P]"]


def test_one_spell_of_low_flows_under_a_code_is_no_sign_of_limits():
    days = pd.date_range("2001-01-01", periods=300)
    flows = np.where(days.month == 2, VALUES[:300] / 100, VALUES[:300])
    samples = ecots.read(
        pd.DataFrame({"date": days, "flow": flows, "k": np.where(days.month == 2, "115", "=")})
    )
    assert (samples.variables, samples.unknown_flags) == (["flow"], ["115"])


def test_a_database_export_with_its_tables_names_in_every_heading():
    columns = {"Samples.TakenBy": ["KM/JB", "KM/AT", "KM/JB", "KM/AT", "KM/JB", "KM"] * 8}
    columns |= {
        "Params.Name": ["tp", "chl"] * 24,
        "Params.Units": ["mg/l", "ug/l"] * 24,
        "Params.Genus": None,
    }
    columns |= {"Obs.Param": [7, 9] * 24, "Obs.Value": VALUES[:48], "Obs.Qualifier": ["<", "", ""] * 16}
    samples = ecots.read(pd.DataFrame({"date": MONTHS[:24].repeat(2), **columns}))
    assert samples.units == {"tp": "mg/l", "chl": "µg/l"}
    assert (samples.table.qualifier == "<").sum() == 16


def test_the_finest_rank_of_taxa_names_the_variables():
    ranks = {"sci": ["Aa a", "Aa b", "Cc c", "Dd d"] * 12, "Phylum": [*"PPQQ"] * 12}
    frame = pd.DataFrame({"date": MONTHS[:12].repeat(4), **ranks, "density": VALUES[:48]})
    assert len(ecots.read(frame).variables) == 4


def test_minus_one_for_a_dry_day_is_not_a_gap(read_cells):
    assert len(read_cells(*[2.5, -1, -1, 0.4] * 12, name="rain").table.query("value == 0")) == 24
    assert len(read_cells(*[2.5, 0, 0, 0.4] * 12, *[-1] * 30, name="rain").table) == 48


def test_signs_among_comments():
    frame = table(comments=["<10", "<", "est", ""] * 12).drop(columns="b")
    results = ecots.read(frame).table
    assert (set(results.variable), (results.qualifier == "<").sum()) == ({"a"}, 24)


def test_one_column_of_numbers_among_codes_needs_no_names(read_text):
    samples = read_text("".join(f"{day}/01/2015,@,0:00:00,{day / 2},Q{day % 2},T2\n" for day in range(1, 21)))
    assert (samples.table.value.sum(), samples.unknown_flags) == (105, ["Q0", "Q1"])


def test_a_block_of_columns_for_each_variable(read_text):
    blocks = (
        f"{name} [Lab: 1],Status({n}),Unit code({n}),Sign code({n})" for n, name in enumerate(["TP", "Pb"])
    )
    names = ",".join(["date", *blocks])
    samples = read_text(f"{names}\n2001-01-13,2,P,MG/L,L,3,P,UG/L,\n", flags={"L": "<"})
    assert samples.units == {"TP [Lab: 1]": "mg/l", "Pb [Lab: 1]": "µg/l"}
    assert samples.table.qualifier.tolist() == ["<", ""]


def test_one_column_of_units_for_two_variables(read_text):
    samples = read_text("date,max_temp,min_temp,result_unit,wind\n2001-01-13,2,1,degrees Celsius,7\n")
    assert samples.units == {"max_temp": "°C", "min_temp": "°C", "wind": ""}


@pytest.mark.parametrize(("limit", "sign"), [(1, "<"), (200, ">")])
def test_a_letter_is_a_sign_if_the_results_bear_it_out(limit, sign):
    frame = table(a_flag=["L", "", "", ""] * 12)
    assert ecots.read(frame).unknown_flags == ["L"]
    samples = ecots.read(frame.assign(a=frame.a.mask(frame.a_flag == "L", limit)))
    assert ((samples.table.qualifier == sign).sum(), samples.unknown_flags) == (12, [])


def test_two_codes_written_as_one(read_text):
    text = "date,tp,tp_flag\n2001-01-13,2,U\n2001-02-13,2,UQ\n2001-03-13,5,\n"
    assert read_text(text).table.qualifier.tolist() == ["<", "<", ""]


def test_nameless_columns_are_called_by_their_place(read_text):
    samples = read_text("".join(f"{day:%Y%m%d} 1.5 {day.month}.5\n" for day in MONTHS))
    assert samples.variables == ["column_2", "column_3"]


def test_a_unit_above_the_header(read_text):
    assert read_text("#ts_unitsymbol,ft\nTimestamp,Value\n2001-01-13,38.7\n").units == {"Value": "ft"}
    text = "Abfluss [m³/s]\nDatum;Mittelwert;Maximum\n2001-01-13;3;4\n"
    assert set(read_text(text).units.values()) == {"m3/s"}
    assert set(read_text(text.replace("Maximum", "pH")).units.values()) == {""}


def test_the_mean_is_the_result_beside_its_extremes(read_text):
    text = "date,parameter,value_min,value_mean\n2001-01-13,rain,1,2\n2001-01-13,temp,3,4\n"
    assert read_text(text).table.value.tolist() == [2, 4]


def test_counts_under_a_flags_name_are_results():
    assert ecots.read(table().assign(CEN=[300, 100, 0] * 16)).variables == ["a", "b", "CEN"]


def test_sites_that_have_no_code_go_by_their_names():
    frame = table(MONTHS.repeat(4), Site_ID=["N1", "N2", "", ""] * 48, Name=["Ash", "Elm", "Oak", "Yew"] * 48)
    assert ecots.read(frame).sites == ["Ash", "Elm", "Oak", "Yew"]
    coded = frame.drop(columns="Name").assign(Site_ID=["N1", "N2", "N3", ""] * 48)
    assert '48 rows with no site are the site "unnamed".' in ecots.read(coded).notes


def test_an_agencys_table_with_its_results_renamed(read_text):
    text = "agency_cd,site_no,datetime,Flow,1_00060_cd,TP,2_00665_cd\nUSGS,7,2001-01-13,3710,A,0.5,<\n"
    assert read_text(text).table[["variable", "qualifier"]].to_numpy().tolist() == [["Flow", ""], ["TP", "<"]]


def test_coordinates_above_the_table_show_its_decimal_mark(read_text):
    assert read_text("#latitude;52.132047\ndate;level\n2001-01-13;12.758\n").table.value.tolist() == [12.758]


def test_a_depth_beside_a_profile_across_is_the_lakes(read_text):
    results = read_text("date,depth,T1m,T2m,T3m,secchi\n2001-01-13,12.8,9,8,7,4\n").table.set_index(
        "variable"
    )
    assert results.depth.dropna().tolist() == [1, 2, 3] and results.value["depth_value"] == 12.8


def test_months_with_a_word_after_them():
    frame = pd.DataFrame(
        {"Year": MONTHS.year, "rain": VALUES[:48], "Statistics": MONTHS.strftime("%b Average")}
    )
    assert ecots.read(frame).monthly().date.dt.month.tolist() == MONTHS.month.tolist()


def test_a_temperature_would_not_keep_to_minus_one(read_cells):
    assert read_cells(*VALUES[:60], *[-1] * 20, name="value").table.value.min() > 0
    assert read_cells(*VALUES[:60], *[-1] * 20, -0.4, name="value").table.value.min() == -1


def test_the_label_that_sets_the_scale_names_the_variables():
    frame = pd.DataFrame({"date": MONTHS.repeat(4), "site": "A", "item": ["si", "xx", "yy", "zz"] * 48})
    assert len(ecots.read(frame.assign(value=VALUES[:192] * np.tile([1000, 1, 5, 0.1], 48))).variables) == 4
    with pytest.raises(EcotsError, match='differ in "item"'):
        ecots.read(frame.assign(value=VALUES[:192]))


def test_secchi_depth_is_never_the_samples():
    for lakes in (["Alder", "Birch"], ["Alder", "Alder"]):
        frame = table(MONTHS.repeat(2), Lake=lakes * 48, Station=1, Secchi_Depth=VALUES[100:196])
        assert "Secchi_Depth" in ecots.read(frame).variables


def test_two_codes_below_a_wide_range(read_cells):
    results = read_cells(*(VALUES[:30] * 500).round(), -1111, -1111, -200, -200).table
    assert (len(results), results.value.min() > 0) == (30, True)
    assert read_cells(*range(-150, 150, 10), -200, -200, name="redox").table.value.min() == -200


@pytest.fixture
def read_sheets(tmp_path):
    def read(**frames):
        with pd.ExcelWriter(tmp_path / "lake.xlsx") as book:
            for name, frame in frames.items():
                frame.to_excel(book, sheet_name=name, index=False)
        return ecots.read(tmp_path / "lake.xlsx")

    return read


def test_sheets_that_repeat_parts_of_the_first_are_passed_over(read_sheets):
    whole = table(MONTHS.repeat(2), site=["A", "B"] * 48)
    samples = read_sheets(All=whole, A=whole[::2], B=whole[1::2])
    assert len(samples.table) == 192 and "repeat the first" in samples.notes[0]


def test_sheets_of_values_are_named_after_their_subjects(read_sheets):
    one, other = (pd.DataFrame({"date": MONTHS, "Value": VALUES[n : n + 48]}) for n in (0, 48))
    assert read_sheets(TP=one, pH=other).variables == ["TP", "pH"]
    titled = [
        pd.DataFrame([[*each], *each.to_numpy()], columns=[f"Parámetro: {name}", ""])
        for name, each in (("Caudal", one), ("Lluvia", other))
    ]
    assert read_sheets(A=titled[0], B=titled[1]).variables == ["Caudal", "Lluvia"]


def test_a_small_sheet_of_other_results_for_the_same_visits(read_sheets):
    profiles = table(MONTHS.repeat(8), depth=[*range(8)] * 48).assign(c=1.5, d=2.5)
    samples = read_sheets(Sonde=profiles, Lab=pd.DataFrame({"date": MONTHS, "tp": VALUES[:48] / 7}))
    assert samples.variables == [*"abcd", "tp"]


def test_a_stop_in_one_of_several_sheets_offers_the_others(read_sheets):
    counts = pd.DataFrame(
        {"date": MONTHS.repeat(2), "kind": ["oben", "unten"] * 48, "value": VALUES[100:196]}
    )
    with pytest.raises(EcotsError, match=r'differ in "kind".*--sheet'):
        read_sheets(Chemistry=table(), Counts=counts)


def test_a_sheet_for_each_site_but_not_for_each_version(read_sheets):
    one, other = (pd.DataFrame({"date": MONTHS, "TP": VALUES[n : n + 48]}) for n in (0, 48))
    assert read_sheets(Alder=one, Birch=other).sites == ["Alder", "Birch"]
    for sheets in (
        {"Raw": one, "Final": other},
        {"Surface": one, "Bottom": other},
        {"Aa": one, "Bb": one[3:]},
    ):
        with pytest.raises(EcotsError, match="several sheets"):
            read_sheets(**sheets)
