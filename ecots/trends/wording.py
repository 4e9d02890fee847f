"""The answers for one series as sentences that an analyst can paste, and the methods as paragraphs."""

from dataclasses import dataclass

from ecots.options import ALL_YEAR
from ecots.phrases import MONTHS, chance, counted, listing, number, p_phrase, percent, probability, span
from ecots.results.labels import label
from ecots.trends.answers import (
    AdjustedAnswer,
    Answers,
    ChangesAnswer,
    Estimate,
    EventAnswer,
    SeasonsAnswer,
    Shift,
    StatusAnswer,
    TrendAnswer,
    YearAnswer,
    YearComparison,
)
from ecots.trends.options import Better, Plan

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def season_name(months: tuple[int, ...]) -> str:
    """
    >>> season_name((12, 1, 2)), season_name((3, 7)), season_name(ALL_YEAR)
    ('December-February', 'March and July', 'all year')
    """
    if months == ALL_YEAR:
        return "all year"
    if len(months) > 1 and (months[-1] - months[0]) % 12 == len(months) - 1:
        return f"{MONTHS[months[0] - 1]}-{MONTHS[months[-1] - 1]}"
    return listing(MONTHS[month - 1] for month in months)


def label_in_season(variable: str, months: tuple[int, ...]) -> str:
    """
    >>> label_in_season("chl", (6, 7, 8)), label_in_season("chl", ALL_YEAR)
    ('chlorophyll (June-August)', 'chlorophyll')
    """
    return label(variable) + f" ({season_name(months)})" * (months != ALL_YEAR)


def signed_percent(value: float) -> str:
    """A fall is never rounded to 100%, which would mean that nothing is left.

    >>> signed_percent(12.3), signed_percent(-99.96), signed_percent(-99.9999)
    ('+12%', '-99.96%', 'beyond -99.99%')
    """
    if value < -99:
        return "beyond -99.99%" if value < -99.99 else f"{value:.2f}%"
    return f"{'+' * (value >= 0.05)}{percent(value)}"


def likelihood(trend: TrendAnswer) -> str:
    """How sure the likelier direction is; "" if neither is much likelier. The top grades need a verdict.

    >>> likelihood(TrendAnswer(direction="no clear trend", probability_rising=0.07))
    'probably'
    """
    sure = abs(0.5 - (0.5 if trend.probability_rising is None else trend.probability_rising)) + 0.5
    if trend.direction in ("rising", "falling"):
        return "almost certainly" if sure >= 0.999 else "very likely" if sure >= 0.95 else "probably"
    return (
        "" if trend.direction != "no clear trend" or sure < 0.8 else "probably" if sure >= 0.9 else "possibly"
    )


def moving(trend: TrendAnswer, better: Better = "neither") -> str:
    """The likelier direction in graded words, such as "very likely improving"; "" if there is none."""
    rose = (trend.probability_rising or 0) > 0.5
    way = {None: "rising" if rose else "falling", True: "improving", False: "worsening"}[
        is_improvement(rose, better)
    ]
    return f"{likelihood(trend)} {way}" if likelihood(trend) else ""


def leaning(trend: TrendAnswer, better: Better = "neither") -> str:
    """What follows "no clear trend". It is of the past, since the record may have ended.

    >>> leaning(TrendAnswer(direction="no clear trend", probability_rising=0.07), "lower")
    ': it probably improved, but that could be chance'
    """
    rose = (trend.probability_rising or 0) > 0.5
    went = {None: "rose" if rose else "fell", True: "improved", False: "worsened"}
    grade = likelihood(trend)
    return f": it {grade} {went[is_improvement(rose, better)]}, but that could be chance" * bool(grade)


def turning(answers: Answers) -> str:
    """The course of a series that went one way and then the other; "" for any other."""
    points = answers.changes.points
    if len({point.shift.size.value > 0 for point in points}) > 1:
        steps = [
            f"{'rose' if point.shift.size.value > 0 else 'fell'} around {point.year}" for point in points
        ]
        return f"{', '.join(steps[:-1])} and then {steps[-1]}"
    if turn := answers.smooth.turn:
        first, then = ("rose", "fell") if turn.before.size.value > 0 else ("fell", "rose")
        return f"{first} until about {turn.year} and then {then} again"
    return ""


def has_ended(answers: Answers) -> bool:
    """Whether the record stops before the years of its status."""
    status = answers.status
    return not status.years and any(last.year < (status.first_year or 0) for last in answers.record[-1:])


