import io
import json

import numpy as np
import pandas as pd
import pytest

import ecots
from ecots.reports.exports import csv_file, json_file


def test_text_is_never_a_spreadsheet_formula_and_numbers_are_untouched():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "Léman"], "slope": [-0.1, 1 / 3, np.nan]})
    read = pd.read_csv(io.BytesIO(csv_file(table)))
    assert read["'=name"].tolist() == ["'=1+1", "'@x", "Léman"]
    np.testing.assert_allclose(read["slope"], table["slope"], rtol=1e-15)


def test_json_is_strict():
    table = pd.DataFrame({"date": pd.to_datetime(["2001-02-03", None]), "x": [np.inf, 2], "n": [1, 2]})
    assert json.loads(json_file({"t": table, "flag": np.True_})) == {
        "t": [{"date": "2001-02-03", "x": None, "n": 1}, {"date": None, "x": 2, "n": 2}],
        "flag": True,
    }


def test_the_same_result_gives_the_same_files(lake, tmp_path, monkeypatch):
    for name, now in ("a", 1e9), ("b", 2e9):
        monkeypatch.setattr("time.time", lambda now=now: now)
        ecots.write_report(ecots.Regression("log(chl) ~ temp").fit(lake.samples), tmp_path / name)
    assert (tmp_path / "a/.ecots-files").read_text() == (tmp_path / "b/.ecots-files").read_text()


def test_only_results_have_reports(tmp_path):
    with pytest.raises(ecots.EcotsError, match="takes a result"):
        ecots.write_report(ecots.Regression("y ~ x"), tmp_path)
