"""Sentences about a whole review, and about one site's part of it."""

from ecots.wording.finding import Kind

_NO_SITE = "{count:two Neither site/None of the {count:,} sites}"


class Among(Kind):
    """Some of a review's series, within a sentence."""

    AT = "{subject} at {sites}"
    SEVERAL = "several variables at {sites}"
    ALL_AT = "every variable at {sites}"
    ALL = "every variable"
    ALL_SITES = "all {subject:count} sites"
    COMMA = "{subject}, {other}"
    MORE = "{subject:count} more"
    BOTH = "{subject}, and {other}"
    CLAUSES = "{subject}; {other}"
    STUDY = "the {subject} for {response}"


class Attention(Kind):
    NONE = f"{_NO_SITE} is clearly getting worse."
    NONE_OR_POOR = f"{_NO_SITE} is in a poor class or clearly getting worse."
    NONE_JUDGED = (
        "Of the {count:count} sites, {subject:count} can be judged today, and none of those needs attention."
    )
    NONE_FIRM = f"{_NO_SITE} is singled out for attention."
    SOME = "{needing:count} of the {count:count} sites {needing:agree needs/need} attention: {subject}."
    MANY = "{needing:count} of the {count:count} sites need attention, above all {subject}."
    ALL = "{count:two Both/All {count:,}} sites need attention: {subject}."
    ALL_MANY = "All {count:count} sites need attention, above all {subject}."
    UNCONFIRMED = (
        "There are signs of worsening for {subject}, though among so many series they could be chance."
    )
    POOR = '"{name}" for {subject}'
    WORSENING = "{subject} worsening"
    RELAPSE = "{subject} worse again after improving"
    LATELY = "{subject} worsening over {period}"
    EVENT = "{subject} worse after an event"
    FOR_A_CLASS = "up to 4 for a class that {subject:if fails/is in the worse half},"
    BAD_YEAR = "{subject} unusually {name} in {year}"
    RANKING = (
        "A site's need is added up over its variables: {subject} 2 for a "
        "worsening over the whole record or a relapse, 1.5 for a recent worsening, and 1 for a year that was "
        "unusually bad. A change or a year counts only if it stands out once the number of series is allowed "
        "for."
    )


class Standard(Kind):
    """The verdicts under a standard."""

    UNNAMED = "the standard"
    COUNTS = (
        "Against {subject}, {passed:count} of the {count:count} sites {passed:agree passes/pass} and "
        "{failed:count} {failed:agree fails/fail}."
    )
    FAILING = "{Subject} {count:agree fails/fail} on {names}."
    OPEN = "{Subject} {count:agree has/have} too few measured results to be assessed."
    ONE_PASSES = "Against {name}, {subject} passes."
    ONE_FAILS = "Against {name}, {subject} fails, on {names}."
    ONE_OPEN = "Against {name}, {subject} has too few measured results to be assessed."
    OVERALL = "In {period} the overall class {name} was {subject}."
    UNDER = "by {subject}"
    SINCE = "Since {year}, {subject}."
    MOVED = "{subject} {way}"
    MOVE = "{subject} ({before} to {now})"
    NO_MOVE = "No site has changed class since {year}."
    SAME = "That is as in {year}."
    TARGETS = "Of {count:count target}, {subject:count} {subject:agree was/were} met."
    MISSED = "{count:agree The one/Those} missed {count:agree was/were} for {subject}."
    ONE_TARGET = "The target for {subject} was {is_met:if met/missed}."
    GRID = "Figures are for {period}."
    OTHER_PERIOD = "{Subject} {subject:agree is/are} for {period}."
    RULE = (
        "The overall class is the {subject} of the {count:count} beside it, with an arrow if it has changed."
    )
    CLOSE = "* A close call: under 70% sure."


class Water(Kind):
    """The state that the water is in."""

    ENDED = "There are no recent results, so the state of the water is not known."
    UNKNOWN = "The recent results do not say what state the water is in."
    UNKNOWN_BECAUSE = "The recent results do not say what state the water is in: {subject}."
    ACROSS = "In {period}, {subject}."
    CLASSED = "In {period} {place} was {subject}."
    TROPHIC = "In {period} {place} was {words} ({state}), going by its {subject}."
    LEVELS = "In {period} {subject}."
    UNNAMED = "the water"
    CLASS = '"{subject}"'
    BEST_CLASS = '"{subject}" (the best class)'
    CLASS_FOR = "{name} for {subject}"
    LEVEL = "{subject} ({mean})"
    CLOSE_CALL = "{subject} ({mean}, a close call)"
    UNMEASURED = "mostly beyond what can be measured"
    MEAN = "{subject}"
    IN_SEASON = "{subject} in {season}"
    AVERAGED = "{subject} {is_mean:if averaged/was} {mean}"
    ALSO = "{subject} {mean}"
    RANGED = "{subject} {is_mean:if averaged/ran} from {low} to {high}"
    WAS = "{subject} was {states}"
    GOING_BY = "going by {subject}, the water was {states}"
    AT_SITES = "{subject} at {count:count site}"
    AT_COUNT = "{subject} at {count:count}"


