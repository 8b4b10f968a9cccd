"""The page's requests. Each is parsed, handed to the `Review`, and answered."""

import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from discovery.editing.editor import ChangedElsewhere
from discovery.editing.session import Review
from discovery.errors import InputError
from discovery.files.templates import render
from discovery.files.text import text_hash
from discovery.review.guard import Guard
from discovery.review.views import Address, render_view

mimetypes.add_type("text/javascript", ".js")  # Windows's registry often says text/plain


def application(review: Review, token: str, command: Callable[..., str]) -> ASGIApp:
    def page(_: Request) -> Response:
        study = text_hash(str(review.file.resolve()))[:16]
        return HTMLResponse(render("review/page.html", token=token, study=study))

    def view(request: Request) -> Response:
        """Nothing, if the page has `seen` how things stand."""
        asked, stamp = request.query_params, review.stamp()
        if asked.get("seen") == stamp:
            return Response(status_code=204)
        return JSONResponse({"stamp": stamp, **render_view(review, Address.of(asked), command)})

    async def act(request: Request) -> Response:
        try:
            given = await request.json()
            action, version = dict(given["action"]), str(given["version"])
        except (ValueError, KeyError, TypeError):
            raise InputError("The request must be JSON, with an action and a version.") from None
        return JSONResponse(await run_in_threadpool(_act, review, action, version))

    def refuse(_: Request, error: Exception) -> Response:
        status = 409 if isinstance(error, ChangedElsewhere) else 422
        return JSONResponse({"error": str(error)}, status)

    own = [
        Route("/view", view),
        Route("/act", act, methods=["POST"]),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    routes = [Route("/", page), Mount(f"/{token}", routes=own)]
    return Guard(Starlette(routes=routes, exception_handlers={InputError: refuse}), token)


def _act(review: Review, action: dict[str, Any], version: str) -> dict[str, Any]:
    match action:
        case {"action": "undo" | "redo" as way}:
            return review.step(version, back=way == "undo")._asdict()
        case {"action": "draft", "id": str(id)}:
            review.draft(id)
        case {"action": "pause" | "resume" as way}:
            review.pause(way == "pause")
        case {"action": "finalize"}:
            review.finalize(version)
        case _:
            return review.edit(action, version)._asdict()
    return {"version": version}
