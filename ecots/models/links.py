"""What a fit says of each driver, in a form that every family words, tabulates and draws alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecots.models.sizes import NaturalScale, plain_name, without_log
from ecots.numerics.arrays import Floats
from ecots.phrases import amount, listing
from ecots.results.labels import capitalised
from ecots.results.table import Table

LEVEL = 0.05


@dataclass(frozen=True)
class Link:
    """A driver's overall slope with its 95% interval, and the p-value of its `term`.

    `step` is a round change in an unlogged driver. `when` and `shape` say in words when the response
    follows, and what a single slope hides.
    """

    term: str
    scale: NaturalScale
    estimate: float
    lower: float
    upper: float
    p: float
    step: float = 1.0
    when: str = ""
    shape: str = ""
    is_simultaneous: bool = False

    @property
    def is_clear(self) -> bool:
        return self.p < LEVEL

    @property
    def name(self) -> str:
        return plain_name(self.scale.driver)

    @property
    def sizes(self) -> list[float]:
        """The estimate and its interval for a doubling or a `step`, in percent or in the response's unit."""
        return [self.scale.size(self.step * slope) for slope in (self.estimate, self.lower, self.upper)]

    @property
    def cause(self) -> str:
        is_logged = without_log(self.scale.driver)[1]
        return "doubling" if is_logged else f"+{self.step:g} {self.scale.driver_unit}".strip()

    def sentence(self) -> str:
        """For a clear link: its size, with no p-value."""
        if not self.lower * self.upper > 0:
            how = ", but not in one direction" * bool(np.isfinite(self.estimate))
            related = f"{plain_name(self.scale.response)} is related to {self.name}{how}."
            return f"{capitalised(related)} {self.shape}".strip()
        size, *ends = self.sizes
        near, far = sorted(map(abs, ends))
        if not without_log(self.scale.response)[1]:
            between = f"{amount(near)} and {amount(far, self.scale.response_unit)}"
        elif size >= 100:
            between = f"{amount(1 + near / 100)} and {amount(1 + far / 100)} times"
        else:
            between = f"{percentage(math.copysign(near, size))} and {percentage(math.copysign(far, size))}"
        claim = self.scale.sentence(self.estimate, self.when, self.step)
        return f"{capitalised(claim)} (between {between}). {self.shape}".strip()


def percentage(change: float) -> str:
    """The size of a change in percent, which for a fall is never rounded to 100."""
    return "over 99%" if change < -99 else f"{amount(abs(change), digits=1)}%"


def round_step(driver: str, values: Floats) -> float:
    """A power of ten that is an ordinary change in a driver; 1 for a logged one, which is doubled."""
    if without_log(driver)[1] or not np.isfinite(values).any():
        return 1.0
    low, high = np.nanquantile(values, [0.1, 0.9])
    return 10.0 ** math.floor(math.log10((high - low) / 2)) if high - low not in (0, 1) else 1.0


def unclear_sentence(links: Sequence[Link]) -> list[str]:
    """One sentence for the drivers that did not pass, and one for those that could not be tested."""
    clear = {link.name for link in links if link.is_clear}
    unclear = dict.fromkeys(link.name for link in links if link.p >= LEVEL and link.name not in clear)
    untested = dict.fromkeys(link.name for link in links if np.isnan(link.p))
    sentences = [
        f"No clear link was found with {listing(unclear, 'or')}, which does not show that there is none.",
        f"The effect of {listing(untested)} cannot be told from those of the season and the rest.",
    ]
    return [sentence for sentence, names in zip(sentences, (unclear, untested), strict=True) if names]


def doubt(link: Link, without: Link) -> str:
    """A sentence if a link changes when the suspect values are left out."""
    if link.is_clear and not without.is_clear:
        return " Without the values that need checking, that link is no longer clear."
    moved = without.estimate < link.lower or without.estimate > link.upper
    if without.is_clear and (moved or not link.is_clear):
        return f" Without the values that need checking, the finding changes. {without.sentence()}"
    return ""


def sizes_table(links: Sequence[Link]) -> list[Table]:
    """The drivers that have a slope, in natural units."""
    rows = [(k.name, k.cause, k.when, *k.sizes, k.p) for k in links if np.isfinite(k.estimate)]
    if not rows:
        return []
    scale = links[0].scale
    table = pd.DataFrame(rows, columns=["driver", "change", "when", "effect", "lower", "upper", "p"])
    unit = scale.suffix.strip()
    title = f"Effects on {plain_name(scale.response)}{f' ({unit})' * bool(unit)}"
    return [Table("sizes", title, table, "Each is taken as one slope, with its 95% interval.")]
