"""The yearly review, from its settings to its files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ecots.errors import EcotsError
from ecots.options import check_whole
from ecots.processes import terminable
from ecots.reports.folder import RESULTS_FILE, check_destination
from ecots.reports.provenance import provenance
from ecots.reports.write import FORMATS, chosen_formats
from ecots.results.images import load_png_writer
from ecots.results.result import Progress, no_progress
from ecots.reviews.assessment import assessment_of, site_records
from ecots.reviews.changes import compared_with, is_from_earlier_release
from ecots.reviews.config import Config
from ecots.reviews.inputs import ReviewData
from ecots.reviews.jobs import Job, plan_jobs
from ecots.reviews.loading import flat_settings, load_config
from ecots.reviews.output import drawn_at_once, write_review
from ecots.reviews.pages.standing import Standing
from ecots.reviews.result import Review
from ecots.reviews.series import concluded, examine
from ecots.reviews.sources import data_paths, read_inputs
from ecots.reviews.stored import REGIONAL, ReviewRecord, SeriesRecord, load_results
from ecots.reviews.studies import regional_tasks, study_tasks, variables_in
from ecots.reviews.workers import Workers, start_workers, workers_for
from ecots.trends.methods import trend_methods, year_and_status_methods
from ecots.trends.outlook.findings import outlook_methods
from ecots.trends.statistics import MEANS
from ecots.variables import quantity_of
from ecots.wording.finding import plainly
from ecots.wording.trend_methods import Method

# What a series' figures, and a driver study, cost in analyses of one series.
_EFFORT_OF_FIGURES, _EFFORT_OF_STUDY = 2, 50
_MOST_WORKERS, _LITTLE_OXYGEN = 256, 5


def review(
    config: str | PathLike[str],
    *,
    year: int | None = None,
    previous: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    formats: Sequence[str] = FORMATS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Review:
    """For every site and variable: what state is it in, is it changing, and was this year unusual?

    docs/reviewing.md is the guide, docs/config.md describes the file, and docs/methods/trends.md has the
    equations. A series that cannot be analysed becomes a row of `.failures`, and the others carry on.

    Parameters
    ----------
    config
        The path of a review.toml.
    year
        The year under review; later data are ignored. By default, the last year with data.
    previous
        The folder of an earlier review, to say what has changed.
    out
        The folder to write to. Without it nothing is written.
    formats
        Any of "html", "word", "excel" and "csv". results.json is always written.
    workers
        How many processes to use. By default, as many cores as the work repays.
    scheduler
        The address of a running dask cluster, to send the work there.

    >>> from tempfile import TemporaryDirectory
    >>> from ecots import simulate
    >>> with TemporaryDirectory() as folder:
    ...     simulate.lake().samples[["date", "chl", "temp"]].to_csv(Path(folder, "lake.csv"), index=False)
    ...     _ = Path(folder, "review.toml").write_text('data.path = "lake.csv"')
    ...     result = review(Path(folder, "review.toml"), year=2020)
    >>> result.title, len(result.series), len(result.failures)
    ('Water quality review 2020', 2, 0)
    """
    formats = chosen_formats(formats)
    _check_options(config, year, previous, out, workers, scheduler)
    path = Path(config)
    settings = load_config(path)
    earlier = None if previous is None else load_results(Path(previous))
    progress("Reading the data", 0, 1)
    inputs = read_inputs(settings, path.parent, year)
    if earlier and earlier.year > inputs.year:
        raise EcotsError(
            f"{previous} is a review of {earlier.year}, so it cannot come before one of {inputs.year}."
        )
    try:
        jobs, notes = plan_jobs(settings, inputs)
        tasks, skipped = study_tasks(settings, inputs, list(dict.fromkeys(job.record.site for job in jobs)))
    except EcotsError as error:
        raise EcotsError(f"{path}, {error}") from None

    if out is not None:
        check_destination(Path(out), inputs.year)
    record = ReviewRecord(
        title=settings.title,
        year=inputs.year,
        series=(),
        assessment=assessment_of(settings),
        notes=(*map(str, inputs.notes(_columns_used(settings, inputs))), *notes, *skipped),
        provenance=_provenance(path, settings, inputs),
    )
    positions, exclusions = inputs.positions, _exclusions(inputs)
    del inputs  # the answers of a large review need its memory
    pages = [] if out is None else [kind for kind in formats if kind in ("html", "word")]
    drawn_now = None if out is None else drawn_at_once(jobs, pages)
    effort = len(jobs) * (1 + _EFFORT_OF_FIGURES * bool(pages)) + len(tasks) * _EFFORT_OF_STUDY
    if "word" in pages:
        load_png_writer()
    with terminable(), start_workers(workers or workers_for(effort), scheduler, progress) as team:
        # The studies are the longest tasks, so they start first.
        work: list[Callable[[], Any]] = [
            partial(task, pages) for task in tasks + regional_tasks(settings, jobs)
        ]
        done = list(team.run("Analysing series", work + [partial(examine, job, drawn_now) for job in jobs]))
        studies, series = done[: len(work)], concluded(done[len(work) :])
        standings = [Standing(each.record, each.plan) for each in series]
        record = replace(
            record,
            series=tuple(each.record for each in series),
            sites=site_records(settings, positions, standings, record.assessment),
            drivers=tuple(study.record for study in studies),
            methods=(
                *_methods(settings, jobs),
                *next((s.record.methods[:-1] for s in studies if s.record.kind == REGIONAL), ()),
            ),
        )
        if earlier:
            redone = _redone(earlier, settings, path.parent, team) if is_from_earlier_release(earlier) else []
            chosen, files = flat_settings(settings, defaults=False).keys(), data_paths(settings, path.parent)
            record = compared_with(earlier, record, chosen, redone, files)
            series = [replace(each, record=own) for each, own in zip(series, record.series, strict=True)]
        result = Review(record, series, studies, exclusions)
        result = replace(result, record=replace(record, findings=tuple(plainly(result.typed_findings()))))
        del jobs, tasks, work, done  # and so does the writing
        if out is not None:
            write_review(result, Path(out), formats, team)
    return result


def _redone(previous: ReviewRecord, config: Config, folder: Path, team: Workers) -> list[SeriesRecord]:
    """The previous review's year under today's methods; nothing if today's data do not reach back to it."""
    try:
        jobs, _ = plan_jobs(config, read_inputs(config, folder, previous.year))
    except EcotsError:
        return []
    examined = team.run(
        "Redoing the previous review", [partial(examine, replace(job, outlook=None)) for job in jobs]
    )
    return [each.record for each in concluded(list(examined))]


