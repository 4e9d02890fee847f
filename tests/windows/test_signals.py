import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import ecots
from ecots import EcotsError, WindowSearch, find_signals

WEATHER = ecots.simulate.weather(61, start=1959)
DATES = pd.to_datetime([f"{year}-07-01" for year in range(1960, 2020)])


def standardised(variable, close, opens):
    places = np.searchsorted(WEATHER["date"], DATES)[:, None] - np.arange(close, opens + 1)
    means = WEATHER[variable].to_numpy()[places].mean(axis=1)
    return (means - means.mean()) / means.std(ddof=1)


WARMTH, WET = standardised("air_temp", 10, 29), standardised("rain", 40, 49)
_rng = np.random.default_rng(0)
ROWS = pd.DataFrame({"date": DATES, "noise": _rng.normal(size=60)})
ROWS["y"] = 5 + 3 * WARMTH - 1.5 * WET + 0.6 * WARMTH * WET + 0.7 * ROWS["noise"]
ROWS["count"] = _rng.poisson(np.exp(3 + 0.5 * WARMTH + 0.3 * WET))
OPTIONS = {
    "lags": (0, 59),
    "start_step": 10,
    "length_step": 10,
    "shortest": 10,
    "reference": "07-01",
    "randomisations": 99,
}


def search(formula="y ~ 1", weather=WEATHER, **changes):
    return WindowSearch(formula, weather, **OPTIONS | changes)


@pytest.fixture(scope="module")
def found():
    return find_signals(search(), ROWS)


def test_both_signals_are_found_and_then_nothing(found):
    assert found.signals()[["variable", "close", "open"]].to_numpy().tolist() == [
        ["air_temp", 10, 29],
        ["rain", 40, 49],
    ]
    assert found.rounds()["is_signal"].tolist() == [True, True, False]
    assert_allclose(found.signals()["sd"], found.values().std())
    assert found.response_sd == pytest.approx(ROWS["y"].std())


def test_an_early_winner_is_placed_again_rather_than_corrected_by_a_third_signal():
    rows = ROWS.assign(y=3 * WARMTH - 1.5 * WET + 0.7 * ROWS["noise"])
    found = find_signals(search(start_step=1, length_step=1, shortest=1), rows)
    first_placed, finally_placed = found.rounds()["open"][0], found.signals()["open"][0]
    assert found.count == 2
    assert abs(finally_placed - 29) < abs(first_placed - 29)


def test_models_and_averages_match_a_loop_of_statsmodels_fits(found):
    columns, models = (
        np.column_stack([WARMTH, WET, WARMTH * WET]),
        {"baseline": [], "1": [0], "2": [1], "1 + 2": [0, 1], "1 + 2 + 1×2": [0, 1, 2]},
    )
    aicc, estimates, errors = np.zeros(5), np.zeros((5, 3)), np.zeros((5, 3))
    for place, held in enumerate(models.values()):
        fit, k = (
            sm.OLS(ROWS["y"].to_numpy(), np.column_stack([np.ones(60), columns[:, held]])).fit(),
            len(held) + 2,
        )
        aicc[place] = -2 * fit.llf + 2 * k * 60 / (60 - k - 1)
        estimates[place, held], errors[place, held] = fit.params[1:], fit.bse[1:]
    assert_allclose(found.models().set_index("model")["delta_aicc"][list(models)], aicc - aicc[0], atol=1e-8)
    weights = np.exp(-(aicc - aicc.min()) / 2)
    weights /= weights.sum()
    effects, averaged = found.effects(), weights @ estimates
    assert effects["term"].tolist() == ["signal 1", "signal 2", "signal 1 × 2"]
    assert_allclose(effects["estimate"], averaged)
    assert_allclose(effects["se"] ** 2, weights @ (errors**2 + (estimates - averaged) ** 2))
    assert_allclose(effects["importance"], weights @ (errors > 0))
    assert_allclose(effects["standardised"], averaged / ROWS["y"].std())
    assert_allclose(found.coefficients()["estimate"][:4], fit.params)


def test_a_later_round_is_a_whole_model_that_predicts(found):
    expected = sm.OLS(ROWS["y"], sm.add_constant(np.column_stack([WARMTH, WET]))).fit()
    second = found.searches[1]
    assert second.coefficients()["term"].tolist() == ["intercept", "signal 1 slope", "window slope"]
    assert_allclose(second.predict(ROWS.tail(4))["fitted"], expected.fittedvalues.tail(4))


def test_options_have_their_effects():
    assert len(find_signals(search(), ROWS, interactions=False).models()) == 4
    limited = find_signals(search(), ROWS, most=1)
    assert limited.count == 1
    assert "the limit of 1 was reached" in limited.notes[-1]
    assert find_signals(search("noise"), ROWS, alpha=0.999).count > 0


def test_counts_and_curved_shapes():
    found = find_signals(search("count ~ 1", family="poisson", shape="quadratic"), ROWS, interactions=False)
    effects = found.effects().set_index("term")["estimate"]
    assert effects[["signal 1", "signal 1 quadratic", "signal 2"]].tolist() == pytest.approx(
        [0.5, 0, 0.3], abs=0.08
    )
    assert "% per s.d." in found.findings()[1]


def test_noise_gives_no_signal_and_still_a_report(tmp_path):
    found = find_signals(search("noise"), ROWS)
    assert (found.count, len(found.signals()), len(found.effects())) == (0, 0, 0)
    assert "may well be noise" in ecots.write_report(found, tmp_path / "none.html").read_text(
        encoding="utf-8"
    )


def test_rounds_stop_when_the_rows_run_out():
    found = find_signals(search("noise ~ 1"), ROWS.head(7), alpha=0.9999)
    assert found.count == 3
    assert "rows are too few" in " ".join(found.notes)
    assert "Left out 7 models" in " ".join(found.notes)


@settings(max_examples=3)
@given(seed=st.integers(0, 99), unit=st.sampled_from([1e-3, 1.8]))
def test_row_order_and_units_change_nothing(found, seed, unit):
    weather = WEATHER.assign(air_temp=unit * WEATHER["air_temp"] + 32)
    again = find_signals(search(weather=weather), ROWS.sample(frac=1, random_state=seed))
    assert_allclose(again.effects()["estimate"], found.effects()["estimate"])


def test_summary_and_figures(found):
    assert " ".join(found.summary().split()).count("does not show cause") == 1
    assert [chart.name for chart in found.charts()] == ["signals", "effects", "map", "map", "map"]
    assert len(found.plot("signals", "effects").axes) == 2


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("y", {}, "takes a WindowSearch"),
        (search(randomisations=9), {}, "no p-value can reach"),
        (search(), {"alpha": 5}, "alpha"),
        (search(), {"most": 6}, "most"),
        (search(), {"interactions": "no"}, "true or false"),
    ],
)
def test_wrong_options_are_refused(model, options, message):
    with pytest.raises(EcotsError, match=message):
        find_signals(model, ROWS, **options)
