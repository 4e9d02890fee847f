"""How a series stands, in a manager's terms. Every sentence, table and picture of the front reads this."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from ecots.phrases import listing, span
from ecots.results.labels import uncapitalised
from ecots.reviews.stored import SeriesRecord
from ecots.trends.answers import StatusAnswer, TrendAnswer, YearComparison, judged
from ecots.trends.options import Plan
from ecots.trends.statistics import MEANS, better_status
from ecots.variables import Better
from ecots.wording.finding import Finding, Kind
from ecots.wording.numbers import likelihood
from ecots.wording.reviews import Attention

IMPROVING, WORSENING, RETURNED = "improving", "worsening", "changed and came back"
# What each concern adds to a site's need of attention. A class counts in full only if it is the worst.
_WEIGHTS: dict[Kind, float] = {
    Attention.POOR: 4.0,
    Attention.WORSENING: 2.0,
    Attention.RELAPSE: 2.0,
    Attention.LATELY: 1.5,
    Attention.BAD_YEAR: 1.0,
}
_CLOSE_CALL = 0.7
_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for each in items:
        groups.setdefault(key(each), []).append(each)
    return groups


@dataclass(frozen=True, eq=False)
class Standing:
    record: SeriesRecord
    plan: Plan

    @property
    def name(self) -> str:
        """The variable, for the middle of a sentence."""
        return uncapitalised(self.record.label)

    @property
    def status(self) -> StatusAnswer:
        return self.record.answers.status

    @property
    def figure_name(self) -> str:
        """The status, for the middle of a sentence. A series with nothing else is named for it already."""
        statistic = self.plan.status.statistic
        if statistic in MEANS or not self.plan.trends:
            return self.name
        return f"{self.name} ({statistic})" if self.status.is_share else f"{statistic} {self.name}"

    @property
    def figure(self) -> float:
        return self.status.level.value if self.status.level else 0

    @property
    def figure_unit(self) -> str:
        return "" if self.status.is_share else self.record.unit

    @property
    def better(self) -> Better:
        """For the status."""
        return better_status(self.record.better, self.status.statistic)

    @property
    def recent_period(self) -> str:
        return span(self.record.answers.recent.first_year, self.record.answers.recent.last_year)

    @property
    def is_close_call(self) -> bool:
        return (self.status.confidence or 1) < _CLOSE_CALL

    @property
    def misses_target(self) -> bool | None:
        """None if there is no target, or no telling."""
        status, target = self.status, self.status.target
        if target is None or status.level is None or self.better == "neither":
            return None
        sign = 1 if self.better == "lower" else -1
        ends = [self.figure] if status.mean else [status.at_least or -math.inf, status.at_most or math.inf]
        verdicts = {sign * end > sign * target for end in ends}
        return verdicts.pop() if len(verdicts) == 1 else None

    @property
    def suspects(self) -> str:
        other = self.record.answers.without_suspects
        return other.values if other else ""

    @property
    def without(self) -> "Standing | None":
        """How the series would stand without its suspect values, if it has any."""
        answers = self.record.answers.cleaned
        return replace(self, record=replace(self.record, answers=answers)) if answers else None

    @property
    def hangs_on_suspects(self) -> bool:
        def verdicts(each: Standing) -> tuple[str | None, ...]:
            return each.course, each.year.verdict, each.status.class_name or each.status.trophic_state

        return (other := self.without) is not None and verdicts(other) != verdicts(self)

    @property
    def is_part_year(self) -> bool:
        """Whether the year under review has under two thirds of the months of a usual one."""
        months = sorted(year.months for year in self.record.answers.record)
        return (
            bool(months)
            and not self.has_lapsed
            and 3 * self.record.answers.year.months < 2 * months[len(months) // 2]
        )

    @property
    def is_mostly_undetected(self) -> bool:
        """By each result's own limit. The yearly counts are by the highest, which may be long out of use."""
        trend = self.record.answers.trend
        return 2 * trend.censored_months > trend.months

    def _course(self, trend: TrendAnswer) -> str:
        return "failed" if self.record.error else judged(trend.direction, self.record.better)

    @property
    def course(self) -> str:
        """The long-term direction, or whether it is for the better where the variable has a better way."""
        return RETURNED if self.record.answers.has_returned else self._course(self.record.answers.trend)

    @property
    def recent_course(self) -> str:
        """The same for the last years; empty if they are the whole record."""
        answers = self.record.answers
        return self._course(answers.recent) if answers.recent.months < answers.trend.months else ""

    def graded(self, *, recent: bool = False) -> tuple[str, str]:
        """Either course as a grade and a way, such as "probably" and "improving". Other verdicts have no
        grade.
        """
        answers = self.record.answers
        course, trend = (self.recent_course, answers.recent) if recent else (self.course, answers.trend)
        grade = "" if course in ("", RETURNED) else likelihood(trend.certainty)
        return grade, judged(trend.likelier, self.record.better) if grade else course

    @property
    def has_lapsed(self) -> bool:
        """Whether the record ends well before the year under review."""
        return any(last.year < self.plan.year - 1 for last in self.record.answers.record[-1:])

    @property
    def is_current(self) -> bool:
        """Whether it has a trend that runs up to now."""
        return self.course not in ("too little data", "failed") and not self.has_lapsed

    @property
    def precedence(self) -> tuple[bool, bool]:
        """Sorts first the series that are current, and of those the ones with a better way."""
        return not self.is_current, self.record.better == "neither"

    @property
    def poorness(self) -> float:
        """From 0 in the best class to 1 in the worst; 0 if there is no class or no better way."""
        status = self.record.answers.status
        if status.class_name is None or self.record.better == "neither":
            return 0.0
        place = status.classes.index(status.class_name) / (len(status.classes) - 1)
        return place if self.better == "lower" else 1 - place

    @property
    def is_poor(self) -> bool:
        """Whether it fails or, if no class is said to pass, lies in the worse half."""
        name, passing = self.status.class_name, self.plan.status.passing
        return name not in (None, *passing) if passing else self.poorness > 0.5

    @property
    def year(self) -> YearComparison:
        """The year beside the baseline or, if only that shows it to be unusual, beside a clear course."""
        answers = self.record.answers
        is_hidden = answers.year.baseline.verdict == "usual" and answers.year.trend.verdict in ("high", "low")
        return answers.year.trend if is_hidden else answers.year.baseline

    @property
    def unusual(self) -> str:
        """ "high" or "low" if the year was unusual even allowing for the number of series, or else empty."""
        return (
            self.year.verdict
            if self.year.verdict in ("high", "low") and (self.year.q or 0) < self.plan.alpha
            else ""
        )

    @cached_property
    def _worsenings(self) -> dict[Kind, float | None]:
        """Each way in which it is getting worse by its own data, with that test's adjusted p-value."""
        answers, found = self.record.answers, dict[Kind, float | None]()
        if self.course == WORSENING:
            found[Attention.WORSENING] = answers.trend.q
        for last in answers.changes.points[-1:] if answers.changes.shape == "there and back" else ():
            # An old setback is no concern in a lake that has improved on the whole.
            is_live = self.course != IMPROVING or last.year > self.plan.year - self.plan.recent_years
            if (
                is_live
                and self.course != WORSENING
                and judged(last.direction, self.record.better) == WORSENING
            ):
                found[Attention.RELAPSE] = answers.changes.q
        for event in answers.events:
            if event.shift and event.shift.p < self.plan.alpha and event.shape != "pulse":
                way = judged("rising" if event.shift.size.value > 0 else "falling", self.record.better)
                # An event's p-value is not adjusted, so it is a sign of worsening and no more.
                found |= {Attention.EVENT: 1.0} if way == WORSENING else {}
        if self.recent_course == WORSENING:
            found[Attention.LATELY] = answers.recent.q
        return found

    @property
    def is_worsening(self) -> bool:
        return bool(self._worsenings) and not self.has_lapsed

    @property
    def has_worsened(self) -> bool:
        """Whether it ever did, even if it has recovered since."""
        ways = (judged(point.direction, self.record.better) for point in self.record.answers.changes.points)
        return bool(self._worsenings) or WORSENING in ways

    def concerns(self) -> dict[Kind, float]:
        """The weightiest first. A change counts only if it survives the adjustment for many series."""
        found: dict[Kind, float] = {Attention.POOR: self.poorness * self.is_poor}
        found |= {
            kind: (q or 0) < self.plan.alpha and not self.has_lapsed for kind, q in self._worsenings.items()
        }
        found[Attention.BAD_YEAR] = (self.unusual, self.record.better) in (
            ("high", "lower"),
            ("low", "higher"),
        )
        return {kind: _WEIGHTS[kind] * share for kind, share in found.items() if share}


