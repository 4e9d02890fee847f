"""What differs from the previous review."""

from collections.abc import Iterator, Mapping
from typing import Any

from ecots.phrases import listing
from ecots.reviews.stored import Change, ReviewRecord, SeriesRecord

CLASS, TREND, RECENT = "class", "trend", "recent trend"
REVISED, NEW, GONE, FAILURE, SETTING = (
    "earlier data revised",
    "new series",
    "series dropped",
    "failure",
    "setting",
)
_ORDER = (CLASS, TREND, RECENT, REVISED, FAILURE, NEW, GONE, SETTING)


def changes_since(previous: ReviewRecord, current: ReviewRecord) -> tuple[Change, ...]:
    """Verdicts that moved, and the things other than a new year of data that could have moved them."""
    earlier = {(series.site, series.variable): series for series in previous.series}
    changes = []
    for series in current.series:
        before = earlier.pop((series.site, series.variable), None)
        found = _differences(before, series, previous.year) if before else iter([(NEW, "", "")])
        changes += [
            Change(kind=kind, site=series.site, variable=series.variable, before=old, after=new)
            for kind, old, new in found
        ]
    changes += [Change(kind=GONE, site=site, variable=variable) for site, variable in earlier]
    changes += _settings(previous.provenance.get("settings", {}), current.provenance["settings"])
    return tuple(sorted(changes, key=lambda change: _ORDER.index(change.kind)))


def _differences(before: SeriesRecord, after: SeriesRecord, last_year: int) -> Iterator[tuple[str, str, str]]:
    if before.error or after.error:
        if bool(before.error) != bool(after.error):
            yield (FAILURE, "failed", "analysed") if before.error else (FAILURE, "analysed", "failed")
        return
    old, new = before.answers, after.answers
    verdicts = [
        (CLASS, old.status.class_name or "no class", new.status.class_name or "no class"),
        (TREND, old.trend.direction, new.trend.direction),
        (RECENT, old.recent.direction, new.recent.direction),
    ]
    yield from (verdict for verdict in verdicts if verdict[1] != verdict[2])
    was = {year.year: year.digest for year in old.record}
    now = {year.year: year.digest for year in new.record if year.year <= last_year}
    if revised := sorted(year for year in was.keys() | now.keys() if was.get(year) != now.get(year)):
        yield REVISED, "", listing(revised, most=6)


def _settings(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    def described(key: str, settings: Mapping[str, Any]) -> str:
        return f"{key} = {settings[key]}" if key in settings else ""

    keys = sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
    return [Change(kind=SETTING, before=described(key, before), after=described(key, after)) for key in keys]
