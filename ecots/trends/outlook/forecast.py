"""The outlook for one series."""

from dataclasses import replace

import numpy as np

from ecots.numerics.arrays import Floats, Ints
from ecots.numerics.distributions import TMixture, t_mixture_quantile
from ecots.phrases import counted
from ecots.trends.grid import MonthlyGrid, takes_logs
from ecots.trends.options import Sufficiency
from ecots.trends.outlook.answer import BloomAnswer, OutlookAnswer, RecentTrend, YearAhead
from ecots.trends.outlook.bloom import bloom_years, chances, departures
from ecots.trends.outlook.history import History, RecentLine
from ecots.trends.outlook.options import FEWEST_YEARS, OutlookOptions
from ecots.trends.scale import ScaledGrid, on_scale

_RULES = Sufficiency()
# An outlook needs measured results from within this many years.
_LATELY, _VERY_LATELY = 10, 5
_FURTHEST_CROSSING = 30


def scaled_season(all_months: MonthlyGrid, months: tuple[int, ...], options: OutlookOptions) -> ScaledGrid:
    """The part of a series that an outlook learns from, on its scale."""
    grid = all_months.in_season(months).between(options.since, options.until).trimmed()
    return on_scale(
        grid, log=options.statistic == "geometric mean" or takes_logs(options.transform, grid.values)
    )


def outlook_answer(
    all_months: MonthlyGrid, options: OutlookOptions, scaled: ScaledGrid | None = None
) -> OutlookAnswer:
    """Pass `scaled` if the season is already on its scale, as a review's trend leaves it."""
    scaled = scaled_season(all_months, options.months, options) if scaled is None else scaled
    statistic = options.statistic or ("geometric mean" if scaled.log else "mean")
    answer = OutlookAnswer(
        statistic=statistic, season=options.months, log=scaled.log, level=options.level, limit=options.limit
    )
    history = history_of(scaled, options)
    if isinstance(history, str):
        return replace(answer, reason=history)
    years = (options.until or int(scaled.years[-1])) + 1 + np.arange(options.years)
    line = history.recent_line(options.recent_years)
    return replace(
        answer,
        past_years=tuple(history.years.tolist()),
        past_figures=tuple(scaled.natural(history.at_latest_method).tolist()),
        ahead=_years_ahead(history.forecast(years), years, scaled, options),
        with_trend=_years_ahead(line.forecast(years), years, scaled, options) if line else (),
        recent=_recent_trend(line, years[0], scaled, options) if line else None,
        track_record=history.hindcast.track_record(options.level) if history.hindcast else None,
        bloom=None
        if options.bloom is None
        else _bloom(all_months, options.bloom, years, scaled.log, options),
        notes=tuple(_notes(history, scaled, options)),
    )


def history_of(scaled: ScaledGrid, options: OutlookOptions) -> History | str:
    """The yearly figures, or the reason why nothing can be forecast from them."""
    last = int(scaled.years[-1]) if len(scaled.years) else 0
    recent = scaled.between(last - _LATELY + 1, None)
    unmeasured = recent.observed & (recent.non_detects | (recent.means == 0))
    if unmeasured.sum() > _RULES.non_detect_share * recent.observed.sum():
        reason = "nearly all its recent results are zero, or lie beyond the limit of measurement"
        return reason + _beside_the_limit(scaled.between(last - _VERY_LATELY + 1, None), options.limit)
    count = len(scaled.levels.rows) if last else 0
    if count < (needed := FEWEST_YEARS + (len(scaled.step_cells) if last else 0)):
        return f"it has {counted(count, 'year')} that can be compared, and needs {needed}"
    history = History.of(scaled, plain_mean=options.statistic == "mean")
    if (options.until or last) - history.years[-1] > _LATELY:
        return f"it has no yearly figure after {history.years[-1]}"
    if history.fit.is_exact:
        return "its years do not vary"
    if np.isnan(history.forecast(history.years[-1:] + 1).centres).any():
        return "it has too few values by the latest method"
    return history


