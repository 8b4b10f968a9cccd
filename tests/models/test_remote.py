"""Every outcome of a call, through both clients, against a loopback server."""

import socket
import threading
import time
from email.utils import formatdate

import pytest

from discovery.errors import InputError
from discovery.models.protocols import Stop
from tests.support.server import (
    HANG_UP,
    Response,
    Server,
    anthropic_message,
    completion,
    error,
)

KEY = "sk-test-0123456789abcdef"


def numbered(count):
    return [f"text {number}" for number in range(count)]


def test_a_reply_comes_with_its_tokens(server, model, send):
    [reply] = send(model)
    assert (reply.text, reply.fault, reply.input_tokens, reply.output_tokens) == (
        "fine",
        None,
        100,
        10,
    )
    [call] = server.calls
    assert call.path == "/v1/chat/completions"
    assert (call.body["model"], call.body["max_tokens"], call.body["temperature"]) == (
        "test",
        20,
        0,
    )


@pytest.mark.parametrize(
    ("response", "stop"),
    [
        (completion(None, finish="content_filter"), Stop.FILTERED),
        (completion(None), Stop.FILTERED),
        (error(400, "The response was filtered.", "content_filter"), Stop.FILTERED),
        (error(400, "Your request was rejected.", "content_policy_violation"), Stop.FILTERED),
        (error(400, "Your prompt was flagged.", "invalid_prompt"), Stop.FILTERED),
        (completion(None, refusal="I cannot help with that."), Stop.REFUSED),
        (error(403, "Request blocked: prompt injection patterns detected", 403), Stop.FILTERED),
        (error(403, 'Your input was flagged for "violence".', 403), Stop.FILTERED),
        (completion("half a", finish="sensitive"), Stop.FILTERED),
        (error(400, "Too many tokens.", "context_length_exceeded"), Stop.OVERFLOW),
        (error(400, "the request exceeds the available context size"), Stop.OVERFLOW),
        (error(400, "Something else."), Stop.ERROR),
    ],
)
def test_a_fault_of_one_text_is_its_reply_and_is_not_retried(server, model, send, response, stop):
    server.answer = lambda call: response if call.last == "text 1" else "fine"
    assert [reply.stop for reply in send(model, *numbered(3))] == [Stop.DONE, stop, Stop.DONE]
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("response", "fix"),
    [
        (error(401, "Incorrect API key provided.", "invalid_api_key"), "api_key_env"),
        (error(403, "This key may not use that model."), "api_key_env"),
        (error(404, "The model `test` does not exist.", "model_not_found"), "model's name"),
        (error(429, "You exceeded your current quota.", "insufficient_quota"), "Add credit"),
        (error(429, "Slow down.", headers={"Retry-After": "3600"}), "Wait 3600 seconds"),
    ],
)
def test_a_fault_of_the_run_stops_it_at_once(server, model, send, response, fix):
    server.in_turn(response)
    with pytest.raises(InputError, match=fix) as raised:
        send({**model, "concurrency": 2}, *numbered(50))
    assert server.host in str(raised.value)
    assert len(server.calls) <= 2


def test_nothing_listening_stops_the_run(model, send, monkeypatch):
    with socket.socket() as unused:  # bound, so that nobody else has the port, but not listening
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", url)
        with pytest.raises(InputError, match=r"cannot be reached.*Start the server"):
            send({**model, "base_url": url} if "base_url" in model else model, *numbered(50))


@pytest.mark.parametrize(
    "passing",
    [
        *(error(status, "Not now.") for status in (408, 409, 429, 500, 503)),
        error(500, "Context size has been exceeded.", 500),
        error(402, "Calls in flight hold your credit.", 402, {"Retry-After": "0.001"}),
        HANG_UP,
        Response("<html>Gateway</html>"),
    ],
)
def test_a_passing_fault_is_retried(server, model, send, passing):
    server.in_turn(passing, passing, "fine")
    assert send(model)[0].text == "fine"


def test_there_is_one_retry_layer(server, model, send):
    server.in_turn(error(500, "Broken."))
    [reply] = send({**model, "retries": 2})
    assert reply.stop is Stop.ERROR
    assert "Broken." in reply.detail
    assert len(server.calls) == 3


@pytest.mark.parametrize("header", [{"Retry-After": "0.3"}, {"retry-after-ms": "300"}])
def test_retry_after_is_honoured(server, model, send, header):
    times = []

    def answer(call):
        times.append(time.monotonic())
        return "fine" if times[1:] else error(429, "Slow down.", headers=header)

    server.answer = answer
    assert send(model)[0].text == "fine"
    assert times[1] - times[0] >= 0.3


def test_retry_after_may_be_a_date(server, model, send):
    tomorrow = formatdate(time.time() + 86400, usegmt=True)
    server.in_turn(error(429, "Slow down.", headers={"Retry-After": tomorrow}))
    with pytest.raises(InputError, match=r"Wait 86\d\d\d seconds"):
        send(model)