def _check_options(
    config: object,
    year: int | None,
    previous: str | PathLike[str] | None,
    out: str | PathLike[str] | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    for name, path in ("config", config), ("previous", previous or ""), ("out", out or ""):
        if not isinstance(path, str | PathLike):
            raise EcotsError(f"{name} must be a path, not a {type(path).__name__}.")
    if year is not None:
        check_whole("year", year, 1, 9999)
    if (
        previous
        and out
        and Path(previous).resolve() in (Path(out).resolve(), Path(out, RESULTS_FILE).resolve())
    ):
        raise EcotsError(
            f"{out} holds the previous review, which would be lost. Choose another folder for this one."
        )
    if workers is not None:
        check_whole("workers", workers, 1, _MOST_WORKERS)
    if workers is not None and scheduler is not None:
        raise EcotsError("Give workers or a scheduler, not both: a cluster sets its own number of workers.")


def _columns_used(config: Config, inputs: ReviewData) -> set[str]:
    reviewed = {*inputs.depths} | {
        inputs.located(name, "")[0] for each in config.variables.values() for name in each.adjust_for
    }
    return (reviewed or set(inputs.all_variables)).union(
        *({inputs.located(name, "")[0] for name in variables_in(s, inputs)} for s in config.studies)
    )


def _methods(config: Config, jobs: Sequence[Job]) -> tuple[str, ...]:
    alpha, rules = config.significance.alpha, config.sufficiency
    data = (
        "Results were averaged by visit and then by month. A trend needs data in "
        f"{rules.trend_years} years, a baseline {rules.baseline_years} years, and a yearly figure "
        f"{rules.year_share:.0%} of the months of a typical year. No mean is given where more than "
        f"{rules.non_detect_share:.0%} of the months are non-detects."
    )
    trends = dict.fromkeys(text for job in jobs for text in trend_methods(job.plan))
    blooms = any(variable.bloom is not None for variable in config.variables.values())
    ahead = (
        outlook_methods(1 - alpha, config.periods.recent_years, bloom=blooms) if config.outlook.years else []
    )
    of_samples = [Method.SAMPLE_STATUS().plain] * any(job.plan.status.statistic not in MEANS for job in jobs)
    derived = [
        (Method.INDEX if each.index else Method.PROFILE)(
            each.label or name, how=each.index or each.profile
        ).plain
        for name, each in config.variables.items()
        if each.index or each.profile
    ]
    status = [*year_and_status_methods(1 - alpha), *of_samples, *derived]
    return (data, *trends, Method.FALSE_DISCOVERY(alpha).plain, *status, *ahead)


def _provenance(path: Path, config: Config, inputs: ReviewData) -> dict[str, object]:
    record = provenance([path], flat_settings(config))
    return record | {"inputs": record["inputs"] + inputs.files}


def _exclusions(inputs: ReviewData) -> dict[str, pd.DataFrame]:
    audits = [samples.audit for samples in inputs.samples]
    found = {
        "Rows set aside": [a.set_aside for a in audits],
        "Suspect values": [_doubted(a.suspect) for a in audits],
    }
    return {
        title: pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
        for title, tables in found.items()
    }


def _doubted(suspects: pd.DataFrame) -> pd.DataFrame:
    """Oxygen near zero is believed."""
    is_oxygen = suspects["variable"].map(lambda name: quantity_of(name).is_oxygen).astype(bool)
    return suspects[~(is_oxygen & (suspects["value"].abs() < _LITTLE_OXYGEN))]
