"""Any model, behind the study's cache."""

from collections.abc import Callable, Iterator, Sequence

from discovery.models.cache import ReplyCache, Usage, request_key
from discovery.models.cost import Estimate, cost_of, estimate
from discovery.models.endpoint import Endpoint
from discovery.models.protocols import Chat, Reply, Request, Stop


class CachedChat:
    """Answers from the cache where it can, and opens the model only for the rest."""

    def __init__(self, endpoint: Endpoint, cache: ReplyCache, model: Callable[[], Chat]) -> None:
        self.endpoint = endpoint
        self.used = Usage()
        """Every reply so far, stored or new."""
        self.sent = Usage()
        """The new ones alone."""
        self._cache = cache
        self._model = model
        self._errors: dict[str, Reply] = {}

    def complete(
        self, requests: Sequence[Request], *, afresh: bool = False
    ) -> Iterator[tuple[int, Reply]]:
        """Yield each index with its reply. `afresh` asks again even where a reply is stored."""
        waiting: dict[str, list[int]] = {}
        for index, request in enumerate(requests):
            key = request_key(self.endpoint.identity, request)
            if not afresh and (reply := self._errors.get(key) or self._cache.get(key)):
                self.used += self._usage(reply)
                yield index, reply
            else:
                waiting.setdefault(key, []).append(index)
        if not waiting:
            return
        keys = list(waiting)
        for number, reply in self._model().complete([requests[waiting[k][0]] for k in keys]):
            self._store(keys[number], reply)
            for index in waiting[keys[number]]:
                yield index, reply

    def afresh(self) -> Chat:
        """This model, asked again even where a reply is stored."""
        return _Afresh(self)

    def estimate(self, requests: Sequence[Request]) -> Estimate:
        """What `complete` would send."""
        keyed = {request_key(self.endpoint.identity, request): request for request in requests}
        new = [request for key, request in keyed.items() if not self._cache.get(key)]
        return estimate(self.endpoint, new, stored=len(keyed) - len(new))

    def keep_errors(self) -> None:
        """Store the errors held back so far, now that they are known to concern single requests."""
        while self._errors:
            key, reply = self._errors.popitem()
            self._cache.put(key, self.endpoint.name, reply, self._usage(reply).cost)

    def _store(self, key: str, reply: Reply) -> None:
        usage = self._usage(reply)
        self.used += usage
        self.sent += usage
        if reply.stop is Stop.ERROR:
            # It may be the start of an outage, which the next run must not replay.
            self._errors[key] = reply
            return
        self._errors.pop(key, None)
        self._cache.put(key, self.endpoint.name, reply, usage.cost)
        self.keep_errors()

    def _usage(self, reply: Reply) -> Usage:
        tokens = reply.input_tokens, reply.output_tokens
        return Usage(1, *tokens, cost_of(self.endpoint.price, *tokens))


class _Afresh:
    def __init__(self, chat: CachedChat) -> None:
        self._chat = chat

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        return self._chat.complete(requests, afresh=True)
