"""Carlson's trophic state index from chlorophyll, total phosphorus or Secchi depth."""

import math
import re
from typing import Literal

Indicator = Literal["chlorophyll", "phosphorus", "secchi"]

# index = intercept + slope * ln(value), with concentrations in µg/l and depth in metres.
_EQUATIONS = {"chlorophyll": (30.6, 9.81), "phosphorus": (4.15, 14.42), "secchi": (60.0, -14.41)}
_CONCENTRATIONS = {"ug/l": 1.0, "mg/m3": 1.0, "ppb": 1.0, "mg/l": 1e3, "g/m3": 1e3, "ppm": 1e3}
_DEPTHS = {"m": 1.0, "cm": 0.01, "ft": 0.3048, "in": 0.0254}
_NAMES: dict[Indicator, str] = {
    "chlorophyll": r"chl(or(ophyll)?)?a?",
    "phosphorus": r"tp|tot(al)?p(hosphorus)?|phosphorustotal(asp)?",
    "secchi": r"secchi(dis[ck])?(depth)?|depthsecchidiskdepth",
}
_STATES = ((40, "oligotrophic"), (50, "mesotrophic"), (70, "eutrophic"))


def indicator_named(name: str) -> Indicator | None:
    """Say which of Carlson's three measurements a variable's name or label stands for."""
    letters = re.sub(r"[^a-z0-9]", "", name.lower())
    return next((kind for kind, names in _NAMES.items() if re.fullmatch(names, letters)), None)


def unit_factor(indicator: Indicator, unit: str) -> float | None:
    """Return what turns this unit into the one that the index needs, or None if unknown."""
    plain = re.sub(r"\s", "", unit.casefold()).replace("μ", "u").replace("³", "3")
    if indicator == "secchi":
        return _DEPTHS.get(plain)
    return _CONCENTRATIONS.get(re.sub(r"p(?=/)|asp$", "", plain))


def trophic_index(indicator: Indicator, value: float) -> float:
    """Return the index for a concentration in µg/l or a Secchi depth in metres.

    >>> round(trophic_index("secchi", 2.0)), round(trophic_index("phosphorus", 24.0))
    (50, 50)
    """
    intercept, slope = _EQUATIONS[indicator]
    return intercept + slope * math.log(value)


def trophic_state(index: float) -> str:
    """Name the customary band in which an index lies."""
    return next((name for limit, name in _STATES if index < limit), "hypereutrophic")
