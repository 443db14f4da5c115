"""One `countersign serve` process."""

import json
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .errors import SetupError
from .installation import Installation, environment

START_SECONDS = 120
STOP_SECONDS = 15
LOG_LINES = 20


class Server:
    def __init__(self, installation: Installation, log: str | None = None, name: str = "server") -> None:
        variables = environment() | ({"COUNTERSIGN_LOG": log} if log else {})
        self._log_file = installation.folder / f"{name}.log"
        command = installation.command("serve", "--listen", "127.0.0.1:0")
        with self._log_file.open("wb") as log_file:
            # Python ignores SIGXFSZ. Inheriting that makes a limit on file size act like a full disk.
            self.process = subprocess.Popen(
                command, env=variables, stdout=subprocess.PIPE, stderr=log_file, restore_signals=False
            )

    def await_url(self) -> str:
        if not (ready := ready_line(self.process)):
            raise SetupError(f"the server did not start:\n{self.last_words()}")
        return str(json.loads(ready)["url"])

    def last_words(self) -> str:
        return "\n".join(self._log_file.read_text(errors="replace").splitlines()[-LOG_LINES:])

    def kill(self) -> int:
        """Gives the exit status, which is that of SIGKILL unless the process had already ended."""
        with self.process:
            self.process.kill()
        return self.process.returncode

    def await_exit(self) -> int:
        """Gives the exit status. A process that takes too long is killed."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        return self.kill()


def ready_line(process: subprocess.Popen[bytes]) -> bytes:
    """What a server prints once it is ready. Empty if it has ended, or takes too long."""
    assert process.stdout
    readable, _, _ = select.select([process.stdout], [], [], START_SECONDS)
    return process.stdout.readline() if readable else b""


@contextmanager
def serving(installation: Installation, log: str | None = None) -> Iterator[str]:
    server = Server(installation, log)
    try:
        yield server.await_url()
        if server.process.poll() is not None:
            raise SetupError(f"the server ended by itself:\n{server.last_words()}")
    finally:
        server.process.terminate()
        server.await_exit()
