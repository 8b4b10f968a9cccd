"""Linear layers in 8-bit integers for x86 CPUs, and the quantised weights that are kept on disk.

They take a quarter of the memory of 32-bit floats, and are up to five times as fast. Rounding alone
ruins a language model, because a few features of each activation are a hundred times larger than
the rest and leave those no digits. So weights and activations are both rotated by one orthogonal
matrix first, which spreads the large features out and leaves the product as it was (Ashkboos et
al. 2024, QuaRot).
"""

import os
import platform
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import torch
from huggingface_hub import constants
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from scipy.linalg import hadamard

from discovery.files.text import text_hash
from discovery.progress import log, track

_BLOCK = 64
_ROTATION = torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5, dtype=torch.float32)
# Without VNNI, products are summed in pairs in 16 bits, which full 8-bit weights would overflow.
_WEIGHT_LIMIT = 63
_INPUT_LIMIT = 127
_INPUT_ZERO = 128
# Few enough rows to stay in the processor's cache while they are rounded.
_ROWS_AT_ONCE = 64


class QuantizedWeight(NamedTuple):
    """A rotated weight matrix as integers, and the scale of each row."""

    integers: torch.Tensor
    scales: torch.Tensor


_Product = Callable[[torch.Tensor], torch.Tensor]
"""Rounds rows that are scaled to the range of 8 bits, and multiplies them by a layer's integers."""


def is_available() -> bool:
    """Check that this processor and this build of torch can multiply in integers."""
    return _kernel() is not None


def quantize(model: torch.nn.Module, folder: Path) -> None:
    """Replace a model's linear layers with integer ones, and give its other layers floats.

    The integer weights are kept on disk, so they are computed only at the first load.

    Args:
        model: The model, which is changed in place.
        folder: The folder that it was loaded from.
    """
    sources = {}
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            sources.update(dict.fromkeys(file.keys(), path))
    kept = kept_folder(folder)
    if not kept.exists():
        log.info("Converting the model to 8-bit integers, into %s. This happens once.", kept)
    layers = list(model.named_modules())
    for name, layer in track(layers, "Preparing the model", len(layers)):
        if isinstance(layer, torch.nn.Embedding):
            layer.register_forward_hook(_as_floats)
        elif type(layer) is torch.nn.Linear and layer.in_features % _BLOCK == 0:
            path = kept / f"{name}.safetensors"
            weight = _read_kept(path)
            if weight is None:
                weight = quantize_weight(_float_weight(layer, f"{name}.weight", sources))
                _keep(weight, path)
            model.set_submodule(name, Int8Linear(weight, layer.bias))
        elif not list(layer.children()):
            layer.float()


def kept_folder(folder: Path) -> Path:
    """Return where the integer weights of the model in `folder` are kept.

    The name changes whenever one of the model's files does.
    """
    files = [
        (str(path), path.stat().st_size, path.stat().st_mtime_ns)
        for path in sorted(folder.resolve().iterdir())
        if path.suffix in (".safetensors", ".bin")
    ]
    name = text_hash(repr((_BLOCK, _WEIGHT_LIMIT, files)))[:16]
    return Path(constants.HF_ASSETS_CACHE, "dimension-discovery", "int8", name)


