import pytest

from ecots import Additive, Regression, Spline, Transfer, Varying


@pytest.mark.parametrize("family", [Regression, Additive, Varying, Spline, Transfer])
def test_every_family_words_its_tables_alike(family, lake):
    fit = family("log(chl) ~ cyclic(month) + lag(log(srp), 1)").fit(lake.samples)
    assert list(fit.tests()) == ["term", "hypothesis", "p", "f", "q", "residual_df", "rho"]
    assert fit.drivers()[["driver", "lag"]].to_numpy().tolist() == [["log(srp)", "1 month"]]
