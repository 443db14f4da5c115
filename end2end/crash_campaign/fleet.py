"""Three servers on one PostgreSQL. They are killed and paused, and PostgreSQL is restarted under them."""

import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import Enum
from itertools import cycle

from harness import waiting

from .evidence import Evidence
from .mishap import Kill, Mishap, Scene
from .supervisor import Supervisor

PLANS_BETWEEN_BLOWS = 80
# Longer than a server's lease, so that the others take its plans over.
PAUSE_SECONDS = 7


class Blow(Enum):
    KILL = "server killed"
    PAUSE_IN_CALL = "server paused while calls were in flight"
    PAUSE = "server paused at any point"
    RESTART = "PostgreSQL restarted"


class Fleet(Mishap):
    servers = 3
    explains_server_errors = True

    def __init__(self, plans: int, restart_postgres: str) -> None:
        self._plans = plans
        self._restart_postgres = restart_postgres

    def strike(self, scene: Scene) -> None:
        blows = cycle(Blow)
        while len(scene.diary.pages) < self._plans or len(scene.kills) < len(Blow):
            self._await_plans(scene)
            self._deal(scene, next(blows), scene.random.choice(scene.supervisors))
        scene.await_business()

    def _await_plans(self, scene: Scene) -> None:
        enough = len(scene.diary.pages) + min(PLANS_BETWEEN_BLOWS, self._plans // len(Blow))
        waiting.until(lambda: len(scene.diary.pages) >= enough, "plans to be proposed", poll_seconds=0.02)

    def _deal(self, scene: Scene, blow: Blow, victim: Supervisor) -> None:
        if blow is Blow.PAUSE:
            with _paused(scene, victim):
                scene.kills.append(Kill(blow.value, len(scene.target.in_flight())))
                _outlast_the_lease(scene)
            return
        with ExitStack() as afterwards:
            with scene.target.pausing():
                scene.await_calls_in_flight()
                scene.kills.append(Kill(blow.value, len(scene.target.in_flight())))
                if blow is Blow.RESTART:
                    subprocess.run(["bash", "-c", self._restart_postgres], check=True)
                elif blow is Blow.KILL:
                    victim.kill()
                    afterwards.callback(victim.restart)
                else:
                    afterwards.enter_context(_paused(scene, victim))
                    afterwards.callback(_outlast_the_lease, scene)
            scene.await_business()

    def unmet_expectations(self, scene: Scene, evidence: Evidence) -> Iterator[str]:
        for supervisor in scene.supervisors:
            if supervisor.server.process.returncode != -signal.SIGKILL:
                yield f"a server ended by itself:\n{supervisor.server.last_words()}"


@contextmanager
def _paused(scene: Scene, victim: Supervisor) -> Iterator[None]:
    with scene.target.with_a_paused_caller():
        with victim.paused():
            yield
        # What it had begun arrives meanwhile.
        scene.await_business()


def _outlast_the_lease(scene: Scene) -> None:
    time.sleep(PAUSE_SECONDS)
    scene.await_business()
