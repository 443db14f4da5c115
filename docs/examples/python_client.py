"""Calls Countersign's tools with the official Python client. Needs `pip install mcp`."""

import asyncio
import os
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

LIVE = {"awaiting_approval", "running", "waiting", "reconciling"}


async def main() -> None:
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {os.environ['COUNTERSIGN_TOKEN']}"}, timeout=60
    )
    transport = streamable_http_client(f"{os.environ['COUNTERSIGN_URL']}/mcp", http_client=http)
    async with http, Client(transport) as client:

        async def call(tool: str, **arguments: Any) -> Any:
            result = await client.call_tool(tool, arguments)
            if result.is_error:
                raise RuntimeError(result.structured_content)
            return result.structured_content

        deal = await call("crm__get_opportunity", id="renewal")
        update = await call("crm__update_opportunity", id=deal["output"]["id"], discount_percent=8)
        email = await call(
            "crm__send_email",
            to=["buyer@northwind.example"],
            subject="Your renewal",
            body="We can offer 8% off.",
        )
        plan = await call(
            "submit_plan",
            purpose="Offer a renewal discount",
            reads=[deal["step"]],
            effects=[update["step"], email["step"]],
        )
        print("Review it at", plan["review_url"], flush=True)

        while plan["state"] in LIVE:
            plan = await call("get_plan", plan=plan["id"], wait_seconds=25)
        print(plan["state"])


asyncio.run(main())
