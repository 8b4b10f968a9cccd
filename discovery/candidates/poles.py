"""Have a model draft each candidate's poles, and keep only the drafts that can be trusted.

A small model turns about every other pair the wrong way or off the issue, and a wrong pole does
more harm than a dull one. So it is asked twice, with the sides in either order, and must agree
with itself.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from discovery.candidates.words import stems, words
from discovery.models.prompts import load_prompt
from discovery.models.protocols import Chat, Reply, Request
from discovery.progress import track

_MAX_TOKENS = 48
_CLAIM = re.compile(r"(Supporters|Opponents):\s*(.+?[.!。])\s*(?=Supporters:|Opponents:|$)")
# Asked about "We should ban X", a small model speaks for the supporters of X in both orders.
_REVERSING = re.compile(
    r"\b(abandon|aboli\w+|against|anti|ban|banning|cancel\w*|end|ending|fight\w*|limit\w*"
    r"|no|not|oppos\w+|outlaw\w*|prohibit\w*|reduc\w+|repeal\w*|restrict\w*|scrap\w*|stop\w*)\b",
    re.IGNORECASE,
)
# Two poles that share fewer of their words are remarks on different things, not opposites.
_LEAST_SHARED = 0.4
# How much better two answers must match side for side than crosswise. Less is a toss-up.
_AGREEMENT_MARGIN = 0.1


class PolePair(NamedTuple):
    favor: str
    against: str


def draft_poles(
    target: str, names: Sequence[str], chat: Chat, prompts: Mapping[str, Path] | None = None
) -> list[PolePair | None]:
    """For each name, the model's poles, or None where they cannot be trusted."""
    if _REVERSING.search(target):
        return [None] * len(names)
    prompt = load_prompt("poles", prompts)
    # It puts two issues under one verb, which turns one of them: "cuts noise and safety".
    single = [name for name in names if " and " not in name]
    requests = [
        Request(prompt.messages(target=target, issue=name, supporters_first=order), _MAX_TOKENS)
        for name in single
        for order in (True, False)
    ]
    replies = dict(track(chat.complete(requests), "Drafting poles", len(requests)))
    drafted = {
        name: _trusted(name, _read(replies[2 * number]), _read(replies[2 * number + 1]))
        for number, name in enumerate(single)
    }
    return [drafted.get(name) for name in names]


def _read(reply: Reply) -> PolePair | None:
    claims = dict(_CLAIM.findall(" ".join(reply.text.split())))
    if reply.fault or len(claims) < 2:
        return None
    return PolePair(claims["Supporters"], claims["Opponents"])


def _trusted(name: str, one: PolePair | None, other: PolePair | None) -> PolePair | None:
    if not one or not other:
        return None
    straight = _shared(one.favor, other.favor) + _shared(one.against, other.against)
    crossed = _shared(one.favor, other.against) + _shared(one.against, other.favor)
    if straight - crossed < _AGREEMENT_MARGIN:
        return None
    return next((pair for pair in (one, other) if _are_opposites_on(name, pair)), None)


def _are_opposites_on(name: str, pair: PolePair) -> bool:
    on_the_issue = stems(name) & stems(pair.favor) & stems(pair.against)
    return bool(on_the_issue) and _LEAST_SHARED <= _shared(*pair) < 1


def _shared(one: str, other: str) -> float:
    """The Jaccard index of two sentences' words, "not" and its like included."""
    first, second = set(words(one.lower())), set(words(other.lower()))
    return len(first & second) / max(len(first | second), 1)
