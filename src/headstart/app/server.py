"""The page's routes as one application, and the socket that serves it."""

import asyncio
import errno
import mimetypes
import signal
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from headstart.app.guard import LOOPBACK, Guard
from headstart.app.views import ROUTES
from headstart.app.workspace import Workspace
from headstart.errors import InputError

STATIC = Path(__file__).parent / "static"
# For requests that are under way when she stops the server.
SHUTDOWN_SECONDS = 3


class Place(NamedTuple):
    """Where the page is served. Beyond the loopback address, it takes a certificate."""

    host: str = LOOPBACK
    certificate: Path | None = None
    key: Path | None = None

    @classmethod
    def of(cls, host: str | None, certificate: Path | None, key: Path | None) -> "Place":
        if not (host or certificate or key):
            return cls()
        if not (host and certificate and key):
            raise InputError(
                "--host, --certificate and --key go together, so that neither the links nor your "
                "table cross a network unencrypted."
            )
        if host in ("0.0.0.0", "::") or ":" in host:
            raise InputError(
                f"--host {host}: give the name or IPv4 address that the links are to have."
            )
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        except OSError as error:
            raise InputError(
                f"{certificate} and {key} are not a certificate and its key, as PEM files without "
                f"a password: {error.strerror}."
            ) from None
        return cls(host.lower(), certificate, key)

    @property
    def scheme(self) -> str:
        return "https" if self.certificate else "http"

    def address(self, port: int, token: str) -> str:
        return f"{self.scheme}://{self.host}:{port}/?token={token}"


LOCAL = Place()


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """On any free port, if it is 0."""
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES) and host != LOOPBACK:
            raise InputError(f"--host {host} is not a name or address of this machine.") from None
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError(f"Port {port} {cause}. Give another --port.") from None
    # Without this, the body of each response waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def application(workspace: Workspace, token: str, place: Place = LOCAL) -> ASGIApp:
    def page(request: Request) -> FileResponse:
        return FileResponse(STATIC / "index.html")

    # Windows may have these as plain text in its registry, and a browser then refuses them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Starlette(
        routes=[Route("/", page), Mount("/static", StaticFiles(directory=STATIC)), *ROUTES]
    )
    app.state.workspace = workspace
    return Guard(app, token, workspace.team.holder, place.scheme, place.host)


def serve(app: ASGIApp, listener: socket.socket, place: Place = LOCAL) -> None:
    """Until Ctrl-C or SIGTERM."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ssl_certfile=place.certificate,
        ssl_keyfile=place.key,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Windows' default loop stops listening for good if a browser drops a new connection.
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
    with suppress(KeyboardInterrupt), runner:
        runner.run(uvicorn.Server(config).serve([listener]))
