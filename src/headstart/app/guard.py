"""Keeps the page to whoever has its address: not other users, nor other sites in her browser."""

from collections.abc import Callable
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headstart.app.team import HOST

LOOPBACK = "127.0.0.1"
# All that an invited person may ask for.
GUEST_PATHS = {
    "/",
    "/picture",
    *(f"/api/{x}" for x in ("state", "next", "card", "label", "skip", "undo", "classes", "reason")),
}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """There is no cookie, since a browser would send it to every other port of this machine."""

    def __init__(
        self, app: ASGIApp, token: str, guest: Callable[[str], str | None], scheme: str, host: str
    ) -> None:
        """`guest` gives the name of the invited person whose token that is."""
        self._app, self._token, self._guest = app, token.encode(), guest
        self._scheme, self._hosts = scheme, (host, "localhost") if host == LOOPBACK else (host,)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        """It also notes in the request's scope which `person` has sent it."""
        # Any port will do, so that the page also works through a tunnel.
        host = request.headers.get("host", "")
        if host.partition(":")[0].lower() not in self._hosts:
            return f"This page answers only at {self._hosts[0]}."
        if request.headers.get("origin", own := f"{self._scheme}://{host}") != own:
            return "Other sites may not use this page."
        if request.scope["path"].startswith("/static/"):  # the same files for everyone
            return None
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if request.method == "GET":  # as for a picture or a link, which cannot send a header
            token = token or request.query_params.get("token", "")
        person = HOST if compare_digest(token.encode(), self._token) else self._guest(token)
        if person is None:
            return (
                "Open the whole address that 'headstart open' printed, with its token. "
                "A link that was withdrawn no longer works."
            )
        if person != HOST and request.scope["path"] not in GUEST_PATHS:
            return "An invited person can only label."
        request.scope["person"] = person
        return None
