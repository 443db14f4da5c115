"""The connected system: a loopback HTTP service that answers from a script."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .script import Script
from .tasks import Call, Task, Tool
from .values import Json, JsonObject


class Target(ThreadingHTTPServer):
    # A plan's reads may all arrive at once.
    request_queue_size = 1024

    def __init__(self, routes: dict[str, Tool]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._routes = routes
        self._lock = threading.Lock()
        self._script = Script(Task("", []))

    def play(self, task: Task) -> list[Call]:
        """Answers for this task from now on. The log returned grows until the next task begins."""
        with self._lock:
            self._script = Script(task)
            return self._script.log

    def answer(self, path: str, args: JsonObject) -> tuple[HTTPStatus, Json]:
        tool = self._routes.get(path) or Tool(path, {}, is_write=True)
        with self._lock:
            recording = self._script.receive(Call(tool, args))
        if recording is None:
            return HTTPStatus.OK, {}
        if recording.fails:
            return HTTPStatus.UNPROCESSABLE_ENTITY, {"error": recording.error}
        return HTTPStatus.OK, recording.result


class _Handler(BaseHTTPRequestHandler):
    server: Target
    protocol_version = "HTTP/1.1"
    # Otherwise each reply's body waits for the acknowledgement of its headers.
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        args = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.answer(self.path, args)
        body = json.dumps(reply).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def running(routes: dict[str, Tool]) -> Iterator[Target]:
    with Target(routes) as target:
        threading.Thread(target=target.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield target
        finally:
            target.shutdown()
