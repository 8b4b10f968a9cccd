"""Which of two contradicting claims speaks for the target.

A small model prefers the first option, and the better-known claim whichever side that is on. So it
is asked in both orders, and about the opposite position too. It is never asked what speaks against
the target: against a ban is a double negative, which it gets wrong.
"""

from collections.abc import Sequence

import numpy as np

from discovery.candidates.strategy import DiscoverySettings
from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.protocols import Chat, Request

# The lean below which the model's choice is a toss-up, and the lean from which it is trusted.
TOSS_UP = 4.0
SURE = 15.0

_OPPOSITE_TOKENS = 32


def leans(settings: DiscoverySettings, pairs: Sequence[tuple[str, str]], chat: Chat) -> list[float]:
    """Return, for each of `pairs`, the summed log odds that its first claim is for the target."""
    if not pairs:
        return []
    prompt, opposite = settings.prompt("direction"), _opposite_of(settings, chat)
    requests = [
        choice_request(prompt.messages(position=position, first=first, second=second), "A", "B")
        for pair in pairs
        for position in (settings.target, opposite)
        for first, second in (pair, pair[::-1])
    ]
    odds = [each or 0 for each in ask_log_odds(chat, requests, "Turning the poles")]
    return [float(lean) for lean in np.reshape(odds, (-1, 4)) @ (1, -1, -1, 1)]


def _opposite_of(settings: DiscoverySettings, chat: Chat) -> str:
    """Return the position of the target's opponents."""
    messages = settings.prompt("opposite").messages(target=settings.target)
    [(_, reply)] = chat.complete([Request(messages, _OPPOSITE_TOKENS, ("\n",))])
    return reply.text.strip() or f"Not: {settings.target}"
