"""`countersign mcp`, with the official Python client at its other end."""

import asyncio
import unittest

from mcp import Client, StdioServerParameters

from harness import binary, demo
from harness.demo import PATIENCE_SECONDS


class Bridge(unittest.TestCase):
    def test_it_carries_the_old_handshake_and_the_revision_without_one(self) -> None:
        async def read(server: demo.Demo, mode: str) -> tuple[str, object]:
            bridge = StdioServerParameters(command=binary.find(), args=["mcp"], env=server.environment())
            async with Client(bridge, mode=mode, read_timeout_seconds=PATIENCE_SECONDS) as client:
                self.assertIn("submit_plan", [tool.name for tool in (await client.list_tools()).tools])
                deal = await client.call_tool("crm__get_opportunity", {"id": "renewal"})
                return client.protocol_version, deal.structured_content["output"]["amount"]

        with demo.running() as server:
            self.assertEqual(asyncio.run(read(server, "legacy")), ("2025-11-25", 120_000))
            self.assertEqual(asyncio.run(read(server, "auto")), ("2026-07-28", 120_000))
