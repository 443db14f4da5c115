"""Times the agent's side on plans of several sizes. From end2end/: python3 -m agents.timing"""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from harness import binary

from . import demo

SIZES = (10, 100, 1000)


class Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, list[float]] = {}

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.laps.setdefault(name, []).append(1000 * (time.perf_counter() - start))


def measure(server: demo.Demo, size: int) -> dict[str, float]:
    """Half of a plan's steps are reads, and half effects. Gives the median milliseconds of each call."""
    watch, connection = Stopwatch(), HTTPConnection(urlsplit(server.url).netloc)
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}

    def send(name: str, method: str, params: dict[str, Any]) -> Any:
        message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        with watch.timing(name):
            connection.request("POST", "/mcp", message.encode(), headers | server.agent().credentials)
            result = json.load(connection.getresponse())["result"]
        assert not result.get("isError"), result
        return result.get("structuredContent")

    def call(tool: str, **arguments: Any) -> Any:
        return send(tool, "tools/call", {"name": tool, "arguments": arguments})

    def run(*words: str, given: str = "") -> str:
        with watch.timing(f"countersign {words[0]}"):
            return subprocess.check_output(
                [binary.find(), *words],
                input=given,
                env=server.environment(),
                text=True,
                stderr=subprocess.DEVNULL,
            )

    unlimited = {"operations": ["crm.*"]}
    probe = server.agent().call("/plans", {"purpose": "Learn the agent's name", "draft": True}).body
    admin = server.person("admin").credentials | {"Origin": server.url}
    grant = f"/api/v1/workspaces/{server.workspace}/agents/{probe['agent']}/grant"
    connection.request("PUT", grant, json.dumps(unlimited).encode(), admin)
    assert not connection.getresponse().read()

    tasks = [
        {"account_id": "northwind", "title": f"Call {number}", "due": "2030-01-31T09:00:00Z"}
        for number in range(size // 2)
    ]
    for _ in range(5):
        send("tools/list", "tools/list", {})
    reads = [call("crm__get_opportunity", id="renewal")["step"] for _ in tasks]
    effects = [call("crm__create_task", **task)["step"] for task in tasks]
    steps = [
        {"id": f"task{number}", "call": "crm.create_task", "input": task} for number, task in enumerate(tasks)
    ]
    steps += [
        {"id": f"read{n}", "call": "crm.get_opportunity", "input": {"id": "renewal"}}
        for n in range(size // 2)
    ]
    for turn in range(3):
        plan = call("submit_plan", purpose=f"Turn {turn}", reads=reads, effects=effects)
        call("get_plan", plan=plan["id"])
        run("propose", "-", given=json.dumps({"purpose": f"Turn {turn}", "steps": steps}))
        run("digest", "-", given=json.dumps(server.agent().call(f"/plans/{plan['id']}/manifest").body))
    return {name: statistics.median(laps) for name, laps in watch.laps.items()}


def main() -> None:
    columns = []
    for size in SIZES:
        with demo.running() as server:
            columns.append(measure(server, size))
    print("| Milliseconds |", *(f"{size} steps |" for size in SIZES))
    for name in columns[0]:
        print(f"| `{name}` |", *(f"{column[name]:.0f} |" for column in columns))


if __name__ == "__main__":
    main()
