"""Serve a review on this machine until Ctrl-C."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress

import uvicorn

from discovery.editing.session import Review
from discovery.errors import InputError
from discovery.review.routes import application

HOST = "127.0.0.1"
# On the same port, a restart finds by itself the edits that the browser could not save.
USUAL_PORT = 8642


def _any_command(name: str, *arguments: str) -> str:
    return " ".join(["discovery", name, "CONFIG", *arguments])


def serve(
    review: Review | Mapping[str, Review],
    *,
    port: int | None = None,
    open_browser: bool = True,
    announce: Callable[[str], object] = print,
    command: Callable[..., str] = _any_command,
) -> None:
    """Show a review in the browser, until Ctrl-C.

    Args:
        review: The session, from `Study.review`, or the sessions from `Project.review`.
        port: The port to listen on. By default it is 8642, or any other if that is taken.
        open_browser: Whether to open the page.
        announce: Is called with the page's address.
        command: Spells a command for the page to show, given its name and arguments.
    """
    token = secrets.token_urlsafe(24)
    settings = uvicorn.Config(
        application(review, token, command),
        log_level="error",
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    with _listen(port) as listener, ExitStack() as sessions, suppress(KeyboardInterrupt):
        for session in review.values() if isinstance(review, Mapping) else [review]:
            sessions.enter_context(closing(session))
        address = f"http://{HOST}:{listener.getsockname()[1]}/?token={token}"
        announce(address)
        if open_browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        _run(uvicorn.Server(settings), listener)


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    """Serve from a thread, since in a notebook this one has an event loop running already."""
    stopped = threading.Event()

    def run() -> None:
        try:
            server.run([listener])
        finally:
            stopped.set()

    threading.Thread(target=run, daemon=True).start()
    try:
        while not stopped.wait(0.2):  # Windows cannot interrupt a wait that has no limit
            pass
    finally:
        server.should_exit = True
        stopped.wait()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = os.strerror(error.errno or 0)
        raise InputError(
            f"--port: cannot listen on {port} ({cause}). Name another port, or leave --port out."
        ) from None
