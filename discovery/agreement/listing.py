"""The former home of `with_particulars`, which is now in `discovery.agreement.target`."""

from discovery.agreement.target import with_particulars

__all__ = ["with_particulars"]
