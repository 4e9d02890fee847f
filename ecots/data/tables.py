"""Wide tables of dated rows: finding their dates and sites, and averaging them to calendar steps."""

import re
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd

from ecots.data.calendar import Step, step_numbers
from ecots.data.dates import read_dates
from ecots.errors import EcotsError
from ecots.numerics.arrays import Dates
from ecots.phrases import counted, listing

CENSORED_SUFFIX = "_censored"
_NUMBERS = ("floating", "mixed-integer-float", "integer", "decimal")
_SITE_NAME = re.compile(
    r"(?:monitoring|sampling|sample)?(?:site|station|stn|location|(?<=ing)point|lake|loch|reservoir|waterbody)"
    r"(?:id|code|no|nr|number|identifier|name)?"
)


@runtime_checkable
class Sampled(Protocol):
    """What the models need of `Samples`."""

    def averaged(self, step: Step) -> pd.DataFrame: ...

    def rows(self) -> pd.DataFrame: ...


Data: TypeAlias = Sampled | pd.DataFrame


def dates_of(frame: pd.DataFrame) -> Dates:
    """The `date` column as whole days."""
    return np.asarray(frame["date"].to_numpy().astype("datetime64[D]"))


def with_notes(frame: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """Add sentences to those that travel with the table in `attrs["notes"]`."""
    frame.attrs = {**frame.attrs, "notes": [*frame.attrs.get("notes", ()), *notes]}
    return frame


def _named(frame: pd.DataFrame, name: str) -> str | None:
    matches = [str(column) for column in frame.columns if str(column).strip().lower() == name]
    return name if name in matches else next(iter(matches), None)


def _find_dates(frame: pd.DataFrame) -> Any:
    if name := _named(frame, "date"):
        return frame[name]
    timed = [column for column, kind in frame.dtypes.items() if pd.api.types.is_datetime64_any_dtype(kind)]
    if len(timed) == 1:
        return frame[timed[0]]
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) or str(frame.index.name).lower() == "date":
        return frame.index.to_series()
    year, month = _named(frame, "year"), _named(frame, "month")
    if year and month and not timed:
        dates = pd.to_datetime({"year": frame[year], "month": frame[month], "day": 15}, errors="coerce")
        if dates.notna().all():
            return dates
    found = f"It has several date columns ({listing(timed)})" if timed else "It has no dates"
    raise EcotsError(f'The table cannot be placed in time. {found}: call the right column "date".')


def _as_local_days(dates: Any) -> Dates:
    if isinstance(dates.dtype, pd.PeriodDtype):
        dates = dates.dt.to_timestamp()
    if not pd.api.types.is_datetime64_any_dtype(dates):
        codes, texts = pd.factorize(dates.astype("string").str.strip().replace("", None))
        days = read_dates(list(texts)).days
        if np.isnat(days).any():
            raise EcotsError(f'The table\'s dates include "{texts[np.isnat(days)][0]}", which is not a date.')
        return np.asarray(np.append(days, np.datetime64("NaT", "D"))[codes])
    if dates.dt.tz is not None:
        dates = dates.dt.tz_localize(None)
    return np.asarray(dates.to_numpy().astype("datetime64[D]"))


def _with_sites(frame: pd.DataFrame) -> pd.DataFrame:
    """Stations under another name must not be averaged into one series."""
    if site := _named(frame, "site"):
        return frame.assign(site=frame[site])
    counts = {
        name: column.nunique()
        for name, column in frame.items()
        if _SITE_NAME.fullmatch(re.sub(r"[\W_]", "", str(name).lower()))
        and not (pd.api.types.is_float_dtype(column) and (column.dropna() % 1).any())
    }
    if max(counts.values(), default=0) < 2:
        return frame
    finest = max(counts, key=counts.__getitem__)
    return with_notes(frame.assign(site=frame[finest]), f'The sites are taken from the column "{finest}".')


def _without_clock(frame: pd.DataFrame) -> pd.DataFrame:
    """Times of day such as 1130 must not stand in for `time`, the trend, in a formula."""
    name = _named(frame, "time")
    if name is None or "time_of_day" in frame or not pd.api.types.is_numeric_dtype(frame[name]):
        return frame
    times = frame.sort_values(["date", name])[name].dropna().to_numpy(dtype=float)
    on_clock = np.isin(times, [100 * hour + minute for hour in range(24) for minute in range(60)])
    is_daytime = len(times) > 0 and on_clock.mean() >= 0.95 and 600 <= np.median(times) <= 1800
    if not is_daytime or (np.diff(times) >= 0).all():
        return frame
    renamed = frame.rename(columns={name: "time_of_day"})
    return with_notes(renamed, f'The column "{name}" holds times of day, so it is called time_of_day.')


