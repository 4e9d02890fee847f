"""Models whose slopes change through the year."""

from ecots.models.varying.model import Varying
from ecots.models.varying.result import VaryingFit

__all__ = ["Varying", "VaryingFit"]
