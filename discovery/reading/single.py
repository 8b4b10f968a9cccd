"""Reading with calls of its own for each text and question, which a model of any size can do."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from discovery.corpus.texts import text_and_context
from discovery.files.text import text_hash
from discovery.models.json_replies import prompt_json
from discovery.models.protocols import Chat, Reply, Request
from discovery.reading.passages import add_context
from discovery.reading.queries import Query, Reading, ReadingTask
from discovery.scale import spelled

_ANSWER_TOKENS = 24
_DECORATION = " \t.!*_`'\"“”"


class SingleStrategy(ABC):
    """The base of the strategies in which no call serves two queries."""

    uses_examples = False

    @abstractmethod
    def requests_for(self, query: Query) -> list[Request]:
        """Return the calls that answer `query`."""

    @abstractmethod
    def reading_of(self, query: Query, replies: Sequence[Reply]) -> Reading:
        """Return what the `replies` to `requests_for(query)` come to. None of them has failed."""

    def requests(self, queries: Sequence[Query]) -> list[Request]:
        """Return the calls for all of `queries`, in their order."""
        return [request for query in queries for request in self.requests_for(query)]

    def read(self, queries: Sequence[Query], chat: Chat) -> Iterator[tuple[Query, Reading]]:
        """Ask `chat`, and yield each of `queries` with its reading once its replies are in."""
        # Text by text, so that a local model reads each text once for all its questions.
        by_text = sorted(queries, key=lambda query: text_and_context(query.text))
        requests = {query: self.requests_for(query) for query in by_text}
        calls = [(query, request) for query in requests for request in requests[query]]
        arrived: dict[Query, dict[int, Reply]] = {query: {} for query in requests}
        for index, reply in chat.complete([request for _, request in calls]):
            query, _ = calls[index]
            arrived[query][index] = reply
            if len(arrived[query]) < len(requests[query]):
                continue
            replies = [reply for _, reply in sorted(arrived.pop(query).items())]
            if failures := [reply.fault for reply in replies if reply.fault]:
                yield query, Reading(None, failures[0])
            else:
                yield query, self.reading_of(query, replies)


class OneWordStrategy(SingleStrategy):
    """One call for each query, which a chat model answers with a single word."""

    def __init__(self, task: ReadingTask) -> None:
        self._task = task
        self._label_prompt = task.prompt("annotate_label")
        self._dimension_prompt = task.prompt("annotate_dimension")

    @property
    def digest(self) -> str:
        """A hash of its two prompts."""
        return text_hash(self._label_prompt.digest + self._dimension_prompt.digest)

    def requests_for(self, query: Query) -> list[Request]:
        """Return the one call that answers `query`."""
        wording = query.wording
        text, _ = text_and_context(query.text)
        values = {
            "target": self._task.target,
            "text": prompt_json(text),
            "answers": self._task.answers(wording),
            "favor": wording.favor,
            "against": wording.against,
        }
        if wording.is_overall:
            messages = self._label_prompt.messages(**values)
        else:
            messages = self._dimension_prompt.messages(
                **values, name=wording.name, definition=wording.definition
            )
        return [Request(add_context(messages, query.text), _ANSWER_TOKENS, stop=("\n",))]

    def reading_of(self, query: Query, replies: Sequence[Reply]) -> Reading:
        """Return the answer that stands alone in the reply. "Not against" is no answer."""
        reply = replies[0].text.strip()
        bare = re.sub(r"(?i)^\W*answer\W*:|^[-•]\s", "", reply).strip(_DECORATION)
        options = list(self._task.answers(query.wording))
        for typed in (reply, bare):
            if answer := spelled(typed, options, initials=False):
                return Reading(answer)
        return Reading(None, f"unreadable: {reply[:80]!r} is not one of the answers")
