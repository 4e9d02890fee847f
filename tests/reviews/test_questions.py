"""What review.toml can ask gives what the library gives."""

import pytest

import ecots
from ecots.reviews.run import review
from tests.reviews.conftest import REGION, region


def test_events_adjustment_outlook_and_region(configure):
    data = region(4, seed=3)
    data.loc[(data["site"] == "Lake 1") & (data["date"].dt.year >= 2008), "chl (µg/l)"] *= 0.3
    settings = REGION.replace("status =", "adjust_for = 'tp'\nbloom = 30\nstatus =") + (
        "[[events]]\nname = 'Works'\ndate = 2008\nvariables = 'chl'\nsites = 'Lake 1'\ncontrols = 'Lake 2'\n"
        "[outlook]\nyears = 3\n[groups]\nEast = ['Lake 2', 'Lake 3', 'Lake 4']"
    )
    result = review(configure(settings, data))
    tables, lakes = result.all_tables(), ecots.read(data).monthly()
    pair, alone = lakes[lakes["site"].isin(["Lake 1", "Lake 2"])], lakes[lakes["site"] == "Lake 1"]
    trend = ecots.trend(
        pair, "chl", transform="log", events={"Works": "2008"}, controls="Lake 2", adjust_for="tp"
    )
    assert tables["Events"][["site", "variable"]].to_numpy().tolist() == [["Lake 1", "chl"]]
    assert tables["Events"]["estimate"][0] == pytest.approx(trend.events["estimate"][0])
    assert tables["Adjusted trends"]["p"][1] == pytest.approx(trend.adjusted.p_value)

    own = result.record.series[0]
    limit = min(
        (10, 20, 40),
        key=lambda limit: max(limit / own.answers.status.mean.value, own.answers.status.mean.value / limit),
    )
    ahead = ecots.outlook(alone, "chl", years=3, limit=limit, statistic="mean", transform="log", bloom=30)
    assert [year.p_above for year in own.outlook.ahead] == pytest.approx(ahead.table["p_above"].tolist())
    assert tables["Blooms"]["any_month"][:3].tolist() == pytest.approx(ahead.blooms["any_month"].tolist())

    pooled = ecots.regional_trend(
        lakes, "tp", transform="log", groups={"East": ["Lake 2", "Lake 3", "Lake 4"]}
    )
    (study,) = [each for each in result.studies if each.record.response == "tp"]
    assert study.tables[0].data["p"].tolist() == pytest.approx(pooled.groups["p"].tolist())


def test_models_scenarios_and_sampling_plans(configure):
    data = region(1, years=20, seed=4)
    studies = """
        [outlook]
        years = 0
        [[fits]]
        formula = "log(chl) ~ log(tp)"
        model = "between-years"
        months = [5, 6, 7, 8]
        what_if = "tp -30%"
        [[fits]]
        formula = "log(chl) ~ log(tp)"
        model = "joint"
        years = [2005, 2019]
        [[sampling_plans]]
        variable = "chl"
        visits = [4, 12]
    """
    result, lake = review(configure(REGION + studies, data), workers=1), ecots.read(data)
    yearly = ecots.BetweenYears("log(chl) ~ log(tp)", months=[5, 6, 7, 8]).fit(lake)
    joint = ecots.Joint(["log(chl)", "log(tp)"]).fit(ecots.read(data[data["date"].dt.year >= 2005]))
    assert [list(study.findings) for study in result.record.drivers] == [
        [*yearly.findings(), *yearly.what_if("tp -30%").findings()],
        joint.findings(),
        ecots.sampling_plan(lake, "chl", visits=[4, 12]).findings(),
    ]
    assert result.studies[0].plain[0] in result.first_page().findings and "Outlook" not in result.all_tables()
