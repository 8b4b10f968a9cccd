"""LLooM and TopicGPT, on our model and our embedder.

Each pins packages that ours cannot stand beside, so it runs in an environment of its own, and asks
this process for replies and embeddings through a pipe.
"""

import json
import subprocess
import venv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from discovery.models.asking import replies_to
from discovery.models.protocols import Chat, Embedder, Message, Request

# The arguments of each `pip install`. TopicGPT would bring vllm and three providers' clients.
PEERS = {
    "lloom": [["text-lloom==0.8.2.1", "pandas<3", "scikit-learn<1.8", "pyyaml"]],
    "topicgpt": [
        ["--no-deps", "topicgpt_python==0.2.7"],
        ["anytree<3", "pandas<3", "regex", "tqdm"],
    ],
}


class Task(NamedTuple):
    target: str
    texts: list[str]
    groups: int
    seed: int


def environment(name: str, folder: Path) -> Path:
    """The peer's Python, installed on first use."""
    home = folder.resolve() / name
    python, stamp = home / "bin" / "python", home / "installed"
    if not stamp.exists():
        venv.create(home, with_pip=True)
        for arguments in PEERS[name]:
            install = ["pip", "install", "--quiet", "--no-warn-conflicts", *arguments]
            subprocess.run([python, "-m", *install], check=True)
        stamp.touch()
    return python


def run_peer(
    name: str, python: Path, task: Task, chat: Chat, embedder: Embedder
) -> list[dict[str, list[int]]]:
    """Each way to read its result: the numbers of the texts in each of its named groups."""
    command = [python, Path(__file__).with_name(f"run_{name}.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    log = python.parent.parent / "last-run.log"
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, **pipes) as peer:
        print(json.dumps(task._asdict()), file=peer.stdin, flush=True)
        for message in map(json.loads, peer.stdout):
            match message:
                case {"prompts": prompts, "max_tokens": max_tokens}:
                    answer = _replies(chat, prompts, max_tokens, name)
                case {"embed": texts}:
                    answer = embedder.embed(texts).tolist()
                case {"readings": readings}:
                    return readings
            print(json.dumps(answer), file=peer.stdin, flush=True)
    raise SystemExit(f"{name} ended with no result. See {log}.")


def _replies(chat: Chat, prompts: Sequence[str], max_tokens: int, name: str) -> list[str]:
    """Asked in sorted order, so that a local model reads a shared opening once."""
    asked = sorted(set(prompts))
    requests = [Request((Message("user", prompt),), max_tokens) for prompt in asked]
    replies = replies_to(chat, requests, name)
    return [replies[asked.index(prompt)].text for prompt in prompts]
