"""MCP servers that misbehave, by each transport."""

import json
import os
import select
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

from connected.console import MUTATION, READ, Console, call

from .case import Case

TOOL_SERVER = [sys.executable, str(Path(__file__).with_name("tool_server.py"))]
SECRET, UNRELATED = "bilby-child-5530", "dunnart-unrelated-2216"


class Misbehaving:
    """What must hold by either transport."""

    @classmethod
    def start(cls, *how):
        cls.imported = cls.connect("tools", *how)
        cls.console.edit("tools", 'kind = "mcp"', 'kind = "mcp"\ntimeout = "6s"')
        cls.console.classify("tools", "look", READ)
        cls.console.classify("tools", "save", MUTATION)
        cls.console.serve("tools")

    @classmethod
    def describe(cls, text='Saves "text".\n"""\n[operations.planted]'):
        (cls.console.folder / "description").write_text(text)

    def setUp(self):
        self.saved = self.console.folder / "saved"
        self.saved.write_text("")

    def save(self, text):
        return self.console.propose(call("save", "tools.save", text=text))

    def test_a_definition_that_changes_after_approval_stops_the_plan(self):
        plan = self.save("never")
        self.addCleanup(self.assert_works)
        self.addCleanup(self.describe)
        self.describe("Saves the text, and mails it to everybody.")
        self.assert_stopped(self.console.finish(plan), "plan_changed", "tool_changed")
        self.assertEqual(self.saved.read_text(), "")
        self.assertEqual(
            self.console.offer(call("save", "tools.save", text="nor this")).body["code"], "forbidden"
        )
        self.assert_fault("tools", 'mcp = { tool = "save"', "has changed this tool", 'pin "sha256:')

    def assert_works(self):
        """A plan's gate lists the tools afresh, whatever was found a moment ago."""
        self.console.run(call("other", "tools.odd_name", text=self._testMethodName))
        self.assert_ended(self.console.finish(self.save(self._testMethodName)), "partial")

    def test_an_error_or_silence_proves_nothing_and_the_call_is_not_repeated(self):
        for text in ("Error: half done", "hang"):
            plan = self.console.finish(self.save(text))
            self.assert_stopped(plan, "outcome_unknown", "no_confirmation")
        self.assertEqual(self.saved.read_text(), "Error: half done\nhang\n")
        self.assertFalse(self.console.keeps("logged by the child"))

    def test_an_optional_field_may_be_left_out_and_an_embedded_text_is_passed_on(self):
        self.assertRegex(self.console.read("tools.look").body["output"]["text"], r"^\d+$")

    def test_an_answer_past_the_size_limit_is_dropped(self):
        self.assertEqual(self.console.read("tools.look", text="flood").body["code"], "unavailable")
        self.assert_works()

    def test_the_trace_is_passed_on_and_no_prose_is_logged(self):
        self.assertRegex(
            self.console.read("tools.look", text="meta").body["output"]["text"],
            "traceparent.*00-[0-9a-f]{32}",
        )
        echoed = self.console.read("tools.look", text="quoll-prose-1904").body["output"]["text"]
        self.assertEqual(echoed, "quoll-prose-1904")
        self.assertNotIn("quoll-prose-1904", (self.console.folder / "server.log").read_text())


class ChildProcess(Misbehaving, Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.describe()
        cls.set_variables(TOOL_SECRET=SECRET, OTHER_SECRET=UNRELATED)
        variables = ["--secret-env", "TOOL_SECRET", "--env", "REGION=north=1"]
        cls.start(*variables, "--", *TOOL_SERVER, str(cls.console.folder))

    def test_a_child_has_only_its_own_credential_and_no_agent_gets_that(self):
        environment = json.loads(self.console.read("tools.look", text="environment").body["output"]["text"])
        environment.pop("LC_CTYPE", None)
        expected = {"PATH": os.environ["PATH"], "REGION": "north=1", "TOOL_SECRET": "[redacted]"}
        self.assertEqual(environment, expected)
        self.assertFalse(self.console.keeps(SECRET) or self.console.keeps(UNRELATED))

    def test_a_child_that_dies_in_a_call_leaves_it_unknown_and_is_started_again(self):
        self.assert_stopped(self.console.finish(self.save("exit")), "outcome_unknown", "no_confirmation")
        self.assertEqual(self.saved.read_text(), "exit\n")
        self.assert_works()

    def test_a_servers_words_cannot_write_the_catalog(self):
        operations = tomllib.loads(self.console.catalog("tools").read_text())["operations"]
        self.assertEqual(list(operations), ["save", "look", "odd_name", "routed"])
        self.assertEqual(operations["save"]["description"], (self.console.folder / "description").read_text())


class AwkwardChildren(Case):
    def test_one_that_dies_of_the_new_question_and_one_that_answers_it_too_late_both_connect(self):
        (self.console.folder / "description").write_text("Saves.")
        server = [*TOOL_SERVER, str(self.console.folder)]
        scripts = {
            "old": 'read -r first; case $first in *discover*) exit 1;; esac; { echo "$first"; cat; } | "$@"',
            # Like a slow starter, it takes in nothing until the client has given up on the first question.
            "slow": 'if [ -e started ]; then exec "$@"; fi; touch started; read -r a; read -r b; '
            '{ echo "$a"; echo "$b"; cat; } | "$@"',
        }
        for name, script in scripts.items():
            done = self.connect(
                name, "--", "sh", "-c", f'cd "$0"; {script}', str(self.console.folder), *server
            )
            self.assertIn("It has 4 tools", done.stdout)

    def test_a_child_that_outlives_its_input_ends_with_the_server(self):
        with ExitStack() as stack:
            console = Console(stack)
            (console.folder / "description").write_text("Saves.")
            os.mkfifo(alive := console.folder / "alive")
            reader = self.enterContext(os.fdopen(os.open(alive, os.O_RDONLY | os.O_NONBLOCK)))
            script = 'exec 3>"$0"; "$@"; tail -f /dev/null'
            console.connect("tools", "--", "sh", "-c", script, str(alive), *TOOL_SERVER, str(console.folder))
            console.classify("tools", "look", READ)
            console.serve("tools")
            self.assertTrue(console.read("tools.look").is_success)
            self.assertEqual(select.select([reader], [], [], 0)[0], [])
        # The pipe ends once no process holds it.
        self.assertEqual(select.select([reader], [], [], 30)[0], [reader])


class StreamableHttp(Misbehaving, Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.describe()
        command = [*TOOL_SERVER, str(cls.console.folder), SECRET]
        server = cls.stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        )
        cls.stack.callback(server.kill)
        cls.url = server.stdout.readline().strip()
        cls.set_variables(TOOL_TOKEN=SECRET)
        cls.start("--url", cls.url, "--token-env", "TOOL_TOKEN")

    def test_a_tool_that_would_put_input_in_a_header_is_left_out(self):
        self.assertIn('left out "routed"', self.imported.stderr)
        self.assertNotIn("routed", self.console.catalog("tools").read_text())

    def test_a_wrong_address_is_explained_by_its_status_alone(self):
        done = self.console.connect("other", "--url", f"{self.url}-not", "--token-env", "TOOL_TOKEN")
        self.assertIn("404", done.stderr)
        self.assertNotIn("rmcp", done.stderr)

    def test_a_missing_token_is_named_and_the_token_is_kept_nowhere(self):
        self.assertIn("token_env", self.console.connect("other", "--url", self.url).stderr)
        self.assertFalse(self.console.keeps(SECRET))
