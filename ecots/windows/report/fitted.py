"""What every search of the weather gives, whatever the form of its windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ecots.data.expressions import quoted, split_lag
from ecots.data.record import Data, Record
from ecots.data.sites import site_and_step
from ecots.data.tables import with_notes
from ecots.errors import EcotsError
from ecots.formulas.formula import is_calendar
from ecots.models.links import DRIVER_COLUMNS, LEVEL
from ecots.models.model import ModelResult
from ecots.models.natural import OwnUnits
from ecots.models.prediction import error_shapes, in_own_units, prediction_notes
from ecots.models.scenarios import Change, Shift, matched, shares_outside
from ecots.models.sizes import NaturalScale, plain_name
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.glm.baseline import STATUSES
from ecots.numerics.glm.data import Family
from ecots.options import check_between
from ecots.phrases import lag_label
from ecots.results.result import Progress, no_progress
from ecots.tuning import windows as tuning
from ecots.windows.design.baseline import BaselineTerms
from ecots.windows.design.coverage import Coverage
from ecots.windows.design.model import WindowModel
from ecots.windows.design.shapes import Combination
from ecots.windows.report.best import BestModel
from ecots.windows.scan import evidence, validation
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.fits import Candidates, candidates
from ecots.windows.scan.null import NullTest, null_test
from ecots.wording.finding import Finding, plainly
from ecots.wording.window_notes import Failure
from ecots.wording.windows import Winner


def status_counts(searched: list[Candidates]) -> Ints:
    """How many fits have each of the `STATUSES`."""
    return np.bincount(np.concatenate([own.fits.status for own in searched]), minlength=len(STATUSES))


@dataclass(frozen=True, eq=False, repr=False)
class FittedSearch(ModelResult):
    """The fits, the best of them and the test of the whole search. Each is computed when first needed."""

    terms: BaselineTerms
    scan: Scan
    progress: Progress = no_progress
    noun: ClassVar[str] = "window"

    def __getstate__(self) -> dict[str, Any]:
        """A display of progress belongs to the process that made it."""
        return self.__dict__ | {"progress": no_progress}

    def brief(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table without the labels of its combination, if there was only one."""
        return table.drop(columns=list(self.best.combination.labels())) if len(self.searched) == 1 else table

    @property
    def options(self) -> WindowModel[Any]:
        return self.terms.options

    @property
    def family(self) -> Family:
        return self.scan.data.family

    @property
    def response_name(self) -> str:
        """As a reader would say it."""
        return plain_name(self.formula.responses[0])

    @cached_property
    def searched(self) -> list[Candidates]:
        """Each combination's windows, all fitted."""
        searched, has_fit = candidates(self.scan), False
        for done, own in enumerate(searched):
            self.progress("Fitting windows", done, len(searched))
            has_fit |= not np.isnan(own.fits.coefficients).all()
        self.progress("Fitting windows", len(searched), len(searched))
        if not has_fit:
            cause = Failure[STATUSES[status_counts(searched).argmax()].upper()].plain
            raise EcotsError(
                f"No window can be fitted: {cause}. Change the statistic, threshold, shape or baseline."
            )
        return searched

    @cached_property
    def winners(self) -> list[BestModel]:
        """Each combination's best window, the best of all first. A tie goes as in the table of windows."""
        found = []
        for own in self.searched:
            delta = own.fits.fitted_delta
            if (ties := np.flatnonzero(delta == np.fmin.reduce(delta))).size:
                found.append(BestModel(self.terms, own, int(ties[own.grid.opens[ties].argmin()])))
        return sorted(found, key=lambda best: best.delta_aicc)

    def winners_by(self, key: str) -> dict[str, BestModel]:
        """The best window of each "variable" or each "driver", the best of all first."""
        found: dict[str, BestModel] = {}
        for best in self.winners:
            found.setdefault(getattr(best.combination, key), best)
        return found

    @property
    def best(self) -> BestModel:
        """The best window, as an ordinary fitted model."""
        return self.winners[0]

    @property
    def delta_aicc(self) -> float:
        """Of the best window, with any parameters of its curve counted."""
        return self.best.delta_aicc

    @cached_property
    def test(self) -> NullTest | None:
        """None without randomisations, or if the rows span a single year."""
        options = self.options
        if not options.randomisations or (len(self.scan.years) < 2 and options.null != "shuffle"):
            return None
        tapers = options.errors == "lake" and options.null != "shuffle"
        return null_test(
            self.scan, options.null, options.randomisations, options.seed, self.progress, tapers=tapers
        )

    @property
    def p_value(self) -> float:
        """The chance that unrelated weather gives as good a window anywhere in the search, or NaN."""
        return self.test.p_value if self.test else np.nan

    @property
    def is_linked(self) -> bool:
        return self.p_value <= LEVEL

    @property
    def smallest_p(self) -> float:
        """The smallest p-value that the rearrangements could have given."""
        return 1 / len(self.test.best) if self.test else np.nan

    @property
    def randomised(self) -> Floats:
        """The best ΔAICc in each rearrangement; from score statistics unless the model is least squares."""
        return self.test.best[1:] if self.test else np.empty(0)

    @property
    def sample_size(self) -> int:
        """Distinct years or cohorts, counted once for each weather series."""
        return len(np.unique(site_and_step(self.terms.stations, self.terms.years)[self.rows]))

    def left_out(self) -> pd.DataFrame:
        """The rows that have the response but could not be used, with the reason."""
        named, rows = zip(*self.terms.left_out(), strict=True)
        reasons = np.select(rows, plainly(named), "")
        return self.record.frame.filter(["date", "site"]).assign(reason=reasons)[reasons != ""]

    @property
    def late_rows(self) -> int:
        """How many rows have weather from after their measurement in the best window."""
        return int((self.terms.first_past_lags(self.best.combination.reference) > self.best.close).sum())

    def winner(self, best: BestModel | None = None) -> Finding:
        """What the best window, or another combination's, measures and when."""
        best = best or self.best
        return Winner.WINDOW(best.combination.quantity(), spell=best.spell())

    def p_of(self, best: BestModel) -> float:
        """Of a combination's best window."""
        return float(self.test.p_values[self.searched.index(best.among)]) if self.test else np.nan

    def slope(self) -> float:
        """The best window's slope; for a curve or an interaction, at the mean weather and covariate."""
        return self.best.slope

    def slope_interval(self, level: float = 0.95) -> tuple[float, float]:
        """An interval for `slope` that allows for not knowing the window."""
        check_between("level", level, 0, 1)
        return evidence.mixture_interval(self.best.among, level)

    def effective_tests(self) -> float:
        """How many independent tests the search amounts to. It describes; it is not a correction to apply."""
        if self.test is None:
            raise EcotsError("This needs the randomisation test: two years or more, and some randomisations.")
        return evidence.effective_tests(self.searched, self.test)

    @property
    def r_squared(self) -> float:
        """The share of the baseline's squared error that the best window removes. The search inflates it."""
        before, after = (
            validation.squared_error(fit, fit.data) for fit in (self.scan.baseline, self.best.fit)
        )
        return np.nan if self.family == "cox" else 1 - after / before

    @cached_property
    def held_out_r_squared(self) -> float:
        """The same on held-out years, with the search repeated in each fold; NaN if they are too few."""
        if self.family == "cox":
            return np.nan
        try:
            return validation.held_out_r_squared(self.scan, self.terms.sites, tuning.FOLDS, self.options.seed)
        except EcotsError:
            return np.nan

    def coefficients(self) -> pd.DataFrame:
        """`term, estimate, se` of the model with the best window, taken as given."""
        return self.best.coefficients()[["term", "estimate", "se"]]

    def effects(self) -> pd.DataFrame:
        table, combination = self.best.effect(), self.best.combination
        table.insert(0, "term", combination.statistic.quantity(combination.variable).plain)
        return table

    def drivers(self) -> pd.DataFrame:
        found: list[tuple[Any, ...]] = []
        for best in self.winners_by("variable").values():
            size = best.slope, *evidence.mixture_interval(best.among)
            found.append((best.combination.driver, best.spell(brief=True).plain, *size, self.p_of(best)))
        ordinary = self.best.coefficients().set_index("term")
        for text in (term.label for term in self.formula.terms if len(term.factors) == 1):
            if text in ordinary.index and not is_calendar(text):
                driver, steps = split_lag(text)
                when = lag_label([steps], self.record.step)
                found.append((driver, when, *ordinary.loc[text, DRIVER_COLUMNS[2:]]))
        return pd.DataFrame(found, columns=DRIVER_COLUMNS)

    def window_timing(self, driver: str, lag: str) -> str:
        return (
            f"when it comes in {lag}"
            if driver in self.winners_by("driver")
            else super().window_timing(driver, lag)
        )

    def driver_values(self, driver: str) -> Floats:
        best = self.winners_by("driver").get(driver)
        return best.columns[:, 0] if best else super().driver_values(driver)

    def driver_scale(self, driver: str) -> NaturalScale:
        best = self.winners_by("driver").get(driver)
        return self.scale_of(best.combination) if best else super().driver_scale(driver)

    def scale_of(self, combination: Combination) -> NaturalScale:
        """Every link but the Gaussian's is a logarithm, of the mean, the odds or the hazard."""
        response, name = self.formula.responses[0], self.response_name
        per = "" if combination.shape == "inverse" else self.options.unit_of(combination)
        ratios = {"binomial": f"odds of {name}", "cox": "rate of the event"}
        on_link = f"log({quoted(ratios[self.family]) if self.family in ratios else response})"
        on_link = response if self.family == "gaussian" else on_link
        return NaturalScale(on_link, combination.driver, self.record.unit(response), per)

    def predict(self, data: Data) -> pd.DataFrame:
        """As for any model, from the search's own weather. Rows that lack weather or a covariate get NaN."""
        record = self.record.like(data)
        coverage = Coverage(self.options, record, self.record)
        needs = coverage.other_needs
        rows = np.all([*needs.values(), *coverage.weather_needs.values()], axis=0)
        columns = np.full((3, len(record)), np.nan)
        if rows.any():
            columns[:, rows] = self.best.prediction(record, rows)
        table = record.frame.filter(["date", "site"])
        table = table.assign(fitted=columns[0], lower=columns[1], upper=columns[2])[record.present]
        table = in_own_units(table, *self.natural_scale())
        cause = "incomplete weather or a missing covariate"
        return with_notes(table, *prediction_notes(record, record.present, rows, needs, cause))

    def natural_scale(self) -> tuple[OwnUnits, Floats | float]:
        """Only a Gaussian response is predicted on the formula's scale."""
        if self.family != "gaussian":
            return OwnUnits("prediction"), 0.0
        residuals = self.observed - self.best.fit.fitted
        return self.own_units, error_shapes(residuals) * residuals.std()

    @cached_property
    def own_units(self) -> OwnUnits:
        response = self.formula.responses[0]
        return OwnUnits.learn(response if self.family == "gaussian" else f"log({response})", self.record)

    def typical_level(self, rows: Bools) -> float:
        level = super().typical_level(rows)
        return level if self.family == "gaussian" else float(np.log(max(level, 1e-12)))

    def scenario_effect(self, changes: Sequence[Change], rows: Bools) -> tuple[list[Change], Shift]:
        """Every day's weather is changed, and the best window is taken afresh.

        The effect is unknown unless the search passed its test: a chance winner has an inflated slope.
        """
        if self.family in ("binomial", "cox"):
            raise EcotsError(f"Scenarios are for amounts and counts, not for a {self.family} response.")
        if len(changes) > 1:
            raise EcotsError("A window's model holds one weather variable: change one in each scenario.")
        weather, chosen = self.options.climate.record, rows[self.rows]
        change = matched(changes[0], weather, self.options.variable_names)
        best = self.winners_by("variable").get(change.name)
        if best is None or not self.p_of(best) <= LEVEL:
            return [change], Shift(np.nan, np.nan, np.nan, 0.0, 0.0)
        frame = weather.frame.assign(**{change.name: change.of(weather.response(quoted(change.name)))})
        options = replace(self.options, weather=replace(weather, frame=frame, reported={}))
        changed = best.columns_at(self.record, self.rows, options)
        shift = (changed - best.columns)[chosen].mean(axis=0)
        estimate, *ends = best.contrasts(shift[None]).iloc[0]
        if len(shift) == 1:  # one slope, whose interval can allow for not knowing the window
            ends += list(shift * evidence.mixture_interval(best.among))
        outside = shares_outside([(best.columns[:, 0], changed[:, 0])], self.record.months[self.rows], chosen)
        return [change], Shift(estimate, min(ends), max(ends), *outside)

    def limits_reported(self) -> dict[str, Floats]:
        """`below` and `above`: on the formula's scale, the limit of each row known only to lie beyond it."""
        if self.family != "gaussian":
            return {}
        limits = self.record.bounded(self.formula.response)[self.rows].limits()
        return {name: values for name, values in limits.items() if not np.isnan(values).all()}

    @property
    def observed(self) -> Floats:
        """The fitted rows' responses, as shares if binomial. A censored one is halfway between its bounds."""
        data = self.scan.data
        if self.scan.is_censored:
            return self.record.bounded(self.formula.response).values[self.rows]
        return data.response / data.trials

    def predict_rows(self, record: Record, rows: Bools) -> Floats:
        """Means, or probabilities (binomial), or hazards relative to the average row's (Cox)."""
        return self.best.fit.predict(self.best.predictors(record, rows))

    def predict_baseline_rows(self, record: Record, rows: Bools) -> Floats:
        """As `predict_rows`, from the baseline alone."""
        return self.scan.baseline.predict(self.terms.predictors(record, rows))

    def innovations(self) -> Floats:
        return self.best.innovations()

    def observations(self) -> pd.DataFrame:
        """As for any model, in time order, with the best `window`'s value. Binomial responses are shares."""
        observed, fitted = self.observed, self.best.fit.fitted
        residual = self.innovations() if self.family == "cox" else observed - fitted
        table = self._beside(observed, fitted).assign(residual=residual, window=self.best.values)
        return table.sort_values("date", kind="stable", ignore_index=True)