class Moving(Kind):
    """Whether things are getting better."""

    TOO_LITTLE = "There is too little data to say whether anything is changing."
    OVER = "Over {period}, {subject}."
    LATELY = "In the last {years} of those years, {subject}."
    BY_CHANCE = "Chance alone would give about {subject:digits 1} such."
    NOTHING = "nothing has clearly changed"
    HAS = "{subject} {subject:agree has/have} {verb}"
    HAS_AT = "{subject} {subject:agree has/have} {verb} at {sites}"
    FIRM = "What holds up is the change in {subject}."
    NONE_WORSE = "Nothing has clearly worsened."
    TYPICAL = "Taking all the sites together, {subject}."
    NONE_TYPICAL = "Taking all the sites together, there is no clear trend in any variable."
    RATE = "{subject} ({effect} a year)"


RETURNED = "gone one way and then back"


class ThisYear(Kind):
    TOO_LITTLE = "There is too little data to say whether {year} was unusual."
    USUAL = "{year} was within the usual range for everything judged."
    UNUSUAL = "{year} was {subject}."
    CLEARLY = "unusually {way} for {subject}"
    PERHAPS = "{way} for {subject}"
    COUNTED = (
        "{year} was outside the usual range for {subject:count} of {count:count} yearly figures, where "
        "chance alone would give about {expected:digits 1}: most {is_common:if often/clearly} "
        "{way} for {name}."
    )
    CHANCE = "{year} was {subject}, which may be chance: one ordinary figure in twenty is as far out."


class Suspect(Kind):
    """What a verdict would be without the suspect values."""

    HANGS = "For {subject}, that hangs on suspect data ({values}), without which {otherwise}."
    MORE = "So do the verdicts on {subject}."
    CLASS = 'the class is "{subject}"'
    TROPHIC = "the water is {subject}"
    MEAN = "it averaged {subject}"
    COURSE = "the verdict is “{subject}”"
    YEAR = "the verdict on the year is “{subject}”"
    CHECK = "Check the {subject} of {values}, used although far from all the rest."


class Study(Kind):
    AT = "{site}: {subject}"
    IN_BRIEF = (
        "Each site has its verdicts, the story of any clear change, and a figure for each variable. One of "
        "the status shows each year's figure, and a bar for the latest years with its interval. One of the "
        "trend shows the monthly means and their course. The web page, report.html, has every finding and "
        "figure."
    )
    SUCH_A_LINK = "Such a link shows at {count:count} of the {sites:count} sites studied."
    A_LINK = "A link with {subject} shows at {count:count} of the {sites:count} sites studied."


class Since(Kind):
    """What differs from the previous review."""

    CHANGES = "Since the {year} review: {subject}."
    NOTHING = "Since the {year} review: no verdict has changed."
    BY_METHOD = "The method changed, and not the lake, in {subject:count} of these."
    CLASS = "{subject:count change of class/changes of class}"
    TROPHIC = "{subject:count change of trophic state/changes of trophic state}"
    TREND = "{subject:count changed trend verdict}"
    RECENT = "{subject:count changed verdict} on the recent trend"
    YEAR = "{subject:count} series that became or ceased to be unusual"
    REVISED = "{subject:count} series with revised earlier data"
    REREAD = "{subject:count} series whose earlier data this release reads differently"
    FAILURE = "{subject:count failure} that {subject:agree is/are} new or mended"
    NEW = "{subject:count} new series"
    GONE = "{subject:count} series dropped"
    SETTING = "{subject:count changed setting}"


class Careful(Kind):
    FAILED = "{count:count analysis/analyses} failed: {subject}."
    METHOD = (
        "{subject:count verdict} moved since the {year} review because ecots changed its method, and not "
        "because of the new samples. The table of changes names each."
    )
    SUSPECTS = (
        "Verdicts on {subject} hang on suspect data. Each site's findings give the answer without it too."
    )
    PARTLY_CLASSED = "The overall class of {subject} rests on only some of its variables."
    UNTYPED = "{Subject} {count:agree has/have} no lake type, and so the general limits for {names}."
    NO_LIMITS = "The assessment has no class limits yet, so no site is classed."
    PART_YEAR = "{year} is only partly sampled for {subject}."
    LAPSED = "The data stop early for {subject}, so those verdicts are not of today."
    UNJUDGED = "Too little data leaves the trend unjudged for {subject}."
    UNDETECTED = "Most results are below the detection limit for {subject}."
