"""An entailment model, run in this process: how probable is a hypothesis, given a text?"""

import html
from collections.abc import Iterator, Sequence
from typing import Any

from discovery.errors import InputError
from discovery.models.local_loading import best_device, load_pretrained
from discovery.models.protocols import Reply, Request, Stop

_BATCH_TOKENS = 1024
# Longer inputs take gigabytes, and these models are trained on none.
_LONGEST_INPUT = 512


class EntailmentModel:
    """A `Chat` for `entailment_request`s. Each reply is a probability."""

    def __init__(self, name: str) -> None:
        self._model, self._tokenizer = load_pretrained(_load, name, "annotation.model")
        labels = {label.lower(): index for index, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise InputError(
                f"{name} is not an entailment model: it has no label called `entailment`. "
                f"For a chat model, write `local/{name}`."
            )
        self._entailment = labels["entailment"]

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        encoded = [self._encode(request) for request in requests]
        lengths = [len(pair["input_ids"]) for pair in encoded]
        batch: list[int] = []
        # By length, so that a batch holds little padding.
        for index in sorted(range(len(requests)), key=lengths.__getitem__):
            if lengths[index] > _LONGEST_INPUT:
                # The part that was cut could be the one that states the position.
                detail = f"the model reads {_LONGEST_INPUT} tokens at most; use a chat model"
                yield index, Reply("", Stop.OVERFLOW, detail=detail)
                continue
            if (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
                yield from self._judge({number: encoded[number] for number in batch})
                batch = []
            batch.append(index)
        if batch:
            yield from self._judge({number: encoded[number] for number in batch})

    def _encode(self, request: Request) -> Any:
        premise, hypothesis = (html.unescape(message.content) for message in request.messages)
        return self._tokenizer(premise, hypothesis, verbose=False)

    def _judge(self, batch: dict[int, Any]) -> Iterator[tuple[int, Reply]]:
        import torch

        padded = self._tokenizer.pad(list(batch.values()), return_tensors="pt")
        with torch.inference_mode():
            logits = self._model(**padded.to(self._model.device)).logits
        probabilities = logits.softmax(dim=-1)[:, self._entailment].tolist()
        for (index, pair), probability in zip(batch.items(), probabilities, strict=True):
            yield index, Reply(repr(probability), input_tokens=len(pair["input_ids"]))


def _load(name: str, *, local_files_only: bool) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(
        name, dtype=torch.float32, local_files_only=local_files_only
    )
    tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=local_files_only)
    return model.to(best_device()).eval(), tokenizer