def dated_rows(data: Data) -> pd.DataFrame:
    """The rows as given, with their dates in `date` and their sites, if they have any, in `site`."""
    if not isinstance(data, pd.DataFrame):
        if isinstance(data, Sampled):
            return dated_rows(data.rows())
        raise EcotsError(
            f"The data must be a DataFrame or come from ecots.read(), not a {type(data).__name__}."
        )
    levels = [level for level in data.index.names if level is not None and level not in data.columns]
    if data.index.nlevels > 1 or (levels and not isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex)):
        data = data.reset_index(levels)
    frame = data.set_axis([str(column) for column in data.columns], axis="columns")
    if frame.columns.has_duplicates:
        repeated = listing(frame.columns[frame.columns.duplicated()].unique())
        raise EcotsError(f"The table has more than one column called {repeated}: rename or drop one.")
    dates = _as_local_days(_find_dates(frame))
    frame = frame.reset_index(drop=True).assign(date=dates.astype("datetime64[s]"))
    for name in [name for name, kind in frame.dtypes.items() if pd.api.types.is_object_dtype(kind)]:
        # Numbers held as objects, as databases deliver them, would otherwise be averaged as labels are.
        if pd.api.types.infer_dtype(frame[name].dropna()) in _NUMBERS:
            frame[name] = pd.to_numeric(frame[name])
    frame = _without_clock(_with_sites(frame))
    if undated := int(np.isnat(dates).sum()):
        frame = frame[~np.isnat(dates)].reset_index(drop=True)
        with_notes(frame, f"Left out {counted(undated, 'row')} with no date.")
    if frame.empty:
        raise EcotsError("The table has no dated rows.")
    return frame


def _average_by(frame: pd.DataFrame, periods: Any) -> pd.DataFrame:
    """Means of the numbers and of the dates; a text column keeps its value where the rows agree."""
    sites = pd.factorize(frame["site"], sort=True)[0] if "site" in frame else np.zeros(len(frame), int)
    keys = sites.astype(np.int64) * 2**32 + periods
    if len(np.unique(keys)) == len(frame):
        return frame.iloc[np.argsort(keys)].reset_index(drop=True)
    columns = frame.drop(columns="date").assign(date=step_numbers(dates_of(frame), "day"))
    numeric = [name for name in columns.select_dtypes(["number", "bool"]) if name != "site"]
    groups = columns.groupby(keys, sort=True)
    averaged = groups[numeric].mean()
    for name in columns.columns.difference(numeric):
        averaged[name] = groups[name].first().where(groups[name].nunique() == 1)
    days = averaged["date"].to_numpy().round().astype(np.int64).astype("datetime64[D]")
    averaged["date"] = days.astype("datetime64[s]")
    return averaged[list(frame.columns)].reset_index(drop=True)


def average_to_steps(frame: pd.DataFrame, step: Step) -> pd.DataFrame:
    """One row a site and step, dated by the mean of its sampling dates.

    Each visit is averaged first, so that a visit with many samples counts no more than any other.
    """
    averaged = _average_by(frame, step_numbers(dates_of(frame), "day"))
    averaged = _average_by(averaged, step_numbers(dates_of(averaged), step))
    averaged.attrs = dict(frame.attrs)
    if len(averaged) < len(frame):
        with_notes(
            averaged,
            f"Averaged {counted(len(frame), 'row')} to {counted(len(averaged), step)}, "
            "before any logarithm was taken.",
        )
    return averaged


def one_series(data: Data, step: Step) -> pd.DataFrame:
    """One site's rows, one for each step that has data, in time order."""
    frame = data.averaged(step) if isinstance(data, Sampled) else average_to_steps(dated_rows(data), step)
    if "site" in frame and len(sites := frame["site"].dropna().unique()) > 1:
        raise EcotsError(
            f"This analysis takes one site, but the data hold {len(sites)}: {listing(sites)}. "
            'Choose one with --site, or with ecots.read(..., site="...").'
        )
    if frame.empty:
        raise EcotsError("The table has no dated rows.")
    return frame
