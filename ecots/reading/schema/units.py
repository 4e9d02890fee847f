"""Spellings and simple multiples of units."""

import re
from dataclasses import dataclass
from functools import lru_cache

# Each line: the usual spelling, its family, its size within the family, and other spellings.
_TABLE: tuple[tuple[str, str, float, str], ...] = (
    ("g/l", "concentration", 1e3, "kg/m3, gram/litre"),
    ("mg/l", "concentration", 1, "g/m3, milligram/litre"),
    ("µg/l", "concentration", 1e-3, "mg/m3, microgram/litre, mcg/l, ng/ml"),
    ("ng/l", "concentration", 1e-6, "ug/m3, nanogram/litre"),
    ("mmol/l", "amount", 1, "mol/m3, millimole/litre"),
    ("µmol/l", "amount", 1e-3, "mmol/m3, micromole/litre"),
    ("meq/l", "charge", 1, "milliequivalent/litre"),
    ("µeq/l", "charge", 1e-3, "microequivalent/litre"),
    ("mg/kg", "content", 1, "ug/g, milligram/kilogram"),
    ("µg/kg", "content", 1e-3, "ng/g, microgram/kilogram"),
    ("µS/cm", "conductivity", 1, "umho/cm, umhos/cm, umho, microsiemens/centimetre"),
    ("mS/m", "conductivity", 10, "millisiemens/metre"),
    ("mS/cm", "conductivity", 1e3, "mmho/cm, ds/m, millisiemens/centimetre"),
    ("m", "length", 1, "metre, metres"),
    ("cm", "length", 1e-2, "centimetre, centimetres"),
    ("mm", "length", 1e-3, "millimetre, millimetres"),
    ("ft", "length", 0.3048, "feet, foot"),
    ("in", "length", 0.0254, "inch, inches"),
    ("m3/s", "flow", 1, "m3/sec, cumecs, cubicmetre/second"),
    ("l/s", "flow", 1e-3, "l/sec, litre/second"),
    ("ft3/s", "flow", 0.3048**3, "cfs, ft3/sec"),
    ("per litre", "count", 1, "/l, ind/l, ind./l, no/l, no./l, #/l, n/l, number/litre"),
    ("per ml", "count", 1e3, "/ml, ind/ml, no/ml, #/ml"),
    ("per m3", "count", 1e-3, "/m3, ind/m3, no/m3, #/m3"),
    ("cells/l", "cells", 1, ""),
    ("cells/ml", "cells", 1e3, ""),
    ("°C", "°C", 1, "degc, deg.c, celsius, cel, degreescelsius, degreesc, oc, ℃"),
    ("°F", "°F", 1, "degf, fahrenheit"),
    ("%", "%", 1, "percent, percentage, pct"),
    ("pH units", "pH", 1, "phunit, stdunits, standardunits, su, s.u."),
    ("NTU", "NTU", 1, "nephelometricturbidityunits"),
    ("days", "days", 1, "day"),
    ("hours", "hours", 1, "hrs, h"),
    *((name, name, 1, "") for name in ("FNU", "PSU", "ppt", "ppm", "ppb", "hPa", "mV", "m/s", "W/m2", "kg")),
)
_BASIS = r"N|P|C|S|Si|O2|NO3|NO2|NH3|NH4|PO4|SO4|SiO2|CaCO3|HCO3|Pt"
_BASIS_INSIDE = re.compile(rf"(.*?(?:g|mol))[ {{-]?({_BASIS})[ }}]?([/ ].*)", re.IGNORECASE)
_BASIS_AFTER = re.compile(rf"(.*?/\w+?)(?: ?as ?|[ -])({_BASIS})", re.IGNORECASE)
_BASES = {basis.lower(): basis for basis in _BASIS.split("|")}


@dataclass(frozen=True)
class Unit:
    """Units of one family differ only by the ratio of their sizes."""

    name: str
    family: str
    size: float = 1
    known: bool = True


def _spelling(text: str) -> str:
    text = text.casefold().translate(str.maketrans("μ³²⁻¹º−", "u32-1°-"))
    text = re.sub(r"(?:^| )per ", "/", text).replace("liter", "litre").replace("meter", "metre")
    text = re.sub(
        r"[ .·](l|m|cm|s|kg|ml)\^?-([123])$", lambda power: f"/{power[1]}{power[2].strip('1')}", text
    )
    return text.replace("grams", "gram").replace(" ", "").replace("^", "").replace("/dm3", "/l")


_UNITS = {
    _spelling(spelling): Unit(name, family, size)
    for name, family, size, others in _TABLE
    for spelling in (name, *filter(None, others.split(", ")))
}


@lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit:
    """A unit under its usual spelling. "as N" and the like make a family of their own.

    >>> parse_unit("ug P/L").name, parse_unit("MILLIGRAM PER LITRE").name
    ('µg/l as P', 'mg/l')
    """
    if len(text) > 100:
        return Unit(text, text, known=False)
    plain, basis = text, ""
    if inside := _BASIS_INSIDE.fullmatch(text):
        plain, basis = inside[1] + inside[3], f" as {_BASES[inside[2].casefold()]}"
    elif after := _BASIS_AFTER.fullmatch(text):
        plain, basis = after[1], f" as {_BASES[after[2].casefold()]}"
    if unit := _UNITS.get(_spelling(plain)):
        return Unit(unit.name + basis, unit.family + basis, unit.size)
    return Unit(text, _spelling(text), known=False)


def looks_like_unit(text: str) -> bool:
    return parse_unit(text).known or bool(
        re.fullmatch(r"\w{1,5} ?/ ?\d* ?[a-zA-Z]{1,3}\d?|[%‰°].{0,5}", text)
    )
