"""A TCP relay on loopback, whose line can be cut and restored."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from harness import loopback
from harness.errors import SetupError

POSTGRES_PORT = 5432


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream: tuple[str, int]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self._upstream = upstream
        self._lock = threading.Lock()
        self._is_cut = False
        self._callers: set[socket.socket] = set()

    @contextmanager
    def cut(self) -> Iterator[None]:
        """Ends every connection, and hangs up on new ones until the block ends."""
        with self._lock:
            self._is_cut = True
            for caller in self._callers:
                with suppress(OSError):
                    caller.shutdown(socket.SHUT_RDWR)
        try:
            yield
        finally:
            self._is_cut = False

    def connect(self, caller: socket.socket) -> None:
        with self._lock:
            if self._is_cut:
                return
            self._callers.add(caller)
        try:
            with suppress(OSError), socket.create_connection(self._upstream) as upstream:
                _pass_on(caller, upstream)
        finally:
            with self._lock:
                self._callers.remove(caller)


def _pass_on(one: socket.socket, other: socket.socket) -> None:
    peers = {one: other, other: one}
    for end in peers:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while True:
        for source in select.select(list(peers), [], [])[0]:
            if not (data := source.recv(1 << 16)):
                return
            peers[source].sendall(data)


class _Handler(BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        self.server.connect(self.request)


@contextmanager
def relayed(database_url: str) -> Iterator[tuple[Relay, str]]:
    """Gives a relay, and the URL of the same database by way of it."""
    url = urlsplit(database_url)
    if not url.hostname:
        raise SetupError("the PostgreSQL URL must name a host")
    user, at, _ = url.netloc.rpartition("@")
    with loopback.running(Relay((url.hostname, url.port or POSTGRES_PORT))) as relay:
        yield relay, url._replace(netloc=user + at + relay.address).geturl()
