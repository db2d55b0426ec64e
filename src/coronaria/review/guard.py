"""Only the tab that was given the token gets an answer."""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 2**20

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """The token travels in the query. A cookie would also go to every other server on this machine."""

    def __init__(self, app: ASGIApp, *, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        answer = JSONResponse({"message": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers = request.headers
        # Another site's name can be made to point at loopback, but it still arrives as the host.
        # The port is free, so that an SSH tunnel may use another.
        host = headers.get("host", "")
        name, _, port = host.partition(":")
        if name not in ("127.0.0.1", "localhost") or not (port.isdecimal() or not port):
            return 403, "this server answers only to 127.0.0.1 and localhost"
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "this server answers no other site"
        if not compare_digest(request.query_params.get("token", "").encode(), self._token):
            return 403, "the token is missing or old; open the address that `coronaria review` printed"
        length = headers.get("content-length", "")
        if request.method == "POST" and not (length.isdecimal() and int(length) <= MOST_BODY_BYTES):
            return 413, f"a request must state its length, of at most {MOST_BODY_BYTES} bytes"
        return None
