"""The review page's web server."""

from discovery.review.server import serve

__all__ = ["serve"]
