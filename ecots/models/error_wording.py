"""A fitted error model, and what the data added to the calendar, in sentences for the methods."""

import numpy as np

from ecots.numerics.components import FittedErrors
from ecots.phrases import MONTHS, counted, listing

AVERAGING = (
    "P-values and intervals were averaged over the correlation between steps and over the size and "
    "persistence of a year effect, weighted by restricted likelihood. Except for the trend, variances were "
    "then raised where the scatter of the residuals clearly exceeded them. "
)


def errors_found(fitted: FittedErrors, step: str) -> str:
    errors, spread = fitted.errors, fitted.spread
    parts = [f"a correlation of {fitted.rho:.2f} from one {step} to the next, which fades across gaps"]
    if errors.noise:
        shrinks = " that shrinks with the number of visits" * bool(
            errors.visits is not None and np.ptp(errors.visits)
        )
        parts.append(f"sampling noise{shrinks} ({errors.noise:.0%} of the variance within years)")
    if errors.year_sd:
        share = errors.year_sd**2 / (1 + errors.year_sd**2)
        parts.append(
            f"a year effect ({share:.0%} of the variance, correlated {errors.year_rho:.2f} between years)"
        )
    months = np.unique(np.asarray(errors.months)) - 1
    if (ratio := np.exp(np.ptp(spread.by_month[months]))) > 1.2:
        widest = MONTHS[months[np.argmax(spread.by_month[months])]]
        parts.append(f"a spread that is {ratio:.1f} times as wide in {widest} as in the quietest month")
    if (ratio := np.exp(np.ptp(spread.by_year))) > 1.2:
        parts.append(f"a spread that changes {ratio:.1f}-fold over the years")
    return f"Restricted maximum likelihood gave errors with {listing(parts)}."


def calendar_found(sharp: int, drift: int, by_day: int, changes: int) -> str:
    """The arguments count the columns of each kind."""
    kinds = {
        "a sharper season": sharp,
        "a season that changes over the years": drift,
        "an effect of the day of the visit": by_day,
        "changes of level": changes,
    }
    found = [f"{kind} ({counted(columns, 'column')})" for kind, columns in kinds.items() if columns]
    text = f"The response or a driver showed {listing(found)}, so no driver is credited with that."
    return text if found else ""
