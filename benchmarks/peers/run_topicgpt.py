"""TopicGPT's own steps: generate, refine, assign and correct.

Its package ships no prompts, and its published ones ask for the broadest topics of bills. Those in
`topicgpt_prompts` keep their form and ask for a debate's issues. Their examples are model-written.
"""

import json
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pipe

PROMPTS = Path(__file__).with_name("topicgpt_prompts")
MAX_TOKENS = 120
# What it imports for providers, embeddings and metrics, none of which is used here.
UNUSED = """anthropic google google.generativeai google.generativeai.types openai sklearn
sentence_transformers tiktoken torch vertexai vertexai.generative_models vllm""".split()


class Client:
    """Stands where TopicGPT's `APIClient` does."""

    def __init__(self, **_: str) -> None: ...

    def estimate_token_count(self, prompt: str) -> int:
        return len(prompt) // 4

    def iterative_prompt(self, prompt: str, *_: object, **__: object) -> str:
        return self.batch_prompt([prompt])[0]

    def batch_prompt(self, prompts: list[str], *_: object) -> list[str]:
        return [tidied(reply) for reply in pipe.replies(prompts, MAX_TOKENS)]


def tidied(reply: str) -> str:
    """It drops a topic with a hyphen, another level or no description, as a small model writes."""
    reply = re.sub(r"(?<=\w)-(?=\w)", " ", reply)
    reply = re.sub(r"(?m)^\[\d+\]", "[1]", reply)
    return re.sub(r"(?m)^\[1\] ([\w ]+?):? *$", r"[1] \1: Mentions \1.", reply)


class Similarities(np.ndarray):
    def cpu(self) -> np.ndarray:
        return self


def load_topicgpt() -> ModuleType:
    sys.modules.update({name: MagicMock() for name in UNUSED})
    import topicgpt_python as topicgpt

    for step in ("generation_1", "refinement", "assignment", "correction"):
        getattr(topicgpt, step).APIClient = Client
    refinement = topicgpt.refinement
    refinement.SentenceTransformer().encode = lambda texts, **_: np.array(pipe.embeddings(texts))
    refinement.util.cos_sim = lambda one, other: (one @ other.T).view(Similarities)
    return topicgpt


def topics(target: str, texts: list[str]) -> list[dict[str, list[int]]]:
    """Before and after its correction, which presses a topic on texts that got none.

    It passes everything between its steps in files of the working folder.
    """
    topicgpt = load_topicgpt()
    for prompt in PROMPTS.iterdir():
        Path(prompt.stem).write_text(prompt.read_text().replace("{target}", target))
    Path("texts").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    api = ("vllm", "ours")  # with this name it assigns all texts at once
    topicgpt.generate_topic_lvl1(*api, "texts", "generate", None, "generated", "draft", False)
    topicgpt.refine_topics(
        *api, "refine", "generated", "draft", "topics", "refined", False, True, "mapping"
    )
    topicgpt.assign_topics(*api, "texts", "assign", "assigned", "topics", False)
    topicgpt.correct_topics(*api, "assigned", "correct", "topics", "corrected")
    tree = topicgpt.utils.TopicTree.from_topic_list("topics", from_file=True)
    return [groups(tree.get_root_descendants_name(), file) for file in ("assigned", "corrected")]


def groups(names: list[str], file: str) -> dict[str, list[int]]:
    """The largest first."""
    responses = pd.read_json(file, lines=True)["responses"]
    found = {
        name: [n for n, said in enumerate(responses) if f"] {name}:" in said] for name in names
    }
    return dict(sorted(found.items(), key=lambda topic: -len(topic[1])))


if __name__ == "__main__":
    task = pipe.receive()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        pipe.send(readings=topics(task["target"], task["texts"]))
