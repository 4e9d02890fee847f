import pandas as pd
import pytest

from ecots.errors import EcotsError
from ecots.reviews.loading import load_config
from ecots.reviews.run import review
from ecots.reviews.sources import read_inputs
from tests.reviews.conftest import survey

DAYS = pd.date_range("2000-01-01", "2000-12-31")


def weather_of(configure, tmp_path, tables, **files):
    for name, columns in files.items():
        pd.DataFrame({"date": DAYS, **columns}).to_csv(tmp_path / f"{name}.csv", index=False)
    inputs = read_inputs(load_config(configure(tables)), tmp_path, None)
    return {site: inputs.weather_at(site) for site in ("North", "South")}


def test_each_site_gets_its_own_weather_and_all_that_is_shared(configure, tmp_path):
    tables = """
        [[weather]]
        path = "air.csv"
        [[weather]]
        path = "wind.csv"
        [[weather]]
        path = "hill.csv"
        sites = "North"
    """
    found = weather_of(configure, tmp_path, tables, air={"air": 9.0}, wind={"wind": 4.0}, hill={"air": 5.0})
    assert found["North"][["air", "wind"]].mean().tolist() == [5, 4]
    assert found["South"][["air", "wind"]].mean().tolist() == [9, 4]
    assert len(found["North"]) == len(DAYS)


def test_a_weather_file_that_names_a_site_is_for_that_site_alone(configure, tmp_path):
    found = weather_of(configure, tmp_path, '[weather]\npath = "air.csv"', air={"site": "North", "air": 9.0})
    assert found["South"] is None and found["North"]["air"].mean() == 9


def test_two_weather_files_are_never_averaged(configure, tmp_path):
    tables = '[[weather]]\npath = "a.csv"\n[[weather]]\npath = "b.csv"'
    with pytest.raises(EcotsError, match='"air" is in two tables'):
        weather_of(configure, tmp_path, tables, a={"air": 9.0}, b={"air": 5.0})


@pytest.fixture
def lake_and_river(tmp_path):
    both = survey({"lake": 0.0, "river": 0.1}).rename(columns={"chl (µg/l)": "TP (µg/l)"})
    both[both["site"] == "lake"].drop(columns="site").to_csv(tmp_path / "lake.csv", index=False)
    river = both.loc[both["site"] == "river", ["date", "TP (µg/l)"]]
    river.rename(columns=str.lower).to_csv(tmp_path / "river.csv", index=False)
    (tmp_path / "review.toml").write_text(
        '[[data]]\npath = "lake.csv"\n[[data]]\npath = "river.csv"\n'
        '[[fits]]\nformula = "log(TP) ~ log(`TP at river`)"\nsites = "all"'
    )
    return review(tmp_path / "review.toml")


def test_a_lake_and_a_river_that_both_hold_a_variable_stay_apart(lake_and_river):
    overview = lake_and_river.all_tables()["Overview"].set_index(["site", "variable"])
    assert set(overview.index) == {("all", "TP"), ("all", "temp"), ("river", "TP")}
    assert overview.loc[("river", "TP"), "trend"] == "rising" != overview.loc[("all", "TP"), "trend"]
    assert 'river.csv: took "tp" for the variable "TP".' in lake_and_river.notes


def test_a_variable_at_another_site_can_be_a_driver(lake_and_river):
    (study,) = lake_and_river.record.drivers
    assert study.error is None and "TP at river" in " ".join(study.findings)


def test_a_lake_is_named_by_its_files_header(shared, tmp_path):
    (file,) = (shared / "data/bavaria_gkd").glob("*.csv")
    (tmp_path / "review.toml").write_text(f"data.path = '{file}'")
    first = review(tmp_path / "review.toml").first_page()
    assert "Ammersee" in first.period and "Ammersee" in first.findings[0]
