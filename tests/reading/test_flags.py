"""Flags, limits and units are understood or declared. All the data are simulated."""

import numpy as np
import pandas as pd
import pytest

import ecots
from ecots import EcotsError


def lake(seed=0, **columns):
    values = np.random.default_rng(seed).lognormal(2, 0.6, 96).round(2)
    frame = pd.DataFrame({"date": pd.date_range("2001-01-01", periods=96, freq="MS"), "tp": values})
    return frame.assign(**columns)


def censored(code, name="tp_flag", other=""):
    frame = lake()
    return frame.assign(tp=frame["tp"].clip(lower=4.5), **{name: np.where(frame["tp"] < 4.5, code, other)})


def signs(samples, sign="<"):
    return int((samples.table["qualifier"] == sign).sum())


BELOW = int((lake()["tp"] < 4.5).sum())


@pytest.mark.parametrize(
    ("name", "code", "other"),
    [
        ("tp_flag", "W", ""),
        ("Kvalitet", "7", "1"),
        ("Q-flag TP", "0", "2"),
        ("Zeichen", "x", ""),
        ("QC", "M", "G"),
    ],
)
def test_an_unknown_code_on_a_limit_stops_until_it_is_declared(name, code, other):
    frame = censored(code, name, other)
    with pytest.raises(EcotsError, match=f'"{name}" the {BELOW} results marked "{code}".*"{code}=<"'):
        ecots.read(frame)
    for flags in ({code: "<"}, [f"{name}:{code}=<"]):
        assert (signs(samples := ecots.read(frame, flags=flags)), samples.variables) == (BELOW, ["tp"])
    assert signs(ecots.read(frame, flags={code: "ok"})) == 0


def test_an_unknown_code_on_low_values_or_wild_ones_stops():
    frame = lake()
    with pytest.raises(EcotsError, match="are the lowest"):
        ecots.read(frame.assign(tp_flag=np.where(frame["tp"] < 4.5, "3", "")))
    frame.loc[5, "tp"] = 900
    frame["tp_flag"] = np.where(frame.index == 5, "X", "")
    with pytest.raises(EcotsError, match="far from the others"):
        ecots.read(frame)
    assert ecots.read(frame, flags={"X": "rejected"}).table["value"].max() < 100
    assert ecots.read(frame.assign(chl=1), keep="chl").variables == ["chl"]


def test_codes_that_say_nothing_about_the_values_seldom_stop():
    stops = 0
    for seed in range(40):
        codes = np.random.default_rng([1, seed]).choice(list("ABCD"), 96, p=[0.8, 0.1, 0.06, 0.04])
        try:
            assert "with no known meaning" in ecots.read(lake(seed, tp_flag=codes)).notes[0]
        except EcotsError:
            stops += 1
    assert stops <= 1


def test_a_code_that_came_in_during_a_trend_is_no_limit():
    frame = lake(tp_flag=["A"] * 72 + ["P"] * 24)
    assert len(ecots.read(frame.assign(tp=frame["tp"] * np.geomspace(1000, 1, 96))).table) == 96


def test_u_is_not_a_nondetect_where_it_marks_ordinary_results():
    assert signs(ecots.read(lake(tp_flag=["", "U"] * 48))) == 0
    assert signs(ecots.read(censored("U"))) == BELOW


def test_r_is_rejected_among_the_codes_of_validation(read_text):
    samples = read_text("date,tp,tp_flag\n2001-01-13,2,U\n2001-02-13,3,J\n2001-03-13,4,R")
    assert samples.table["value"].tolist() == [2, 3]


def test_estuarine_reserve_flags():
    assert signs(ecots.read(censored("<-4> [SBL] (CHB)", "F_tp", "<0>"))) == BELOW


