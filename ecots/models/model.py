"""The interface of a model and of its fit, which is all that `compare` knows of any family."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ecots.data.calendar import STEPS_A_YEAR, Step
from ecots.data.evaluation import ZERO_RULES, Zeros
from ecots.data.expressions import quoted, split_lag
from ecots.data.record import Data, Record
from ecots.errors import EcotsError
from ecots.formulas.formula import Formula, parse
from ecots.models import diagnostics
from ecots.models.links import DRIVER_COLUMNS as DRIVER_COLUMNS
from ecots.models.links import Link
from ecots.models.natural import OwnUnits
from ecots.models.scenarios import (
    EXAMPLE,
    Change,
    Shift,
    baseline_rows,
    changed_records,
    parse_scenario,
    shares_outside,
)
from ecots.models.sizes import NaturalScale
from ecots.models.usual import long_spells
from ecots.models.what_if import WhatIf
from ecots.numerics.arrays import Bools, Floats
from ecots.options import check_choice, check_whole
from ecots.phrases import lag_words, listing
from ecots.results.chart import Chart
from ecots.results.result import Result
from ecots.wording.finding import Finding, Kind
from ecots.wording.predictions import Scenario

MOST_SCENARIOS = 50
TEST_COLUMNS = ["term", "hypothesis", "p", "f", "q", "residual_df", "rho"]


@dataclass(frozen=True)
class Likelihood:
    """A maximised Gaussian log-likelihood of exactly the fitted rows' responses, and its parameter count."""

    value: float
    parameters: int


class Alike(NamedTuple):
    """Two or more of `drivers()` that move together so closely that none is clear beside the others.

    `p` tests that none of them has any effect.
    """

    drivers: tuple[str, ...]
    p: float


