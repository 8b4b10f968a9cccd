import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import BaseModel

from discovery.config import ModelSettings, Price, load_config
from discovery.errors import InputError
from discovery.models.cache import request_key
from discovery.models.endpoint import resolve
from discovery.models.json_replies import json_objects
from discovery.models.pool import Models
from discovery.models.protocols import Message, Request
from tests.support.models import fake_models

REQUEST = Request((Message("user", "hello"),), 10)


def test_the_key_is_the_whole_request_and_the_model():
    def key(request=REQUEST, **settings):
        given = ModelSettings(**{"name": "a", "base_url": "http://127.0.0.1/v1", **settings})
        return request_key(resolve(given).identity, request)

    changes = {
        "messages": (Message("system", "hello"),),
        "max_tokens": 11,
        "stop": ("\n",),
        "schema": {},
    }
    keys = [key(replace(REQUEST, **{name: value})) for name, value in changes.items()]
    keys += [
        key(),
        key(name="b"),
        key(base_url="http://127.0.0.1/v2"),
        key(temperature=1),
        key(max_tokens=5),
    ]
    assert len(set(keys)) == len(keys)
    assert key(concurrency=1, timeout=5, api_key_env="OTHER") == key()


def test_equal_requests_are_sent_once(monkeypatch, tmp_path):
    model = fake_models(monkeypatch)
    with Models().open(ModelSettings(), tmp_path / "cache.sqlite") as chat:
        assert sorted(dict(chat.complete([REQUEST] * 3))) == [0, 1, 2]
    assert model.requests == [REQUEST]


def test_a_cache_from_a_newer_release_is_left_alone(tmp_path):
    path = tmp_path / "cache.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    with (
        pytest.raises(InputError, match="newer release"),
        Models().open(ModelSettings(), path) as chat,
    ):
        list(chat.complete([REQUEST]))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("settings", "kind", "model"),
    [
        ({"name": "local/org/model"}, "local", "org/model"),
        ({"name": "openai/gpt-test"}, "openai", "gpt-test"),
        ({"name": "anthropic/claude"}, "litellm", "anthropic/claude"),
        ({"name": "org/model", "base_url": "http://127.0.0.1/v1"}, "openai", "org/model"),
        ({"name": "openai/openai/oss", "base_url": "http://127.0.0.1/v1"}, "openai", "openai/oss"),
    ],
)
def test_a_name_picks_its_client(settings, kind, model):
    endpoint = resolve(ModelSettings(**settings))
    assert (endpoint.kind, endpoint.model) == (kind, model)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"name": "gpt-test"}, "openai/gpt-test"),
        ({"name": "a", "base_url": "localhost:8000"}, "http://localhost"),
        ({"base_url": "http://127.0.0.1/v1"}, "needs a `name`"),
    ],
)
def test_a_model_that_cannot_be_placed_is_refused(settings, fix):
    with pytest.raises(InputError, match=fix):
        resolve(ModelSettings(**settings))


def test_a_price_is_the_configs_or_the_listed_one_or_unknown():
    own = Price(input=1, output=2)
    assert resolve(ModelSettings(name="openai/gpt-4o-mini", price=own)).price == own
    listed = resolve(ModelSettings(name="openai/gpt-4o-mini")).price
    assert 0.01 < listed.input < listed.output < 10
    assert resolve(ModelSettings(name="hosted_vllm/gpt-4o-mini")).price is None


class Shape(BaseModel):
    number: int


@pytest.mark.parametrize(
    ("reply", "numbers"),
    [
        ('```json\n{"number": 1}\n```', [1]),
        ('Here {it} is: {"number": 1}. And {"other": 2}', [1]),
        ('{"all": [{"number": 2}, {"number": 1}, {"numb', [2, 1]),
        ('{"number": "many"}', []),
        ('{"number": 1', []),
    ],
)
def test_json_is_found_among_other_words(reply, numbers):
    assert [found.number for found in json_objects(reply, Shape)] == numbers


def test_the_configs_in_the_docs_load(tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/models.md").read_text(encoding="utf-8")
    endpoints = []
    for block in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL):
        (tmp_path / "study.yaml").write_text(f"target: A\ncorpus: a.csv\n{block}", encoding="utf-8")
        config = load_config(tmp_path / "study.yaml")
        endpoints.append(resolve(config.model))
        assert config.max_cost is None or endpoints[-1].price
    assert [endpoint.kind for endpoint in endpoints] == [
        "openai",
        "litellm",
        "openai",
        "openai",
        "openai",
        "local",
        "local",
    ]
