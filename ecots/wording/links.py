"""Sentences about the link between a driver, their subject, and a response."""

from ecots.wording.finding import Kind


class Cause(Kind):
    """The change in a driver that an effect is quoted for."""

    DOUBLING = "doubling {subject}"
    DOUBLING_IT = "doubling {subject:agree it/them}"
    RISE = "a rise of {step:exact} {unit} in {subject}"
    PERCENT = "a rise of {percent:exact}% in {subject}"


class Linked(Kind):
    """Every family's finding on one driver."""

    CLEAR = (
        "{Cause} goes with {effect.more} {response} {when} ({effect.between}).",
        "{Cause} goes with {effect.more} {response} {when} ({effect.interval}; {p:p}).",
    )
    NO_DIRECTION = (
        "{Response} is related to {subject}, but in no one clear direction.",
        "{Response} is related to {subject} {when}, but in no one clear direction ({p:p}).",
    )
    RELATED = "{Response} is related to {subject}.", "{Response} is related to {subject} ({p:p})."
    UNCLEAR = (
        "No clear link was found with {subject}.",
        "No clear link was found with {subject} {when} ({p:p}).",
    )
    NONE_CLEAR = "No clear link was found with {subject:or}, which does not show that there is none."
    UNTESTED = "The effect of {subject} cannot be told from those of the season and the rest."
    SLOPE = "", "Taken as one slope, the change is {effect} {per} ({effect.interval})."
    OTHERS = "The findings for {subject} are given below."
    NO_FIT = "No model can be fitted."


class Shape(Kind):
    """What one slope hides."""

    BENDS = "", "The curve bends, so a line is only a summary ({p:p})."
    STRAIGHT = "", "There is no clear bend ({p:p})."
    TURNS = "{Response} is {side:sign highest/lowest} when {subject} is near {level:amount {unit}}."
    STEEPER = "The link is stronger when {subject} is {side:sign above/below} {level:amount {unit}}."
    VARIES = "The strength of the link varies with the level of {subject}."
    SEASONAL = "The link changes through the year.", "The link changes through the year ({p:p})."
    STEADY = "", "The link does not clearly change through the year ({p:p})."
    IN_MONTHS = "When {subject} is high, {response} is {side:sign higher/lower} in {months:months}."


class Chance(Kind):
    """A yes-or-no response, which is the `event`."""

    CHANGES = (
        "{Cause} goes with a change in the chance of {response} {when}, from {now:chance} to {then:chance} "
        "(between {low:chance} and {high:chance}).",
        "{Cause} goes with a change in the chance of {response} {when}, from {now:chance} to {then:chance} "
        "(95% interval {low:chance} to {high:chance}; {p:p}).",
    )
    HELD = "{Subject} held in {part:share} of the {rows:count {step}}."
    METHOD = (
        "The logistic model {formula} was fitted to {rows:count {step}} by statsmodels' generalised "
        "estimating equations. Variances are the bias-reduced sandwich, with the {years} years as clusters. "
        "Where the formula has a season or a trend, each driver was judged beside the part of it that the "
        "calendar explains. Trend and season were not tested."
    )


class Caution(Kind):
    """What a reader of a first page could be misled by."""

    NOT_CAUSE = "A link in past data does not show that one thing causes the other."
    SHORT = "The record is short, so only strong links can show."
    EITHER_WAY = "A link within one {step} can run either way: {response} may itself be changing {subject}."
    FEW_ROWS = (
        "Only {rows:count} of the {sampled:count {step}} with {response} could be used, because a driver was "
        "not measured in the rest."
    )
    NO_SEASON = "No allowance was made for the season, which could explain a link."
    NO_TREND = "No allowance was made for change over the years, which could explain a link."
