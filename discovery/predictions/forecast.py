"""How many texts `label` has a model read, and the calls, time and money that this will take."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from time import perf_counter

from discovery.corpus.texts import Passage, text_and_context
from discovery.errors import InputError, counted
from discovery.models.cost import CostEstimate, dollars
from discovery.models.endpoint import Endpoint
from discovery.names import fold
from discovery.predictions.embeddings import Embeddings
from discovery.predictions.workers import WorkerModels
from discovery.progress import log, working
from discovery.reading.queries import Query, Wording
from discovery.reading.reader import Reader

USUAL_SAMPLE = 2000
_CHATBOT_SAMPLE = 180  # six pastes
_FEWEST_READ = 20
_TEXTS_ESTIMATED = 2000

# The first texts are not timed, since the models load while they are read.
_READ_TO_LOAD = 4
_READ_TO_TIME = 8
_EMBEDDED_TO_TIME = 256
_FEWEST_EMBEDDED = 4000

_LONG_SECONDS = 20 * 60
_ADVICE = "A smaller --sample is quicker. Ctrl-C loses nothing."

# A common speed of a hosted model, and the share of its limit that a reply usually takes.
_SECONDS_TO_ANSWER = 1.0
_TOKENS_A_SECOND = 60
_SHARE_OF_LIMIT = 0.25


def is_no_sample(given: int | str | None) -> bool:
    """Return whether the value `given` to `--sample` says that no language model is to read."""
    return str(given).strip() == "0"


def sample_size(given: int | str | None, endpoint: Endpoint) -> int:
    """Return how many texts `endpoint` is to read, from the value `given` to `--sample`."""
    if given is None:
        return _CHATBOT_SAMPLE if endpoint.kind == "chatbot" else USUAL_SAMPLE
    typed = fold(str(given)).replace(",", "")
    if typed == "all":
        return sys.maxsize // 4
    if not typed.isdecimal() or int(typed) < _FEWEST_READ:
        raise InputError(
            f"--sample: is {given}. Give {_FEWEST_READ} texts or more, or `all`, or 0 for no "
            "language model."
        )
    return int(typed)


def estimate_calls(
    reader: Reader, texts: Sequence[Passage], wordings: Sequence[Wording]
) -> CostEstimate:
    """Return what reading `texts` on `wordings` would send. Of very many, a part is scaled up."""
    part = texts[:: math.ceil(len(texts) / _TEXTS_ESTIMATED)]
    estimate = reader.chat.estimate(reader.requests(part, wordings))
    factor = len(texts) / len(part)
    counts = ("calls", "stored", "input_tokens", "max_output_tokens")
    scaled = {name: round(getattr(estimate, name) * factor) for name in counts}
    cost = None if estimate.cost is None else estimate.cost * factor
    return replace(estimate, **scaled, cost=cost)


def time_and_cost(endpoint: Endpoint, calls: CostEstimate) -> str:
    """Return a sentence on what the `calls` to `endpoint` cost, and how long a server takes."""
    if endpoint.kind == "chatbot":
        return f"That is {counted(calls.calls, 'paste')} into the chatbot, and costs nothing."
    if endpoint.is_in_process:
        return "That costs nothing, and its time depends on the machine."
    writing = _SHARE_OF_LIMIT * calls.max_output_tokens / _TOKENS_A_SECOND
    seconds = (calls.calls * _SECONDS_TO_ANSWER + writing) / endpoint.settings.concurrency
    price = "its price is unknown"
    if calls.cost is not None:
        price = f"costs up to about {dollars(calls.cost)}"
    sentence = f"That takes {_duration(seconds)} at a common server's speed, and {price}."
    return f"{sentence} {_ADVICE}" if seconds >= _LONG_SECONDS else sentence


def reading_seconds(
    reader: Reader, texts: Sequence[Passage], wordings: Sequence[Wording]
) -> float | None:
    """Have `reader` read a few of `texts` on `wordings`, and return the seconds that the rest need.

    The readings are stored, so no work is lost. The result is None if too few texts are unread.
    """
    stored = reader.stored(texts, wordings)
    unread = {
        text: sum(Query(text, wording) not in stored for wording in set(wordings)) for text in texts
    }
    waiting = [text for text in unread if unread[text]]
    if len(waiting) <= _READ_TO_LOAD + _READ_TO_TIME:
        return None
    lengths = {text: sum(map(len, text_and_context(text))) for text in waiting}
    mean_length = fmean(lengths.values())
    waiting.sort(key=lambda text: abs(lengths[text] - mean_length))
    timed, others = waiting[:_READ_TO_TIME], waiting[_READ_TO_TIME:]
    first, rest = others[:_READ_TO_LOAD], others[_READ_TO_LOAD:]
    with working("Measuring the model's speed"):
        list(reader.stream(first, wordings))
        started = perf_counter()
        list(reader.stream(timed, wordings))
        seconds = perf_counter() - started
    return seconds * sum(unread[text] for text in rest) / sum(unread[text] for text in timed)


def embedding_seconds(embeddings: Embeddings, texts: Sequence[str], total: int) -> float | None:
    """Time `embeddings` on a few of `texts`, and return the seconds that `total` such texts need.

    The result is None for a small corpus, and where an earlier run has left vectors to reuse.
    """
    if total <= _FEWEST_EMBEDDED or embeddings.path.exists():
        return None
    timed = texts[:_EMBEDDED_TO_TIME]
    embed = partial(embeddings.workers.submit, WorkerModels.embed, embeddings.model)
    embed(timed[:1])()  # This loads the model.
    started = perf_counter()
    embed(timed)()
    return (perf_counter() - started) * total / len(timed)


def log_forecast(reading: float | None, embedding: float | None) -> None:
    """Say how many more seconds the `reading` and the `embedding` need, where that is known."""
    needs = {"the language model": reading, "the classifier": embedding}
    parts = [f"{who} needs {_duration(time)}" for who, time in needs.items() if time is not None]
    if parts:
        advice = f" {_ADVICE}" if reading and reading >= _LONG_SECONDS else ""
        log.info("At the speed measured on this machine, %s.%s", ", and ".join(parts), advice)


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if not minutes:
        return "under a minute"
    if minutes < 120:
        return f"about {counted(minutes, 'minute')}"
    return f"about {minutes / 60:,.0f} hours"
