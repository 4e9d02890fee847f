import pickle

import pandas as pd
import pytest

from ecots import Additive, Regression, Spline, Transfer, Varying


@pytest.mark.parametrize("family", [Regression, Additive, Varying, Spline, Transfer])
def test_every_family_words_its_tables_alike(family, lake):
    fit = family("log(chl) ~ cyclic(month) + lag(log(srp), 1)").fit(lake.samples)
    assert list(fit.tests()) == ["term", "hypothesis", "p", "f", "q", "residual_df", "rho"]
    assert fit.drivers()[["driver", "lag"]].to_numpy().tolist() == [["log(srp)", "1 month"]]


@pytest.mark.parametrize(
    "model",
    [
        Regression("log(chl) ~ s(time) + cyclic(month) + C(year > 2010) + by_month(temp)"),
        Additive("log(chl) ~ s(time) + cyclic(month) + s(log(srp))"),
        Additive("log(chl) ~ cyclic(month) + s(log(srp))", method="published"),
        Varying("log(chl) ~ by_month(log(daphnia)) + temp"),
        Spline("log(chl) ~ s(time) + cyclic(month) + s(temp)"),
        Transfer("log(chl) ~ log(srp)", lags=(0, 2)),
    ],
    ids=repr,
)
def test_a_fit_pickles_before_and_after_it_is_used(model, lake):
    fit = model.fit(lake.samples)
    fresh, summary = pickle.dumps(fit), fit.summary()
    used, charts = pickle.dumps(fit), pickle.loads(pickle.dumps(fit.charts()))
    assert [chart.title for chart in charts] == [chart.title for chart in fit.charts()]
    for copy in map(pickle.loads, (fresh, used)):
        assert copy.summary() == summary
        pd.testing.assert_frame_equal(copy.predict(lake.samples), fit.predict(lake.samples))
