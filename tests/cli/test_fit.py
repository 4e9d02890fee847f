import json
from dataclasses import fields

import pandas as pd
import pytest

import ecots

SEASON = "log(chl) ~ s(time) + cyclic(month)"
DRIVERS = "log(chl) ~ log(srp) + log(daphnia)"


@pytest.fixture
def fit(command, lake_csv):
    return lambda formula, *flags: command("fit", lake_csv, "--formula", formula, *flags)


@pytest.mark.parametrize(
    ("formula", "flags", "family", "options"),
    [
        (DRIVERS, "", "Regression", {}),
        (DRIVERS, "--rho 0 --max-gap 2", "Regression", {"rho": 0, "max_gap": 2}),
        (SEASON, "--df 3 --method published", "Additive", {"df": 3, "method": "published"}),
        (SEASON, "--model spline --rho 0.3", "Spline", {"rho": 0.3}),
        (
            "log(chl) ~ by_month(temp)",
            "--h 0.5 --intercept constant",
            "Varying",
            {"h": 0.5, "intercept": "constant"},
        ),
        (
            DRIVERS,
            "--lags 1 2 --no-differences --ma 0",
            "Transfer",
            {"lags": (1, 2), "differences": False, "ma": 0},
        ),
        (DRIVERS, "--structure log(srp)[1]/1;ar[1]", "Transfer", {"structure": "log(srp)[1]/1;ar[1]"}),
    ],
)
def test_it_prints_what_python_gives(fit, lake_csv, formula, flags, family, options):
    outcome = fit(formula, *flags.split())
    assert (outcome.code, outcome.err) == (0, "")
    assert (
        outcome.out.strip() == getattr(ecots, family)(formula, **options).fit(ecots.read(lake_csv)).summary()
    )


def test_every_option_of_every_model_has_a_flag_with_its_help(command):
    models = (ecots.Regression, ecots.Additive, ecots.Varying, ecots.Spline, ecots.Transfer)
    out = command("fit", "--help").out
    for name in {option.name for model in models for option in fields(model)}:
        assert f"--{name.replace('_', '-')}" in out
    assert "Varying: The bandwidth" in out


def test_nested_comparison_gives_the_published_p_values_too(fit):
    flags = "--intercept", "constant", "--method", "published", "--against", "log(chl) ~ log(daphnia)"
    out = fit("log(chl) ~ by_month(log(daphnia))", *flags).out
    assert "p_qf" in out.split("Nested comparison")[1]
    assert (
        "s(time) improves"
        in fit(SEASON, "--against", "log(chl) ~ cyclic(month)", "--against-model", "regression").out
    )


def test_forecast_prediction_and_imputation_reach_the_report(fit, lake_csv, tmp_path):
    flags = [
        "--model",
        "transfer",
        "--years",
        2004,
        2021,
        "--forecast",
        lake_csv,
        "--ahead",
        6,
        "--predict",
        lake_csv,
    ]
    flags += [
        "--draws",
        2,
        "--impute",
        "seasonal",
        "--impute-response",
        "--seed",
        3,
        "--out",
        tmp_path / "fit",
    ]
    outcome = fit(DRIVERS, *flags)
    assert outcome.code == 0
    assert "Across 2 random imputations" in outcome.out
    assert "outside 2004–2021" in outcome.out
    results = json.loads((tmp_path / "fit/results.json").read_text())
    tables = {name.split("-")[1]: table for name, table in results["tables"].items()}
    assert {"forecast", "predictions", "imputed", "random", "lags"} <= set(tables)
    monthly = ecots.read(lake_csv).monthly()
    expected = (
        ecots.Transfer(DRIVERS).fit(monthly[monthly["date"].dt.year <= 2021]).forecast(monthly, steps=6)
    )
    written = pd.read_csv(tmp_path / "fit" / tables["forecast"]["csv"])
    pd.testing.assert_series_equal(written["fitted"], expected["fitted"], rtol=1e-5)


def test_any_family_can_predict_and_list_imputed_values(fit, lake_csv):
    out = fit(f"{SEASON} + lag(temp, 1)", "--predict", lake_csv, "--impute", "neighbours").out
    assert "Predictions, with 95% intervals" in out
    assert "Imputed temp in" in out


@pytest.mark.parametrize(
    ("formula", "flags", "message"),
    [
        ("log(chl) ~ tmep", "", 'Did you mean "temp"'),
        (SEASON, "--model additive --lags 0 2", "--lags is for --model transfer, not additive"),
        (SEASON, "--ahead 3", "--model transfer"),
        (SEASON, "--model gam", "gam"),
        (SEASON, "--years 1950 1960", "The record covers 2004-2023"),
        (SEASON, "--years 2010 2005", "backwards"),
        (SEASON, "--against log(chl)~temp", "smaller model first"),
        (SEASON, "--against-model additive", "needs --against"),
        (SEASON, "--impute seasonal", "no driver to impute"),
        (SEASON, "--seed 1", "needs --draws"),
        (DRIVERS, "--model transfer --against log(chl)~1", "cannot test a transfer function"),
        ("log(chl) ~ log(srp)", "--model joint --against log(chl)~temp", "--against cannot test a joint"),
        (SEASON, "--against log(chl)~temp --against-model between-years", "cannot test a between-years"),
        (DRIVERS, "--model transfer --draws 0", "--draws"),
        (DRIVERS, "--predict nowhere.csv", "nowhere.csv"),
    ],
)
def test_bad_input_gets_one_message_and_no_report(fit, tmp_path, formula, flags, message):
    outcome = fit(formula, *flags.split(), "--out", tmp_path / "fit")
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert not (tmp_path / "fit").exists()


def test_scenarios_reach_the_first_page_and_stay_apart(fit, tmp_path):
    drivers = tmp_path / "drivers.csv"
    drivers.write_text("date,srp,daphnia\n2024-07-15,5,2\n2024-07-15,40,2\n")
    flags = "--what-if", "srp -30%", "daphnia +50%", "--what-if-months", 6, 7, "--predict", drivers
    outcome = fit(DRIVERS, *flags, "--out", tmp_path / "fit")
    assert outcome.code == 0 and "Predicted 2 of 2 rows" in outcome.out
    page = (tmp_path / "fit/report.html").read_text(encoding="utf-8")
    first = page[: page.index("What to be careful of")]
    assert "With Daphnia up by 50%" in first and "under scenario 2" in first


def test_a_comparison_as_the_response_is_fitted_as_yes_or_no(fit, lake_csv):
    outcome = fit("chl > 20 ~ cyclic(month) + log(srp)", "--predict", lake_csv, "--what-if", "srp -30%")
    assert outcome.code == 0 and outcome.out.startswith("Logistic") and "in 100" in outcome.out
