"""The reading flags that every command shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from ecots.reading.options import ReadOptions

if TYPE_CHECKING:
    from ecots.reading.samples import Samples

Reading = Annotated[
    ReadOptions,
    Parameter(
        name="*",
        group=Group("Reading the samples", sort_key=99),
        consume_multiple=True,
        negative_iterable=(),
        show_default=False,
    ),
]


def load(paths: Path | Sequence[Path], reading: ReadOptions) -> Samples:
    """Read the files named on the command line."""
    from ecots.reading.reader import read

    return read(paths, **asdict(reading))


def changed_options(reading: ReadOptions) -> dict[str, Any]:
    """The options that differ from the defaults, for a report's provenance."""
    defaults = asdict(ReadOptions())
    return {name: value for name, value in asdict(reading).items() if value != defaults[name]}
