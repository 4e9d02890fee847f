"""Slopes in the units that people speak in, such as "% per doubling"."""

import ast
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ecots.data.expressions import called, expression_tree, season_in, split_lag, text_of
from ecots.errors import EcotsError
from ecots.numerics.arrays import Floats
from ecots.results.chart import Axis
from ecots.results.labels import label
from ecots.wording.effect import Effect
from ecots.wording.finding import Finding, Kind, capitalised
from ecots.wording.links import Cause
from ecots.wording.numbers import exact
from ecots.wording.seasons import in_season

_BASES = {"log": math.e, "log10": 10.0, "log2": 2.0}
# A logged driver whose usual values lie within this many percent of each other is far from ever doubling.
_NARROW = 25


@lru_cache(maxsize=1024)
def without_log(expression: str) -> tuple[str, float | None]:
    """What stands inside an outer logarithm, and its base; or the expression itself and None."""
    try:
        node = expression_tree(split_lag(expression)[0])
    except EcotsError:  # an interaction is a label, not an expression
        return expression, None
    base = None
    while isinstance(node, ast.Call) and (called(node) == "season" or (called(node) in _BASES and not base)):
        node, base = node.args[0], _BASES.get(str(called(node)), base)
    return text_of(node).strip("`"), base


def plain_name(expression: str) -> str:
    """
    >>> plain_name("log(chl)"), plain_name("lag(log10(tp), 2)")
    ('chlorophyll', 'total phosphorus')
    """
    inner = without_log(expression)[0]
    root = re.fullmatch(r"sqrt\((\w+|`[^`]+`)\)", inner)
    name = f"the square root of {label(root[1].strip('`'))}" if root else label(inner)
    return in_season(name, season_in(expression))


def with_plain_drivers(table: pd.DataFrame) -> pd.DataFrame:
    """For a page, where the table's figures are not on the scale of the formula."""
    return table.assign(driver=[capitalised(plain_name(driver)) for driver in table["driver"]])


def keeps_unit(expression: str) -> bool:
    """Whether a change in it is in its variable's unit, as one in a root or a multiple is not.

    >>> [keeps_unit(text) for text in ("lag(temp, 1)", "I(temp - 10)", "sqrt(chl)", "I(chl / 1000)")]
    [True, True, False, False]
    """
    try:
        nodes = list(ast.walk(expression_tree(expression)))
    except EcotsError:  # a label
        return True
    calls = {called(node) for node in nodes if isinstance(node, ast.Call)}
    return calls <= {"I", "lag", "season"} and not any(
        isinstance(n, ast.Mult | ast.Div | ast.Pow) for n in nodes
    )


@dataclass(frozen=True)
class NaturalScale:
    """Turns a slope of `response` on `driver` into the effect of doubling a logged driver, or adding `step`.

    A logged driver that barely varies is raised by a smaller `percent` instead, which is chosen just once.

    >>> str(NaturalScale("log(chl)", "log(srp)").effect(0.5))
    '+41%'
    >>> scale = NaturalScale("secchi", "temp", "m", "°C", step=10)
    >>> f"{scale.effect(-0.01)} {scale.per}", scale.axis.label
    ('-0.10 m per 10 °C', 'Change (m) per 10 °C')
    >>> str(NaturalScale("sqrt(chl)", "temp", "µg/l", "°C").effect(0.1))
    '+0.10'
    """

    response: str
    driver: str
    response_unit: str = ""
    driver_unit: str = ""
    step: float = 1.0
    percent: float | None = None

    def __post_init__(self) -> None:
        for side in "response", "driver":
            if not keeps_unit(getattr(self, side)):
                object.__setattr__(self, f"{side}_unit", "")

    @property
    def driver_base(self) -> float | None:
        """That of the driver's logarithm, if it has one."""
        return without_log(self.driver)[1]

    def stepped(self, values: Floats) -> "NaturalScale":
        """With a power of ten, of units or of percent, that is an ordinary change among these values."""
        if self.percent or not np.isfinite(values).any():
            return self
        spread = float(np.ptp(np.nanquantile(values, [0.1, 0.9])))
        if self.driver_base:
            apart = 100 * math.expm1(min(spread * math.log(self.driver_base), 1))
            return replace(self, percent=_power_of_ten(apart) if 0 < apart < _NARROW else 100.0)
        return replace(self, step=1.0 if spread in (0, 1) else _power_of_ten(spread / 2))

    @property
    def _is_doubled(self) -> bool:
        return bool(self.driver_base) and self.percent in (None, 100)

    @property
    def rise(self) -> float:
        """The `percent` or the `step`, on the scale of the formula."""
        return math.log(1 + (self.percent or 100) / 100, self.driver_base) if self.driver_base else self.step

    def effect(self, estimate: float, lower: float = math.nan, upper: float = math.nan) -> Effect:
        base = without_log(self.response)[1]
        factor = self.rise * math.log(base or math.e)
        return Effect(factor * estimate, factor * lower, factor * upper, bool(base), self.response_unit)

    def finding(self, kind: Kind, *slopes: float, **details: Any) -> Finding:
        """A finding about the driver, with the facts `effect`, `response`, `cause` and `per`.

        `again` is the cause for a sentence that has named the driver already.
        """
        name = plain_name(self.driver)
        kind_of_rise = Cause.PERCENT if self.driver_base else Cause.RISE
        rise = kind_of_rise(name, step=self.step, unit=self.driver_unit, percent=self.percent)
        facts: dict[str, Any] = {
            "response": plain_name(self.response),
            "cause": Cause.DOUBLING(name) if self._is_doubled else rise,
            "again": Cause.DOUBLING_IT(name) if self._is_doubled else rise,
            "per": self.per,
        }
        return kind(name, self.effect(*slopes), **facts | details)

    def sizes(self, slopes: Iterable[float]) -> list[float]:
        """The effects as numbers in `unit`."""
        return [self.effect(slope).figures[0] for slope in slopes]

    @property
    def unit(self) -> str:
        return "%" if without_log(self.response)[1] else self.response_unit

    @property
    def per(self) -> str:
        if self.driver_base:
            return "per doubling" if self._is_doubled else f"per {exact(self.percent or 100)}% rise"
        unit = "" if self.driver_unit.startswith("per ") else self.driver_unit
        return f"per {unit or 'unit'}" if self.step == 1 else f"per {exact(self.step)} {unit or 'units'}"

    @property
    def axis(self) -> Axis:
        return Axis(f"{with_unit('Change', self.unit)} {self.per}")


def _power_of_ten(value: float) -> float:
    return float(10.0 ** math.floor(math.log10(value)))


def with_unit(heading: str, unit: str) -> str:
    return f"{heading} ({unit})" if unit else heading
