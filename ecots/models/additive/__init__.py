"""Additive models of kernel smoothers with AR(1) errors."""

from ecots.models.additive.model import Additive
from ecots.models.additive.result import AdditiveFit

__all__ = ["Additive", "AdditiveFit"]
