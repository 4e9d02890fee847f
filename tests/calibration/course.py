"""The course of a lake, and responses to events.

Simulated monthly records of a lognormal variable with a seasonal cycle. A year's level has a standard
deviation of 0.3 on the log scale, nearly all of it from an AR(1) effect of the year, and sizes are in those
standard deviations. Records with a change have 30 years that correlate by 0.15, and events come in year 10. A
false change is a course of any shape but flat. A review names a site if a worsening survives the adjustment.
"""

from dataclasses import replace

import numpy as np

from ecots.reviews.pages.standing import Standing
from ecots.reviews.stored import SeriesRecord
from ecots.trends.analysis import judged_together, trends_of
from ecots.trends.answers import TrendAnswer
from ecots.trends.questions.events import event_responses
from ecots.trends.scale import on_scale
from tests.calibration import Rate, runs
from tests.trends.lakes import FIRST_YEAR, SHAPES, Lake

SD = 0.3
LAKE = Lake(years=30, year_rho=0.15, year_sd=0.295, month_rho=0, month_sd=0.18, missing=0)
# The least shares to be found at 5% at sizes 2, 4 and 8: within 5 points of the better of a test for a line
# and a plain Bayes factor over steps and ramps.
LEAST = {
    "A line": (0.59, 0.95, 0.95),
    "A step in year 15": (0.69, 0.95, 0.95),
    "A sigmoid about year 15": (0.74, 0.95, 0.95),
    "A steeper sigmoid about year 7": (0.48, 0.92, 0.95),
    "An exponential approach": (0.21, 0.63, 0.95),
    "A ramp over the last 8 years": (0.23, 0.69, 0.95),
}
SINCE = np.maximum(LAKE.time - 10 + 1 / 12, 0)
RESPONSES = {
    "step": 1.0 * (SINCE > 0),
    "gradual": np.minimum(SINCE / 5, 1),
    "pulse": (SINCE > 0) * np.exp(-SINCE / 3),
}


def p_values(count, rng, lake, yearly=0.0, thinned=False):
    found = []
    for _ in range(count):
        grid = lake.grid(rng, SD * np.broadcast_to(yearly, lake.years).repeat(12))
        if thinned:
            grid = grid.only((grid.cells >= 12 * 7) | (grid.cells % 12 == 6))
        course = on_scale(grid, log=True).course
        found.append((course.p, course.p_direction))
    return np.array(found).T


def false_changes(count, rng):
    for years in 10, 20, 30, 45:
        for rho, most in (0, 0.075), (0.3, 0.075), (0.5, 0.075), (0.7, 0.13), (0.85, 1):
            p = p_values(count, rng, replace(LAKE, years=years, year_rho=rho))[0]
            yield Rate(
                f"{years} years: years correlate by {rho}",
                "false changes",
                count,
                np.mean(p < 0.05),
                highest=most,
            )
    for years in 10, 30:
        for size in 6, 20:
            p = p_values(
                count, rng, replace(LAKE, years=years, year_rho=0.3), size * (np.arange(years) == years - 1)
            )[0]
            yield Rate(
                f"{years} years, the last {size} out", "false changes", count, np.mean(p < 0.05), highest=0.1
            )
    p = p_values(count, rng, replace(LAKE, year_rho=0.3, year_sd=0.15, month_sd=0.65), thinned=True)[0]
    name = "30 years, the first 7 with one visit and three times the noise"
    yield Rate(name, "false changes", count, np.mean(p < 0.05), highest=0.1)


def names_a_site(rng, lake):
    plan, grids = lake.plan(), [lake.grid(rng) for _ in range(50)]
    named = {"site": "", "variable": "", "site_label": "", "label": "", "unit": "", "season": ()}
    answers = judged_together([trends_of(grid, on_scale(grid, log=True), plan) for grid in grids])
    records = (SeriesRecord(**named, transform="log", better="lower", answers=each) for each in answers)
    return any(Standing(record, plan).concerns() for record in records)


def responses(count, rng, lake, effect):
    plan = lake.plan(events=[f"Works={FIRST_YEAR + 10}"])
    grids = (on_scale(lake.grid(rng, SD * effect), log=True) for _ in range(count))
    return [event_responses(scaled, {}, TrendAnswer(), plan).answers[0] for scaled in grids]


def events(count, rng):
    for rho, span, most in (
        (0.15, 0, 0.075),
        (0.5, 0, 0.075),
        (0.15, 2, 0.11),
        (0.15, 4, 0.11),
        (0.5, 3, 0.11),
        (0.5, 10, 0.11),
    ):
        found = responses(count, rng, replace(LAKE, year_rho=rho), span * LAKE.time / 30)
        name = f"An event with no effect; years correlate by {rho}" + f", on a slope of {span}" * bool(span)
        yield Rate(
            name, "false effects", count, np.mean([each.shift.p < 0.05 for each in found]), highest=most
        )
    for shape, response in RESPONSES.items():
        found, name = responses(count, rng, LAKE, 5 * response), f"A {shape} response of 5"
        yield Rate(name, "power", count, np.mean([each.shift.p < 0.05 for each in found]), lowest=0.9)
        yield Rate(name, "its shape is named", count, np.mean([each.shape == shape for each in found]))
        size = 5 * SD * response.reshape(-1, 12).mean(axis=1).max()
        covered = np.mean([each.shift.on_scale[1] < size < each.shift.on_scale[2] for each in found])
        yield Rate(name, "coverage of its size", count, covered, lowest=0.9)


def run(scale):
    yield from false_changes(runs(2000, scale, least=25), np.random.default_rng(0))
    count, rng = runs(1500, scale, least=15), np.random.default_rng(1)
    for name, shape in SHAPES.items():
        for size, least in zip((2, 4, 8), LEAST.get(name, (0, 0, 0)), strict=True):
            p = p_values(count, rng, LAKE, size * shape)[int(name in LEAST)]
            yield Rate(name, f"power at size {size}", count, np.mean(p < 0.05), lowest=least)
        yield Rate(name, "the same, with p < 0.001", count, np.mean(p < 0.001), lowest=0.5 * (name in LEAST))
    yield from events(runs(600, scale), np.random.default_rng(2))
    count, rng = runs(200, scale, least=2), np.random.default_rng(3)
    for rho in 0.3, 0.5:
        named = np.mean([names_a_site(rng, replace(LAKE, years=20, year_rho=rho)) for _ in range(count)])
        yield Rate(
            f"50 flat lakes of 20 years that correlate by {rho}",
            "reviews that name a site",
            count,
            named,
            highest=0.1,
        )
