"""Sentences of a regression between years."""

from ecots.wording.finding import Kind


class Years(Kind):
    """Findings. The subject is a driver."""

    CLEAR = (
        "Years with more {subject} have {effect.estimate:sign more/less} {response}: {again} goes with "
        "{effect.more} {response} ({effect.between}).",
        "Years with more {subject} have {effect.estimate:sign more/less} {response}: {again} goes with "
        "{effect.more} {response} ({effect.interval}; {p:p}).",
    )
    UNCLEAR = (
        "No link between years was found for {subject}.",
        "No link between years was found for {subject} ({p:p}).",
    )
    ALLOWS = "The record allows a change in {response} of anything from {effect.range} {per}."
    UNBOUNDED = "How large a link the record allows cannot be told."
    ONE_CHANGE = (
        "Over the years in which {response} {course}, {subject}. There may be a link, but the record cannot "
        "separate one long change from anything else that changed in that time."
    )
    ALONGSIDE = (
        "{subject} {course}",
        "{subject} {course} (correlation {correlation:fixed 2}, of which the trend takes "
        "{trend_share:share})",
    )
    CAUSED = "the long {own:sign rise/fall} in {subject} is what {theirs:sign raised/lowered} {response}"
    CAUSED_SWINGS = "the long swing in {subject} is what moved {response}"
    IF_CAUSED = (
        "If {condition}, {cause} means {effect.more} {response} ({effect.between}).",
        "If {condition}, {cause} means {effect.more} {response} ({effect.interval}).",
    )
    ONLY_IF = "That holds only if {subject}, which the record cannot show."
    MOVED = "{slope:sign rose/fell}"
    LEANED = "tended to {slope:sign rise/fall}"
    CYCLED = "went up and down"
    NO_DRIVER = "The model has no driver: {response} follows its trend alone."


class Target(Kind):
    """The level of a driver that would bring the response to its target."""

    GOAL = "{subject} of {target:amount {unit}}"
    UNKNOWN = "The record cannot say what {subject} would give {goal}: their link between years is not clear."
    NEEDS = "A typical year has {goal} when {subject} is about {value:amount {unit}} ({range})."
    FAR = "A typical year has {goal} only when {subject} is far {side:sign higher/lower} than ever ({range})."
    BETWEEN = "between {lower} and {upper:amount {unit}}"
    AT_MOST = "no more than {upper:amount {unit}}"
    AT_LEAST = "at least {lower:amount {unit}}"
    OPEN = "its range cannot be told"
    OUTSIDE = (
        "That is outside what has been seen here, since no year was {side:sign above/below} "
        "{seen:amount {unit}}, so it is an extrapolation."
    )
    IMPOSSIBLE = "A level below zero may be impossible."
    NO_LINK = "The record cannot say what would bring {subject} to {target:amount {unit}}."


class About(Kind):
    """Cautions, notes and methods."""

    NOT_CAUSE = "A link between years need not be a cause: something else may set both."
    SHORT = "With only {years} years, none but a strong link between years could be found."
    NO_TREND = "No trend was allowed for, so series that merely drift together will seem linked."
    OVERALL = (
        "A slope here is a driver's doing only if it made the long change, and is no evidence that it did. "
        "The trend share is how much of the slope rests on that change."
    )
    OUT_OF_SEASON = "Left out {count:count {step}} outside {season}."
    LEFT_OUT = "Left out {count:count {step}} with no {subject}, or in a year with no driver or no level."
    CENSORED = (
        "{subject} is beyond a limit, or zero, in {count:count {step}}. Each was taken at its expected value "
        "within its bounds, where enough others were measured."
    )
    PREDICTED = "{subject} has no level in {count:count year}; it was predicted from the others."
    LEVELS = (
        "Each year's level is the mean of its departures from the monthly means ({period}). The levels of "
        "{subject} in {years:count year} were regressed on {terms}."
    )
    DRIVERS = "those of {subject}"
    LINE = "a straight line in time"
    MEAN = "their mean"
    SHAPES = "The trend took in {subject}, as in the drivers' own course."
    CURVE = "a curve"
    CYCLE = "a cycle"
    DATED = "a {shape} at {year}"
    MONTH_DRIFTS = "The month of each year's sample was allowed for."
    ERRORS = (
        "The errors were AR(1) plus noise, with more in a year that was sampled less, and tests and "
        "intervals were averaged over both by restricted likelihood. The slopes were corrected for the "
        "sampling noise in the drivers' levels, and for what that noise shares with the response's, by "
        "regression calibration."
    )
