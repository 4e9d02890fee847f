"""Transfer functions: lagged drivers with ARMA noise, chosen by BIC."""

from ecots.models.transfer.model import Transfer
from ecots.models.transfer.result import TransferResult

__all__ = ["Transfer", "TransferResult"]
