"""The former home of the names below, which are now in `discovery.report.prose`."""

from discovery.report.prose import PERCENT, is_above_zero, is_below_zero, joined
from discovery.report.prose import format_estimate as estimate

__all__ = ["PERCENT", "estimate", "is_above_zero", "is_below_zero", "joined"]
