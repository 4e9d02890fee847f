import pytest

from ecots import EcotsError
from ecots.reading.schema.units import parse_unit


def listed(samples, *columns):
    return samples.table[list(columns)].to_numpy().tolist()


def test_units_and_depths_come_out_of_names(read_text):
    samples = read_text("date,Chl (ug/L) (0 m),Chl [mg/m3] (5 m),Temp (lab)\n1998-04-13,1,3,7\n")
    assert samples.units == {"Chl": "µg/l", "Temp (lab)": ""}
    assert samples.rows()["Chl"].tolist()[:2] == [1, 3]
    assert samples.monthly(depth=(2, 9))[["Chl", "Temp (lab)"]].to_numpy().tolist() == [[3, 7]]


def test_a_row_of_units(read_text):
    assert read_text("date,chl,temp\n,ug/l,deg C\n1998-04-13,1,7\n").units == {"chl": "µg/l", "temp": "°C"}


@pytest.mark.parametrize(
    "header", [",North,,South,\ndate,chl,tp,chl,tp", "date,North,,South,\n,chl,tp,chl,tp"]
)
def test_two_rows_of_names(read_text, header):
    assert read_text(f"{header}\n1998-04-13,1,2,3,4\n").variables == [
        "North chl",
        "North tp",
        "South chl",
        "South tp",
    ]


def test_repeated_names_are_not_averaged(read_text):
    assert listed(read_text("date,x,x\n1998-04-13,1,3\n"), "variable", "value") == [["x", 1], ["x_2", 3]]


@pytest.mark.parametrize(
    "text",
    [
        "Year,Jan,Feb,Mar,Annual\n1998,1,2,,1.5\n1999,<4,,,4\n",
        "year,1,2,3,4,5,6,7,8,9,10,11,12\n1998,1,2\n1999,<4\n",
        "Month,1998,1999\nJan,1,<4\nFeb,2,\n",
    ],
)
def test_year_by_month_grids(read_text, text):
    samples = read_text(text)
    months = samples.monthly()
    assert months["date"].dt.strftime("%Y-%m").tolist() == ["1998-01", "1998-02", "1999-01"][: len(months)]
    assert sorted(samples.table["value"]) == [1, 2, 4]
    assert (samples.audit.rows_in, samples.audit.rows_used) == (2, 2)


def test_codes_keep_their_leading_zeros(read_text):
    samples = read_text("date,station,determinand,result\n1998-04-13,007,0111,1\n")
    assert (samples.sites, samples.variables) == (["007"], ["0111"])


def test_site_names_that_recur_in_several_lakes(read_text):
    assert read_text("date,lake,site,x\n1998-04-13,A,1,1\n1998-04-13,B,1,2\n").sites == ["A / 1", "B / 1"]


def test_spellings_of_one_site(read_text):
    assert read_text("date,site,x\n1998-04-13,North,1\n1998-05-13,NORTH,2\n1998-06-13,North,2\n").sites == [
        "North"
    ]


def test_fractions_media_and_units_are_never_averaged(read_text):
    samples = read_text("""
        date,site,variable,value,unit,fraction,medium,sample type
        1998-04-13,A,P,7,ug/L,Total,Water,Routine
        1998-05-13,A,P,0.007,mg/l,total,Water,Routine
        1998-06-13,A,P,9,µg/l,Total,Water,Routine
        1998-06-13,A,P,0,µg/l,Total,Water,Field blank
        1998-04-13,A,P,2,ug/l,Dissolved,Water,Routine
        1998-04-13,A,P,900,mg/kg,Total,Sediment,Routine
        1998-04-13,A,NO3,1,mg N/l,,Water,Routine
        1998-04-13,A,NO3,4.4,mg/l as NO3,,Water,Routine
        """)
    assert listed(samples, "variable", "value") == [
        *(["P, Total", 7], ["P, Total", 7], ["P, Total", 9], ["P, Dissolved", 2]),
        *(["P, Total in sediment", 900], ["NO3 [mg/l as N]", 1], ["NO3 [mg/l as NO3]", 4.4]),
    ]
    assert "P, Total: 1 result converted from mg/l to µg/l." in samples.notes
    assert samples.audit.set_aside[["row", "reason"]].to_numpy().tolist() == [[5, "quality-control sample"]]


@pytest.mark.parametrize("spelling", ["mg P/L", "mgP/l", "mg/L as P", "mg/l-P", "mg P L-1", "g/m3 as P"])
def test_spellings_of_one_unit(spelling):
    assert parse_unit(spelling).name == "mg/l as P"


