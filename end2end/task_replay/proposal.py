"""Turns a task's recorded calls into a proposal's steps."""

from harness.values import JsonObject

from .catalog import Catalog
from .tasks import Call, Task


def write_id(position: int) -> str:
    """The id of the step that makes a task's write at `position`, counted from zero."""
    return f"write-{position + 1}"


def step(catalog: Catalog, step_id: str, call: Call) -> JsonObject:
    return {"id": step_id, "call": catalog.operation(call.tool), "input": call.args}


def steps(catalog: Catalog, task: Task) -> list[JsonObject]:
    """Look-ups before the first write are evidence. From that write on, each call waits for the last."""
    made: list[JsonObject] = []
    writes = 0
    for call in task.calls:
        step_id = write_id(writes) if call.tool.is_write else f"read-{len(made) - writes + 1}"
        made.append(step(catalog, step_id, call) | ({"after": [made[-1]["id"]]} if writes else {}))
        writes += call.tool.is_write
    return made
