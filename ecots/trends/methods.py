"""The methods of a series' analysis, as paragraphs for a report."""

from ecots.trends.options import TrendOptions


def trend_methods(options: TrendOptions) -> list[str]:
    level = f"{100 * options.level:g}%"
    correction = (
        "Its variance is that over all orderings of whole years (the Hirsch-Slack correction), which allows "
        "for correlation between months but not between years."
        if options.serial
        else "Months were taken as independent, which finds too many trends when they are correlated."
    )
    verdict = (
        "The verdict is that test's, and the slope is withheld when censored results could move it "
        "materially."
        if options.is_published
        else "That p-value is shown as agencies quote it. The verdict and the slope's "
        "interval come instead from a line through the yearly levels, which allows for runs of good and bad "
        "years. So does the percentage for a logged variable, and the slope where censored results hide "
        "Sen's."
    )
    paragraphs = [
        "A year's level is its mean departure from the monthly means, with any logarithm taken before "
        "visits are averaged. Results beyond a detection limit or a cap, and zeros under a logarithm, enter "
        "by their likelihood. The levels' errors are AR(1) plus noise, with more noise in years that were "
        "sampled less, and every answer is averaged over how persistent they may be. A declared change of "
        "method is fitted as a step.",
        f"Trends were tested over the whole period and over its last {options.recent_years} years. The "
        "seasonal Kendall test compares each month with the same month in other years, where their order is "
        f"certain, and Sen's slope is the median slope of those pairs. {correction} {verdict} A series is "
        f"called stable only when the whole {level} interval lies within a margin of zero; otherwise a test "
        "that finds nothing is reported as no clear trend, with the smallest slope that would be found four "
        "times in five.",
        "The smooth trend is a natural spline through the yearly levels, with about one coefficient for "
        f"every five years. A period of change is where a {level} band that holds for its slope at all times "
        "at once excludes zero; if the curve as a whole is clearly not flat, its clearest period needs only "
        "its own interval. Abrupt changes were sought by weighing steps in every possible year against a "
        "line and a parabola; their p-values allow for that search and for persistence. Seasons are said to "
        "differ when the gap between one quarter and the rest of its year has a trend.",
    ]
    if options.events:
        controls = " The mean level of the control sites was first taken away." * bool(options.controls)
        paragraphs.append(
            "Each event's effect is a step, or a ramp for a gradual response, fitted to the yearly levels "
            f"beside a straight trend, within 15 years of the events.{controls} Anything else that changed "
            "the site at that time is counted with it."
        )
    if options.adjust_for:
        paragraphs.append(
            "The adjusted trend takes out the effect of the named variables, estimated within years and "
            "again between them, and allows for the doubt in it. Weather enters as its means over the 3, 30 "
            "and 90 days up to each visit. The adjustment rests on an association, and is linear in each "
            "variable or its logarithm."
        )
    return paragraphs


def false_discovery_method(alpha: float) -> str:
    return (
        "A trend is called rising or falling only if its p-value, adjusted over all series by Benjamini and "
        f"Hochberg's rule, is below {alpha:g}, which limits the expected share of false ones among those "
        "reported. Whole-period, recent and weather-adjusted trends are adjusted separately. Everything "
        "else is judged one series at a time."
    )


def year_and_status_methods(*, alpha: float) -> list[str]:
    level = f"{100 * (1 - alpha):g}%"
    return [
        "A yearly figure gives each month the same weight, and is a geometric mean for a logged variable. "
        "A missed month is allowed for by the usual seasonal pattern, and widens the figure's uncertainty. "
        "The norm is the mean of each calendar month over the baseline years, averaged over months. "
        f"A year is unusual if it lies outside the {level} prediction interval from the baseline years, and "
        "out of line with the trend if it lies outside that from a slow trend through the other years. "
        "Neither fit uses the year itself, and both allow for correlation between years.",
        f"Status is the mean, or geometric mean, of a season over the last few years. Its {level} interval "
        "and the probability of each class come from the scatter of up to 20 yearly figures about their "
        "trend, allowing for correlation from one year to the next. Carlson's trophic state index is "
        "computed from the geometric mean of the same months.",
    ]
