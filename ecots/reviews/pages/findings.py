"""The sentences that open a review. Their number does not grow with the number of sites."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from ecots.models.sizes import plain_name
from ecots.phrases import amount, counted, listing, span
from ecots.results.labels import capitalised
from ecots.reviews import changes as kinds
from ecots.reviews.pages.standing import IMPROVING, WORSENING, Standing, ranked
from ecots.reviews.stored import UNNAMED_SITE, DriverRecord, ReviewRecord
from ecots.trends.status import TROPHIC_WORDS
from ecots.trends.wording import has_ended, signed_percent

_MOST_NAMED, _CLOSE_CALL = 3, 0.7
_VERBS = {WORSENING: "worsened", IMPROVING: "improved", "rising": "risen", "falling": "fallen"}
_BEST = " (the best class)"
Standings = Sequence[Standing]


def _sites(everything: Standings) -> int:
    return len({each.record.site for each in everything})


def _grouped(everything: Iterable[Standing], key: Callable[[Standing], str]) -> dict[str, list[Standing]]:
    groups: dict[str, list[Standing]] = {}
    for each in everything:
        groups.setdefault(key(each), []).append(each)
    return groups


def _subjects(chosen: Iterable[Standing], everything: Standings) -> str:
    """Such as "phosphate at A, B and C", in few words however many they are."""
    chosen = list(chosen)
    if _sites(everything) == 1:
        return listing((each.name for each in chosen), most=_MOST_NAMED + 1)

    def sites(group: Standings) -> str:
        return listing(dict.fromkeys(each.record.site_label for each in group), most=_MOST_NAMED)

    if len(groups := _grouped(chosen, lambda each: each.name)) > 2:
        places = {each.record.site for each in chosen}
        is_all = len(chosen) == sum(each.record.site in places for each in everything)
        return f"{'every variable' if is_all else 'several variables'} at {sites(chosen)}"
    return ", and ".join(f"{name} at {sites(group)}" for name, group in groups.items())


def _hanging(everything: Standings, verdict: Callable[[Standing], str | None], clause: str) -> str:
    """Where a verdict hangs on suspect values, the answer without them. Many sites get a caution instead."""
    if _sites(everything) > 1:
        return ""
    moved = [
        (each, other) for each in everything if (other := each.without) and verdict(other) != verdict(each)
    ]
    sentences = [
        f" For {_subjects([each], everything)}, that hangs on suspect data ({each.suspects}), without which "
        f"{clause.format(verdict(other) or 'none')}."
        for each, other in moved[:2]
    ]
    more = f" So do the verdicts on {_subjects((each for each, _ in moved[2:]), everything)}."
    return "".join(sentences) + more * (len(moved) > 2)


def attention(everything: Standings) -> str:
    """The sites that need it, by name."""
    sites = ranked(everything)
    judged = (each for each in everything if each.status.class_name or not each.obscurity[0])
    if len(sites) == 1 or all(each.record.better == "neither" for each in judged):
        return ""
    names = [site.label for site in sites if site.need]
    if not names:
        return f"None of the {len(sites):,} sites is in a poor class or clearly getting worse."
    count = f"{'All' if len(names) == len(sites) else f'{len(names):,} of the'} {len(sites):,} sites"
    lead = ", above all" if len(names) > _MOST_NAMED else ":"
    return f"{count} {'needs' if len(names) == 1 else 'need'} attention{lead} {listing(names[:_MOST_NAMED])}."


def state(everything: Standings) -> str:
    """The classes; or else the trophic state; or else the level itself."""
    known = [each for each in everything if each.status.mean or each.status.class_name]
    if all(has_ended(each.record.answers) for each in everything):
        return "There are no recent results, so the state of the water is not known."
    if not known:
        why = f": {everything[0].status.reason}" * (len(everything) == 1 and not everything[0].record.error)
        return f"The recent results do not say what state the water is in{why}."
    known.sort(key=lambda each: each.obscurity)
    years = span(known[0].status.first_year, known[0].status.last_year)
    classed = [each for each in known if each.status.class_name]
    trophic = sorted(
        (each for each in known if each.status.trophic_state), key=lambda each: each.record.better != "lower"
    )
    if _sites(everything) > 1:
        groups = list(_grouped(classed or trophic or known, lambda each: each.name).values())
        clauses = [_across_sites(group) for group in groups[: 2 if classed else 1]]
        sentence = f"In {years}, {'; '.join(clauses)}."
    else:
        place = known[0].record.site_label.replace(UNNAMED_SITE, "the water")
        if classed:
            worst_first = sorted(classed, key=lambda each: -each.poorness)
            words = "was " + listing(
                (f"{_class(each, each.status.class_name)} for {_level(each)}" for each in worst_first), most=4
            )
        elif trophic:
            kind = trophic[0].status.trophic_state or ""
            words = f"was {TROPHIC_WORDS.get(kind, kind)} ({kind}), going by its {_level(trophic[0])}"
        else:
            first, *others = known = known[:_MOST_NAMED]
            place = first.name + f" at {place}" * (first.record.site_label != UNNAMED_SITE)
            words = listing([f"averaged {_mean(first)}", *(f"{each.name} {_mean(each)}" for each in others)])
        sentence = f"In {years} {place} {words}."
    if classed:
        head, best, rest = sentence.partition(_BEST)
        sentence = head + best + rest.replace(_BEST, "")
        return sentence + _hanging(classed, lambda each: each.status.class_name, 'the class is "{}"')
    if trophic:
        return sentence + _hanging(trophic, lambda each: each.status.trophic_state, "the water is {}")
    quoted = [each for each in known if _sites(everything) == 1 or each.name == known[0].name]
    return sentence + _hanging(quoted, _mean, "it averaged {}")


def _class(each: Standing, name: str | None) -> str:
    """A class called "High" is often the best, and must not be read as a high level."""
    classes, better = each.status.classes, each.record.better
    is_best = better != "neither" and name == classes[0 if better == "lower" else -1]
    return f'"{name}"' + _BEST * (is_best and str(name).casefold() == "high")


def _mean(each: Standing) -> str:
    return amount(each.status.mean.value, each.record.unit) if each.status.mean else "mostly not detected"


def _level(each: Standing) -> str:
    return f"{each.name} ({_mean(each)}{', a close call' * ((each.status.confidence or 1) < _CLOSE_CALL)})"


def _across_sites(group: Standings) -> str:
    name, status = group[0].name, group[0].status
    if status.class_name:
        tally, names = Counter(each.status.class_name for each in group), status.classes
        best_first = names[::-1] if group[0].record.better == "higher" else names
        first, *others = (each for each in best_first if tally[each])
        parts = [f"{_class(group[0], first)} at {counted(tally[first], 'site')}"]
        parts += [f'"{each}" at {tally[each]:,}' for each in others]
        return f"{name} was {listing(parts)}"
    if status.trophic_state:
        tally = Counter(each.status.trophic_state for each in group)
        parts = [
            f"{words} at {counted(tally[kind], 'site')}"
            for kind, words in TROPHIC_WORDS.items()
            if tally[kind]
        ]
        return f"going by {name}, the water was {listing(parts)}"
    low, *_, high = sorted(
        [*group, group[0]], key=lambda each: each.status.mean.value if each.status.mean else 0
    )
    ends = (f"{_mean(each)} at {each.record.site_label}" for each in dict.fromkeys([low, high]))
    return f"{name} averaged {'from ' * (low is not high)}{' to '.join(ends)}"


def _movements(everything: Standings, course: Callable[[Standing], str]) -> str:
    """Such as "chlorophyll has worsened at 2 sites and nitrate at 1; silica has risen at 5 sites"."""
    by_course, clauses = _grouped(everything, course), []
    for kind, verb in _VERBS.items():
        counts = Counter(each.name for each in by_course.get(kind, ())).most_common()
        if counts and _sites(everything) == 1:
            names = [name for name, _ in counts]
            clauses.append(f"{listing(names, most=5)} {'has' if len(names) == 1 else 'have'} {verb}")
        elif counts:
            (first, count), *others = counts
            parts = [f"{first} has {verb} at {counted(count, 'site')}", *(f"{n} at {c:,}" for n, c in others)]
            clauses.append(listing(parts, most=4))
    return "; ".join(clauses)


def direction(everything: Standings) -> str:
    """Whether things are getting better, over the whole record and lately."""
    judged = [each for each in everything if each.course not in ("failed", "too little data")]
    if not judged:
        return "There is too little data to say whether anything is changing."
    trends = [each.record.answers.trend for each in judged]
    years = span(min(each.first_year or 9999 for each in trends), max(each.last_year or 0 for each in trends))
    moved = _movements(everything, lambda each: each.course)
    sentence = f"Over {years}, {moved or 'nothing has clearly risen or fallen'}."
    courses = {each.course for each in judged}
    if IMPROVING in courses and WORSENING not in courses | {each.recent_course for each in judged}:
        sentence += " Nothing has clearly worsened."
    if any(each.recent_course not in ("", "too little data") for each in judged):
        lately = _movements(everything, lambda each: each.recent_course) or "nothing has clearly changed"
        sentence += f" In the last {judged[0].recent_years} years, {lately}."
    return sentence + _hanging(judged, lambda each: each.course, "the verdict is “{}”")


def region(everything: Standings, typical: Mapping[str, tuple[str, float | None]]) -> str:
    """`typical` has each pooled variable's direction, and its size in percent a year if that is known."""
    first = {each.record.variable: each for each in reversed(everything)}
    by_course: dict[str, list[str]] = {}
    for variable, (way, size) in typical.items():
        if way in ("rising", "falling"):
            rate = f" ({signed_percent(size)} a year)" if size else ""
            by_course.setdefault(first[variable].course_of(way), []).append(first[variable].name + rate)
    clauses = [
        f"{listing(names, most=4)} {'is' if len(names) == 1 else 'are'} {course}"
        for course in _VERBS
        if (names := by_course.get(course))
    ]
    if not clauses:
        return "Taking all the sites together, there is no clear trend in any variable." * bool(typical)
    return f"Taking all the sites together, {'; '.join(clauses)}."


