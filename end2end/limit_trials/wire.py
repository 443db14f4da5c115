"""Requests on plain sockets, which can be left open or sent in any shape."""

import json
import socket
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from http.client import HTTPResponse
from urllib.parse import urlsplit

from harness.api import ANSWER_SECONDS
from harness.errors import SetupError

Headers = dict[str, str]


@dataclass(frozen=True)
class Reply:
    status: int
    code: str
    seconds: float


@dataclass
class Wire:
    url: str
    sockets: ExitStack = field(default_factory=ExitStack)

    def connect(self) -> socket.socket:
        """The connection stays open until `sockets` is closed."""
        address = ("127.0.0.1", urlsplit(self.url).port or 0)
        return self.sockets.enter_context(socket.create_connection(address, ANSWER_SECONDS))

    def send(self, call: str, headers: Headers, body: bytes = b"", *, hold: bool = False) -> Reply:
        """Times the request from connecting to the whole answer. With `hold`, a stream is left open."""
        if "Transfer-Encoding" not in headers:
            headers = headers | {"Content-Length": str(len(body))}
        lines = [f"{name}: {value}" for name, value in (headers | {"Host": "localhost"}).items()]
        request = "\r\n".join([f"{call} HTTP/1.1", f"Origin: {self.url}", *lines, "", ""]).encode() + body
        started = time.monotonic()
        connection = self.connect()
        connection.sendall(request)
        with HTTPResponse(connection) as response:
            response.begin()
            is_problem = response.getheader("Content-Type") == "application/problem+json"
            code = json.load(response)["code"] if is_problem else ""
        if not hold:
            connection.close()
        return Reply(response.status, code, time.monotonic() - started)

    def fill(
        self, count: int, expected: int, call: str, headers: Headers, body: bytes = b"", *, hold: bool = False
    ) -> None:
        """Requests up to a limit, each of which must get the expected status."""
        for number in range(1, count + 1):
            if (status := self.send(call, headers, body, hold=hold).status) != expected:
                raise SetupError(f"request {number} of {count}, `{call}`, got {status} and not {expected}")
