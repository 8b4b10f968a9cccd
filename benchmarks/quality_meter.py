"""What a method costs in a model's time and tokens."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from discovery.files.atomic import write_text
from discovery.files.text import read_text
from discovery.models.cached import CachedChat

HEADINGS = ("Calls", "Tokens in", "Tokens out", "Seconds", "CPU seconds")


def cost_in(ledger: Path) -> Counter[str]:
    return Counter(json.loads(read_text(ledger)) if ledger.is_file() else {})


@contextmanager
def metered(chat: CachedChat, ledger: Path) -> Iterator[None]:
    """Add the new calls and their time to `ledger`, so a resumed run sums to a whole one."""

    def reading() -> tuple[float, ...]:
        sent, clocks = chat.sent, (time.perf_counter(), time.process_time())
        return (sent.calls, sent.input_tokens, sent.output_tokens, *clocks)

    start = reading()
    try:
        yield
    finally:
        spent = Counter({h: b - a for h, a, b in zip(HEADINGS, start, reading(), strict=True)})
        if spent["Calls"]:
            write_text(ledger, json.dumps(cost_in(ledger) + spent))
