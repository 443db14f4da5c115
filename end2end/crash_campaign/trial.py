"""One trial: a fresh installation with users at work, a mishap, and the evidence afterwards."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from random import Random

from harness import installation, loopback
from harness.api import Caller

from . import catalog, crowd, judge, statuses, waiting
from .client import Client
from .diary import Diary
from .evidence import Evidence, fetch, fetch_all
from .manager import Manager
from .mishap import Mishap, Scene
from .report import OTHER_FAULTS, Result
from .supervisor import Supervisor
from .target import Target
from .waiting import StalledError

CLIENTS = 4
# Shorter than the default, so that an effect which is never confirmed soon reaches the manager.
SETTINGS = 'unconfirmed_stops_after = "8s"\n'


@dataclass(frozen=True)
class Trial:
    name: str
    mishap: Mishap
    deduplicates: bool
    database_url: str | None = None

    def run(self, binary: str, seed: str) -> Result:
        with self._set_up(binary, Random(f"{seed}/{self.name}")) as (scene, manager):
            turns = [client.take_turn for client in scene.clients]
            with crowd.at_work([*turns, Manager(manager, scene.target, scene.diary).take_turn], scene.diary):
                stalls = self._strike(scene)
                for client in scene.clients:
                    client.finish()
                _await_the_end(scene, manager)
            return self._judge(scene, _gather(scene, manager), stalls)

    @contextmanager
    def _set_up(self, binary: str, random: Random) -> Iterator[tuple[Scene, Caller]]:
        """Gives the scene and a signed-in manager."""
        with (
            loopback.running(Target(self.deduplicates)) as target,
            installation.temporary(binary, self.database_url) as installed,
        ):
            books = catalog.to_toml(target.url, self.deduplicates, self.mishap.call_timeout)
            installed.configure("catalogs/books.toml", books)
            installed.configure("settings.toml", SETTINGS)
            people = [installed.add_person(role) for role in ("owner", "manager")]
            token = installed.add_agent(catalog.GRANT)
            with closing(Supervisor(installed)) as supervisor:
                supervisor.await_ready()
                owner, manager = (Caller.sign_in(supervisor.url, person) for person in people)
                agent, diary = Caller.agent(supervisor.url, token), Diary()
                clients = [
                    Client(f"client{number}", Random(random.random()), agent, owner, diary)
                    for number in range(CLIENTS)
                ]
                yield Scene(supervisor, target, diary, clients, random), manager

    def _strike(self, scene: Scene) -> list[str]:
        """Leaves a server running and no write on its way, so that even a stalled trial can be judged."""
        try:
            self.mishap.strike(scene)
        except StalledError as error:
            stall = f"{error}; the server's log ends:\n{scene.supervisor.server.last_words()}"
            scene.supervisor.restart()
            return [stall]
        finally:
            scene.target.land_late_writes()
        return []

    def _judge(self, scene: Scene, evidence: Evidence, stalls: list[str]) -> Result:
        errors = [] if self.mishap.explains_server_errors else scene.diary.server_errors
        others = stalls or list(self.mishap.unmet_expectations(scene, evidence))
        faults = judge.faults(evidence) | {OTHER_FAULTS: others + sorted({*scene.diary.surprises, *errors})}
        return Result(self.name, evidence, scene.target.books.deduplicated, scene.kills, faults)


def _await_the_end(scene: Scene, manager: Caller) -> None:
    """Nobody stops a plan for being slow, which would hide one that is stuck."""
    over: set[str] = set()

    def is_all_over() -> bool:
        for page in scene.diary.pages:
            if page.sealed is None:
                return False
            if page.plan.name not in over:
                answer = manager.call(f"/plans/{page.sealed['id']}")
                if answer.is_success and not statuses.is_over(answer.body):
                    return False
                over.add(page.plan.name)
        return True

    # The judge names whatever is left.
    with suppress(StalledError):
        waiting.until(is_all_over, "every plan to end", poll_seconds=0.1)


def _gather(scene: Scene, manager: Caller) -> Evidence:
    plans = {row["id"]: fetch(manager, f"/plans/{row['id']}") for row in fetch_all(manager, "/plans")}
    for plan_id in plans.keys() & scene.diary.by_id.keys():
        scene.diary.by_id[plan_id].note_status(plans[plan_id])
    receipts = fetch_all(manager, "/receipts")
    # The target's log is read last, so that a straggling call counts too.
    scene.supervisor.close()
    scene.target.drain()
    return Evidence(scene.target.books.log, scene.target.arrivals, scene.diary.pages, plans, receipts)
