"""Work that is done once: for one object, or for all the models of one record."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from hashlib import sha256
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Owner = TypeVar("Owner")

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Within the block, a `reusable` function is run once for each set of arguments. Nothing outlasts it."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def reusable(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Mark a pure function of numbers, arrays and dataclasses of them. Callers must not change its value.

    >>> doubled = reusable(lambda x: 2 * x)
    >>> with reusing():
    ...     doubled(np.ones(3)) is doubled(np.ones(3))
    True
    """

    @wraps(function)
    def once(*arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        if (kept := _kept.get()) is None:
            return function(*arguments, **options)
        key = function, *map(_contents, arguments), *((name, _contents(v)) for name, v in options.items())
        if key not in kept:
            kept[key] = function(*arguments, **options)
        return kept[key]  # type: ignore[no-any-return]

    return once


def remembered(
    method: Callable[Concatenate[Owner, Arguments], Value],
) -> Callable[Concatenate[Owner, Arguments], Value]:
    """As `cached_property`, for a method that takes arguments. Its values stay with their object."""

    @wraps(method)
    def once(owner: Owner, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        kept: dict[Hashable, Value] = vars(owner).setdefault(f"_{method.__name__}_values", {})
        if (key := (*arguments, *options.items())) not in kept:
            kept[key] = method(owner, *arguments, **options)
        return kept[key]

    return once


def _contents(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, sha256(value.tobytes()).digest()
    if fields := getattr(value, "__dataclass_fields__", None):
        return type(value), *(_contents(getattr(value, name)) for name in fields)
    return value