def test_a_hang_times_out_and_costs_one_text(server, model, send):
    server.answer = lambda call: server.hang() if call.last == "text 0" else "fine"
    hung, other = send({**model, "timeout": 0.5, "retries": 1}, *numbered(2))
    assert (hung.stop, other.stop) == (Stop.ERROR, Stop.DONE)
    assert "timeout" in hung.detail
    assert [call.last for call in server.calls].count("text 0") == 2


def test_an_outage_ends_the_run_and_is_not_replayed(server, model, send):
    settings = {**model, "retries": 0, "concurrency": 1}
    server.in_turn("fine", "fine", error(503, "Down."))
    with pytest.raises(InputError, match="calls in a row"):
        send(settings, *numbered(15))
    server.in_turn("fine")
    server.calls.clear()
    assert {reply.text for reply in send(settings, *numbered(15))} == {"fine"}
    assert len(server.calls) == 13


def test_calls_fill_the_concurrency_limit_and_never_pass_it(server, model, send):
    together, running, most = threading.Barrier(4, timeout=10), [], []

    def answer(call):
        running.append(call.last)
        most.append(len(running))
        together.wait()
        running.remove(call.last)
        return call.last

    server.answer = answer
    assert [r.text for r in send({**model, "concurrency": 4}, *numbered(12))] == numbered(12)
    assert max(most) == 4


def test_max_cost_is_never_passed_and_counts_earlier_runs(server, model, send):
    server.in_turn(completion("fine", tokens=(10, 20)))  # 30 cents each
    priced = {**model, "price": {"input": 10_000, "output": 10_000}}
    for _ in range(2):
        with pytest.raises(InputError, match="Raise `max_cost`"):
            send(priced, *numbered(20), max_cost=2)
        assert len(server.calls) == 5
    assert len(send(priced, *numbered(20), max_cost=10)) == len(server.calls) == 20


def test_max_cost_needs_a_price(server, model, send):
    with pytest.raises(InputError, match=r"price of .* is unknown"):
        send(model, max_cost=1)
    assert not server.calls


@pytest.mark.parametrize(
    "name", ["openai/test", "hosted_vllm/test", "lm_studio/test", "deepinfra/test"]
)
def test_openais_key_goes_to_no_other_server(server, send, monkeypatch, name):
    provider = name.partition("/")[0]
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    if provider == "openai":
        monkeypatch.setenv("OPENAI_ORG_ID", KEY)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nauthorization: {KEY}")
        send({"name": name, "base_url": server.url})
    else:
        monkeypatch.delenv(f"{provider.upper()}_API_KEY", raising=False)
        monkeypatch.setenv(f"{provider.upper()}_API_BASE", server.url)
        send({"name": name})
    [call] = server.calls
    assert KEY not in str(call)


def test_a_named_key_is_sent_and_reaches_no_message_or_file(
    server, model, send, monkeypatch, tmp_path
):
    monkeypatch.setenv("MY_PASS", KEY + "\n")
    keyed = {**model, "api_key_env": "MY_PASS"}
    server.in_turn(
        error(400, f"Bad request from {KEY}."), error(401, f"Wrong: sk-te****cdef, {KEY}")
    )
    assert "from [key]" in send(keyed)[0].detail
    with pytest.raises(InputError, match="Check the key in MY_PASS") as raised:
        send(keyed, "another")
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert "cdef" not in str(raised.value)
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_openai_needs_its_key_only_for_what_is_not_stored(server, send, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    first = send({"name": "openai/gpt-test"})
    assert server.calls[0].body["model"] == "gpt-test"
    monkeypatch.delenv("OPENAI_API_KEY")
    assert send({"name": "openai/gpt-test"}) == first
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        send({"name": "openai/gpt-test"}, "another")


def test_a_redirect_is_not_followed(server, send):
    with Server() as elsewhere:
        server.in_turn(Response("", 307, {"Location": f"{elsewhere.url}/chat/completions"}))
        with pytest.raises(InputError, match="Check `base_url`"):
            send({"name": "test", "base_url": server.url})
    assert not elsewhere.calls


def test_anthropics_own_protocol(server, send, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_BASE", f"http://{server.host}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    claude = {"name": "anthropic/claude-haiku-4-5", "concurrency": 1}
    server.in_turn(
        error(529, "Overloaded"),
        anthropic_message("fine"),
        anthropic_message("", stop="refusal"),
        error(400, "prompt is too long: 300000 tokens > 200000 maximum"),
        error(400, "Your credit balance is too low to access the Anthropic API."),
    )
    assert [r.stop for r in send(claude, *numbered(3))] == [Stop.DONE, Stop.FILTERED, Stop.OVERFLOW]
    assert (server.calls[0].path, server.calls[0].headers["x-api-key"]) == ("/v1/messages", KEY)
    with pytest.raises(InputError, match="Add credit"):
        send(claude, "another")


def test_an_unknown_provider_gets_a_suggestion(send):
    with pytest.raises(InputError, match="Did you mean 'anthropic'"):
        send({"name": "antropic/claude"})


def test_a_self_hosted_provider_with_no_address_is_refused(server, send, monkeypatch):
    monkeypatch.delenv("HOSTED_VLLM_API_BASE", raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(InputError, match="has no server"):
        send({"name": "hosted_vllm/test"})
    assert not server.calls
