"""Each example in docs/examples, run as its reader would run it."""

import subprocess
import sys
import threading
import unittest

from harness import binary, demo
from harness.demo import EXAMPLES, PATIENCE_SECONDS


class Examples(unittest.TestCase):
    def offers_the_discount(self, *command: str, waits: bool = True) -> None:
        """The example must print a review link, and the CRM must change only once the owner has approved."""
        server = self.enterContext(demo.running())
        before = len(server.writes())
        example = self.enterContext(
            subprocess.Popen(
                command, cwd=EXAMPLES, env=server.environment(), stdout=subprocess.PIPE, text=True
            )
        )
        watchdog = threading.Timer(PATIENCE_SECONDS, example.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        self.addCleanup(example.kill)
        assert example.stdout
        link = next(line for line in example.stdout if server.url in line)
        path = f"/plans/{link.strip().rsplit('/')[-1]}"
        plan = server.agent().call(path).body
        self.assertEqual((plan["state"], server.writes()[before:]), ("awaiting_approval", []))

        self.assertTrue(server.person("owner").decide(plan, "approve").is_success)
        self.assertEqual(server.agent().call(f"{path}?wait=50").body["state"], "completed")
        update, email = server.writes()[before:]
        self.assertEqual((update["input"]["discount_percent"], email["operation"]), (8, "send_email"))
        self.assertEqual((example.stdout.read(), example.wait()), ("completed\n" if waits else "", 0))

    def test_curl(self) -> None:
        self.offers_the_discount("./curl.sh")

    def test_command_line(self) -> None:
        self.offers_the_discount(binary.find(), "propose", "proposal.json", waits=False)

    def test_python_client(self) -> None:
        self.offers_the_discount(sys.executable, "python_client.py")

    def test_typescript_client(self) -> None:
        self.offers_the_discount("npm", "start", "--silent", "--prefix", "typescript")

    def test_langgraph_agent(self) -> None:
        self.offers_the_discount(sys.executable, "langgraph_agent.py", waits=False)
