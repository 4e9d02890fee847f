"""Bytes to text, for data files and settings alike."""

from charset_normalizer import CharsetMatch, from_bytes


def decoded(data: bytes) -> CharsetMatch | None:
    """The bytes as UTF-8, UTF-16 or Windows-1252, or None if they are none of those."""
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # Valid UTF-8 is never an accident, though a lone "≤" or "µ" can score better as Windows-1252.
    return min(matches, key=lambda each: each.encoding == "cp1252", default=None)
