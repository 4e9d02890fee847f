"""What the methods say of each driver: within years, between years, and which way it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ecots.comparison.carried import CarriedLags
from ecots.comparison.rows import CommonRows
from ecots.data.expressions import columns_in
from ecots.data.suspects import without_suspects_in
from ecots.errors import EcotsError
from ecots.models.between_years.model import BetweenYears
from ecots.models.between_years.result import BetweenYearsFit
from ecots.models.joint.links import NEXT_STEP, SAME_STEP
from ecots.models.joint.model import MOST_VARIABLES, Joint
from ecots.models.joint.result import JointFit
from ecots.models.links import LEVEL
from ecots.models.model import Model, ModelResult
from ecots.models.sizes import NaturalScale
from ecots.models.transfer.result import TransferResult
from ecots.numerics.bases import seasonal_share
from ecots.numerics.multiple_testing import holm, simes

# The share of a driver's chance of a false alarm that is spent within years. The rest is for between them.
WITHIN_SHARE = 2 / 3
LEADS, FOLLOWS, BOTH = "leads", "follows", "both"
INSEPARABLE, OVERLAPPING = "one long change", "overlaps"
_BY_METHOD = [
    "driver", "method", "lag", "estimate", "lower", "upper",
    "size", "size_lower", "size_upper", "size_unit", "p", "chosen_first", "summed", "between_years",
]  # fmt: skip
_COLUMNS = [
    "driver", "agreement", "seasonal_r2", "p", "p_adjusted", "evidence", "direction", "within", "within_p",
    "between", "between_estimate", "between_lower", "between_upper", "between_p",
]  # fmt: skip


def rows_of(table: pd.DataFrame) -> list[Any]:
    """A table's rows with their columns as attributes. Unlike those of `itertuples`, they pickle."""
    names, rows = list(map(str, table.columns.tolist())), table.to_numpy(object).tolist()
    return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in rows]


