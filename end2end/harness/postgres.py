"""Throwaway databases on a PostgreSQL server that somebody else runs."""

import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from .errors import SetupError


@contextmanager
def fresh_database(server_url: str) -> Iterator[str]:
    name = f"countersign_trial_{secrets.token_hex(8)}"
    execute(server_url, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


def execute(server_url: str, statement: str) -> str:
    command = ["psql", "--no-psqlrc", "--no-password", "--tuples-only", server_url, "--command", statement]
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise SetupError(f"cannot run psql: {error}") from error
    if done.returncode != 0:
        raise SetupError(f"`{statement}` failed:\n{done.stderr}")
    return done.stdout
