"""A model answers a codebook's questions.

Each question has calls of its own. So no answer can lean on another, and after a revision only the
questions that changed are asked again.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from scipy.special import softmax

from discovery.candidates.claims import claim_request
from discovery.codebook.model import Codebook, Dimension
from discovery.errors import InputError, listing
from discovery.files.text import text_hash
from discovery.models.choices import log_odds
from discovery.models.endpoint import PAIR, Endpoint
from discovery.models.json_replies import prompt_json
from discovery.models.prompts import Prompt, load_prompt
from discovery.models.protocols import Chat, Reply, Request, entailment_request
from discovery.progress import log, track
from discovery.scale import LABEL, NOT_ADDRESSED, Poles, spelled

# A pole that is less probable than this is not stated. Entailment models give little probability to
# what is only implied, as stance mostly is. docs/models.md tells how the value was chosen.
STATED = 0.05
# The log odds of Yes above which a text claims a pole. They are below 0 because the model tends to
# say No to a claim that is made in other words. docs/benchmarks.md tells how they were chosen.
CLAIMED = -1.0

_ANSWER_TOKENS = 24
_DECORATION = " \t.!*_`'\"“”"


class Query(NamedTuple):
    text: str
    question: str


class Judgment(NamedTuple):
    """A category or `N/A`; or else, why there is none."""

    response: str | None
    fault: str | None = None
    chances: Mapping[str, float] | None = None
    """How probable the responses are, where the model tells more than its choice."""


class Annotator(Protocol):
    def requests(self, query: Query) -> list[Request]: ...

    def judgment(self, query: Query, replies: Sequence[Reply]) -> Judgment:
        """What the replies to `requests(query)`, none of them a fault, come to."""
        ...

    @property
    def digest(self) -> str:
        """A hash of the way that it asks."""
        ...


def annotator_for(endpoint: Endpoint, codebook: Codebook, prompts: Mapping[str, Path]) -> Annotator:
    if codebook.scale.has_degrees and (endpoint.kind == "entailment" or endpoint.model == PAIR):
        log.warning(
            "This annotator tells sides, not strength, and gives each side's mildest step. For "
            "all the steps, name a chat model with --model."
        )
    if endpoint.kind == "entailment":
        return _entailment(codebook)
    overall = _entailment(codebook) if endpoint.model == PAIR else ChatAnnotator(codebook, prompts)
    # A config's own prompt for dimensions is there to be used, and claims have no strength.
    needs_chat = "annotate_dimension" in prompts or codebook.scale.has_degrees
    wants_claims = endpoint.model == PAIR or not needs_chat
    if endpoint.reads_claims and wants_claims and (poles := codebook.scale.mildest):
        return ClaimAnnotator(codebook, poles, load_prompt("claim", prompts), overall)
    return overall


def _entailment(codebook: Codebook) -> Annotator:
    if (poles := codebook.scale.mildest) is None:
        raise InputError(
            f"This annotator must know which of {listing(codebook.categories)} speak for and "
            "against the target. Add `poles: {favor: ..., against: ...}` to the config and "
            "finalize again, or name a chat model with --model."
        )
    return EntailmentAnnotator(codebook, poles)


def ask(annotator: Annotator, queries: Sequence[Query], chat: Chat) -> dict[Query, Judgment]:
    judged = dict(track(judge(annotator, queries, chat), "Answering questions", len(queries)))
    return {query: judged[query] for query in queries}


def judge(
    annotator: Annotator, queries: Sequence[Query], chat: Chat
) -> Iterator[tuple[Query, Judgment]]:
    """Each query's judgment, as soon as its replies are in."""
    # Text by text, so that a local model reads each once for all its questions.
    requests = {query: annotator.requests(query) for query in sorted(queries)}
    asked = [(query, number) for query, own in requests.items() for number in range(len(own))]
    arrived: dict[Query, dict[int, Reply]] = {query: {} for query in requests}
    for index, reply in chat.complete([requests[query][number] for query, number in asked]):
        query, number = asked[index]
        arrived[query][number] = reply
        if len(arrived[query]) == len(requests[query]):
            replies = [reply for _, reply in sorted(arrived.pop(query).items())]
            fault = next((reply.fault for reply in replies if reply.fault), None)
            yield query, Judgment(None, fault) if fault else annotator.judgment(query, replies)


