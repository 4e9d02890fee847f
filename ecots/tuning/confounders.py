"""The double selection of season and steps: docs/methods/errors.md. Calibration: drivers, transfer_noise.

A block of columns is kept when the product of its p-values in the response and in a driver is below its
level. One that is kept by chance costs power, and one that is missed gives false alarms.
"""

# For the simplest block of its kind, of which there are only a few to try.
FIRST_LEVEL = 0.002
# For a block that follows one that is kept. A real pattern seldom stops at one term.
FOLLOWING_LEVEL = 0.15
# For any other block. There are many, and little reason to expect one without the simpler ones.
ISOLATED_LEVEL = 1e-4
# For a step, which is the best of many places.
STEP_LEVEL = 1e-3
# For a step in one season alone, which is the best of many places in each of 24 seasons.
SEASONAL_STEP_LEVEL = 1e-6
# For the response's own season to be fitted as sharp. A kernel smoother serves unless it clearly fails.
SHARP_SEASON_LEVEL = 0.01

# The polynomials in time gain a degree for each so many years. Faster change is left to the year effect.
YEARS_A_DEGREE = 4
HIGHEST_DEGREE = 5
# Polynomials are wildest at their ends, so beyond the data each is its mean over so many nearest years.
YEARS_HELD_BEYOND = 4
# A step for every four years of months, up to three. More would use up the differences between years.
ROWS_A_STEP = 48
MOST_STEPS = 3
# Steps are tried at evenly spaced rows, which keeps the cost linear in the length of the record.
STEP_PLACES = 60
# Then they are tried at every month of a 30-year record, where one must reach this level in the response
# and also in a driver.
FINE_STEP_PLACES = 360
FINE_STEP_LEVEL = 1e-3
# A step may hold in only so many months, as when summer blooms begin. It is then tried at fewer places.
STEP_SEASONS = (3, 6)
SEASONAL_STEP_PLACES = 15
# The added columns take at most one row in so many, which leaves the rest to estimate the errors.
ROWS_A_COLUMN = 3
# Each driver is one more chance to keep a block in error, so only so many driver columns are searched.
MOST_DRIVERS = 20
# A driver with more of its variance than this between years is itself a change of level.
SLOW_DRIVER_SHARE = 0.9
# The standard deviation, in months, below which all visits count as made on one day. It is about a day.
SAME_DAY = 0.04
# Added to the residuals' correlation while blocks are tested. Fitting so many columns lowers it.
PILOT_RHO_BIAS = 0.1
# A change of level is charged as so many selected columns. It is chosen from among the years, which are few,
# and it hides part of the year effect.
COLUMNS_A_CHANGE = 5
