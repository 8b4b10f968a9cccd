"""A chat model and an entailment model as one annotator. Each loads when it is first asked."""

from collections.abc import Iterator, Sequence

from discovery.models.protocols import Chat, Reply, Request, is_entailment


class Pair:
    """A `Chat` that sends entailment requests to one model, and all others to another."""

    def __init__(self, chat: Chat, entailment: Chat) -> None:
        self._models = {True: entailment, False: chat}

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Yield the index of each of `requests` with its reply."""
        for entails, model in self._models.items():
            own = [n for n, request in enumerate(requests) if is_entailment(request) == entails]
            for number, reply in model.complete([requests[n] for n in own]):
                yield own[number], reply
