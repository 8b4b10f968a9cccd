"""The language model reads texts of the corpus, and what that will take."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from discovery.codebook.model import Codebook
from discovery.errors import InputError, counted
from discovery.models.cached import CachedChat
from discovery.models.cost import Estimate, dollars
from discovery.models.endpoint import SMALL_MODEL, Endpoint
from discovery.names import fold
from discovery.predictions.annotators import Annotator, Judgment, Query, judge
from discovery.predictions.labels import Labels
from discovery.progress import track

USUAL_SAMPLE = 2000
_FEWEST_READ = 20
_TEXTS_TRIED = 50
_TEXTS_AT_ONCE = 500
_TEXTS_ESTIMATED = 2000

# On two cores, for texts of 40 tokens: see docs/benchmarks.md. A server's is a common latency.
_SECONDS_A_CALL = {"large": 0.2, "small": 0.1, "remote": 1.0}
_EMBEDDED_A_SECOND = 150
_USUAL_LENGTH = 170
_LONG = 20  # minutes


class Reading(NamedTuple):
    labels: dict[str, Labels]
    faults: list[str]
    """Why each missing label is."""
    asked: int


def sample_size(given: int | str | None) -> int:
    """How many texts `--sample` has the language model read."""
    typed = fold(str(USUAL_SAMPLE if given is None else given)).replace(",", "")
    if typed == "all":
        return sys.maxsize // 4
    if not typed.isdecimal() or int(typed) < _FEWEST_READ:
        raise InputError(f"--sample: is {given}. Give {_FEWEST_READ} texts or more, or `all`.")
    return int(typed)


def read_texts(
    annotator: Annotator,
    chat: CachedChat,
    book: Codebook,
    texts: Sequence[str],
    *,
    retry_failed: bool = False,
) -> Reading:
    """It stops early if most answers to the first texts fail, before the rest is paid for."""
    labels = {q: Labels.blank(len(texts), len(book.options(q))) for q in book.questions}
    faults: list[str] = []
    judged = _judgments(annotator, chat, book, texts, retry_failed)
    tracked = track(judged, "Answering questions", len(texts) * len(labels))
    for asked, (row, question, (response, fault, chances)) in enumerate(tracked, 1):
        if response is None:
            faults.append(fault or "")
        else:
            options, chances = book.options(question), chances or {response: 1}
            labels[question].codes[row] = options.index(response)
            labels[question].chances[row] = [chances.get(option, 0) for option in options]
        if asked == _TEXTS_TRIED * len(labels) and 2 * len(faults) > asked:
            break
    return Reading(labels, faults, asked)


def estimate_calls(
    annotator: Annotator, chat: CachedChat, book: Codebook, texts: Sequence[str]
) -> Estimate:
    """Of many texts, some stand for all."""
    some = texts[:: math.ceil(len(texts) / _TEXTS_ESTIMATED)]
    queries = (Query(text, question) for text in some for question in book.questions)
    found = chat.estimate([request for query in queries for request in annotator.requests(query)])
    times = len(texts) / len(some)
    counts = ("calls", "stored", "input_tokens", "max_output_tokens")
    scaled = {name: round(getattr(found, name) * times) for name in counts}
    return replace(found, **scaled, cost=found.cost and found.cost * times)


def estimate_seconds(endpoint: Endpoint, calls: int, embedded: int, texts: Sequence[str]) -> float:
    """A rough figure. `texts` tell how long a text is."""
    length = sum(map(len, texts)) / len(texts) / _USUAL_LENGTH
    if endpoint.is_remote:
        each = _SECONDS_A_CALL["remote"] / endpoint.settings.concurrency
    elif endpoint.kind == "entailment" or endpoint.model == SMALL_MODEL:
        each = _SECONDS_A_CALL["small"] * length
    else:  # it reads a text once for all the questions, so length matters less
        each = _SECONDS_A_CALL["large"] * (3 + length) / 4
    return calls * each + embedded * length / _EMBEDDED_A_SECOND


def time_and_cost(endpoint: Endpoint, seconds: float, cost: float | None) -> str:
    minutes = round(seconds / 60)
    time = f"about {counted(minutes, 'minute') if minutes < 120 else f'{minutes / 60:,.0f} hours'}"
    time = time if minutes else "under a minute"
    hint = " A smaller --sample is quicker. Ctrl-C loses nothing." if minutes >= _LONG else ""
    if not endpoint.is_remote:
        return f"That takes {time} on two cores, and costs nothing.{hint}"
    price = "its price is unknown" if cost is None else f"costs up to about {dollars(cost)}"
    return f"That takes {time} if {endpoint.host} answers in a second, and {price}.{hint}"


def _judgments(
    annotator: Annotator, chat: CachedChat, book: Codebook, texts: Sequence[str], retry: bool
) -> Iterator[tuple[int, str, Judgment]]:
    for start, end in pairwise([0, *range(_TEXTS_TRIED, len(texts), _TEXTS_AT_ONCE), len(texts)]):
        rows: dict[str, list[int]] = {}  # two texts can be the same once they are masked
        for row, text in enumerate(texts[start:end], start):
            rows.setdefault(text, []).append(row)
        queries = [Query(text, question) for text in rows for question in book.questions]
        for query, judgment in _with_retries(annotator, queries, chat, retry):
            yield from ((row, query.question, judgment) for row in rows[query.text])


def _with_retries(
    annotator: Annotator, queries: Sequence[Query], chat: CachedChat, retry: bool
) -> Iterator[tuple[Query, Judgment]]:
    failed = []
    for query, judgment in judge(annotator, queries, chat):
        if retry and judgment.fault:
            failed.append(query)
        else:
            yield query, judgment
    yield from judge(annotator, failed, chat.afresh())
