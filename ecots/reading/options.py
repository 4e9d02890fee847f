"""The reading options, shared by `ecots.read`, every command and review files."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args

from ecots.errors import EcotsError, suggest
from ecots.options import check_choice, check_flag, check_whole

DateOrder = Literal["day-first", "month-first", "year-first"]
MEANINGS = ("<", ">", "ok", "estimated", "rejected")
# The options that give something for each of several names, with an example.
DECLARATIONS = {"flags": "3=<", "zero_limits": "tp=0.005", "units": "tp=mg/l"}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Most files need none of these.

    Parameters
    ----------
    site
        Keep only this site.
    depth
        Keep only samples between these two depths, in metres, ends included.
    layer
        Keep only this layer, as the file names it.
    recensor
        Where a detection limit changes over the record, apply the highest usual limit throughout.
    rename
        Variables to rename, each as "new=old". With "new=first|second|third", each sample takes
        the first of those columns that has a value.
    keep
        Keep only these variables, named as they are after renaming.
    site_name
        Treat all rows as one site with this name, so that sampling points are averaged.
    date_order
        The order of dates such as 03/04/1998, where the file does not settle it.
    decimal
        The decimal mark, where the file does not settle it.
    missing
        More codes that mean "no result".
    flags
        What codes beside the results mean, each as "code=meaning" or "column:code=meaning". The
        meanings are <, >, ok, estimated and rejected.
    zero_limits
        The detection limit of a variable whose non-detects are written as 0, or with no limit, as
        "variable=limit".
    units
        The unit of a variable, as "variable=unit". Results in other multiples of it are converted.
    ignore
        Columns to pass over. Rows that differ only in them are averaged as repeats.
    all_dates
        Keep a date that lies decades from all the others, rather than take it for a mistyped year.
    sheet
        The name of the workbook sheet that holds the data, or "*" for all that do.
    header_row
        The row that holds the column names, counting from 1.
    separator
        The character between fields, or "tab" or "space".
    encoding
        The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    date_column
        The column of sampling dates.
    site_column
        The column of site names or codes.
    depth_column
        The column of sampling depths.
    layer_column
        The column of layer names, such as surface and bottom.
    variable_column
        In a long file, the column that says what was measured.
    value_column
        In a long file, the column of results.
    unit_column
        In a long file, the column of units.
    qualifier_column
        The column that holds "<", ">" or words such as "Not detected".
    limit_column
        The column of detection limits.
    """

    site: str | None = None
    depth: tuple[float, float] | None = None
    layer: str | None = None
    recensor: bool = True
    rename: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    site_name: str | None = None
    date_order: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    zero_limits: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    all_dates: bool = False
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    date_column: str | None = None
    site_column: str | None = None
    depth_column: str | None = None
    layer_column: str | None = None
    variable_column: str | None = None
    value_column: str | None = None
    unit_column: str | None = None
    qualifier_column: str | None = None
    limit_column: str | None = None

    def __post_init__(self) -> None:
        if self.depth is not None:
            ends = self.depth if isinstance(self.depth, tuple | list) else ()
            if len(ends) != 2 or not all(isinstance(end, Real) for end in ends) or not ends[0] <= ends[1]:
                raise EcotsError(f"depth takes two depths in metres, the smaller first, not {self.depth!r}.")
        check_flag("recensor", self.recensor)
        check_flag("all_dates", self.all_dates)
        if self.date_order is not None:
            check_choice("date_order", self.date_order, get_args(DateOrder))
        if self.decimal not in (None, ".", ","):
            raise EcotsError(f'decimal must be "." or ",", not {self.decimal!r}.')
        if self.header_row is not None:
            check_whole("header_row", self.header_row, 1)
        mark = self.separator
        if mark not in (None, "tab", "\\t", "space") and mark not in set(",;\t| :~^!@"):
            raise EcotsError(f'separator must be "tab", "space" or one of , ; | : ~ ^ ! @, not {mark!r}.')
        for rule in self.rename:
            new, _, old = rule.partition("=")
            if not new.strip() or not old.strip():
                raise EcotsError(f'rename: write "{rule}" as "new=old", or "new=first|second".')
        for option, example in DECLARATIONS.items():
            for rule in getattr(self, option):
                if not all(map(str.strip, rule.rpartition("="))):
                    raise EcotsError(f'{option}: write "{rule}" in the form "{example}".')
        for code, meaning in self.declared("flags").items():
            check_choice(f'flags: the meaning of "{code}"', meaning, MEANINGS)
        for name, limit in self.declared("zero_limits").items():
            if not re.fullmatch(r"\d*\.?\d+(?:[eE]-?\d\d?)?", limit) or not float(limit):
                raise EcotsError(
                    f'zero_limits: the limit of "{name}" must be a positive number, not {limit}.'
                )

    @classmethod
    def of(cls, **options: Any) -> ReadOptions:
        """Options as Python callers write them: a mapping for pairs, one item for a list of one."""
        types = {field.name: str(field.type) for field in fields(cls)}
        for name, value in options.items():
            if name not in types:
                raise EcotsError(f'"{name}" is not a reading option. {suggest(name, types)}')
            if name == "rename" and isinstance(value, Mapping):
                value = [f"{new}={'|'.join(_texts(old))}" for new, old in value.items()]
            elif name in DECLARATIONS and isinstance(value, Mapping):
                value = [f"{each}={'ok' if said == '=' else said}" for each, said in value.items()]
            if types[name] == "tuple[str, ...]":
                options[name] = _texts(value)
            elif types[name] == "str | None" and value is not None:
                options[name] = str(value)
        return cls(**options)

    @property
    def renamings(self) -> dict[str, list[str]]:
        """For each new name, the old names in order of preference."""
        rules = (rule.partition("=") for rule in self.rename)
        return {new.strip(): [name.strip() for name in old.split("|")] for new, _, old in rules}

    def declared(self, option: str) -> dict[str, str]:
        """One of the `DECLARATIONS` as a mapping."""
        rules = (rule.rpartition("=") for rule in getattr(self, option))
        return {name.strip(): said.strip() for name, _, said in rules}

    @property
    def named_columns(self) -> dict[str, str]:
        """The column named for each role."""
        roles = [field.name for field in fields(self) if field.name.endswith("_column")]
        return {role.removesuffix("_column"): name for role in roles if (name := getattr(self, role))}


def _texts(items: Any) -> tuple[str, ...]:
    if items is None:
        return ()
    return tuple(map(str, items)) if isinstance(items, list | tuple | set) else (str(items),)