def this_year(everything: Standings) -> str:
    year = everything[0].year
    judged = [each for each in everything if each.record.answers.year.baseline.p is not None]
    if not judged:
        return f"There is too little data to say whether {year} was unusual."
    flagged = [each for each in judged if each.record.answers.year.baseline.verdict != "usual"]
    clear = sorted(
        (each for each in flagged if each.unusual), key=lambda each: each.record.answers.year.baseline.p or 0
    )
    ways = _grouped(clear, lambda each: each.unusual)
    clauses = [f"unusually {way} for {_subjects(group, everything)}" for way, group in ways.items()]
    sentence = f"{year} was {', and '.join(clauses) or 'within the usual range for everything judged'}."
    if flagged and not clear:
        ways = _grouped(flagged, lambda each: each.record.answers.year.baseline.verdict)
        which = ", and ".join(f"{way} for {_subjects(group, everything)}" for way, group in ways.items())
        if len(flagged) > 2 and _sites(everything) > 1:
            which = f"outside the usual range for {len(flagged):,} of {len(judged):,} yearly figures"
        sentence = f"{year} was {which}, which may be chance: one ordinary figure in twenty is as far out."
    return sentence + _hanging(
        judged, lambda each: each.record.answers.year.baseline.verdict, "the year is {}"
    )


