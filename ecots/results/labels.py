"""Column names as a reader would say them. They are for display, and never steer an analysis."""

import re

_VARIABLES = {
    "chlorophyll": "chl chla chlorophylla chloroph",
    "total phosphorus": "tp totp totalp pges",
    "soluble reactive phosphorus": "srp",
    "dissolved phosphorus": "tdp",
    "phosphate": "po4 po4p po4f opo4p",
    "total nitrogen": "tn totn totaln nges",
    "nitrate": "no3 no3n",
    "ammonium": "nh4 nh4n nh4f nhx",
    "oxidised nitrogen": "nox no23 no23f",
    "silica": "sio2",
    "dissolved oxygen": "do dox",
    "dissolved organic carbon": "doc",
    "suspended solids": "tss spm",
    "Secchi depth": "secchi sichttiefe",
    "temperature": "temp",
    "water temperature": "wtemp watertemp wassertemp(vorort)",
    "air temperature": "airtemp",
    "rainfall": "rain",
    "precipitation": "precip prcp",
    "salinity": "sal",
    "Daphnia": "daphnia",
    "pH": "ph",
}
_LABELS = {name: label for label, names in _VARIABLES.items() for name in names.split()}
_COMMON_NOUNS = {word for label in _VARIABLES for word in label.split()} | {
    "conductivity",
    "turbidity",
    "flow",
}
_MEANINGS = {
    "chlorophyll": "Chlorophyll measures algae.",
    "phosph(orus|ate)|nitr(ogen|ate)|ammonium": "Phosphorus and nitrogen are the nutrients that feed algae.",
    "secchi": "Secchi depth measures how clear the water is.",
    "daphnia": "Daphnia are water fleas, which eat algae.",
    "hypoxic": "Hypoxic water has too little oxygen for most animals.",
    "geometric mean": "A geometric mean is an average that a few high values do not dominate.",
}


def glossary(text: str) -> str:
    """What a reader outside the field needs to follow this text.

    >>> glossary("Secchi depth has worsened.")
    'Secchi depth measures how clear the water is.'
    """
    return " ".join(meaning for word, meaning in _MEANINGS.items() if re.search(word, text, re.IGNORECASE))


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


def uncapitalised(text: str) -> str:
    """A user's label for the middle of a sentence. It keeps its capital unless it names a usual variable.

    >>> uncapitalised("Winter nitrate"), uncapitalised("Secchi depth"), uncapitalised("Bosmina")
    ('winter nitrate', 'Secchi depth', 'Bosmina')
    """
    words = re.findall(r"\w+", text.casefold())
    is_common = _COMMON_NOUNS & set(words) and text[1:2].islower() and words[0] not in ("secchi", "daphnia")
    return text[:1].lower() + text[1:] if is_common else text


def titled(place: str, question: str) -> str:
    """
    >>> titled("Loch Leven", "what drives chlorophyll?"), titled("", "what drives chlorophyll?")
    ('Loch Leven: what drives chlorophyll?', 'What drives chlorophyll?')
    """
    return f"{place}: {question}" if place else capitalised(question)


def agreeing(name: str, word: str) -> str:
    """A verb or "it", to go with a label.

    >>> agreeing("suspended solids", "leads"), agreeing("total phosphorus", "is")
    ('lead', 'is')
    """
    return {"is": "are", "it": "them"}.get(word, word.removesuffix("s")) if name.endswith("solids") else word


def axis_label(name: str, unit: str = "", *, log: bool = False) -> str:
    """
    >>> axis_label("tp", "µg/l", log=True)
    'Total phosphorus (µg/l, log scale)'
    """
    scale = ", ".join(filter(None, [unit, "log scale" * log]))
    return capitalised(label(name)) + f" ({scale})" * bool(scale)