def _likeliest(weights: Mapping[str, float]) -> Judgment:
    """Of equal weights, the first wins."""
    total = sum(weights.values()) or 1
    chances = {response: float(weight / total) for response, weight in weights.items()}
    return Judgment(max(weights, key=weights.__getitem__), chances=chances)


@dataclass(frozen=True)
class ClaimAnnotator:
    """On a dimension, the text gets the pole that it more surely claims, if it claims either."""

    codebook: Codebook
    poles: Poles
    prompt: Prompt
    overall: Annotator
    """Answers the label, which a text seldom claims in so many words."""

    @property
    def digest(self) -> str:
        return text_hash(f"{self.prompt.digest} {CLAIMED} {self.overall.digest}")

    def requests(self, query: Query) -> list[Request]:
        if query.question == LABEL:
            return self.overall.requests(query)
        question, target = self.codebook.questions[query.question], self.codebook.target
        poles = question.favor, question.against
        return [claim_request(self.prompt, target, query.text, pole) for pole in poles]

    def judgment(self, query: Query, replies: Sequence[Reply]) -> Judgment:
        if query.question == LABEL:
            return self.overall.judgment(query, replies)
        favor, against = map(log_odds, self.requests(query), replies)
        if favor is None or against is None:
            return Judgment(None, "unreadable: the reply was neither Yes nor No")
        responses = NOT_ADDRESSED, self.poles.against, self.poles.favor
        return _likeliest(dict(zip(responses, softmax([CLAIMED, against, favor]), strict=True)))


@dataclass(frozen=True)
class EntailmentAnnotator:
    """The two poles are hypotheses, and the text gets the one that it entails more."""

    codebook: Codebook
    poles: Poles

    @property
    def digest(self) -> str:
        return text_hash(f"entailment {STATED}")

    def requests(self, query: Query) -> list[Request]:
        question = self.codebook.questions[query.question]
        return [entailment_request(query.text, pole) for pole in (question.favor, question.against)]

    def judgment(self, query: Query, replies: Sequence[Reply]) -> Judgment:
        favor, against = (float(reply.text) for reply in replies)
        neither = self.codebook.scale.neutral if query.question == LABEL else NOT_ADDRESSED
        poles = {self.poles.against: against, self.poles.favor: favor}
        return _likeliest(poles | ({neither: STATED} if neither else {}))


class ChatAnnotator:
    """One call for each question, answered in a word, which models of any size can do."""

    def __init__(self, codebook: Codebook, prompts: Mapping[str, Path]) -> None:
        self._codebook = codebook
        self._label = load_prompt("annotate_label", prompts)
        self._dimension = load_prompt("annotate_dimension", prompts)

    @property
    def digest(self) -> str:
        return text_hash(self._label.digest + self._dimension.digest)

    def requests(self, query: Query) -> list[Request]:
        question = self._codebook.questions[query.question]
        answers = self._meanings(query.question)
        values = {
            "target": self._codebook.target,
            "text": prompt_json(query.text),
            "answers": answers,
        }
        values.update(favor=question.favor, against=question.against)
        if isinstance(question, Dimension):
            values.update(name=question.name, definition=question.definition)
        prompt = self._label if query.question == LABEL else self._dimension
        return [Request(prompt.messages(**values), _ANSWER_TOKENS, stop=("\n",))]

    def judgment(self, query: Query, replies: Sequence[Reply]) -> Judgment:
        """Only an answer by itself counts: "not against" and "favor or against" are none."""
        said = replies[0].text.strip()
        bare = re.sub(r"(?i)^\W*answer\W*:|^[-•]\s", "", said).strip(_DECORATION)
        options = self._codebook.options(query.question)
        for typed in (said, bare):
            if answer := spelled(typed, options, initials=False):
                return Judgment(answer)
        return Judgment(None, f"unreadable: {said[:80]!r} is not one of the answers")

    def _meanings(self, question: str) -> dict[str, str]:
        book = self._codebook
        meanings, neutral = book.meanings(question), book.scale.neutral
        if question == LABEL and neutral and neutral not in book.label.answers:
            # People learn that from the guidelines, which a model does not get.
            meanings[neutral] = meanings[neutral].removesuffix(".") + ", or the text is off topic."
        return {answer: meanings.get(answer, "") for answer in book.options(question)}
