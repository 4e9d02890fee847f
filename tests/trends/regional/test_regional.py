import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.meta_analysis import combine_effects

import ecots
from ecots.errors import EcotsError
from ecots.results.figure import images_of
from ecots.trends.regional.pooling import _medians_of_the_others, _spread
from ecots.trends.yearly import column_effects
from tests.trends.regions import logs, noise, region_frame, region_logs

QUIET = {"year_sd": 0.05, "month_sd": 0.15}


def lakes(slopes, seed=0, **options):
    return region_logs(np.random.default_rng(seed), slopes, **options)


def regional(tables, **options):
    return ecots.regional_trend(region_frame(tables), "tp", **options)


def test_a_common_fall_is_found_and_called_an_improvement():
    result = regional(lakes([-0.04] * 6, **QUIET))
    assert result.direction == "falling" and result.p_value < 1e-4 and result.probability_rising < 0.001
    assert result.interval[0] < 100 * np.expm1(-0.04) < result.interval[1]
    assert result.sites["percent"].to_numpy() == pytest.approx(result.percent, abs=0.7)
    assert not result.sites["differs"].any() and "an improvement" in result.findings()[0]


def test_copies_of_one_lake_are_no_more_evidence_than_that_lake():
    lake = lakes([0.02])[0]
    result = regional([lake + shift for shift in np.linspace(0, 1, 8)], transform="log")
    alone = result.sites.iloc[0]
    assert result.p_value == pytest.approx(alone["p"], rel=0.3) and not result.sites["differs"].any()
    assert "as much evidence of a trend as 1 unrelated site" in result.findings()[-1]


def test_one_odd_site_is_named_and_makes_no_regional_trend():
    result = regional(lakes([0.1, 0, 0, 0, 0, 0], **QUIET))
    assert result.sites.query("differs")["site"].tolist() == ["L00"]
    assert result.direction == "no clear trend" and result.spread == pytest.approx(4.1, abs=0.6)
    assert any("1 site differs from the rest: L00 (a rise of" in text for text in result.findings())


def test_rich_lakes_that_join_late_make_no_trend():
    tables = lakes([0] * 6, **QUIET)
    for table in tables[3:]:
        table += 2
        table[:10] = np.nan
    assert abs(regional(tables).percent) < 0.6


def test_two_sets_of_sites_that_never_overlap_are_not_compared():
    tables = lakes([-0.03] * 4, years=24, **QUIET)
    for number, table in enumerate(tables):
        table[slice(12) if number < 2 else slice(12, None)] = np.nan
    assert regional(tables).percent == pytest.approx(-3, abs=1)


def test_a_change_of_method_is_taken_out():
    tables = lakes([0] * 4, **QUIET)
    for table in tables:
        table.ravel()[125:] += 0.8
    assert regional(tables).direction == "rising"
    assert abs(regional(tables, method_changes=["2010-06"]).percent) < 1.2


def test_years_with_one_site_and_short_sites_are_left_out_and_counted():
    tables = lakes([0] * 4, years=24)
    for table in tables[1:]:
        table[:9] = np.nan
    tables[3][:21] = np.nan
    result = regional(tables)
    assert result.sites["first_year"].tolist() == [2009] * 3
    assert "Left out 9 yearly figures" in result.summary() and "L03" in result.notes[-1]


def test_groups_get_their_own_trends():
    groups = {"North": ["L00", "L01", "L02"], "South": ["L03", "L04", "L05"], "Alone": ["L00"]}
    table = regional(lakes([0.05] * 3 + [-0.05] * 3, **QUIET), groups=groups).groups.set_index("group")
    assert table["direction"].tolist() == ["no clear trend", "rising", "falling", "too little data"]
    assert table.loc["All sites", "p_spread"] < 0.001
    with pytest.raises(EcotsError, match='"North": "L9" is not known'):
        regional(lakes([0, 0]), groups={"North": ["L9"]})
    with pytest.raises(EcotsError, match="list of sites"):
        regional(lakes([0, 0]), groups={"North": "L00"})


def test_a_falling_detection_limit_makes_no_trend():
    frame = region_frame([table - table.mean() for table in lakes([0] * 4, year_sd=0.03)])
    limit = np.where(frame["date"].dt.year < 2010, 1.2, 0.1)
    below = frame["tp"] < limit
    censored = frame.assign(tp=np.where(below, limit / 2, frame["tp"]), tp_censored=1.0 * below)
    truth, found = (ecots.regional_trend(each, "tp", transform="log") for each in (frame, censored))
    assert found.direction == "no clear trend" and found.interval[0] < truth.percent < found.interval[1]


