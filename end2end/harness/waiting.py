"""Waiting for a condition, for a bounded time."""

import time
from collections.abc import Callable

from .errors import StalledError

PATIENCE_SECONDS = 60
POLL_SECONDS = 0.002


def until(condition: Callable[[], object], what: str, poll_seconds: float = POLL_SECONDS) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise StalledError(f"waited {PATIENCE_SECONDS} s in vain for {what}")
        time.sleep(poll_seconds)