def variables_named(adjusted: AdjustedAnswer) -> str:
    return listing(map(label, adjusted.variables))


def is_improvement(rose: bool, better: Better) -> bool | None:
    """None when neither direction is the better one."""
    return None if better == "neither" else rose == (better == "higher")


@dataclass(frozen=True)
class Wording:
    """Sentences about `subject`, such as "Chlorophyll at North Basin"."""

    subject: str
    plan: Plan
    better: Better = "neither"

    def everything(self, answers: Answers) -> list[str]:
        if has_ended(answers):
            last = answers.record[-1].year
            ended = f"{self.subject} has no values after {last}, so its present state is not known."
            return [ended, *self.trends(answers)]
        return [*self.this_year(answers), *self.trends(answers), self.state(answers)]

    def headline(self, answers: Answers) -> str:
        """The trend of the whole period, with any turn in it and any suspect value that it hangs on."""
        sentence = self.trend(answers.trend)
        if course := turning(answers):
            sentence = f"{self.subject} {course}. {self._called('Overall it').trend(answers.trend)}"
        other = answers.without_suspects
        if other and other.trend.direction != answers.trend.direction:
            sentence += self._hangs_on(answers, self._called("it").trend(other.trend))
        return sentence

    def trends(self, answers: Answers) -> list[str]:
        """The whole period, the recent one if it is shorter, and how and why it changed."""
        sentences, other = [self.headline(answers)], answers.without_suspects
        if not answers.trend.reason and 0 < answers.recent.months < answers.trend.months:
            sentences.append(self._called("More recently it").trend(answers.recent))
            if other and other.recent.direction != answers.recent.direction:
                sentences[-1] += self._hangs_on(answers, self._called("it").trend(other.recent))
        sentences += self.asked(answers)
        if not answers.trend.reason:
            sentences += [self._changes(answers.changes), *self._seasons(answers.seasons)]
        return sentences + self._smooth(answers)

    def asked(self, answers: Answers) -> list[str]:
        """The events and the adjusted trend."""
        return [
            *map(self._event, answers.events),
            *([self._adjusted(answers.adjusted)] if answers.adjusted else []),
        ]

    def this_year(self, answers: Answers) -> list[str]:
        sentences, other = [self.year(answers.year)], answers.without_suspects
        if other and _verdicts(other.year) != _verdicts(answers.year):
            sentences[0] += self._hangs_on(answers, self._called("the level").year(other.year))
        if answers.adjusted and answers.adjusted.year.figure is not None:
            subject = f"With {variables_named(answers.adjusted)} allowed for, the level"
            sentences.append(self._called(subject).year(answers.adjusted.year))
        return sentences

    def state(self, answers: Answers) -> str:
        """The status, with any suspect value that it hangs on."""
        sentence, other = self.status(answers.status), answers.without_suspects
        if other and status_differs(answers.status, other.status):
            sentence += self._hangs_on(answers, self._called("it").status(other.status))
        return sentence

    def _called(self, subject: str) -> "Wording":
        return Wording(subject, self.plan, self.better)

    @staticmethod
    def _hangs_on(answers: Answers, otherwise: str) -> str:
        values = answers.without_suspects.values if answers.without_suspects else ""
        return f" This hangs on {values}, which may be a slip. Without that, {otherwise}"

    def amount(self, value: float) -> str:
        return f"{number(value)} {self.plan.unit}".strip()

    def _interval(self, estimate: Estimate, sign: int = 1) -> str:
        if estimate.lower is None or estimate.upper is None:
            return "no interval can be given"
        lower, upper = sorted((sign * estimate.lower, sign * estimate.upper))
        return f"{100 * self.plan.level:g}% interval {number(lower)} to {number(upper)}"

    def trend(self, trend: TrendAnswer) -> str:
        if trend.direction == "too little data" or trend.p is None:
            return f"{self.subject} has too little data for a trend: {trend.reason}."
        years, evidence = span(trend.first_year, trend.last_year), p_phrase(trend.p)
        if trend.q is not None and probability(trend.q) != probability(trend.p):
            evidence += f", adjusted {probability(trend.q)}"
        if trend.direction == "stable":
            margin = self.amount(trend.stable_within or 0)
            return f"{self.subject} was stable over {years}: any trend is no more than {margin} a year."
        if trend.direction == "no clear trend":
            sentence = f"{self.subject} shows no clear trend over {years} ({evidence})"
            sentence += leaning(trend, self.better)
            if trend.detectable is not None:
                missed = self.amount(trend.detectable)
                missed = percent(trend.detectable_percent or 0) if self._in_percent(trend) else missed
                sentence += f"; a trend under {missed} a year could be missed"
            return f"{sentence}.{self._withheld(trend)}"
        sign = 1 if trend.direction == "rising" else -1
        size = ""
        if trend.percent and self._in_percent(trend):
            ends = sorted(sign * (end or 0) for end in (trend.percent.lower, trend.percent.upper))
            size = f" by {percent(min(abs(trend.percent.value), 99 if sign < 0 else 1e9))} a year"
            evidence = (
                f"{100 * self.plan.level:g}% interval {percent(ends[0])} to {percent(ends[1])}; {evidence}"
            )
        elif trend.slope and trend.slope.value:
            size = f" by {self.amount(abs(trend.slope.value))} a year"
            evidence = f"{self._interval(trend.slope, sign)}; {evidence}"
        judgement = {None: "", True: ", an improvement", False: ", a deterioration"}
        return (
            f"{self.subject} {'rose' if sign > 0 else 'fell'}{size} over {years}"
            f"{judgement[is_improvement(sign > 0, self.better)]} ({evidence}).{self._withheld(trend)}"
        )

    def _in_percent(self, trend: TrendAnswer) -> bool:
        return self.plan.log and trend.percent is not None and not self.plan.is_published

    def _withheld(self, trend: TrendAnswer) -> str:
        if trend.slope or trend.slope_bounds is None:
            return ""
        least, greatest = trend.slope_bounds
        return (
            f" The slope is withheld: non-detects leave it anywhere from {number(least)} to "
            f"{self.amount(greatest)} a year."
        )

    def _event(self, event: EventAnswer) -> str:
        name = f'"{event.name}" ({event.date}{f" to {event.until}" if event.until else ""})'
        if event.shift is None:
            return f"There is too little data to judge {name}: {event.reason}."
        beside = (
            f"what {listing(event.controls)} did and " * bool(event.controls) + "the trend already under way"
        )
        size = f"{self._shift(event.shift, with_p=True)}, beside {beside}"
        if event.shift.p < self.plan.alpha:
            return f"After {name} the level changed by {size}."
        return f"{name} had no clear effect: {size}."

    def _adjusted(self, adjusted: AdjustedAnswer) -> str:
        names = variables_named(adjusted)
        sentence = self._called(f"With {names} allowed for, it").trend(adjusted.trend)
        if adjusted.share_of_variance is None:
            return sentence
        shares = [f"{adjusted.share_of_variance:.0%} of the variation between years"]
        if (share := adjusted.share_of_trend) is not None:
            shares.insert(
                0, f"{'none' if share < 0.005 else 'all' if share > 1 else f'{share:.0%}'} of the trend"
            )
        return f"{sentence} The share that goes with {names} is {listing(shares)}."

    def _changes(self, changes: ChangesAnswer) -> str:
        if changes.p is None:
            return f"There is too little data to look for abrupt changes: {changes.reason}."
        if not changes.points:
            return f"No abrupt change was found ({p_phrase(changes.p)})."
        steps = (
            f"in {point.year}{f' ({point.earliest} to {point.latest})' * (point.earliest < point.latest)} by "
            f"{self._shift(point.shift, with_p=True)}"
            for point in changes.points
        )
        return f"The level changed abruptly {listing(steps)}."

    def _seasons(self, seasons: SeasonsAnswer) -> list[str]:
        if seasons.p is None or seasons.p >= self.plan.alpha:
            return []
        rates = (
            f"{self._size(each.rate, each.rate.size.value)} in {season_name(each.months)}"
            for each in seasons.trends
        )
        return [f"The trend differs between seasons ({p_phrase(seasons.p)}). A year brings {listing(rates)}."]

    def _smooth(self, answers: Answers) -> list[str]:
        smooth, sentences = answers.smooth, []
        if smooth.periods:
            spells = (
                f"{spell.direction} in {span(int(spell.start[:4]), int(spell.end[:4]))}"
                for spell in smooth.periods
            )
            sentences.append(f"The smooth trend was clearly {listing(spells)}.")
        if change := smooth.change:
            sentences.append(
                f"From {span(*change.earlier)} to {span(*change.later)} its level changed by "
                f"{self._shift(change.shift)}."
            )
        for step in smooth.steps:
            size = f"is a step of {self._shift(step.shift)}" if step.shift else "cannot be sized"
            sentences.append(f"The change of method in {step.month} {size}, and is not counted as trend.")
        return sentences

    def _size(self, shift: Shift, value: float | None) -> str:
        value = value or 0
        return signed_percent(value) if shift.in_percent else f"{'+' * (value > 0)}{self.amount(value)}"

    def _shift(self, shift: Shift, *, with_p: bool = False) -> str:
        value, lower, upper = (self._size(shift, end) for end in vars(shift.size).values())
        interval = "" if lower == upper else f"{100 * self.plan.level:g}% interval {lower} to {upper}"
        evidence = "; ".join(filter(None, [interval, p_phrase(shift.p) * with_p]))
        return f"{value} ({evidence})" if evidence else value

    def year(self, year: YearAnswer) -> str:
        opening = f"{self.subject} in {self.plan.year}"
        baseline = year.baseline
        if year.figure is None:
            return f"{opening} cannot be judged: {baseline.reason}."
        if baseline.difference is None:
            sentence = f"{opening} was {self.amount(year.figure)}, but has no baseline: {baseline.reason}."
            return sentence + (
                f" It was {self._against_trend(year.trend)}." if year.trend.p is not None else ""
            )
        parts = [f"{self._distance(baseline)} the {span(baseline.first_year, baseline.last_year)} norm"]
        is_record = year.ranked_years > 1 and year.rank in (1, year.ranked_years)
        parts[0] += " (within the usual range)" * (baseline.verdict == "usual" and not is_record)
        even_so = " An ordinary year could still differ as much." * (
            baseline.verdict == "usual" and is_record
        )
        parts += [self._rank(year)] if year.ranked_years > 1 else []
        parts += [self._against_trend(year.trend)] if year.trend.p is not None else []
        lead = "" if baseline.verdict == "usual" else f"unusually {baseline.verdict}: "
        return (
            f"{opening} was {lead}{', '.join(parts[:-1])}{', and ' * (len(parts) > 1)}{parts[-1]}.{even_so}"
        )

    def _distance(self, comparison: YearComparison) -> str:
        difference = comparison.difference or 0
        size = percent(abs(comparison.percent or 0)) if self.plan.log else self.amount(abs(difference))
        size = "over 99%" if self.plan.log and (comparison.percent or 0) < -99 else size
        return f"{size} {'above' if difference >= 0 else 'below'}"

    def _against_trend(self, comparison: YearComparison) -> str:
        if comparison.verdict == "usual":
            return "in line with the trend"
        return f"out of line with the trend ({self._distance(comparison)} it)"

    @staticmethod
    def _rank(year: YearAnswer) -> str:
        from_top, from_bottom = year.rank or 1, year.ranked_years + 1 - (year.rank or 1)
        place, end = (from_top, "highest") if from_top <= from_bottom else (from_bottom, "lowest")
        of = counted(year.ranked_years, "year")
        if place > len(_ORDINALS):
            return f"among the middle ranks of {of}"
        return f"{'the' if place == 1 else _ORDINALS[place - 1]} {end} of {of}"

    def status(self, status: StatusAnswer) -> str:
        season = "" if status.season == ALL_YEAR else f"{season_name(status.season)} "
        measure = f"{season}{status.statistic} for {span(status.first_year, status.last_year)}"
        if status.mean is None:
            verdict = f' That puts it in class "{status.class_name}".' if status.class_name else ""
            return f"{self.subject} has no {measure}: {status.reason}.{verdict}"
        mean = f"{self.amount(status.mean.value)} ({self._interval(status.mean)})"
        sentence = f"{self.subject} had {'an' if measure[0] in 'AO' else 'a'} {measure} of {mean}"
        if status.class_name:
            sentence += f': class "{status.class_name}"'
            if status.probabilities:
                sentence += f", with a probability of {chance(status.confidence or 0)}"
        if status.carlson:
            sentence += f". Its Carlson index is {status.carlson.value:.0f} ({status.trophic_state})"
        return f"{sentence}."


def _verdicts(year: YearAnswer) -> tuple[str, str]:
    return year.baseline.verdict, year.trend.verdict


def status_differs(status: StatusAnswer, other: StatusAnswer) -> bool:
    """Whether the class or trophic state differs, or the mean lies outside the other's interval."""
    if (status.class_name, status.trophic_state) != (other.class_name, other.trophic_state):
        return True
    if status.mean is None or other.mean is None or other.mean.lower is None or other.mean.upper is None:
        return False
    return not other.mean.lower <= status.mean.value <= other.mean.upper
