"""A Countersign with an owner, a manager and an agent, set up as an operator would."""

import re
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from harness import binary, installation
from harness.api import Answer, Caller
from harness.server import serving
from harness.values import Json, JsonObject

OWNER = "owner@trial.example"
# What an imported tool can be classified as.
READ = 'kind = "read"'
MUTATION = 'kind = "mutation"\neffects = ["update"]'


def call(step: str, operation: str, **arguments: Json) -> JsonObject:
    return {"id": step, "call": operation, "input": arguments}


def step_of(plan: JsonObject, step: str) -> JsonObject:
    return dict(next(found for found in plan["steps"] if found["id"] == step))


class Console:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.installation = stack.enter_context(installation.temporary(binary.find()))
        self.folder = self.installation.folder

    def connect(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [binary.find(), "connect", "--data", str(self.folder / "data"), *words]
        return subprocess.run(
            command, env=installation.environment(), capture_output=True, text=True, check=False
        )

    def catalog(self, system: str) -> Path:
        return self.folder / "data/workspaces" / installation.WORKSPACE / "catalogs" / f"{system}.toml"

    def edit(self, system: str, old: str, new: str) -> None:
        text = self.catalog(system).read_text()
        assert old in text, old
        self.catalog(system).write_text(text.replace(old, new, 1))

    def classify(self, system: str, tool: str, lines: str) -> None:
        entry = re.search(
            rf'\[operations\.{tool}\]\n(#.*\n)?kind = "unclassified"', self.catalog(system).read_text()
        )
        assert entry, tool
        self.edit(system, entry[0], f"[operations.{tool}]\n{lines}")

    def serve(self, *systems: str) -> None:
        people = [self.installation.add_person(role) for role in ("owner", "manager")]
        token = self.installation.add_agent({"operations": [f"{system}.*" for system in systems]})
        url = self._stack.enter_context(serving(self.installation, log="trace"))
        self.owner, self.manager = (Caller.sign_in(lambda: url, person) for person in people)
        self.agent = Caller.agent(lambda: url, token)

    def offer(self, *steps: JsonObject) -> Answer:
        return self.agent.call("/plans", {"purpose": "For a test", "steps": steps})

    def propose(self, *steps: JsonObject) -> JsonObject:
        answer = self.offer(*steps)
        assert answer.is_success, answer.body
        return answer.body

    def read(self, operation: str, **arguments: Json) -> Answer:
        draft = self.agent.call("/plans", {"purpose": "For a test", "draft": True}).body
        return self.agent.call(f"/plans/{draft['id']}/steps", call("read", operation, **arguments))

    def approve(self, plan: JsonObject) -> None:
        needs_manager = plan["verdict"]["requirement"] == "owner_and_manager"
        for reviewer in [self.owner, self.manager][: 1 + needs_manager]:
            answer = reviewer.decide(plan, "approve")
            assert answer.is_success, answer.body

    def finish(self, plan: JsonObject) -> JsonObject:
        """Approves the plan, and gives it once it has ended."""
        self.approve(plan)
        return self.agent.call(f"/plans/{plan['id']}?wait=50").body

    def run(self, *steps: JsonObject) -> JsonObject:
        return self.finish(self.propose(*steps))

    def outcomes(self, plan: JsonObject) -> list[str]:
        receipts = self.agent.call(f"/receipts?plan={plan['id']}").body["items"]
        return [receipt["outcome"] for receipt in receipts if receipt["event"] == "outcome"]

    def keeps(self, text: str) -> bool:
        """Whether the text is in the log, the database or any other file of the server's."""
        files = [self.folder / "server.log", *(self.folder / "data").rglob("*")]
        for file in files:
            # A checkpoint's file is renamed once it is written.
            with suppress(FileNotFoundError, IsADirectoryError):
                if text.encode() in file.read_bytes():
                    return True
        return False