def since_previous(record: ReviewRecord) -> str:
    if record.previous_year is None:
        return ""
    tally = Counter(change.kind for change in record.changes)
    nouns = {
        kinds.CLASS: ("change of class", "changes of class"),
        kinds.TROPHIC: ("change of trophic state", "changes of trophic state"),
        kinds.TREND: ("changed trend verdict", ""),
        kinds.RECENT: ("changed verdict on the recent trend", "changed verdicts on the recent trend"),
        kinds.YEAR: ("series that became or ceased to be unusual",) * 2,
        kinds.REVISED: ("series with revised earlier data",) * 2,
        kinds.FAILURE: ("failure that is new or mended", "failures that are new or mended"),
        kinds.NEW: ("new series",) * 2,
        kinds.GONE: ("series dropped",) * 2,
        kinds.SETTING: ("changed setting", ""),
    }
    parts = [counted(tally[kind], *noun) for kind, noun in nouns.items() if tally[kind]]
    moved = _by_method(record)
    why = f" The method changed, and not the lake, in {moved:,} of these." * bool(moved)
    return f"Since the {record.previous_year} review: {listing(parts) or 'no verdict has changed'}.{why}"


def _by_method(record: ReviewRecord) -> int:
    return sum(change.cause == kinds.METHOD for change in record.changes)


def _studies(studies: Sequence[DriverRecord], everything: Standings) -> list[str]:
    """Each study once, with its sites if the review has several."""
    labels = {each.record.site: each.record.site_label for each in everything}
    places: dict[str, dict[str, None]] = {}
    for study in studies:
        sites = places.setdefault(f"the {study.kind} for {plain_name(study.response)}", {})
        sites |= {labels[study.site]: None} if study.site in labels and len(labels) > 1 else {}
    return [name + f" at {listing(sites, most=_MOST_NAMED)}" * bool(sites) for name, sites in places.items()]


def cautions(record: ReviewRecord, everything: Standings) -> list[str]:
    """What could mislead a reader of the first page."""
    failed = [each for each in everything if each.record.error]
    studies = [study for study in record.drivers if study.error]
    names = listing([_subjects(failed, everything)] * bool(failed) + _studies(studies, everything), most=3)
    found = [f"{counted(len(failed) + len(studies), 'analysis', 'analyses')} failed: {names}."] * bool(names)
    if moved := _by_method(record):
        found.append(
            f"{counted(moved, 'verdict')} moved since the {record.previous_year} review because ecots "
            "changed its method, and not because of the new samples. The table of changes names each."
        )
    if _sites(everything) > 1 and (hanging := [each for each in everything if each.hangs_on_suspects]):
        found.append(
            f"Verdicts on {_subjects(hanging, everything)} hang on suspect data. Each site's findings give "
            "the answer without it too."
        )
    return [*found, *weaknesses(everything)]


def weaknesses(everything: Standings) -> list[str]:
    found = []
    tests: dict[str, Callable[[Standing], bool]] = {
        f"{everything[0].year} is only partly sampled for {{}}.": lambda each: each.is_part_year,
        "The data stop early for {}, so those verdicts are not of today.": lambda each: each.has_lapsed,
        "Too little data leaves the trend unjudged for {}.": lambda each: each.course == "too little data",
        "Most results are below the detection limit for {}.": lambda each: each.is_mostly_undetected,
    }
    for wording, applies in tests.items():
        if chosen := list(filter(applies, everything)):
            is_all = len(chosen) == len(everything) > 1
            found.append(wording.format("every variable" if is_all else _subjects(chosen, everything)))
    if all(each.record.better == "neither" for each in everything):
        found.append("The settings do not say which way is better, so no change is called an improvement.")
    if any(each.course == "no clear trend" for each in everything):
        found.append("“No clear trend” does not mean no change: a slow one can be missed.")
    return [capitalised(text) for text in found]
