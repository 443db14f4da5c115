import json
import os
import select
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

from connected.console import Console, call, step_of, with_variable

from .case import Case

READ = 'kind = "read"'
MUTATION = 'kind = "mutation"\neffects = ["update"]'
TOOL_SERVER = [sys.executable, str(Path(__file__).with_name("tool_server.py"))]
SECRET, UNRELATED = "bilby-child-5530", "dunnart-unrelated-2216"


class OfficialServers(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        console = cls.console
        cls.shared = console.folder.resolve() / "shared"
        cls.shared.mkdir()
        for words in ("init --quiet", "config user.name Test", "config user.email test@trial.example"):
            cls.git(*words.split())
        cls.git("commit", "--quiet", "--allow-empty", "--message", "Start")
        cls.connect("files", "--", os.environ["FILESYSTEM_SERVER"], str(cls.shared))
        cls.connect("git", "--", sys.executable, "-m", "mcp_server_git", "--repository", str(cls.shared))
        console.classify("files", "read_text_file", READ)
        console.classify(
            "files", "write_file", MUTATION + '\nread_back = { call = "read_text_file", ignore = ["path"] }'
        )
        console.edit(
            "files",
            'kind = "mcp"',
            'kind = "mcp"\nerrors = { not_found = ["ENOENT"], refused = ["Access denied"] }',
        )
        console.classify("git", "git_status", READ)
        console.classify("git", "git_add", MUTATION)
        console.serve("files", "git")

    @classmethod
    def git(cls, *words):
        return subprocess.run(
            ["git", *words], cwd=cls.shared, check=True, capture_output=True, text=True
        ).stdout

    def test_a_file_is_written_only_after_approval_then_verified_and_committed(self):
        file, repository = self.shared / "notes.txt", {"repo_path": str(self.shared)}
        plan = self.console.propose(
            call("status", "git.git_status", **repository),
            call("write", "files.write_file", path=str(file), content="Grüße\n"),
        )
        self.assertEqual((plan["verdict"]["requirement"], file.exists()), ("owner", False))
        self.assert_ended(self.console.finish(plan), "passed")
        self.assertEqual(file.read_text(), "Grüße\n")

        plan = self.console.propose(
            call("add", "git.git_add", files=["notes.txt"], **repository),
            call("commit", "git.git_commit", message="Add notes", **repository),
        )
        self.assertNotIn("Add notes", self.git("log"))
        self.assert_ended(self.console.finish(plan), "partial")
        self.assertIn("notes.txt", self.git("show", "--stat"))

    def test_a_file_that_changed_after_it_was_read_stops_the_plan(self):
        file = self.shared / "price.txt"
        file.write_text("10")
        plan = self.console.propose(
            call("read", "files.read_text_file", path=str(file)),
            call("write", "files.write_file", path=str(file), content="11"),
        )
        file.write_text("20")
        self.assert_stopped(self.console.finish(plan), "evidence_stale", "record_changed")
        self.assertEqual(file.read_text(), "20")

    def test_an_unclassified_tool_is_an_irreversible_outside_effect_whatever_its_hints(self):
        self.assertRegex(
            self.console.catalog("files").read_text(), r'list_directory\]\n#.*"readOnlyHint":true'
        )
        plan = self.console.propose(call("list", "files.list_directory", path=str(self.shared)))
        manifest = self.console.agent.call(f"/plans/{plan['id']}/manifest").body
        node = next(node for node in manifest["nodes"] if node["id"] == "list")
        self.assertEqual(
            (node["kind"], node["recovery"], plan["verdict"]["requirement"]),
            ("disclosure", "irreversible", "owner_and_manager"),
        )
        self.assertIn("content", step_of(self.console.finish(plan), "list")["output"])

    def test_errors_are_sorted_as_the_catalog_says(self):
        read = self.console.read
        self.assertEqual(
            read("files.read_text_file", path=str(self.shared / "none")).body["code"], "not_found"
        )
        self.assertEqual(read("files.read_text_file", path=str(self.shared)).body["code"], "read_refused")
        self.assertEqual(read("files.read_text_file", file="a").body["code"], "unknown_field")
        plan = self.console.run(
            call("write", "files.write_file", path=str(self.console.folder / "out"), content="x")
        )
        self.assert_stopped(plan, "dependency_failed", "target_refused")

    def test_connect_checks_overwrites_nothing_and_explains_a_server_that_does_not_start(self):
        self.assertEqual(self.connect("--check").stdout.count("are as pinned"), 2)
        self.assertIn("exists already", self.console.connect("files", "--", "true").stderr)
        failed = self.console.connect(
            "bad", "--", sys.executable, "-c", "raise SystemExit('no folder given')"
        )
        self.assertEqual((failed.returncode, self.console.catalog("bad").exists()), (1, False))
        self.assertIn("no folder given", failed.stderr)
        self.assertIn("No such file", self.console.connect("bad", "--", "no-such-program").stderr)


class Misbehaving:
    """What must hold by either transport."""

    @classmethod
    def start(cls, *how):
        cls.imported = cls.connect("tools", *how)
        cls.console.edit("tools", 'kind = "mcp"', 'kind = "mcp"\ntimeout = "3s"')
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
        self.console.read("tools.look", text="quoll-prose-1904")
        self.assertNotIn("quoll-prose-1904", (self.console.folder / "server.log").read_text())


class ChildProcess(Misbehaving, Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.describe()
        with_variable(cls.stack, "TOOL_SECRET", SECRET)
        with_variable(cls.stack, "OTHER_SECRET", UNRELATED)
        cls.start("--secret-env", "TOOL_SECRET", "--", *TOOL_SERVER, str(cls.console.folder))

    def test_a_child_has_only_its_own_credential_and_no_agent_gets_that(self):
        environment = json.loads(self.console.read("tools.look", text="environment").body["output"]["text"])
        environment.pop("LC_CTYPE", None)
        self.assertEqual(environment, {"PATH": os.environ["PATH"], "TOOL_SECRET": "[redacted]"})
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
        with_variable(cls.stack, "TOOL_TOKEN", SECRET)
        cls.start("--url", cls.url, "--token-env", "TOOL_TOKEN")

    def test_a_tool_that_would_put_input_in_a_header_is_left_out(self):
        self.assertIn('left out "routed"', self.imported.stderr)
        self.assertNotIn("routed", self.console.catalog("tools").read_text())

    def test_a_missing_token_is_named_and_the_token_is_kept_nowhere(self):
        self.assertIn("token_env", self.console.connect("other", "--url", self.url).stderr)
        self.assertFalse(self.console.keeps(SECRET))
