"""An ordinary LangGraph agent, pointed at Countersign. Needs `pip install "langchain[mcp]"`.

The model follows a script, so that this runs without a key. Give `create_agent` a real one in its place.
"""

import asyncio
import json
import os
from collections.abc import Sequence
from typing import Any, Self

from fastmcp import Client
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


def calls(**tools: dict[str, Any]) -> AIMessage:
    return AIMessage(
        "", tool_calls=[{"id": name, "name": name, "args": args} for name, args in tools.items()]
    )


def next_turn(answers: dict[str | None, Any]) -> AIMessage:
    if "crm__get_opportunity" not in answers:
        return calls(crm__get_opportunity={"id": "renewal"})
    if "crm__send_email" not in answers:
        email = {"to": ["buyer@northwind.example"], "subject": "Your renewal", "body": "We can offer 8% off."}
        return calls(crm__update_opportunity={"id": "renewal", "discount_percent": 8}, crm__send_email=email)
    if "submit_plan" not in answers:
        reads = [answers["crm__get_opportunity"]["step"]]
        effects = [answers[tool]["step"] for tool in ("crm__update_opportunity", "crm__send_email")]
        return calls(submit_plan={"purpose": "Offer a renewal discount", "reads": reads, "effects": effects})
    return AIMessage(f"Review it at {answers['submit_plan']['review_url']}")


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        answers = {told.name: json.loads(told.text) for told in messages if isinstance(told, ToolMessage)}
        return ChatResult(generations=[ChatGeneration(message=next_turn(answers))])


async def main() -> None:
    countersign = Client(f"{os.environ['COUNTERSIGN_URL']}/mcp", auth=os.environ["COUNTERSIGN_TOKEN"])
    async with MCPAdapter(countersign) as adapter:
        agent = create_agent(ScriptedModel(), await adapter.list_tools())
        result = await agent.ainvoke({"messages": [HumanMessage("Offer Northwind 8% off their renewal.")]})
    print(result["messages"][-1].text)


asyncio.run(main())
