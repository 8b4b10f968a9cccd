"""An entailment model, run in this process: how probable is a hypothesis, given a text?"""

import html
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from discovery.errors import InputError
from discovery.models.local.loading import Device, best_device, load_pretrained, model_folder
from discovery.models.protocols import Reply, Request, Stop

_BATCH_TOKENS = 1024
# Longer inputs take gigabytes, and these models are trained on none.
_LONGEST_INPUT = 512
_OVERLAP = 64
_WORKING_BYTES = 5e8
_LONGEST_HYPOTHESIS = _LONGEST_INPUT // 2

_Window = dict[str, list[int]]


class EntailmentModel:
    """A `Chat` for `entailment_request`s. Each reply is a probability. It loads on first use.

    A long text is read in overlapping windows, and entails what any of them does.
    """

    def __init__(self, name: str, device: Device = "auto") -> None:
        self.name = name
        self._device = device

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Yield the index of each of `requests` with the probability that it is entailed."""
        windows = {index: self._windows(request) for index, request in enumerate(requests)}
        batch: dict[int, list[_Window]] = {}
        # By length, so that a batch holds little padding.
        for index in sorted(windows, key=lambda index: _tokens(windows[index])):
            if not windows[index]:
                detail = f"a pole may have {_LONGEST_HYPOTHESIS} tokens at most"
                yield index, Reply("", Stop.OVERFLOW, detail=detail)
                continue
            if batch and (len(batch) + 1) * _tokens(windows[index]) > _BATCH_TOKENS:
                yield from self._judge(batch)
                batch = {}
            batch[index] = windows[index]
        if batch:
            yield from self._judge(batch)

    def _windows(self, request: Request) -> list[_Window]:
        premise, hypothesis = (html.unescape(message.content) for message in request.messages)
        tokenizer = self._loaded[1]
        if len(tokenizer.tokenize(hypothesis, verbose=False)) > _LONGEST_HYPOTHESIS:
            return []
        encoded = tokenizer(
            premise,
            hypothesis,
            truncation="only_first",
            max_length=_LONGEST_INPUT,
            stride=_OVERLAP,
            return_overflowing_tokens=True,
        )
        names = [name for name in tokenizer.model_input_names if name in encoded]
        return [{name: encoded[name][n] for name in names} for n in range(len(encoded.input_ids))]

    def _judge(self, batch: dict[int, list[_Window]]) -> Iterator[tuple[int, Reply]]:
        windows = [window for parts in batch.values() for window in parts]
        step = max(len(batch), _BATCH_TOKENS // _LONGEST_INPUT)
        probabilities = (
            probability
            for start in range(0, len(windows), step)
            for probability in self._probabilities(windows[start : start + step])
        )
        for index, parts in batch.items():
            highest = max(next(probabilities) for _ in parts)
            yield index, Reply(repr(highest), input_tokens=_tokens(parts))

    def _probabilities(self, windows: list[_Window]) -> list[float]:
        import torch

        model, tokenizer, entailment = self._loaded
        with torch.inference_mode():
            logits = model(**tokenizer.pad(windows, return_tensors="pt").to(model.device)).logits
        return list(logits.softmax(dim=-1)[:, entailment].tolist())

    @cached_property
    def _loaded(self) -> tuple[Any, Any, int]:
        """The model, its tokenizer, and the number of its label `entailment`."""
        model, tokenizer, folder = load_pretrained(_load, self.name, "annotation.model")
        from discovery.models.local import int8

        labels = {label.lower(): index for index, label in model.config.id2label.items()}
        if "entailment" not in labels:
            raise InputError(
                f"{self.name} is not an entailment model: it has no label called `entailment`. "
                f"For a chat model, write `local/{self.name}`."
            )
        device = best_device(self._device, 4 * model.num_parameters() + _WORKING_BYTES)
        if device == "cpu" and int8.is_available():
            int8.quantize(model, folder)
        return model.to(device), tokenizer, labels["entailment"]


def _tokens(windows: Sequence[_Window]) -> int:
    return sum(len(window["input_ids"]) for window in windows)


def _load(name: str, **where: object) -> tuple[Any, Any, Path]:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32, **where)
    tokenizer = AutoTokenizer.from_pretrained(name, **where)
    return model.eval(), tokenizer, model_folder(name, **where)
