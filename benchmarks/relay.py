"""A server on loopback whose replies are files, so that a large model's answers can be replayed.

Each prompt is written to `<hash>.prompt.txt` in a folder, and its call waits until there is a
`<hash>.reply.txt` beside it. So any model can answer, with no API, and a folder of earlier replies
repeats a run exactly. The files quote the data, so keep them out of the repository.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from discovery.config import ModelSettings
from discovery.files.atomic import write_text
from discovery.files.text import read_text, text_hash
from discovery.models.cost import BYTES_PER_TOKEN

_LONGEST_WAIT = 24 * 3600
_CALLS_AT_ONCE = 64


class _Server(ThreadingHTTPServer):
    request_queue_size = 16 * _CALLS_AT_ONCE


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, folder: Path, *arguments: Any) -> None:
        self._folder = folder
        super().__init__(*arguments)

    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "\n\n".join(message["content"] for message in call["messages"])
        reply = read_text(reply_file(prompt, self._folder))
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
        usage = {
            "prompt_tokens": len(prompt.encode()) // BYTES_PER_TOKEN,
            "completion_tokens": len(reply.encode()) // BYTES_PER_TOKEN,
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice], "usage": usage}).encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        """Keep the terminal for the benchmark's own output."""


@contextmanager
def relay(folder: Path) -> Iterator[ModelSettings]:
    """Serve the replies in `folder`, and yield the settings that reach the server."""
    with _Server(("127.0.0.1", 0), partial(_Handler, folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield ModelSettings(
                name="relayed",
                base_url=f"http://127.0.0.1:{server.server_port}/v1",
                timeout=_LONGEST_WAIT,
                concurrency=_CALLS_AT_ONCE,
            )
        finally:
            server.shutdown()


def reply_file(prompt: str, folder: Path) -> Path:
    """Return the file in `folder` that holds the reply to `prompt`, once there is one."""
    name = text_hash(prompt)[:12]
    reply = folder / f"{name}.reply.txt"
    if not reply.exists():
        write_text(folder / f"{name}.prompt.txt", prompt)
    while not reply.exists():
        time.sleep(3)
    return reply
