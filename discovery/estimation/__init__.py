"""Shares of a whole corpus, from a model's labels and people's answers on a random sample.

Counting a model's labels gives a biased share. `share` removes that bias with people's answers,
and uses the model only to narrow the interval. Nothing here reads a file or calls a model.
"""

from discovery.estimation.shares import Share, share

__all__ = ["Share", "share"]