@dataclass(frozen=True, eq=False)
class YearlyTest:
    """A driver's slope between years: `alone`, and in the `fit` that has the others which pass alone."""

    driver: str
    alone: BetweenYearsFit
    fit: BetweenYearsFit

    def _row(self, fit: BetweenYearsFit) -> Any:
        return next(row for row in rows_of(fit.drivers()) if row.driver == self.driver)

    @cached_property
    def slope(self) -> Any:
        """The row of `drivers()` from whichever of the two is less sure."""
        return max(self._row(self.fit), self._row(self.alone), key=lambda row: row.p)

    @property
    def obstacle(self) -> str:
        """Why the record cannot tell, where the levels do go together."""
        if self._row(self.alone).p < LEVEL * (1 - WITHIN_SHARE):
            return OVERLAPPING
        return INSEPARABLE if self.alone.goes_with_the_trend(self.driver) else ""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The `models` fitted to the common rows, and all that they say of the drivers. No year is held out."""

    common: CommonRows
    models: Mapping[str, Model[ModelResult]]
    fits: Mapping[str, ModelResult]
    failures: Mapping[str, str]

    @classmethod
    def of(cls, common: CommonRows, models: Mapping[str, Model[ModelResult]]) -> "Evidence":
        """A model that cannot be fitted is a failure, with its reason."""
        record, fits, failures = common.record, {}, {}
        for name, model in models.items():
            try:
                if reason := common.lacks(model):
                    raise EcotsError(reason)
                fits[name] = model.fit_rows(record, common.rows & model.usable(record))
            except EcotsError as error:
                failures[name] = str(error)
        return cls(common, models, fits, failures)

    def tested(self) -> "Evidence":
        """Tests are computed on demand. A model whose tests cannot be becomes a failure too."""
        failures = dict(self.failures)
        for name, fit in self.fits.items():
            try:
                if fit.drivers().empty and name in self.chosen_first:
                    failures[name] = "The transfer function chose no lags to carry over."
            except EcotsError as error:
                failures[name] = str(error)
        return replace(
            self, fits={k: v for k, v in self.fits.items() if k not in failures}, failures=failures
        )

    @cached_property
    def without_suspects(self) -> pd.DataFrame | None:
        """The `table` as if no suspect value had been sampled; None if there is none."""
        common = self.common
        if (record := without_suspects_in(common.record, [self.response, *common.drivers])) is None:
            return None
        models = {name: self.models[name] for name in self.fits if name not in self.chosen_first}
        try:
            return Evidence.of(common.of_record(record).for_models(models.values()), models).tested().table
        except EcotsError:
            return None

    @property
    def chosen_first(self) -> set[str]:
        """The methods that took their lags from a search of the same data, which flatters their p-values."""
        return {name for name, model in self.models.items() if isinstance(model, CarriedLags)}

    @property
    def response(self) -> str:
        return self.common.formula.response

    @cached_property
    def _series(self) -> list[str]:
        """The drivers that a model could use, or that were too scarce for them: one for each column."""
        fitted = {driver for fit in self.fits.values() for driver in fit.drivers()["driver"]}
        usable = [text for text in self.common.drivers if text in fitted or text in self.common.scarce]
        return list({frozenset(columns_in(text)): text for text in reversed(usable)}.values())[::-1]

    @cached_property
    def _joint(self) -> JointFit | str:
        """The joint model of the response and the drivers, or why there is none."""
        if given := [fit for fit in self.fits.values() if isinstance(fit, JointFit)]:
            return given[0]
        common, drivers = self.common, [text for text in self._series if text not in self.common.scarce]
        if common.is_yearly or not drivers:
            return ""
        try:
            model = Joint([self.response, *drivers[: MOST_VARIABLES - 1]], step=common.record.step)
            return model.fit_rows(common.record, common.answered)
        except EcotsError as error:
            return f"What leads and what follows could not be tested. {error}"

    @property
    def joint(self) -> JointFit | None:
        return self._joint if isinstance(self._joint, JointFit) else None

    def fit_between_years(self, drivers: list[str], like: BetweenYears | None = None) -> BetweenYearsFit:
        formula, options = f"{self.response} ~ {' + '.join(drivers)}", self.common.options
        model = replace(like, formula=formula) if like else BetweenYears(formula, months=options.months)
        return model.fit_rows(self.common.record, self.common.answered)

    @cached_property
    def _alone(self) -> dict[str, BetweenYearsFit | str]:
        given = [fit for fit in self.fits.values() if isinstance(fit, BetweenYearsFit)]
        found: dict[str, BetweenYearsFit | str] = {d: fit for fit in given[::-1] for d in fit.model.drivers}
        for driver in (driver for driver in self._series if driver not in found):
            try:
                found[driver] = self.fit_between_years([driver])
            except EcotsError as error:
                found[driver] = f"{driver} could not be tested between years. {error}"
        return found

    @cached_property
    def between(self) -> dict[str, YearlyTest]:
        """Years are few, so a driver is tested alone, and then beside any other that is found alone."""
        tests = {d: YearlyTest(d, fit, fit) for d, fit in self._alone.items() if not isinstance(fit, str)}
        found = [driver for driver, test in tests.items() if test.slope.p < LEVEL * (1 - WITHIN_SHARE)]
        for driver, test in tests.items():
            rivals = [other for other in found if other not in test.alone.model.drivers]
            if rivals and test.slope.p < LEVEL:
                try:
                    together = self.fit_between_years([*test.alone.model.drivers, *rivals], test.alone.model)
                    tests[driver] = replace(test, fit=together)
                except EcotsError:
                    continue  # too few years to tell them apart, so each stands alone
        return tests

    def notes(self) -> list[str]:
        reasons = [reason for reason in (self._joint, *self._alone.values()) if isinstance(reason, str)]
        return [*filter(None, reasons), *(self.joint.notes if self.joint else ())]

    def scale(self, driver: str) -> NaturalScale:
        """How to put a slope on a driver into words."""
        return self._first_fits[driver].driver_scale(driver)

    @cached_property
    def _first_fits(self) -> dict[str, ModelResult]:
        fits = [*self.fits.values(), *(test.fit for test in self.between.values())]
        return {driver: fit for fit in reversed(fits) for driver in fit.drivers()["driver"]}

    def _widened(self, name: str, fit: ModelResult) -> list[Any]:
        """A fit's drivers, with the doubt in what was filled added to its intervals and tests."""
        rows, inputs = rows_of(fit.drivers()), self.models[name].inputs(fit.record)
        if isinstance(fit, JointFit) or not rows:
            return rows
        read = sorted(set(inputs) & set(self.common.expressions))
        if (key := (*read, fit.rows.tobytes())) not in self._widenings:
            self._widenings[key] = self.common.filled.widening(fit.record, fit.rows, self.response, read)
        for row in rows:
            if (factor := self._widenings[key].get(row.driver, 1.0)) > 1:
                row.lower, row.upper = (
                    row.estimate + factor * (end - row.estimate) for end in (row.lower, row.upper)
                )
                row.p = 2 * ndtr(ndtri(row.p / 2) / factor)
        return rows

    @cached_property
    def _widenings(self) -> dict[Any, dict[str, float]]:
        return {}

    @cached_property
    def by_method(self) -> pd.DataFrame:
        """Each method's slope and test for each driver. A transfer function's is `summed` over its lags."""
        sources = [
            (name, fit, self._widened(name, fit))
            for name, fit in self.fits.items()
            if not isinstance(fit, BetweenYearsFit)
        ]
        sources += [(Joint.label, self.joint, rows_of(self.joint.drivers()))] if self.joint else []
        sources += [(BetweenYears.label, test.fit, [test.slope]) for test in self.between.values()]
        found = []
        for method, fit, rows in sources:
            flags = (
                method in self.chosen_first,
                isinstance(fit, TransferResult),
                isinstance(fit, BetweenYearsFit),
            )
            for row in rows:
                scale, slopes = fit.driver_scale(str(row.driver)), (row.estimate, row.lower, row.upper)
                sizes = *map(scale.size, slopes), f"{scale.suffix} {scale.per}".strip()
                found.append((row.driver, method, row.lag, *slopes, *sizes, row.p, *flags))
        table = pd.DataFrame(found, columns=_BY_METHOD)
        if not found:
            return table.astype(dict.fromkeys(_BY_METHOD[-3:], bool))
        # Spline and Additive share their tests, which must not count as two methods that agree.
        table = table[~table[["driver", "lag", "estimate", "p"]].round(10).duplicated()]
        return table.iloc[np.argsort(pd.factorize(table["driver"])[0], kind="stable")].reset_index(drop=True)

    @cached_property
    def within(self) -> dict[str, list[Any]]:
        """Each driver's rows of `by_method` that are fair tests within years."""
        found: dict[str, list[Any]] = {}
        for row in rows_of(self.by_method):
            if not (row.chosen_first or row.between_years or pd.isna(row.p)):
                found.setdefault(str(row.driver), []).append(row)
        return found

    def correlation(self, driver: str) -> Any:
        """The joint model's link with the response in the same step, or None."""
        return self.link(driver, self.response, SAME_STEP)

    def link(self, source: str, target: str, timing: str = NEXT_STEP) -> Any:
        return self._links.get((source, target, timing))

    @cached_property
    def _links(self) -> dict[tuple[str, str, str], Any]:
        rows = rows_of(self.joint.judged_links) if self.joint else []
        return {(row.source, row.target, row.timing): row for row in rows}

    def is_lagged(self, row: Any) -> bool:
        """Whether what a method found lies before the response's own step."""
        if not row.summed:
            return not row.lag.startswith("same")
        lags = self.fits[row.method].effects().query("term == @row.driver")
        return bool(lags["x"].iloc[np.argmax((lags["estimate"] / (lags["upper"] - lags["lower"])).abs())] > 0)

    def _direction(self, driver: str, within: str) -> str:
        """The joint model decides. A longer lag also leads, unless the response is seen to lead it."""
        forward, back = (self.link(*pair) for pair in [(driver, self.response), (self.response, driver)])
        if within == "none":
            return FOLLOWS if back and back.p < LEVEL / 4 else ""
        leads, follows = (bool(link and link.p < LEVEL) for link in (forward, back))
        if leads or follows:
            return BOTH if leads and follows else LEADS if leads else FOLLOWS
        if self.is_lagged(min(self.within[driver], key=lambda row: row.p)):
            return LEADS
        return SAME_STEP if forward else ""

    def _seasonal_share(self, driver: str) -> float:
        fit = self.fits.get(self.within[driver][0].method) or self.joint
        assert fit is not None
        values, months = fit.driver_values(driver), fit.record.months[fit.rows]
        known = np.isfinite(
            fit.record.response(driver)[fit.rows] if driver in self.common.drivers else values
        )
        return seasonal_share(values[known], months[known]) if (known & np.isfinite(values)).any() else np.nan

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a driver. See `Comparison.evidence`."""
        drivers = list(dict.fromkeys([*self.within, *self.between]))
        p_values = np.full((len(drivers), 2), np.nan)
        for row, driver in zip(p_values, drivers, strict=True):
            row[0] = simes(np.array([t.p for t in self.within[driver]])) if driver in self.within else np.nan
            row[1] = self.between[driver].slope.p if driver in self.between else np.nan
        made = ~np.isnan(p_values)
        shares = made * [WITHIN_SHARE, 1 - WITHIN_SHARE]
        shares /= shares.sum(axis=1, keepdims=True)
        own, adjusted = np.ones((2, *p_values.shape))
        own[made], adjusted[made] = (
            np.minimum(p_values[made] / shares[made], 1),
            holm(p_values[made], shares[made]),
        )
        # A clear driver's time scales are judged at a level that allows for its having been picked out
        # (Benjamini and Bogomolov, 2014).
        is_clear = adjusted.min(axis=1, keepdims=True) < LEVEL
        level = LEVEL * is_clear.sum() / max(len(drivers), 1)
        passes = is_clear & (p_values < level), own < LEVEL
        words = np.select([~made, *passes], ["", "clear", "weak"], "none")
        found = []
        for driver, (within_p, between_p), p, p_adjusted, (within, between) in zip(
            drivers, p_values, own.min(axis=1), adjusted.min(axis=1), words.tolist(), strict=True
        ):
            tests, yearly = self.within.get(driver), self.between.get(driver)
            overall = "clear" if p_adjusted < LEVEL else "weak" if p < LEVEL else "none"
            about = (_agreement(tests), self._seasonal_share(driver)) if tests else ("", np.nan)
            direction = self._direction(driver, within) if tests else ""
            slope = (
                (yearly.slope.estimate, yearly.slope.lower, yearly.slope.upper) if yearly else (np.nan,) * 3
            )
            between = (yearly.obstacle or between) if yearly and between == "none" else between
            found.append(
                (
                    driver,
                    *about,
                    p,
                    p_adjusted,
                    overall,
                    direction,
                    within,
                    within_p,
                    between,
                    *slope,
                    between_p,
                )
            )
        return pd.DataFrame(found, columns=_COLUMNS)


def _agreement(tests: list[Any]) -> str:
    finding = [row for row in tests if row.p < LEVEL]
    # A curve or a seasonal pattern can be significant with no overall slope, and then has no sign.
    signs = [row.estimate > 0 for row in finding if row.lower * row.upper > 0]
    direction = ", with opposite signs" if len(set(signs)) > 1 else ", same sign" if len(signs) > 1 else ""
    return f"{len(finding)} of {len(tests)}{direction}"
