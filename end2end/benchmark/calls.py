"""Each thing that agents and people do with a plan, through each interface, on plans of several sizes."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlsplit

from harness import binary, demo
from harness.errors import SetupError
from harness.values import Json, JsonObject

from .speed import Figures

SIZES = (10, 100, 1000)
TURNS = 3
READ = {"call": "crm.get_opportunity", "input": {"id": "renewal"}}


class Session:
    """Keeps the milliseconds of each call, by name."""

    def __init__(self, server: demo.Demo) -> None:
        self.server = server
        self.laps: dict[str, list[float]] = {}
        self.api = f"/api/v1/workspaces/{server.workspace}"
        self.agent = server.agent().credentials
        self.owner = server.person("owner").credentials | {"Origin": server.url}
        self._connection = HTTPConnection(urlsplit(server.url).netloc)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.laps.setdefault(name, []).append(1000 * (time.perf_counter() - start))

    def send(self, method: str, path: str, body: Json, who: dict[str, str]) -> bytes:
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._connection.request(method, path, body and json.dumps(body).encode(), headers | who)
        response = self._connection.getresponse()
        answer = response.read()
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise SetupError(f"{path} was answered with {answer!r}")
        return answer

    def http(self, name: str, path: str, body: Json = None, who: dict[str, str] | None = None) -> JsonObject:
        with self.timing(f"HTTP: {name}"):
            answer = self.send("POST" if body else "GET", self.api + path, body, who or self.agent)
        return dict(json.loads(answer))

    def mcp(self, tool: str, **arguments: Json) -> JsonObject:
        call = {"method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        message = {"jsonrpc": "2.0", "id": 1} | ({"method": tool} if "/" in tool else call)
        with self.timing(f"MCP: {tool}"):
            answer = self.send("POST", "/mcp", message, self.agent)
        result = json.loads(answer)["result"]
        if result.get("isError"):
            raise SetupError(f"{tool} was answered with {result}")
        return dict(result.get("structuredContent", {}))

    def command(self, *words: str, given: Json = None) -> None:
        command, variables = [self.server.program, *words], self.server.environment()
        with self.timing(f"countersign {words[0]}"):
            subprocess.run(
                command, input=json.dumps(given).encode(), env=variables, capture_output=True, check=True
            )


def measure(program: str) -> dict[str, Figures]:
    columns = {}
    for size in SIZES:
        with demo.running(program) as server:
            session = Session(server)
            _lift_budget(session)
            for part in (_proposals, _drafts, _tool_calls, _findings):
                part(session, size)
            figures = {f"ms, {name}": median(laps) for name, laps in session.laps.items()}
            columns[f"{size:,} steps"] = figures | _in_a_browser(session, size)
    return columns


def _lift_budget(session: Session) -> None:
    agent = (
        session.server.agent()
        .call("/plans", {"purpose": "Learn the agent's name", "draft": True})
        .body["agent"]
    )
    admin = session.server.person("admin").credentials | {"Origin": session.server.url}
    session.send("PUT", f"{session.api}/agents/{agent}/grant", {"operations": ["crm.*"]}, admin)


def _task(number: int) -> JsonObject:
    task = {"account_id": "northwind", "title": f"Call {number}", "due": "2030-01-31T09:00:00Z"}
    return {"id": f"task{number}", "call": "crm.create_task", "input": task}


def _steps(size: int) -> list[JsonObject]:
    """Half are reads, and half effects that rest on them."""
    reads = [READ | {"id": f"read{number}"} for number in range(size // 2)]
    return reads + [_task(number) | {"derived_from": [read["id"]]} for number, read in enumerate(reads)]


def _proposals(session: Session, size: int) -> None:
    for turn in range(TURNS):
        session.command("propose", "-", given={"purpose": f"By command {turn}", "steps": _steps(size)})
        plan = session.http("seal a proposal", "/plans", {"purpose": f"Whole {turn}", "steps": _steps(size)})
        path = f"/plans/{plan['id']}"
        session.command("digest", "-", given=session.http("manifest", f"{path}/manifest"))
        with session.timing("page: review"):
            session.send("GET", urlsplit(plan["review_url"]).path, None, session.owner)
    with session.timing("from approval until all is verified"):
        decision = {"digest": plan["digest"], "round": plan["round"], "decision": "approve"}
        session.http("approve", f"{path}/decisions", decision, session.owner)
        ended = json.loads(session.send("GET", f"{session.api}{path}?wait=60", None, session.agent))
    if ended["verification"] != "passed":
        raise SetupError(f"a plan of {size} steps is {ended['state']}, and not verified")
    session.command("watch", plan["id"])


def _drafts(session: Session, size: int) -> None:
    path = f"/plans/{session.http('begin a draft', '/plans', {'purpose': 'A draft', 'draft': True})['id']}"
    for step in _steps(size):
        session.http("add a step", f"{path}/steps", step)
    with session.timing("HTTP: submit the draft"):
        session.send("POST", f"{session.api}{path}/submit", None, session.agent)


def _tool_calls(session: Session, size: int) -> None:
    reads = [session.mcp("crm__get_opportunity", id="renewal")["step"] for _ in range(size // 2)]
    effects = [
        session.mcp("crm__create_task", **_task(number)["input"])["step"] for number in range(size // 2)
    ]
    for turn in range(TURNS):
        session.mcp("tools/list")
        plan = session.mcp("submit_plan", purpose=f"By tools {turn}", reads=reads, effects=effects)
        session.mcp("get_plan", plan=plan["id"])


def _findings(session: Session, size: int) -> None:
    """With a claim for every 50 steps, which comes to the most that a finding may have."""
    expect = {"where": {"operation": "enrol_contact"}, "at_most": 0}
    claim = {
        "evidence": [{"call": "crm.get_workflow", "input": {"id": "welcome"}}],
        "predicates": [{"call": "crm.list_actions", "input": {"record": "welcome"}, "expect": expect}],
    }
    claims = [claim | {"text": f"Nobody is enrolled ({number})."} for number in range(max(1, size // 50))]
    for turn in range(TURNS):
        report = {"title": f"Nobody is welcomed ({turn})", "severity": "high", "claims": claims}
        finding = session.http("report a finding", "/findings", report)
        session.http("list findings", "/findings")
        with session.timing("page: finding"):
            session.send(
                "GET", f"/w/{session.server.workspace}/findings/{finding['id']}", None, session.owner
            )


def _in_a_browser(session: Session, size: int) -> Figures:
    """Like steps fold into one node, unless waits stand between them."""
    waits = ({"id": f"wait{number}", "wait": "1m"} for number in range(size // 2))
    apart = [step for number, wait in enumerate(waits) for step in (wait, _task(number))]
    figures: Figures = {}
    for shape, steps in (("folded", _steps(size)), ("unfolded", apart)):
        plan = session.server.agent().call("/plans", {"purpose": f"To see {shape}", "steps": steps}).body
        order = json.dumps({"url": plan["review_url"], "cookie": session.owner["Cookie"]})
        script = binary.REPOSITORY / "end2end" / "browser" / "time-review.mjs"
        timed = json.loads(subprocess.check_output(["node", script], input=order.encode()))
        figures |= {f"Chromium, {shape}: {name}": value for name, value in timed.items()}
    return figures
