import json
from dataclasses import fields

import pandas as pd
import pytest

import ecots

QUICK = ["--lags", 0, 90, "--start-step", 10, "--length-step", 10, "--randomisations", 19]


@pytest.fixture
def windows(command, lake_csv, weather_csv):
    def call(*flags):
        return command("windows", lake_csv, "--weather", weather_csv, "--response", "log(chl)", *flags)

    return call


def words(outcome):
    assert outcome.code == 0, outcome.err
    return " ".join(outcome.out.split())


def test_every_option_of_a_search_has_a_flag(command):
    shown = command("windows", "--help").out
    assert all(f"--{each.name.replace('_', '-')}" in shown for each in fields(ecots.WeightedWindow))


def test_the_command_prints_what_the_library_finds(windows, lake_csv, weather_csv):
    flags = [
        "--statistic",
        "degree_days",
        "days_between",
        "--threshold",
        -2,
        5,
        "--between",
        5,
        15,
        "--no-ar1",
    ]
    options = {"statistic": ["degree_days", "days_between"], "threshold": [-2, 5, (5, 15)], "ar1": False}
    options |= {"lags": (0, 90), "start_step": 10, "length_step": 10, "randomisations": 19, "seed": 3}
    search = ecots.WindowSearch("log(chl)", ecots.read(weather_csv), variables="air_temp", **options)
    outcome = windows("--variables", "air_temp", "--seed", 3, *QUICK, *flags)
    assert outcome.out.strip() == search.fit(ecots.read(lake_csv)).summary().strip()


def test_the_report_holds_every_check(windows, tmp_path):
    checks = ["--folds", 4, "--checks", "--against", "rain", "--against-statistic", "max", "--all-windows"]
    outcome = windows(*QUICK, *checks, "--limits", -30, 0, "--out", tmp_path / "report")
    for phrase in "On held-out years", "in the other half", "P_C", "the max of rain":
        assert phrase in words(outcome)
    page = (tmp_path / "report/report.html").read_text(encoding="utf-8")
    assert "Loss on held-out years" in page
    assert "Correlation of air_temp with rain" in page
    results = json.loads((tmp_path / "report/results.json").read_text(encoding="utf-8"))
    assert results["provenance"]["settings"]["folds"] == 4
    assert len(results["provenance"]["inputs"]) == 2
    (every,) = (tmp_path / "report/tables").glob("*every*.csv")
    assert len(pd.read_csv(every)) == 2 * 55


def test_weighted_windows_and_a_page_of_figures(windows, tmp_path):
    flags = [
        "--variables",
        "air_temp",
        "--lags",
        0,
        90,
        "--randomisations",
        0,
        "--curve",
        "gev",
        "--starts",
        1,
    ]
    assert "weighted by a GEV curve" in words(windows(*flags, "--figure", tmp_path / "all.svg"))
    assert "When air temperature matters" in (tmp_path / "all.svg").read_text(encoding="utf-8")


def test_several_signals(windows):
    text = words(windows(*QUICK, "--signals", "--alpha", 0.9, "--most", 2, "--no-interactions"))
    assert "2 weather signals" in text
    assert "Of 4 models" in text


def test_a_plan_on_the_weather(command, weather_csv):
    flags = ["--variables", "rain", "--step", "month", "--statistic", "sum", "--window", 1, 2, "--runs", 10]
    text = words(
        command("windows", "--plan", "--weather", weather_csv, "--years", 10, "--r-squared", 0.5, *flags)
    )
    assert "total rainfall over April to May" in text


def test_a_monitored_variable_as_the_driver(command, lake_csv):
    flags = [
        "--variables",
        "srp",
        "--step",
        "month",
        "--lags",
        1,
        4,
        "--average",
        "month",
        "--randomisations",
        19,
    ]
    assert "reactive phosphorus over the one month 1 month before sampling" in words(
        command("windows", lake_csv, "--formula", "log(chl)", *flags)
    )


def test_the_weather_file_takes_reading_flags(windows):
    assert "mean air over" in words(windows(*QUICK, "--weather-file.rename", "air=air_temp"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--starts", 3], "--starts goes with --curve"),
        (["--alpha", 0.1], "--alpha goes with --signals"),
        (["--years", 10], "--years goes with --plan"),
        (["--against-statistic", "max"], "goes with --against"),
        (["--curve", "gev", "--signals"], "--curve and --signals belong to different analyses"),
        (["--plan"], "leave out the samples"),
        (["--figure", "all.pdf"], ".png or .svg"),
        (["--variables", "tmep"], "air_temp"),
        (["--statistic", "maen"], 'Did you mean "mean"'),
        ([*QUICK, "--folds", 1], "folds"),
        ([*QUICK, "--limits", 3, 1], "limits"),
        ([*QUICK, "--against", "snow"], "snow"),
    ],
)
def test_wrong_flags_exit_with_a_message_and_write_nothing(windows, tmp_path, flags, message):
    outcome = windows(*flags, "--out", tmp_path / "report")
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


def test_missing_inputs_are_named(command, lake_csv):
    assert "--response" in command("windows", lake_csv).err
    assert "--weather" in command("windows", lake_csv, "--response", "chl").err
