"""A throwaway Countersign, set up with the commands that an operator would use."""

import json
import os
import select
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .errors import SetupError
from .values import JsonObject

WORKSPACE = "replay"
OWNER = "owner@replay.example"
START_SECONDS = 120
STOP_SECONDS = 15


@dataclass(frozen=True)
class Installation:
    url: str
    agent_token: str
    owner_password: str


@contextmanager
def running(binary: str, catalog: str, grant: JsonObject) -> Iterator[Installation]:
    with tempfile.TemporaryDirectory(prefix="countersign-replay-") as folder:
        data, grant_file = Path(folder, "data"), Path(folder, "grant.json")
        grant_file.write_text(json.dumps(grant))
        place = ["--data", str(data), "--workspace", WORKSPACE, "--json"]
        _run([binary, "init", *place, "--admin", "admin@replay.example"])
        owner = _run([binary, "person", "add", *place, "--email", OWNER, "--role", "owner"])
        catalogs = data / "workspaces" / WORKSPACE / "catalogs"
        catalogs.mkdir(parents=True, exist_ok=True)
        (catalogs / "tools.toml").write_text(catalog)
        terms = ["--name", "replayer", "--acts-for", OWNER, "--grant", str(grant_file)]
        agent = _run([binary, "agent", "add", *place, *terms])
        with _serving(binary, data, Path(folder, "server.log")) as url:
            yield Installation(url, agent["token"], owner["password"])


def _environment() -> dict[str, str]:
    """Without the settings of a real installation, whose database a replay must not touch."""
    return {name: value for name, value in os.environ.items() if not name.startswith("COUNTERSIGN_")}


def _run(command: list[str]) -> JsonObject:
    try:
        done = subprocess.run(command, env=_environment(), capture_output=True, text=True, check=False)
    except OSError as error:
        raise SetupError(f"cannot run {command[0]}: {error}") from error
    if done.returncode != 0:
        raise SetupError(f"`countersign {command[1]}` failed:\n{done.stderr}")
    return dict(json.loads(done.stdout))


@contextmanager
def _serving(binary: str, data: Path, log_file: Path) -> Iterator[str]:
    command = [binary, "serve", "--data", str(data), "--listen", "127.0.0.1:0", "--json"]
    with (
        log_file.open("wb") as log,
        subprocess.Popen(command, env=_environment(), stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            assert server.stdout
            readable, _, _ = select.select([server.stdout], [], [], START_SECONDS)
            ready = server.stdout.readline() if readable else b""
            if not ready:
                raise SetupError(f"the server did not start:\n{log_file.read_text()}")
            yield json.loads(ready)["url"]
            if server.poll() is not None:
                raise SetupError(f"the server ended by itself:\n{log_file.read_text()}")
        finally:
            server.terminate()
            try:
                server.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()
