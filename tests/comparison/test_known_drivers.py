"""Real records whose driver is published, and small inputs that once gave a wrong verdict."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ecots
from ecots.comparison.standard import standard_evidence
from ecots.comparison.verdict import Verdict
from tests.calibration.joint import pair, restored
from tests.calibration.lakes import cycles

CASES = Path(__file__).parent.parent / "cases/verdicts"


def verdict(data, response, drivers, **options):
    evidence = standard_evidence(data, response, drivers, **options)
    said = Verdict(evidence, evidence.without_suspects)
    return evidence.table.set_index("driver"), [each.plain for each in (*said.findings(), *said.cautions())]


def test_high_flow_lowers_hubbard_brooks_ph_in_the_same_month(shared):
    found = ecots.standard_comparison(
        ecots.read(shared / "known/hubbard_brook.csv"), "pH", ["log(flow)"], folds=2
    )
    assert found.evidence.loc[0, ["evidence", "direction", "lag"]].tolist() == [
        "clear",
        "same step",
        "same month",
    ]
    assert found.first_page().findings[0].startswith("Doubling flow goes with a fall of 0.02")
    assert "follow" not in " ".join(found.findings())
    assert found.what_if("flow +50%").table["upper"][0] < 0


def test_the_southern_oscillation_leads_recruitment_by_five_months(shared):
    samples = ecots.read(shared / "known/southern_oscillation.csv")
    table, said = verdict(samples, "rec", ["soi"], lags=(0, 12))
    assert table.loc["soi", ["direction", "lag"]].tolist() == ["leads", "5 months"]
    assert "a fall of" in said[0] and "5 months later" in said[0]
    assert any("longest lag tried, 4 months" in text for text in verdict(samples, "rec", ["soi"])[1])


def test_lake_washington_gets_a_target_on_a_condition(shared):
    samples = ecots.read(shared / "known/lake_washington.csv")
    table, said = verdict(samples, "log(Bluegreens)", ["log(TP)"], target=1000)
    assert table.loc["log(TP)", "between"] == "one long change"
    assert sum("the long fall in total phosphorus is what lowered Bluegreens" in text for text in said) == 2


def test_a_step_in_the_response_is_no_lead():
    table, said = verdict(ecots.read(CASES / "step_in_response.csv"), "log(chl)", ["log(tp)"])
    assert table.loc["log(tp)", ["evidence", "direction", "lag"]].tolist() == [
        "clear",
        "same step",
        "same month",
    ]
    assert "chlorophyll is higher with more total phosphorus (+7" in said[0]


def test_no_lead_rests_on_one_slip_unsaid():
    table, said = verdict(ecots.read(CASES / "one_slip_in_a_driver.csv"), "log(chl)", ["log(tp)", "temp"])
    assert table.loc["log(tp)", "direction"] == "same step"
    assert all("need checking" in text for text in said if " leads " in text or "may lead" in text)


@pytest.mark.parametrize("drivers", [["log(tp)", "temp"], ["temp", "log(tp)"]])
def test_collinear_drivers_are_named_once_as_a_pair(drivers):
    found = ecots.standard_comparison(ecots.read(CASES / "collinear.csv"), "log(chl)", drivers, folds=2)
    assert found.evidence["within"].tolist() == ["overlaps"] * 2
    assert "cannot be told apart" in found.findings()[0]
    assert sum("temperature" in text for text in found.first_page().findings) == 1
    assert not {*drivers} & {*found.gains["driver"]}


@pytest.mark.parametrize(("name", "options"), [("air_temp", {}), ("b", {"external": ["b"]})])
def test_an_external_driver_never_follows(name, options):
    table = pair(np.random.default_rng(0), years=25, link=-0.5, noise=0.2)
    found, said = verdict(
        table.rename(columns={"a": "water_temp", "b": name}), "water_temp", [name], **options
    )
    assert found.loc[name, "direction"] in ("same step", "leads")
    assert not any("follow" in text or "may be changing" in text for text in said)


def test_a_misspelt_external_driver_is_refused(lake):
    with pytest.raises(ecots.EcotsError, match='no column "tmep"'):
        standard_evidence(lake.samples, "log(chl)", ["temp"], external=["tmep"])


def test_a_weak_reverse_link_does_not_hide_a_strong_one():
    table = pair(np.random.default_rng(0), years=40, link=0.3, together=0.8, noise=0.1)
    found, said = verdict(table, "a", ["b"])
    assert found.loc["b", "direction"] == "follows"
    assert "in a in the same month" in said[0] and "follow" in said[0]


def test_a_season_is_compared_between_years():
    rng = np.random.default_rng(0)
    air = rng.normal(0, 2, (25, 12))
    oxygen = 8 - 0.5 * air[:, :3].mean(axis=1, keepdims=True) + rng.normal(0, 0.3, (25, 12))
    dates = pd.date_range("1989-12-01", periods=300, freq="MS")
    table = pd.DataFrame({"date": dates, "air_temp": air.ravel(), "oxygen": oxygen.ravel()})
    for drivers in ["season(air_temp, 12, 2)"], ["season(air_temp, 12, 2)", "air_temp"]:
        found = ecots.standard_comparison(table, "oxygen", drivers, months=[6, 7, 8], folds=2)
        row = found.evidence.set_index("driver").loc[drivers[0]]
        assert (row["between"], row["lag"]) == ("clear", "between years")
        assert row["between_estimate"] == pytest.approx(-0.5, abs=0.08)
        assert "air temperature (December-February)" in found.first_page().findings[0]
        assert found.sections()


@pytest.mark.parametrize("months", [1, 36])
def test_joint_takes_out_a_tenfold_fall(months):
    table = restored(np.random.default_rng(0), months, both=True, fold=10)
    fit = ecots.Joint(["y", "x"]).fit(table)
    for changes in fit.series.changes:
        assert np.ptp(changes.at(fit.record.time)) == pytest.approx(np.log(10), abs=0.6)
    assert fit.variables()["persistence"].max() < 0.7


@pytest.mark.parametrize("years", [3, 8])
def test_joint_takes_out_a_cycle_and_does_not_carry_it_on(years):
    fit = ecots.Joint(["y", "x"]).fit(cycles(np.random.default_rng(years), years))
    time = fit.record.time
    for changes in fit.series.changes:
        wave = np.mean(changes.at(time) * np.exp(2j * np.pi * time / years))
        assert 2 * abs(wave) == pytest.approx(1, abs=0.4)
        assert np.ptp(changes.at(time + 25)) == 0


@pytest.mark.parametrize(
    ("model", "months"),
    [(ecots.BetweenYears("y ~ x"), 36), (ecots.Additive("y ~ s(time) + cyclic(month) + s(x)"), 1)],
    ids=["between years", "within them"],
)
def test_one_tenfold_fall_in_both_series_is_no_link(model, months):
    tables = (restored(np.random.default_rng(seed), months, both=True, fold=10) for seed in range(40))
    slopes = pd.concat(model.fit(table).drivers() for table in tables)
    assert (slopes["p"] < 0.05).sum() <= 5
    assert abs(slopes["estimate"].mean()) < 3 * slopes["estimate"].sem()
