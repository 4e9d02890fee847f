"""Text for the XML inside Word and Excel files."""

import re

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: str) -> str:
    """The text with a space for each character that XML cannot hold.

    >>> xml_safe("North\\x0bBasin")
    'North Basin'
    """
    return _FORBIDDEN.sub(" ", text)
