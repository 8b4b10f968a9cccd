"""Shares of a whole corpus, from a model's labels and people's answers on a random sample.

Arrays in, results out: no files and no models.
"""

from discovery.estimation.shares import Share, share

__all__ = ["Share", "share"]
