"""Runs each trial against a server of its own, and prints a table."""

import argparse
import re
import resource
import sys
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path

from harness import binary, command, installation, waiting
from harness.api import Caller
from harness.errors import SetupError, StalledError
from harness.server import Server

from .trials import MIB, TRIALS, Scene, Trial
from .wire import Headers, Wire

CAP_MIB = 256
# The allocator reserves more addresses than it uses.
RESERVED_BYTES = 2 * CAP_MIB * MIB
WITHIN_SECONDS = 1.0


def _peak_mib(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    if not found:
        raise SetupError("the server has ended")
    return int(found[1]) // 1024


def _run(trial: Trial, program: str) -> bool:
    with installation.temporary(program) as place:
        people = [place.add_person(role) for role in ("owner", "manager")]
        agent = {"Authorization": f"Bearer {place.add_agent({'operations': []})}"}
        place.set(trial.settings)
        server = Server(place)
        try:
            # Past this, an allocation fails, which ends the process.
            resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (RESERVED_BYTES, RESERVED_BYTES))
            wire = Wire(server.await_url())

            def sign_in() -> list[Headers]:
                return [Caller.sign_in(lambda: wire.url, person).credentials for person in people]

            with wire.sockets:
                reply = trial.play(Scene(wire, agent, sign_in))
            # The server may need a moment to notice that the trial's connections have closed.
            waiting.until(lambda: wire.send("GET /readyz", {}).status == HTTPStatus.OK, "readiness")
            peak = _peak_mib(server.process.pid)
        except (OSError, HTTPException, SetupError, StalledError) as error:
            print(f"| {trial.name} | FAILED: {error!r} | | |\n{server.last_words()}", flush=True)
            return False
        finally:
            server.kill()
    is_right = (reply.status, reply.code) == (trial.status, trial.code)
    has_passed = is_right and reply.seconds < WITHIN_SECONDS and peak <= CAP_MIB
    answer = f"{'' if has_passed else 'FAILED: '}{reply.status} {reply.code}".strip()
    print(f"| {trial.name} | {answer} | {reply.seconds * 1000:.0f} ms | {peak} MiB |", flush=True)
    return has_passed


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="end2end/limits", description="Tries input past each limit. Linux only."
    )
    parser.add_argument("words", nargs="?", default="", help="run only the trials whose names hold these")
    words = parser.parse_args().words
    chosen = [trial for trial in TRIALS if words in trial.name]
    if not chosen:
        parser.error(f"no trial's name holds {words!r}")
    command.unwind_on_termination()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        program = binary.find()
        print("| Input | Answer | Time | Peak memory |\n|---|---|---|---|")
        results = [_run(trial, program) for trial in chosen]
    except SetupError as error:
        print(error, file=sys.stderr)
        return 2
    return 0 if all(results) else 1
