"""The reader that `run`, the review page, `annotate` and `label` all ask.

Each reading is stored by model, text and wording. So a text keeps its answer on a dimension,
whichever command asks, and whatever other texts and dimensions are asked beside it.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from discovery.config import MaskSettings
from discovery.corpus.texts import Passage, canonical, text_and_context
from discovery.files.stored import fingerprint
from discovery.files.text import text_hash
from discovery.models.cached import CachedChat
from discovery.models.masking import mask
from discovery.models.protocols import Message, Reply, Request, Stop
from discovery.progress import log, track
from discovery.reading.batched import BatchedStrategy, TrialStrategy
from discovery.reading.local import local_strategies
from discovery.reading.passages import masked_passage
from discovery.reading.queries import Query, Reading, ReadingStrategy, ReadingTask, Wording
from discovery.reading.single import OneWordStrategy
from discovery.scale import NOT_ADDRESSED

FIRST_TEXTS = 60
"""The texts that are read by themselves first, so that a caller can stop if most of them fail."""
_TEXTS_AT_ONCE = 480


class Reader:
    """Reads texts against wordings with one model.

    Args:
        task: The study's target, answers and prompts.
        chat: The model, behind the study's cache.
        masking: What to replace in texts and examples before the model sees them.
    """

    def __init__(
        self, task: ReadingTask, chat: CachedChat, masking: MaskSettings | None = None
    ) -> None:
        reference_texts = [mask(text, masking) for text in task.reference_texts]
        self.task = replace(task, reference_texts=reference_texts)
        self.chat = chat
        self._masking = masking
        self._overall, self._dimensions = _choose_strategies(self.task, chat)
        self._wording_keys: dict[Wording, str] = {}

    @property
    def digest(self) -> str:
        """A hash of the model, and of how it is asked."""
        strategies = self._overall.digest, self._dimensions.digest
        return fingerprint(strategies, self.chat.endpoint.identity, self._masking)

    def read(
        self, texts: Sequence[Passage], wordings: Sequence[Wording], *, retry_failed: bool = False
    ) -> dict[Query, Reading]:
        """Return the reading of each text on each wording, and show the progress.

        Args:
            texts: The texts as the study has them, each with its context.
            wordings: Dimensions, the overall label, or both.
            retry_failed: Whether to ask again where the model failed before.
        """
        total = len(set(texts)) * len(set(wordings))
        readings = self.stream(texts, wordings, retry_failed=retry_failed)
        return dict(track(readings, "Reading the texts against the dimensions", total))

    def stream(
        self, texts: Sequence[Passage], wordings: Sequence[Wording], *, retry_failed: bool = False
    ) -> Iterator[tuple[Query, Reading]]:
        """Yield what `read` returns, each reading as soon as it is known."""
        if retry_failed:
            self.retry_trial()
        for part in _in_parts(texts):
            queries = _queries(part, wordings)
            yield from self._read_part(queries, afresh=False, hold_failures=retry_failed)
            if retry_failed:
                yield from self._read_part(self._failed(queries), afresh=True)

    def retry_trial(self) -> None:
        """Give a model that failed the trial for reading in batches another chance."""
        for strategy in (self._overall, self._dimensions):
            if isinstance(strategy, TrialStrategy):
                strategy.retry_trial()

    def stored(self, texts: Sequence[Passage], wordings: Sequence[Wording]) -> dict[Query, Reading]:
        """Return those readings of `texts` on `wordings` that need no call."""
        return self._stored(_queries(texts, wordings))

    def requests(self, texts: Sequence[Passage], wordings: Sequence[Wording]) -> list[Request]:
        """Return the calls that `read` makes whatever the replies. Nothing is sent."""
        requests = []
        for part in _in_parts(texts):
            queries = _queries(part, wordings)
            stored = self._stored(queries)
            for strategy, unread in self._by_strategy(q for q in queries if q not in stored):
                requests += strategy.requests(list(dict.fromkeys(map(self._masked, unread))))
        return requests

    def first_prompt(
        self, texts: Sequence[Passage], wordings: Sequence[Wording]
    ) -> tuple[Message, ...]:
        """Return the first prompt for `texts` and `wordings`, for a dry run to show."""
        strategy, queries = next(self._by_strategy(_queries(texts[:FIRST_TEXTS], wordings)))
        return strategy.requests([self._masked(query) for query in queries])[0].messages

    def follow_on_prompt(self, texts: Sequence[Passage]) -> tuple[Message, ...] | None:
        """Return a prompt that reads `texts` on dimensions drafted earlier in the same reply.

        It is None where the texts do not fit in one call. `keep_follow_on` takes the reply.
        """
        if not isinstance(self._dimensions, BatchedStrategy):
            return None
        return self._dimensions.follow_on_prompt([masked_passage(t, self._masking) for t in texts])

    def keep_follow_on(
        self, reply: Reply, texts: Sequence[Passage], wordings: Sequence[Wording]
    ) -> None:
        """Store the readings that are beyond doubt in the `reply` to a `follow_on_prompt`."""
        assert isinstance(self._dimensions, BatchedStrategy)
        queries = _queries(texts, wordings)
        readings = self._dimensions.readings_in(reply, [self._masked(q) for q in queries])
        stored = self._stored(queries)
        new = (q for q in queries if q not in stored and self._masked(q) in readings)
        self._store({query: readings[self._masked(query)] for query in new})

    def _read_part(
        self, queries: Sequence[Query], *, afresh: bool, hold_failures: bool = False
    ) -> Iterator[tuple[Query, Reading]]:
        readings = {} if afresh else self._stored(queries)
        if afresh:
            self.chat.cache.forget_readings([self._key(query) for query in queries])
        unread = [query for query in queries if query not in readings]
        arriving = self._ask(unread, afresh=afresh)
        for source in (readings.items(), arriving):
            yield from (pair for pair in source if not (hold_failures and pair[1].failure))

    def _ask(self, queries: Sequence[Query], *, afresh: bool) -> Iterator[tuple[Query, Reading]]:
        chat = self.chat.afresh() if afresh else self.chat
        for strategy, group in self._by_strategy(queries):
            askers: dict[Query, list[Query]] = {}  # two texts can be the same once they are masked
            for query in group:
                askers.setdefault(self._masked(query), []).append(query)
            readings = {}
            for masked, reading in strategy.read(list(askers), chat):
                for query in askers[masked]:
                    readings[query] = reading
                    yield query, reading
            # Only now, so that a command that is cut short makes the same calls again, and finds
            # their replies in the cache.
            self._store(readings)

    def _failed(self, queries: Sequence[Query]) -> list[Query]:
        stored = self._stored(queries)
        return [query for query in queries if query not in stored or stored[query].failure]

    def _stored(self, queries: Sequence[Query]) -> dict[Query, Reading]:
        rows = self.chat.cache.readings([self._key(query) for query in queries])
        readings = {}
        for query in queries:
            if row := rows.get(self._key(query)):
                readings[query] = Reading(*json.loads(row))
        return readings | self._paid_for_singly([q for q in queries if q not in readings])

    def _store(self, readings: dict[Query, Reading]) -> None:
        """Store all but a server's errors, which the next command asks again."""
        self.chat.cache.put_readings(
            (self._key(query), json.dumps(reading))
            for query, reading in readings.items()
            if not (reading.failure or "").startswith(Stop.ERROR)
        )

    def _paid_for_singly(self, queries: Sequence[Query]) -> dict[Query, Reading]:
        """Return the answers that a large model has given one call at a time.

        Releases before 1.1 asked in that way, and a study does not pay for its answers twice.
        """
        if not self._has_single_replies:
            return {}
        single, readings = OneWordStrategy(self.task), {}
        for query in queries:
            [request] = single.requests_for(masked := self._masked(query))
            reply = self.chat.stored_reply(request)
            if reply and not reply.fault and (reading := single.reading_of(masked, [reply])).answer:
                readings[query] = reading
        return readings

    @cached_property
    def _has_single_replies(self) -> bool:
        is_batched = any(isinstance(s, BatchedStrategy) for s in (self._overall, self._dimensions))
        return is_batched and self.chat.endpoint.name in self.chat.cache.usage()

    def _strategy(self, wording: Wording) -> ReadingStrategy:
        return self._overall if wording.is_overall else self._dimensions

    def _by_strategy(
        self, queries: Iterable[Query]
    ) -> Iterator[tuple[ReadingStrategy, list[Query]]]:
        """Yield the dimensions' queries, and apart from them the label's, with their strategy."""
        queries = list(queries)
        for is_overall in (False, True):
            if group := [query for query in queries if query.wording.is_overall == is_overall]:
                yield self._strategy(group[0].wording), group

    def _masked(self, query: Query) -> Query:
        if self._masking is None:
            return query
        examples = tuple(
            example._replace(text=masked_passage(example.text, self._masking))
            for example in query.wording.examples
        )
        passage = masked_passage(query.text, self._masking)
        return Query(passage, replace(query.wording, examples=examples))

    def _key(self, query: Query) -> str:
        """Return the key under which the reading of `query` is stored."""
        if query.wording not in self._wording_keys:
            self._wording_keys[query.wording] = self._wording_key(query.wording)
        text = _canonical(masked_passage(query.text, self._masking))
        return text_hash(self._wording_keys[query.wording] + text)

    def _wording_key(self, wording: Wording) -> str:
        """Return a hash of what a wording means. Its name is no part of that."""
        strategy = self._strategy(wording)
        words = [canonical(part) for part in (wording.definition, wording.favor, wording.against)]
        answers = {name: canonical(text) for name, text in self.task.answers(wording).items()}
        corrections = self._corrections(wording) if strategy.uses_examples else []
        model = self.chat.endpoint.identity, strategy.digest
        return fingerprint(model, canonical(self.task.target), words, answers, corrections)

    def _corrections(self, wording: Wording) -> list[tuple[str, str | None]]:
        """Return the examples that tell the model something new, each with its answer.

        An example that it has already read in that way changes nothing. So choosing examples from
        a candidate's own texts has no text read again.
        """
        if not wording.examples:
            return []
        bare = replace(wording, examples=())
        stored = self._stored([Query(example.text, bare) for example in wording.examples])
        corrections = []
        for text, answer, _ in wording.examples:
            own_answer = stored.get(Query(text, bare), Reading(None)).answer
            is_addressed = own_answer not in (None, NOT_ADDRESSED)
            if not (own_answer == answer if answer else is_addressed):
                corrections.append((_canonical(text), answer))
        return corrections


