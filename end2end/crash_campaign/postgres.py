"""Throwaway databases on a PostgreSQL server that somebody else runs."""

import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from harness import loopback
from harness.errors import SetupError

from .relay import Relay

DEFAULT_PORT = 5432


@contextmanager
def fresh_database(server_url: str) -> Iterator[str]:
    name = f"countersign_crash_{secrets.token_hex(8)}"
    execute(server_url, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def relayed(database_url: str) -> Iterator[tuple[Relay, str]]:
    """Gives a relay, and the URL of the same database by way of it."""
    url = urlsplit(database_url)
    if not url.hostname:
        raise SetupError("the PostgreSQL URL must name a host")
    user, at, _ = url.netloc.rpartition("@")
    with loopback.running(Relay((url.hostname, url.port or DEFAULT_PORT))) as relay:
        yield relay, url._replace(netloc=user + at + relay.address).geturl()


def execute(server_url: str, statement: str) -> str:
    command = ["psql", "--no-psqlrc", "--no-password", "--tuples-only", server_url, "--command", statement]
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise SetupError(f"cannot run psql: {error}") from error
    if done.returncode != 0:
        raise SetupError(f"`{statement}` failed:\n{done.stderr}")
    return done.stdout
