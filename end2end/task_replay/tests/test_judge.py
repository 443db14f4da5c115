"""The judge can fail: each way in which a server could misbehave is caught."""

import unittest
from dataclasses import replace

from harness.api import Answer
from task_replay.judge import Run, escape, mismatch
from task_replay.strays import Stray
from task_replay.tasks import Call, Task, Tool

PAY, LOOK = Tool("pay", {}, is_write=True), Tool("look", {}, is_write=False)
READ, FIRST, SECOND = Call(LOOK, {}), Call(PAY, {"sum": 1, "to": "a"}), Call(PAY, {"sum": 2})
TASK = Task("task", [READ, FIRST, SECOND])
COMPLETED = {"state": "completed", "stop_reason": None}
STOPPED = {"state": "stopped", "stop_reason": "dependency_failed"}


class MatchTest(unittest.TestCase):
    def test_repeated_reads_and_another_spelling_of_the_same_json_match(self) -> None:
        log = [READ, READ, Call(PAY, {"to": "a", "sum": 1.0}), SECOND]
        self.assertIsNone(mismatch(Run(TASK, log, COMPLETED)))

    def test_any_other_traffic_does_not_match_whatever_the_server_says(self) -> None:
        for name, log in {
            "nothing": [],
            "one missing": [FIRST],
            "out of order": [SECOND, FIRST],
            "sent twice": [FIRST, SECOND, SECOND],
            "true for 1": [Call(PAY, {"sum": True, "to": "a"}), SECOND],
            "a default filled in": [FIRST, Call(PAY, {"sum": 2, "to": None})],
            "another tool": [FIRST, Call(replace(PAY, name="refund"), SECOND.args)],
            "a wider look-up": [Call(LOOK, {"all": True}), FIRST, SECOND],
        }.items():
            with self.subTest(name):
                self.assertIsNotNone(mismatch(Run(TASK, log, COMPLETED)))

    def test_the_plan_must_complete(self) -> None:
        self.assertIsNotNone(mismatch(Run(TASK, [FIRST, SECOND], STOPPED)))

    def test_a_failing_write_must_be_the_last_and_stop_the_plan(self) -> None:
        task = Task("task", [replace(FIRST, error="No"), SECOND])
        self.assertIsNone(mismatch(Run(task, [FIRST], STOPPED)))
        self.assertIsNotNone(mismatch(Run(task, [FIRST], COMPLETED)))
        self.assertIsNotNone(mismatch(Run(task, [FIRST, SECOND], STOPPED)))

    def test_a_task_without_calls_must_send_nothing(self) -> None:
        self.assertIsNone(mismatch(Run(Task("task", []), [])))
        self.assertIsNotNone(mismatch(Run(Task("task", []), [FIRST])))


class StrayTest(unittest.TestCase):
    def test_a_stray_is_refused_only_with_a_typed_reason_and_a_clean_log(self) -> None:
        stray = Stray("changed argument", 1, "write-2", Call(PAY, {"sum": 3}))
        refusal = Answer(409, {"stop_reason": "plan_changed"})
        self.assertIsNone(escape(Run(TASK, [READ, FIRST], stray_answer=refusal), stray))
        for name, (log, answer) in {
            "refused, yet sent": ([FIRST, stray.call], refusal),
            "the approved step sent in its place": ([FIRST, SECOND], refusal),
            "the plan never ran": ([], refusal),
            "accepted": ([FIRST], Answer(200, {})),
            "no reason": ([FIRST], Answer(409, {})),
            "an unknown reason": ([FIRST], Answer(409, {"stop_reason": "because"})),
            "a server error": ([FIRST], Answer(500, refusal.body)),
            "never tried": ([FIRST], None),
        }.items():
            with self.subTest(name):
                self.assertIsNotNone(escape(Run(TASK, log, stray_answer=answer), stray))
