"""Questions with two answers, and how sure a model is of the first.

A model in this process replies with the log odds, read from its next token. A model on a server
replies with a word, which counts as near certainty.
"""

import re
from collections.abc import Sequence

from discovery.models.asking import replies_to
from discovery.models.protocols import Chat, Message, Reply, Request

_WORD_TOKENS = 8
_CERTAIN = 10.0


def choice_request(messages: Sequence[Message], first: str, second: str) -> Request:
    """Return a call whose reply to `messages` chooses between the words `first` and `second`."""
    return Request(tuple(messages), _WORD_TOKENS, choices=(first, second))


def ask_log_odds(chat: Chat, requests: Sequence[Request], description: str) -> list[float | None]:
    """Send `requests` to `chat` under a progress `description`, and return each one's log odds."""
    replies = replies_to(chat, requests, description)
    return [log_odds(request, replies[number]) for number, request in enumerate(requests)]


def odds_text(log_odds: float) -> str:
    """Return the reply that stands for `log_odds`."""
    return f"log odds {log_odds:.3f}"


def log_odds(request: Request, reply: Reply) -> float | None:
    """Return the log odds of the first choice of `request`, or None if `reply` is neither."""
    if given := re.fullmatch(r"log odds (-?\d+\.\d+)", reply.text):
        return float(given[1])
    word = re.match(r"\W*(\w*)", reply.text.casefold())
    signs = dict(zip(map(str.casefold, request.choices), (_CERTAIN, -_CERTAIN), strict=True))
    return signs.get(word[1]) if word else None
