"""Lags in words, the same for every family."""

from collections.abc import Sequence

from ecots.phrases import listing


def lag_lengths(lags: Sequence[int], step: str) -> str:
    """
    >>> lag_lengths([1], "month"), lag_lengths([0, 2], "week"), lag_lengths([0, 1, 2], "day")
    ('1 month', '0 and 2 weeks', '0-2 days')
    """
    if len(lags) > 2 and lags[-1] - lags[0] == len(lags) - 1:
        return f"{lags[0]}-{lags[-1]} {step}s"
    return f"{listing(lags)} {step}{'s' * (list(lags) != [1])}"


def lag_label(lags: Sequence[int], step: str) -> str:
    """The `lag` of a row of `drivers()`.

    >>> lag_label([0], "month"), lag_label([2], "month")
    ('same month', '2 months')
    """
    return f"same {step}" if list(lags) == [0] else lag_lengths(lags, step)
