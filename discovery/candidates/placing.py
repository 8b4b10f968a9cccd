"""Which texts are on a dimension, and on which pole: the model is asked about each claim.

Asking about every text and every claim would take several times as long, and a small model alone
misses texts that the embeddings find. So embeddings choose what to ask, and both have a vote.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.direction import opposite_of
from discovery.candidates.drafts import Draft
from discovery.candidates.space import IssueSpace
from discovery.candidates.strategy import DiscoverySettings
from discovery.candidates.way import Finding
from discovery.candidates.wording import Dispute, Topic, Writer
from discovery.corpus.texts import Text
from discovery.models.choices import ask_log_odds
from discovery.models.protocols import Chat, Request
from discovery.reading.local import claim_request

# A text is asked about its likeliest dimensions, if it is this near. A long one has room for more.
_ASKED, _WORTH_ASKING = 4, 0.15
_CHARACTERS_PER_MORE = 400
_MOST_ASKED = 7
# A text's strength on a dimension is its nearness, plus this weight times the model's log odds.
_ODDS_WEIGHT = 0.03
_ODDS_RANGE = (-9, 6)
# It belongs where it has this share of its greatest strength. A text that makes one clear point
# would otherwise be on all that point's neighbours too.
_SHARE_OF_BEST = 0.15
# No text counts as farther from one of the config's dimensions, so the model's Yes is enough there.
_OWN_NEARNESS = 0.03
# The log odds of Yes above which the model finds a claim in a text that is near to its issue.
_STATED = -2.2
# A text's overall stance settles its pole only where it makes neither claim clearly.
_STANCE_WEIGHT = 0.5
# A text whose log odds for the two poles differ by less is on neither.
_CLEAR_SIDE = 0.5
# The most that one text adds to a dispute's lean, and the log odds at which it adds 3/4 of that.
_VOTE, _FIRM = 5.0, 5.0


@dataclass(frozen=True)
class Placement:
    """The evidence on one topic, by each text's place in the sample."""

    topic: Topic
    dispute: Dispute | None
    nearness: NDArray[np.float32]
    odds: NDArray[np.float64]
    """Texts by the dispute's two claims: the log odds that it is made; NaN if not asked."""
    stance: NDArray[np.float64]
    """The log odds that the text is for the target, less those that it is for the opposite."""
    needed: NDArray[np.float64] | float = 0
    """The strength above which each text belongs."""

    @property
    def strength(self) -> NDArray[np.float64]:
        odds = np.nan_to_num(self.odds.max(axis=1), nan=-np.inf)
        nearness = self.nearness.clip(min=_OWN_NEARNESS) if self.topic.own else self.nearness
        return np.asarray(nearness + _ODDS_WEIGHT * odds.clip(*_ODDS_RANGE))

    @property
    def members(self) -> list[int]:
        """Its texts, those with the best evidence first."""
        strength = self.strength
        belongs = strength > (0 if self.topic.own else self.needed)
        return [int(n) for n in np.argsort(-strength, kind="stable") if belongs[n]]

    @property
    def stated(self) -> set[int]:
        """Those of its texts in which the model itself finds one of the claims."""
        return {n for n in self.members if self.odds[n].max() > _STATED}

    @property
    def lean(self) -> float:
        """The texts' vote on whether the first claim is the one that the target's side makes."""
        stated = sorted(self.stated)
        first = np.tanh((self.odds[stated, 0] - self.odds[stated, 1]) / _FIRM)
        return float(_VOTE * np.nansum(first * np.tanh(self.stance[stated] / _FIRM)))

    def finding(self, space: IssueSpace, draft: Draft, lean: float) -> Finding:
        """`lean` is positive if the dispute's first claim is the draft's favor pole."""
        members = self.members
        return Finding(
            draft,
            items=[space.texts[n].item for n in members],
            phrases=space.phrases_like(self.topic.name, members),
            origin=self.topic.origin,
        )


def place(
    brief: DiscoverySettings,
    space: IssueSpace,
    topics: Sequence[Topic],
    disputes: Sequence[Dispute | None],
    chat: Chat,
) -> list[Placement]:
    if not topics:
        return []
    names = [topic.name for topic in topics]
    nearness = space.text_nearness(names) + _claim_nearness(space, disputes)
    prompt, positions = brief.prompt("claim"), (brief.target, opposite_of(brief, chat))
    requests: dict[tuple[int, int, int], Request] = {}  # by topic, text and claim
    for n in dict.fromkeys(space.owners.tolist()):
        ask = partial(claim_request, prompt, brief.target, space.texts[n].text)
        if likely := _worth_asking(space.texts[n], nearness[:, n], topics):
            for side, position in enumerate(positions):
                requests[len(topics), n, side] = ask(position, overall=True)
        for number in likely:
            for side, claim in enumerate(d.claims if (d := disputes[number]) else ()):
                requests[number, n, side] = ask(claim)
    # The last layer is the overall stance.
    odds = np.full((len(topics) + 1, len(space.texts), 2), np.nan)
    answers = ask_log_odds(chat, list(requests.values()), "Checking the poles on the texts")
    for cell, answer in zip(requests, answers, strict=True):
        odds[cell] = answer
    evidence = zip(topics, disputes, nearness, odds[:-1], strict=True)
    placements = [Placement(*parts, stance=odds[-1, :, 0] - odds[-1, :, 1]) for parts in evidence]
    best = np.max([placement.strength for placement in placements], axis=0).clip(min=0)
    return [replace(placement, needed=_SHARE_OF_BEST * best) for placement in placements]


def findings_of(placements: Sequence[Placement], writer: Writer) -> list[Finding]:
    """Each placement with its poles turned, by the model's judgment and the texts' vote."""
    leans = writer.leans(
        [p.topic for p in placements], [p.dispute for p in placements], [p.lean for p in placements]
    )
    return [
        p.finding(writer.space, writer.draft(p.topic, p.dispute, lean), lean)
        for p, lean in zip(placements, leans, strict=True)
    ]


def _claim_nearness(space: IssueSpace, disputes: Sequence[Dispute | None]) -> NDArray[np.float32]:
    """Disputes by texts: how much nearer than usual a claim comes to one of the sentences."""
    sentences = [re.split(r"(?<=[.!?。])\s+", context) for context in space.contexts]
    starts = np.cumsum([0, *map(len, sentences)])[:-1]
    vectors = space.meanings([sentence for own in sentences for sentence in own])
    nearness = np.zeros((len(disputes), len(space.texts)), np.float32)
    for row, dispute in zip(nearness, disputes, strict=True):
        if dispute:
            to_sentences = (space.meanings(dispute.claims) @ vectors.T).max(axis=0)
            row[:] = np.maximum.reduceat(to_sentences, starts)
    return np.asarray(nearness - nearness.mean())


def _worth_asking(text: Text, nearness: NDArray[np.float32], topics: Sequence[Topic]) -> list[int]:
    """The config's own dimensions are asked of every text, whose phrases may not show them."""
    likely = [int(n) for n in np.argsort(-nearness, kind="stable") if nearness[n] > _WORTH_ASKING]
    most = min(_ASKED + len(text.text) // _CHARACTERS_PER_MORE, _MOST_ASKED)
    own = [n for n, topic in enumerate(topics) if topic.own]
    return own + [n for n in likely if n not in own][:most]
