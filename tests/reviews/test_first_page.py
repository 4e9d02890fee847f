import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ecots.results.document import Document
from ecots.results.figure import images_of
from ecots.reviews.run import review
from ecots.trends.many import trends
from ecots.wording.reviews import Attention
from tests.reviews.conftest import REGION, region
from tests.trends.records import frame_of, simulated

CASES = Path(__file__).parent.parent / "cases/analysis"
CLASSES = """
[variables.chl]
better = "lower"
status = { limits = [10, 25, 50], classes = ["High", "Good", "Fair", "Poor"] }
"""
BETTER = {"chl": "falling", "tp": "falling", "secchi": "rising"}
NAMES = {"chl": "chlorophyll", "tp": "total phosphorus", "secchi": "Secchi depth"}


def verdicts(result):
    """The workbook's overview, read without the code that words the first page."""
    table = result.all_tables()["Overview"]
    moves = table["trend"].isin(["rising", "falling"])
    is_better = table["trend"] == table["variable"].map(BETTER)
    return table.assign(improved=moves & is_better, worsened=moves & ~is_better)


def second_page(result):
    document = Document.of(result.first_page(), result.sections())
    ranking = next(table for table in document.tables().values() if table.name == "attention")
    return ranking.data, document.charts()[1].table


def counts_in(sentence, verb):
    clause = next((part for part in re.split(r"[;.]", sentence.partition(", ")[2]) if verb in part), "")
    found = {
        name: re.search(rf"{words}\D* at ((?:Lake \d+(?:, | and )?)+|(?:all )?\d+)", clause)
        for name, words in NAMES.items()
    }
    return {
        name: sites[1].count("Lake") or int(sites[1].split()[-1]) for name, sites in found.items() if sites
    }


@pytest.mark.parametrize("seed", range(4))
def test_the_first_page_of_a_region_agrees_with_its_tables(configure, seed):
    result = review(configure(REGION, region(8, seed=seed)), workers=1)
    table, first = verdicts(result), result.first_page()
    attention, state, direction, *_ = first.findings
    assert len(first.findings) <= 6 and not re.search(
        r"\bp [=<]|log\(|e-\d|Kendall", " ".join(first.findings)
    )

    for verb in "improved", "worsened":
        expected = table[table[verb]]["variable"].value_counts().to_dict()
        assert counts_in(direction.partition(" In the last")[0], verb) == expected
    chl_clause = re.search("chlorophyll was ([^;]*)", state)[1]
    classes = {name: int(count) for name, count in re.findall(r'"(\w+)" at (\d+)', chl_clause)}
    assert classes == table.loc[table["variable"] == "chl", "class"].value_counts().to_dict()

    grid = first.tables[0].data.set_index("Site")["Chlorophyll, µg/l"].str.extract("([A-Z][a-z]+)")[0]
    assert grid.to_dict() == table[table["variable"] == "chl"].set_index("site")["class"].to_dict()
    assert first.charts[0].table["figure"].is_monotonic_decreasing
    ranking, picture = second_page(result)
    is_firm = table["worsened"] & (table["p_adjusted"] < 0.05)
    assert set(table.loc[is_firm | table["class"].isin(["Poor", "Bad"]), "site"]) <= set(ranking["site"])
    assert re.findall(r"Lake \d+", attention) == ranking["site"].tolist()[:3]
    assert picture["site"].unique().tolist()[: len(ranking)] == ranking["site"].tolist()
    drawn = picture.groupby("trend").size()
    assert [drawn.get("improving", 0), drawn.get("worsening", 0)] == [
        table["improved"].sum(),
        table["worsened"].sum(),
    ]
    assert picture["poor_class"].sum() == table["class"].isin(["Poor", "Bad"]).sum()