@dataclass(frozen=True)
class SiteStanding:
    site: str
    label: str
    series: Sequence[Standing]

    @property
    def need(self) -> float:
        """Of attention; zero if nothing is of concern."""
        return sum(sum(each.concerns().values()) for each in self.series)

    def reasons(self) -> list[Finding]:
        """Each poor class, and each series' weightiest other concern."""
        poor = sorted((each for each in self.series if each.is_poor), key=lambda each: -each.poorness)
        concerns: list[tuple[tuple[Kind, str | None], Standing]] = [
            ((Attention.POOR, each.status.class_name), each) for each in poor
        ]
        for each in self.series:
            kinds = [kind for kind in each.concerns() if kind is not Attention.POOR][:1]
            concerns += [((kind, each.unusual * (kind is Attention.BAD_YEAR)), each) for kind in kinds]
        plan = self.series[0].plan
        return [
            kind(
                listing(
                    (each.figure_name if kind is Attention.POOR else each.name for _, each in alike), most=3
                ),
                name=name,
                year=plan.year,
                period=alike[0][1].recent_period,
            )
            for (kind, name), alike in grouped(concerns, lambda pair: pair[0]).items()
        ]


def by_site(everything: Sequence[Standing]) -> list[SiteStanding]:
    """The sites in the review's own order."""
    sites = grouped(everything, lambda each: each.record.site)
    return [SiteStanding(site, found[0].record.site_label, found) for site, found in sites.items()]


def ranked(everything: Sequence[Standing]) -> list[SiteStanding]:
    """The sites, most in need of attention first. Of equals, the surest worsening or worst figure leads."""

    def order(site: SiteStanding) -> tuple[float, float, list[float], int]:
        ps = (each.record.answers.changes.p or 0 for each in site.series if each.is_worsening)
        figures = [
            each.status.mean.value * (-1 if each.better == "lower" else 1)
            for each in site.series
            if each.is_poor and each.status.mean
        ]
        return (
            -site.need,
            min(ps, default=1.0),
            figures,
            sum(each.course == IMPROVING for each in site.series),
        )

    return sorted(by_site(everything), key=order)


def with_trends(everything: Sequence[Standing]) -> list[Standing]:
    return [each for each in everything if each.plan.trends]