def _beside_the_limit(recent: ScaledGrid, limit: float | None) -> str:
    """Results that cannot be measured may still all lie on one side of a limit."""
    visits = recent.own_visits
    if limit is not None:
        for side, all_there in ("above", visits.lower > limit), ("at or below", visits.upper <= limit):
            if all_there.all():
                return f". Even so, every result since {recent.first_year} is {side} the limit of {limit:g}"
    return ""


def _on_scale(value: float, log: bool) -> float:
    return float(np.log(max(value, 1e-300))) if log else value


def median_and_ends(forecast: TMixture, level: float) -> Floats:
    """Rows of the median, and of the lower and upper end of the interval."""
    centres, scales, count = (
        np.tile(forecast.centres, 3),
        np.tile(forecast.scales, 3),
        forecast.centres.shape[1],
    )
    sides, tails = np.repeat([[1, 1, -1], [0.5, (1 - level) / 2, (1 - level) / 2]], count, axis=1)
    ends = sides * t_mixture_quantile(sides * centres, scales, forecast.weights, forecast.df[:, None], tails)
    return np.asarray(ends.reshape(3, count))


def _years_ahead(
    forecast: TMixture, years: Ints, scaled: ScaledGrid, options: OutlookOptions
) -> tuple[YearAhead, ...]:
    ends = np.maximum(scaled.natural(median_and_ends(forecast, options.level)), scaled.floor)
    if options.limit is not None:
        ends = np.vstack([ends, forecast.above(_on_scale(options.limit, scaled.log))])
    return tuple(YearAhead(year, *row) for year, row in zip(years.tolist(), ends.T.tolist(), strict=True))


def _recent_trend(line: RecentLine, first: int, scaled: ScaledGrid, options: OutlookOptions) -> RecentTrend:
    slope, crossing = float(line.slope.mean[0]), None
    if options.limit is not None:
        years = first + np.arange(_FURTHEST_CROSSING)
        is_above = line.forecast(years).mean > _on_scale(options.limit, scaled.log)
        crossed = years[(is_above != is_above[0]) & (is_above == (slope > 0))]
        crossing = int(crossed[0]) if len(crossed) else None
    return RecentTrend(
        first_year=int(line.fit.years[0]),
        slope=100 * float(np.expm1(slope)) if scaled.log else slope,
        p=float(line.slope.p_value()[0]),
        reaches_limit=crossing,
    )


def _bloom(
    all_months: MonthlyGrid, threshold: float, years: Ints, log: bool, options: OutlookOptions
) -> BloomAnswer:
    options = replace(options, statistic=None, transform="log" if log else "none")
    scaled = scaled_season(all_months, options.bloom_season, options)
    history = history_of(scaled, options)
    if isinstance(history, str):
        return BloomAnswer(threshold=threshold, months=options.bloom_season, reason=history)
    # A season that crosses New Year may already have run into the first year of the outlook.
    years = years + max(int(history.years[-1] - years[0]) + 1, 0)
    line, above_level = history.recent_line(options.recent_years), departures(scaled, history)
    # To pass a threshold below the least that is ever measured is to be measured at all.
    passing = _on_scale(max(threshold, scaled.zero_limit) if log else threshold, log)
    scenarios = [chances(each.forecast(years), passing, above_level) for each in (history, line) if each]
    recent = scaled.between(int(scaled.years[-1]) - options.recent_years + 1, None)
    return BloomAnswer(
        threshold=threshold,
        months=tuple(scaled.calendar_months[scaled.usual_months()].tolist()),
        years=bloom_years(years, scenarios),
        by_month=tuple(scenarios[0][0][0].tolist()),
        recent=int(recent.observed.sum()),
        passed=int((recent.means[recent.observed] > threshold).sum()),
    )


def _notes(history: History, scaled: ScaledGrid, options: OutlookOptions) -> list[str]:
    notes = []
    usual = scaled.usual_months()
    if usual.sum() < len(options.months) and usual.sum() > 1:
        notes.append(f"A year's figure is for the {usual.sum()} months of the year that are usually sampled.")
    if not history.is_full[-1]:
        notes.append(f"{history.years[-1]} has few measured months, and counts for less than a full year.")
    if history.steps.size:
        notes.append(
            "Figures from before a change of method are restated as the latest method would give them."
        )
    return notes
