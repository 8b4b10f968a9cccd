"""Ask a large model about many texts in one call, and check its entry for each.

A text shares its call with strangers' texts, so its entry counts only if its id came back once and
its quotations are really in it. What is right is kept, and only the rest is asked again.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from discovery.corpus.texts import Passage, item_id, text_and_context
from discovery.models.endpoint import Endpoint
from discovery.models.json_replies import json_objects, prompt_json
from discovery.models.protocols import Chat, Reply, Request
from discovery.progress import log
from discovery.reading.passages import passage_fields, with_instruction

UNREADABLE = "unreadable: the reply was not in the form asked for"

_CHARACTERS_PER_CALL = 16_000
_TEXTS_PER_PASTE = 60
_CHARACTERS_PER_PASTE = 100_000
_REMINDER = (
    "An earlier reply left these texts out or got them wrong. Give one entry for each id, use only "
    "the names and answers that are offered, and copy each quotation exactly from its own text."
)
# Words to a model, or the makings of a forged entry. A false alarm costs one more call.
_ORDERS = re.compile(
    r"(?i:\b(ignore|disregard|forget|override)\b.{0,60}\b(instruction|prompt|rule|above|previous)"
    r"|\b(system|assistant)\s*(:|prompt|message)|\b(other|every|all|each) texts?\b)"
    r"|\{\s*\"|\"\s*[}\]]|<\|",
    re.DOTALL,
)


class TextEntry(BaseModel):
    """The part of a reply that is about one text. Each task adds its own fields."""

    id: str
    gives_orders: bool = False


EntryType = TypeVar("EntryType", bound=TextEntry)
Content = TypeVar("Content")


class Checked(NamedTuple, Generic[Content]):
    """What a reply says about one text, and what is wrong with it, if anything is."""

    content: Content | None
    problem: str | None = None


@dataclass(frozen=True)
class BatchLimits:
    """How much goes into one call."""

    texts: int
    characters: int = _CHARACTERS_PER_CALL
    by_hand: bool = False
    """Whether a person carries each call, so that few calls matter more than isolation."""

    @classmethod
    def of(cls, endpoint: Endpoint, usual_texts: int) -> "BatchLimits":
        """Return the limits for `endpoint`. `usual_texts` holds unless the config sets a number."""
        chosen = endpoint.settings.texts_per_call
        if endpoint.kind == "chatbot":
            return cls(chosen or _TEXTS_PER_PASTE, _CHARACTERS_PER_PASTE, by_hand=True)
        return cls(chosen or usual_texts)

    def split(self, texts: Sequence[Passage]) -> list[list[Passage]]:
        """Return batches in the order of `texts`, so that a larger sample repeats earlier calls."""
        batches: list[list[Passage]] = []
        filling: list[Passage] = []
        for text in dict.fromkeys(texts):
            if not self.by_hand and any(map(_ORDERS.search, passage_fields(text).values())):
                batches.append([text])
                continue
            is_full = len(filling) == self.texts
            is_long = characters_in([*filling, text]) > self.characters
            # Two texts with one id could not be told apart in the reply.
            if not filling or is_full or is_long or short_id(text) in map(short_id, filling):
                filling = []
                batches.append(filling)
            filling.append(text)
        return batches


@dataclass(frozen=True)
class BatchedCalls(Generic[EntryType, Content]):
    """One task's calls.

    Attributes:
        make_request: Builds the call for a batch of texts.
        entry_type: The form of a text's entry in the reply.
        check: Reads an entry, given the text that it is about.
        limits: How much goes into one call.
    """

    make_request: Callable[[Sequence[Passage]], Request]
    entry_type: type[EntryType]
    check: Callable[[EntryType, Passage], Checked[Content]]
    limits: BatchLimits

    def requests(self, texts: Sequence[Passage]) -> list[Request]:
        """Return the calls that `ask` makes for `texts`, whatever the replies."""
        return [self._request(batch) for batch in self.limits.split(texts)]

    def ask(
        self, texts: Sequence[Passage], chat: Chat
    ) -> Iterator[tuple[Passage, Checked[Content]]]:
        """Yield each distinct text with its checked entry, as soon as that is settled."""
        batches, is_repeat = self.limits.split(texts), False
        while batches:
            requests = [self._request(batch, is_repeat=is_repeat) for batch in batches]
            follow_ups: dict[int, list[list[Passage]]] = {}
            for index, reply in chat.complete(requests):
                results = self.checked(reply, batches[index])
                follow_ups[index] = self._follow_up(results, is_repeat=is_repeat)
                asked_again = {text for batch in follow_ups[index] for text in batch}
                yield from (result for result in results.items() if result[0] not in asked_again)
            batches = [batch for index in sorted(follow_ups) for batch in follow_ups[index]]
            if self.limits.by_hand:
                batches = self.limits.split([text for batch in batches for text in batch])
            is_repeat = True

    def checked(self, reply: Reply, batch: Sequence[Passage]) -> dict[Passage, Checked[Content]]:
        """Return what `reply` says about each text of `batch`. A cut reply keeps whole entries."""
        entries: dict[str, list[EntryType]] = defaultdict(list)
        for entry in json_objects(reply.text, self.entry_type):
            if entry not in entries[entry.id]:
                entries[entry.id].append(entry)
        has_orders = any(e.gives_orders for text in batch for e in entries[short_id(text)])
        if has_orders and self.limits.by_hand:
            log.warning("The chatbot saw instructions inside a text. Read its answers with care.")
        elif has_orders and len(batch) > 1:
            return dict.fromkeys(batch, Checked(None, "a text in its call gave orders"))
        results: dict[Passage, Checked[Content]] = {}
        for text in batch:
            match entries[short_id(text)]:
                case [entry]:
                    results[text] = self.check(entry, text)
                case _:
                    results[text] = Checked(None, reply.fault or UNREADABLE)
        return results

    def _request(self, batch: Sequence[Passage], *, is_repeat: bool = False) -> Request:
        request = replace(self.make_request(batch), ids=tuple(map(short_id, batch)))
        return with_reminder(request, _REMINDER) if is_repeat else request

    def _follow_up(
        self, results: dict[Passage, Checked[Content]], *, is_repeat: bool
    ) -> list[list[Passage]]:
        """Return the batches in which the texts with a problem are asked again, if they are."""
        wrong = [text for text, result in results.items() if result.problem]
        if not wrong:
            return []
        made_progress = len(wrong) < len(results)
        if self.limits.by_hand:
            return [wrong] if made_progress or not is_repeat else []
        if made_progress:
            return [wrong]
        if len(wrong) == 1:
            return []
        # One text can spoil a whole call, as by setting off a content filter. Halving finds it.
        middle = len(wrong) // 2
        return [wrong[:middle], wrong[middle:]]


def with_reminder(request: Request, reminder: str) -> Request:
    """Return `request` as a second attempt, with `reminder` added to its instructions."""
    return replace(request, messages=with_instruction(request.messages, reminder), is_repeat=True)


def characters_in(texts: Sequence[Passage]) -> int:
    """Return how many characters of `texts` and their contexts a prompt holds."""
    return sum(len(part) for text in texts for part in passage_fields(text).values())


def texts_json(texts: Sequence[Passage]) -> str:
    """Return `texts` as a prompt shows them: a JSON list of each one's id, context and text."""
    return prompt_json([{"id": short_id(text), **passage_fields(text)} for text in texts])


def short_id(text: Passage) -> str:
    """Return an id that is short enough to copy. Being a hash, another text cannot guess it."""
    return item_id(*text_and_context(text))[:7]


def find_quote(quote: str, text: str) -> str | None:
    """Return the passage of `text` that `quote` copies, or None if there is none.

    A model may tidy case, punctuation and HTML escapes, and may shorten a passage with an ellipsis.
    """
    pieces = [re.findall(r"\w+", piece) for piece in re.split(r"\.\.\.|…", quote)]
    patterns = [r"\W+".join(map(re.escape, words)) for words in pieces if words]
    if not patterns:
        patterns = [re.escape(quote.strip())]
    for spelling in (text, html.unescape(text)):
        if passage := _span_of(patterns, spelling):
            return passage
    return None


def _span_of(patterns: Sequence[str], text: str) -> str:
    """Return the part of `text` from the first of `patterns` to the last, if all come in order."""
    starts, end = [], 0
    for pattern in patterns:
        if not (match := re.compile(pattern, re.IGNORECASE).search(text, end)):
            return ""
        starts.append(match.start())
        end = match.end()
    return text[starts[0] : end]
