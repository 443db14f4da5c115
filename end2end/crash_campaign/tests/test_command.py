"""The whole command can fail, with the real server and real kills."""

import io
import unittest
from contextlib import redirect_stdout
from dataclasses import replace
from unittest.mock import patch

from crash_campaign import cli, programme
from crash_campaign.books import Books, Write
from crash_campaign.kills import Kills
from crash_campaign.trial import Trial
from harness.values import JsonObject


class BooksThatIgnoreKeys(Books):
    def carry_out(self, write: Write) -> JsonObject:
        return super().carry_out(replace(write, key=None))


class CommandTest(unittest.TestCase):
    def test_a_target_that_only_claims_to_deduplicate_shows_duplicates(self) -> None:
        trials = (trial for trial in [Trial("false promise", Kills(9), deduplicates=True)])
        with (
            patch("crash_campaign.target.Books", BooksThatIgnoreKeys),
            patch("crash_campaign.programme.trials", return_value=trials),
            patch("sys.argv", ["crash"]),
            redirect_stdout(io.StringIO()) as output,
        ):
            status = cli.main()
        last_line = output.getvalue().splitlines()[-1]
        self.assertRegex(last_line, r"^9 kills, [3-9] with a write in flight: [1-9]\d* duplicate effects")
        self.assertEqual(status, 1)

    def test_splitting_loses_no_kill(self) -> None:
        self.assertEqual(programme.split(1000, 4), [250, 250, 250, 250])
        self.assertEqual(programme.split(6, 4), [2, 2, 1, 1])
