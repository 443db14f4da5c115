"""What a trial does to the server."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from harness import waiting

from .client import Client
from .diary import Diary
from .evidence import Evidence
from .supervisor import Supervisor
from .target import Target

WRITES_OF_A_BUSY_SERVER = 10


@dataclass(frozen=True)
class Kill:
    point: str
    writes_in_flight: int
    """Those that had reached the target and had no reply yet."""


@dataclass(frozen=True)
class Scene:
    supervisors: list[Supervisor]
    target: Target
    diary: Diary
    clients: list[Client]
    random: Random
    kills: list[Kill] = field(default_factory=list)

    @property
    def supervisor(self) -> Supervisor:
        return self.supervisors[0]

    def await_business(self) -> None:
        enough = len(self.target.books.log) + WRITES_OF_A_BUSY_SERVER
        waiting.until(lambda: len(self.target.books.log) >= enough, "plans to be carried out")

    def await_calls_in_flight(self) -> None:
        waiting.until(lambda: len(self.target.in_flight()) > 1, "several calls to be in flight")


class Mishap(ABC):
    servers = 1
    call_timeout = "20s"
    explains_server_errors = False

    @abstractmethod
    def strike(self, scene: Scene) -> None:
        """Begins and ends with a server that is running."""

    def unmet_expectations(self, scene: Scene, evidence: Evidence) -> Iterator[str]:
        """What this mishap demands beyond the judge's checks."""
        yield from ()