@torch.no_grad()
def quantize_weight(weight: torch.Tensor) -> QuantizedWeight:
    """Rotate a weight matrix and round it, with one scale for each row."""
    integers = torch.empty(weight.shape, dtype=torch.int8)
    scales = torch.empty(len(weight))
    for start in range(0, len(weight), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        scaled, row_scales = _scaled(weight[rows].float(), _WEIGHT_LIMIT)
        integers[rows] = scaled.round_()
        scales[rows] = row_scales[:, 0]
    return QuantizedWeight(integers, scales)


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """A linear layer in which each row of the weights, and each token, has a scale of its own."""

    def __init__(self, weight: QuantizedWeight, bias: torch.Tensor | None) -> None:
        super().__init__()
        kernel = _kernel()
        assert kernel is not None
        self._product = kernel(weight.integers)
        self._scales = weight.scales.clone()  # a view would keep the whole file mapped
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Return the layer's outputs for `inputs`, as 32-bit floats."""
        scaled, scales = _scaled_inputs(inputs)
        outputs = self._product(scaled).mul_(self._scales).mul_(scales)
        if self._bias is not None:
            outputs += self._bias
        return outputs.view(*inputs.shape[:-1], -1)


@cache
def _kernel() -> Callable[[torch.Tensor], _Product] | None:
    """Return the quickest library that computes a trial product correctly, if any does.

    The operators are private to torch, so a release may remove them or change their arguments.
    """
    if platform.machine() not in ("x86_64", "AMD64"):
        return None
    # With only AVX2, oneDNN copies the weights at every call, which makes decoding 4 times as slow.
    is_avx2 = torch.backends.cpu.get_cpu_capability() == "AVX2"
    waves = torch.arange(8.0 * _BLOCK).sin().view(8, _BLOCK)
    weights, rows = (waves * _WEIGHT_LIMIT).round(), (waves * _INPUT_LIMIT).round()
    for kernel in (_fbgemm, _onednn) if is_avx2 else (_onednn, _fbgemm):
        with suppress(AttributeError, RuntimeError, TypeError):
            if torch.equal(kernel(weights.to(torch.int8))(rows), rows @ weights.T):
                return kernel
    return None


def _fbgemm(integers: torch.Tensor) -> _Product:
    with warnings.catch_warnings(action="ignore"):  # torch has deprecated its quantised tensors
        weights = torch._make_per_tensor_quantized_tensor(integers, 1.0, 0)
    packed = torch.ops.quantized.linear_prepack(weights, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda rows: multiply(rows, 1.0, _INPUT_ZERO, packed)


def _onednn(integers: torch.Tensor) -> _Product:
    multiply = partial(
        torch.ops.onednn.qlinear_pointwise,
        x_scale=1.0,
        x_zero_point=_INPUT_ZERO,
        qw=torch.ops.onednn.qlinear_prepack(integers, None),
        w_scale=torch.ones(len(integers)),
        w_zero_point=torch.zeros(len(integers), dtype=torch.int64),
        bias=None,
        output_scale=1.0,
        output_zero_point=0,
        output_dtype=torch.float32,
        post_op_name="none",
        post_op_args=[],
        post_op_algorithm="",
    )
    return lambda rows: multiply(qx=(rows + (_INPUT_ZERO + 0.5)).to(torch.uint8))


def _as_floats(_layer: torch.nn.Module, _tokens: object, vectors: torch.Tensor) -> torch.Tensor:
    return vectors.float()


def _float_weight(layer: torch.nn.Linear, key: str, sources: dict[str, Path]) -> torch.Tensor:
    """Read a weight from a file that is closed again, since a mapped file counts as memory."""
    if key not in sources:
        return layer.weight
    with safe_open(sources[key], "pt") as file:
        return file.get_tensor(key)


def _read_kept(path: Path) -> QuantizedWeight | None:
    """Return the weight that is kept at `path`, or None if it is missing or damaged."""
    try:
        return QuantizedWeight(**load_file(path))
    except (OSError, SafetensorError, TypeError):
        return None


def _keep(weight: QuantizedWeight, path: Path) -> None:
    """Store a weight if the disk allows it. Otherwise it is computed again at the next load."""
    unfinished = path.with_suffix(f".{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        save_file(weight._asdict(), unfinished)
        unfinished.replace(path)
    except (OSError, SafetensorError):
        with suppress(OSError):
            unfinished.unlink()


# Queries, keys and values are made from one tensor, and so are the two halves of a gated layer.
@lru_cache(maxsize=1)
def _scaled_inputs(inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return _scaled(inputs.flatten(end_dim=-2), _INPUT_LIMIT)


def _scaled(rows: torch.Tensor, limit: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the rows, rotated and scaled to reach `limit`, and the factors that undo the scale."""
    rotated = (rows.reshape(-1, _BLOCK) @ _ROTATION).view(rows.shape)
    largest = torch.maximum(rotated.amax(dim=1, keepdim=True), -rotated.amin(dim=1, keepdim=True))
    scales = largest.clamp_(min=1e-12) / limit
    return rotated.mul_(1 / scales), scales
