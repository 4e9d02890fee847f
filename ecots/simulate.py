"""Simulated lakes and weather with known drivers, for examples and for checking methods."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecots.data.calendar import days_of_year, step_starts
from ecots.numerics.arrays import Floats
from ecots.options import check_between, check_whole

SRP_LIMIT = 2.0
UNITS = {"chl": "µg/l", "srp": "µg/l", "no3": "mg/l", "temp": "°C", "daphnia": "per litre"}
TRUTH = (
    "Chlorophyll rises 32% per doubling of srp one month earlier.",
    "It falls 16% per doubling of daphnia in the same month, more in spring and less in autumn.",
    "It rises 16% per °C of unseasonal air temperature 30 to 60 days before sampling.",
    "Nitrate has no effect. Water temperature has none of its own, but follows the air.",
)


def autoregressive(rng: np.random.Generator, length: int, rho: float, sd: float = 1.0) -> Floats:
    """A stationary AR(1) series with marginal standard deviation `sd`."""
    series = rng.normal(0, sd, length)
    series[1:] *= np.sqrt(1 - rho**2)
    # The recursion in log2(n) passes: each one doubles how far back a value has looked.
    reach = 1
    while reach < length:
        series[reach:] += rho**reach * series[:-reach]
        reach *= 2
    return series


def _annual_wave(day: Floats, peak: float) -> Floats:
    return np.cos(2 * np.pi * (day - peak) / 365.25)


def _usual_air(day: Floats) -> Floats:
    return 9 + 6 * _annual_wave(day, 205)


def weather(years: int = 21, *, start: int = 2003, warming: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """Daily `air_temp` (a seasonal cycle, `warming` °C a year, AR(1) 0.8 anomalies of s.d. 3) and `rain`.

    >>> weather(1).shape
    (365, 3)
    """
    check_whole("years", years, 1, 1000)
    check_whole("start", start, 1000, 8000)
    check_between("warming", warming, -10, 10)
    check_whole("seed", seed)
    rng = np.random.default_rng([seed, 1])
    dates = np.arange(f"{start}-01-01", f"{start + years}-01-01", dtype="datetime64[D]")
    air = _usual_air(days_of_year(dates).astype(float)) + autoregressive(rng, len(dates), 0.8, 3)
    air += warming * np.arange(len(dates)) / 365.25
    rain = 4 * np.maximum(autoregressive(rng, len(dates), 0.3), 0) ** 1.5
    table = pd.DataFrame({"date": dates, "air_temp": air.round(1), "rain": rain.round(1)})
    table.attrs["units"] = {"air_temp": "°C", "rain": "mm"}
    return table


@dataclass(frozen=True, eq=False)
class Lake:
    """Simulated `samples`, one row a visit, and daily `weather`.

    As in `Samples.monthly()`, an srp below the limit is half the limit, with `srp_censored` set to 1.
    """

    samples: pd.DataFrame
    weather: pd.DataFrame

    def files(self) -> dict[str, str]:
        """The two tables as a laboratory would send them: units in the header, "<2" for a non-detect."""
        samples = self.samples.drop(columns="srp_censored").astype({"srp": object})
        samples.loc[self.samples["srp_censored"] == 1, "srp"] = f"<{SRP_LIMIT:g}"
        tables = {"simulated_lake.csv": samples, "simulated_weather.csv": self.weather}
        units = UNITS | self.weather.attrs["units"]
        headers = {name: f"{name} ({unit})" for name, unit in units.items()}
        return {
            name: table.rename(columns=headers).to_csv(index=False, lineterminator="\n")
            for name, table in tables.items()
        }


def lake(years: int = 20, *, start: int = 2004, effect: float = 1.0, rho: float = 0.4, seed: int = 0) -> Lake:
    """A lake visited once or twice a month, with missed months and non-detects.

    log chl = trend + season + effect * [0.4 log srp(t-1) + b(month) log daphnia + 0.15 air] + AR(1) noise,
    where b averages -0.25, air is the mean anomaly 30 to 60 days before the visit, and the noise has
    autocorrelation `rho`. With `effect=0` no driver is related to chlorophyll.

    >>> list(lake(years=5).samples.columns)
    ['date', 'chl', 'srp', 'no3', 'temp', 'daphnia', 'srp_censored']
    """
    check_whole("years", years, 1, 999)
    check_between("effect", effect, -100, 100)
    check_between("rho", rho, -1, 1)
    daily = weather(years + 1, start=start - 1, seed=seed)
    rng = np.random.default_rng([seed, 2])
    months = 12 * years + 1  # one more at the front, for the lag
    middle = (np.arange(months) - 0.5) * 365.25 / 12
    srp = 2.0 + 0.5 * _annual_wave(middle, 270) + autoregressive(rng, months, 0.5, 0.7)
    daphnia = 1.2 + 0.9 * _annual_wave(middle, 165) + autoregressive(rng, months, 0.4, 0.9)
    nitrate = -0.6 + 1.1 * _annual_wave(middle, 40) + autoregressive(rng, months, 0.6, 0.35)
    grazing = (-0.25 - 0.2 * _annual_wave(middle, 120)) * (daphnia - 1.2)
    drivers = 0.4 * (np.roll(srp, 1) - 2) + grazing
    trend = 0.5 * np.cos(np.pi * np.arange(months) / months) / 2
    chl = 2.8 + trend + 0.4 * _annual_wave(middle, 215) + autoregressive(rng, months, rho, 0.35)

    month = np.repeat(np.arange(1, months), rng.choice(3, months - 1, p=[0.07, 0.63, 0.3]))
    dates = step_starts(month - 1 + 12 * (start - 1970), "month") + rng.integers(0, 28, len(month))
    dates, first = np.unique(dates, return_index=True)
    month, day = month[first], (dates - np.datetime64(f"{start - 1}-01-01")).astype(int)
    air = daily["air_temp"]
    anomaly = air - _usual_air(daily["date"].dt.day_of_year.to_numpy(float))
    spell = anomaly.rolling(31).mean().to_numpy()[day - 30]

    def measured(logs: Floats) -> Floats:
        return np.exp(logs + rng.normal(0, 0.08, len(logs)))

    samples = pd.DataFrame(
        {
            "date": dates,
            "chl": measured(chl[month] + effect * (drivers[month] + 0.15 * spell)).round(2),
            "srp": measured(srp[month]).round(1),
            "no3": measured(nitrate[month]).round(3),
            "temp": (1.5 + air.rolling(14).mean().to_numpy()[day] + rng.normal(0, 0.5, len(day))).round(1),
            "daphnia": measured(daphnia[month]).round(2),
        }
    )
    for name in ("no3", "temp", "daphnia"):
        samples.loc[rng.random(len(samples)) < 0.04, name] = np.nan
    samples["srp_censored"] = (samples["srp"] < SRP_LIMIT).astype(float)
    samples.loc[samples["srp_censored"] == 1, "srp"] = SRP_LIMIT / 2
    samples.attrs["units"] = dict(UNITS)
    return Lake(samples, daily)
