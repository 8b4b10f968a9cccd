"""The review page: a door to a study, as the command line is."""

from discovery.review.server import serve

__all__ = ["serve"]