@dataclass(frozen=True, eq=False, repr=False)
class ModelResult(Result):
    """A model fitted to the `rows` of a `record`. Costly parts are computed when first asked for."""

    record: Record
    rows: Bools
    formula: Formula

    @abstractmethod
    def coefficients(self) -> pd.DataFrame:
        """At least `term, estimate, se`."""

    @abstractmethod
    def effects(self) -> pd.DataFrame:
        """Each term's effect along its own axis, with a 95% band: `term, x, estimate, lower, upper`."""

    @abstractmethod
    def drivers(self) -> pd.DataFrame:
        """One row for each driver (never trend or season), in `DRIVER_COLUMNS`.

        `driver` is the expression without its lag and `lag` says when, in words. `estimate`, with its 95%
        interval, is the overall slope for one unit of the driver. `p` tests "no effect" and allows for
        any search.
        """

    @abstractmethod
    def predict(self, data: Data) -> pd.DataFrame:
        """`date, fitted, lower, upper` on the response's scale, with a 95% prediction interval.

        `attrs["notes"]` counts the rows left blank and the driver values filled or substituted.
        """

    @abstractmethod
    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        """The expected response on usable rows, from drivers alone, with the trend flat beyond the data."""

    @abstractmethod
    def innovations(self) -> Floats:
        """The fitted rows' residuals with the modelled autocorrelation taken out, in any scale."""

    @cached_property
    def driver_links(self) -> list[Link]:
        """The rows of `drivers()`. A driver that is no term of the formula is a window of earlier weather."""
        lags, links = dict(map(split_lag, self.formula.expressions)), []
        for row in self.drivers().itertuples(index=False):
            steps = lags.get(row.driver)
            when = (
                self.window_timing(row.driver, row.lag)
                if steps is None
                else lag_words(steps, self.record.step)
            )
            links.append(Link(*row, self.driver_scale(row.driver), np.nan if steps is None else steps, when))  # type: ignore[call-arg]
        return links

    @property
    def alike(self) -> list[Alike]:
        """The drivers whose effects cannot be told apart."""
        return []

    def window_timing(self, driver: str, lag: str) -> str:
        """When the response follows a window of weather, for the end of a sentence."""
        return f"{lag} later"

    def said(self, kind: Kind, subject: Any = "", **details: Any) -> Finding:
        """A finding with the facts `response`, `formula`, `rows` (how many were fitted) and `step`."""
        record, formula, rows = self.record, self.formula.text, self.rows.sum()
        return kind(
            subject, response=self.own_units.name, formula=formula, rows=rows, step=record.step, **details
        )

    def driver_values(self, driver: str) -> Floats:
        """One of `drivers()` on the fitted rows; NaN for a factor or an interaction."""
        if self._is_measured(driver):
            return self.record.values(driver)[self.rows]
        return np.full(int(self.rows.sum()), np.nan)

    def driver_scale(self, driver: str) -> NaturalScale:
        """How to put a slope on one of `drivers()` into words."""
        response = self.formula.responses[0]
        unit = self.record.unit(driver) if self._is_measured(driver) else ""
        unit = "year" if driver in ("time", "year") else unit
        scale = NaturalScale(response, driver, self.record.unit(response), unit)
        # From the whole record, so that every model of it quotes the same rise.
        is_logged = scale.driver_base and self._is_measured(driver)
        return scale.stepped(self.record.values(driver)) if is_logged else scale

    def _is_measured(self, driver: str) -> bool:
        read = [split_lag(text)[0] for text in self.formula.expressions]
        return driver in read and not self.record.is_factor(driver)

    def what_if(
        self, *scenarios: str, months: Sequence[int] | None = None, years: tuple[int, int] | None = None
    ) -> WhatIf:
        """The response in its own units under lasting changes such as "temp +2", "tp -30%" or "tp = 25".

        Changes joined by commas happen together. Each scenario is set against the chosen `months` of the
        chosen `years`: by default, all months of the last five years. With f the fitted mean on the formula's
        scale, the effect is the average of f(changed drivers) - f(drivers) over those rows.

        >>> import ecots
        >>> model = ecots.Regression("log(chl) ~ cyclic(month) + lag(log(srp), 1)")
        >>> fit = model.fit(ecots.simulate.lake().samples)
        >>> bool(fit.what_if("srp -30%").table["percent_upper"][0] < 0)
        True
        """
        if not 1 <= len(scenarios) <= MOST_SCENARIOS:
            raise EcotsError(f"Give from 1 to {MOST_SCENARIOS} scenarios. {EXAMPLE}")
        rows = baseline_rows(self.record, self.rows, self.formula.responses[0], months, years)
        found = [self.scenario_effect(parse_scenario(text), rows) for text in scenarios]
        shifts = [(listing(changes), shift) for changes, shift in found]
        own = self.scenario_cautions(is_outside=any(shift.outside for _, shift in found))
        cautions = [Scenario.ASSOCIATION(), *own]
        return WhatIf(self, self.record, rows, self.own_units, self.typical_level(rows), shifts, cautions)

    def scenario_effect(self, changes: Sequence[Change], rows: Bools) -> tuple[list[Change], Shift]:
        """The changes, with the data's own names and units, and their effect on some of the fitted rows.

        Filled values and zeros under a log have no say in it.
        """
        record, expressions = self.record, self.formula.expressions
        changes, before, after = changed_records(record, changes, expressions)
        if not (rows & after.known(expressions)).any() and any(change.size == 0 for change in changes):
            raise EcotsError("A driver under a logarithm cannot be set to zero: give a small value.")
        names = [quoted(change.name) for change in changes]
        pairs = [(before.response(name)[self.rows], after.response(name)[self.rows]) for name in names]
        outside = shares_outside(pairs, record.months[self.rows], rows[self.rows])
        return changes, Shift(*self.mean_change(before, after, rows), *outside)

    def mean_change(self, before: Record, after: Record, rows: Bools) -> tuple[float, float, float]:
        """The rows' mean change in the response from one record's drivers to another's, and its interval."""
        raise EcotsError("This model cannot give scenarios.")

    def scenario_cautions(self, *, is_outside: bool) -> list[Finding]:
        """What limits this family's scenarios."""
        return []

    @cached_property
    def own_units(self) -> OwnUnits:
        """From the scale of the fit to the response's own units."""
        return OwnUnits.learn(self.formula.responses[0], self.record)

    def typical_level(self, rows: Bools) -> float:
        """The mean response in some of the fitted rows, on the formula's scale."""
        return float(self.record.response(self.formula.responses[0])[rows].mean())

    def likelihood(self) -> Likelihood | None:
        """None where there is no likelihood that could be set beside another family's."""
        return None

    def observations(self) -> pd.DataFrame:
        """`date, time, observed, fitted, residual` for each fitted row."""
        observed = self.record.response(self.formula.responses[0])[self.rows]
        return self._beside(observed, self.predict_rows(self.record, self.rows))

    def _beside(self, observed: Floats, fitted: Floats) -> pd.DataFrame:
        when = {"date": self.record.dates[self.rows], "time": self.record.time[self.rows]}
        return pd.DataFrame({**when, "observed": observed, "fitted": fitted, "residual": observed - fitted})

    def diagnostics(self) -> pd.DataFrame:
        """Checks of the whitened residuals that respect gaps: `check, statistic, p, reading`."""
        return self._checks.copy()

    @cached_property
    def _checks(self) -> pd.DataFrame:
        return diagnostics.checks(self.innovations(), self.record, self.rows, self._correlation_parameters)

    @property
    def _correlation_parameters(self) -> int:
        """How many parameters were fitted to take the autocorrelation out of the `innovations`."""
        return 1

    @abstractmethod
    def fit_chart(self) -> Chart:
        """Observed and fitted values through time."""

    def charts_of_drivers(self, drivers: Collection[str]) -> list[Chart]:
        """What a comparison shows of this fit, where these of its drivers have some evidence."""
        return []

    def residual_charts(self) -> list[Chart]:
        """The autocorrelation and the distribution of the whitened residuals."""
        return diagnostics.charts(self.innovations(), self.record, self.rows)


