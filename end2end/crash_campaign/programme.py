"""Which trials make up a campaign."""

from collections.abc import Generator
from contextlib import nullcontext
from itertools import product

from harness import postgres

from .fleet import Fleet
from .kills import Kills
from .outages import FullDisk, LostDatabase
from .relay import relayed
from .termination import Termination
from .trial import Trial

TARGETS = {"deduplicating": True, "blind": False}


def trials(kills: int, targets: list[str], postgres_url: str | None) -> Generator[Trial, None, None]:
    """A trial's database lasts until the next trial is asked for."""
    databases = {"SQLite": None} | ({"PostgreSQL": postgres_url} if postgres_url else {})
    combinations = list(product(databases, targets))
    for (database, target), share in zip(combinations, split(kills, len(combinations)), strict=True):
        if share:
            server_url = databases[database]
            with postgres.fresh_database(server_url) if server_url else nullcontext() as url:
                yield Trial(f"SIGKILL, {database}, {target} target", Kills(share), TARGETS[target], url)

    # The blind target where there is a choice: it forgives no repeat, and no look-up mends a lost reply.
    target = targets[-1]
    yield Trial(f"SIGTERM, SQLite, {target} target", Termination(), TARGETS[target])
    yield Trial(f"full disk, SQLite, {target} target", FullDisk(), TARGETS[target])
    if postgres_url:
        with postgres.fresh_database(postgres_url) as direct, relayed(direct) as (relay, url):
            yield Trial(
                f"lost database, PostgreSQL, {target} target", LostDatabase(relay), TARGETS[target], url
            )


def split(total: int, parts: int) -> list[int]:
    return [(total + part) // parts for part in reversed(range(parts))]


def fleet(plans: int, targets: list[str], postgres_url: str, restart: str) -> Generator[Trial, None, None]:
    for target, share in zip(targets, split(plans, len(targets)), strict=True):
        with postgres.fresh_database(postgres_url) as url:
            name = f"three servers, PostgreSQL, {target} target"
            yield Trial(name, Fleet(share, restart), TARGETS[target], url)
