"""The baseline's errors and its calendar, as far as the data choose them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ecots.data.calendar import days_of_year
from ecots.data.record import Record
from ecots.formulas.terms import FittedTerm, day_in_month
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.censoring import Bounded
from ecots.numerics.components import FittedErrors, fit_errors
from ecots.numerics.confounders import Season, find_confounders
from ecots.numerics.errors import ErrorModel
from ecots.numerics.glm.baseline import fit_baseline
from ecots.numerics.glm.data import BaselineData, or_default
from ecots.numerics.glm.random_effects import summing_matrix
from ecots.phrases import counted, listing

_BY_ROW = ("scales", "years", "months", "visits", "hidden")


def _without_site_means(values: Floats, sites: Ints) -> Floats:
    codes, sizes = np.unique(sites, return_inverse=True, return_counts=True)[1:]
    return np.asarray(values - (summing_matrix(codes[None], len(sizes)) @ values / sizes[:, None])[codes])


@dataclass(frozen=True, eq=False)
class TimedRows:
    """The fitted `rows` of a `record`, as `data` with the times of their errors."""

    record: Record
    rows: Bools
    response: str
    data: BaselineData

    def errors(self) -> tuple[Ints, ErrorModel]:
        order, errors = self.data.errors()
        known = self.record.errors(self.rows, self.response)
        arrays = {name: values[order] for name in _BY_ROW if (values := getattr(known, name)) is not None}
        return order, replace(errors, **arrays)

    def bounded(self) -> Bounded:
        """The response less any offset."""
        known, offset = (
            self.record.bounded(self.response)[self.rows],
            or_default(self.data.offset, 0.0, self.data),
        )
        return Bounded(known.values - offset, known.lower - offset, known.upper - offset)

    def within_sites(self, columns: Floats) -> Floats:
        """With several sites, columns less each site's mean."""
        sites = self.record.sites[self.rows]
        return _without_site_means(columns, sites) if np.ptp(sites) else columns

    def calendar_design(self) -> Floats:
        """The design with a mean for each site absorbed, so that choosing costs no more for many sites."""
        design = self.data.design
        within = self.within_sites(design)
        return np.column_stack(
            [np.ones(len(design)), within[:, np.ptp(within, axis=0) > 1e-9 * np.ptp(design, axis=0)]]
        )

    def fitted_errors(
        self, *, is_chosen: bool, extra: Floats | None = None
    ) -> tuple[BaselineData, FittedErrors]:
        """The rows with their errors fixed, and with a stand-in for each censored response.

        Unless the errors are `is_chosen` by the data, they are independent or AR(1), as `data` has them. Any
        `extra` columns join the design for this fit alone.
        """
        (order, errors), response, data = self.errors(), self.bounded(), self.data
        design, is_censored = data.design, bool(response.is_censored.any())
        if not is_censored:
            design, response = (
                self.calendar_design(),
                Bounded.exact(self.within_sites(response.values[:, None])[:, 0]),
            )
        design = design if extra is None else np.column_stack([design, extra])
        if not is_chosen:
            errors = errors.at(fit_baseline(data).spread.get("rho", 0.0))
        fitted = fit_errors(design[order], response[order], errors, known=not is_chosen)
        back, found = np.argsort(order), fitted.errors
        known: dict[str, Any] = {
            name: getattr(found, name) for name in ("rho", "noise", "year_sd", "year_rho")
        }
        known |= {name: values[back] for name in _BY_ROW if (values := getattr(found, name)) is not None}
        data = replace(data, known=known, steps=None if data.steps is None else data.steps / fitted.spacing)
        if is_censored:
            stand_ins = fitted.response[back] + or_default(data.offset, 0.0, data)
            data = replace(data, response=stand_ins, informative=min(fitted.rows / len(order), 1))
        return data, fitted

    def confounders(self, drivers: Floats, *, by_month: bool) -> dict[str, FittedTerm]:
        """What the response or the `drivers` hold beyond a smooth trend and season, by its description.

        Drivers that come `by_month` may have been measured on the response's own visits, whatever their days.
        """
        record, rows, (order, errors), response = self.record, self.rows, self.errors(), self.bounded()
        series = self.within_sites(np.column_stack([response.values, drivers]))
        time, days = record.time[rows][order], record.dates[rows] - record.dates[rows].astype("datetime64[M]")
        whole_months = by_month or bool(np.ptp(days.astype(int)) <= 2)
        found = find_confounders(
            self.calendar_design()[order],
            series[order],
            _position(record, whole_months=whole_months)[rows][order],
            time,
            errors,
            changes=bool(np.isfinite(errors.gaps).all()),
            rows=int((~response.is_open).sum()),
            day=_visit_days(record, self.response)[rows][order] if by_month else None,
        )
        terms = {}
        kept, by_day = found.season.kept, found.season.by_day
        kinds = {
            "a sharper season": kept[:, 0],
            "a season that drifts": kept[:, 1:],
            "the day of the visit": by_day,
        }
        if name := listing([kind for kind, parts in kinds.items() if parts.any()]):
            terms[name] = FittedTerm.learn(
                "season+", [_FurtherSeason(found.season, whole_months, self.response)], record, rows
            )
        if found.changes.size:
            changes = FittedTerm.learn(
                "level", [_Changes(time, record.months[rows][order], found.changes)], record, rows
            )
            terms[counted(changes.width, "further change") + " of level"] = changes
        return terms


def _visit_days(record: Record, response: str) -> Floats:
    """How long after the middle of its month each row was sampled, on whatever calendar the rows are."""
    return day_in_month(replace(record, step="month"), response)


def _position(record: Record, *, whole_months: bool) -> Floats:
    """Each row's place in the year, in months."""
    return record.months.astype(float) if whole_months else days_of_year(record.dates) * 12 / 365.25 + 0.5


@dataclass(frozen=True, eq=False)
class _FurtherSeason:
    season: Season
    whole_months: bool
    response: str

    def columns(self, record: Record, rows: Bools) -> Floats:
        position = _position(record, whole_months=self.whole_months)[rows]
        day = _visit_days(record, self.response)[rows] if self.season.by_day.any() else 0.0
        return self.season.columns(position, record.time[rows], day)


@dataclass(frozen=True, eq=False)
class _Changes:
    """Bends and steps that are known at the fitted `times`, and flat beyond them.

    A step in one season has a third value, for the rest of the year, so it is carried along each of the
    calendar `months` alone.
    """

    times: Floats
    months: Ints
    values: Floats

    def columns(self, record: Record, rows: Bools) -> Floats:
        time, months = record.time[rows], record.months[rows]
        columns = np.column_stack([np.interp(time, self.times, own) for own in self.values.T])
        for seasonal in np.flatnonzero([len(np.unique(own)) == 3 for own in self.values.T]):
            for month in np.unique(self.months):
                wanted, known = months == month, self.months == month
                columns[wanted, seasonal] = np.interp(
                    time[wanted], self.times[known], self.values[known, seasonal]
                )
        return columns
