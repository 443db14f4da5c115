"""The whole command, against the real server."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.values import Json

from .awkward import RING, WITH_WRITES, WITHOUT_WRITES, call, suite

REPLAY = Path(__file__).parents[2] / "replay"


def replay(document: Json, *options: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "tasks.json")
        file.write_text(json.dumps(document))
        return subprocess.run([REPLAY, file, *options], capture_output=True, text=True, check=False)


class CommandTest(unittest.TestCase):
    def assert_ends(self, done: subprocess.CompletedProcess[str], status: int, last_line: str) -> None:
        ending = (done.returncode, done.stdout.splitlines()[-1:])
        self.assertEqual(ending, (status, [last_line]), done.stdout + done.stderr)

    def test_awkward_tasks_match_and_their_strays_are_refused(self) -> None:
        tasks, strays = len(WITH_WRITES | WITHOUT_WRITES), 3 * len(WITH_WRITES)
        for seed in ("1", "2", "three"):
            done = replay(suite(WITH_WRITES | WITHOUT_WRITES), "--stray", seed)
            self.assert_ends(done, 0, f"matched {tasks}/{tasks}, refused {strays}/{strays}")

    def test_a_lone_write_without_arguments_can_still_stray(self) -> None:
        self.assert_ends(replay(suite({"ring": [RING]}), "--stray", "1"), 0, "matched 1/1, refused 3/3")

    def test_a_task_that_cannot_be_sent_exactly_is_reported(self) -> None:
        done = replay(suite({"huge": [call("ring", {"times": 2**53 + 1})], "fine": [RING]}))
        self.assert_ends(done, 1, "matched 1/2, refused 0/0")
        self.assertIn("task huge: the proposal was refused: 422 unsafe_integer", done.stdout)

    def test_a_file_of_another_shape_is_an_error_and_not_a_score(self) -> None:
        done = replay({"tasks": []})
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("is not in the shape", done.stderr)
