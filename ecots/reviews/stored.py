"""results.json: everything that a review found. docs/config.md describes every key.

Every stored review must open in every later release. Adding a field, with a default, keeps the format
version; any other change needs a new version, and a step here that brings the older ones up to it.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from ecots.errors import EcotsError
from ecots.reports.exports import json_file
from ecots.reviews.loading import explain, refuse_newer
from ecots.trends.answers import Answers
from ecots.trends.options import Better

FORMAT, FORMAT_VERSION = "ecots-review", 1
FILE_NAME = "results.json"
# Far more than the data can support, and few enough to hide the last bits, which differ between processors.
_DIGITS = 10


@dataclass(frozen=True, kw_only=True)
class SeriesRecord:
    """One variable at one site. `error` is the reason if it could not be analysed, and otherwise None."""

    site: str
    variable: str
    site_label: str
    label: str
    unit: str
    transform: Literal["log", "none"]
    better: Better
    season: tuple[int, ...]
    error: str | None = None
    findings: tuple[str, ...] = ()
    answers: Answers = field(default_factory=Answers)


@dataclass(frozen=True, kw_only=True)
class Change:
    """Something that differs from the previous review. A setting has no site or variable."""

    kind: str
    site: str = ""
    variable: str = ""
    before: str = ""
    after: str = ""


@dataclass(frozen=True, kw_only=True)
class Movement:
    """A series' main figures in the previous review and in this one."""

    site: str
    variable: str
    new_months: int
    slope_before: float | None
    slope_now: float | None
    status_before: float | None
    status_now: float | None


@dataclass(frozen=True, kw_only=True)
class DriverRecord:
    """A driver comparison or window search at one site."""

    kind: str
    site: str
    response: str
    error: str | None = None
    findings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ReviewRecord:
    title: str
    year: int
    previous_year: int | None = None
    findings: tuple[str, ...] = ()
    series: tuple[SeriesRecord, ...]
    changes: tuple[Change, ...] = ()
    movements: tuple[Movement, ...] = ()
    drivers: tuple[DriverRecord, ...] = ()
    notes: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    provenance: dict[str, Any]


def results_file(record: ReviewRecord) -> bytes:
    return json_file({"format": FORMAT, "format_version": FORMAT_VERSION, **_rounded(asdict(record))})


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value


def load_results(path: Path) -> ReviewRecord:
    """A stored review, from its results.json or the folder that holds it."""
    path = path / FILE_NAME if path.is_dir() else path
    remedy = "Give the folder that an earlier `ecots review` wrote."
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise EcotsError(f"{path} cannot be read: {error.strerror}. {remedy}") from None
    except (ValueError, RecursionError):
        raise EcotsError(f"{path} is damaged, or is not JSON. {remedy}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise EcotsError(f"{path} does not hold the results of a review. {remedy}")
    refuse_newer(path, content.get("format_version"), FORMAT_VERSION)
    try:
        return TypeAdapter(ReviewRecord).validate_python(content)
    except ValidationError as error:
        raise EcotsError(f"{path} is damaged at {explain(error)} {remedy}") from None
