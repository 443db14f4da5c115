"""What a stand-in for a connected system is made of: JSON over HTTP, on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseServer
from typing import TypeVar

from .values import Json

AnyServer = TypeVar("AnyServer", bound=BaseServer)


class JsonServer(ThreadingHTTPServer):
    # A plan's reads may all arrive at once.
    request_queue_size = 1024

    def __init__(self, handler: type["JsonHandler"]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"


class JsonHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    # Otherwise each reply's body waits for the acknowledgement of its headers.
    disable_nagle_algorithm = True

    def read_json(self) -> Json:
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def reply(self, status: HTTPStatus, value: Json) -> None:
        body = json.dumps(value).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def running(server: AnyServer) -> Iterator[AnyServer]:
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
