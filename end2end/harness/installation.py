"""A throwaway Countersign, set up with the commands that an operator would use."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import SetupError
from .values import JsonObject

WORKSPACE = "trial"


class Installation:
    def __init__(self, binary: str, folder: Path, database_url: str | None) -> None:
        self.folder = folder
        self.binary = binary
        self._data = folder / "data"
        self._database = ["--database", database_url] if database_url else []

    def command(self, *words: str) -> list[str]:
        return [self.binary, *words, "--data", str(self._data), *self._database, "--json"]

    def add_person(self, role: str) -> JsonObject:
        """Gives what they sign in with."""
        added = self.administer("person", "add", "--email", _email(role), "--role", role)
        return {"email": _email(role), "password": added["password"]}

    def add_agent(self, grant: JsonObject) -> str:
        """Gives the token of an agent that acts for the owner."""
        grant_file = self.folder / "grant.json"
        grant_file.write_text(json.dumps(grant))
        terms = ["--name", "agent", "--acts-for", _email("owner"), "--grant", str(grant_file)]
        return str(self.administer("agent", "add", *terms)["token"])

    def configure(self, name: str, text: str) -> None:
        """Writes a file of the workspace, which the server reads at its start."""
        file = self._data / "workspaces" / WORKSPACE / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def set(self, settings: str) -> None:
        """Writes the server's own settings, such as its limits."""
        (self._data / "countersign.toml").write_text(settings)

    def administer(self, *words: str) -> JsonObject:
        command = self.command(*words, "--workspace", WORKSPACE)
        try:
            done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)
        except OSError as error:
            raise SetupError(f"cannot run {self.binary}: {error}") from error
        if done.returncode != 0:
            raise SetupError(f"`countersign {words[0]}` failed:\n{done.stderr}")
        return dict(json.loads(done.stdout))


@contextmanager
def temporary(binary: str, database_url: str | None = None) -> Iterator[Installation]:
    with tempfile.TemporaryDirectory(prefix="countersign-trial-") as folder:
        installation = Installation(binary, Path(folder), database_url)
        installation.administer("init", "--admin", _email("admin"))
        yield installation


def environment() -> dict[str, str]:
    """Without the settings of a real installation, whose database a trial must not touch."""
    return {name: value for name, value in os.environ.items() if not name.startswith("COUNTERSIGN_")}


def _email(role: str) -> str:
    return f"{role}@trial.example"
