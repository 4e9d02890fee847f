"""Column names as a reader would say them. They are for display, and never steer an analysis."""

import re

_VARIABLES = {
    "chlorophyll": "chl chla chlorophylla",
    "total phosphorus": "tp totp totalp",
    "soluble reactive phosphorus": "srp",
    "dissolved phosphorus": "tdp",
    "phosphate": "po4 po4p po4f",
    "total nitrogen": "tn totn totaln",
    "nitrate": "no3 no3n",
    "ammonium": "nh4 nh4n nh4f",
    "silica": "sio2",
    "dissolved oxygen": "do dox",
    "dissolved organic carbon": "doc",
    "suspended solids": "tss spm",
    "Secchi depth": "secchi",
    "temperature": "temp",
    "water temperature": "wtemp watertemp",
    "air temperature": "airtemp",
    "rainfall": "rain",
    "precipitation": "precip prcp",
    "salinity": "sal",
    "Daphnia": "daphnia",
    "pH": "ph",
}
_LABELS = {name: label for label, names in _VARIABLES.items() for name in names.split()}


def label(name: str) -> str:
    """A variable's name for the middle of a sentence. One that is no usual abbreviation stays as it is.

    >>> label("Chl_a"), label("air_temp"), label("Cyclops")
    ('chlorophyll', 'air temperature', 'Cyclops')
    """
    return _LABELS.get(re.sub(r"[\s_.-]", "", name).casefold(), name)


def capitalised(text: str) -> str:
    """The text for the start of a sentence.

    >>> capitalised("total P"), capitalised("pH")
    ('Total P', 'pH')
    """
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def titled(place: str, question: str) -> str:
    """
    >>> titled("Loch Leven", "what drives chlorophyll?"), titled("", "what drives chlorophyll?")
    ('Loch Leven: what drives chlorophyll?', 'What drives chlorophyll?')
    """
    return f"{place}: {question}" if place else capitalised(question)


def axis_label(name: str, unit: str = "", *, log: bool = False) -> str:
    """
    >>> axis_label("tp", "µg/l", log=True)
    'Total phosphorus (µg/l, log scale)'
    """
    scale = ", ".join(filter(None, [unit, "log scale" * log]))
    return capitalised(label(name)) + f" ({scale})" * bool(scale)
