"""The families that `ecots fit` and a review can name, and their options, gathered from the models."""

import ast
from collections.abc import Mapping
from dataclasses import field, fields, make_dataclass
from typing import TYPE_CHECKING, Any, get_type_hints

from docstring_parser import DocstringStyle, parse

from ecots.data.expressions import expression_tree
from ecots.errors import EcotsError
from ecots.formulas import formula as formulas
from ecots.models.between_years.model import BetweenYears
from ecots.models.gam.additive import Additive
from ecots.models.gam.spline import Spline
from ecots.models.gam.varying import Varying
from ecots.models.joint.model import Joint
from ecots.models.logistic.model import Logistic
from ecots.models.model import Model
from ecots.models.pooled.model import Pooled
from ecots.models.regression import Regression
from ecots.models.transfer.model import Transfer
from ecots.options import check_choice
from ecots.phrases import listing

# Simplest first.
FAMILIES: dict[str, type[Model[Any]]] = {
    "regression": Regression,
    "additive": Additive,
    "varying": Varying,
    "spline": Spline,
    "transfer": Transfer,
    "logistic": Logistic,
    "joint": Joint,
    "between-years": BetweenYears,
    "pooled": Pooled,
}


def options_of(family: str) -> dict[str, Any]:
    """A family's options, with their defaults."""
    return {option.name: option.default for option in fields(FAMILIES[family]) if option.kw_only}


def _owners(option: str) -> list[str]:
    return [family for family in FAMILIES if option in options_of(family)]


def _help(option: str) -> str:
    """The option's entry in its first owner's docstring, with who takes it and its defaults."""
    owners = _owners(option)
    entries = (
        parse(kind.__doc__ or "", DocstringStyle.NUMPYDOC).params for kind in FAMILIES[owners[0]].mro()
    )
    text = next(entry.description for params in entries for entry in params if entry.arg_name == option)
    defaults = {family: options_of(family)[option] for family in owners}
    usual = defaults[owners[0]]
    others = "".join(f"; {value} for {family}" for family, value in defaults.items() if value != usual)
    who = f"{listing(owners).capitalize()}: " * (len(owners) < len(FAMILIES))
    return " ".join(f"{who}{text}".split()) + f" Default: {usual}{others}." * (usual is not None)


def _every_option() -> type:
    hints = {family: get_type_hints(kind) for family, kind in FAMILIES.items()}
    types = {option: hints[family][option] for family in FAMILIES for option in options_of(family)}
    entries = "".join(f"{option}\n    {_help(option)}\n" for option in types)
    text = f"Every family's options. None keeps the model's default.\n\nParameters\n----------\n{entries}"
    declared = [(option, kind | None, field(default=None)) for option, kind in types.items()]
    namespace = {"__doc__": text, "__module__": __name__}
    return make_dataclass("ModelOptions", declared, namespace=namespace, frozen=True, kw_only=True)


if TYPE_CHECKING:
    ModelOptions = Any
else:
    ModelOptions = _every_option()


def likely_family(formula: str, options: Mapping[str, Any]) -> str:
    """The simplest family that has the formula's kinds of term and takes the options given.

    >>> likely_family("y ~ s(time)", {}), likely_family("y ~ x", {"lags": (0, 2)})
    ('additive', 'transfer')
    """
    parsed = formulas.parse(formula)
    if any(isinstance(node, ast.Compare) for node in ast.walk(expression_tree(parsed.responses[0]))):
        return "logistic"
    kinds = {term.kind for term in parsed.terms}
    simplest = "varying" if "by_month" in kinds else "additive" if kinds & {"s", "cyclic"} else "regression"
    able = (family for family in (simplest, *FAMILIES) if options.keys() <= options_of(family).keys())
    return next(able, simplest)


def model_of(family: str, formula: str, options: Mapping[str, Any]) -> Model[Any]:
    """A model by its family's name. Another family's option is refused."""
    check_choice("model", family, FAMILIES)
    for name in options.keys() - options_of(family).keys():
        flag = name.replace("_", "-")
        raise EcotsError(f"--{flag} is for --model {listing(_owners(name), 'or')}, not {family}.")
    return FAMILIES[family](formula, **options)
