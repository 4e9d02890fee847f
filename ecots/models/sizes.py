"""Slopes in the units that people speak in, such as "% per doubling"."""

import ast
import math
from dataclasses import dataclass

from ecots.data.expressions import called, expression_tree, split_lag, text_of
from ecots.errors import EcotsError
from ecots.phrases import number

_BASES = {"log": math.e, "log10": 10.0, "log2": 2.0}


def without_log(expression: str) -> tuple[str, float | None]:
    """What stands inside an outer logarithm, and its base; or the expression itself and None."""
    try:
        node = expression_tree(split_lag(expression)[0])
    except EcotsError:  # an interaction is a label, not an expression
        return expression, None
    if isinstance(node, ast.Call) and (name := called(node)) in _BASES:
        return text_of(node.args[0]).strip("`"), _BASES[str(name)]
    return text_of(node).strip("`"), None


@dataclass(frozen=True)
class NaturalScale:
    """Turns a slope of `response` on `driver` into a percentage or a change in the response's unit.

    >>> NaturalScale("log(chl)", "log(srp)").phrase(0.5, 0.2, 0.8)
    '+41% per doubling (95% interval +15% to +74%)'
    >>> NaturalScale("secchi", "temp", "m", "°C").phrase(-0.1)
    '-0.10 m per °C'
    """

    response: str
    driver: str
    response_unit: str = ""
    driver_unit: str = ""

    def size(self, slope: float) -> float:
        driver_base, response_base = without_log(self.driver)[1], without_log(self.response)[1]
        change = slope * (math.log(2, driver_base) if driver_base else 1)
        return 100 * math.expm1(min(change * math.log(response_base), 700)) if response_base else change

    @property
    def per(self) -> str:
        return "per doubling" if without_log(self.driver)[1] else f"per {self.driver_unit or 'unit'}"

    @property
    def suffix(self) -> str:
        return "%" if without_log(self.response)[1] else f" {self.response_unit}".rstrip()

    def signed(self, slope: float) -> str:
        return f"{'+' if slope > 0 else ''}{number(self.size(slope), 2)}{self.suffix}"

    def phrase(self, slope: float, lower: float | None = None, upper: float | None = None) -> str:
        text = f"{self.signed(slope)} {self.per}"
        if lower is None or upper is None:
            return text
        return f"{text} (95% interval {self.signed(lower)} to {self.signed(upper)})"
