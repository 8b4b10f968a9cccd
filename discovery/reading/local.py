"""Reading with models in this process, which give probabilities instead of quotations.

Asking a small model about every text and every pole is slow, and it misses what a text only
implies. So embeddings choose the texts to ask about, and both have a vote.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from discovery.corpus.texts import Passage, text_and_context
from discovery.errors import InputError, listing
from discovery.files.stored import fingerprint
from discovery.files.text import text_hash
from discovery.models.choices import choice_request, log_odds
from discovery.models.endpoint import Endpoint
from discovery.models.prompts import Prompt
from discovery.models.protocols import Chat, Reply, Request, entailment_request
from discovery.progress import log
from discovery.reading.nearness import NEAR, Meanings, Nearness
from discovery.reading.passages import add_context, as_premise, shown_context
from discovery.reading.queries import (
    Query,
    Reading,
    ReadingStrategy,
    ReadingTask,
    Wording,
    label_poles,
)
from discovery.reading.single import OneWordStrategy, SingleStrategy
from discovery.reading.words import readable
from discovery.scale import NOT_ADDRESSED, Poles

# An overall stance that is less probable than this is not stated. Entailment models give little
# probability to what is only implied, as stance mostly is.
STATED = 0.05
# So many of the sample's first texts set the scale. Texts past them change no reading.
_REFERENCE_TEXTS = 120
# A text's log odds of addressing a dimension rise by this much with each unit of nearness.
_NEARNESS_WEIGHT = 8.0
# A model's log odds on a pole count for the text from here on. They are below 0 because small
# models deny a claim that is made in other words.
_EVEN_ODDS = -5.0
# The model is asked about a text from this nearness on, and can then still outvote the embeddings.
_WORTH_ASKING = 0.3
_SMALLEST_PROBABILITY = 1e-6

T = TypeVar("T")


def local_strategies(
    task: ReadingTask, endpoint: Endpoint
) -> tuple[ReadingStrategy, ReadingStrategy]:
    """Return the strategies with which `endpoint` reads the overall label, and the dimensions."""
    if task.scale.has_degrees and endpoint.judges_entailment:
        log.warning(
            "This annotator tells sides, not strength, and gives each side's mildest step. For "
            "all the steps, name a chat model with --model."
        )
    if endpoint.is_tiny:
        log.warning(
            "%s is too small to judge stance. Prefer the default annotator.", endpoint.model
        )
    if endpoint.judges_entailment:
        poles = _poles(task)
        judge = (
            ClaimJudge(task.target, task.prompt("claim")) if endpoint.is_pair else EntailmentJudge()
        )
        return OverallEntailment(task, poles), NearTextsStrategy(task, poles, judge)
    one_word = OneWordStrategy(task)
    # A config's own prompt for dimensions is there to be used, and claims have no strength.
    needs_chat = "annotate_dimension" in task.own_prompts or task.scale.has_degrees
    if endpoint.reads_claims and not needs_chat and task.scale.mildest:
        judge = ClaimJudge(task.target, task.prompt("claim"))
        return one_word, NearTextsStrategy(task, task.scale.mildest, judge)
    return one_word, one_word


class Judge(Protocol):
    """A model's way to tell whether a text holds a position."""

    @property
    def digest(self) -> str:
        """What tells this judge's way of asking from any other."""
        ...

    def requests(self, text: Passage, position: str) -> list[Request]:
        """Return the calls that ask whether `text` holds `position`."""
        ...

    def log_odds(self, requests: Sequence[Request], replies: Sequence[Reply]) -> float | None:
        """Return the log odds that `replies` give to `requests`, or None if they are unreadable."""
        ...


@dataclass(frozen=True)
class ClaimJudge:
    """Asks a chat model whether the author argues a pole, and reads its odds of Yes."""

    target: str
    prompt: Prompt

    @property
    def digest(self) -> str:
        """A hash of its prompt."""
        return self.prompt.digest

    def requests(self, text: Passage, position: str) -> list[Request]:
        """Return the call that asks whether `text` holds `position`."""
        words, _ = text_and_context(text)
        values = {"target": self.target, "text": readable(words), "claim": position}
        messages = add_context(self.prompt.messages(**values, overall=False), text)
        return [choice_request(messages, "Yes", "No")]

    def log_odds(self, requests: Sequence[Request], replies: Sequence[Reply]) -> float | None:
        """Return the log odds of Yes in the one of `replies`, to the one of `requests`."""
        return log_odds(requests[0], replies[0])


@dataclass(frozen=True)
class EntailmentJudge:
    """Asks an entailment model how probable a pole is, given the text."""

    @property
    def digest(self) -> str:
        """Its name, since it has no prompt."""
        return "entailment"

    def requests(self, text: Passage, position: str) -> list[Request]:
        """Return the calls that ask whether `text` entails `position`."""
        return _entailment_requests(text, position)

    def log_odds(self, requests: Sequence[Request], replies: Sequence[Reply]) -> float:
        """Return the probability in `replies` as log odds."""
        probability = min(max(_entailed(replies), _SMALLEST_PROBABILITY), 1 - _SMALLEST_PROBABILITY)
        return math.log(probability / (1 - probability))


