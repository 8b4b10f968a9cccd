"""A model's linear layers in 8-bit integers, for x86 CPUs: a quarter of the memory of 32-bit
floats, and up to five times their speed.

Rounding alone ruins a language model, because a few features of each activation are a hundred
times larger than the rest and leave those no digits. So weights and activations are both turned by
one orthogonal matrix first, which spreads the large features out and leaves the product as it was
(Ashkboos et al. 2024, QuaRot).
"""

import platform
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import safe_open
from scipy.linalg import hadamard

_BLOCK = 64
_ROTATION = torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5, dtype=torch.float32)
# Without VNNI, products are summed in pairs in 16 bits, which full 8-bit weights would overflow.
_WEIGHT_LIMIT = 63
_INPUT_LIMIT = 127
_INPUT_ZERO = 128
# Rows that are rounded at once: few enough to stay in the processor's cache.
_ROWS_AT_ONCE = 64


def is_available() -> bool:
    return platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()


def quantize(model: torch.nn.Module, folder: Path) -> None:
    """Replace the linear layers of a model that was loaded from `folder`. The rest gets floats."""
    files = {}
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            files.update(dict.fromkeys(file.keys(), path))
    for name, layer in list(model.named_modules()):
        if isinstance(layer, torch.nn.Embedding):
            layer.register_forward_hook(lambda _layer, _tokens, vectors: vectors.float())
        elif type(layer) is torch.nn.Linear and layer.in_features % _BLOCK == 0:
            weight = layer.weight
            # A mapped file counts as memory for as long as it is open, and the model's stays open.
            if stored := files.get(f"{name}.weight"):
                with safe_open(stored, "pt") as file:
                    weight = file.get_tensor(f"{name}.weight")
            model.set_submodule(name, Int8Linear(weight, layer.bias))
        elif not list(layer.children()):
            layer.float()


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Each row of the weights, and each token, has a scale of its own."""

    @torch.no_grad()
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        whole = torch.empty(weight.shape, dtype=torch.int8)
        self._scales = torch.empty(len(weight))
        for start in range(0, len(weight), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scaled, scales = _scaled(weight[rows].float(), _WEIGHT_LIMIT)
            whole[rows], self._scales[rows] = scaled.round_(), scales[:, 0]
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._bias = None if bias is None else bias.float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        whole, scales = _rounded(inputs)
        outputs = torch.ops.onednn.qlinear_pointwise(
            *(whole, 1.0, _INPUT_ZERO, self._packed, self._scales, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        ).mul_(scales)
        if self._bias is not None:
            outputs += self._bias
        return outputs.view(*inputs.shape[:-1], -1)


# Queries, keys and values are made from one tensor, and so are the two halves of a gated layer.
@lru_cache(maxsize=1)
def _rounded(inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scaled, scales = _scaled(inputs.flatten(end_dim=-2), _INPUT_LIMIT)
    return scaled.add_(_INPUT_ZERO + 0.5).to(torch.uint8), scales


def _scaled(rows: torch.Tensor, limit: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows, rotated and scaled to reach `limit`, and the factors that undo the scaling."""
    turned = (rows.reshape(-1, _BLOCK) @ _ROTATION).view(rows.shape)
    largest = torch.maximum(turned.amax(dim=1, keepdim=True), -turned.amin(dim=1, keepdim=True))
    scales = largest.clamp_(min=1e-12) / limit
    return turned.mul_(1 / scales), scales