def _choose_strategies(
    task: ReadingTask, chat: CachedChat
) -> tuple[ReadingStrategy, ReadingStrategy]:
    """Return the strategies for the overall label and for the dimensions."""
    endpoint, own = chat.endpoint, task.own_prompts
    structured = endpoint.settings.structured
    if endpoint.is_in_process:
        return local_strategies(task, endpoint)
    if endpoint.kind == "chatbot":
        if own.keys() & {"annotate_label", "annotate_dimension"}:
            log.warning(
                "The config's `annotate_label` and `annotate_dimension` ask about one text, so a "
                "chatbot does not get them. Replace `read_label` and `read_dimensions` instead."
            )
        return BatchedStrategy(task, chat), BatchedStrategy(task, chat)
    single = OneWordStrategy(task)
    if structured is False:
        return single, single
    batched = BatchedStrategy(task, chat) if structured else TrialStrategy(task, chat)
    # A config's own prompt for one text is there to be used.
    overall = single if "annotate_label" in own and "read_label" not in own else batched
    dimensions = single if "annotate_dimension" in own and "read_dimensions" not in own else batched
    return overall, dimensions


def _canonical(passage: Passage) -> str:
    return "\0".join(canonical(part) for part in text_and_context(passage) if part)


def _in_parts(texts: Sequence[Passage]) -> Iterator[list[Passage]]:
    distinct = list(dict.fromkeys(texts))
    for start, end in pairwise([0, *range(FIRST_TEXTS, len(distinct), _TEXTS_AT_ONCE), None]):
        yield distinct[start:end]


def _queries(texts: Sequence[Passage], wordings: Sequence[Wording]) -> list[Query]:
    return [Query(text, wording) for text in texts for wording in dict.fromkeys(wordings)]
