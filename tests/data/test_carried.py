"""Notes, limits and sites are the same however a table reaches an analysis."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ecots
from ecots.data.record import Record

FILE = """date,srp (ug/l),chl
2001-01-05,<4,3
2001-01-05,<4,3
2001-02-05,<4,5
2001-02-20,6,>40
2001-03-05,<1,7
2001-04-05,2,8
2001-05-05,<4,9
"""
SRP = [[0, 3, 0, 2, 0], [4, 5, 1, 2, 4]]
CHL = [[3, 22.5, 7, 8, 9], [3, np.inf, 7, 8, 9]]


@pytest.fixture
def months(tmp_path):
    (tmp_path / "lake.csv").write_text(FILE)
    return ecots.read(tmp_path / "lake.csv").monthly()


def flow(months):
    return pd.DataFrame({"date": months["date"].to_numpy(), "flow": 1.0})


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.copy(),
        lambda m: m.merge(flow(m), on="date"),
        lambda m: pd.merge(m, flow(m), on="date", how="outer"),
        lambda m: m.set_index("date").join(flow(m).set_index("date")),
        lambda m: pd.concat([m[2:], m[:2]]),
        lambda m: m.query("chl > 0")[["date", "srp", "chl"]],
        lambda m: m.assign(date=m["date"].dt.to_period("M").dt.to_timestamp()),
        lambda m: pickle.loads(pickle.dumps(m)),
    ],
)
def test_notes_units_limits_and_visits_survive(months, change):
    record = Record.regular(change(months))
    assert [str(note) for note in record.notes] == months.attrs["notes"]
    assert ("left out", 2) in [(note.kind, note.count) for note in record.notes]
    assert record.unit("log(srp)") == "µg/l"
    np.testing.assert_array_equal(record.bounds("srp"), SRP)
    np.testing.assert_array_equal(record.bounds("chl"), CHL)
    assert record.visits("chl").counts(5).tolist() == [1, 2, 1, 1, 1]


def test_a_renamed_column_keeps_its_limits(months):
    np.testing.assert_array_equal(Record.regular(months.rename(columns={"srp": "p"})).bounds("p"), SRP)


def test_a_value_that_the_user_changed_is_taken_as_it_now_stands(months):
    months.loc[3, ["srp", "srp_censored"]] = 9.0, 0.0
    np.testing.assert_array_equal(Record.regular(months).bounds("srp"), [[0, 3, 0, 9, 0], [4, 5, 1, 9, 4]])


@pytest.mark.parametrize("change", [lambda m: flow(m).merge(m, on="date"), pl.from_pandas])
def test_the_columns_alone_still_show_the_limits(months, change):
    record = Record.regular(change(months))
    np.testing.assert_array_equal(record.bounds("srp"), [[0, 3, 0, 0, 0], [4, 5, 4, 4, 4]])
    np.testing.assert_array_equal(record.bounds("chl"), CHL)
    assert {(note.variable, note.count) for note in record.notes} == {("srp", 5), ("chl", 1)}


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda table: pl.from_pandas(table).with_columns(pl.col("date").cast(pl.Date)).lazy(),
        pa.Table.from_pandas,
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype({"date": "date32[pyarrow]"}),
    ],
)
def test_other_kinds_of_table_give_the_same_answers(lake, convert):
    table = lake.samples.drop(columns="srp_censored").assign(site="Loch")
    model = ecots.Regression("log(chl) ~ cyclic(month) + temp")
    pd.testing.assert_frame_equal(model.fit(convert(table)).drivers(), model.fit(table).drivers())
    assert ecots.trend(convert(table), "chl").p_value == ecots.trend(table, "chl").p_value
    pd.testing.assert_frame_equal(ecots.read(convert(table)).table, ecots.read(table).table)


@pytest.mark.parametrize(
    "sites",
    [
        {"River": ["Tay", "Tay", "Tay", "Dee", "Dee", "Dee"]},
        {"Messstelle": [1, 1, 1, 2, 2, 2]},
        {"site": ["A", "A", "A", None, None, None]},
        {"site": [7, 7, 7, np.nan, np.nan, np.nan]},
        {"Station": ["A", None, None, "B", None, None]},
        {"Lake": ["Leven"] * 3 + ["Ness"] * 3, "Station": ["Pier"] * 5 + ["Deep"]},
        {"WIMS site code": ["A", "A", "A", "B", "B", "B"]},
    ],
)
def test_a_table_has_the_sites_that_it_would_have_as_a_file(sites, tmp_path):
    table = pd.DataFrame(
        {"date": ["2001-01-15", "2001-02-15", "2001-03-15"] * 2, **sites, "x": np.arange(6.0)}
    )
    table.to_csv(tmp_path / "table.csv", index=False)
    found = list(Record.averaged(table).by_site())
    assert len(found) > 1
    assert found == ecots.read(tmp_path / "table.csv").sites


def test_a_label_that_tells_the_rows_of_each_date_apart_is_not_averaged_over():
    table = pd.DataFrame({"date": ["2001-01-15", "2001-02-15"] * 2, "Becken": list("AABB"), "x": range(4)})
    with pytest.raises(ecots.EcotsError, match="Becken"):
        Record.averaged(table)
    assert Record.averaged(table.rename(columns={"Becken": "replicate"})).frame["x"].tolist() == [1, 2]
