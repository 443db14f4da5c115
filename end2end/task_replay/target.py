"""The connected system: a loopback HTTP service that answers from a script."""

import threading
from http import HTTPStatus

from harness.loopback import JsonHandler, JsonServer
from harness.values import Json, JsonObject

from .script import Script
from .tasks import Call, Task, Tool


class Target(JsonServer):
    def __init__(self, routes: dict[str, Tool]) -> None:
        super().__init__(_Handler)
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


class _Handler(JsonHandler):
    server: Target

    def do_POST(self) -> None:
        self.reply(*self.server.answer(self.path, self.read_json()))
