"""Carlson's trophic state index from chlorophyll, total phosphorus or Secchi depth."""

import math
import re
from typing import Literal

from ecots.reading.units import parse_unit

Indicator = Literal["chlorophyll", "phosphorus", "secchi"]

# index = intercept + slope * ln(value), with concentrations in µg/l and depth in metres.
_EQUATIONS = {"chlorophyll": (30.6, 9.81), "phosphorus": (4.15, 14.42), "secchi": (60.0, -14.41)}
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
    given, needed = parse_unit(unit), parse_unit("m" if indicator == "secchi" else "µg/l")
    return given.size / needed.size if given.family.removesuffix(" as P") == needed.family else None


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
