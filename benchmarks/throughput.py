"""How much of the throughput that the concurrency limit allows does extraction reach?

python -m benchmarks.throughput

A loopback server in another process answers every call after a fixed time. The clock runs from
rendering the first prompt to reading the last reply, with every reply stored in a new cache.
"""

import argparse
import importlib
import multiprocessing
import os
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

from discovery.candidates.method import Method
from discovery.candidates.strategy import DiscoverySettings
from discovery.config import ModelSettings
from discovery.corpus.texts import Text, item_id
from discovery.models.pool import Models
from discovery.reading.queries import ReadingTask
from discovery.reading.reader import Reader
from discovery.scale import STANCES, Scale
from tests.support.models import capable, market_texts
from tests.support.server import Call, Server

TARGET = "The night market"
CASES = (("openai", False), ("litellm", False), ("openai", True))


def serve(latency: float, pipe: Connection) -> None:
    def answer(call: Call) -> str:
        time.sleep(latency)
        return capable(call)

    with Server(answer) as server:
        pipe.send(server.url)
        pipe.recv()


def measure(settings: ModelSettings, texts: list[Text]) -> tuple[int, float, float]:
    """The calls made, the seconds that they took, and the seconds of CPU time."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Models().open(settings, Path(folder, "cache.sqlite")) as chat,
    ):
        importlib.import_module(f"discovery.models.remote.{chat.endpoint.kind}_client")
        reader = Reader(ReadingTask(TARGET, Scale.of(STANCES)), chat)
        started, cpu = time.perf_counter(), time.process_time()
        found = Method(DiscoverySettings(TARGET), chat, reader, chat).extract(texts)
        seconds = time.perf_counter() - started, time.process_time() - cpu
    assert all(mention.status == "found" for mention in found.mentions)
    return chat.sent.calls, *seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=5000)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.5, help="seconds a call")
    options = parser.parse_args()
    texts = [Text(item=item_id(t), source_id="", text=t) for t in market_texts(options.texts)]
    pipe, servers_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(options.latency, servers_end), daemon=True).start()
    url = os.environ["HOSTED_VLLM_API_BASE"] = pipe.recv()
    print(f"{len(texts):,} texts, {options.concurrency} connections, {options.latency} s a call\n")
    print("| Client | Calls | Seconds | At best | Share of the limit | CPU ms a call |")
    print("|---|--:|--:|--:|--:|--:|")
    for client, structured in CASES:
        where = (
            {"name": "test", "base_url": url}
            if client == "openai"
            else {"name": "hosted_vllm/test"}
        )
        settings = ModelSettings(**where, concurrency=options.concurrency, structured=structured)
        calls, seconds, cpu = measure(settings, texts)
        best = calls * options.latency / options.concurrency
        print(
            f"| {client}, {'in batches' if structured else 'one text a call'} | {calls:,} "
            f"| {seconds:.1f} | {best:.1f} | {best / seconds:.1%} | {1000 * cpu / calls:.1f} |",
            flush=True,
        )
    pipe.send("done")


if __name__ == "__main__":
    main()
