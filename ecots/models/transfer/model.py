"""The description of a transfer function, and its fitting."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ecots.data.calendar import STEPS_A_YEAR
from ecots.data.expressions import lagged
from ecots.data.record import Record
from ecots.errors import EcotsError
from ecots.models.model import SeriesModel
from ecots.models.rows import check_rows, costliest, is_constant
from ecots.models.transfer.driver_tests import AllLags
from ecots.models.transfer.fitting import Fitter
from ecots.models.transfer.inputs import Inputs, Lags, calendar_terms, known_at, requested_lags, sampled_lags
from ecots.models.transfer.regressors import shifted
from ecots.models.transfer.result import TransferResult
from ecots.models.transfer.search import Effort, Space
from ecots.models.transfer.selection import Selection, fit_given, select, shared_season
from ecots.models.transfer.structure import (
    HIGHEST_DENOMINATOR,
    HIGHEST_HARMONIC,
    LONGEST_LAG,
    TREND,
    Block,
    Structure,
    parse_structure,
    season,
)
from ecots.numerics.arma.noise import Noise
from ecots.numerics.arrays import Bools
from ecots.options import check_choice, check_flag, check_range, check_whole
from ecots.phrases import counted, listing

MOST_LAGS = 400
# Beyond one row a lag: the driver tests spend about 12 on season and trend, and need as many for error.
_SPARE_ROWS = 24
_YEARS_FOR_SEASONAL_NOISE = 5
_HIGHEST_ORDERS = {"denominator": HIGHEST_DENOMINATOR, "ar": 6, "ma": 6, "seasonal_ar": 2, "seasonal_ma": 2}
_MOST_NOISE_TERMS_EXHAUSTED = 8


@dataclass(frozen=True)
class Transfer(SeriesModel[TransferResult]):
    """A linear model of lagged drivers with seasonal ARIMA noise, its terms chosen by BIC.

        y_t = a + trend + season + sum_i [omega_i(B) / delta_i(B)] x_i,t + [theta(B) / phi(B)] e_t

    This is equation 1 of Ferguson, Bowman, Scott and Carvalho, "Model comparison for a complex ecological
    system", fitted by exact maximum likelihood with missing responses left missing. The drivers
    are tested apart from that search, under the error model that every family shares. `errors="ar1"` tests
    them with AR(1) errors alone, and halves non-detects.

    >>> import ecots
    >>> fit = Transfer("log(chl) ~ log(srp)", lags=(0, 3)).fit(ecots.simulate.lake().samples)
    >>> fit.lags
    {'log(srp)': [1]}

    Parameters
    ----------
    lags
        The closest and the furthest lag. Any subset may be kept. A term lag(x, k) offers only lag k.
    denominator
        The highest order of a driver's decay.
    ar
        The highest autoregressive order of the noise. Single noise terms may be left out.
    ma
        The highest moving-average order of the noise.
    seasonal_ar
        The highest seasonal autoregressive order.
    seasonal_ma
        The highest seasonal moving-average order.
    differences
        Try first and seasonal differences.
    trend
        Try a straight-line trend.
    season
        Try a seasonal cycle.
    keep_season
        Keep the season in every model when a driver is seasonal, so that the driver cannot take its place.
    search
        "exhaustive" tries every combination of noise terms; "stepwise" takes lags one at a time.
    structure
        Fit this in place of a search, as in "log(srp)[4] + temp[1]/1 + trend; ar[1] + ma[2]".
    """

    _: KW_ONLY
    lags: tuple[int, int] = (0, 4)
    denominator: int = 1
    ar: int = 2
    ma: int = 2
    seasonal_ar: int = 1
    seasonal_ma: int = 1
    differences: bool = True
    trend: bool = True
    season: bool = True
    keep_season: bool = True
    search: Effort = "auto"
    structure: str | None = None
    max_gap: int = 3
    label: ClassVar[str] = "Transfer function"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("lags", self.lags, 0, LONGEST_LAG)
        object.__setattr__(self, "lags", tuple(self.lags))
        for option, highest in _HIGHEST_ORDERS.items():
            check_whole(option, getattr(self, option), 0, highest)
        for option in ("differences", "trend", "season", "keep_season"):
            check_flag(option, getattr(self, option))
        check_choice("search", self.search, ("auto", "exhaustive", "stepwise"))
        noise_terms = self.ar + self.ma + self.seasonal_ar + self.seasonal_ma
        if self.search == "exhaustive" and noise_terms > _MOST_NOISE_TERMS_EXHAUSTED:
            raise EcotsError(
                f"An exhaustive search takes noise orders that add up to {_MOST_NOISE_TERMS_EXHAUSTED} at "
                f'most, not {noise_terms}: lower them, or use search="auto".'
            )
        if sum(map(len, self._wanted_lags.values())) > MOST_LAGS:
            raise EcotsError(f"There are over {MOST_LAGS} lagged terms: use fewer lags, or a longer step.")

    @property
    def _follows_level(self) -> bool:
        return True

    @property
    def _period(self) -> int | None:
        return None if self.step == "day" else int(STEPS_A_YEAR[self.step])

    @cached_property
    def _given(self) -> Structure | None:
        drivers = list(requested_lags(self.parsed, *self.lags))
        return None if self.structure is None else parse_structure(self.structure, drivers, self._period)

    @cached_property
    def _wanted_lags(self) -> Lags:
        lags, given = requested_lags(self.parsed, *self.lags), self._given
        return lags if given is None else {name: tuple(given.lags(name)) for name in lags if given.lags(name)}

    def _offered_lags(self, record: Record) -> Lags:
        wanted = self._wanted_lags
        return wanted if self.structure else sampled_lags(record, self.parsed.answered(record), wanted)

    def without_drivers(self) -> "Transfer":
        options = {option.name: getattr(self, option.name) for option in fields(Transfer)}
        given, bare = self._given, replace(Transfer(**options), structure=None)
        kept = str(given.with_blocks(b for b in given.blocks if b.kind != "driver")) if given else None
        return replace(bare, formula=SeriesModel.without_drivers(bare).formula, structure=kept)

    def inputs(self, record: Record) -> list[str]:
        return [lagged(driver, lag) for driver, lags in self._offered_lags(record).items() for lag in lags]

    def needs(self, record: Record) -> dict[str, Bools]:
        fixed = {text: record.known([text]) for term in calendar_terms(self.parsed) for text in term.factors}
        return {
            name: known_at(record, name, lags) for name, lags in self._offered_lags(record).items()
        } | fixed

    def fit_rows(self, record: Record, rows: Bools) -> TransferResult:
        formula, lags = self.parsed, self._offered_lags(record)
        self._check_rows(record, rows, lags)
        inputs = Inputs.learn(formula, lags, record, rows)
        regressors = inputs.regressors(record, rows, lags)
        all_lags = AllLags(record, rows, formula.response, regressors, lags, self.is_plain)
        response = np.full(len(record), np.nan)
        response[rows], information = all_lags.completed()
        fitter = Fitter(regressors, response, np.flatnonzero(rows), information)
        given = self._given
        selection = (
            self._select(fitter, record, rows, all_lags) if given is None else fit_given(fitter, given)
        )
        choices = given is not None, self.trend, self.season
        return TransferResult(
            record, rows, formula, self, *choices, lags, self._wanted_lags, inputs, selection, all_lags
        )

    def _check_rows(self, record: Record, rows: Bools, lags: Lags) -> None:
        count, fewest = int(rows.sum()), sum(map(len, lags.values())) + _SPARE_ROWS
        answered = self.parsed.answered(record)
        if count < fewest <= answered.sum() and lags:
            worst, cost = costliest(answered, self.needs(record))
            raise EcotsError(
                f"Too few rows: {counted(count, record.step)} can be used, and this model needs {fewest}. "
                f"{worst} is missing at one or more of its lags in {counted(cost, record.step)}. "
                "Use fewer lags or drivers, or a larger max_gap."
            )
        check_rows(record, rows, self.parsed, fewest, by_likelihood=not self.is_plain)
        for driver, wanted in lags.items():
            if all(is_constant(shifted(record.values(driver), lag)[rows]) for lag in wanted):
                raise EcotsError(f"{driver} is constant at the lags used, so it can explain nothing.")

    def _select(self, fitter: Fitter, record: Record, rows: Bools, all_lags: AllLags) -> Selection:
        lags, added = all_lags.lags, all_lags.inference.calendar
        period, sampled_months = self._period or 0, len(np.unique(record.months[rows]))
        seasonal = bool(period) and len(np.unique(record.years[rows])) >= _YEARS_FOR_SEASONAL_NOISE
        plain = Structure((), Noise(period=period))
        if fitter.aliased(plain):
            raise EcotsError(
                f"{listing(fitter.aliased(plain))} repeats other terms on the rows used: leave it out."
            )

        calendar: list[Block] = []
        harmonics = (
            min(2 + (added.sharp.width + 1) // 2 * added.response_is_sharp, HIGHEST_HARMONIC) * self.season
        )
        for block in [TREND] * self.trend + [season(k + 1) for k in range(harmonics)]:
            if 2 * block.number < sampled_months and not fitter.aliased(
                plain.with_blocks([*calendar, block])
            ):
                calendar.append(block)
        orders = {
            "ar": self.ar,
            "ma": self.ma,
            "sar": self.seasonal_ar * seasonal,
            "sma": self.seasonal_ma * seasonal,
        }
        year_round = [
            name for name in lags if len(np.unique(record.months[known_at(record, name, [0])])) == 12
        ]
        space = Space(
            blocks=(*(Block("driver", name, lag) for name in lags for lag in lags[name]), *calendar),
            noise_terms=tuple((part, lag) for part, order in orders.items() for lag in range(1, order + 1)),
            decaying=tuple(year_round) if self.denominator else (),
            highest_denominator=self.denominator,
            effort=self.search,
            required=shared_season(fitter, calendar) if self.keep_season else (),
        )
        tried = [(1,), *[(period,), (1, period)] * seasonal] if self.differences else []
        # Differencing must not swallow a term that the formula puts in every model.
        allowed = [d for d in tried if not fitter.aliased(Structure((), Noise(differences=d, period=period)))]
        return select(fitter, space, period, allowed)
