"""The description of a logistic model, and its fitting. `Logistic` gives the equation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.formulas.confounders import RecordConfounders
from ecots.formulas.terms import Design
from ecots.models.logistic.fitting import YearlyLogit
from ecots.models.logistic.result import LogisticFit
from ecots.models.model import SeriesModel
from ecots.models.rows import check_drivers
from ecots.numerics.arrays import Bools, Floats
from ecots.numerics.bases import fitted_values
from ecots.numerics.censoring import Bounded
from ecots.phrases import counted
from ecots.tuning.fits import FEWEST_LOGISTIC_YEARS, FEWEST_OF_EACH


@dataclass(frozen=True)
class Logistic(SeriesModel[LogisticFit]):
    """log(p / (1 - p)) = X b, where p is the chance that a response of 0s and 1s is 1.

    The response is a column or a comparison, such as `chl > 20`, and the terms are those of `Regression`.
    It is fitted by generalised estimating equations, with years as clusters (Liang and Zeger 1986), and the
    variances have the small-sample correction of Mancl and DeRouen (2001).

    >>> from ecots.simulate import lake
    >>> fit = Logistic("chl > 20 ~ time + cyclic(month) + lag(log(srp), 1)").fit(lake().samples)
    >>> bool(fit.drivers()["lower"][0] > 0)
    True
    """

    label: ClassVar[str] = "Logistic"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.parsed.check_kinds(self.label, ("linear", "s", "cyclic"))

    def fit_rows(self, record: Record, rows: Bools) -> LogisticFit:
        formula, years = self.parsed, record.years[rows]
        response = record.response(formula.response)[rows]
        if ((response < 0) | (response > 1)).any():
            raise EcotsError(
                "Logistic takes a response of 0s and 1s. "
                f'Write a comparison, as in "{formula.response} > 20 ~ ...".'
            )
        rarer = min(response.sum(), (1 - response).sum())
        seen = min(len(np.unique(years[kind])) for kind in (response > 0, response < 1))
        if rarer < FEWEST_OF_EACH or seen < FEWEST_LOGISTIC_YEARS:
            raise EcotsError(
                f"Too little data: the rarer answer to {formula.response} comes {counted(rarer, 'time')}, "
                f"in {counted(seen, 'year')}. This model needs {FEWEST_OF_EACH}, "
                f"in {FEWEST_LOGISTIC_YEARS} years."
            )
        check_drivers(record, rows, formula)
        design = Design.learn(formula.terms, record, rows, intercept=formula.intercept)
        matrix = design.matrix(record, rows)
        written = YearlyLogit.of(matrix, response, years)
        tested = np.hstack([matrix, self._calendar_parts(design, record, rows, response)])
        guarded = written if tested.shape == matrix.shape else YearlyLogit.of(tested, response, years)
        return LogisticFit(record, rows, formula, self, design, written, tested, guarded)

    def _calendar_parts(self, design: Design, record: Record, rows: Bools, response: Floats) -> Floats:
        """Each driver's fit on a sharp or drifting season and changes of level, in one column.

        A yes-or-no response cannot bear all those columns itself, and beside this one a driver's slope rests
        on its departures from them alone.
        """
        pairs = list(zip(self.parsed.terms, design.terms, strict=True))
        drivers = [own.fitted for term, own in pairs if term.is_driver]
        has_season, has_trend = (
            any(term.reads_season for term, _ in pairs),
            any(term.is_trend for term, _ in pairs),
        )
        if self.is_plain or not drivers or not (has_season or has_trend):
            return np.empty((len(response), 0))
        base = np.column_stack(
            [np.ones(len(response)), *(own.fitted for term, own in pairs if not term.is_driver)]
        )
        text, errors = self.parsed.response, record.errors(rows)
        found = RecordConfounders.find(
            record,
            rows,
            text,
            Bounded.exact(response),
            base,
            drivers,
            errors,
            season=has_season,
            changes=has_trend,
        )
        calendar = np.hstack([base, found.columns(record, rows), found.changes])
        return fitted_values(calendar, np.hstack(drivers))
