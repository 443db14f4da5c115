"""One trial: a fresh installation with users at work, a mishap, and the evidence afterwards."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from random import Random

from harness import installation, loopback, waiting
from harness.api import Caller
from harness.errors import NoAnswerError, SetupError, StalledError

from . import catalog, crowd, judge, statuses
from .auditor import Auditor
from .client import Client
from .diary import Diary
from .evidence import Evidence, fetch, fetch_all
from .manager import Manager
from .mishap import Mishap, Scene
from .report import OTHER_FAULTS, Result
from .supervisor import Supervisor, any_url
from .target import Target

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
        with self._set_up(binary, Random(f"{seed}/{self.name}")) as (scene, manager, auditor):
            turns = [client.take_turn for client in scene.clients]
            with crowd.at_work([*turns, Manager(manager, scene.target, scene.diary).take_turn], scene.diary):
                stalls = self._strike(scene)
                for client in scene.clients:
                    client.finish()
                _await_the_end(scene, manager)
            stalls += auditor.objections()
            return self._judge(scene, _gather(scene, manager), stalls)

    @contextmanager
    def _set_up(self, binary: str, random: Random) -> Iterator[tuple[Scene, Caller, Auditor]]:
        """Gives the scene, a signed-in manager and an auditor."""
        with (
            loopback.running(Target(self.deduplicates)) as target,
            installation.temporary(binary, self.database_url) as installed,
        ):
            books = catalog.to_toml(target.url, self.deduplicates, self.mishap.call_timeout)
            installed.configure("catalogs/books.toml", books)
            installed.configure("settings.toml", SETTINGS)
            people = [installed.add_person(role) for role in ("owner", "manager")]
            token = installed.add_agent(catalog.GRANT)
            auditor = installed.add_person("compliance")
            with ExitStack() as running:
                names = [f"server{number}" for number in range(self.mishap.servers)]
                supervisors = [running.enter_context(closing(Supervisor(installed, name))) for name in names]
                for supervisor in supervisors:
                    supervisor.await_ready()
                locate = partial(any_url, supervisors)
                owner, manager = (Caller.sign_in(locate, person) for person in people)
                agent, diary = Caller.agent(locate, token), Diary()
                clients = [
                    Client(f"client{number}", Random(random.random()), agent, owner, diary)
                    for number in range(CLIENTS)
                ]
                scene = Scene(supervisors, target, diary, clients, random)
                try:
                    yield scene, manager, Auditor(installed, Caller.sign_in(locate, auditor))
                except (NoAnswerError, OSError) as error:
                    accounts = (each.account() for each in supervisors)
                    raise SetupError("\n".join([str(error), *accounts])) from error

    def _strike(self, scene: Scene) -> list[str]:
        """Leaves every server running and no write on its way, so that even a stalled trial can be judged."""
        stalls = []
        try:
            self.mishap.strike(scene)
        except StalledError as error:
            stalls.append(str(error))
        finally:
            scene.target.land_late_writes()
        for supervisor in [each for each in scene.supervisors if stalls or each.has_ended]:
            # Before the start, which empties the log.
            stalls.append(supervisor.account())
            supervisor.restart()
        return stalls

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
                is_gone = answer.status == HTTPStatus.NOT_FOUND
                if not is_gone and not (answer.is_success and statuses.is_over(answer.body)):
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
    for supervisor in scene.supervisors:
        supervisor.close()
    scene.target.drain()
    return Evidence(scene.target.books.log, scene.target.arrivals, scene.diary.pages, plans, receipts)
