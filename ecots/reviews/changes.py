"""What differs from the previous review."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ecots.phrases import listing
from ecots.reviews.stored import Change, Movement, ReviewRecord, SeriesRecord
from ecots.trends.answers import Answers, Estimate

# These words are stored in results.json. Changes are listed in this order.
KINDS = CLASS, TREND, RECENT, TROPHIC, YEAR, REVISED, FAILURE, NEW, GONE, SETTING = (
    "class",
    "trend",
    "recent trend",
    "trophic state",
    "unusual year",
    "earlier data revised",
    "failure",
    "new series",
    "series dropped",
    "setting",
)


def compared_with(previous: ReviewRecord, current: ReviewRecord, chosen: Collection[str]) -> ReviewRecord:
    """Add the verdicts that moved, and whatever besides a new year of data could have moved them.

    `chosen` names the current settings that are not defaults.
    """
    earlier = {(series.site, series.variable): series for series in previous.series}
    changes, movements = [], []
    for series in current.series:
        before = earlier.pop((series.site, series.variable), None)
        for kind, old, new in _differences(before, series, previous.year) if before else [(NEW, "", "")]:
            changes.append(
                Change(kind=kind, site=series.site, variable=series.variable, before=old, after=new)
            )
        if before and not before.error and not series.error:
            movements.append(_movement(before.answers, series))
    changes += [Change(kind=GONE, site=site, variable=variable) for site, variable in earlier]
    changes += _settings(previous.provenance.get("settings", {}), current.provenance["settings"], chosen)
    changes.sort(key=lambda change: KINDS.index(change.kind))
    return replace(current, previous_year=previous.year, changes=tuple(changes), movements=tuple(movements))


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
        (TROPHIC, old.status.trophic_state or "no index", new.status.trophic_state or "no index"),
    ]
    if {old.year.baseline.verdict, new.year.baseline.verdict} & {"high", "low"}:
        verdicts.append((YEAR, old.year.baseline.verdict, new.year.baseline.verdict))
    yield from (verdict for verdict in verdicts if verdict[1] != verdict[2])
    # Another season or unit changes every value, and is reported as a setting.
    if (before.season, before.unit) == (after.season, after.unit):
        was = {year.year: year.digest for year in old.record}
        now = {year.year: year.digest for year in new.record if year.year <= last_year}
        if revised := sorted(year for year in was.keys() | now.keys() if was.get(year) != now.get(year)):
            yield REVISED, "", listing(revised, most=6)


def _movement(old: Answers, series: SeriesRecord) -> Movement:
    def value(estimate: Estimate | None) -> float | None:
        return estimate.value if estimate else None

    new = series.answers
    return Movement(
        site=series.site,
        variable=series.variable,
        new_months=sum(year.months for year in new.record) - sum(year.months for year in old.record),
        slope_before=value(old.trend.slope),
        slope_now=value(new.trend.slope),
        status_before=value(old.status.mean),
        status_now=value(new.status.mean),
    )


def _settings(before: Mapping[str, Any], after: Mapping[str, Any], chosen: Collection[str]) -> list[Change]:
    """A default that the previous review never had, such as one from a new release, is no change."""

    def described(key: str, settings: Mapping[str, Any]) -> str:
        return f"{key} = {settings[key]}" if key in settings else ""

    keys = sorted(key for key in {*before, *chosen} if before.get(key) != after.get(key))
    return [Change(kind=SETTING, before=described(key, before), after=described(key, after)) for key in keys]
