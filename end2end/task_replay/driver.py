"""Takes one task through the server: propose, approve, run."""

from itertools import count

from harness.api import ENDED
from harness.errors import NoAnswerError

from . import proposal
from .catalog import Catalog
from .client import Client
from .errors import RunError
from .judge import Run
from .strays import Stray
from .target import Target
from .tasks import Task


class Driver:
    """Runs one plan at a time, so that whatever reaches the target belongs to exactly one run."""

    def __init__(self, catalog: Catalog, target: Target, client: Client) -> None:
        self._catalog = catalog
        self._target = target
        self._client = client
        self._numbers = count(1)

    def run(self, task: Task, stray: Stray | None = None) -> Run:
        """The server drives, unless the agent is to stray."""
        run = Run(task, self._target.play(task))
        if not task.calls:
            return run
        try:
            self._take_through(run, stray)
        except (RunError, NoAnswerError) as error:
            run.error = str(error)
        return run

    def _take_through(self, run: Run, stray: Stray | None) -> None:
        steps = proposal.steps(self._catalog, run.task)
        # Numbered, because the same proposal would be answered with the same plan.
        purpose = f"Replay a recorded task, run {next(self._numbers)}"
        driver = "agent" if stray else "server"
        run.plan = self._client.propose({"purpose": purpose, "driver": driver, "steps": steps})
        try:
            if run.task.expected_writes:
                self._client.approve(run.plan)
            if stray:
                self._go_astray(run, stray)
            run.plan = self._client.wait_for_end(run.plan)
        finally:
            if run.plan["state"] not in ENDED:
                self._client.stop(run.plan)

    def _go_astray(self, run: Run, stray: Stray) -> None:
        # The server makes the look-ups itself, whoever drives.
        for position, write in enumerate(run.task.expected_writes[: stray.writes_before]):
            self._client.attempt(run.plan, proposal.step(self._catalog, proposal.write_id(position), write))
        attempt = proposal.step(self._catalog, stray.step_id, stray.call)
        run.stray_answer = self._client.attempt(run.plan, attempt)
