"""Reading with models in this process, which give probabilities instead of quotations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from discovery.errors import InputError, listing
from discovery.files.text import text_hash
from discovery.models.choices import choice_request, log_odds
from discovery.models.endpoint import PAIR, SMALL_MODEL, Endpoint
from discovery.models.prompts import Prompt
from discovery.models.protocols import Reply, Request, entailment_request
from discovery.progress import log
from discovery.reading.queries import Query, Reading, ReadingStrategy, ReadingTask
from discovery.reading.single import OneWordStrategy, SingleStrategy
from discovery.reading.words import readable
from discovery.scale import NOT_ADDRESSED, Poles

# A pole that is less probable than this is not stated. Entailment models give little probability to
# what is only implied, as stance mostly is.
STATED = 0.05
# The log odds of Yes above which a text claims a pole. They are below 0 because the model tends to
# say No to a claim that is made in other words.
CLAIMED = -1.0


def local_strategies(
    task: ReadingTask, endpoint: Endpoint
) -> tuple[ReadingStrategy, ReadingStrategy]:
    """Return the strategies with which `endpoint` reads the overall label, and the dimensions."""
    has_entailment = endpoint.kind == "entailment" or endpoint.model == PAIR
    if task.scale.has_degrees and has_entailment:
        log.warning(
            "This annotator tells sides, not strength, and gives each side's mildest step. For "
            "all the steps, name a chat model with --model."
        )
    if endpoint.model == SMALL_MODEL:
        log.warning("%s is too small to judge stance. Prefer the default annotator.", SMALL_MODEL)
    overall = EntailmentStrategy(task, _poles(task)) if has_entailment else OneWordStrategy(task)
    # A config's own prompt for dimensions is there to be used, and claims have no strength.
    needs_chat = "annotate_dimension" in task.own_prompts or task.scale.has_degrees
    wants_claims = endpoint.model == PAIR or not needs_chat
    if endpoint.reads_claims and wants_claims and (poles := task.scale.mildest):
        return overall, ClaimStrategy(task.target, poles, task.prompt("claim"))
    return overall, overall


def claim_request(
    prompt: Prompt, target: str, text: str, claim: str, *, overall: bool = False
) -> Request:
    """Return the call that asks whether `text` makes `claim`."""
    messages = prompt.messages(target=target, text=readable(text), claim=claim, overall=overall)
    return choice_request(messages, "Yes", "No")


@dataclass(frozen=True)
class ClaimStrategy(SingleStrategy):
    """A text gets the pole that it more surely claims, if it claims either."""

    target: str
    poles: Poles
    prompt: Prompt

    @property
    def digest(self) -> str:
        """A hash of its prompt and threshold."""
        return text_hash(f"{self.prompt.digest} {CLAIMED}")

    def requests_for(self, query: Query) -> list[Request]:
        """Return a call for each pole of `query`."""
        poles = query.wording.favor, query.wording.against
        return [claim_request(self.prompt, self.target, query.text, pole) for pole in poles]

    def reading_of(self, query: Query, replies: Sequence[Reply]) -> Reading:
        """Return the likeliest answer, from the log odds of each pole."""
        from scipy.special import softmax

        favor, against = map(log_odds, self.requests_for(query), replies)
        if favor is None or against is None:
            return Reading(None, "unreadable: the reply was neither Yes nor No")
        answers = NOT_ADDRESSED, self.poles.against, self.poles.favor
        return _likeliest(dict(zip(answers, softmax([CLAIMED, against, favor]), strict=True)))


@dataclass(frozen=True)
class EntailmentStrategy(SingleStrategy):
    """The two poles are hypotheses, and a text gets the one that it entails more."""

    task: ReadingTask
    poles: Poles

    @property
    def digest(self) -> str:
        """A hash of its threshold."""
        return text_hash(f"entailment {STATED}")

    def requests_for(self, query: Query) -> list[Request]:
        """Return a call for each pole of `query`."""
        poles = query.wording.favor, query.wording.against
        return [entailment_request(query.text, pole) for pole in poles]

    def reading_of(self, query: Query, replies: Sequence[Reply]) -> Reading:
        """Return the likeliest answer, from the probability of each pole."""
        favor, against = (float(reply.text) for reply in replies)
        weights = {self.poles.against: against, self.poles.favor: favor}
        if neither := self.task.scale.neutral if query.wording.is_overall else NOT_ADDRESSED:
            weights[neither] = STATED
        return _likeliest(weights)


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
