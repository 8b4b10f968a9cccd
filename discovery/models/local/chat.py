"""An open instruction model, run in this process."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import TemplateError

from discovery.errors import InputError
from discovery.models.choices import odds_text
from discovery.models.local.loading import (
    Device,
    best_device,
    load_pretrained,
    model_folder,
    require_libraries,
)
from discovery.models.protocols import CUT_TO_FIT, Message, Reply, Request, Stop
from discovery.models.thoughts import SPENT_ON_THOUGHT, with_thoughts_closed, without_thoughts

if TYPE_CHECKING:
    from discovery.models.local.decoding import Answer, Job

# A prompt that is too long loses the end of its last message but for this many tokens, which
# hold the question that follows the text and the marks that open the answer.
_KEPT_ENDING = 64
# Longer prompts would take gigabytes, whatever context a model claims.
_LONGEST_CONTEXT = 8192
# A model with more parameters runs on a CPU in 8-bit integers, which is three times as fast.
_WORTH_QUANTIZING = 3e8
# One with more than these would take 4 GB in 32-bit floats.
_LARGE = 1e9
# What decoding needs beside the weights. A GPU with less room is passed over.
_WORKING_BYTES = 1e9
# Some chat formats tell the model the date. Replies must not change from day to day.
_TODAY, _FIXED_DAY = re.compile(r"strftime_now\([^)]*\)"), "'1 January 2025'"


class LocalChat:
    """A `Chat` named by its hub name or folder. It loads on first use and decodes greedily."""

    def __init__(self, name: str, device: Device = "auto") -> None:
        self.name = name
        self._device = device

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Yield the index of each of `requests` with its reply, as it ends."""
        if not requests:
            return
        require_libraries(self.name)
        from discovery.models.local.decoding import decode

        prompts = [self.tokenize(request.messages) for request in requests]
        jobs = [self._job(*pair) for pair in zip(requests, prompts, strict=True)]
        for index, answer in decode(self.model, jobs):
            job = jobs[index]
            ending = Stop.DONE if job.is_complete(answer.tokens) else Stop.TRUNCATED
            detail = CUT_TO_FIT if len(job.tokens) < len(prompts[index]) else ""
            text = self._reply_text(requests[index], answer)
            if ending is Stop.TRUNCATED and not text:
                detail = SPENT_ON_THOUGHT
            yield index, Reply(text, ending, len(job.tokens), len(answer.tokens), detail)

    def tokenize(self, messages: Sequence[Message]) -> list[int]:
        """Return the tokens of `messages` in the model's chat format, up to its answer."""
        turns = [{"role": role, "content": self._plain(content)} for role, content in messages]
        opening = turns.pop()["content"] if messages[-1].role == "assistant" else ""
        try:
            prompt = self.tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        except (TemplateError, ValueError) as error:
            raise InputError(
                f"The model {self.name!r} cannot take this conversation ({error}). "
                "Set `model` to an instruction model; their names often end in -Instruct."
            ) from None
        return self._encode(with_thoughts_closed(prompt) + opening)

    def _job(self, request: Request, prompt: list[int]) -> "Job":
        """Return the decoder's job for a request, with its prompt cut to fit the context."""
        from discovery.models.local.decoding import Job

        config = self.model.config.get_text_config()
        context = min(getattr(config, "max_position_embeddings", 2048), _LONGEST_CONTEXT)
        max_tokens = min(request.max_tokens, context // 2)
        room = context - max_tokens
        if len(prompt) > room:
            prompt = prompt[: room - _KEPT_ENDING] + prompt[-_KEPT_ENDING:]
        if request.choices:
            return Job(prompt, 1, is_complete=bool)
        return Job(prompt, max_tokens, partial(self._is_complete, request.stop))

    def _reply_text(self, request: Request, answer: "Answer") -> str:
        if request.choices:
            space = " " if request.messages[-1].role == "assistant" else ""
            first, second = (self._encode(space + word)[0] for word in request.choices)
            return odds_text(float(answer.logits[first] - answer.logits[second]))
        text = self._text(answer.tokens)
        for stop in request.stop:
            text = text.partition(stop)[0]
        return text

    @property
    def model(self) -> Any:
        """The transformers model."""
        return self._loaded[0]

    @property
    def tokenizer(self) -> Any:
        """The model's tokenizer."""
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model, tokenizer, folder = load_pretrained(_read_files, self.name, "model")
        return _prepared(model, folder, self._device), tokenizer

    @cached_property
    def _end_tokens(self) -> set[int]:
        declared = self.model.generation_config.eos_token_id
        tokens = declared if isinstance(declared, list) else [declared]
        return {*tokens, self.tokenizer.eos_token_id}

    @cached_property
    def _control_marks(self) -> re.Pattern[str]:
        added = self.tokenizer.added_tokens_decoder.values()
        marks = [re.escape(token.content) for token in added if token.special]
        return re.compile("|".join(marks) or "(?!)")

    def _plain(self, content: str) -> str:
        """Break up marks such as `<|im_end|>`, so that a text cannot end its own turn."""
        return self._control_marks.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", content)

    def _is_complete(self, stops: Sequence[str], answer: list[int]) -> bool:
        return answer[-1] in self._end_tokens or any(stop in self._text(answer) for stop in stops)

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _text(self, answer: list[int]) -> str:
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return without_thoughts(self.tokenizer.decode(answer, **options))


def _read_files(name: str, **where: object) -> tuple[Any, Any, Path]:
    """Return a model as it is stored, its tokenizer and its folder."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(name, dtype="auto", **where).eval()
    tokenizer = AutoTokenizer.from_pretrained(name, **where)
    if isinstance(tokenizer.chat_template, str):
        tokenizer.chat_template = _TODAY.sub(_FIXED_DAY, tokenizer.chat_template)
    return model, tokenizer, model_folder(name, **where)


def _prepared(model: Any, folder: Path, setting: Device) -> Any:
    """Return the model on its device, in the type of numbers that suits its size."""
    import torch

    from discovery.models.local import int8

    parameters = model.num_parameters()
    # Most CPUs only emulate 16-bit floats, several times slower, which only memory can justify.
    dtype, size = ("bfloat16", 2) if parameters > _LARGE else ("float32", 4)
    device = best_device(setting, size * parameters + _WORKING_BYTES, dtype)
    if device == "cpu" and parameters > _WORTH_QUANTIZING and int8.is_available():
        int8.quantize(model, folder)
        return model
    return model.to(device, getattr(torch, dtype))
