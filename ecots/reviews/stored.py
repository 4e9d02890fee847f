"""results.json: everything that a review found. docs/config.md describes every key.

Every stored review must open in every later release. Adding a field, with a default, keeps the format
version; any other change needs a new version, and a step here that brings the older ones up to it.
"""

import json
from dataclasses import dataclass, field, is_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from ecots.errors import EcotsError
from ecots.reports.exports import json_file
from ecots.reports.folder import RESULTS_FILE, REVIEW_FORMAT
from ecots.reviews.loading import explain, refuse_newer
from ecots.trends.answers import Answers, TrendAnswer, judged
from ecots.trends.outlook.answer import OutlookAnswer
from ecots.variables import Better

FORMAT, FORMAT_VERSION = REVIEW_FORMAT, 3
UNNAMED_SITE, REGIONAL = "The site", "regional trend"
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
    has_trends: bool = True
    error: str | None = None
    findings: tuple[str, ...] = ()
    answers: Answers = field(default_factory=Answers)
    outlook: OutlookAnswer | None = None


@dataclass(frozen=True, kw_only=True)
class AssessmentRecord:
    """How the classes of some `variables` give a site's own. The `classes` run from the best to the worst."""

    name: str
    variables: tuple[str, ...]
    overall: str
    classes: tuple[str, ...]
    passing: tuple[str, ...]
    rank_by: str | None


@dataclass(frozen=True, kw_only=True)
class SiteRecord:
    """A site's overall class, which is without the `missing` variables. `verdict` is "" if none can fail."""

    site: str
    label: str
    type: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    class_name: str | None = None
    class_before: str | None = None
    verdict: Literal["", "pass", "fail", "not assessed"] = ""
    missing: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ReviewChange:
    """Something that differs from the previous review. A setting has no site or variable.

    A verdict has a `cause` only if the previous review came from an earlier release.
    """

    kind: str
    site: str = ""
    variable: str = ""
    before: str = ""
    after: str = ""
    cause: str = ""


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
    """A further study at one site or, with no site, of them all."""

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
    """`written_in` is the format that the review was first stored in, which fixes what its figures mean."""

    written_in: int = FORMAT_VERSION
    title: str
    year: int
    previous_year: int | None = None
    findings: tuple[str, ...] = ()
    series: tuple[SeriesRecord, ...]
    assessment: AssessmentRecord | None = None
    sites: tuple[SiteRecord, ...] = ()
    changes: tuple[ReviewChange, ...] = ()
    movements: tuple[Movement, ...] = ()
    drivers: tuple[DriverRecord, ...] = ()
    notes: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    provenance: dict[str, Any]


def results_file(record: ReviewRecord) -> bytes:
    content = _rounded(replace(record, series=())) | {
        "series": [partial(_rounded, each) for each in record.series]
    }
    return json_file({"format": FORMAT, "format_version": FORMAT_VERSION, **content})


def map_file(record: ReviewRecord) -> bytes | None:
    """GeoJSON (RFC 7946): a point for each site that has coordinates, with its verdicts as properties."""
    found = {
        each.site: {"year": record.year, **vars(each), "missing": ", ".join(each.missing)}
        for each in record.sites
        if each.latitude is not None
    }
    for series in (each for each in record.series if each.site in found):
        answers = series.answers
        own = {
            "status": answers.status.mean and answers.status.mean.value,
            "at_most": answers.status.at_most,
            "unit": series.unit,
            "class": answers.status.class_name,
            "trophic_state": answers.status.trophic_state,
        }
        own |= (
            {
                "trend": judged(answers.trend.direction, series.better),
                "this_year": answers.year.baseline.verdict,
            }
            if series.has_trends and not series.error
            else {}
        )
        found[series.site] |= {
            f"{series.variable}_{key}": value for key, value in own.items() if value is not None
        }
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [own.pop("longitude"), own.pop("latitude")]},
            "properties": own,
        }
        for own in found.values()
    ]
    return json_file({"type": "FeatureCollection", "features": _rounded(features)}) if features else None


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.{_DIGITS}g}")
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return _rounded(vars(value)) if is_dataclass(value) else value


def _from_version_1(record: ReviewRecord) -> ReviewRecord:
    """Its `p` and `slope` were the seasonal Kendall test's, which now have keys of their own."""
    is_serial = record.provenance.get("settings", {}).get("significance.serial", True)

    def moved(trend: TrendAnswer) -> TrendAnswer:
        return replace(trend, p_hirsch_slack=trend.p if is_serial else None, sen_slope=trend.slope)

    answers = [
        replace(each.answers, trend=moved(each.answers.trend), recent=moved(each.answers.recent))
        for each in record.series
    ]
    series = tuple(replace(each, answers=new) for each, new in zip(record.series, answers, strict=True))
    return replace(record, series=series, written_in=1)


def load_results(path: Path) -> ReviewRecord:
    """A stored review, from its results.json or the folder that holds it."""
    path = path / RESULTS_FILE if path.is_dir() else path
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
        record = TypeAdapter(ReviewRecord).validate_python(content)
    except ValidationError as error:
        raise EcotsError(f"{path} is damaged at {explain(error)} {remedy}") from None
    return _from_version_1(record) if content.get("format_version") == 1 else record
