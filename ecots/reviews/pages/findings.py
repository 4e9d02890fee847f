"""The findings that open a review. Their number does not grow with the number of sites."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

from ecots.phrases import counted, listing, span
from ecots.reviews.pages.standing import IMPROVING, RETURNED, WORSENING, Standing, grouped, ranked
from ecots.reviews.stored import UNNAMED_SITE
from ecots.trends.answers import judged
from ecots.trends.findings import by_chance, holds_up, status_period
from ecots.trends.statistics import MEANS
from ecots.variables import known as is_known
from ecots.wording import reviews as words
from ecots.wording.effect import Effect
from ecots.wording.finding import Finding, Kind
from ecots.wording.reviews import Among, Attention, Moving, Suspect, ThisYear, Water
from ecots.wording.seasons import season_name
from ecots.wording.trends import HAS, TROPHIC_WORDS

MOST_NAMED, _MOST_VARIABLES = 3, 4
_VERBS = {way: HAS[way] for way in (WORSENING, IMPROVING, "rising", "falling")} | {RETURNED: words.RETURNED}
Standings = Sequence[Standing]


def count_sites(everything: Standings) -> int:
    return len({each.record.site for each in everything})


def _joined(kind: Kind, parts: Iterable[Finding]) -> Finding:
    return reduce(lambda first, other: kind(first, other=other), parts)


def _site_names(group: Iterable[Standing]) -> str:
    return listing(dict.fromkeys(each.record.site_label for each in group), most=MOST_NAMED)


def subjects(chosen: Standings, everything: Standings) -> str | Finding:
    """Such as "phosphate at A, B and C", in few words however many they are."""
    if count_sites(everything) == 1:
        return listing((each.name for each in chosen), most=MOST_NAMED + 1)
    if len(groups := grouped(chosen, lambda each: each.name)) > 2:
        places = {each.record.site for each in chosen}
        is_all = len(chosen) == sum(each.record.site in places for each in everything)
        return (Among.ALL_AT if is_all else Among.SEVERAL)(sites=_site_names(chosen))
    return _joined(Among.BOTH, (Among.AT(name, sites=_site_names(group)) for name, group in groups.items()))


def _checked(
    found: Finding, everything: Standings, kind: Kind, verdict: Callable[[Standing], object]
) -> Finding:
    """Where a verdict hangs on suspect values, the answer without them. Many sites get a caution instead."""
    if count_sites(everything) > 1:
        return found
    moved = [
        (each, other) for each in everything if (other := each.without) and verdict(other) != verdict(each)
    ]
    hanging = (
        Suspect.HANGS(each.name, values=each.suspects, otherwise=kind(verdict(other) or "none"))
        for each, other in moved[:2]
    )
    return found.then(*hanging, Suspect.MORE([each.name for each, _ in moved[2:]]) if moved[2:] else None)


def attention(everything: Standings) -> Finding | None:
    """The sites that need it, by name. There is no all-clear unless something was checked."""
    sites = ranked(everything)
    checked = [
        each
        for each in everything
        if each.record.better != "neither" and (each.status.class_name or each.is_current)
    ]
    if len(sites) == 1 or not checked:
        return None
    if names := [site.label for site in sites if site.need]:
        kinds = (
            (Attention.ALL, Attention.ALL_MANY)
            if len(names) == len(sites)
            else (Attention.SOME, Attention.MANY)
        )
        return kinds[len(names) > MOST_NAMED](names[:MOST_NAMED], needing=len(names), count=len(sites))
    if signs := [each for each in everything if each.is_worsening]:
        return Attention.NONE_FIRM(count=len(sites)).then(Attention.UNCONFIRMED(subjects(signs, everything)))
    if count_sites(checked) < len(sites):
        return Attention.NONE_JUDGED(count_sites(checked), count=len(sites))
    return (Attention.NONE_OR_POOR if any(each.status.class_name for each in checked) else Attention.NONE)(
        count=len(sites)
    )


def state(everything: Standings) -> Finding:
    """The classes; or else the trophic state; or else the level itself."""
    if all(each.record.answers.has_ended for each in everything):
        return Water.ENDED()
    known = [
        each for each in everything if each.status.class_name or _mean(each).kind is not Water.UNMEASURED
    ]
    if not known:
        reason = (
            everything[0].status.reason if len(everything) == 1 and not everything[0].record.error else ""
        )
        return Water.UNKNOWN_BECAUSE(reason) if reason else Water.UNKNOWN()
    known.sort(key=lambda each: each.precedence)
    classed = sorted((each for each in known if each.status.class_name), key=lambda each: -each.poorness)
    trophic = sorted(
        (each for each in known if each.status.trophic_state), key=lambda each: each.record.better != "lower"
    )
    # One sentence has one period.
    years = _years((classed or trophic or known)[0])
    later = [each for each in classed if _years(each) != years]
    classed, known = ([each for each in group if _years(each) == years] for group in (classed, known))
    if count_sites(everything) > 1:
        groups = list(grouped(classed or trophic or known, lambda each: each.name).values())
        return Water.ACROSS(
            _joined(Among.CLAUSES, map(_across_sites, groups[: 2 if classed else 1])), period=years
        )
    site = known[0].record.site_label
    place = Water.UNNAMED() if site == UNNAMED_SITE else site
    if classed:
        classes = [
            Water.CLASS_FOR(_level(each), name=_class(each, each.status.class_name)) for each in classed
        ]
        found = Water.CLASSED(listing(classes, most=4), period=years, place=place)
        found = _checked(found, classed, Suspect.CLASS, lambda each: each.status.class_name)
        return found.then(state(later) if later else None)
    if trophic:
        kind = trophic[0].status.trophic_state or ""
        found = Water.TROPHIC(
            _basis(trophic[0]) if trophic[0].status.trophic_season else _level(trophic[0]),
            period=years,
            place=place,
            words=TROPHIC_WORDS[kind],
            state=kind,
        )
        return _checked(found, trophic, Suspect.TROPHIC, lambda each: each.status.trophic_state)
    first, *others = known = known[:MOST_NAMED]
    lead = Water.AVERAGED(
        first.figure_name if site == UNNAMED_SITE else Among.AT(first.figure_name, sites=site),
        mean=_mean(first),
        is_mean=first.status.statistic in MEANS,
    )
    found = Water.LEVELS(
        [lead, *(Water.ALSO(each.figure_name, mean=_mean(each)) for each in others)], period=years
    )
    return _checked(found, known, Suspect.MEAN, lambda each: _mean(each).plain)


def _years(each: Standing) -> str:
    status = each.status
    return status_period(status) if len(status.season) == 12 else span(status.first_year, status.last_year)


def _basis(each: Standing) -> str | Finding:
    """What the trophic state goes by."""
    season = season_name(each.status.trophic_season, "")
    return Water.IN_SEASON(each.name, season=season) if season else each.name


def _class(each: Standing, name: str | None) -> Finding:
    """A class called "High" is often the best, and must not be read as a high level."""
    classes, better = each.status.classes, each.better
    is_best = better != "neither" and name == classes[0 if better == "lower" else -1]
    return (Water.BEST_CLASS if is_best and str(name).casefold() == "high" else Water.CLASS)(name)


def _mean(each: Standing) -> Finding:
    return (
        Water.MEAN(text) if (text := each.status.written(None, each.record.unit, 2)) else Water.UNMEASURED()
    )


def _level(each: Standing) -> Finding:
    return (Water.CLOSE_CALL if each.is_close_call else Water.LEVEL)(each.figure_name, mean=_mean(each))


def _across_sites(group: Standings) -> Finding:
    name, status = group[0].figure_name, group[0].status
    if status.class_name:
        tally, names = Counter(each.status.class_name for each in group), status.classes
        present = [each for each in (names[::-1] if group[0].better == "higher" else names) if tally[each]]
        kinds = [Water.AT_SITES, *[Water.AT_COUNT] * len(present)]
        return Water.WAS(
            name,
            states=[
                kind(_class(group[0], each), count=tally[each])
                for kind, each in zip(kinds, present, strict=False)
            ],
        )
    if status.trophic_state:
        tally = Counter(each.status.trophic_state for each in group)
        states = [
            Water.AT_SITES(text, count=tally[kind]) for kind, text in TROPHIC_WORDS.items() if tally[kind]
        ]
        return Water.GOING_BY(_basis(group[0]), states=states)
    ordered = sorted(group, key=lambda each: each.figure)
    low, high = (Among.AT(_mean(each), sites=each.record.site_label) for each in (ordered[0], ordered[-1]))
    kind = Water.RANGED if len(group) > 1 else Water.AVERAGED
    return kind(name, low=low, high=high, mean=low, is_mean=status.statistic in MEANS)


def _movements(everything: Standings, course: Callable[[Standing], str]) -> Finding:
    """Such as "chlorophyll has worsened at A and B, and nitrate at 5 sites; silica has risen at C"."""
    clearest_first = sorted(everything, key=lambda each: each.record.answers.changes.p or 0)
    by_course, sites, clauses = grouped(clearest_first, course), count_sites(everything), []

    def where(group: Standings) -> str | Finding:
        if len(group) == sites > 2:
            return Among.ALL_SITES(sites)
        return _site_names(group) if len(group) <= MOST_NAMED else counted(len(group), "site")

    for way, verb in _VERBS.items():
        groups = sorted(
            grouped(by_course.get(way, ()), lambda each: each.name).values(), key=len, reverse=True
        )
        named = len(groups) if len(groups) <= _MOST_VARIABLES + 1 else _MOST_VARIABLES
        more = [Among.MORE(len(groups) - named)] * (len(groups) > named)
        if groups and sites == 1:
            clauses.append(Moving.HAS([*(group[0].name for group in groups[:named]), *more], verb=verb))
        elif groups:
            # Variables that moved at the very same sites are named together.
            alike = grouped(groups[:named], lambda group: frozenset(each.record.site for each in group))
            kinds = [Moving.HAS_AT, *[Among.AT] * len(alike)]
            *parts, last = [
                kind([group[0].name for group in same], verb=verb, sites=where(same[0]))
                for kind, same in zip(kinds, alike.values(), strict=False)
            ] + more
            clauses.append(Among.BOTH(_joined(Among.COMMA, parts), other=last) if parts else last)
    return _joined(Among.CLAUSES, clauses) if clauses else Moving.NOTHING()


def direction(everything: Standings) -> Finding:
    """Whether things are getting better, over the whole record and lately, by each series' own verdict."""
    known = [each for each in everything if each.course not in ("failed", "too little data")]
    if not known:
        return Moving.TOO_LITTLE()
    trends, plan = [each.record.answers.trend for each in known], known[0].plan
    years = span(min(each.first_year or 9999 for each in trends), max(each.last_year or 0 for each in trends))
    found, several = (
        Moving.OVER(_movements(everything, lambda each: each.course), period=years),
        count_sites(everything) > 1,
    )
    if several:
        found = found.then(by_chance([each.record.answers for each in known], plan.alpha))
        firm = [each for each in known if holds_up(each.record.answers, plan.alpha)]
        if 0 < len(firm) <= MOST_NAMED < sum(each.course in _VERBS for each in known):
            found = found.then(Moving.FIRM(subjects(firm, everything)))
    # A variable that has moved, with no better direction known, may have worsened.
    is_doubtful = any(
        each.has_worsened or (each.course in ("rising", "falling") and not is_known(each.record.variable))
        for each in known
    )
    if any(each.course == IMPROVING for each in known) and not is_doubtful:
        found = found.then(Moving.NONE_WORSE())
    if recent := [each for each in known if each.recent_course not in ("", "too little data")]:
        moved = _movements(everything, lambda each: each.recent_course)
        chance = (
            Moving.BY_CHANCE(plan.alpha * len(recent))
            if several and moved.kind is not Moving.NOTHING
            else None
        )
        found = found.then(Moving.LATELY(moved, years=plan.recent_years), chance)
    return _checked(found, known, Suspect.COURSE, lambda each: each.course)