Fit = TypeVar("Fit", bound=ModelResult, covariant=True)


@dataclass(frozen=True)
class Model(ABC, Generic[Fit]):
    """A frozen description of a model. `label` names its family in reports."""

    formula: str
    label: ClassVar[str]

    @property
    def parsed(self) -> Formula:
        return parse(self.formula)

    @abstractmethod
    def fit(self, data: Data) -> Fit:
        """Fit to every usable row of `Samples` or of a DataFrame with dates."""

    @abstractmethod
    def fit_rows(self, record: Record, rows: Bools) -> Fit:
        """Fit, repeating any search, to chosen usable rows. No other row's response is read."""

    def inputs(self, record: Record) -> list[str]:
        """Every expression, at every lag, that the model may read from the record."""
        return self.parsed.expressions

    def needs(self, record: Record) -> dict[str, Bools]:
        """For each driver, the rows on which it is known at every lag that the model may use."""
        return {expression: record.known([expression]) for expression in self.parsed.expressions}

    def without_drivers(self) -> "Model[ModelResult]":
        """The same family with only this model's trend and season: what its drivers must improve on."""
        formula = self.parsed
        terms = [term.text for term in formula.terms if not term.is_driver]
        return replace(self, formula=f"{formula.response} ~ {' + '.join(terms) or 1}")

    def usable(self, record: Record) -> Bools:
        """The rows with the response and every driver."""
        return np.asarray(np.all([self.parsed.answered(record), *self.needs(record).values()], axis=0))


@dataclass(frozen=True)
class SeriesModel(Model[Fit]):
    """A model of one site's series, averaged to calendar steps.

    Parameters
    ----------
    step
        What samples are averaged to, and what lags count.
    zeros
        A zero under a log is "censored", below the usual smallest value; "half" the smallest; or "missing".
    errors
        "lake" lets the data choose a year effect, seasonal spread and noise, guards drivers against a sharp
        or drifting season, and takes non-detects by likelihood. "ar1" is plain AR(1) with halved non-detects.
    max_gap
        The longest gap in a driver that is filled, in steps.
    """

    _: KW_ONLY
    step: Step = "month"
    zeros: Zeros = "censored"
    errors: Literal["lake", "ar1"] = "lake"
    max_gap: int = 0

    def __post_init__(self) -> None:
        parse(self.formula)
        check_choice("step", self.step, STEPS_A_YEAR)
        check_choice("zeros", self.zeros, ZERO_RULES)
        check_choice("errors", self.errors, ("lake", "ar1"))
        check_whole("max_gap", self.max_gap)

    @property
    def is_plain(self) -> bool:
        """Whether the model is the published one: AR(1) errors, and numbers put in for non-detects."""
        return self.errors == "ar1"

    def fit(self, data: Data) -> Fit:
        zeros = "half" if self.is_plain and self.zeros == "censored" else self.zeros
        record = Record.regular(data, self.step, zeros=zeros, max_gap=self.max_gap)
        record = record if self.is_plain else record.at_own_limits()
        return self.fit_rows(record, self.usable(record) & ~self.spells(record))

    @property
    def _follows_level(self) -> bool:
        """Whether the model has a trend that would chase a spell of non-detects, at the cost of the rest."""
        return False

    def spells(self, record: Record) -> Bools:
        """The usable rows that `fit` leaves out, because the response lay beyond a limit for years."""
        usable = self.usable(record) & (self._follows_level and not self.is_plain)
        return long_spells(record, self.parsed.response, usable) if usable.any() else usable