def test_without_logs_the_tables_are_in_units():
    frame = region_frame([np.log(10 + table) for table in lakes([0.1] * 3, **QUIET)], "temp")
    result = ecots.regional_trend(frame, "temp")
    assert result.groups["estimate"][0] == pytest.approx(0.1, abs=0.01)
    assert result.percent == pytest.approx(100 * 0.1 / 13, abs=0.15)


@settings(max_examples=5)
@given(st.integers(0, 99))
def test_units_names_and_row_order_change_nothing(seed):
    frame = region_frame(lakes([0.03, 0, -0.02], seed, years=10))
    other = frame.assign(tp=frame["tp"] / 1000, site=frame["site"].map({"L00": "c", "L01": "b", "L02": "a"}))
    first, second = (
        ecots.regional_trend(each, "tp") for each in (frame, other.sample(frac=1, random_state=seed))
    )
    assert (second.p_value, second.percent) == pytest.approx((first.p_value, first.percent))
    assert second.sites["p_differs"][::-1].tolist() == pytest.approx(first.sites["p_differs"].tolist())


@pytest.mark.parametrize("tables", [lakes([0]), lakes([0] * 3, years=4)])
def test_too_little_data_is_said(tables, tmp_path):
    result = regional(tables)
    assert result.direction == "too little data" and np.isnan(result.p_value) and result.sites.empty
    assert "too little data" in result.summary()
    assert ecots.write_report(result, tmp_path / "page.html").exists()


def test_sites_that_never_vary_show_no_trend():
    assert regional([np.full((10, 12), 1.0), np.full((10, 12), 2.0)]).direction in (
        "no clear trend",
        "too little data",
    )


def test_year_effects_are_those_of_dense_least_squares():
    rng = np.random.default_rng(0)
    levels, weights = rng.normal(size=(5, 8)), rng.random((5, 8)) * (rng.random((5, 8)) > 0.3)
    roots = np.sqrt(weights).ravel()
    design = np.hstack([np.eye(5).repeat(8, axis=0), np.tile(np.eye(8), (5, 1))])
    dense = np.linalg.lstsq(roots[:, None] * design, roots * levels.ravel())[0][5:]
    assert column_effects(levels, weights)[0] == pytest.approx(dense - dense.mean())


def test_the_spread_is_paule_and_mandels():
    slopes, variances = np.array([1.0, -2, 0.5, 4, 1.5]), np.array([0.3, 1, 0.2, 2, 0.5])
    assert _spread(slopes, variances) ** 2 == pytest.approx(
        combine_effects(slopes, variances, "pm").tau2, rel=1e-4
    )


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=7))
def test_medians_of_the_others(values):
    expected = [np.median(np.delete(values, place)) for place in range(len(values))]
    assert _medians_of_the_others(np.array(values)).tolist() == expected


def test_it_pickles_and_draws_quickly():
    result = pickle.loads(pickle.dumps(regional(lakes([0.1, 0, 0, 0], **QUIET))))
    assert result.first_page().period == "2000-2019" and len(result.first_page().charts) == 2
    assert all(images_of([chart], ["svg"]) for chart in result.charts())


def test_the_command(command, tmp_path):
    path = tmp_path / "lakes.csv"
    region_frame(lakes([-0.05] * 4, **QUIET)).to_csv(path, index=False)
    outcome = command(
        "regional", path, "--variable", "tp", "--groups.North", "L00", "L01", "--out", tmp_path / "out"
    )
    assert outcome.code == 0 and "fell across 4 sites" in outcome.out and "in North (2 sites" in outcome.out


def test_nitrogen_fell_in_chesapeake_bay(shared):
    samples = ecots.read(shared / "data/chesapeake/data_censored_test.csv", layer="S")
    result = ecots.regional_trend(samples, "tn")
    assert len(result.sites) == 8 and result.percent < 0 and "possibly fell" in result.findings()[0]
    assert (result.sites["estimate"][result.sites["p"] < 0.05] < 0).sum() >= 1


def test_spells_that_two_lakes_share_do_not_make_them_differ():
    rng = np.random.default_rng(0)
    months, own = noise(rng, 20, year_sd=0, month_sd=1), logs(rng, 20, slope=0.05, month_sd=0.1)
    frames = (region_frame([3 + size * months, size * months + own]) for size in (0.01, 1))
    calm, stormy = (ecots.regional_trend(each, "tp", transform="log").sites["p_differs"] for each in frames)
    # Their difference is the same either way, and so should its test be.
    assert stormy.tolist() == pytest.approx(calm.tolist(), rel=0.1)
