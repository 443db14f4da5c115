"""The connected system: serves the books over HTTP, and can catch a call at a chosen moment."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum
from http import HTTPStatus
from json import JSONDecodeError
from urllib.parse import unquote

from harness import waiting
from harness.loopback import JsonHandler, JsonServer

from .books import Books, Write


class Catch(Enum):
    DROPPED = "write dropped"
    LATE = "write carried out late"
    UNANSWERED = "write carried out, no reply"
    ANSWERED = "write just answered"
    LOOK_UP = "look-up unanswered"


@dataclass
class Trap:
    catch: Catch
    calls_to_go: int
    sprung: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def spring(self) -> None:
        self.sprung.set()
        self.released.wait()


class Target(JsonServer):
    def __init__(self, deduplicates: bool) -> None:
        super().__init__(_Handler)
        self.deduplicates = deduplicates
        self.books = Books(deduplicates)
        self.arrivals: list[Write] = []
        self._has_paused_caller = False
        self._lock = threading.Lock()
        self._unanswered: set[Write] = set()
        self._late: list[Write] = []
        self._connections: set[object] = set()
        self._trap: Trap | None = None
        self._unpaused = threading.Event()
        self._unpaused.set()

    @contextmanager
    def trapping(self, catch: Catch, nth: int) -> Iterator[threading.Event]:
        """Gives an event that is set when the nth call is caught. That call hangs until the block ends."""
        trap = self._trap = Trap(catch, nth)
        try:
            yield trap.sprung
        finally:
            self._trap = None
            trap.released.set()

    @contextmanager
    def pausing(self) -> Iterator[None]:
        """Writes hang until the block ends, and then go on as usual."""
        self._unpaused.clear()
        try:
            yield
        finally:
            self._unpaused.set()

    def in_flight(self) -> list[Write]:
        with self._lock:
            return list(self._unanswered)

    def land_late_writes(self) -> None:
        with self._lock:
            for write in self._late:
                self.books.carry_out(write)
            self._late.clear()

    @contextmanager
    def with_a_paused_caller(self) -> Iterator[None]:
        """A pause can fall between starting a call and writing it out, so any call may yet come."""
        self._has_paused_caller = True
        try:
            yield
        finally:
            self._has_paused_caller = False

    def may_still_land(self, label: str) -> bool:
        with self._lock:
            on_their_way = (*self._unanswered, *self._late)
            return self._has_paused_caller or any(write.label == label for write in on_their_way)

    def drain(self) -> None:
        """Returns once all that a dead server had sent has been read."""
        # Connections are accepted in order, so when this one has been served, no earlier one is unseen.
        with socket.create_connection(("127.0.0.1", self.server_port)) as probe:
            probe.shutdown(socket.SHUT_WR)
            probe.recv(1)
        waiting.until(lambda: not self._connections, "the dead server's connections to close")

    def verify_request(self, request: object, client_address: object) -> bool:
        self._connections.add(request)
        return True

    def close_request(self, request: socket.socket | tuple[bytes, socket.socket]) -> None:
        super().close_request(request)
        self._connections.discard(request)

    def serve_write(self, write: Write, caller: JsonHandler) -> None:
        with self._lock:
            self.arrivals.append(write)
            self._unanswered.add(write)
        self._unpaused.wait()
        trap = self._due_trap(is_look_up=False)
        catch = trap.catch if trap else None
        try:
            if catch is Catch.LATE:
                with self._lock:
                    self._late.append(write)
            elif catch is not Catch.DROPPED:
                record = self.books.carry_out(write)
                if catch is not Catch.UNANSWERED:
                    self._forget(write)
                    caller.reply(HTTPStatus.CREATED, record)
        finally:
            if trap:
                trap.spring()
            self._forget(write)

    def serve_look_up(self, path: str, caller: JsonHandler) -> None:
        if trap := self._due_trap(is_look_up=True):
            trap.spring()
        record = self.books.read(path)
        caller.reply(HTTPStatus.OK if record else HTTPStatus.NOT_FOUND, record or {})

    def _forget(self, write: Write) -> None:
        with self._lock:
            self._unanswered.discard(write)

    def _due_trap(self, is_look_up: bool) -> Trap | None:
        with self._lock:
            trap = self._trap
            if trap is None or is_look_up != (trap.catch is Catch.LOOK_UP):
                return None
            trap.calls_to_go -= 1
            return trap if trap.calls_to_go == 0 else None


class _Handler(JsonHandler):
    server: Target

    def handle(self) -> None:
        # The caller may die halfway through its request, or before the reply.
        with suppress(ConnectionError, JSONDecodeError):
            super().handle()

    def do_POST(self) -> None:
        self.server.serve_write(Write(self.read_json(), self.headers["Idempotency-Key"]), self)

    def do_GET(self) -> None:
        self.server.serve_look_up(unquote(self.path), self)
