"""Each site's overall class, and whether it passes."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from ecots.reviews.config import Config, SiteSettings
from ecots.reviews.pages.standing import Standing, by_site
from ecots.reviews.stored import AssessmentRecord, SiteRecord


def assessment_of(config: Config) -> AssessmentRecord | None:
    """None unless one is asked for, and its variables have limits."""
    if config.assessment is None or not (names := config.assessed):
        return None
    asked, classes = config.assessment, config.variables[names[0]].best_first
    return AssessmentRecord(**asked.model_dump(exclude={"variables"}), variables=names, classes=classes)


def overall_class(found: Sequence[str | None], rule: AssessmentRecord) -> str | None:
    """Of the classes that are known. A mean halfway between two is the worse."""
    if not (ranks := [rule.classes.index(name) for name in found if name in rule.classes]):
        return None
    return rule.classes[max(ranks) if rule.overall == "worst" else math.floor(fmean(ranks) + 0.5)]


def _assessed(at_site: Sequence[Standing], rule: AssessmentRecord) -> dict[str, Any]:
    """A site can fail on its worst variable alone, but it passes only on them all."""
    classed = {each.record.variable: each for each in at_site if each.status.class_name}
    own = [classed[name] for name in rule.variables if name in classed]
    missing = tuple(name for name in rule.variables if name not in classed)
    now, before = ([getattr(each.status, key) for each in own] for key in ("class_name", "class_before"))
    name, earlier = overall_class(now, rule), overall_class(before, rule) if all(before) else None
    figures = [each.status.mean.value for each in own if each.status.mean]
    # Indices on one scale are averaged themselves, and so need not be rounded to their classes first.
    if (
        rule.overall == "mean"
        and len(figures) == len(own)
        and len({(each.status.limits, each.status.classes) for each in own}) == 1
    ):
        name = own[0].plan.status.class_of(fmean(figures))
        past = [each.status.figure_before for each in own if each.status.figure_before is not None]
        earlier = own[0].plan.status.class_of(fmean(past)) if len(past) == len(own) else None
    is_open = missing and (name is None or name in rule.passing or rule.overall == "mean")
    verdict = "not assessed" if is_open else "pass" if name in rule.passing else "fail"
    return {
        "class_name": None if is_open and rule.passing else name,
        "class_before": earlier,
        "verdict": verdict if rule.passing else "",
        "missing": missing,
    }


def site_records(
    config: Config,
    positions: Mapping[str, tuple[float, float]],
    everything: Sequence[Standing],
    rule: AssessmentRecord | None,
) -> tuple[SiteRecord, ...]:
    records = []
    for place in by_site(everything):
        own = config.sites.get(place.site, SiteSettings())
        latitude, longitude = positions.get(place.site, (None, None))
        verdicts = _assessed(place.series, rule) if rule else {}
        records.append(
            SiteRecord(
                site=place.site,
                label=place.label,
                type=own.type,
                latitude=latitude,
                longitude=longitude,
                **verdicts,
            )
        )
    return tuple(records)
