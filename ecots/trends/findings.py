"""The answers for one series as findings: which of the catalogue's sentences apply, and with what facts."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ecots.phrases import MONTHS, listing, span
from ecots.results.labels import label
from ecots.trends.answers import (
    Answers,
    ChangePoint,
    ChangesAnswer,
    EventAnswer,
    Level,
    Shift,
    StatusAnswer,
    TrendAnswer,
    YearAnswer,
    YearComparison,
    judged,
)
from ecots.trends.course import shared_step
from ecots.trends.options import Plan
from ecots.tuning.course import SUPPORT
from ecots.variables import known
from ecots.wording import trends as words
from ecots.wording.effect import Effect
from ecots.wording.finding import Finding, Kind
from ecots.wording.numbers import likelihood, probability
from ecots.wording.seasons import season_name
from ecots.wording.trends import (
    Adjusted,
    Caution,
    Change,
    Event,
    Figure,
    Many,
    Seasons,
    State,
    Subject,
    Trend,
    Year,
)

# An event's effect is worth quoting below this p-value, which makes it "probably" real.
_HINT = 0.2
_MUCH_CENSORED = 0.2
# A mean this many times the typical level would seem to contradict it.
_SKEWED = 1.25
_STATES = {"mean": State.MEAN, "geometric mean": State.GEOMETRIC}


def status_period(status: StatusAnswer) -> str:
    """
    >>> status_period(StatusAnswer(season=(*range(7, 13), *range(1, 7)), first_year=2019, last_year=2021))
    'July 2018 to June 2021'
    """
    first, last, season = status.first_year, status.last_year, status.season
    if first and len(season) == len(MONTHS) and season[0] > 1:
        return f"{MONTHS[season[0] - 1]} {first - 1} to {MONTHS[season[-1] - 1]} {last}"
    return f"{season_name(season, '')} {span(first, last)}".strip()


def when_of(start: int | None, end: int, *, is_sure: bool = False) -> Finding:
    """When a change came, from its first year and the first of the new level."""
    return Change.BETWEEN(start, end=end) if start != end else (Change.IN if is_sure else Change.AROUND)(end)


def shared_step_finding(name: str, by_site: Mapping[str, ChangesAnswer]) -> Finding | None:
    """None unless a variable stepped at many sites at once."""
    if (step := shared_step(by_site)) is None:
        return None
    return Change.SHARED(
        name,
        did=words.DID[step.direction],
        count=len(step.sites),
        year=step.year,
        sites=listing(step.sites, most=3),
    )


def holds_up(answers: Answers, alpha: float) -> bool:
    """Whether a change is still clear once the number of series is allowed for."""
    q = answers.changes.q if answers.has_returned else answers.trend.q
    return (answers.trend.is_clear or answers.has_returned) and (q or 0) < alpha


def by_chance(series: Sequence[Answers], alpha: float) -> Finding | None:
    """How many changes in many series hold up, and how many chance would give. None if there are none."""
    tested = [each for each in series if each.trend.q is not None]
    changed = [each for each in tested if each.trend.is_clear or each.has_returned]
    firm = sum(holds_up(each, alpha) for each in changed)
    if not changed or len(tested) < 2:
        return None
    kind = Many.BY_CHANCE if firm else Many.ALL_BY_CHANCE
    return kind(len(changed), count=len(tested), firm=firm, expected=alpha * len(tested))


def _level(level: Level, unit: str, digits: int = 2, kind: Kind = Figure.BARE) -> Finding:
    return (Figure.BOUND if level.bound else kind)(level.value, bound=level.bound, digits=digits, unit=unit)


@dataclass(frozen=True)
class SeriesFindings:
    """Findings about `subject`, such as "chlorophyll at North Basin"."""

    subject: str | Finding
    plan: Plan
    answers: Answers

    def in_full(self) -> list[Finding | None]:
        """How it changed, what was asked, the last year and the state."""
        answers = self.answers
        if not self.plan.trends:
            return [self.state()]
        course = [self.headline(), self.recent(), *self.asked(), self.seasons(), *self._periods()]
        if answers.has_ended:
            return [Trend.ENDED(self.subject, year=answers.record[-1].year), *course]
        return [*course, self.year(), self.state()]

    def for_first_page(self) -> list[Finding | None]:
        """The answers to what was asked come early."""
        return [self.headline(), self.state(), *self.asked(), self.recent(), self.year(), self.seasons()]

    def asked(self) -> list[Finding | None]:
        """The events and the adjusted trend."""
        return [*map(self.event, self.answers.events), self.adjusted()]

    def cautions(self) -> list[Finding | None]:
        answers, trend = self.answers, self.answers.trend
        censored = trend.censored_months / max(trend.months, 1)
        years = [each.year for each in answers.record]
        missed = years[-1] - years[0] + 1 - len(years) if years else 0
        missable = self._missable(trend) if trend.direction == "no clear trend" else None
        return [
            Caution.CENSORED(censored) if censored > _MUCH_CENSORED else None,
            Caution.GAPS(missed) if missed > 1 else None,
            Caution.METHOD([step.month for step in answers.smooth.steps]) if answers.smooth.steps else None,
            Caution.NO_CONTROL()
            if any(each.shift and not each.controls for each in answers.events)
            else None,
            Caution.ASSOCIATION(self._adjusted_for)
            if answers.adjusted and not answers.adjusted.trend.reason
            else None,
            Caution.MISSABLE(effect=missable) if missable and not answers.has_returned else None,
            Caution.NO_DIRECTION(label(self.plan.label)) if self.lacks_direction else None,
        ]

    @property
    def lacks_direction(self) -> bool:
        """Whether it clearly moved, and nobody has said which way is better."""
        return self.answers.trend.is_clear and self.plan.better == "neither" and not known(self.plan.label)

    def _checked(
        self, find: Callable[["SeriesFindings"], Finding], verdict: Callable[[Answers], Hashable]
    ) -> Finding:
        """A finding and, if its verdict hangs on suspect values, the same without them."""
        found = find(self)
        other = self.answers.cleaned
        suspects = self.answers.without_suspects
        if other is None or suspects is None or verdict(other) == verdict(self.answers):
            return found
        without = find(SeriesFindings(Subject.IT(), self.plan, other))
        return found.then(Trend.SUSPECT(suspects.values)).unless_suspect(without)

    def headline(self) -> Finding:
        """The verdict on the whole period, with when the level moved and from what to what."""
        return self._checked(
            SeriesFindings._course, lambda answers: answers.trend.is_clear and answers.trend.direction
        )

    def _course(self) -> Finding:
        trend, changes = self.answers.trend, self.answers.changes
        level = Subject.TYPICAL() if self.plan.log else Subject.IT()
        if self.answers.has_returned:
            found = self._verdict(
                Trend.RETURNED, trend, self.subject, change_test=Figure.TEST(p=changes.p or 0)
            )
            found = replace(found, certainty=1 - (changes.p or 0) / 2)
        else:
            found = self._trend(trend, self.subject, is_dated=bool(changes.points))
        # Beside a steady slope, a dated change may be the lesser part of the story.
        if changes.steady and trend.is_clear and changes.first and changes.last:
            found = found.then(Change.ENDS(level, **self._from_to(changes.first, changes.last)))
            level = Subject.IT()
        moves = (
            self._change(point, Subject.IT() if place else level)
            for place, point in enumerate(changes.points)
        )
        return found.then(
            *moves,
            Change.BESIDE_A_LINE(changes.steady) if changes.steady and changes.points else None,
            Change.TOO_SOON(listing(trend.late_outliers))
            if trend.late_outliers and not trend.reason
            else None,
        )

    def _trend(self, trend: TrendAnswer, subject: Any, *, is_dated: bool = False) -> Finding:
        if trend.direction == "too little data":
            return Trend.TOO_LITTLE(subject, reason=trend.reason)
        if trend.direction == "stable":
            return self._verdict(Trend.STABLE, trend, subject, margin=trend.stable_within)
        withheld = None
        if trend.slope_bounds and not trend.slope:
            withheld = Trend.WITHHELD(
                least=trend.slope_bounds[0], greatest=trend.slope_bounds[1], unit=self.plan.unit
            )
        if not trend.is_clear:
            kind = Trend.LEANING if likelihood(trend.certainty) else Trend.UNCLEAR
            missable = self._missable(trend)
            return self._verdict(kind, trend, subject).then(
                Trend.MISSABLE(effect=missable) if missable else None, withheld
            )
        if trend.has_censored_end or not self._rate(trend):
            kind = Trend.UNSIZED
        elif is_dated:
            kind = Trend.SHIFTED
        elif self.plan.better in (None, "neither"):
            kind = Trend.MOVED
        else:
            kind = Trend.MOVING if self._goes_on(trend) else Trend.HAS_MOVED
        return self._verdict(kind, trend, subject).then(withheld)

    def _verdict(self, kind: Kind, trend: TrendAnswer, subject: Any, **more: Any) -> Finding:
        way = judged(trend.likelier, self.plan.better or "neither")
        test = Figure.TEST(p=trend.p or 0)
        if trend.q is not None and probability(trend.q) != probability(trend.p or 0):
            test = Figure.ADJUSTED_TEST(p=trend.p or 0, q=trend.q)
        return kind(
            subject,
            self._rate(trend),
            period=span(trend.first_year, trend.last_year),
            certainty=trend.certainty,
            test=test,
            unit=self.plan.unit,
            did=words.DID[trend.likelier],
            way=way,
            went=words.DID[way],
            has=words.HAS[way],
            **more,
        )

    def _goes_on(self, trend: TrendAnswer) -> bool:
        """Whether the recent years lean the same way, so that it can be spoken of in the present."""
        recent = self.answers.recent
        if trend.late_outliers:
            return False
        if recent.reason:
            return trend.last_year == self.plan.year
        return bool(likelihood(recent.certainty)) and recent.likelier == trend.likelier

    def _rate(self, trend: TrendAnswer) -> Effect | None:
        in_percent = self.plan.log and trend.percent and not self.plan.is_published
        if (rate := trend.percent if in_percent else trend.slope) is None or not rate.value:
            return None
        return self._effect(Shift(size=rate, in_percent=bool(in_percent), p=math.nan))

    def _missable(self, trend: TrendAnswer) -> Effect | None:
        if self.plan.log and trend.detectable_percent:
            return Effect.of_percent(trend.detectable_percent)
        return Effect(trend.detectable, unit=self.plan.unit) if trend.detectable else None

    def _effect(self, shift: Shift) -> Effect:
        return shift.effect(self.plan.unit, self.plan.level)

    def _from_to(self, before: Level, after: Level, kind: Kind = Figure.ABOUT) -> dict[str, Any]:
        """With digits enough to show the difference."""
        gap = abs(after.value - before.value) / max(abs(before.value), abs(after.value), 1e-300)
        digits = 2 + (gap < 0.2) + (gap < 0.02)
        return {"before": _level(before, "", digits, kind), "after": _level(after, self.plan.unit, digits)}

    def _since(self, point: ChangePoint) -> Finding | None:
        """Whether the level has stayed where the last change left it, if that can be said."""
        changes, recent = self.answers.changes, self.answers.recent
        if point is not changes.points[-1] or changes.steady:
            return None
        # The new level may date from too late to have shown that it holds.
        is_open = (self.answers.trend.last_year or 0) - point.latest + 1 < SUPPORT
        if changes.is_under_way or (is_open and point.start != point.year):
            return Change.GOES_ON()
        # A recent trend the same way may be no more than the change itself, unless it began afterwards.
        has_moved = recent.is_clear and (
            recent.direction != point.direction or (recent.first_year or 0) > point.year
        )
        return Change.STAYED() if changes.has_held and not has_moved and not is_open else None

    def _change(self, point: ChangePoint, subject: Finding) -> Finding | None:
        if point.before is None or point.after is None:
            return None
        return (Change.BOUNDED if point.before.bound or point.after.bound else Change.DATED)(
            subject,
            self._effect(point.shift),
            p=point.shift.p,
            did=words.DID[point.direction],
            when=when_of(point.start, point.year, is_sure=point.earliest == point.latest),
            since=self._since(point),
            dates=span(point.earliest, point.latest),
            **self._from_to(point.before, point.after),
        )

    def recent(self) -> Finding | None:
        """None if the recent years are the whole record."""
        trend, recent = self.answers.trend, self.answers.recent
        if trend.reason or recent.reason or recent.months == trend.months:
            return None
        return self._checked(
            lambda own: own._trend(own.answers.recent, Subject.RECENT()),
            lambda answers: answers.recent.is_clear and answers.recent.direction,
        )

    def _periods(self) -> list[Finding]:
        smooth = self.answers.smooth
        found = [
            Change.METHOD(step.month, self._effect(step.shift))
            if step.shift
            else Change.METHOD_UNSIZED(step.month)
            for step in smooth.steps
        ]
        if (change := smooth.change) and self.plan.compare:
            found.append(
                Change.PERIODS(span(*change.earlier), self._effect(change.shift), period=span(*change.later))
            )
        return found

    def event(self, event: EventAnswer) -> Finding:
        name = Event.NAME(
            event.name, year=event.date[:4], date=" to ".join(filter(None, [event.date, event.until]))
        )
        is_clear = event.is_clear(self.plan.alpha)
        means = (
            Event.MEANS(
                is_first=is_clear and event.shape == "pulse",
                **self._from_to(event.before, event.after, Figure.BARE),
            )
            if event.before and event.after
            else None
        )
        if (shift := event.shift) is None:
            return Event.TOO_LITTLE(name, reason=event.reason).then(means)
        kind = Event.CLEAR if is_clear else Event.HINT if shift.p < _HINT else Event.UNCLEAR
        found = kind(
            name,
            self._effect(shift),
            p=shift.p,
            judged=Event.JUDGED_BY([*event.controls]) if event.controls else None,
        )
        shape = Event[(event.shape or "step").upper()](max(round(event.years or 0), 1))
        return found.then(shape if is_clear and not event.until else None, means)

    @property
    def _adjusted_for(self) -> list[str]:
        return [label(name) for name in self.plan.adjust_for]

    def adjusted(self) -> Finding | None:
        if (adjusted := self.answers.adjusted) is None:
            return None
        names, share, variance = self._adjusted_for, adjusted.share_of_trend, adjusted.share_of_variance
        found = self._trend(adjusted.trend, Subject.ADJUSTED(names))
        if share is not None and self.answers.trend.is_clear:
            part = next(part for most, part in words.PARTS if share < most)
            found = found.then(Adjusted.TREND_SHARE(names, part=part, share=min(max(share, 0), 1)))
        return found.then(None if variance is None else Adjusted.VARIANCE_SHARE(names, share=variance))

    def seasons(self) -> Finding | None:
        """None unless they differ."""
        seasons = self.answers.seasons
        if not seasons.differ(self.plan.alpha):
            return None
        rates = {season_name(each.months): each.rate for each in seasons.trends}
        rose, fell = (
            [name for name, rate in rates.items() if rate.p < self.plan.alpha and sign * rate.size.value > 0]
            for sign in (1, -1)
        )
        facts: dict[str, Any] = {
            "p": seasons.p,
            "rates": [Seasons.RATE(name, self._effect(rate)) for name, rate in rates.items()],
        }
        if rose and fell:
            return Seasons.OPPOSED(rose=rose, fell=fell, **facts)
        if 0 < len(rose + fell) < len(rates):
            return Seasons.ONLY(rose + fell, did=words.DID["rising" if rose else "falling"], **facts)
        return Seasons.MOST(max(rates, key=lambda name: abs(rates[name].on_scale[0])), **facts)

    def year(self) -> Finding:
        year, adjusted = self.answers.year, self.answers.adjusted
        found = self._checked(
            lambda own: own._year(own.answers.year, own.subject if own is self else Subject.LEVEL()),
            lambda answers: (answers.year.baseline.verdict, answers.year.trend.verdict),
        )
        if adjusted is None or adjusted.year.figure is None:
            return found
        is_explained = adjusted.year.baseline.verdict == "usual" and year.baseline.verdict in ("high", "low")
        again = Adjusted.YEAR(self._adjusted_for, year=self._year(adjusted.year, Subject.LEVEL()))
        return found.then(again, Adjusted.ORDINARY(self._adjusted_for) if is_explained else None)

    def _year(self, year: YearAnswer, subject: Any) -> Finding:
        baseline, trend, when = year.baseline, year.trend, self.plan.year
        if (level := year.level) is None:
            return Year.UNJUDGED(subject, year=when, reason=baseline.reason)
        if baseline.p is None:
            return Year.NO_BASELINE(
                subject, year=when, level=_level(level, self.plan.unit, 3), reason=baseline.reason
            )
        facts = [_level(level, self.plan.unit)] if level.bound else self._facts(year)
        if baseline.verdict == "usual":
            kind = Year.OFF_TREND if trend.verdict in ("high", "low") else Year.USUAL
        else:
            kind = Year.ON_TREND if trend.verdict == "usual" else Year.UNUSUAL
        return kind(subject, year=when, verdict=baseline.verdict, sign=trend.difference, facts=facts)

    def _facts(self, year: YearAnswer) -> list[Finding]:
        def distance(other: YearComparison) -> Effect:
            is_ratio = self.plan.log and other.percent is not None
            return (
                Effect.of_percent(other.percent or 0)
                if is_ratio
                else Effect(other.difference or 0, unit=self.plan.unit)
            )

        facts = [
            Year.NORM(
                "", distance(year.baseline), period=span(year.baseline.first_year, year.baseline.last_year)
            )
        ]
        place, end = min(((year.rank or 1) - 1, "highest"), (year.ranked_years - (year.rank or 1), "lowest"))
        if year.ranked_years > 1:
            kind = Year.RANK if place < len(words.ORDINALS) else Year.MIDDLE
            facts.append(kind("".join(words.ORDINALS[place : place + 1]), end=end, years=year.ranked_years))
        if year.trend.p is not None:
            facts.append(
                Year.IN_LINE()
                if year.trend.verdict == "usual"
                else Year.OUT_OF_LINE("", distance(year.trend))
            )
        return facts

    def state(self) -> Finding:
        status = self.answers.status
        return self._checked(SeriesFindings._state, lambda answers: status.differs_from(answers.status))

    def _state(self) -> Finding:
        status, grade = self.answers.status, None
        if (sure := status.confidence) is not None:
            grade = (State.CLASS if likelihood(sure) else State.CLOSE_CALL)(status.class_name, certainty=sure)
        facts: dict[str, Any] = {
            "period": status_period(status),
            "grade": grade or (State.SETTLED(status.class_name) if status.class_name else None),
            "statistic": status.statistic,
            "reason": status.reason,
        }
        if status.level is None:
            return State.UNKNOWN(self.subject, **facts)
        unit = self.plan.unit
        facts |= {"level": status.written(None, unit, 2), "exact": status.written(None, unit)}
        if (mean := status.mean) is None:
            verb = State.AVERAGED() if status.statistic in _STATES else State.WAS(status.statistic)
            return State.BOUNDED(self.subject, verb=verb, **facts)
        typical = self.answers.changes.last if self.plan.log and status.statistic == "mean" else None
        is_skewed = typical and mean.value > _SKEWED * typical.value and self.answers.changes.has_held
        interval = (Figure.NO_INTERVAL if mean.lower is None else Figure.INTERVAL)(
            percent=self.plan.percent_level,
            lower=status.written(mean.lower),
            upper=status.written(mean.upper),
        )
        kind = State.SHARE if status.is_share else _STATES.get(status.statistic, State.STATISTIC)
        season = season_name(status.trophic_season, "")
        beyond = status.statistic.removeprefix("share ")
        return kind(self.subject, interval=interval, beyond=beyond, unit=unit, **facts).then(
            State.SKEWED() if is_skewed else None,
            None if status.target is None else State.TARGET(status.written(status.target, unit)),
            State.CARLSON(status.carlson.value, state=status.trophic_state, season=season)
            if status.carlson
            else None,
        )
