"""Calls that never finish: they end at a deadline, and count towards `max_cost` in later runs."""

import json
import signal
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler

import pytest

from discovery.errors import InputError
from discovery.models.cache import ReplyCache
from discovery.models.protocols import Stop
from discovery.models.remote import chat
from tests.support.server import HANG_UP, Response, completion, error

# With only output priced, a call that reaches its limit of 20 tokens costs one dollar.
PRICE = {"price": {"input": 0, "output": 50_000}}


@pytest.fixture
def spent(tmp_path):
    def read():
        with closing(ReplyCache(tmp_path / "cache.sqlite")) as cache:
            return sum(usage.cost for usage in cache.usage().values())

    return read


@pytest.fixture(autouse=True)
def warmed_up(server, model, send):
    """Make one free call, so that no timed call waits for the client's imports."""
    server.in_turn(Response(completion("fine").body, headers={"Connection": "close"}))
    send({**model, "price": {"input": 0, "output": 0}}, "warm-up")
    server.calls.clear()


def trickle(server, seconds, body=b""):
    """Make the server send spaces for `seconds`, then `body`. Return an event for a hang-up."""
    hung_up = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n")
            end = time.monotonic() + seconds
            try:
                while time.monotonic() < end and not server.closing.wait(0.02):
                    self.wfile.write(b" ")
                self.wfile.write(body)
            except OSError:
                hung_up.set()

    server.RequestHandlerClass = Handler
    return hung_up


def test_a_reply_that_trickles_spaces_ends_at_the_deadline(server, model, send, spent):
    hung_up = trickle(server, seconds=60)
    [reply] = send({**model, **PRICE, "timeout": 0.5, "retries": 1})
    assert reply.stop is Stop.ERROR
    assert "3 times `model.timeout`" in reply.detail
    assert spent() == len(server.calls) == 2
    if "base_url" in model:  # litellm offers no way to close a call's connection
        assert hung_up.wait(10)


def test_a_reply_may_follow_spaces_for_longer_than_the_timeout(server, model, send):
    trickle(server, seconds=1.3, body=json.dumps(completion("fine").body).encode())
    assert send({**model, "timeout": 1, "retries": 0})[0].text == "fine"


@pytest.mark.parametrize("ending", ["silence", "hang-up", "gateway timeout"])
def test_calls_that_were_cut_off_count_in_later_runs(server, model, send, spent, ending):
    responses = {"hang-up": HANG_UP, "gateway timeout": error(504, "Gateway timeout.")}
    server.answer = lambda call: responses.get(ending) or server.hang()
    for run in range(4):
        with suppress(InputError):
            send({**model, **PRICE, "timeout": 0.5, "retries": 0}, f"text {run}", max_cost=2.5)
    assert len(server.calls) == 2


def test_a_timeout_before_the_reply_is_billed_with_it(server, model, send):
    server.answer = lambda call: "fine" if len(server.calls) > 1 else server.hang()
    [reply] = send({**model, "timeout": 1})
    assert (reply.text, reply.output_tokens) == ("fine", 20 + 10)


def test_an_error_from_the_server_costs_nothing(server, model, send, spent):
    server.in_turn(error(500, "Broken."))
    send(model | PRICE)
    assert spent() == 0


def test_a_call_in_flight_when_the_run_fails_is_billed(server, model, send, spent, monkeypatch):
    monkeypatch.setattr(chat, "_SECONDS_TO_DRAIN", 0.05)
    both_arrived = threading.Barrier(2, timeout=30)

    def answer(call):
        both_arrived.wait()
        return server.hang() if call.last == "slow" else error(401, "No.", "invalid_api_key")

    server.answer = answer
    with pytest.raises(InputError, match="valid key"):
        send(model | PRICE, "slow", "refused")
    assert spent() == 1


def test_a_call_in_flight_at_ctrl_c_is_billed_and_asked_again(server, model, send, spent):
    def interrupt(call):
        time.sleep(0.2)  # until the main thread waits for replies
        signal.raise_signal(signal.SIGINT)
        return server.hang()

    server.answer = interrupt
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            send(model | PRICE)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert spent() == 1
    server.in_turn("fine")
    assert send(model | PRICE)[0].text == "fine"
