"""A peer's end of the pipe to the benchmark. Importing it sends all printing to stderr."""

import json
import sys

_OUT, sys.stdout = sys.stdout, sys.stderr


def receive() -> dict:
    return json.loads(sys.stdin.readline())


def send(**message: object) -> None:
    print(json.dumps(message), file=_OUT, flush=True)


def replies(prompts: list[str], max_tokens: int) -> list[str]:
    send(prompts=prompts, max_tokens=max_tokens)
    return receive()


def embeddings(texts: list[str]) -> list[list[float]]:
    send(embed=texts)
    return receive()
