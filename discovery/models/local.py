"""An open instruction model, run in this process."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from jinja2 import TemplateError

from discovery.errors import InputError
from discovery.models.local_loading import best_device, load_pretrained
from discovery.models.protocols import Message, Reply, Request, Stop

if TYPE_CHECKING:
    from discovery.models.local_decoding import Job

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CUT_TO_FIT = "cut to fit the model's context"

# A prompt that is too long loses the end of its last message but for this many tokens, which
# hold the question that follows the text and the marks that open the answer.
_KEPT_ENDING = 48
# Longer prompts would take gigabytes, whatever context a model claims.
_LONGEST_CONTEXT = 8192


class LocalChat:
    """A `Chat` named by its hub name or folder. It loads on first use and decodes greedily.

    The reply to a prompt that had to be cut has `CUT_TO_FIT` as its `detail`.
    """

    def __init__(self, name: str | None = None) -> None:
        self.name = name or DEFAULT_MODEL

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        if not requests:
            return
        from discovery.models.local_decoding import decode

        prompts = [self.tokenize(request.messages) for request in requests]
        jobs = [self._job(*pair) for pair in zip(requests, prompts, strict=True)]
        for index, answer in decode(self.model, jobs):
            job, text = jobs[index], self._text(answer)
            for stop in requests[index].stop:
                text = text.partition(stop)[0]
            ending = Stop.DONE if job.is_complete(answer) else Stop.TRUNCATED
            detail = CUT_TO_FIT if len(job.tokens) < len(prompts[index]) else ""
            yield index, Reply(text, ending, len(job.tokens), len(answer), detail)

    def tokenize(self, messages: Sequence[Message]) -> list[int]:
        """The messages in the model's chat format, ending where its answer starts."""
        turns = [{"role": role, "content": self._plain(content)} for role, content in messages]
        try:
            prompt = self.tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        except (TemplateError, ValueError) as error:
            raise InputError(
                f"The model {self.name!r} cannot take this conversation ({error}). "
                "Set `model` to an instruction model; their names often end in -Instruct."
            ) from None
        return list(self.tokenizer.encode(prompt, add_special_tokens=False, verbose=False))

    def _job(self, request: Request, prompt: list[int]) -> "Job":
        """What the decoder is to do for a request, cut to fit the context."""
        from discovery.models.local_decoding import Job

        config = self.model.config.get_text_config()
        context = min(getattr(config, "max_position_embeddings", 2048), _LONGEST_CONTEXT)
        max_tokens = min(request.max_tokens, context // 2)
        room = context - max_tokens
        if len(prompt) > room:
            prompt = prompt[: room - _KEPT_ENDING] + prompt[-_KEPT_ENDING:]
        return Job(prompt, max_tokens, partial(self._is_complete, request.stop))

    @property
    def model(self) -> Any:
        return self._loaded[0]

    @property
    def tokenizer(self) -> Any:
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load_pretrained(_load, self.name, "model")

    @cached_property
    def _end_tokens(self) -> set[int]:
        declared = self.model.generation_config.eos_token_id
        return {*(declared if isinstance(declared, list) else [declared])} | {
            self.tokenizer.eos_token_id
        }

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

    def _text(self, answer: list[int]) -> str:
        return str(self.tokenizer.decode(answer, skip_special_tokens=True)).lstrip()


def _load(name: str, *, local_files_only: bool) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    device = best_device()
    # Most CPUs only emulate 16-bit floats, several times slower.
    half = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    model = AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.bfloat16 if half else torch.float32, local_files_only=local_files_only
    )
    tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=local_files_only)
    return model.to(device).eval(), tokenizer
