"""Starts one server after another on the same installation, and tells clients where it is."""

import signal
import time

from harness.errors import NoAnswerError
from harness.installation import Installation
from harness.server import Server

from .waiting import StalledError


class Supervisor:
    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._url: str | None = None
        self._launched_at = time.monotonic()
        self.server = Server(installation)
        self.start_up_seconds = 0.0

    def url(self) -> str:
        """No client is sent to a dead server's port, which another program may have taken."""
        if url := self._url:
            return url
        raise NoAnswerError("the server is down")

    def launch(self) -> None:
        self._launched_at = time.monotonic()
        self.server = Server(self._installation)

    def await_ready(self) -> None:
        self._url = self.server.await_url()
        self.start_up_seconds = time.monotonic() - self._launched_at

    def restart(self) -> None:
        self.close()
        self.launch()
        self.await_ready()

    def kill(self) -> None:
        if (status := self.close()) != -signal.SIGKILL:
            raise StalledError(f"the server ended by itself with status {status}")

    def terminate(self) -> None:
        self._url = None
        self.server.process.terminate()

    def close(self) -> int:
        self._url = None
        return self.server.kill()
