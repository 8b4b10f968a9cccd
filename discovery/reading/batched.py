"""Reading with a large model: many texts on all the dimensions in one call, with quotations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pydantic import BaseModel

from discovery.corpus.texts import Passage, text_and_context
from discovery.errors import InputError
from discovery.files.text import text_hash
from discovery.models.cached import CachedChat
from discovery.models.json_replies import prompt_json, strict_schema
from discovery.models.protocols import Chat, Message, Reply, Request, Stop
from discovery.names import fold
from discovery.progress import log
from discovery.reading.batching import (
    BatchedCalls,
    BatchLimits,
    Checked,
    TextEntry,
    characters_in,
    find_quote,
    texts_json,
)
from discovery.reading.passages import explain_contexts, passage_fields
from discovery.reading.queries import Query, Reading, ReadingTask, Wording
from discovery.reading.single import OneWordStrategy
from discovery.scale import NOT_ADDRESSED, STANCES, Scale, spelled

_TEXTS_PER_CALL = 20
_TOKENS_PER_TEXT = 150
_LONGEST_EXAMPLE = 400
_OVERALL = "overall"

# The trial has texts of its own, so that no text of the corpus can decide how the others are read.
_TRIAL_TASK = ReadingTask("A footbridge over the river", Scale.of(STANCES))
_COST = Wording("It is worth its price.", "It costs too much.", "Cost", "Is it worth its price?")
_SAFETY = Wording("It makes walking safer.", "It is no safer.", "Safety", "Is walking safer?")
_TOO_DEAR = "Nine million for a bridge? The town cannot afford that."
_SAFER = "My children could at last walk to school without crossing that dangerous road."
_TRIAL_ANSWERS = {
    Query(_TOO_DEAR, _COST): "against",
    Query(_TOO_DEAR, _SAFETY): NOT_ADDRESSED,
    Query(_SAFER, _COST): NOT_ADDRESSED,
    Query(_SAFER, _SAFETY): "favor",
}


class _QuotedAnswer(BaseModel):
    dimension: str = _OVERALL
    quote: str | None = None
    answer: str


class _AnswersEntry(TextEntry):
    answers: list[_QuotedAnswer]


class _AnswersReply(BaseModel):
    texts: list[_AnswersEntry]


_Readings = dict[Wording, Reading]


class BatchedStrategy:
    """Each call has many texts and every dimension, or else the overall label alone."""

    uses_examples = True

    def __init__(self, task: ReadingTask, chat: CachedChat) -> None:
        self._task = task
        self._chat = chat
        self._limits = BatchLimits.of(chat.endpoint, _TEXTS_PER_CALL)
        self._label_prompt = task.prompt("read_label")
        self._dimensions_prompt = task.prompt("read_dimensions")

    @property
    def digest(self) -> str:
        """A hash of its two prompts."""
        return text_hash(self._label_prompt.digest + self._dimensions_prompt.digest)

    def requests(self, queries: Sequence[Query]) -> list[Request]:
        """Return the calls that `read` makes for `queries`, whatever the replies."""
        texts = [query.text for query in queries]
        return self._calls(queries).requests(texts) if queries else []

    def read(self, queries: Sequence[Query], chat: Chat) -> Iterator[tuple[Query, Reading]]:
        """Ask `chat`, and yield each of `queries` with its reading."""
        wanted = set(queries)
        texts = [query.text for query in queries]
        wordings = dict.fromkeys(query.wording for query in queries)
        for text, (readings, problem) in self._calls(queries).ask(texts, chat):
            for wording in wordings:
                if (query := Query(text, wording)) in wanted:
                    yield query, readings[wording] if readings else Reading(None, problem)

    def follow_on_prompt(self, texts: Sequence[Passage]) -> tuple[Message, ...] | None:
        """Return a prompt that reads `texts` on dimensions drafted earlier in the same reply.

        That saves a chatbot's user one paste. It is None where the texts do not fit in one call.
        """
        if len(batches := self._limits.split(texts)) > 1:
            return None
        return self._dimensions_messages(batches[0], None)

    def readings_in(self, reply: Reply, queries: Sequence[Query]) -> dict[Query, Reading]:
        """Return the readings of `queries` that are beyond doubt in a `follow_on_prompt` reply."""
        texts = list(dict.fromkeys(query.text for query in queries))
        return {
            Query(text, wording): reading
            for text, (readings, problem) in self._calls(queries).checked(reply, texts).items()
            if readings and not problem
            for wording, reading in readings.items()
        }

    def _calls(self, queries: Sequence[Query]) -> BatchedCalls[_AnswersEntry, _Readings]:
        named = _by_distinct_name(query.wording for query in queries)
        request, check = partial(self._request, named), partial(self._check, named)
        return BatchedCalls(request, _AnswersEntry, check, self._limits)

    def _request(self, named: dict[str, Wording], texts: Sequence[Passage]) -> Request:
        first = next(iter(named.values()))
        if first.is_overall:
            messages = self._label_prompt.messages(
                target=self._task.target,
                favor=first.favor,
                against=first.against,
                answers=self._task.answers(first),
                texts=texts_json(texts),
            )
            messages = explain_contexts(messages, texts)
        else:
            messages = self._dimensions_messages(texts, named)
        # A long text addresses more dimensions, and each answer has its quotation.
        limit = _TOKENS_PER_TEXT * (len(texts) + 1) + characters_in(texts) // 8
        return Request(messages, limit, schema=strict_schema(_AnswersReply))

    def _dimensions_messages(
        self, texts: Sequence[Passage], named: dict[str, Wording] | None
    ) -> tuple[Message, ...]:
        general = Wording(
            favor="The text takes the dimension's `favor` position.",
            against="The text takes the dimension's `against` position.",
        )
        answers = self._task.answers(general)
        del answers[NOT_ADDRESSED]
        described = [_described(name, wording) for name, wording in (named or {}).items()]
        messages = self._dimensions_prompt.messages(
            target=self._task.target,
            dimensions="\n".join(map(prompt_json, described)),
            answers=answers,
            texts=texts_json(texts),
        )
        return explain_contexts(messages, texts)

    def _check(
        self, named: dict[str, Wording], entry: _AnswersEntry, passage: Passage
    ) -> Checked[_Readings]:
        text, _ = text_and_context(passage)
        by_name: dict[str, list[_QuotedAnswer]] = defaultdict(list)
        for answer in entry.answers:
            by_name[fold(answer.dimension)].append(answer)
        if strange := by_name.keys() - set(map(fold, named)):
            return Checked(None, f"unreadable: {min(strange)[:80]!r} is not one of the dimensions")
        readings = {
            wording: self._reading(wording, by_name[fold(name)], text)
            for name, wording in named.items()
        }
        failures = (reading.failure for reading in readings.values() if reading.failure)
        return Checked(readings, next(failures, None))

    def _reading(self, wording: Wording, given: Sequence[_QuotedAnswer], text: str) -> Reading:
        if not given and not wording.is_overall:
            return Reading(NOT_ADDRESSED)
        options = list(self._task.answers(wording))
        answers = {spelled(each.answer, options, initials=False) for each in given}
        if len(answers) != 1 or None in answers:
            typed = ", ".join(each.answer for each in given)
            return Reading(None, f"unreadable: {typed[:80]!r} is not one of the answers")
        [answer] = answers
        quote = find_quote(given[0].quote or "", text)
        # An off-topic text has nothing to quote for its overall label.
        is_off_topic = wording.is_overall and answer in self._task.scale.others
        if quote or is_off_topic or answer == NOT_ADDRESSED:
            return Reading(answer, quote=quote)
        return Reading(None, "misquoted: the model's quotation is not in the text")


class TrialStrategy(BatchedStrategy):
    """Reads in batches if the model passes a trial on two easy texts, and else a word a call."""

    _is_capable: bool | None = None

    def requests(self, queries: Sequence[Query]) -> list[Request]:
        """Return the calls that `read` makes for `queries`, the trial included."""
        if not queries:
            return []
        if self._has_failed_trial():
            return OneWordStrategy(self._task).requests(queries)
        return [*super().requests(queries), self._trial_request()]

    def read(self, queries: Sequence[Query], chat: Chat) -> Iterator[tuple[Query, Reading]]:
        """Ask `chat`, and yield each of `queries` with its reading."""
        if self._is_capable is None:
            self._is_capable = self._passes_trial(self._chat)
            if not self._is_capable:
                log.warning(
                    "%s misread two easy texts in one call, so each text and question gets a call "
                    "of its own. `model.structured: true` overrules that.",
                    self._chat.endpoint.name,
                )
        if self._is_capable:
            return super().read(queries, chat)
        return OneWordStrategy(self._task).read(queries, chat)

    def retry_trial(self) -> None:
        """Give the model another trial, if it has failed one."""
        if self._has_failed_trial():
            self._passes_trial(self._chat.afresh())
            self._is_capable = None

    def _has_failed_trial(self) -> bool:
        was_tried = self._chat.stored_reply(self._trial_request()) is not None
        return was_tried and not self._passes_trial(self._chat)

    def _trial_request(self) -> Request:
        trial = BatchedStrategy(_TRIAL_TASK, self._chat)
        return trial._request(_by_distinct_name([_COST, _SAFETY]), [_TOO_DEAR, _SAFER])

    def _passes_trial(self, chat: Chat) -> bool:
        reply = trial_reply(self._trial_request(), self._chat, chat)
        readings = BatchedStrategy(_TRIAL_TASK, self._chat).readings_in(reply, [*_TRIAL_ANSWERS])
        return {query: reading.answer for query, reading in readings.items()} == _TRIAL_ANSWERS


def trial_reply(request: Request, cached: CachedChat, chat: Chat) -> Reply:
    """Return the reply to a trial call. `chat` is `cached` itself, or `cached.afresh()`.

    Raises:
        InputError: The server failed, which tells nothing about the model.
    """
    sent_before = cached.sent
    [(_, reply)] = chat.complete([request])
    if reply.stop is Stop.ERROR and cached.sent != sent_before:
        raise InputError(
            f"{cached.endpoint.host} failed the first call ({reply.detail}). Check the server, "
            "then run the command again. A slow one needs a longer `model.timeout`, and "
            "`model.structured: false` sends shorter calls."
        )
    return reply


def _by_distinct_name(wordings: Iterable[Wording]) -> dict[str, Wording]:
    """Return each distinct wording under the name by which the reply is to call it."""
    named: dict[str, Wording] = {}
    for number, wording in enumerate(dict.fromkeys(wordings), 1):
        name = _OVERALL if wording.is_overall else wording.name
        while not name or fold(name) in map(fold, named):
            name = f"{name} {number}".strip()
        named[name] = wording
    return named


def _described(name: str, wording: Wording) -> dict[str, object]:
    """Return a dimension as the prompt shows it."""
    described: dict[str, object] = {
        "name": name,
        "definition": wording.definition,
        "favor": wording.favor,
        "against": wording.against,
    }
    examples = []
    for example in wording.examples:
        fields = example._asdict() | passage_fields(example.text)
        fields["text"] = fields["text"][:_LONGEST_EXAMPLE]
        examples.append({field: value for field, value in fields.items() if value})
    if examples:
        described["examples"] = examples
    return described