@pytest.mark.parametrize("seed", range(12))
def test_the_first_page_of_a_lake_agrees_with_its_tables(configure, seed):
    result = review(configure(REGION, region(1, seed=100 + seed)), workers=1)
    table, status = (
        verdicts(result).set_index("variable"),
        result.all_tables()["Status"].set_index("variable"),
    )
    state, direction, story, *_ = result.first_page().findings
    name, level = re.search(r'"(\w+)" for chlorophyll \(([\d.]+)', state).groups()
    assert name == table.loc["chl", "class"] and float(level) == pytest.approx(
        status.loc["chl", "status"], rel=0.05
    )
    clauses = re.split(r"[;.]", direction.partition(" In the last")[0])
    for verb in "improved", "worsened":
        said = {
            key for key, words in NAMES.items() if any(verb in part and words in part for part in clauses)
        }
        assert said == set(table.index[table[verb]])
    assert ("no clear trend" in story.partition(" With ")[0]) == (
        table.loc["chl", "trend"] == "no clear trend"
    )


def test_the_lake_that_is_poor_and_worsening_is_named_first(configure):
    data = region(6, seed=1, spread=0)
    years = data["date"].dt.year - 2000
    data["chl (µg/l)"] *= np.where(data["site"] == "Lake 5", 3 * np.exp(0.12 * years), 0.2)
    result = review(configure(REGION, data))
    first = result.first_page()
    assert re.search(r"Lake \d+", first.findings[0])[0] == "Lake 5"
    assert second_page(result)[0]["why"][0].startswith('"Bad" for chlorophyll')
    charts = [*first.charts, *(chart for part in (*result.series, *result.studies) for chart in part.charts)]
    assert [chart.name for chart in charts if not images_of([chart], ["svg"])] == []


def test_a_lost_decimal_point_cannot_decide_the_class_unannounced(configure):
    result = review(configure(CLASSES, pd.read_csv(CASES / "decimal_point_lost.csv")))
    first = result.first_page()
    assert re.search(r'"Poor".* hangs on .*2,466 on 15 July 2022.* "Good"', first.findings[0])
    assert "2,466" in first.cautions[0] and "2,466" in result.summary()
    assert result.all_tables()["Without suspect values"]["class"].tolist() == ["Good"]


def test_a_mistyped_year_is_named_and_stretches_nothing(configure):
    first = review(configure(CLASSES, pd.read_csv(CASES / "one_year_mistyped.csv"))).first_page()
    assert "1912" in first.cautions[0] and "1912" not in " ".join([first.period, *first.findings])


def test_a_rise_with_no_known_direction_gets_a_caution_and_no_all_clear(tmp_path):
    years = np.arange(240).reshape(20, 12) / 12
    table = frame_of(60 + simulated() - years, "chl").assign(zorblax=(simulated(seed=1) + years).ravel())
    table.to_csv(tmp_path / "lake.csv", index=False)
    (tmp_path / "review.toml").write_text('data.path = "lake.csv"')
    said = " ".join(review(tmp_path / "review.toml").first_page().findings)
    assert "has improved" in said and "Nothing has clearly worsened" not in said
    page = trends(table).first_page()
    assert any("which way is better for zorblax" in each for each in page.cautions)


def test_the_first_page_names_what_holds_up_and_keeps_an_event_beside_the_grid(tmp_path, command, lake_csv):
    draft = command("init", lake_csv.with_name("simulated_lakes.csv"), "--scheme", "nz").out
    event = '\n[[events]]\nname = "Sewage diverted"\ndate = "2012"\nsites = ["Reed"]\n'
    (tmp_path / "review.toml").write_text(draft + event, "utf-8")
    said = " ".join(review(tmp_path / "review.toml").first_page().findings)
    assert (
        "What holds up is the change in total phosphorus at Heron and Reed" in said
        and "Sewage diverted" in said
    )


def test_two_sites_are_neither_and_many_are_counted_in_thousands():
    assert Attention.NONE(count=2).plain.startswith("Neither site is")
    assert Attention.NONE(count=1200).plain.startswith("None of the 1,200 sites is")
