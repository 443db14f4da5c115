"""Starts one server after another on the same installation, and tells clients where it is."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from random import choice

from harness.errors import NoAnswerError, StalledError
from harness.installation import Installation
from harness.server import Server


class Supervisor:
    def __init__(self, installation: Installation, name: str = "server") -> None:
        self._installation = installation
        self._name = name
        self._url: str | None = None
        self._launched_at = time.monotonic()
        self.server = Server(installation, name=name)
        self.start_up_seconds = 0.0

    @property
    def is_up(self) -> bool:
        return self._url is not None

    @property
    def has_ended(self) -> bool:
        return self.server.process.poll() is not None

    def account(self) -> str:
        return f"{self._name} has exit status {self.server.process.poll()}:\n{self.server.last_words()}"

    def url(self) -> str:
        """No client is sent to a dead server's port, which another program may have taken."""
        if url := self._url:
            return url
        raise NoAnswerError("the server is down")

    def launch(self) -> None:
        self._launched_at = time.monotonic()
        self.server = Server(self._installation, name=self._name)

    def await_ready(self) -> None:
        self._url = self.server.await_url()
        self.start_up_seconds = time.monotonic() - self._launched_at

    def restart(self) -> None:
        self.close()
        self.launch()
        self.await_ready()

    def kill(self) -> None:
        if self.has_ended or self.close() != -signal.SIGKILL:
            raise StalledError(f"{self._name} had ended before it was killed")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Requests that it had taken are answered afterwards."""
        url, self._url = self._url, None
        self.server.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.server.process.send_signal(signal.SIGCONT)
            self._url = url

    def terminate(self) -> None:
        self._url = None
        self.server.process.terminate()

    def close(self) -> int:
        self._url = None
        return self.server.kill()


def any_url(supervisors: list[Supervisor]) -> str:
    """As a load balancer would choose."""
    return choice([each for each in supervisors if each.is_up] or supervisors).url()
