"""Mentions from a capable model: several texts a call, in JSON, each issue with its evidence.

A text shares its call with strangers' texts, so its entry is taken only if it is beyond doubt: its
id came back once, and every quotation is really in it. Any other text is asked again, alone.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from discovery.candidates.records import Issue, Mention
from discovery.corpus.texts import Text, item_id
from discovery.models.asking import replies_to
from discovery.models.json_replies import prompt_json, read_json_reply, strict_schema
from discovery.models.prompts import Prompt
from discovery.models.protocols import Chat, Reply, Request
from discovery.progress import track

UNREADABLE = "unreadable: the reply was not in the form asked for"

_MOST_ISSUES = 3
_LONGEST_PHRASE = 80
_TOKENS_PER_TEXT = 200
_CHARACTERS_PER_CALL = 6000
# Words to a model, or the makings of a forged entry. A false alarm costs one more call.
_ORDERS = re.compile(
    r"(?i:\b(ignore|disregard|forget|override)\b.{0,60}\b(instruction|prompt|rule|above|previous)"
    r"|\b(system|assistant)\s*(:|prompt|message)|\b(other|every|all|each) texts?\b)"
    r"|\{\s*\"|\"\s*[}\]]|<\|",
    re.DOTALL,
)
# The trial has texts of its own, so that no text of the corpus can decide how the others are read.
_TRIAL_TARGET = "A footbridge over the river"
_TRIAL_TEXTS = (
    "Nine million for a bridge? The town cannot afford that.",
    "My children could at last walk to school without crossing the main road.",
)
# In words; four are asked for. A server's grammar gets valid JSON out of any model.
_LONGEST_TRIAL_PHRASE = 6


class _Issue(BaseModel):
    quote: str
    phrase: str
    side: Literal["favor", "against", "neither"] = "neither"


class _Entry(BaseModel):
    id: str
    gives_orders: bool = False
    issues: list[_Issue]


class _Entries(BaseModel):
    texts: list[_Entry]


@dataclass(frozen=True)
class StructuredExtractor:
    target: str
    prompt: Prompt
    texts_per_call: int

    def trial_request(self) -> Request:
        return self._request(_trial_texts(), _TRIAL_TARGET)

    def why_unusable(self, reply: Reply) -> str | None:
        """From the reply to the trial request, on two easy texts. None if the model managed."""
        if reply.fault:
            return f"its trial call ended in {reply.fault}"
        if read_json_reply(reply.text, _Entries) is None:
            return "it did not reply in the JSON form asked for"
        if len(mentions := _beyond_doubt(reply, _trial_texts())) < len(_TRIAL_TEXTS):
            return "it lost track of the texts, or misquoted them, in a trial call"
        if all(len(m.issues[0].phrase.split()) > _LONGEST_TRIAL_PHRASE for m in mentions):
            return "it gave sentences in place of the issues' names in a trial call"
        return None

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        """The calls that are made whatever the replies."""
        return [self._request(batch, self.target) for batch in self._batches(texts)]

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        batches = self._batches(texts)
        found: dict[str, Mention] = {}
        replies = chat.complete(self.requests(texts))
        for index, reply in track(replies, "Reading texts in batches", len(batches)):
            batch = batches[index]
            mentions = _beyond_doubt(reply, batch) if batch[1:] else [_alone(reply, batch[0])]
            found.update((mention.item, mention) for mention in mentions)
        doubtful = [text for text in texts if text.item not in found]
        found.update((mention.item, mention) for mention in self.extract_singly(doubtful, chat))
        return [found[text.item] for text in texts]

    def extract_singly(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        requests = [self._request([text], self.target) for text in texts]
        replies = replies_to(chat, requests, "Asking again, singly")
        return [_alone(replies[index], text) for index, text in enumerate(texts)]

    def _request(self, texts: Sequence[Text], target: str) -> Request:
        shown = [{"id": _short_id(text), "text": text.text} for text in texts]
        messages = self.prompt.messages(target=target, texts=prompt_json(shown))
        return Request(
            messages, _TOKENS_PER_TEXT * (len(texts) + 1), schema=strict_schema(_Entries)
        )

    def _batches(self, texts: Sequence[Text]) -> list[list[Text]]:
        """In the sample's order, so that a larger sample repeats the smaller one's calls."""
        batches: list[list[Text]] = []
        filling: list[Text] = []
        for text in texts:
            if _ORDERS.search(text.text):
                batches.append([text])
                continue
            size = sum(len(other.text) for other in [*filling, text])
            if not filling or len(filling) == self.texts_per_call or size > _CHARACTERS_PER_CALL:
                batches.append(filling := [])
            filling.append(text)
        return batches


def _beyond_doubt(reply: Reply, batch: Sequence[Text]) -> list[Mention]:
    entries = _entries(reply)
    if any(entry.gives_orders for entry in entries):
        return []
    mentions = [_mention(entries, text) for text in batch]
    # An empty list has no quotation to check, so it is not taken on trust either.
    return [m for m in mentions if m.issues and all(issue.quote for issue in m.issues)]


def _alone(reply: Reply, text: Text) -> Mention:
    if reply.fault:
        return Mention(item=text.item, status="failed", reason=reply.fault)
    return _mention(_entries(reply), text)


def _entries(reply: Reply) -> list[_Entry]:
    content = None if reply.fault else read_json_reply(reply.text, _Entries)
    return content.texts if content else []


def _mention(entries: Sequence[_Entry], text: Text) -> Mention:
    own = [entry for entry in entries if entry.id == _short_id(text)]
    if len(own) != 1:
        return Mention(item=text.item, status="failed", reason=UNREADABLE)
    if not own[0].issues:
        return Mention(item=text.item, status="no_issue", reason="the model found no issue")
    issues: dict[str, Issue] = {}
    for issue in own[0].issues:
        phrase = " ".join(issue.phrase.split())
        if 0 < len(phrase) <= _LONGEST_PHRASE and phrase.isprintable():
            quote = find_quote(issue.quote, text.text)
            side = None if issue.side == "neither" else issue.side
            issues.setdefault(phrase.casefold(), Issue(phrase=phrase, quote=quote, side=side))
    if not issues:
        return Mention(item=text.item, status="failed", reason=UNREADABLE)
    return Mention(item=text.item, status="found", issues=list(issues.values())[:_MOST_ISSUES])


def find_quote(quote: str, text: str) -> str | None:
    """The text's own spelling of a quotation, whose case and punctuation a model may tidy."""
    words = re.findall(r"\w+", quote)
    pattern = r"\W+".join(map(re.escape, words)) or re.escape(quote.strip())
    match = re.search(pattern, text, re.IGNORECASE)
    return (match[0] or None) if match else None


def _short_id(text: Text) -> str:
    """Short enough to copy without a slip. Being a hash, it cannot be guessed by another text."""
    return text.item[:7]


def _trial_texts() -> list[Text]:
    return [Text(item=item_id(text), source_id="", text=text) for text in _TRIAL_TEXTS]
