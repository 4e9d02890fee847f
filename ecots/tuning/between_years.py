"""Slopes between years. Calibration: between_years, comparison."""

# A level is taken to be at least this much signal, so that correcting a slope never more than doubles it.
LEAST_RELIABILITY = 0.5
# The highest correlation between a driver's years. A few decades cannot tell more from a trend.
MOST_PERSISTENCE = 0.9
# The correlation of neighbouring months at which none of their variation is put down to measurement.
SMOOTH_CORRELATION = 0.6

# The lengths that a transition may have. The shortest is a step within a year, and a curve serves for longer.
TRANSITION_YEARS = {f"{years}-year transition": years for years in (1, 2, 3, 4, 6, 9)}
# How far a driver's deviance must fall for a shape to join the trend. Steps and humps cost more, since they
# have chosen their year. A second shape must gain twice as much.
SHAPE_COSTS = {
    "curve": 3.5,
    "step": 8.0,
    "hump": 9.0,
    "wide hump": 9.0,
    # At any more than a hump's cost, a hump stands in for a transition and leaves enough to look like a link.
    **dict.fromkeys(TRANSITION_YEARS, 9.0),
    # A cycle has chosen both its period and its phase.
    "cosine": 13.0,
}
# A tenfold change is then placed to within about a year's noise.
PLACES_A_YEAR = 8
# A cycle must come round twice, or it is a hump.
FEWEST_QUARTERS = 8
# As shares of the record: an episode, and a rise and fall that takes most of it.
HUMP_WIDTHS = {"hump": 0.14, "wide hump": 0.25}
# Higher powers of time would follow single years.
HIGHEST_POWER = 4
# Each shape uses up differences between years, so there is one for each so many years, up to a limit.
YEARS_A_SHAPE = 9
MOST_SHAPES = 3
