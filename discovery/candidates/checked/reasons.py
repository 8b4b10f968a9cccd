"""What the model reads in each text, and what it knows of the debate without them."""

from collections.abc import Sequence

from discovery.candidates.phrases import read_mention, split_phrases
from discovery.candidates.records import Mention
from discovery.candidates.strategy import DiscoverySettings
from discovery.corpus.texts import Text
from discovery.models.asking import replies_to
from discovery.models.choices import choice_request, log_odds
from discovery.models.protocols import Chat, Request, Stop
from discovery.reading.words import readable

_PHRASE_TOKENS = 16
_PROPOSAL_TOKENS = 32
_PROPOSALS_A_SIDE = 4
# Asked for a text's issues, the model nearly always names one. So it is also asked whether the text
# gives a reason at all, and below these log odds it gives none.
_GIVES_A_REASON = -1.5


def reason_requests(
    brief: DiscoverySettings, texts: Sequence[Text], language: str
) -> list[Request]:
    """Two for each text: which issues it raises, and whether it gives a reason."""
    prompt, requests = brief.prompt("extract_reasons"), []
    for text in texts:
        values = {"target": brief.target, "text": readable(text.text), "language": language}
        which, whether = (prompt.messages(**values, whether=asks) for asks in (False, True))
        limit = _PHRASE_TOKENS * _length(language)
        requests += [Request(which, limit, ("\n",)), choice_request(whether, "Yes", "No")]
    return requests


def extract(
    brief: DiscoverySettings, texts: Sequence[Text], language: str, chat: Chat
) -> list[Mention]:
    requests = reason_requests(brief, texts, language)
    replies = replies_to(chat, requests, "Reading the texts")
    mentions = []
    for text, which in zip(texts, range(0, len(requests), 2), strict=True):
        mention = read_mention(text, requests[which], replies[which])
        odds = log_odds(requests[which + 1], replies[which + 1])
        if odds is not None and odds < _GIVES_A_REASON:
            reason = "the model saw no reason for or against the target"
            mention = Mention(item=text.item, status="no_issue", reason=reason, cut=mention.cut)
        mentions.append(mention)
    return mentions


def propose(brief: DiscoverySettings, language: str, chat: Chat) -> list[str]:
    """The issues that the model expects of each side, from the target alone."""
    prompt = brief.prompt("propose")
    requests = [
        Request(
            prompt.messages(target=brief.target, language=language, supporters=supporters),
            _PROPOSAL_TOKENS * _length(language),
            ("\n",),
        )
        for supporters in (True, False)
    ]
    return [
        phrase
        for _, reply in sorted(chat.complete(requests))
        for phrase in split_phrases(reply.text, complete=reply.stop is Stop.DONE)[
            :_PROPOSALS_A_SIDE
        ]
    ]


def _length(language: str) -> int:
    """Other languages than English take about twice the tokens."""
    return 2 if language else 1