def region(everything: Standings, typical: Mapping[str, tuple[str, float | None]]) -> Finding | None:
    """`typical` has each pooled variable's direction, and its size in percent a year if that is known."""
    first = {each.record.variable: each for each in reversed(everything)}
    moved = grouped(typical, lambda variable: judged(typical[variable][0], first[variable].record.better))

    def named(variable: str) -> str | Finding:
        name, size = first[variable].name, typical[variable][1]
        return Moving.RATE(name, Effect.of_percent(size)) if size else name

    if clauses := [
        Moving.HAS([*map(named, moved[way])], verb=verb) for way, verb in _VERBS.items() if way in moved
    ]:
        return Moving.TYPICAL(_joined(Among.CLAUSES, clauses))
    return Moving.NONE_TYPICAL() if "no clear trend" in moved else None


def this_year(everything: Standings) -> Finding:
    year = everything[0].plan.year
    known = [each for each in everything if each.record.answers.year.baseline.p is not None]
    if not known:
        return ThisYear.TOO_LITTLE(year=year)

    def ways(kind: Kind, chosen: Standings) -> Finding:
        groups = grouped(chosen, lambda each: each.year.verdict)
        return _joined(
            Among.BOTH, (kind(subjects(group, everything), way=way) for way, group in groups.items())
        )

    flagged = sorted(
        (each for each in known if each.year.verdict != "usual"), key=lambda each: each.year.p or 0
    )
    found = ThisYear.USUAL(year=year)
    if clear := [each for each in flagged if each.unusual]:
        found = ThisYear.UNUSUAL(ways(ThisYear.CLEARLY, clear), year=year)
    elif len(flagged) > 2 and count_sites(everything) > 1:
        (name, way), times = Counter((each.name, each.year.verdict) for each in flagged).most_common(1)[0]
        expected = known[0].plan.alpha * len(known)
        found = ThisYear.COUNTED(
            len(flagged),
            count=len(known),
            year=year,
            expected=expected,
            way=way,
            name=name,
            is_common=times > 1,
        )
    elif flagged:
        found = ThisYear.CHANCE(ways(ThisYear.PERHAPS, flagged), year=year)
    return _checked(found, known, Suspect.YEAR, lambda each: each.year.verdict)
