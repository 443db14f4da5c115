"""SIGKILL, again and again, at points drawn from a seed."""

import time
from collections.abc import Iterator
from enum import Enum
from itertools import islice
from random import Random

from harness import waiting
from harness.errors import StalledError

from .mishap import Kill, Mishap, Scene
from .target import Catch

LATEST_CALL = 6
# That late writes land before a start. It is low, so that many arrive after the server has sent them again.
LANDING_CHANCE = 0.15


class Timed(Enum):
    START_UP = "during start-up"
    RECOVERY = "during recovery"
    AT_WORK = "after a delay"


LONGEST_DELAY_SECONDS = {Timed.RECOVERY: 0.03, Timed.AT_WORK: 0.5}


class Kills(Mishap):
    def __init__(self, count: int) -> None:
        self._count = count

    def strike(self, scene: Scene) -> None:
        scene.await_business()
        # Each point is in the life of a new server, so this one has to go first.
        _kill(scene, Timed.AT_WORK)
        for point in islice(_points(scene.random, scene.target.deduplicates), self._count - 1):
            scene.target.drain()
            if isinstance(point, Catch):
                _kill_on_call(scene, point)
            else:
                _kill_on_time(scene, point)
        scene.target.drain()
        scene.supervisor.restart()
        scene.await_business()


def _points(random: Random, has_look_ups: bool) -> Iterator[Catch | Timed]:
    """Dealt like cards, so that even a short campaign meets every point."""
    catches = [catch for catch in Catch if has_look_ups or catch is not Catch.LOOK_UP]
    deck: list[Catch | Timed] = [*Timed, *catches]
    while True:
        yield from random.sample(deck, len(deck))


def _kill_on_call(scene: Scene, catch: Catch) -> None:
    # Set before the start, so that it can catch what recovery looks up or sends again.
    with scene.target.trapping(catch, scene.random.randint(1, LATEST_CALL)) as sprung:
        _start(scene)
        if not sprung.wait(waiting.PATIENCE_SECONDS):
            raise StalledError(f"waited in vain for a call to catch ({catch.value})")
        _kill(scene, catch)


def _kill_on_time(scene: Scene, point: Timed) -> None:
    if point is Timed.START_UP:
        scene.supervisor.launch()
        longest = scene.supervisor.start_up_seconds
    else:
        _start(scene)
        longest = LONGEST_DELAY_SECONDS[point]
    time.sleep(scene.random.random() * longest)
    _kill(scene, point)


def _start(scene: Scene) -> None:
    if scene.random.random() < LANDING_CHANCE:
        scene.target.land_late_writes()
    scene.supervisor.launch()
    scene.supervisor.await_ready()


def _kill(scene: Scene, point: Catch | Timed) -> None:
    in_flight = len(scene.target.in_flight())
    scene.supervisor.kill()
    scene.kills.append(Kill(point.value, in_flight))
