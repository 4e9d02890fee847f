"""A finished review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from ecots.results.chart import Chart
from ecots.results.document import FirstPage, Paragraph, Section
from ecots.results.result import Result
from ecots.results.table import Table
from ecots.reviews import tables
from ecots.reviews.pages import appendix, front, sites
from ecots.reviews.pages.standing import Standing, grouped
from ecots.reviews.series import ReviewedSeries
from ecots.reviews.stored import ReviewRecord
from ecots.reviews.studies import StudyResult
from ecots.wording.finding import Finding
from ecots.wording.reviews import Study

_MOST_CHARTS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Review(Result):
    """`record` is what results.json holds. `exclusions` lists the rows set aside and the suspect values."""

    record: ReviewRecord
    series: Sequence[ReviewedSeries]
    studies: Sequence[StudyResult]
    exclusions: Mapping[str, pd.DataFrame]

    @property
    def title(self) -> str:
        return f"{self.record.title} {self.record.year}"

    @property
    def notes(self) -> Sequence[str]:
        return self.record.notes

    @property
    def failures(self) -> pd.DataFrame:
        """`site, variable, reason` for each series or driver study that could not be analysed."""
        return tables.failures(self.record)

    @cached_property
    def standings(self) -> list[Standing]:
        return [Standing(each.record, each.plan) for each in self.series]

    @cached_property
    def by_site(self) -> dict[str, list[ReviewedSeries]]:
        return grouped(self.series, lambda each: each.record.site)

    @property
    def _links(self) -> dict[str, str]:
        return {site: f"#site-{number}" for number, site in enumerate(self.by_site, start=1)}

    def typed_findings(self) -> list[Finding]:
        return front.opening_findings(self.record, self.series, self.studies, self.standings)

    def findings(self) -> list[str]:
        return list(self.record.findings)

    def first_page(self) -> FirstPage:
        return front.first_page(self.record, self.series, self.standings, self._links)

    def regional_section(self, *, brief: bool = False) -> Section:
        studies = [study for study in self.studies if not study.record.site]
        said, blocks = [*self.record.findings], []
        for place, study in enumerate(studies):
            blocks.append(sites.study_section(study, said, folded=place > 0, brief=brief))
            said += study.cautions
        return Section("Across the sites", blocks)

    def sections(self, *, brief: bool = False) -> list[Section]:
        """The `brief` ones leave out most of what a web page would fold away."""
        several, links = len(self.by_site) > 1, self._links
        found = [
            *front.opening_sections(self.record, self.standings, links),
            self.regional_section(brief=brief),
        ]
        if brief:
            found.append(Section("Each site", [Paragraph(Study.IN_BRIEF().plain)], new_page=True))
        studied = grouped(self.studies, lambda each: each.record.site)
        for site, at_site in self.by_site.items():
            variables = sites.brief_blocks(at_site) if brief else sites.site_blocks(at_site, folded=several)
            studies = [
                sites.study_section(each, self.record.findings, folded=several, brief=brief)
                for each in studied.get(site, ())
            ]
            if several:
                heading = at_site[0].record.site_label
                found.append(
                    Section(heading, [*variables, *studies], new_page=not brief, anchor=links[site][1:])
                )
            else:
                found += [
                    Section("Each variable", variables),
                    Section("Further studies", studies, new_page=True),
                ]
        return [*found, *appendix.closing_sections(self.record, self.exclusions["Suspect values"])]

    def keyed_tables(self) -> list[Table]:
        """The overview, the changes and the failures; `all_tables` has the rest."""
        return [
            Table(
                "overview",
                "Overview",
                tables.overview(self.record).drop(
                    columns=["error", "p", "p_hirsch_slack", "probability_rising", "in_words", "shape"]
                ),
            ),
            Table("changes", "Changes", tables.changes(self.record)),
            Table("failures", "Failures", self.failures),
        ]

    def all_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of answers and of plotted numbers, as in the workbook."""
        return tables.answer_tables(self.record) | tables.plotted_tables(self.series)

    def charts(self) -> list[Chart]:
        """The data and trend of the twelve series with the clearest trends. The report has them all."""

        def clearness(series: ReviewedSeries) -> float:
            return 2.0 if series.record.answers.trend.q is None else series.record.answers.trend.q

        drawable = sorted((series for series in self.series if series.record.answers.record), key=clearness)
        return [
            replace(series.charts[0], title=series.subject(named=True)) for series in drawable[:_MOST_CHARTS]
        ]

    def methods(self) -> list[str]:
        return list(self.record.methods)
