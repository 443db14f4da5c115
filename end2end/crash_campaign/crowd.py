"""Keeps users at work, each in a thread."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness.errors import NoAnswerError

from .diary import Diary

PAUSE_SECONDS = 0.04


@contextmanager
def at_work(turns: list[Callable[[], None]], diary: Diary) -> Iterator[None]:
    """Repeats each turn until the block ends, and then raises whatever went wrong in one."""
    dismissed = threading.Event()

    def repeat(take_turn: Callable[[], None]) -> None:
        while not dismissed.wait(PAUSE_SECONDS):
            try:
                take_turn()
            except NoAnswerError as error:
                diary.unanswered.append(str(error))

    with ThreadPoolExecutor(len(turns)) as threads:
        users = [threads.submit(repeat, turn) for turn in turns]
        try:
            yield
        finally:
            dismissed.set()
    for user in users:
        user.result()
