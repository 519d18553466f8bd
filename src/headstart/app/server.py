"""The page's routes as one application, and the socket that serves it."""

import asyncio
import errno
import mimetypes
import signal
import socket
from contextlib import suppress
from pathlib import Path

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


def listen(port: int) -> socket.socket:
    """On any free port, if it is 0."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError(f"Port {port} {cause}. Give another --port, or leave it out.") from None
    # Without this, the body of each response waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def application(workspace: Workspace, token: str) -> ASGIApp:
    def page(request: Request) -> FileResponse:
        return FileResponse(STATIC / "index.html")

    # Windows may have these as plain text in its registry, and a browser then refuses them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Starlette(
        routes=[Route("/", page), Mount("/static", StaticFiles(directory=STATIC)), *ROUTES]
    )
    app.state.workspace = workspace
    return Guard(app, token)


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until Ctrl-C or SIGTERM."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Windows' default loop stops listening for good if a browser drops a new connection.
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
    with suppress(KeyboardInterrupt), runner:
        runner.run(uvicorn.Server(config).serve([listener]))