def test_portal_limits_and_depths_keep_their_own_units(read_text):
    samples = read_text(
        "ActivityStartDate,MonitoringLocationIdentifier,CharacteristicName,ResultMeasureValue,"
        "ResultMeasure/MeasureUnitCode,ResultDetectionConditionText,"
        "DetectionQuantitationLimitMeasure/MeasureValue,DetectionQuantitationLimitMeasure/MeasureUnitCode,"
        "ActivityDepthHeightMeasure/MeasureValue,ActivityDepthHeightMeasure/MeasureUnitCode\n"
        "1998-04-13,A,P,,mg/l,Not Detected,5,ug/l,10,feet\n"
        "1998-05-13,A,P,0.02,mg/l,,5,ug/l,1,m\n1998-06-13,A,P,0.03,mg/l,,,,1,m\n"
    )
    assert listed(samples, "qualifier", "value", "depth")[:2] == [["<", 0.005, 3.048], ["", 0.02, 1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("STATION,DATE,PRCP,TMAX\nUS1,20120113,109,56", [10.9, 5.6]),
        ("STATION,NAME,DATE,PRCP,TMAX\nUS1,X,2012-01-13,0.43,42", [0.43, 42]),
        ('STATION,DATE,PRCP,PRCP_ATTRIBUTES\nUS1,2012-01-13,  109,",,7"\nUS1,2012-01-14,800,",X,7"', [10.9]),
        ("ID,DATE,ELEMENT,DATA_VALUE,Q_FLAG\nUS1,20120113,TMIN,-12,\nUS1,20120114,TMIN,400,I", [-1.2]),
        ("STAID, SOUID, DATE, RR, Q_RR\n1,2,19980413, 25, 0\n1,2,19980414,-9999, 9", [2.5]),
    ],
)
def test_weather_archives_in_tenths(read_text, text, expected):
    assert read_text(text).table["value"].tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "agency_cd site_no sample_dt parm_cd remark_cd result_va\nUSGS 05 1998-04-13 00665 < .01",
        "agency_cd site_no sample_dt r00665 p00665\n5s 15s 10d 1s 12s\nUSGS 05 1998-04-13 < .01",
        "agency_cd site_no datetime 1_00665 1_00665_cd\n5s 15s 10d 14n 10s\nUSGS 05 1998-04-13 .01 A:<",
    ],
)
def test_usgs_remarks(read_text, text):
    assert listed(read_text("# USGS\n" + text.replace(" ", "\t")), "site", "qualifier", "value") == [
        ["05", "<", 0.01]
    ]


def test_options_name_every_role(read_text):
    names = ["date", "site", "depth", "layer", "variable", "value", "unit", "qualifier", "limit"]
    text = "A,B,C,D,E,F,G,H,I,J\n1998-04-13,n,2,top,p,,mg/l,U,3,1998-05-20\n"
    text += "1998-05-13,n,2,top,p,8,mg/l,,3,1998-06-20\n"
    samples = read_text(
        text, **{f"{role}_column": name for role, name in zip(names, "ABCDEFGHI", strict=True)}
    )
    assert samples.table.astype(str).iloc[0].tolist() == [
        "n",
        "1998-04-13",
        "2.0",
        "top",
        "p",
        "3.0",
        "<",
        "mg/l",
    ]


def test_rows_told_apart_by_an_unknown_column_are_not_averaged_unasked(read_text):
    text = "date,Becken,x\n" + "".join(
        f"1998-0{month}-13,{basin},{month}\n" for month in range(1, 7) for basin in "AB"
    )
    with pytest.raises(EcotsError, match='--site-column "Becken"'):
        read_text(text).monthly()
    assert read_text(text).rows()["Becken"].tolist() == ["A", "B"] * 6
    assert len(read_text(text, site_column="Becken").monthly()) == 12
    assert len(read_text(text, site_name="lake").monthly()) == 6


def test_a_long_file_with_no_evident_results_column(read_text):
    text = "date,parameter,mean,sd\n1998-04-13,a,1,2\n1998-04-13,b,3,4\n"
    with pytest.raises(EcotsError, match="--value-column"):
        read_text(text)
    assert read_text(text, value_column="mean").table["value"].tolist() == [1, 3]


@pytest.mark.parametrize(
    "header",
    [
        "SITE_CODE,SAMPLE_DATETIME,DETE_DESC,MEAS_RESULT,UNIT_SHORT_DESC,CENSORED",
        "monitoringSiteIdentifier,samplingDate,determinandLabel,observedValue,resultUom,valueBelowLOQ",
        "Station,Sampled,Test,Amount,Units,Nondetect",
    ],
)
def test_long_files_under_other_agencies_names(read_text, header):
    samples = read_text(f"{header}\nA,1998-04-13,TP,0.01,mg{{P}}/L,1\nA,1998-04-13,Cl,9,mg/l,0\n")
    assert listed(samples, "site", "variable", "qualifier", "unit") == [
        ["A", "TP", "<", "mg/l as P"],
        ["A", "Cl", "", "mg/l"],
    ]


@pytest.mark.parametrize("second", ["date,y,x", "South basin\ndate,x,y"])
def test_a_second_table_is_not_read_as_more_of_the_first(read_text, second):
    with pytest.raises(EcotsError, match="starts a second table"):
        read_text(f"date,x,y\n1998-04-13,1,2\n1998-05-13,1,2\n\n{second}\n1998-04-13,50,3\n")


def test_a_variable_never_detected_is_no_flag_on_its_neighbour(read_text):
    samples = read_text("date,lead,tn\n1998-04-13,ND,1\n1998-05-13,ND,2\n")
    assert listed(samples, "variable", "qualifier") == [["tn", ""], ["tn", ""]]
    assert '"lead"' in samples.notes[0]


def test_daily_lows_and_highs_are_two_variables(read_text):
    text = "date,wind_low,wind_high\n1998-04-13,0,5\n1998-04-14,2,6\n1998-04-15,3,9\n"
    assert read_text(text).variables == ["wind_low", "wind_high"]
