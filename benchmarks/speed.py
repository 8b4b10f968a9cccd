"""Our decoding beside transformers' batching with a cached prefix, and the time of whole runs.

python -m benchmarks.speed [--models local local/small]

Run it on an idle machine, with the models already downloaded. It takes about ten minutes.
"""

import argparse
import copy
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch

from benchmarks.release import RELEASE, release_folder
from discovery.config import load_config
from discovery.corpus.sample import draw_sample
from discovery.models.endpoint import SMALL_MODEL
from discovery.models.local.chat import LocalChat
from discovery.models.protocols import Message, Request

T = TypeVar("T")

ROOT = Path(__file__).parent.parent
CONFIG = ROOT / "configs" / "abortion.yaml"
MAX_TOKENS = 16
BATCH_SIZES = (20, 60)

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


@torch.inference_mode()
def batched(chat: LocalChat, prompts: Sequence[list[int]], size: int) -> list[str]:
    """`generate` at its best: the shared opening is read once, and a batch holds like lengths."""
    shared = next(n for n, tokens in enumerate(zip(*prompts, strict=False)) if len({*tokens}) > 1)
    opening = prompts[0][:shared]
    cached = chat.model(torch.tensor([opening]), use_cache=True, logits_to_keep=1).past_key_values
    order, answers = sorted(range(len(prompts)), key=lambda n: len(prompts[n])), {}
    for batch in (order[start : start + size] for start in range(0, len(order), size)):
        longest = len(prompts[batch[-1]])
        padded = [opening + [-1] * (longest - len(prompts[n])) + prompts[n][shared:] for n in batch]
        tokens, cache = torch.tensor(padded), copy.deepcopy(cached)
        cache.batch_repeat_interleave(len(batch))
        output = chat.model.generate(
            tokens.clamp(min=0),
            attention_mask=(tokens >= 0).long(),
            past_key_values=cache,
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
        )
        texts = chat.tokenizer.batch_decode(output[:, longest:], skip_special_tokens=True)
        answers.update(zip(batch, texts, strict=True))
    return [answers[number].lstrip() for number in range(len(prompts))]


def whole_run(code: Path, corpus: Path, model: str) -> tuple[float, float, float]:
    """Return the seconds, CPU seconds and peak GB of a new `discovery run` of the `code` folder."""
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "discovery", "run", CONFIG, "--corpus", corpus.resolve()]
        process = subprocess.Popen(
            [*command, "--model", model, "--output", output],
            cwd=code,
            env=os.environ | {"PYTHONPATH": str(code)},
            stdout=subprocess.DEVNULL,
        )
        (_, status, usage), seconds = timed(lambda: os.wait4(process.pid, 0))
    if status:
        sys.exit(f"The run on {model} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return seconds, usage.ru_utime + usage.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--models", nargs="*", default=["local", "local/small"], help="run whole")
    options = parser.parse_args()
    corpus = options.data / "semeval2016" / "trainingdata-all-annotations.txt"
    if not corpus.is_file():
        parser.error(f"{corpus} is missing. Name the data with --data.")
    config = load_config(CONFIG).overridden(corpus=corpus)
    texts = draw_sample(config.corpus, config.sample.size, config.sample.seed).texts
    requests = [reference_request(config.target, text.text) for text in texts]

    runs = {model: (ROOT.resolve(), model) for model in options.models}
    runs[f"local/small of {RELEASE}"] = release_folder(ROOT / "outputs"), "local/small"
    print("| A whole run | Seconds | CPU seconds | Peak GB |\n|---|--:|--:|--:|")
    for name, (code, model) in runs.items():
        seconds, cpu_seconds, peak = whole_run(code, corpus, model)
        print(f"| {name} | {seconds:.0f} | {cpu_seconds:.0f} | {peak:.1f} |", flush=True)
    chat = LocalChat(SMALL_MODEL, "cpu")
    prompts = [chat.tokenize(request.messages) for request in requests]
    list(chat.complete(requests[:1]))  # the first call pays for imports and allocation
    replies, ours = timed(lambda: dict(chat.complete(requests)))
    print(f"{len(texts)} tweets on {chat.name}, {torch.get_num_threads()} CPU threads")
    print(f"Our decoding              {ours:6.1f} s")
    for size in BATCH_SIZES:
        answers, seconds = timed(partial(batched, chat, prompts, size))
        same = sum(replies[number].text == answer for number, answer in enumerate(answers))
        print(
            f"generate, batches of {size:3}  {seconds:6.1f} s  {seconds / ours:.1f} times as long, "
            f"with {same} of {len(texts)} answers the same"
        )


if __name__ == "__main__":
    main()
