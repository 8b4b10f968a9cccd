"""Local generation beside one `generate` call a text, and beside the bare matrix products.

python -m benchmarks.speed

Run it on an idle machine, with the models already downloaded. It takes about five minutes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import TypeVar

import torch

from discovery.config import load_config
from discovery.corpus.sample import draw_sample
from discovery.models.local import LocalChat
from discovery.models.protocols import Message, Request

T = TypeVar("T")

ROOT = Path(__file__).parent.parent
CONFIG = ROOT / "configs" / "abortion.yaml"
MAX_TOKENS = 16
# The two short timings vary by a tenth from run to run, so each is a median.
REPEATS = 3

# Fixed here, so that a change to the product's prompt does not move the figures.
INSTRUCTION = (
    "You read an opinion on a topic and name the issue that its argument rests on. Answer with "
    "one neutral noun phrase of one to four words. Never repeat the topic, and name no person."
)
EXAMPLES = [
    ("Zoos", "A tiger pacing a concrete pen all day long is miserable.", "animal suffering"),
    ("Homework", "Children need their evenings to rest and to see their parents.", "free time"),
    ("Remote work", "No more two hours on the train, and I could not be happier!", "commuting"),
    ("Facial recognition", "Nobody asked me if I wanted my face to be scanned.", "consent"),
    (
        "Space exploration",
        "Those rockets cost billions, and all of it is our taxes.",
        "public spending",
    ),
]


def reference_request(target: str, text: str) -> Request:
    messages = [Message("system", INSTRUCTION)]
    for topic, opinion, issue in [*EXAMPLES, (target, text, None)]:
        messages.append(Message("user", f"Topic: {topic}\nText: {opinion}\nIssue:"))
        if issue:
            messages.append(Message("assistant", issue))
    return Request(tuple(messages), MAX_TOKENS)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def plain_loop(chat: LocalChat, prompts: Sequence[list[int]]) -> list[str]:
    answers = []
    for prompt in prompts:
        tokens = torch.tensor([prompt])
        output = chat.model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
        )
        answers.append(chat.tokenizer.decode(output[0, len(prompt) :], skip_special_tokens=True))
    return answers


def floor(chat: LocalChat, tokens_read: int, tokens_written: int) -> float:
    """Seconds for the model's linear layers alone, each on all its tokens in one product."""
    head = chat.model.get_output_embeddings()
    seconds = 0.0
    with torch.inference_mode():
        for layer in chat.model.modules():
            if isinstance(layer, torch.nn.Linear):
                rows = tokens_written if layer is head else tokens_read
                inputs = torch.randn(rows, layer.in_features)
                started = time.perf_counter()
                torch.nn.functional.linear(inputs, layer.weight)
                seconds += time.perf_counter() - started
    return seconds


def whole_run(corpus: Path) -> tuple[float, str]:
    """Seconds and peak memory of `discovery run` in a process of its own, with nothing cached."""
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "discovery", "run", CONFIG, "--corpus", corpus]
        _, seconds = timed(
            lambda: subprocess.run([*command, "--output", output], check=True, capture_output=True)
        )
    if sys.platform == "win32":
        return seconds, "memory not measured"
    import resource

    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return seconds, f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.1f} GB at most"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    corpus = parser.parse_args().data / "semeval2016" / "trainingdata-all-annotations.txt"
    if not corpus.is_file():
        parser.error(f"{corpus} is missing. Name the data with --data.")
    config = load_config(CONFIG).overridden(corpus=corpus)
    texts = draw_sample(config.corpus, config.sample.size, config.sample.seed).texts
    requests = [reference_request(config.target, text.text) for text in texts]

    run_seconds, memory = whole_run(corpus)
    chat = LocalChat()
    chat.model.to("cpu")
    prompts = [chat.tokenize(request.messages) for request in requests]
    list(chat.complete(requests[:1]))  # the first call pays for imports and allocation
    runs = [timed(lambda: dict(chat.complete(requests))) for _ in range(REPEATS)]
    replies, ours = runs[0][0], median(seconds for _, seconds in runs)
    answers, plain = timed(lambda: plain_loop(chat, prompts))

    columns = zip(*prompts, strict=False)
    shared = next(n for n, tokens in enumerate(columns) if len(set(tokens)) > 1)
    written = sum(reply.output_tokens for reply in replies.values())
    # An answer's last token is never read back.
    read = shared + sum(len(prompt) - shared for prompt in prompts) + written - len(prompts)
    least = median(floor(chat, read, written) for _ in range(REPEATS))
    same = sum(replies[n].text == answer.lstrip() for n, answer in enumerate(answers))

    print(f"{len(texts)} tweets on {chat.name}, {torch.get_num_threads()} CPU threads")
    print(f"{shared} shared prompt tokens, {read} tokens read, {written} written")
    print(f"One generate call a text  {plain:6.1f} s")
    print(f"Our generation            {ours:6.1f} s  {plain / ours:.1f} times as fast")
    print(f"Matrix-multiply floor     {least:6.1f} s  ours takes {ours / least:.2f} times as long")
    print(f"A whole `discovery run`   {run_seconds:6.1f} s  {memory}")
    print(f"Same answers: {same} of {len(texts)}")


if __name__ == "__main__":
    main()
