"""The form in which an agency's files are described."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ecots.data.sites import key

Scale = tuple[float, str]


@dataclass(frozen=True)
class Layout:
    """Names are separated by "|", best first, and match whatever their case and punctuation."""

    name: str
    # A file has this layout if every pattern matches one of its column names.
    signature: tuple[str, ...]
    roles: Mapping[str, str]
    # In a wide layout, the columns that hold results; the rest are ignored.
    variables: str = ".*"
    # By variable: the size and unit of one stored unit.
    scales: Mapping[str, Scale] = field(default_factory=dict)
    # Qualifiers of this layout, in the usual words.
    flags: Mapping[str, str] = field(default_factory=dict)

    def names(self, role: str) -> list[str]:
        return [key(name) for name in self.roles.get(role, "").split("|") if name]


def scales_of(size: float, unit: str, names: str) -> dict[str, Scale]:
    return dict.fromkeys(names.split(), (size, unit))
