"""The MCP project's own conformance scenarios: those that need no fixture tool, resource or prompt."""

import json
import os
import subprocess
import tempfile
import unittest
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from harness import demo, loopback

SUITE = Path(__file__).parent / "node_modules/@modelcontextprotocol/conformance/dist/index.js"
NODE = os.environ.get("CONFORMANCE_NODE")
SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
    "2026-07-28": [
        "server-stateless",
        "tools-list",
        "dns-rebinding-protection",
        "caching",
        "http-header-validation",
    ],
}
# Checks within those scenarios that call for something which Countersign does not offer.
NOT_APPLICABLE = {
    # The suite's own diagnostic tools.
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-missing-capability-http-400",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2575-server-rejects-undeclared-capability",
    # Prompts and resources.
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
}


def with_token(server: demo.Demo) -> loopback.JsonServer:
    """The suite cannot send a token. This adds one, and passes all else on as it came."""

    class Relay(loopback.JsonHandler):
        # One request for each connection: the suite exits without closing those that it keeps.
        protocol_version = "HTTP/1.0"

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(HTTPConnection(urlsplit(server.url).netloc)) as onward:
                onward.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
                for name, value in [*self.headers.items(), *server.agent().credentials.items()]:
                    onward.putheader(name, value)
                onward.endheaders(body)
                answer = onward.getresponse()
                content = answer.read()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() not in ("content-length", "transfer-encoding"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def do_GET(self) -> None:
            self.do_POST()

    return loopback.JsonServer(Relay)


@unittest.skipUnless(NODE, "the suite needs Node 22 or later, named in CONFORMANCE_NODE")
class Conformance(unittest.TestCase):
    maxDiff = None

    def test_the_scenarios_that_apply(self) -> None:
        relay = self.enterContext(loopback.running(with_token(self.enterContext(demo.running()))))
        for revision, scenarios in SCENARIOS.items():
            for scenario in scenarios:
                with self.subTest(f"{scenario} at {revision}"), tempfile.TemporaryDirectory() as folder:
                    command = [str(NODE), str(SUITE), "server", "--url", f"{relay.url}/mcp", "-o", folder]
                    command += ["--scenario", scenario, "--spec-version", revision]
                    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
                    checks = json.loads(next(Path(folder).rglob("checks.json")).read_text())
                    passed = sum(check["status"] == "SUCCESS" for check in checks)
                    print(f"{scenario} at {revision}: {passed} of {len(checks)} checks passed")
                    faults = {
                        check["id"]: check.get("errorMessage")
                        for check in checks
                        if check["status"] in ("FAILURE", "WARNING") and check["id"] not in NOT_APPLICABLE
                    }
                    self.assertEqual(faults, {})
                    self.assertGreater(passed, 0)
