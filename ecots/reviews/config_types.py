"""What the tables of review.toml are made of: checked values, and a table that knows its keys."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from itertools import pairwise
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from ecots.errors import EcotsError, suggest
from ecots.options import checked_season


def _rising(pair: tuple[int, int]) -> tuple[int, int]:
    if pair[0] > pair[1]:
        raise ValueError(f"it runs backwards: write [{pair[1]}, {pair[0]}].")
    return pair


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


@contextmanager
def as_value_error() -> Iterator[None]:
    """Around one of the library's own checks, so that pydantic can say where it failed."""
    try:
        yield
    except (EcotsError, TypeError) as error:
        raise ValueError(str(error)) from None


def checked(check: Any) -> AfterValidator:
    def validate(value: Any) -> Any:
        with as_value_error():
            check(value)
        return value

    return AfterValidator(validate)


def _ascending(limits: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(limits)):
        raise ValueError("list the limits from the lowest to the highest, and the classes in the same order.")
    return limits


Whole = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1, le=10_000)]
Year = Annotated[int, Field(strict=True, ge=1000, le=9999)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Share = Annotated[Number, Field(ge=0, le=1)]
Years = Annotated[tuple[Year, Year], AfterValidator(_rising)]
Lags = Annotated[tuple[Whole, Whole], AfterValidator(_rising)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Limits = Annotated[tuple[Number, ...], AfterValidator(_ascending)]
Season = Annotated[tuple[Whole, ...], checked(checked_season)]
When = Annotated[str, BeforeValidator(lambda when: str(when) if isinstance(when, date) else when)]


class Settings(BaseModel):
    """A table that refuses a key it does not know, and offers the nearest."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def _keys(cls) -> list[str]:
        return list(cls.model_fields)

    @classmethod
    def _arranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls._keys():
                raise ValueError(f'"{key}" is not a known key. {suggest(key, cls._keys())}')
        return cls._arranged(given)
