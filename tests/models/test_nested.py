import numpy as np
import pytest
import statsmodels.formula.api as smf

from ecots import Additive, EcotsError, Regression, Varying, compare_nested
from tests.calibration.smooth import ADDITIVE, VARYING
from tests.models.smooth_records import p_values, simulated


@pytest.fixture(scope="module")
def data():
    return simulated(ADDITIVE, 0.4)


@pytest.mark.parametrize(
    ("family", "reduced", "full", "row"),
    [
        (Additive, "s(temp)", "s(temp) + s(srp)", ("s(srp)", "no effect")),
        (Additive, "s(temp) + srp", "s(temp) + s(srp)", ("s(srp)", "linear")),
        (Additive, "s(srp)", "s(time) + s(srp)", ("s(time)", "no effect")),
        (Varying, "by_month(temp) + srp", "by_month(temp) + by_month(srp)", ("by_month(srp)", "constant")),
    ],
)
def test_one_term_gives_the_fits_own_tests(data, family, reduced, full, row):
    fits = [family(f"y ~ {terms}", method="published").fit(data) for terms in (reduced, full)]
    found = compare_nested(*fits)
    own = [p_values(fits[1], column)[row] for column in ("p", "p_f", "p_qf")]
    np.testing.assert_allclose([found.p, found.p_f, found.p_qf], own, rtol=1e-5)


def test_several_terms_match_the_f_test_of_statsmodels(data):
    formulas = ("y ~ srp", "y ~ srp + temp + no3")
    found = compare_nested(*(Regression(formula, rho=0).fit(data) for formula in formulas))
    reduced, full = (smf.ols(formula, data).fit() for formula in formulas)
    assert (found.test.f, found.p, found.test.q) == pytest.approx(full.compare_f_test(reduced))
    assert np.isnan(found.p_f) and "temp and no3" in found.summary()
    assert len(found.plot().axes) == 2 and "same" in found.methods()[0]


def test_a_constant_intercept_is_nested_in_a_varying_one():
    data = simulated(VARYING, 2)
    found = compare_nested(
        *(Varying("y ~ by_month(srp)", intercept=kind).fit(data) for kind in ("constant", "varying"))
    )
    assert (found.added, found.test.q) == (("cyclic(month)",), 4) and found.p < 1e-6


def test_families_can_be_mixed_and_a_curve_given_more_freedom(data):
    line, curve = Regression("y ~ srp").fit(data), Additive("y ~ s(srp)").fit(data)
    assert compare_nested(line, curve).p == pytest.approx(p_values(curve)["s(srp)", "linear"])
    assert compare_nested(curve, Additive("y ~ s(srp, df=8)").fit(data)).test.q == 4


def test_the_reduced_model_is_refitted_on_the_full_models_rows(data):
    gappy = data.assign(srp=data["srp"].mask(data["date"].dt.year == 2004))
    full = Additive("y ~ s(temp) + s(srp)").fit(gappy)
    found = compare_nested(Additive("y ~ s(temp)").fit(gappy), full)
    assert found.p == pytest.approx(p_values(full)["s(srp)", "no effect"])
    assert f"refitted without {gappy['srp'].isna().sum()} months" in found.notes[-1]


@pytest.mark.parametrize(
    ("reduced", "full", "message"),
    [
        ("y ~ s(srp)", "y ~ s(temp)", "not nested"),
        ("y ~ s(srp)", "y ~ srp", "not nested"),
        ("y ~ s(srp, df=6)", "y ~ s(srp)", "not nested"),
        ("y ~ s(srp)", "y ~ s(srp)", "adds nothing"),
        ("no3 ~ srp", "y ~ s(srp)", "same response"),
        ("y ~ lag(srp, 1)", "y ~ s(srp)", "rows that the reduced one lacks"),
    ],
)
def test_fits_that_are_not_nested_are_refused(data, reduced, full, message):
    with pytest.raises(EcotsError, match=message):
        compare_nested(Additive(reduced).fit(data), Additive(full).fit(data))


def test_other_data_and_unfitted_models_are_refused(data):
    full = Additive("y ~ s(srp)").fit(data)
    with pytest.raises(EcotsError, match="different values"):
        compare_nested(Additive("y ~ srp").fit(data.assign(y=data["y"] + 1)), full)
    with pytest.raises(EcotsError, match=r"Call \.fit"):
        compare_nested(Additive("y ~ srp"), full)
