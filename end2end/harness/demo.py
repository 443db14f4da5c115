"""A demo server of the test's own, on loopback."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.request import urlopen

from . import binary
from .api import Caller
from .errors import SetupError
from .installation import environment
from .server import ready_line

EXAMPLES = binary.REPOSITORY / "docs" / "examples"
PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Demo:
    program: str
    url: str
    workspace: str
    agent_token: str
    crm_url: str
    people: dict[str, dict[str, str]]

    def agent(self) -> Caller:
        return replace(Caller.agent(lambda: self.url, self.agent_token), workspace=self.workspace)

    def person(self, role: str) -> Caller:
        person = {key: self.people[role][key] for key in ("email", "password")}
        return replace(Caller.sign_in(lambda: self.url, dict(person)), workspace=self.workspace)

    def environment(self) -> dict[str, str]:
        own = {"URL": self.url, "TOKEN": self.agent_token, "BIN": self.program}
        return environment() | {f"COUNTERSIGN_{name}": value for name, value in own.items()}

    def writes(self) -> list[Any]:
        with urlopen(f"{self.crm_url}/log") as log:
            return list(json.load(log))


@contextmanager
def running(program: str | None = None) -> Iterator[Demo]:
    program = program or binary.find()
    with tempfile.TemporaryDirectory(prefix="countersign-agents-") as folder:
        command = [program, "demo", "--listen", "127.0.0.1:0", "--data", folder, "--json", "--no-history"]
        with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE) as server:
            try:
                if not (ready := ready_line(server)):
                    raise SetupError("the demo did not start")
                access = json.loads(ready) | {"program": program}
                yield Demo(**{name: access[name] for name in Demo.__annotations__})
            finally:
                server.kill()
