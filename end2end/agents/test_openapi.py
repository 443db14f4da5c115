"""Schemathesis, as each kind of caller. For a longer search: SCHEMATHESIS_EXAMPLES=100 ./test agents"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import demo

CHECKS = "not_a_server_error,response_schema_conformance,status_code_conformance,content_type_conformance"
# Streams that do not end, and the calls that would take away the credential or the plans under test.
LEFT_OUT = ["followWorkspace", "followPlan", "signOut", "endSignIn", "stopWorkspace"]


class Schemathesis(unittest.TestCase):
    def test_no_server_error_and_no_answer_outside_its_schema(self) -> None:
        for role in os.environ.get("SCHEMATHESIS_ROLES", "agent manager").split():
            with self.subTest(role), demo.running() as server:
                caller = server.agent() if role == "agent" else server.person(role)
                proposal = json.loads((demo.EXAMPLES / "proposal.json").read_text())
                plan = server.agent().call("/plans", proposal).body
                report = {"title": "A question", "claims": [{"text": "Is anybody welcomed?"}]}
                finding = server.agent().call("/findings", report).body
                # Made-up ids would give nothing but 404.
                real = {
                    "workspace": server.workspace,
                    "plan": plan["id"],
                    "agent": plan["agent"],
                    "finding": finding["id"],
                    "name": "proposal",
                }
                parameters = {f"path.{name}": value for name, value in real.items()} | {"query.wait": "0"}
                self.search(server, caller.credentials | {"Origin": server.url}, parameters)

    def search(self, server: demo.Demo, headers: dict[str, str], parameters: dict[str, str]) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        settings = "".join(f'"{name}" = "{value}"\n' for name, value in parameters.items())
        (folder / "schemathesis.toml").write_text(f"[parameters]\n{settings}")
        command = [
            str(Path(sys.executable).with_name("schemathesis")),
            "run",
            f"{server.url}/api/openapi.json",
        ]
        command += [
            "--checks",
            CHECKS,
            "--seed",
            "1",
            "--no-color",
            "--generation-with-security-parameters=false",
        ]
        command += ["--phases", os.environ.get("SCHEMATHESIS_PHASES", "fuzzing")]
        command += ["--max-examples", os.environ.get("SCHEMATHESIS_EXAMPLES", "5")]
        command += [f"--header={name}: {value}" for name, value in headers.items()]
        command += [f"--exclude-operation-id={name}" for name in LEFT_OUT]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        print(done.stdout[done.stdout.rindex("Test cases:") :].strip(), file=sys.stderr)
