import re

import numpy as np
import pytest

from ecots import (
    Additive,
    BetweenYears,
    Regression,
    Spline,
    Transfer,
    Varying,
    read,
    simulate,
    standard_comparison,
)
from tests.models.transfer.records import record

MODELS = [
    Regression("log(chl) ~ time + cyclic(month) + lag(log(srp), 1) + log(daphnia) + temp"),
    Additive("log(chl) ~ s(time) + cyclic(month) + s(lag(log(srp), 1)) + s(temp)"),
    Spline("sqrt(chl) ~ s(time) + cyclic(month) + s(lag(log(srp), 1)) + no3"),
    Varying("log(chl) ~ s(time) + by_month(log(daphnia)) + lag(log(srp), 1)"),
    Transfer("log(chl) ~ log(srp) + temp", lags=(0, 2)),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.label)
@pytest.mark.parametrize("seed", range(3))
def test_the_first_page_is_plain_and_agrees_with_the_tables(model, seed):
    samples = simulate.lake(12, seed=seed).samples
    fit = model.fit(samples.assign(site="Mere"))
    page = fit.first_page()
    assert page.title == "Mere: what drives chlorophyll?" and len(page.findings) <= 6
    assert not re.search(r"log\(|p [=<]|BIC|\bnan\b", " ".join([*page.findings, *page.cautions]))
    unclear = next((text for text in page.findings if text.startswith("No clear link")), "")
    for link, p in zip(fit.judged_links, fit.drivers()["p"], strict=True):
        assert (link.name in unclear) == (p >= 0.05)
    for chart in page.charts:
        assert "log(" not in chart.title + chart.x.label + chart.y.label
    np.testing.assert_allclose(page.charts[-1].table["observed"].median(), samples["chl"].median(), rtol=0.1)


def test_effects_are_worded_tabulated_and_drawn_in_natural_units():
    data = record(0, 360, omega=(0, 0.5), sd=0.1, missing=0)
    data = data.assign(chl=np.exp(data["y"] - 0.03 * np.arange(360) / 12), tp=np.exp(data["x"]))
    fit = Additive("log(chl) ~ s(time) + s(lag(log(tp), 1))").fit(data)
    page = fit.first_page()
    assert re.match(
        r"Doubling total phosphorus goes with 4[012]% more chlorophyll next month", page.findings[1]
    )
    assert re.search(r"about 5\d% lower in 2015-2019 than in 1990-1994", page.findings[2])
    assert fit.tables()["Effects on chlorophyll (%)"]["effect"][0] == pytest.approx(41.4, abs=1.5)
    curve = page.charts[0].table.dropna(subset="estimate")
    assert np.polyfit(np.log(curve["x"]), np.log(curve["estimate"]), 1)[0] == pytest.approx(0.5, abs=0.02)


def test_a_hump_is_described_as_one():
    data = record(0, 240, omega=(0,), sd=0.2)
    fit = Additive("y ~ s(x)").fit(data.assign(y=data["y"] - (data["x"] - 0.1) ** 2))
    assert re.search(r"highest when x is near -?0\.[012]", fit.first_page().findings[1])


@pytest.mark.parametrize("family", [Regression, Additive, Spline, Varying, Transfer])
@pytest.mark.parametrize("wild", [2466.0, 1e12])
def test_a_link_that_a_wild_value_hides_is_given_without_it(family, wild):
    data = record(0, omega=(0.4,), missing=0)
    data["x"] += 5
    data.loc[90, "x"] = wild
    fit = family("y ~ lag(x, 0)").fit(data)
    for text in fit.findings()[0], fit.first_page().findings[1]:
        assert re.search(r"Without the values that need checking.* goes with a rise of 0\.[34]", text)


@pytest.mark.parametrize("family", [Regression, Additive])
def test_a_collapse_to_zero_is_no_fall_of_100_percent(family):
    samples = read("tests/cases/analysis/collapse_to_zero.csv")
    fit = family(f"log({samples.variables[0]}) ~ s(time)").fit(samples)
    text = " ".join([*fit.findings(), *fit.first_page().findings])
    assert "lower" in text and not re.search(r"-\d{3,}%|\d{3,}% (lower|less)", text)


def test_terms_of_one_variable_are_judged_together_and_no_lone_slope_is_quoted():
    data = record(0, 240, omega=(0,), sd=0.2)
    data = data.assign(y=data["y"] + data["x"] * data["z"])[data["date"].dt.month.between(6, 8)]
    state, *others = Regression("y ~ x * z + temp + I(temp^2)").fit(data).first_page().findings
    assert "in June, July and August of 2005-2009" in state
    assert others[0] == "Y is related to x and z." and others[1].startswith(
        "No clear link was found with temperature,"
    )


@pytest.mark.parametrize(
    "spread, cause, factor",
    [(0.01, "A rise of 1% in", 1.01), (0.06, "A rise of 10% in", 1.1), (0.3, "Doubling", 2)],
)
def test_a_logged_driver_is_raised_no_further_than_it_goes(spread, cause, factor):
    random = np.random.default_rng(0)
    data = record(0, 360, missing=0).assign(tp=250 * np.exp(random.normal(0, spread, 360)))
    slope = np.log(1.3) / np.log(factor)
    data["chl"] = (data["tp"] / 250) ** slope * np.exp(random.normal(0, 0.01, 360))
    sentence = Regression("log(chl) ~ log(tp)").fit(data).findings()[0]
    assert sentence.startswith(f"{cause} total phosphorus goes with 30% more chlorophyll")


def test_every_model_of_a_record_raises_a_logged_driver_alike():
    random = np.random.default_rng(0)
    # The months lie some 15% apart, and the years' means some 4%.
    data = record(0, 360, missing=0).assign(tp=250 * np.exp(random.normal(0, 0.06, 360)))
    data["chl"] = (data["tp"] / 250) ** 3 * np.exp(random.normal(0, 0.05, 360))
    results = [model("log(chl) ~ log(tp)").fit(data) for model in (Regression, BetweenYears)]
    for result in *results, standard_comparison(data, "log(chl)", ["log(tp)"], folds=2, workers=1):
        said = " ".join(result.findings())
        assert {*map("".join, re.findall(r"rise of (\S+)%|per (\S+)% rise", said))} == {"10"}
