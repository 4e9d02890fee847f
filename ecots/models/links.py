"""What a fit says of each driver, in one form that every family words, tabulates and compares alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ecots.models.sizes import NaturalScale, plain_name, with_unit
from ecots.results.table import Table, percent_change
from ecots.wording.effect import Effect
from ecots.wording.finding import Finding, Kind
from ecots.wording.links import Linked

LEVEL = 0.05
DRIVER_COLUMNS = ["driver", "lag", "estimate", "lower", "upper", "p"]


class Link(NamedTuple):
    """A row of `drivers()`, and what it takes to word it.

    The response follows the driver by so many `steps`, or NaN for a window of weather, and `when` says so in
    words. `shape` says what a single slope hides. A slope `is_total` if it is summed over lags. A comparison
    names the `method`.
    """

    driver: str
    lag: str
    estimate: float
    lower: float
    upper: float
    p: float
    scale: NaturalScale
    steps: float = 0
    when: str = ""
    shape: Sequence[Finding | None] = ()
    is_total: bool = False
    method: str = ""

    @property
    def slope(self) -> tuple[float, float, float]:
        return self.estimate, self.lower, self.upper

    @property
    def effect(self) -> Effect:
        return self.scale.effect(*self.slope)

    @property
    def is_clear(self) -> bool:
        return self.p < LEVEL

    @property
    def name(self) -> str:
        return plain_name(self.scale.driver)

    def said(self, kind: Kind, **details: Any) -> Finding:
        """A finding with the facts of `NaturalScale.finding`, and with `p` and `when`."""
        return self.scale.finding(kind, *self.slope, p=self.p, when=self.when, **details)

    def finding(self) -> Finding:
        if np.isnan(self.p):
            return Linked.UNTESTED(self.name)
        effect = self.effect
        if self.is_clear and effect.has_sign:
            return self.said(Linked.CLEAR).then(*self.shape)
        kind = (
            Linked.UNCLEAR
            if not self.is_clear
            else Linked.NO_DIRECTION
            if effect.is_bounded
            else Linked.RELATED
        )
        return self.said(kind).then(self.slope_finding(), *self.shape)

    def slope_finding(self) -> Finding | None:
        return self.said(Linked.SLOPE) if self.effect.is_bounded else None

    def differs_from(self, other: "Link") -> bool:
        """Whether another fit has the other verdict, or a clear slope outside this one's interval."""
        has_moved = other.estimate < self.lower or other.estimate > self.upper
        return other.is_clear != self.is_clear or (other.is_clear and has_moved)


def drivers_table(links: Sequence[Link]) -> pd.DataFrame:
    return pd.DataFrame([link[: len(DRIVER_COLUMNS)] for link in links], columns=DRIVER_COLUMNS)


def sizes_table(links: Sequence[Link]) -> Table:
    """The drivers that have a slope, in natural units."""
    rows = [(k.name, k.scale.per, k.when, *k.effect.figures, k.p) for k in links if np.isfinite(k.estimate)]
    table = pd.DataFrame(rows, columns=["driver", "change", "when", "effect", "lower", "upper", "p"])
    scale = links[0].scale
    formats = dict.fromkeys(table.columns[3:6], percent_change) if links[0].effect.is_ratio else {}
    title = with_unit(f"Effects on {plain_name(scale.response)}", scale.unit)
    return Table("sizes", title, table, "Each is taken as one slope, with its 95% interval.", formats=formats)
