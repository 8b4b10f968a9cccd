"""Any model, behind the study's cache."""

from collections.abc import Callable, Iterator, Sequence

from discovery.errors import InputError
from discovery.models.cache import ReplyCache, Usage, request_key
from discovery.models.cost import CostEstimate, cost_of, estimate
from discovery.models.endpoint import Endpoint
from discovery.models.protocols import Chat, Reply, Request, Stop
from discovery.progress import log


class CachedChat:
    """Answers from the cache where it can, and opens the model only for the rest."""

    def __init__(self, endpoint: Endpoint, cache: ReplyCache, model: Callable[[], Chat]) -> None:
        self.endpoint = endpoint
        self.cache = cache
        self.used = Usage()
        """Every reply so far, stored or new."""
        self.sent = Usage()
        """The new ones alone."""
        self.errors: dict[str, Reply] = {}
        """By key, the calls that ended in an error. The next command will ask them again."""
        self._model = model

    def complete(
        self, requests: Sequence[Request], *, afresh: bool = False
    ) -> Iterator[tuple[int, Reply]]:
        """Yield each index with its reply. `afresh` asks again even where a reply is stored."""
        waiting: dict[str, list[int]] = {}
        for index, request in enumerate(requests):
            key = request_key(self.endpoint.identity, request)
            if not afresh and (reply := self.errors.get(key) or self.cache.get(key)):
                self.used += self._usage(reply)
                yield index, reply
            else:
                waiting.setdefault(key, []).append(index)
        if waiting:
            missing = {key: requests[indices[0]] for key, indices in waiting.items()}
            for key, reply in self._ask(missing, may_replay=not afresh):
                for index in waiting[key]:
                    yield index, reply

    def afresh(self) -> Chat:
        """Return this model as one that is asked again even where a reply is stored."""
        return _Afresh(self)

    def stored_reply(self, request: Request) -> Reply | None:
        """Return the reply that the cache has for `request`, if any. Nothing is sent."""
        return self.cache.get(request_key(self.endpoint.identity, request))

    def keep(self, request: Request, reply: Reply) -> None:
        """Store a `reply` that a person has brought back for `request`."""
        self._store(request_key(self.endpoint.identity, request), reply)

    def estimate(self, requests: Sequence[Request]) -> CostEstimate:
        """Return what `complete` would send for `requests`, and its price."""
        keyed = {request_key(self.endpoint.identity, request): request for request in requests}
        new = [request for key, request in keyed.items() if not self.cache.get(key)]
        return estimate(self.endpoint, new, stored=len(keyed) - len(new))

    def _ask(self, missing: dict[str, Request], may_replay: bool) -> Iterator[tuple[str, Reply]]:
        keys, sent = list(missing), self.sent
        try:
            for number, reply in self._model().complete(list(missing.values())):
                self._store(keys[number], reply)
                yield keys[number], reply
        except InputError as error:
            # A finished study replays with no server and no key, even if some of its calls failed.
            failures = {key: old for key in keys if (old := self.cache.passing_failure(key))}
            if not may_replay or self.sent != sent or len(failures) < len(keys):
                raise
            log.warning("Calls that failed before cannot be asked again now: %s", error)
            self.errors |= failures
            self.used = sum(map(self._usage, failures.values()), self.used)
            yield from failures.items()

    def _store(self, key: str, reply: Reply) -> None:
        usage = self._usage(reply)
        self.used += usage
        self.sent += usage
        self.cache.put(key, self.endpoint.name, reply, usage.cost)
        if reply.stop is Stop.ERROR:
            self.errors[key] = reply
        else:
            self.errors.pop(key, None)

    def _usage(self, reply: Reply) -> Usage:
        tokens = reply.input_tokens, reply.output_tokens
        return Usage(1, *tokens, cost_of(self.endpoint.price, *tokens))


class _Afresh:
    def __init__(self, chat: CachedChat) -> None:
        self._chat = chat

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        return self._chat.complete(requests, afresh=True)
