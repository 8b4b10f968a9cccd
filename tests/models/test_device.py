"""Which device a model gets, with simulated GPUs, and what happens without PyTorch."""

import sys

import pytest
import torch

from discovery.errors import InputError
from discovery.models.local import loading
from discovery.models.local.chat import LocalChat
from discovery.models.local.embedding import SentenceEmbedder
from discovery.models.local.entailment import EntailmentModel
from discovery.models.local.loading import best_device
from discovery.models.protocols import entailment_request


@pytest.fixture
def gpu(monkeypatch):
    """Simulate a GPU of some kind that has 5.7 GB free."""

    def attach(kind, error=None):
        def ones(*shape, device, dtype):
            if error:
                raise RuntimeError(error)
            return torch.full(shape, 1, dtype=dtype)

        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: kind == "cuda")
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (5.7e9, 8e9))
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: kind == "mps")
        monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 5.7e9)
        monkeypatch.setattr(torch.mps, "driver_allocated_memory", lambda: 0)

    loading._computes.cache_clear()
    yield attach
    loading._computes.cache_clear()


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_gpu_is_used_if_it_has_room_and_the_config_allows(gpu, kind):
    gpu(kind)
    assert best_device("auto", 2e9) == kind
    assert best_device("auto", 6e9) == "cpu"
    assert best_device("cpu", 2e9) == "cpu"


def test_a_card_without_kernels_is_passed_over_with_one_warning(gpu, caplog):
    gpu("cuda", "CUDA error: no kernel image is available\nMore advice")
    assert [best_device("auto"), best_device("auto")] == ["cpu", "cpu"]
    assert caplog.text.count("cannot use the GPU (CUDA error: no kernel image is available)") == 1


@pytest.mark.parametrize(
    "use",
    [
        lambda: list(LocalChat("some/model").complete([entailment_request("a", "b")])),
        lambda: list(EntailmentModel("some/model").complete([entailment_request("a", "b")])),
        lambda: SentenceEmbedder("some/model").embed(["a"]),
        lambda: SentenceEmbedder("model").embed(["a"]),
    ],
)
def test_without_torch_a_local_model_says_what_else_to_use(monkeypatch, use):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"needs PyTorch.*model on a server"):
        use()
