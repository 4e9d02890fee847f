"""Sentences about one series: its course, events, last year and state."""

from ecots.wording.finding import Kind

TROPHIC_WORDS = {
    "oligotrophic": "poor in nutrients",
    "mesotrophic": "moderately enriched",
    "eutrophic": "rich in nutrients",
    "hypereutrophic": "very rich in nutrients",
}
# For each way that a series may go: what it did, and what it has done.
DID = {"rising": "rose", "falling": "fell", "improving": "improved", "worsening": "worsened"}
HAS = {"rising": "risen", "falling": "fallen", "improving": "improved", "worsening": "worsened"}
ORDINALS = ("the", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_RATE = "{Subject} {did} by {effect.size} a year on average over {period}"
_SEASONS = "The trend differs between seasons ({p:p}). A year brings {rates}."
_HAD = "{Subject} had a {statistic} of {exact} in {period} ({interval}){grade}."
_EVIDENCE = "({effect.interval}; {test})."


class Figure(Kind):
    """Numbers within other sentences."""

    ABOUT = "about {subject:digits {digits}} {unit}"
    BARE = "{subject:digits {digits}} {unit}"
    BOUND = "{bound} {subject:digits {digits}} {unit}"
    INTERVAL = "{percent:exact}% interval {lower} to {upper}"
    NO_INTERVAL = "no interval can be given"
    TEST = "{p:p}"
    ADJUSTED_TEST = "{p:p}, or {q:p} when adjusted for the other series"


class Subject(Kind):
    """Who a sentence is about."""

    AT = "{subject} at {place}"
    IT = "it"
    RECENT = ("taking the recent years alone, it", "more recently it")
    ADJUSTED = "with {subject} allowed for, it"
    ADJUSTED_NAME = "{subject} adjusted for {names}"
    LEVEL = "the level"
    TYPICAL = "its typical level"


class Trend(Kind):
    """The verdict on a period."""

    TOO_LITTLE = "{Subject} has too little data for a trend: {reason}."
    STABLE = (
        "{Subject} was stable over {period}.",
        "{Subject} was stable over {period}: any trend is no more than {margin:amount {unit}} a year.",
    )
    UNCLEAR = (
        "{Subject} shows no clear trend over {period}.",
        "{Subject} shows no clear trend over {period} ({test}).",
    )
    LEANING = (
        "{Subject} shows no clear trend over {period}: it {certainty:likelihood} {went}, but that could be "
        "chance.",
        "{Subject} shows no clear trend over {period} ({test}): it {certainty:likelihood} {went}, but that "
        "could be chance.",
    )
    MISSABLE = ("", "A trend under {effect.size} a year could be missed.")
    MOVED = (
        "{Subject} {certainty:likelihood} {did} over {period}, by about {effect.size} a year.",
        f"{_RATE} {_EVIDENCE}",
    )
    MOVING = (
        "{Subject} is {certainty:likelihood} {way}: it {did} by about {effect.size} a year over {period}.",
        f"{_RATE}, and is {{way}} {_EVIDENCE}",
    )
    HAS_MOVED = (
        "{Subject} has {certainty:likelihood} {went}: it {did} by about {effect.size} a year over {period}.",
        f"{_RATE}, and so {{went}} {_EVIDENCE}",
    )
    SHIFTED = ("{Subject} has {certainty:likelihood} {has} over {period}.", f"{_RATE} {_EVIDENCE}")
    UNSIZED = (
        "{Subject} {certainty:likelihood} {went} over {period}.",
        "{Subject} {went} over {period} ({test}).",
    )
    RETURNED = (
        "{Subject} {certainty:likelihood} changed during {period}, but did not end clearly higher or lower "
        "than it began.",
        "{Subject} changed during {period} ({change_test}), but did not end clearly higher or lower than it "
        "began ({test}).",
    )
    WITHHELD = (
        "",
        "The slope is withheld: non-detects leave it anywhere from {least:digits 3} to {greatest:digits 3} "
        "{unit} a year.",
    )
    ENDED = "{Subject} has no values after {year}, so its present state is not known."
    SUSPECT = "This hangs on {subject}, which may be a slip."


class Change(Kind):
    """When the level moved, and from what to what."""

    DATED = (
        "{Subject} {did} from {before} to {after} {when}{since}.",
        "{Subject} {did} from {before} to {after} {when}{since} ({effect}, {effect.interval}; {p:p}; the new "
        "level dates from {dates}).",
    )
    BOUNDED = (
        "{Subject} {did} from {before} to {after} {when}{since}.",
        "{Subject} {did} from {before} to {after} {when}{since} ({p:p}; the new level dates from {dates}).",
    )
    IN = "in {subject}"
    AROUND = "around {subject}"
    BETWEEN = "between {subject} and {end}"
    STAYED = ", and has stayed there"
    GOES_ON = ", and may not have stopped"
    ENDS = "{Subject} went from {before} to {after}."
    TOO_SOON = "{subject} were far from the years before, and are left out: it is too soon to call a change."
    BESIDE_A_LINE = "Apart from that it has been {subject} steadily."
    PERIODS = ("", "From {subject} to {period} its level changed by {effect} ({effect.interval}).")
    METHOD = (
        "",
        "The change of method in {subject} is a step of {effect} ({effect.interval}), and is not counted as "
        "trend.",
    )
    METHOD_UNSIZED = ("", "The change of method in {subject} cannot be sized, and is not counted as trend.")
    SHARED = (
        "{Subject} {did} abruptly at {count:count site} around {year}: {sites}. So many steps at once may "
        "come from a change of laboratory or method, and not from the water."
    )


class Event(Kind):
    """The response to something that was done."""

    NAME = ('"{subject}" ({year})', '"{subject}" ({date})')
    TOO_LITTLE = (
        "There is too little data to judge {subject}.",
        "There is too little data to judge {subject}: {reason}.",
    )
    CLEAR = (
        "After {subject} it was {effect.higher} {effect.than} it would otherwise have been{judged}.",
        "After {subject} the level changed by {effect} ({effect.interval}; {p:p}), beside what would have "
        "happened anyway{judged}.",
    )
    HINT = (
        "After {subject} it may have been {effect.higher} {effect.than} it would otherwise have "
        "been{judged}, but that could be chance.",
        "{Subject} had no clear effect{judged}: {effect} ({effect.interval}; {p:p}).",
    )
    UNCLEAR = (
        "{Subject} made no clear difference{judged}, though the record cannot rule one out.",
        "{Subject} had no clear effect{judged}: {effect} ({effect.interval}; {p:p}).",
    )
    JUDGED_BY = ", judging by {subject}"
    STEP = "The change came at once."
    GRADUAL = "The change took about {subject:count year}."
    PULSE = "That did not last: it was over within about {subject:count year}."
    MEANS = "It averaged {before} before, and {after} {is_first:if in the year after/after}."


class Adjusted(Kind):
    """How much goes with other variables."""

    TREND_SHARE = (
        "{Part} of the trend goes with {subject}.",
        "The share of the trend that goes with {subject} is {share:share}.",
    )
    VARIANCE_SHARE = (
        "",
        "The share of the variation between years that goes with {subject} is {share:share}.",
    )
    YEAR = ("", "With {subject} allowed for: {year}")
    ORDINARY = ("It was ordinary once {subject} is allowed for.", "")
    NO_DIFFERENCE = "Allowing for {subject} does not change that."


PARTS = ((0.15, "little or none"), (0.5, "some"), (0.9, "most"), (float("inf"), "nearly all"))


class Seasons(Kind):
    OPPOSED = ("The seasons differ: it clearly rose in {rose} and fell in {fell}.", _SEASONS)
    ONLY = ("The seasons differ: it clearly {did} in {subject} only.", _SEASONS)
    MOST = ("The seasons differ: it has changed most in {subject}.", _SEASONS)
    RATE = "{effect} in {subject}"


class Year(Kind):
    """The last year beside the others."""

    UNJUDGED = ("", "{Subject} in {year} cannot be judged: {reason}.")
    NO_BASELINE = ("", "{Subject} in {year} was {level}, but has no baseline: {reason}.")
    USUAL = ("{year} was within the usual range.", "{Subject} in {year} was within the usual range: {facts}.")
    OFF_TREND = (
        "{year} was {sign:sign higher/lower} than the trend would suggest.",
        "{Subject} in {year} was within the usual range, but not what the trend would suggest: {facts}.",
    )
    UNUSUAL = ("{year} was unusually {verdict}.", "{Subject} in {year} was unusually {verdict}: {facts}.")
    ON_TREND = (
        "{year} was unusually {verdict}, though in line with the trend.",
        "{Subject} in {year} was unusually {verdict}: {facts}.",
    )
    NORM = "{effect.higher} {effect.than} the {period} norm"
    RANK = "{subject} {end} of {years:count year}"
    MIDDLE = "among the middle ranks of {years:count year}"
    IN_LINE = "in line with the trend"
    OUT_OF_LINE = "{effect.higher} {effect.than} the trend"


class State(Kind):
    """The level of the last few years."""

    UNKNOWN = ("", "{Subject} has no {statistic} for {period}: {reason}.")
    BOUNDED = (
        "In {period} {verb} {level}{grade}.",
        "{Subject} has no {statistic} for {period}: {reason}{grade}.",
    )
    MEAN = ("In {period} it averaged {level}{grade}.", _HAD)
    GEOMETRIC = ("In {period} it was typically {level}{grade}.", _HAD)
    STATISTIC = ("In {period} its {statistic} was {level}{grade}.", _HAD)
    AVERAGED = "it averaged"
    WAS = "its {subject} was"
    SHARE = (
        "In {period}, {level} of its samples were {beyond} {unit}{grade}.",
        "{Subject} was {beyond} {unit} in {exact} of the samples of {period} ({interval}){grade}.",
    )
    TARGET = "The target is {subject}."
    SETTLED = (', which is class "{subject}"', '. That puts it in class "{subject}"')
    CLASS = (
        ', which is {certainty:likelihood} class "{subject}"',
        ': class "{subject}", with a probability of {certainty:chance}',
    )
    CLOSE_CALL = (
        ', which is on balance class "{subject}"',
        ': class "{subject}", with a probability of {certainty:chance}',
    )
    SKEWED = "High values lift that above its typical level."
    CARLSON = ("", "Its {season} Carlson index is {subject:fixed 0} ({state}).")


class Caution(Kind):
    CENSORED = (
        "{subject:share} of months were beyond what the method can measure, so their levels are estimates."
    )
    GAPS = "The record has {subject:count year} with no samples."
    METHOD = (
        "The method changed in {subject}. The jump that this caused is not counted as a change in the water."
    )
    NO_CONTROL = (
        "With no control site, anything else that changed at the time of an event is counted as its effect."
    )
    ASSOCIATION = "The link with {subject} is an association, and no proof of cause."
    MISSABLE = "No clear trend does not mean no change: one of under {effect.size} a year could be missed."
    SLOW = "“No clear trend” does not mean no change: a slow one can be missed."
    NO_DIRECTION = (
        "It is not known which way is better for {subject}, so no change there is called an improvement or a "
        "worsening."
    )


class Many(Kind):
    """Several series at once."""

    TALLY = "Of {count:count series/series}, {subject}."
    ROSE = "{subject:count} rose"
    FELL = "{subject:count} fell"
    RETURNED = "{subject:count} went one way and then back"
    STABLE = "{subject:count} stayed level"
    UNCLEAR = "{subject:count} had no clear trend"
    TOO_LITTLE = "{subject:count} had too little data"
    BY_CHANCE = (
        "That is {subject:count change} in {count:count} series, where chance alone would give about "
        "{expected:digits 1}; {firm:count} {firm:agree holds/hold} up once the number of series is allowed "
        "for."
    )
    ALL_BY_CHANCE = (
        "That is {subject:count change} in {count:count} series, where chance alone would give about "
        "{expected:digits 1}; none holds up once the number of series is allowed for."
    )
    CLEAREST = "Those are the {subject} clearest; the report's tables have them all."
    UNJUDGED = (
        "There is too little data for a trend in {subject:count} of the {count:count} series. A trend needs "
        "values in {years} years or more."
    )
