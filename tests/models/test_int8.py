"""Integer layers against the floats that they replace."""

from unittest.mock import Mock

import pytest
import torch
from huggingface_hub import constants
from transformers import AutoConfig, AutoModelForCausalLM

from discovery.models.local import int8

TOKENS = torch.arange(20)[None]

pytestmark = pytest.mark.skipif(not int8.is_available(), reason="needs an x86 processor")


@pytest.fixture(autouse=True)
def assets(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("assets")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(folder))
    return folder


def save_model(folder, *, tied=True, seed=0):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 128, "intermediate_size": 96, "num_attention_heads": 4}
    config = AutoConfig.for_model(
        "granite", vocab_size=50, num_hidden_layers=2, tie_word_embeddings=tied, **sizes
    )
    AutoModelForCausalLM.from_config(config).bfloat16().save_pretrained(folder)


@torch.no_grad()
def rounded_logits(folder):
    model = AutoModelForCausalLM.from_pretrained(folder)
    int8.quantize(model, folder)
    return model(TOKENS).logits


def error(approximate, exact):
    return float((approximate - exact).norm() / exact.norm())


@torch.no_grad()
def test_a_huge_feature_leaves_the_others_their_digits():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(256, 70), torch.randn(1, 9, 256)
    inputs[..., 3], layer.weight[:, 3] = 100, 0
    inputs[0, 0] = 0
    # Rounded as they are, the other features would be off by a quarter.
    layer.weight[:, :64] = 0
    rounded = int8.Int8Linear(int8.quantize_weight(layer.weight), layer.bias)
    assert error(rounded(inputs), layer(inputs)) < 0.05


@torch.no_grad()
@pytest.mark.parametrize("tied", [True, False])
def test_a_saved_model_gives_nearly_the_same_logits(tmp_path, tied):
    save_model(tmp_path, tied=tied)
    exact = AutoModelForCausalLM.from_pretrained(tmp_path).float()
    assert 0 < error(rounded_logits(tmp_path), exact(TOKENS).logits) < 0.05


def test_weights_are_quantised_once_unless_a_kept_one_is_damaged(tmp_path, monkeypatch):
    save_model(tmp_path)
    first = rounded_logits(tmp_path)
    quantize_weight = Mock(wraps=int8.quantize_weight)
    monkeypatch.setattr(int8, "quantize_weight", quantize_weight)
    assert torch.equal(rounded_logits(tmp_path), first)
    assert quantize_weight.call_count == 0
    kept = next(int8.kept_folder(tmp_path).iterdir())
    kept.write_bytes(kept.read_bytes()[:-10])
    assert torch.equal(rounded_logits(tmp_path), first)
    assert quantize_weight.call_count == 1


def test_a_model_that_was_saved_again_does_not_get_the_old_weights(tmp_path):
    save_model(tmp_path)
    rounded_logits(tmp_path)
    save_model(tmp_path, seed=1)
    exact = AutoModelForCausalLM.from_pretrained(tmp_path).float()
    assert error(rounded_logits(tmp_path), exact(TOKENS).logits.detach()) < 0.05


def test_a_model_loads_where_no_weights_can_be_kept(tmp_path, assets):
    (assets / "dimension-discovery").touch()
    save_model(tmp_path)
    assert rounded_logits(tmp_path).isfinite().all()


def test_a_torch_without_the_private_operators_has_no_integer_layers(monkeypatch):
    monkeypatch.setattr(torch.ops, "onednn", object())
    assert int8._kernel.__wrapped__() in (int8._fbgemm, None)
    monkeypatch.setattr(torch.ops, "quantized", object())
    assert int8._kernel.__wrapped__() is None


@pytest.mark.skipif(not int8.is_available(), reason="this processor has no integer kernels")
def test_both_libraries_give_the_same_product():
    torch.manual_seed(0)
    integers = torch.randint(-63, 64, (40, 128), dtype=torch.int8)
    rows = torch.rand(5, 128) * 254 - 127
    exact = rows.round() @ integers.float().T
    assert torch.equal(int8._fbgemm(integers)(rows), exact)
    assert torch.equal(int8._onednn(integers)(rows), exact)
