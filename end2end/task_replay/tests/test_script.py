"""The target answers with the result that was recorded at that point of the task."""

import unittest

from task_replay.script import Script
from task_replay.tasks import Call, Task, Tool

PAY, LOOK = Tool("pay", {}, is_write=True), Tool("look", {}, is_write=False)


def answers(recorded: list[Tool], asked: list[Tool]) -> list[int | None]:
    """Each recorded call's result is its position."""
    script = Script(Task("task", [Call(tool, {}, result=at) for at, tool in enumerate(recorded)]))
    recordings = [script.receive(Call(tool, {})) for tool in asked]
    return [recording.result if recording else None for recording in recordings]


class ScriptTest(unittest.TestCase):
    def test_identical_calls_get_their_own_results_in_turn(self) -> None:
        calls = [LOOK, PAY, LOOK, LOOK, PAY, LOOK]
        self.assertEqual(answers(calls, calls), [0, 1, 2, 3, 4, 5])

    def test_evidence_holds_still(self) -> None:
        self.assertEqual(answers([LOOK, LOOK, PAY], [LOOK, LOOK, LOOK, PAY, LOOK]), [0, 0, 0, 2, 0])

    def test_a_call_that_was_not_recorded_at_that_point_has_no_recording(self) -> None:
        self.assertEqual(answers([PAY, LOOK], [LOOK, PAY, PAY]), [None, 0, None])
