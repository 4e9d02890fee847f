"""The answers for one series in words that need no statistics: no p-value, interval or name of a method."""

from dataclasses import dataclass

from ecots.options import ALL_YEAR
from ecots.phrases import amount, changed_by, counted, listing, span
from ecots.trends.answers import Answers, EventAnswer, Shift, StatusAnswer, TrendAnswer
from ecots.trends.options import Better, Plan
from ecots.trends.wording import (
    leaning,
    likelihood,
    moving,
    season_name,
    status_differs,
    turning,
    variables_named,
)

_HINT = 0.2


@dataclass(frozen=True)
class PlainWords:
    """Sentences about `subject`, such as "Chlorophyll at North Basin". Some may be empty."""

    subject: str
    plan: Plan
    answers: Answers
    better: Better = "neither"

    def findings(self) -> list[str]:
        """The answers to what was asked come first."""
        events = " ".join(map(self.event, self.answers.events))
        sentences = self.direction(), self.state(), events, self.adjusted(), self.when(), self.recent()
        return [sentence for sentence in (*sentences, self.year(), self.seasons()) if sentence]

    def brief(self, *, with_asked: bool = False) -> str:
        """The direction and the state, and if wanted the events and the adjusted trend."""
        asked = [*map(self.event, self.answers.events), self.adjusted()] * with_asked
        return " ".join(filter(None, [self.direction(), self.state(), *asked]))

    def cautions(self) -> list[str]:
        answers, said = self.answers, []
        if (share := answers.trend.censored_months / max(answers.trend.months, 1)) > 0.2:
            said.append(
                f"{share:.0%} of months were beyond what the method can measure, so their levels are "
                "estimates."
            )
        if (
            answers.record
            and (missed := answers.record[-1].year - answers.record[0].year + 1 - len(answers.record)) > 1
        ):
            said.append(f"The record has {counted(missed, 'year')} with no samples.")
        if answers.smooth.steps:
            dates = listing(step.month for step in answers.smooth.steps)
            said.append(
                f"The method changed in {dates}. The jump that this caused is not counted as a change in the "
                "water."
            )
        if any(event.shift and not event.controls for event in answers.events):
            said.append(
                "With no control site, anything else that changed at the time of an event is counted as its "
                "effect."
            )
        if answers.adjusted and not answers.adjusted.trend.reason:
            said.append(
                f"The link with {variables_named(answers.adjusted)} is an association, and no proof of cause."
            )
        if answers.trend.direction == "no clear trend" and (missable := self._missable(answers.trend)):
            said.append(
                f"No clear trend does not mean no change: one of under {missable} a year could be missed."
            )
        return said

    def direction(self) -> str:
        trend, other = self.answers.trend, self.answers.without_suspects
        sentence = f"{self.subject} {self._course(trend)}."
        if course := turning(self.answers):
            sentence = f"{self.subject} {course}. Taken as a whole it {self._course(trend)}."
        if other and other.trend.direction != trend.direction:
            sentence += (
                f" This hangs on {other.values}, which may be a slip. Without that, it "
                f"{self._course(other.trend)}."
            )
        return sentence

    def _course(self, trend: TrendAnswer) -> str:
        years = span(trend.first_year, trend.last_year)
        if trend.direction == "too little data":
            return f"has too little data for a trend: {trend.reason}"
        if trend.direction == "stable":
            return f"was stable over {years}"
        if trend.direction == "no clear trend":
            return f"shows no clear trend over {years}{leaning(trend, self.better)}"
        rate = f" by about {size} a year" if (size := self._rate(trend)) else ""
        went = "rose" if trend.direction == "rising" else "fell"
        if self.better == "neither":
            return f"{likelihood(trend)} {went} over {years}{',' * bool(rate)}{rate}"
        verdict = moving(trend, self.better)
        if not self._goes_on(trend):
            return f"has {verdict.removesuffix('ing')}ed: it {went}{rate} over {years}"
        return f"is {verdict}: it {went}{rate} over {years}"

    def _goes_on(self, trend: TrendAnswer) -> bool:
        """Whether the recent years lean the same way, so that it can be spoken of in the present."""
        recent = self.answers.recent
        if recent.reason or recent.probability_rising is None:
            return trend.last_year == self.plan.year
        return bool(likelihood(recent)) and (recent.probability_rising > 0.5) == (trend.direction == "rising")

    def _rate(self, trend: TrendAnswer) -> str:
        if self.plan.log and trend.percent:
            return f"{amount(abs(max(trend.percent.value, -99)))}%"
        return amount(abs(trend.slope.value), self.plan.unit) if trend.slope and trend.slope.value else ""

    def _missable(self, trend: TrendAnswer) -> str:
        if self.plan.log and trend.detectable_percent:
            return f"{amount(trend.detectable_percent)}%"
        return amount(trend.detectable, self.plan.unit) if trend.detectable else ""

    def state(self) -> str:
        status, other = self.answers.status, self.answers.without_suspects
        if not (level := self._level(status)):
            return ""
        season = "" if status.season == ALL_YEAR else f"{season_name(status.season)} of "
        sentence = f"In {season}{span(status.first_year, status.last_year)} it {level}"
        change = self.answers.smooth.change
        if other and status_differs(status, other.status):
            otherwise = self._level(other.status) or "cannot be judged"
            return (
                f"{sentence}. This hangs on {other.values}, which may be a slip. Without that, it "
                f"{otherwise}."
            )
        if (
            change
            and change.shift.p < self.plan.alpha
            and self.answers.trend.direction in ("rising", "falling")
        ):
            later = "It is now" if change.later[1] == status.last_year else f"In {span(*change.later)} it was"
            return f"{sentence}. {later} {self._beside(change.shift, f'in {span(*change.earlier)}')}."
        return f"{sentence}."

    def _level(self, status: StatusAnswer) -> str:
        if status.mean:
            level = (
                f"{'averaged' if status.statistic == 'mean' else 'was typically'} "
                f"{amount(status.mean.value, self.plan.unit)}"
            )
        elif status.at_most is not None:
            level = f"averaged at most {amount(status.at_most, self.plan.unit, 3)}"
        elif status.at_least is not None:
            level = f"averaged at least {amount(status.at_least, self.plan.unit, 3)}"
        else:
            return ""
        sure = 1.0 if status.confidence is None else status.confidence
        grade = "" if sure >= 0.95 else "probably " if sure >= 0.7 else "on balance "
        return level + f', which is {grade}class "{status.class_name}"' * bool(status.class_name)

    def _size(self, shift: Shift) -> str:
        size = shift.size.value
        if shift.in_percent:
            return changed_by(1 + size / 100)
        return f"about {amount(abs(size), self.plan.unit)} {'higher' if size > 0 else 'lower'}"

    def _beside(self, shift: Shift, other: str) -> str:
        size = self._size(shift)
        return f"{size} {'as' if size.endswith('as high') else 'than'} {other}"

    def event(self, event: EventAnswer) -> str:
        name = f'"{event.name}" ({event.date[:4]})'
        if event.shift is None:
            return f"There is too little data to judge {name}."
        judged = f", judging by {listing(event.controls)}" * bool(event.controls)
        if event.shift.p < self.plan.alpha:
            return f"After {name} it was {self._beside(event.shift, 'it would otherwise have been')}{judged}."
        if event.shift.p < _HINT:
            beside = self._beside(event.shift, "it would otherwise have been")
            return f"After {name} it may have been {beside}{judged}, but that could be chance."
        return f"{name} made no clear difference{judged}, though the record cannot rule one out."

    def adjusted(self) -> str:
        if (adjusted := self.answers.adjusted) is None:
            return ""
        names, share = variables_named(adjusted), adjusted.share_of_trend
        sentence = f"With {names} allowed for, it {self._course(adjusted.trend)}."
        if share is None or self.answers.trend.direction not in ("rising", "falling"):
            return sentence
        part = (
            "Little or none"
            if share < 0.15
            else "Some"
            if share < 0.5
            else "Most"
            if share < 0.9
            else "Nearly all"
        )
        return f"{part} of the trend goes with {names}. {sentence.replace(names, 'that', 1)}"

    def when(self) -> str:
        return " ".join(
            f"{'In' if point.earliest == point.latest else 'Around'} {point.year} it changed abruptly, to a "
            f"level {self._beside(point.shift, 'before')}."
            for point in self.answers.changes.points[-2:]
        )

    def recent(self) -> str:
        trend, recent = self.answers.trend, self.answers.recent
        if recent.reason or recent.months == trend.months:
            return ""
        return f"Taking the recent years alone, it {self._course(recent)}."

    def year(self) -> str:
        year, adjusted, other = self.answers.year, self.answers.adjusted, self.answers.without_suspects
        if year.baseline.p is None:
            return ""
        verdict = year.baseline.verdict
        if verdict == "usual" and year.trend.verdict not in ("high", "low"):
            return f"{self.plan.year} was within the usual range."
        sentence = f"{self.plan.year} was unusually {verdict}"
        if verdict == "usual":
            sentence = f"{self.plan.year} was {year.trend.verdict}er than the trend would suggest"
        elif year.trend.verdict == "usual":
            sentence += ", though in line with the trend"
        if other and other.year.baseline.verdict == "usual" != verdict:
            return f"{sentence}, but only because of {other.values}, which may be a slip."
        if adjusted and adjusted.year.baseline.verdict == "usual" != verdict:
            return f"{sentence}. It was ordinary once {variables_named(adjusted)} is allowed for."
        return f"{sentence}."

    def seasons(self) -> str:
        seasons = self.answers.seasons
        if seasons.p is None or seasons.p >= self.plan.alpha:
            return ""
        clear = [each for each in seasons.trends if each.rate.p < self.plan.alpha]
        ways = [
            f"{went} in {listing(names)}"
            for went, rose in (("rose", True), ("fell", False))
            if (names := [season_name(each.months) for each in clear if (each.rate.size.value > 0) == rose])
        ]
        if len(ways) == 2 or 0 < len(clear) < len(seasons.trends):
            return f"The seasons differ: it clearly {' and '.join(ways)}{' only' * (len(ways) == 1)}."
        strongest = max(seasons.trends, key=lambda each: abs(each.rate.on_scale[0]))
        return f"The seasons differ: it has changed most in {season_name(strongest.months)}."
