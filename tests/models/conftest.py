import pytest

from discovery.config import ModelSettings
from discovery.models.pool import Models
from discovery.models.protocols import Message, Request
from tests.support.server import only_server


@pytest.fixture
def server(monkeypatch):
    with only_server(monkeypatch) as running:
        yield running


@pytest.fixture
def send(tmp_path):
    def send(settings, *texts, max_cost=None, **fields):
        requests = [Request((Message("user", text),), 20, **fields) for text in texts or ["hello"]]
        cache = tmp_path / "cache.sqlite"
        with Models().open(ModelSettings(**settings), cache, max_cost=max_cost) as chat:
            replies = dict(chat.complete(requests))
        return [replies[index] for index in range(len(requests))]

    return send


@pytest.fixture(params=["openai", "litellm"])
def model(request, server, monkeypatch):
    """Settings that reach the server through each client."""
    if request.param == "openai":
        return {"name": "test", "base_url": server.url}
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
    return {"name": "hosted_vllm/test"}
