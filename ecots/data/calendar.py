"""The one calendar: dates as counts of days, weeks or months."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ecots.numerics.arrays import Dates, Floats, Ints

Step = Literal["day", "week", "month"]
STEPS_A_YEAR: dict[Step, float] = {"day": 365.25, "week": 52, "month": 12}


def years_of(dates: Dates) -> Ints:
    return dates.astype("datetime64[Y]").astype(np.int64) + 1970


def months_of(dates: Dates) -> Ints:
    """1 for January to 12 for December."""
    return dates.astype("datetime64[M]").astype(np.int64) % 12 + 1


def days_of_year(dates: Dates) -> Ints:
    """1 for 1 January."""
    return np.asarray(dates.astype("datetime64[D]") - dates.astype("datetime64[Y]"), dtype=np.int64) + 1


def step_numbers(dates: Dates, step: Step) -> Ints:
    """The number of each date's day, week or month, counted from the start of 1970.

    A year has 52 weeks that start on 1 January; the last one takes the one or two days left over.

    >>> step_numbers(np.array(["1970-12-31", "1971-01-01"], dtype="datetime64[D]"), "week").tolist()
    [51, 52]
    """
    if step == "week":
        return 52 * (years_of(dates) - 1970) + np.minimum((days_of_year(dates) - 1) // 7, 51)
    return dates.astype("datetime64[D]" if step == "day" else "datetime64[M]").astype(np.int64)


def step_starts(numbers: Ints, step: Step) -> Dates:
    """The first day of each numbered step."""
    if step == "week":
        return np.asarray(
            (numbers // 52).astype("datetime64[Y]") + 7 * (numbers % 52).astype("timedelta64[D]")
        )
    return numbers.astype("datetime64[D]" if step == "day" else "datetime64[M]").astype("datetime64[D]")


def step_middles(numbers: Ints, step: Step) -> Dates:
    """The day that stands for a step with no sample: the 15th of a month, the fourth day of a week."""
    return step_starts(numbers, step) + np.timedelta64({"day": 0, "week": 3, "month": 14}[step], "D")


def decimal_years(dates: Dates, step: Step = "day") -> Floats:
    """The middle of each date's step, in years: July 1995 is 1995 + 6.5 / 12."""
    if step != "day":
        return 1970 + (step_numbers(dates, step) + 0.5) / STEPS_A_YEAR[step]
    new_year = dates.astype("datetime64[Y]")
    length = (new_year + np.timedelta64(1, "Y")).astype("datetime64[D]") - new_year.astype("datetime64[D]")
    return np.asarray(years_of(dates) + (days_of_year(dates) - 0.5) / length.astype(float))


def season_years(dates: Dates, months: Sequence[int]) -> Ints:
    """Each date's year, where a season that crosses New Year is named for its end."""
    crosses = months[0] > months[-1]
    return years_of(dates) + (crosses & (months_of(dates) >= months[0]))


def is_yearly(years: Ints) -> bool:
    """Whether values with these years come, as a rule, once a year."""
    return bool(len(years) and np.median(np.unique(years, return_counts=True)[1]) <= 1)
