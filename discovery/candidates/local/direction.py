"""Which of two contradicting claims speaks for the target.

A small model prefers the first option, and the better-known claim whichever side that is on. Both
leanings cancel when it also chooses for the opposite position. It is never asked what speaks
against the target: against a ban is a double negative, which it gets wrong. Choosing goes wrong
where one claim is only a denial, so each claim is also judged by itself.
"""

from collections.abc import Sequence

import numpy as np

from discovery.candidates.strategy import DiscoverySettings
from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.protocols import Chat, Request

SURE = 8.0
"""The lean from which the model's judgment is trusted."""

_ALONE_WEIGHT = 1.5
_OPPOSITE_TOKENS = 32


def leans(settings: DiscoverySettings, pairs: Sequence[tuple[str, str]], chat: Chat) -> list[float]:
    """Return, for each of `pairs`, the summed log odds that its first claim is for the target."""
    if not pairs:
        return []
    target, opposite = settings.target, _opposite_of(settings, chat)
    choosing, judging = settings.prompt("direction"), settings.prompt("strengthens")
    requests = []
    for first, second in pairs:
        for position in (target, opposite):
            messages = choosing.messages(position=position, first=first, second=second)
            requests.append(choice_request(messages, "A", "B"))
        for claim in (first, second):
            messages = judging.messages(target=target, claim=claim)
            requests.append(choice_request(messages, "strengthens", "weakens"))
    odds = [each or 0 for each in ask_log_odds(chat, requests, "Turning the poles")]
    weights = 1, -1, _ALONE_WEIGHT, -_ALONE_WEIGHT
    return [float(lean) for lean in np.reshape(odds, (-1, 4)) @ weights]


def _opposite_of(settings: DiscoverySettings, chat: Chat) -> str:
    """Return the position of the target's opponents."""
    messages = settings.prompt("opposite").messages(target=settings.target)
    [(_, reply)] = chat.complete([Request(messages, _OPPOSITE_TOKENS, ("\n",))])
    return reply.text.strip() or f"Not: {settings.target}"
