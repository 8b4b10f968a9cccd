"""How many texts `label` has a model read, and the calls, time and money that this will take."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace

from discovery.errors import InputError, counted
from discovery.models.cost import CostEstimate, dollars
from discovery.models.endpoint import SMALL_MODEL, Endpoint
from discovery.names import fold
from discovery.reading.queries import Wording
from discovery.reading.reader import Reader

USUAL_SAMPLE = 2000
_CHATBOT_SAMPLE = 180  # six pastes
_FEWEST_READ = 20
_TEXTS_ESTIMATED = 2000

# On two cores, for texts of 40 tokens: see docs/benchmarks.md.
_SECONDS_A_CALL = {"large": 0.2, "small": 0.1}
_EMBEDDED_A_SECOND = 150
_USUAL_LENGTH = 170
_LONG = 20  # minutes
# A common speed of a hosted model, and the share of its limit that a reply usually takes.
_SECONDS_TO_ANSWER = 1.0
_TOKENS_A_SECOND = 60
_SHARE_OF_LIMIT = 0.25


def sample_size(given: int | str | None, endpoint: Endpoint) -> int:
    """Return how many texts `endpoint` is to read, from the value `given` to `--sample`."""
    if given is None:
        return _CHATBOT_SAMPLE if endpoint.kind == "chatbot" else USUAL_SAMPLE
    typed = fold(str(given)).replace(",", "")
    if typed == "all":
        return sys.maxsize // 4
    if not typed.isdecimal() or int(typed) < _FEWEST_READ:
        raise InputError(f"--sample: is {given}. Give {_FEWEST_READ} texts or more, or `all`.")
    return int(typed)


def estimate_calls(
    reader: Reader, texts: Sequence[str], wordings: Sequence[Wording]
) -> CostEstimate:
    """Return what reading `texts` on `wordings` would send. Of very many, a part is scaled up."""
    part = texts[:: math.ceil(len(texts) / _TEXTS_ESTIMATED)]
    estimate = reader.chat.estimate(reader.requests(part, wordings))
    factor = len(texts) / len(part)
    counts = ("calls", "stored", "input_tokens", "max_output_tokens")
    scaled = {name: round(getattr(estimate, name) * factor) for name in counts}
    cost = None if estimate.cost is None else estimate.cost * factor
    return replace(estimate, **scaled, cost=cost)


def time_and_cost(
    endpoint: Endpoint, calls: CostEstimate, embedded: int, texts: Sequence[str]
) -> str:
    """Return a sentence on how long the labelling takes, and on what it costs.

    Args:
        endpoint: The model that reads.
        calls: What it is sent.
        embedded: How many texts the light classifier labels afterwards.
        texts: Texts that show how long a text of the corpus is.
    """
    if endpoint.kind == "chatbot":
        return f"That is {counted(calls.calls, 'paste')} into the chatbot, and costs nothing."
    minutes = round(_seconds(endpoint, calls, embedded, texts) / 60)
    if not minutes:
        time = "under a minute"
    elif minutes < 120:
        time = f"about {counted(minutes, 'minute')}"
    else:
        time = f"about {minutes / 60:,.0f} hours"
    hint = " A smaller --sample is quicker. Ctrl-C loses nothing." if minutes >= _LONG else ""
    if endpoint.is_in_process:
        return f"That takes {time} on two cores, and costs nothing.{hint}"
    if calls.cost is None:
        return f"That takes {time} at a common server's speed, and its price is unknown.{hint}"
    price = dollars(calls.cost)
    return f"That takes {time} at a common server's speed, and costs up to about {price}.{hint}"


def _seconds(endpoint: Endpoint, calls: CostEstimate, embedded: int, texts: Sequence[str]) -> float:
    length = sum(map(len, texts)) / len(texts) / _USUAL_LENGTH
    embedding = embedded * length / _EMBEDDED_A_SECOND
    if endpoint.is_remote:
        writing = _SHARE_OF_LIMIT * calls.max_output_tokens / _TOKENS_A_SECOND
        waiting = calls.calls * _SECONDS_TO_ANSWER + writing
        return embedding + waiting / endpoint.settings.concurrency
    if endpoint.kind == "entailment" or endpoint.model == SMALL_MODEL:
        return embedding + calls.calls * _SECONDS_A_CALL["small"] * length
    # It reads a text once for all the questions, so length matters less.
    return embedding + calls.calls * _SECONDS_A_CALL["large"] * (3 + length) / 4
