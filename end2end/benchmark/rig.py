"""A fresh installation, its servers, and the process that plays both its clients and its target."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from harness import installation, postgres
from harness.api import Caller
from harness.errors import SetupError
from harness.installation import WORKSPACE, Installation
from harness.server import Server
from harness.values import Json, JsonObject

CATALOG = Path(__file__).with_name("crm.toml").read_text()


class Load:
    def __init__(self, binary: str) -> None:
        program = Path(binary).with_name("countersign-load")
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.target_url = str(self._answer())

    def order(self, name: str, **terms: Json) -> Json:
        print(json.dumps({name: terms}), file=self.process.stdin, flush=True)
        return self._answer()

    def _answer(self) -> Json:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise SetupError("the clients gave up")
        return json.loads(line)

    def close(self) -> None:
        with self.process:
            self.process.kill()


class Rig:
    def __init__(self, installed: Installation, load: Load, database_url: str | None) -> None:
        installed.configure("catalogs/crm.toml", CATALOG.replace("TARGET_URL", load.target_url))
        installed.set("[limits]\nrequests_per_minute = 100_000_000\nwaiting_plans = 10_000_000")
        self.installed = installed
        self.load = load
        self.servers: list[Server] = []
        self.urls: list[str] = []
        self._database_url = database_url
        self._people = {role: installed.add_person(role) for role in ("owner", "manager", "compliance")}
        self._signed_in: dict[str, Caller] = {}
        self.token = installed.add_agent({"operations": ["crm.*"]})

    def start(self) -> float:
        """Starts one more server, and gives the seconds until it was ready."""
        began = time.perf_counter()
        self.servers.append(Server(self.installed, name=f"server{len(self.servers)}"))
        self.urls.append(self.servers[-1].await_url())
        return time.perf_counter() - began

    def close(self) -> None:
        for server in self.servers:
            server.process.terminate()
            server.await_exit()
        self.servers, self.urls = [], []

    def person(self, role: str) -> Caller:
        if role not in self._signed_in:
            self._signed_in[role] = Caller.sign_in(lambda: self.urls[0], self._people[role])
        return self._signed_in[role]

    def run(self, order: str, **terms: Json) -> Json:
        cookie = self.person("owner").credentials["Cookie"]
        access = {"urls": self.urls, "workspace": WORKSPACE, "token": self.token, "cookie": cookie}
        return self.load.order(order, access=access, **terms)

    def count_plans(self) -> int:
        """Fails unless each approved plan had exactly its effects, in order, and no other plan had any."""
        audit: JsonObject = self.load.order("audit")
        if audit["wrong"]:
            raise SetupError(f"{audit['wrong']} of {audit['plans']} plans had the wrong effects")
        return int(audit["plans"])

    def resident_mib(self) -> float:
        """The servers' own, without PostgreSQL's."""
        pages = [Path(f"/proc/{server.process.pid}/status").read_text() for server in self.servers]
        return sum(int(page.partition("VmRSS:")[2].split()[0]) for page in pages) / 1024

    def stored_bytes(self) -> int:
        """With the servers stopped, and without write-ahead logs."""
        if self._database_url:
            return int(postgres.execute(self._database_url, "SELECT pg_database_size(current_database())"))
        return (self.installed.folder / "data" / "countersign.db").stat().st_size


@contextmanager
def rigged(binary: str, postgres_url: str | None) -> Iterator[Rig]:
    with (
        postgres.fresh_database(postgres_url) if postgres_url else nullcontext() as url,
        installation.temporary(binary, url) as installed,
        closing(Load(binary)) as load,
        closing(Rig(installed, load, url)) as rig,
    ):
        yield rig
