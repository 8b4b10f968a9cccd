"""Only whoever was given the address may come in: not other users here, and not other websites."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """The page has the token in its query, and all that it loads has it first in the path.

    A cookie would also be sent to every other server on this machine.
    """

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self.app)(
            scope, receive, with_headers
        )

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
