"""A local model that keeps what it read for the next call, as a server does.

TopicGPT asks about one text at a time, and would otherwise pay for its long opening each time.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import torch
from transformers import DynamicCache

from discovery.models.endpoint import Endpoint
from discovery.models.local.chat import LocalChat
from discovery.models.pool import Models
from discovery.models.protocols import Chat, Reply, Request, Stop


class ServedChat(LocalChat):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._read: list[int] = []
        self._cache = DynamicCache()

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Only the peers send a lone message."""
        match requests:
            case [Request(messages=[_], stop=(), choices=()) as request]:
                yield 0, self._continue(request)
            case _:
                yield from super().complete(requests)

    def _continue(self, request: Request) -> Reply:
        prompt = self.tokenize(request.messages)
        same = sum(takewhile(bool, map(int.__eq__, self._read, prompt[:-1])))
        if stale := self._cache.get_seq_length() - same:
            self._cache.crop(-stale)
        self._read = prompt
        options = {"max_new_tokens": request.max_tokens, "cache": self._cache}
        tokens = torch.tensor([prompt], device=self.model.device)
        answer = self.model.generate(tokens, do_sample=False, **options)[0, len(prompt) :].tolist()
        stop = Stop.DONE if len(answer) < request.max_tokens else Stop.TRUNCATED
        return Reply(self._text(answer), stop, len(prompt), len(answer))


class ServedModels(Models):
    def load(self, endpoint: Endpoint) -> Chat:
        model = super().load(endpoint)
        return ServedChat(model.name) if isinstance(model, LocalChat) else model
