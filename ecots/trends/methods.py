"""The methods, in paragraphs for a report."""


def trend_methods(*, serial: bool, alpha: float, recent_years: int) -> list[str]:
    level = f"{100 * (1 - alpha):g}%"
    correction = (
        "Its variance is that over all orderings of whole years (the Hirsch-Slack correction), so it allows "
        "for correlation between months."
        if serial
        else "Months were taken as independent, which finds too many trends when they are correlated."
    )
    return [
        "Trends were tested by the seasonal Kendall test on monthly means, which compares each month only "
        f"with the same month in other years. {correction} A pair that involves a non-detect counts only "
        "when its order is certain, and no pair spans a declared change of method. The test was made over "
        f"the whole period and over its last {recent_years} years.",
        f"The slope is Sen's: the median slope of those pairs, with a {level} interval from the same "
        "variance, and in percent of the median value. It is withheld when the unknown values of "
        "non-detects could move it materially. A series is called stable only when the whole interval lies "
        "within a margin of zero; otherwise a test that finds nothing is reported as no clear trend, with "
        "the smallest slope that would be found four times in five.",
        "The smooth trend is a natural spline, with about one coefficient for every five years, fitted "
        "together with an effect for each calendar month and a step for each declared change of method. Its "
        "errors are AR(1) plus measurement noise, and its intervals are averaged over both. A period of "
        f"change is where a {level} band that holds for its slope at all times at once excludes zero.",
    ]


def year_and_status_methods(*, alpha: float) -> list[str]:
    level = f"{100 * (1 - alpha):g}%"
    return [
        "A yearly figure gives each month the same weight, and is a geometric mean for a logged variable. "
        "A missed month is allowed for by the usual seasonal pattern, and widens the figure's uncertainty. "
        "The norm is the mean of each calendar month over the baseline years, averaged over months. "
        f"A year is unusual if it lies outside the {level} prediction interval from the baseline years, and "
        "out of line with the trend if it lies outside that from a slow trend through the other years. "
        "Neither fit uses the year itself, and both measure variation between years, not between months.",
        f"Status is the mean, or geometric mean, of a season over the last few years. Its {level} interval "
        "and the probability of each class come from the scatter of up to 20 yearly figures about their "
        "trend, allowing for correlation from one year to the next. Carlson's trophic state index is "
        "computed from the geometric mean of the same months.",
    ]
