"""The database takes no writes for a while, and the same process has to recover."""

import resource
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from harness import waiting

from .evidence import Evidence, time_of
from .mishap import Mishap, Scene
from .relay import Relay

# With the clients' pauses, these take long enough for the server to try its plans several times.
FAILED_REQUESTS = 200


class Outage(Mishap):
    # An outcome that could not be recorded is taken up again only after this time.
    call_timeout = "2s"
    explains_server_errors = True

    def __init__(self) -> None:
        self._began_at = self._ended_at = 0.0

    @abstractmethod
    def _without_database(self, scene: Scene) -> AbstractContextManager[None]: ...

    def strike(self, scene: Scene) -> None:
        scene.await_business()
        with ExitStack() as outage:
            # The replies come during the outage, to plans that have further effects to send.
            with scene.target.pausing():
                scene.await_calls_in_flight()
                outage.enter_context(self._without_database(scene))
                self._began_at = time.time()
            # Clients who only watch their running plans would ask for no write.
            for client in scene.clients:
                client.take_on_more()
            waiting.until(lambda: scene.diary.failed_requests >= FAILED_REQUESTS, "requests to fail")
            self._ended_at = time.time()
        scene.await_business()

    def unmet_expectations(self, scene: Scene, evidence: Evidence) -> Iterator[str]:
        if unanswered := scene.diary.unanswered:
            yield f"the server was running, yet left {len(unanswered)} requests unanswered: {unanswered[0]}"
        for write in evidence.arrivals:
            # A call whose intent was committed just before the outage may still arrive during it.
            was_under_way = any(
                time_of(each) <= self._began_at for each in evidence.receipts_for(write, "intent")
            )
            if self._began_at < write.arrived_at < self._ended_at and not was_under_way:
                yield f"{write.label} was started during the outage"


class FullDisk(Outage):
    @contextmanager
    def _without_database(self, scene: Scene) -> Iterator[None]:
        """No file of the server's can be written, its log included."""
        process = scene.supervisor.server.process.pid
        limits = resource.prlimit(process, resource.RLIMIT_FSIZE)
        resource.prlimit(process, resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            resource.prlimit(process, resource.RLIMIT_FSIZE, limits)


class LostDatabase(Outage):
    def __init__(self, relay: Relay) -> None:
        super().__init__()
        self._relay = relay

    def _without_database(self, scene: Scene) -> AbstractContextManager[None]:
        return self._relay.cut()
