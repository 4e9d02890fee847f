"""The options of a regional trend."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from ecots.errors import EcotsError
from ecots.options import check_choice
from ecots.trends.options import ALL_YEARS, SeriesOptions, Years
from ecots.variables import Better

ALL_SITES = "All sites"


@dataclass(frozen=True, kw_only=True)
class RegionalOptions(SeriesOptions):
    """The options of `ecots.regional_trend`, of its command and of a review's regional trends.

    Parameters
    ----------
    years
        The first and last year to use.
    groups
        Named groups of sites, each of which gets a trend of its own: --groups.North A B C
    better
        The direction that is an improvement. By default it is known for chlorophyll, phosphorus and Secchi
        depth.
    """

    years: Years = ALL_YEARS
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    better: Better | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_years(self.years)
        if self.better is not None:
            check_choice("better", self.better, get_args(Better))
        groups = {} if self.groups is None else self.groups
        if not isinstance(groups, Mapping) or not all(
            isinstance(s, list | tuple | set) for s in groups.values()
        ):
            raise EcotsError(
                f'groups gives each name a list of sites, as {{"North": ["A", "B"]}}; not {groups!r}.'
            )
        if ALL_SITES in groups:
            raise EcotsError(f'groups: "{ALL_SITES}" is always reported. Give that group another name.')
        tidied = {str(name): tuple(sorted(set(map(str, sites)))) for name, sites in groups.items()}
        self._set(groups=tidied)
