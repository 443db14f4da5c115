"""SIGTERM while calls are in flight."""

import socket
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from harness import waiting

from .books import Write
from .evidence import Evidence, time_of
from .mishap import Mishap, Scene


class Termination(Mishap):
    def __init__(self) -> None:
        self._in_flight: list[Write] = []
        self._exit_status: int | None = None
        self._exited_at = 0.0

    def strike(self, scene: Scene) -> None:
        scene.await_business()
        port = urlsplit(scene.supervisor.url()).port or 0
        with scene.target.pausing():
            scene.await_calls_in_flight()
            scene.supervisor.terminate()
            # Only then is it certain that the replies come to a server that is shutting down.
            waiting.until(lambda: not _is_listening(port), "the server to close its port", poll_seconds=0.02)
            self._in_flight = scene.target.in_flight()
        self._exit_status = scene.supervisor.server.await_exit()
        self._exited_at = time.time()
        scene.supervisor.restart()

    def unmet_expectations(self, scene: Scene, evidence: Evidence) -> Iterator[str]:
        if self._exit_status != 0:
            yield f"the server's exit status was {self._exit_status}"
        for write in self._in_flight:
            outcomes = evidence.receipts_for(write, "outcome")
            if not any(
                each["outcome"] == "succeeded" and time_of(each) <= self._exited_at for each in outcomes
            ):
                yield f"{write.label} was in flight, and the server left without recording its success"
        for receipt in evidence.receipts:
            if receipt.get("outcome") == "unknown":
                yield f"{receipt['step']} of {receipt['plan']} became unconfirmed"


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
