"""The root of every error caused by input."""

from collections.abc import Iterable
from difflib import get_close_matches

from ecots.phrases import listing


class EcotsError(Exception):
    """Bad input. The message names the place and the remedy."""


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists them.

    >>> suggest("tmep", ["chl", "temp"])
    'Did you mean "temp"?'
    """
    by_lower_case = {str(candidate).lower(): str(candidate) for candidate in known}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        return f'Did you mean "{by_lower_case[nearest[0]]}"?'
    return f"Choose from {listing(by_lower_case.values(), 'or')}."
