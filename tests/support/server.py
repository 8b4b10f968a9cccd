"""A chat server on loopback, in OpenAI's protocol and in Anthropic's, that does as a test says."""

import json
import socket
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from discovery.models.remote import retries


@dataclass
class Call:
    path: str
    headers: dict[str, str]
    body: dict[str, Any]

    @property
    def last(self):
        """The last message's text."""
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]


@dataclass
class Response:
    body: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


HANG_UP = Response(None)


def completion(content, *, finish="stop", tokens=(100, 10), usage=(), **message):
    choice = {"role": "assistant", "content": content, **message}
    return Response(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": "test",
            "choices": [{"index": 0, "message": choice, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": tokens[0],
                "completion_tokens": tokens[1],
                "total_tokens": sum(tokens),
                **dict(usage),
            },
        }
    )


def anthropic_message(text, *, stop="end_turn"):
    return Response(
        {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "test",
            "content": [{"type": "text", "text": text}],
            "stop_reason": stop,
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
    )


def error(status, message, code=None, headers=None):
    body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}
    return Response(body, status, headers or {})


# What llama.cpp's server says to every call until its model is in memory.
LOADING = Response(
    {"error": {"message": "Loading model", "type": "unavailable_error", "code": 503}}, 503
)


class Server(ThreadingHTTPServer):
    """`answer` maps a `Call` to a `Response`, or to the text of a plain completion."""

    request_queue_size = 128

    def __init__(self, answer=lambda call: "fine"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.calls = []
        self.closing = threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def in_turn(self, *responses):
        """Give these responses in order, and the last one from then on."""
        left = list(responses)
        self.answer = lambda call: left.pop(0) if left[1:] else left[0]

    def hang(self):
        self.closing.wait()
        return HANG_UP

    def handle_error(self, request, client_address):
        """Clients that time out or are killed leave broken pipes; anything else is a test's bug."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


@contextmanager
def only_server(monkeypatch, answer=lambda call: "fine"):
    """A server, with short waits between retries. Looking up any other host fails the test."""
    look_up, others = socket.getaddrinfo, []

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            others.append(host)
            raise socket.gaierror(f"a test asked for {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    with Server(answer) as server:
        yield server
    assert not others


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        response = HANG_UP if self.server.closing.is_set() else self.server.answer(call)
        if response is HANG_UP:
            self.close_connection = True
            return
        if isinstance(response, str):
            response = completion(response)
        content = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content.encode())))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content.encode())

    do_GET = do_HEAD = do_POST

    def log_message(self, *_):
        pass
