"""The page's requests. Each is checked for the token, parsed, and handed to the `Review`."""

import mimetypes
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from discovery.editing.editor import ChangedElsewhere
from discovery.editing.session import Review
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.files.templates import render
from discovery.files.text import text_hash
from discovery.review.corpus_view import CorpusView
from discovery.review.views import Address, TargetLink, render_view

mimetypes.add_type("text/javascript", ".js")  # Windows's registry often says text/plain

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def application(
    review: Review | Mapping[str, Review], token: str, command: Callable[..., str]
) -> ASGIApp:
    """Return the web application of the review page.

    Args:
        review: The session to show, or a project's sessions by target.
        token: The secret that every request must have.
        command: Spells a command for the page to show, given its name and arguments.
    """
    reviews = dict(review) if isinstance(review, Mapping) else {"": review}
    numbers = [str(number) for number in range(1, len(reviews) + 1)]
    roots = {number: f"/{token}" if number == "1" else f"/{token}/{number}" for number in numbers}
    sessions = dict(zip(numbers, reviews.values(), strict=True))

    def page(request: Request) -> Response:
        number = request.query_params.get("target", "1")
        number = number if number in sessions else "1"
        study = text_hash(str(sessions[number].file.resolve()))[:16]
        return HTMLResponse(render("review/page.html", root=roots[number], study=study))

    def links(shown: str) -> list[TargetLink]:
        return [
            TargetLink(name, f"/?token={token}&target={n}", own.summary(), n == shown)
            for n, (name, own) in zip(numbers, reviews.items(), strict=True)
            if len(reviews) > 1
        ]

    def refuse(_: Request, error: Exception) -> Response:
        status = 409 if isinstance(error, ChangedElsewhere) else 422
        return JSONResponse({"error": str(error)}, status)

    mounts = [
        Mount(root, routes=_routes(sessions[number], root, command, partial(links, number)))
        for number, root in reversed(roots.items())  # the first target's path begins the others'
    ]
    routes = [Route("/", page), *mounts]
    return _Guard(Starlette(routes=routes, exception_handlers={InputError: refuse}), token)


def _routes(
    review: Review, root: str, command: Callable[..., str], links: Callable[[], list[TargetLink]]
) -> list[BaseRoute]:
    """Return the routes of one target's `review`, which are served under the path `root`."""
    corpus = CorpusView(review.source, review.models, f"{root}/texts.csv")

    def view(request: Request) -> Response:
        """Return the view, or 204 if nothing has changed since the one that was `seen`."""
        asked, targets = request.query_params, links()
        stamp = review.stamp() + corpus.stamp(asked)
        if targets:
            stamp += fingerprint([target.summary.stamp for target in targets])
        if asked.get("seen") == stamp:
            return Response(status_code=204)
        shown = render_view(review, Address.of(asked), command, corpus.values(asked), targets)
        return JSONResponse({"stamp": stamp, **shown})

    async def act(request: Request) -> Response:
        try:
            given = await request.json()
            action, version = dict(given["action"]), str(given["version"])
            key = str(given.get("key") or "") or None
        except (ValueError, KeyError, TypeError):
            raise InputError("The request must be JSON, with an action and a version.") from None
        return JSONResponse(await run_in_threadpool(_act, review, action, version, key))

    return [
        Route("/view", view),
        Route("/texts.csv", corpus.download),
        Route("/act", act, methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]


def _act(review: Review, action: dict[str, Any], version: str, key: str | None) -> dict[str, Any]:
    match action:
        case {"action": "undo" | "redo" as way}:
            return review.step(version, back=way == "undo")._asdict()
        case {"action": "draft", "id": str(id)}:
            review.draft(id)
        case {"action": "pause" | "resume" as way}:
            review.pause(way == "pause")
        case {"action": "retry"}:
            review.retry()
        case {"action": "forget_overwritten"}:
            review.forget_overwritten()
        case {"action": "reread", "id": str(id)}:
            review.reread(id)
        case {"action": "show_prompt" | "hide_prompt" as way}:
            review.show_prompt(way == "show_prompt")
        case {"action": "answer", "answer": str(answer)}:
            review.answer(answer)
        case {"action": "finalize"}:
            review.finalize(version)
        case _:
            return review.edit(action, version, key)._asdict()
    return {"version": version}


@dataclass(frozen=True)
class _Guard:
    """Lets in only whoever has the printed address: no other user here, and no other website.

    The page has the token in its query, and all that it loads has it first in the path. A cookie
    would also be sent to every other server on this machine.
    """

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        respond = PlainTextResponse(refusal, 403) if refusal else self.app
        await respond(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return "The review page answers only at 127.0.0.1."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The review page answers no other website."
        given = request.query_params.get("token") or request.scope["path"][1:].partition("/")[0]
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            return (
                "Open the whole address that `discovery review` printed. It is new at each start."
            )
        return None
