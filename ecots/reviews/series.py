"""Analysing the series, and judging their tests together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ecots.errors import EcotsError
from ecots.reviews.jobs import UNNAMED_SITE, Job
from ecots.reviews.stored import SeriesRecord
from ecots.trends.analysis import Analysis, analyse, judged_together
from ecots.trends.grid import monthly_grid
from ecots.trends.options import Plan
from ecots.trends.wording import Wording


@dataclass(frozen=True, eq=False)
class ReviewedSeries:
    """What is stored of a series, and what its figures are drawn from; `analysis` is None if it failed."""

    record: SeriesRecord
    plan: Plan
    analysis: Analysis | None = None

    @property
    def wording(self) -> Wording:
        """Sentences that name the site."""
        place = "" if self.record.site_label == UNNAMED_SITE else f" at {self.record.site_label}"
        return Wording(self.record.label + place, self.plan, self.record.better)


def reason_for(error: Exception) -> str:
    if isinstance(error, EcotsError):
        return str(error)
    return f"An unexpected fault, which is worth reporting: {type(error).__name__}: {error}"


def examine(job: Job) -> ReviewedSeries:
    """Analyse one series. Whatever goes wrong with it must not cost the others their review."""
    try:
        analysis = analyse(monthly_grid(job.series, job.changes), job.plan)
    except Exception as error:
        return ReviewedSeries(replace(job.record, error=reason_for(error)), job.plan)
    return ReviewedSeries(replace(job.record, answers=analysis.answers), job.plan, analysis)


def concluded(everything: Sequence[ReviewedSeries], alpha: float) -> list[ReviewedSeries]:
    """Control the false discovery rate over the review, for each kind of test, and word the results."""
    answers = judged_together([series.record.answers for series in everything], alpha)
    judged = []
    for series, final in zip(everything, answers, strict=True):
        findings = () if series.record.error else tuple(series.wording.everything(final))
        judged.append(replace(series, record=replace(series.record, answers=final, findings=findings)))
    return judged
