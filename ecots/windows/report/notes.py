"""An account of every row that a search left out and every weather value that it filled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ecots.data.calendar import step_numbers, step_starts
from ecots.models.model import data_notes
from ecots.numerics.arrays import Bools, Ints
from ecots.phrases import counted, listing
from ecots.windows.design.anchors import RELATIVE
from ecots.windows.design.exposure import reached
from ecots.windows.design.model import is_yes_or_no
from ecots.windows.design.weather import WeatherVariable
from ecots.windows.scan.design import SearchDesign


def left_out(design: SearchDesign) -> pd.DataFrame:
    """`date, site, reason` for each row that has the response but could not be used."""
    options, record = design.options, design.record
    reasons = np.full(len(record), "", dtype=object)
    for text, is_known in options.other_needs(record).items():
        reasons[~is_known] = f"no {text}"
    for name, is_covered in options.weather_needs(record).items():
        reasons[~is_covered] = f"{name} is incomplete in the weather"
    reasons[options.weather_sites(record) < 0] = "no weather for the site"
    lost = options.parsed.answered(record) & (reasons != "")
    columns = [name for name in ("date", "site") if name in record.frame]
    return record.frame.loc[lost, columns].assign(reason=reasons[lost])


def _steps_read(design: SearchDesign, rows: Bools) -> Bools:
    """Sites by steps, in time order: what the lags of these rows reach."""
    options, record, weather = design.options, design.record, design.options.climate
    sites = options.weather_sites(record)
    starts = np.concatenate(
        [options.starts_of(sites, options.anchors_of(record, each))[rows] for each in options.references]
    )
    is_read = reached(starts[starts >= 0], options.grid.depth, len(weather.sites) * len(weather.steps))
    return is_read.reshape(len(weather.sites), -1)[:, ::-1]


def _gap_notes(design: SearchDesign, variable: WeatherVariable) -> list[str]:
    weather, unit = design.options.climate, variable.resolution
    places = step_numbers(step_starts(variable.numbers, unit), weather.step) - weather.steps[0]
    wanted = _steps_read(design, design.options.parsed.answered(design.record))[:, places]
    filled = int((variable.filled & _steps_read(design, design.rows)[:, places]).sum())
    absent, blank = (int((missing & wanted).sum()) for missing in (variable.absent, variable.blank))
    notes = []
    if variable.averaged:
        notes.append(
            f"Averaged the several values of {variable.name} in each of {counted(variable.averaged, unit)}."
        )
    if absent or blank:
        source = {"neighbours": "the values beside them", "climatology": "the same dates in other years"}
        notes.append(
            f"Within the lags searched, {variable.name} lacks {counted(absent + blank, unit)}: "
            f"{absent:,} absent from the weather table and {blank:,} blank."
        )
        if filled:
            longest = counted(weather.longest_gap(unit), unit)
            notes[-1] += f" Filled {filled:,}, in gaps of up to {longest}, from {source[weather.fill]}."
    return notes


def first_past_lags(design: SearchDesign, reference: str) -> Ints:
    """For each fitted row, the closest lag that holds no day after the row's date."""
    anchors = design.options.anchors_of(design.record, reference)
    return anchors.first_past_lags(design.record.dates)[design.rows]


def _late_notes(design: SearchDesign) -> list[str]:
    options, notes = design.options, []
    for reference in options.references:
        past = first_past_lags(design, reference)
        if late := int((past > options.grid.closest).sum()):
            counted_from = "" if reference == RELATIVE else f" from {reference}"
            remedy = f"Start the lags at {past.max()}"
            if reference != RELATIVE:
                remedy += ", move the reference date or, if a season crosses New Year, name a cohort column,"
            notes.append(
                f"Windows that close at a lag below {past.max()}{counted_from} hold weather from after the "
                f"measurement, for up to {late:,} of {counted(len(past), 'row')}. {remedy} to rule that out."
            )
    return notes


def _sharing_notes(design: SearchDesign) -> list[str]:
    scan = design.scan
    stretches, rows = (
        min(len(each.first_rows) for each in scan.exposures.values()),
        len(scan.data.response),
    )
    if scan.data.groups or design.baseline.chooses_errors or stretches > rows / 1.5:
        return []
    return [
        f"The {rows:,} rows share {counted(stretches, 'stretch', 'stretches')} of weather, but the "
        "baseline has no random intercept. If rows that share their weather are alike, ΔAICc, the set of "
        "windows and the slope's interval overstate the evidence."
    ]


def preparation_notes(design: SearchDesign) -> list[str]:
    options, record = design.options, design.record
    lost, weather = left_out(design), options.climate
    by_likelihood = "hidden" in design.scan.data.known
    notes = data_notes(
        record, design.rows, options.parsed, options.other_needs(record), by_likelihood=by_likelihood
    )
    if not options.parsed.pair and is_yes_or_no(record.response(response := options.parsed.response)):
        if options.family is None:
            notes.append(
                f"{response} holds only 0 and 1, so it was fitted as binomial: effects are on its odds."
            )
        elif options.family == "gaussian":
            notes.append(f'{response} holds only 0 and 1, which family="binomial" would describe better.')
    if options.weights and (
        unweighted := int((options.parsed.answered(record) & (record.values(options.weights) == 0)).sum())
    ):
        notes.append(f"Left out {counted(unweighted, 'row')} with a weight of zero.")
    for reason, rows in lost[lost["reason"].str.contains("weather")].groupby("reason"):
        where = (
            rows["site"].astype(str).unique()
            if reason == "no weather for the site"
            else rows["date"].dt.date.unique()
        )
        notes.append(f"Left out {counted(len(rows), 'row')} ({reason}): {listing(sorted(where), most=6)}.")
    measured = weather.record.notes_about(
        [weather.record.column_called(name) or "" for name in options.measured]
    )
    flagged = (note for note in weather.record.notes if note.kind != "flagged" or note in measured)
    notes += [str(replace(n, wording=f"Weather: {n.wording}")) for n in flagged if str(n) not in notes]
    for variable in options.measured.values():
        notes += _gap_notes(design, variable)
    return notes + _late_notes(design) + _sharing_notes(design)