class NearTextsStrategy(SingleStrategy):
    """Asks about both poles of a dimension, for those texts that are near to its wording.

    A text whose context is near is asked about too, since "Awful" may answer "How was the food?".
    Only the text's own nearness has a vote, so a shared context gives no text its answer.

    Args:
        task: The study's target, sample and embedding model.
        poles: The answers that stand for the two poles.
        judge: How the model is asked.
    """

    def __init__(self, task: ReadingTask, poles: Poles, judge: Judge) -> None:
        assert task.embedder is not None
        self._target, self._embedder = task.target, task.embedder
        self._reference = task.reference_texts[:_REFERENCE_TEXTS]
        self._poles, self._judge = poles, judge
        self._scale: Nearness | None = None
        self._nearness: dict[Query, float] = {}

    @property
    def digest(self) -> str:
        """A hash of the judge, and of all that nearness depends on."""
        nearness = self._embedder.name, self._reference, NEAR, _WORTH_ASKING
        return fingerprint(self._judge.digest, nearness, _NEARNESS_WEIGHT, _EVEN_ODDS)

    def read(self, queries: Sequence[Query], chat: Chat) -> Iterator[tuple[Query, Reading]]:
        """Yield each of `queries` with its reading. `chat` is asked only about the near ones."""
        self._nearness = self._measure({q: text_and_context(q.text)[0] for q in queries})
        of_context = self._measure({q: c for q in queries if (c := shown_context(q.text))})
        near = []
        for query in queries:
            is_template = query.wording.has_template_poles(self._target)
            is_near = self._nearness[query] > (NEAR if is_template else _WORTH_ASKING)
            if is_near or (not is_template and of_context.get(query, 0) > NEAR):
                near.append(query)
            else:
                yield query, Reading(NOT_ADDRESSED, probabilities={NOT_ADDRESSED: 1.0})
        yield from super().read(near, chat)

    def requests_for(self, query: Query) -> list[Request]:
        """Return the calls for each pole of `query`. Template poles mean the overall stance."""
        is_template = query.wording.has_template_poles(self._target)
        poles = label_poles(self._target) if is_template else query.wording
        ask = self._judge.requests
        return ask(query.text, poles.favor) + ask(query.text, poles.against)

    def reading_of(self, query: Query, replies: Sequence[Reply]) -> Reading:
        """Return the likeliest answer, from the text's nearness and the odds of each pole."""
        from scipy.special import softmax

        favor, against = map(
            self._judge.log_odds, _by_pole(self.requests_for(query)), _by_pole(replies)
        )
        if favor is None or against is None:
            return Reading(None, "unreadable: the reply was neither Yes nor No")
        best = max(favor, against)
        addressed = _NEARNESS_WEIGHT * (self._nearness[query] - NEAR)
        if not query.wording.has_template_poles(self._target):
            addressed += best - _EVEN_ODDS
        weights = softmax([0, addressed + against - best, addressed + favor - best])
        answers = NOT_ADDRESSED, self._poles.against, self._poles.favor
        return _likeliest(dict(zip(answers, weights, strict=True)))

    def _measure(self, texts: Mapping[Query, str]) -> dict[Query, float]:
        """Return how near each of `texts` is to its query's wording."""
        queries: dict[Wording, list[Query]] = {}
        for query in texts:
            queries.setdefault(query.wording, []).append(query)
        if self._scale is None:
            # A study with no sample has only the texts that it is asked about.
            reference = self._reference or list(dict.fromkeys(texts.values()))
            self._scale = Nearness(Meanings(self._target, self._embedder.load()), reference)
        nearness: dict[Query, float] = {}
        for wording, own in queries.items():
            scores = self._scale.of([texts[query] for query in own], wording)
            nearness.update(zip(own, scores.tolist(), strict=True))
        return nearness


@dataclass(frozen=True)
class OverallEntailment(SingleStrategy):
    """The label's two poles are hypotheses, and a text gets the one that it entails more."""

    task: ReadingTask
    poles: Poles

    @property
    def digest(self) -> str:
        """A hash of its threshold."""
        return text_hash(f"entailment {STATED}")

    def requests_for(self, query: Query) -> list[Request]:
        """Return the calls for each pole of `query`."""
        poles = query.wording.favor, query.wording.against
        return [call for pole in poles for call in _entailment_requests(query.text, pole)]

    def reading_of(self, query: Query, replies: Sequence[Reply]) -> Reading:
        """Return the likeliest answer, from the probability of each pole."""
        favor, against = map(_entailed, _by_pole(replies))
        weights = {self.poles.against: against, self.poles.favor: favor}
        if neutral := self.task.scale.neutral:
            weights[neutral] = STATED
        return _likeliest(weights)


def _by_pole(calls: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
    return calls[: len(calls) // 2], calls[len(calls) // 2 :]


def _entailment_requests(passage: Passage, position: str) -> list[Request]:
    """Return the call on `passage` and, if it has a context, those on each of its two parts."""
    text, context = text_and_context(passage)
    parts = [shown_context(passage), text] if context else []
    return [entailment_request(premise, position) for premise in (as_premise(passage), *parts)]


def _entailed(replies: Sequence[Reply]) -> float:
    """Return the probability that a text holds a position, from its `_entailment_requests`.

    The model cannot tell who says what. So as far as the context alone entails the position, the
    text is judged without it.
    """
    whole, *parts = (float(reply.text) for reply in replies)
    context, text = parts or (0, 0)
    return max(whole - context, 0) + context * text


def _poles(task: ReadingTask) -> Poles:
    if (poles := task.scale.mildest) is None:
        raise InputError(
            f"This annotator must know which of {listing(task.scale.categories)} speak for and "
            "against the target. Add `poles: {favor: ..., against: ...}` to the config and "
            "finalize again, or name a chat model with --model."
        )
    return poles


def _likeliest(weights: Mapping[str, float]) -> Reading:
    """Return the answer with the greatest weight. Of equal weights, the first wins."""
    total = sum(weights.values()) or 1
    probabilities = {answer: float(weight / total) for answer, weight in weights.items()}
    return Reading(max(weights, key=weights.__getitem__), probabilities=probabilities)
