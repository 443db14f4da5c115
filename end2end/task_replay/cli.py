"""The `replay` command."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from harness import binary, command, installation, loopback, server
from harness.api import Caller
from harness.errors import SetupError

from . import judge, strays, tasks
from .catalog import GRANT, Catalog
from .client import Client
from .driver import Driver
from .judge import Run
from .strays import Stray
from .target import Target
from .tasks import Suite


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Take every task of a file through a real Countersign server."
    )
    parser.add_argument("file", type=Path, help="a task file, as docs/testing.md describes")
    parser.add_argument("--stray", metavar="SEED", help="also try to leave each approved plan in three ways")
    arguments = parser.parse_args()
    command.unwind_on_termination()
    try:
        return _report(*_replay(tasks.load(arguments.file), arguments.stray))
    except SetupError as error:
        print(f"replay: {error}", file=sys.stderr)
        return 2


def _replay(suite: Suite, seed: str | None) -> tuple[list[Run], list[tuple[Run, Stray]]]:
    catalog = Catalog(suite)
    with loopback.running(Target(catalog.routes())) as target, _connected(catalog, target) as client:
        driver = Driver(catalog, target, client)
        runs = [driver.run(task) for task in suite.tasks]
        return runs, [] if seed is None else _stray_from_each(driver, runs, Random(seed))


@contextmanager
def _connected(catalog: Catalog, target: Target) -> Iterator[Client]:
    with installation.temporary(binary.find()) as installed:
        installed.configure("catalogs/tools.toml", catalog.to_toml(target.url))
        owner, token = installed.add_person("owner"), installed.add_agent(GRANT)
        with server.serving(installed) as url:
            yield Client(Caller.agent(lambda: url, token), Caller.sign_in(lambda: url, owner))


def _stray_from_each(driver: Driver, runs: list[Run], random: Random) -> list[tuple[Run, Stray]]:
    # A write that the server would not even seal would be refused before the gate saw it.
    lenders = [run.task for run in runs if run.error is None]
    strayed = []
    for task in (run.task for run in runs if run.task.expected_writes):
        others = [write for other in lenders if other is not task for write in other.expected_writes]
        strayed += [(driver.run(task, stray), stray) for stray in strays.choose(task, others, random)]
    return strayed


def _report(runs: list[Run], strayed: list[tuple[Run, Stray]]) -> int:
    """Judges only once the server has ended, so that a late call counts too."""
    mismatches = [f"task {run.task.id}: {fault}" for run in runs if (fault := judge.mismatch(run))]
    escapes = [
        f"task {run.task.id}, {stray.kind}: {fault}"
        for run, stray in strayed
        if (fault := judge.escape(run, stray))
    ]
    for line in mismatches + escapes:
        print(line)
    plans = sum(bool(run.plan) for run in runs)
    writes = sum(call.tool.is_write for run in runs for call in run.log)
    print(f"{len(runs)} tasks gave {plans} plans, whose {writes} writes reached the target")
    matched, refused = len(runs) - len(mismatches), len(strayed) - len(escapes)
    print(f"matched {matched}/{len(runs)}, refused {refused}/{len(strayed)}")
    return 1 if mismatches or escapes else 0
