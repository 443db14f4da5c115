import os
import unittest
from contextlib import ExitStack
from unittest.mock import patch

from connected.console import Console


class Case(unittest.TestCase):
    """The tests of one class share a server."""

    @classmethod
    def setUpClass(cls):
        cls.stack = cls.enterClassContext(ExitStack())
        cls.console = Console(cls.stack)

    @classmethod
    def set_variables(cls, **variables):
        cls.stack.enter_context(patch.dict(os.environ, variables))

    @classmethod
    def connect(cls, *words):
        done = cls.console.connect(*words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def assert_ended(self, plan, verification):
        self.assertEqual((plan["state"], plan["verification"]), ("completed", verification), plan)

    def assert_stopped(self, plan, reason, cause):
        self.assertEqual((plan["stop_reason"], (plan["stop"] or {}).get("cause")), (reason, cause), plan)

    def assert_fault(self, system, key, *words):
        """`connect --check` fails, naming the file and the line that starts with `key`."""
        done, file = self.console.connect("--check"), self.console.catalog(system)
        line = next(n for n, text in enumerate(file.read_text().splitlines(), 1) if text.startswith(key))
        self.assertEqual(done.returncode, 1, done.stdout)
        for expected in (f"{file}: line {line}: ", *words):
            self.assertIn(expected, done.stdout)
