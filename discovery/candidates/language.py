"""The language of the texts, which the candidates are to be written in."""

import re
from collections.abc import Sequence

from discovery.candidates.strategy import DiscoverySettings
from discovery.corpus.texts import Text
from discovery.models.protocols import Chat, Request
from discovery.reading.words import looks_english, readable

_SHOWN_CHARACTERS = 300
_MAX_TOKENS = 6


def language_of(texts: Sequence[Text], brief: DiscoverySettings, chat: Chat) -> str:
    """Its English name; "" for English, which the prompts are in."""
    if looks_english(text.text for text in texts):
        return ""
    passage = readable(" ".join(text.text for text in texts))[:_SHOWN_CHARACTERS]
    messages = brief.prompt("language").messages(text=passage)
    [(_, reply)] = chat.complete([Request(messages, _MAX_TOKENS)])
    name = re.match(r"\W*([A-Z][a-z]+)", reply.text)
    return name[1] if name and name[1] != "English" else ""
