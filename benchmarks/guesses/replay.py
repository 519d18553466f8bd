"""A local server that speaks OpenAI's protocol, and answers what a function tells it to."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple


class Request(NamedTuple):
    body: dict[str, Any]
    headers: Message

    @property
    def row(self) -> dict[str, str]:
        return json.loads(self.body["messages"][-1]["content"])


class Reply(NamedTuple):
    body: Any
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()


def completion(
    label: str | list[str], confidence: float = 1.0, finish_reason: str = "stop"
) -> Reply:
    text = json.dumps(label, ensure_ascii=False)
    parts = ['{"label": ' + text[0], text[1:-1], text[-1] + "}"]
    logs = [-0.1, math.log(confidence), -0.1]
    tokens = [{"token": part, "logprob": log} for part, log in zip(parts, logs, strict=True)]
    message = {"role": "assistant", "content": "".join(parts)}
    choice = {"message": message, "finish_reason": finish_reason, "logprobs": {"content": tokens}}
    return Reply({"choices": [choice]})


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer: Callable[[Request], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests = answer, list[Request]()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := Request(body, self.headers))
        reply = self.server.answer(request)
        content = json.dumps(reply.body).encode()
        with suppress(OSError):  # the client may have given up
            self.send_response(reply.status)
            for name, value in (("Content-Type", "application/json"), *reply.headers):
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments: Any) -> None:
        pass


@contextmanager
def serving(answer: Callable[[Request], Reply]) -> Iterator[Server]:
    with Server(answer) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
