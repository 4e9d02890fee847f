"""The sentences that open a review. Their number does not grow with the number of sites."""

from collections import Counter
from collections.abc import Sequence

from ecots.phrases import counted, listing
from ecots.reviews import changes as kinds
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import ReviewRecord
from ecots.trends.wording import is_improvement

_MOST_OF_A_KIND = 4


def opening_findings(
    record: ReviewRecord, everything: Sequence[ReviewedSeries], alpha: float
) -> tuple[str, ...]:
    analysed = [series for series in everything if not series.record.error]
    sentences = [*_trend_count(analysed), *_failures(record)]
    sentences += [series.wording.trend(series.record.answers.trend) for series in _main_trends(analysed)]
    sentences += _years(analysed, record.year, alpha)
    sentences += _classes(analysed)
    sentences += _since_previous(record)
    labels = {series.site: series.site_label for series in record.series}
    for study in [study for study in record.drivers if study.findings][:_MOST_OF_A_KIND]:
        place = f" at {labels[study.site]}" if len(labels) > 1 else ""
        sentences.append(f"{study.kind.capitalize()} for {study.response}{place}: {study.findings[0]}")
    return tuple(sentences)


def improvement(series: ReviewedSeries) -> bool | None:
    """Whether the whole-period trend is for the better; None if there is none, or no better direction."""
    direction = series.record.answers.trend.direction
    moving = direction in ("rising", "falling")
    return is_improvement(direction == "rising", series.record.better) if moving else None


def has_lapsed(series: ReviewedSeries) -> bool:
    """Whether the trend ends well before the year under review."""
    return (series.record.answers.trend.last_year or series.plan.year) < series.plan.year - 1


def _trend_count(analysed: Sequence[ReviewedSeries]) -> list[str]:
    if len(analysed) < 2:
        return []
    words = {True: "improving", False: "worsening"}
    tally = Counter(
        series.record.answers.trend.direction if (better := improvement(series)) is None else words[better]
        for series in analysed
    )
    phrases = {"no clear trend": "with no clear trend", "too little data": "with too little data"}
    order = ("improving", "worsening", "rising", "falling", "stable", *phrases)
    parts = [f"{tally[name]:,} {phrases.get(name, name)}" for name in order if tally[name]]
    sites = counted(len({series.record.site for series in analysed}), "site")
    return [f"Long-term trends in {len(analysed):,} series at {sites}: {listing(parts)}."]


def _failures(record: ReviewRecord) -> list[str]:
    failed = [f"{series.label} at {series.site_label}" for series in record.series if series.error]
    failed += [
        f"the {study.kind} for {study.response} at {study.site}" for study in record.drivers if study.error
    ]
    if not failed:
        return []
    return [f"{counted(len(failed), 'analysis', 'analyses')} failed: {listing(failed, most=3)}."]


def _main_trends(analysed: Sequence[ReviewedSeries]) -> list[ReviewedSeries]:
    """In a small review, all. Otherwise the clearest, taking each variable in turn and bad news first."""
    if len(analysed) <= _MOST_OF_A_KIND:
        return list(analysed)
    moving = [series for series in analysed if series.record.answers.trend.direction in ("rising", "falling")]
    moving.sort(
        key=lambda series: (
            has_lapsed(series),
            improvement(series) is not False,
            series.record.answers.trend.p,
        )
    )
    seen: Counter[str] = Counter()
    turns = []
    for series in moving:
        turns.append(seen[series.record.variable])
        seen[series.record.variable] += 1
    return [moving[place] for place in sorted(range(len(moving)), key=turns.__getitem__)[:_MOST_OF_A_KIND]]


def _years(analysed: Sequence[ReviewedSeries], year: int, alpha: float) -> list[str]:
    if len(analysed) <= _MOST_OF_A_KIND:
        return [series.wording.year(series.record.answers.year) for series in analysed]
    judged = [series for series in analysed if series.record.answers.year.baseline.p is not None]
    if not judged:
        return [f"No series has enough data to say whether {year} was unusual."]
    unusual = [series for series in judged if series.record.answers.year.baseline.verdict != "usual"]
    unusual.sort(key=lambda series: series.record.answers.year.baseline.p or 0)
    off_trend = sum(series.record.answers.year.trend.verdict in ("high", "low") for series in judged)
    if not unusual and not off_trend:
        return [f"{year} was not unusual in any of the {len(judged):,} series that can be judged."]
    by_chance = alpha * len(judged)
    count = (
        f"Of {len(judged):,} series that can be judged, {year} was unusual against the baseline in "
        f"{len(unusual) or 'none'} and against the trend in {off_trend or 'none'}; chance alone would give "
        f"{f'about {by_chance:,.0f}' if by_chance >= 1 else 'less than one'} of each."
    )
    # Among many series the most extreme are often chance, so only those that survive adjustment are quoted.
    if by_chance >= 1:
        unusual = [series for series in unusual if (series.record.answers.year.baseline.q or 0) < alpha]
    clearest = unusual[: _MOST_OF_A_KIND - 1]
    return [count, *(series.wording.year(series.record.answers.year) for series in clearest)]


def _classes(analysed: Sequence[ReviewedSeries]) -> list[str]:
    by_variable: dict[str, list[ReviewedSeries]] = {}
    for series in analysed:
        if series.record.answers.status.classes or len(analysed) == 1:
            by_variable.setdefault(series.record.label, []).append(series)
    sentences = []
    for label, group in list(by_variable.items())[: 2 * _MOST_OF_A_KIND]:
        status = group[0].record.answers.status
        if len(group) == 1:
            sentences.append(group[0].wording.status(status))
            continue
        tally = Counter(series.record.answers.status.class_name for series in group)
        parts = [f'"{name}" at {counted(tally[name], "site")}' for name in status.classes if tally[name]]
        parts += [f"unclassed at {counted(tally[None], 'site')}"] * bool(tally[None])
        sentences.append(f"{label} is {listing(parts)}.")
    return sentences


def _since_previous(record: ReviewRecord) -> list[str]:
    if record.previous_year is None:
        return []
    tally = Counter(change.kind for change in record.changes)
    nouns = {
        kinds.CLASS: ("change of class", "changes of class"),
        kinds.TROPHIC: ("change of trophic state", "changes of trophic state"),
        kinds.TREND: ("changed trend verdict", ""),
        kinds.RECENT: ("changed verdict on the recent trend", "changed verdicts on the recent trend"),
        kinds.YEAR: (
            "series that became or ceased to be unusual",
            "series that became or ceased to be unusual",
        ),
        kinds.REVISED: ("series with revised earlier data", "series with revised earlier data"),
        kinds.FAILURE: ("failure that is new or mended", "failures that are new or mended"),
        kinds.NEW: ("new series", "new series"),
        kinds.GONE: ("series dropped", "series dropped"),
        kinds.SETTING: ("changed setting", ""),
    }
    parts = [counted(tally[kind], *noun) for kind, noun in nouns.items() if tally[kind]]
    return [f"Since the {record.previous_year} review: {listing(parts) or 'no verdict has changed'}."]
