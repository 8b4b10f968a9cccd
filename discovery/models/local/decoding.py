"""Greedy decoding of many prompts at once, with no work done twice.

`generate` pads a batch to its longest row, keeps computing rows that have finished, and reads a
shared opening once for every row. Here the tokens of all rows are packed into one sequence, and a
token that several prompts reach by the same path is computed once. An attention function,
registered through transformers' `AttentionInterface`, lets each token see only its own row.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface, PreTrainedModel, StoppingCriteriaList

# Architectures whose only exchange between tokens is ordinary attention. Others use `generate`.
PACKABLE = frozenset(
    {"gemma3_text", "granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3"}
)
_ATTENTION = "discovery_packed"
# Tokens whose keys and values are held at once. This bounds memory, whatever the sample's size.
_WAVE_TOKENS = 5120
# Prompt tokens in one pass: enough to keep matrix products efficient, few enough that attention
# across rows, which is computed and then masked, stays cheap.
_PASS_TOKENS = 320
# A pass that needs this share of the stored tokens reads them all, which is quicker than a copy.
_MOST_SLOTS = 0.6


@dataclass(frozen=True)
class Job:
    """A prompt's tokens, how many may follow, and a test of whether an answer is complete."""

    tokens: Sequence[int]
    max_tokens: int
    is_complete: Callable[[list[int]], bool]


class Answer(NamedTuple):
    """The tokens that the model chose for a job."""

    tokens: list[int]
    logits: torch.Tensor
    """The scores of the whole vocabulary, from which the last token was chosen."""


def decode(model: PreTrainedModel, jobs: Sequence[Job]) -> Iterator[tuple[int, Answer]]:
    """Yield each job's index and its greedy continuation, as it ends."""
    if model.config.model_type not in PACKABLE:
        yield from decode_singly(model, jobs)
        return
    with _packing(model):
        for rows in _waves(jobs):
            yield from _Wave(model, rows).run(jobs)


def decode_singly(model: PreTrainedModel, jobs: Sequence[Job]) -> Iterator[tuple[int, Answer]]:
    """Yield what `decode` does from one `generate` call a job, which suits any architecture."""
    for index, job in enumerate(jobs):
        yield index, _generate(model, job)


