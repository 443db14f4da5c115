"""The official filesystem and git servers."""

import os
import subprocess
import sys

from connected.console import MUTATION, READ, call, step_of

from .case import Case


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
