import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecots import EcotsError
from ecots.data.expressions import columns_in, quoted
from ecots.formulas.formula import parse


def labels(text):
    return [term.label for term in parse(text).terms]


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("a * b", ["a", "b", "a:b"]),
        ("a * b:c", ["a", "b:c", "a:b:c"]),
        ("(a + b):c", ["a:c", "b:c"]),
        ("a * b - b:a", ["a", "b"]),
        ("a + a + a:b + b:a", ["a", "a:b"]),
        ("tn / tp + temp^2 + 2 * x", ["tn / tp", "temp ** 2", "2 * x"]),
        ("I(a - b) + I(a * b)", ["I(a - b)", "I(a * b)"]),
        ("s( time,df=3 )+cyclic(month)+by_month(log(x))", ["s(time)", "cyclic(month)", "by_month(log(x))"]),
        ("log(`Chl a (µg/l)`) + µg + chl.a + class", ["log(`Chl a (µg/l)`)", "µg", "chl.a", "`class`"]),
        ("`a ~ b: c` + 1e-3 * d", ["`a ~ b: c`", "0.001 * d"]),
    ],
)
def test_terms(right, expected):
    assert labels(f"y ~ {right}") == expected


def test_the_parts_of_a_formula():
    formula = parse("cbind(hit, miss) ~ s(x, df=3) - 1 + offset(log(n)) + (1 | lake / site)")
    assert (formula.responses, formula.pair, formula.intercept) == (("hit", "miss"), "cbind", False)
    assert formula.offsets == ("log(n)",)
    assert [group.factors for group in formula.groups] == [("lake",), ("lake", "site")]
    assert formula.terms[0].df == 3
    assert parse("log(chl)").bare
    assert not parse("y ~ 1").bare
    assert not parse("y ~ 0 + x").intercept


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ lgo(x)", 'Did you mean "log"'),
        ("y ~ Chl a", "back-quotes"),
        ("y ~ log(x", "brackets"),
        ("y ~", "needs one ~"),
        ("y ~ a ~ b", "needs one ~"),
        ("y ~ lag(x, -1)", "0 or more"),
        ("y ~ lag(x, 1.5)", "whole number"),
        ("y ~ log(x, 2)", "wrong arguments"),
        ("y ~ s(x, 3)", "setting named"),
        ("y ~ s(x, k=3)", 'no setting "k"'),
        ("y ~ s(x, df=0)", "above 0"),
        ("y ~ s(x, df=3, h=1)", "not both"),
        ("y ~ s(x):z", "interaction"),
        ("y ~ a - b", "I\\(a - b\\)"),
        ("y ~ (a + b)^2", "ambiguous"),
        ("y ~ (x | site)", "random intercepts"),
        ("y ~ " + "*".join("abcdefghijklmnop"), "fewer interactions"),
        ("y ~ " + "-" * 3000 + "x", "formula"),
        ("y ~ " + "x+" * 3000 + "x", "shorten"),
        (None, "is text"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_formulas_name_the_cause(text, message):
    with pytest.raises(EcotsError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "code", ["open({!r}, 'w')", "I(__import__('os').mkdir({!r}))", "s(x, df=open({!r}))"]
)
def test_a_formula_never_runs_code(code, tmp_path):
    with pytest.raises(EcotsError):
        parse("y ~ " + code.format(str(tmp_path / "made")))
    assert not list(tmp_path.iterdir())


@given(st.text(min_size=1, max_size=12).filter(lambda name: "`" not in name))
def test_any_column_name_can_be_written(name):
    assert columns_in(parse(f"y ~ log({quoted(name)})").terms[0].expression) == [name]


@given(st.text("ab1 .+-*/^:()~|,=`'{<s", max_size=14))
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        assert parse(text).responses
    except EcotsError as error:
        assert str(error).endswith((".", "?"))