def _generate(model: PreTrainedModel, job: Job) -> Answer:
    def is_complete(rows: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        answer = rows[0, len(job.tokens) :].tolist()
        return torch.tensor([job.is_complete(answer)], device=rows.device)

    tokens = torch.tensor([job.tokens], device=model.device)
    output = model.generate(
        tokens,
        attention_mask=torch.ones_like(tokens),
        max_new_tokens=job.max_tokens,
        do_sample=False,
        repetition_penalty=1.0,
        stopping_criteria=StoppingCriteriaList([is_complete]),
        return_dict_in_generate=True,
        output_logits=True,
    )
    return Answer(output.sequences[0, len(job.tokens) :].tolist(), output.logits[-1][0])


@contextmanager
def _packing(model: PreTrainedModel) -> Iterator[None]:
    """Set the model up for packed passes, and leave it as it was."""
    on_mkl = model.device.type == "cpu" and torch.backends.mkl.is_available()
    layers = [layer for layer in model.modules() if on_mkl and type(layer) is torch.nn.Linear]
    model.set_attn_implementation(_ATTENTION)
    for layer in layers:
        layer.forward = partial(_weights_first, layer)
    try:
        yield
    finally:
        model.set_attn_implementation("sdpa")
        for layer in layers:
            vars(layer).pop("forward", None)


def _weights_first(layer: torch.nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
    """A linear layer as `(W @ x.T).T`, which MKL computes up to 3 times as fast for few rows."""
    product = layer.weight @ inputs.flatten(end_dim=-2).T
    outputs = product.T.contiguous().view(*inputs.shape[:-1], -1)
    return outputs if layer.bias is None else outputs + layer.bias


@dataclass
class _Row:
    """One prompt on its way through a wave."""

    index: int
    max_tokens: int  # 0 for a row that only reads a piece of a long prompt
    slots: list[int]  # where each of its tokens so far is stored, by position
    pending: list[int]  # its last tokens, which the model has not read yet
    answer: list[int] = field(default_factory=list)


def _waves(jobs: Sequence[Job]) -> Iterator[list[_Row]]:
    """Split prompts into waves that fit in memory, giving shared openings shared slots."""
    rows: list[_Row] = []
    known: dict[tuple[int, int], int] = {}  # (slot before, token) -> slot
    used = reserved = 0
    for index, job in enumerate(jobs):
        if used + reserved >= _WAVE_TOKENS:
            yield rows
            rows, known, used, reserved = [], {}, 0, 0
        row = _Row(index, job.max_tokens, slots=[], pending=[])
        for position, token in enumerate(job.tokens, start=1):
            if len(row.pending) == _PASS_TOKENS:
                rows.append(_Row(index, 0, row.slots.copy(), row.pending))
                row.pending = []
            path = (row.slots[-1] if row.slots else -1, token)
            # A row reads its own last token even if another has: its answer starts there.
            if path not in known or position == len(job.tokens):
                known[path] = used
                used += 1
                row.pending.append(token)
            row.slots.append(known[path])
        rows.append(row)
        reserved += job.max_tokens
    if rows:
        yield rows


class _Wave:
    """Rows that are decoded together, and the keys and values of all their tokens."""

    def __init__(self, model: PreTrainedModel, rows: list[_Row]) -> None:
        self._model = model
        self._rows = rows
        self._used = sum(len(row.pending) for row in rows)
        self._capacity = self._used + sum(row.max_tokens for row in rows)
        self._layers: dict[int, torch.Tensor] = {}

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Answer]]:
        live = self._rows
        while live:
            unfinished = []
            for rows in _passes(live):
                for row, logits in zip(rows, self._read(rows), strict=True):
                    if not row.max_tokens:
                        continue
                    row.answer.append(token := int(logits.argmax()))
                    if jobs[row.index].is_complete(row.answer) or len(row.answer) >= row.max_tokens:
                        yield row.index, Answer(row.answer, logits)
                        continue
                    row.pending = [token]
                    row.slots.append(self._used)
                    self._used += 1
                    unfinished.append(row)
            live = unfinished

    @torch.inference_mode()
    def _read(self, rows: list[_Row]) -> torch.Tensor:
        """Read the rows' pending tokens in one pass. Returns each row's logits for its next."""
        device = self._model.device
        counts = torch.tensor([len(row.pending) for row in rows])
        owner = torch.repeat_interleave(counts)
        positions = torch.cat(
            [torch.arange(len(row.slots) - len(row.pending), len(row.slots)) for row in rows]
        )
        # The position that each slot has in each row; a slot of another row lies in the future.
        place = torch.full((len(rows), self._used), self._capacity)
        for number, row in enumerate(rows):
            place[number, row.slots] = torch.arange(len(row.slots))
        read = (place < self._capacity).any(dim=0).nonzero().flatten()
        if len(read) > _MOST_SLOTS * self._used:
            read = slice(self._used)
        write = [slot for row in rows for slot in row.slots[-len(row.pending) :]]
        return self._model(
            input_ids=torch.tensor([[t for row in rows for t in row.pending]], device=device),
            position_ids=positions[None].to(device),
            logits_to_keep=(counts.cumsum(0) - 1).to(device),
            use_cache=False,
            packed=_Pass(
                self._layers,
                self._capacity,
                write=torch.tensor(write, device=device),
                read=read,
                distance=(positions[:, None] - place[:, read][owner]).to(device),
            ),
        ).logits[0]


def _passes(rows: list[_Row]) -> Iterator[list[_Row]]:
    batch: list[_Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row.pending)
        if size >= _PASS_TOKENS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass
class _Pass:
    """What the attention layers need to know in one forward pass."""

    layers: dict[int, torch.Tensor]  # by layer: keys and values, by head and slot
    capacity: int
    write: torch.Tensor  # the slots of this pass's tokens
    read: torch.Tensor | slice  # the slots that any of them attends to
    distance: torch.Tensor  # tokens by read slots: how far back it lies, negative if hidden
    masks: dict[int | None, torch.Tensor] = field(default_factory=dict)

    def remember(self, layer: int, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        """Store a layer's new keys and values, and return all that this pass attends to."""
        new = torch.cat([key, value])
        if layer not in self.layers:
            self.layers[layer] = new.new_zeros((*new.shape[:2], self.capacity, new.shape[3]))
        self.layers[layer][:, :, self.write] = new
        return self.layers[layer][:, :, self.read]

    def mask(self, window: int | None, dtype: torch.dtype, repeats: int) -> torch.Tensor:
        if window not in self.masks:
            hidden = (self.distance < 0) | (self.distance >= (window or self.capacity))
            mask = torch.zeros_like(hidden, dtype=dtype)
            self.masks[window] = mask.masked_fill(hidden, -torch.inf).repeat(repeats, 1)
        return self.masks[window]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    packed: _Pass,
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    keys, values = packed.remember(module.layer_idx, key, value)
    # Query heads that share keys go as one long head, so that those keys are read once.
    sharing = query.shape[1] // len(keys)
    output = torch.nn.functional.scaled_dot_product_attention(
        query.reshape(1, len(keys), -1, query.shape[-1]),
        keys[None],
        values[None],
        attn_mask=packed.mask(sliding_window, query.dtype, sharing),
        scale=scaling,
    )
    return output.reshape(query.shape).transpose(1, 2).contiguous(), None


AttentionInterface.register(_ATTENTION, _attend)