def test_a_sign_among_many_codes_reaches_a_variable_with_another_name():
    flags = censored("<")["tp_flag"].replace("", None).fillna(pd.Series(list("SRQW") * 24))
    frame = censored("<").drop(columns="tp_flag").rename(columns={"tp": "Total phosphorus (ug/l)"})
    table = ecots.read(frame.assign(**{"Q-flag Tot. phosphorus": flags, "chl": 1})).table
    assert table.groupby("variable")["qualifier"].agg(lambda each: (each == "<").sum()).tolist() == [BELOW, 0]


def test_no_limit_is_made_up(read_cells):
    cells = ("3", "BDL", "0", "5")
    assert read_cells(*cells).table["value"].tolist() == [3, 0, 5]
    assert "would be too high" in read_cells(*cells).notes[0]
    samples = read_cells(*cells, zero_limits={"x": 0.5})
    assert (samples.table["value"].tolist(), signs(samples)) == ([3, 0.5, 0.5, 5], 2)


def test_a_standard_is_not_a_detection_limit(read_text):
    samples = read_text("""
        ActivityStartDate,CharacteristicName,ResultDetectionConditionText,ResultMeasureValue,\
DetectionQuantitationLimitTypeName,DetectionQuantitationLimitMeasure/MeasureValue
        2020-01-15,Lead,Not Detected,,Drinking Water Maximum,15
        2020-02-15,Lead,,2,,
        """)
    assert samples.table["value"].tolist() == [2]


@pytest.mark.parametrize("codes", [[-888, -999, -888], [-1, -1, -1], [-9, -99, -6999]])
def test_several_missing_codes(read_cells, codes):
    assert len(read_cells(*lake()["tp"][:20], *codes).table) == 20


def test_declared_units(read_cells):
    assert read_cells(1, 2, units={"x": "ug/L"}).units == {"x": "µg/l"}
    assert read_cells(1, 25, units={"x": "0.1 °C"}).table["value"].tolist() == [0.1, 2.5]
    assert read_cells(20, name="tp (ug/l)", units="tp=mg/l").table["value"].tolist() == [0.02]
    assert read_cells(50, name="t (°F)", units="t=°C").table["value"].tolist() == [10]
    with pytest.raises(EcotsError, match="cannot be converted to m"):
        read_cells(20, name="tp (ug/l)", units="tp=m")


def test_a_legend_gives_units(read_text):
    samples = read_text("temp: - Air temperature (C)\nRS = Rain (in 0.1 mm)\n\ndate,temp,RS\n2020-01-15,4,25")
    assert (samples.units, samples.table["value"].tolist()) == ({"temp": "°C", "RS": "mm"}, [4, 2.5])


def test_ghcn_temperatures_that_could_be_either(read_text):
    text = "STATION,DATE,TMAX\nUS1,2020-01-15,28\nUS1,2020-02-15,44"
    with pytest.raises(EcotsError, match="°F or in tenths"):
        read_text(text)
    assert read_text(text, units={"TMAX": "0.1 °C"}).table["value"].tolist() == [2.8, 4.4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flags": {"3": "low"}}, 'the meaning of "3"'),
        ({"flags": "3"}, '"3=<"'),
        ({"zero_limits": {"x": -1}}, "positive number"),
        ({"zero_limits": {"y": 1}}, 'no variable "y"'),
        ({"units": {"y": "m"}}, 'no variable "y"'),
        ({"ignore": "y"}, 'no column "y"'),
    ],
)
def test_wrong_declarations(read_cells, options, message):
    with pytest.raises(EcotsError, match=message):
        read_cells(1, 2, **options)


def test_blanks_with_an_unknown_flag_are_counted_and_beside_a_limit_they_stop():
    frame = censored("niet aangetoond").assign(tp=lambda frame: frame["tp"].where(frame["tp_flag"] == ""))
    assert f'({BELOW} "niet aangetoond")' in ecots.read(frame).notes[0]
    with pytest.raises(EcotsError, match="a limit and no value"):
        ecots.read(frame.assign(tp_lod=4.5))
    assert signs(ecots.read(frame.assign(tp_lod=4.5), flags={"niet aangetoond": "<"})) == BELOW
