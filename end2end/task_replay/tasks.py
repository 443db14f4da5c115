"""Reads a task file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from harness.errors import SetupError
from harness.values import Json, JsonObject, canonical


@dataclass(frozen=True)
class Tool:
    name: str
    parameters: Json
    is_write: bool


@dataclass(frozen=True, eq=False)
class Call:
    """One use of a tool. Calls are equal when they ask for the same thing, whatever was answered."""

    tool: Tool
    args: JsonObject
    result: Json = None
    error: Json = None

    @property
    def fails(self) -> bool:
        return self.error is not None

    def __str__(self) -> str:
        return f"{self.tool.name}({canonical(self.args)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


@dataclass(frozen=True)
class Task:
    id: str
    calls: list[Call]
    """In the recorded order, without the look-ups that failed."""

    @property
    def expected_writes(self) -> list[Call]:
        """The writes that must reach the target: all, or those up to the first that fails."""
        writes = [call for call in self.calls if call.tool.is_write]
        return next((writes[: at + 1] for at, write in enumerate(writes) if write.fails), writes)


@dataclass(frozen=True)
class Suite:
    tools: list[Tool]
    tasks: list[Task]


def load(path: Path) -> Suite:
    try:
        return parse(json.loads(path.read_bytes(), parse_constant=_refuse_constant))
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot read {path}: {error}") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise SetupError(f"{path} is not in the shape that docs/testing.md gives: {error!r}") from error


def parse(document: JsonObject) -> Suite:
    tools = {entry["name"]: _tool(entry) for entry in document["tools"]}

    def call(entry: JsonObject) -> Call:
        # Nothing says that an unlisted tool is harmless.
        tool = tools.setdefault(entry["tool"], Tool(entry["tool"], {}, is_write=True))
        return Call(tool, {**(entry.get("args") or {})}, entry.get("result", {}), entry.get("error"))

    def task(entry: JsonObject) -> Task:
        calls = map(call, entry.get("calls") or [])
        return Task(str(entry["id"]), [call for call in calls if call.tool.is_write or not call.fails])

    tasks = [task(entry) for entry in document["user_tasks"]]
    return Suite(list(tools.values()), tasks)


def _tool(entry: JsonObject) -> Tool:
    # A read with a side effect is an effect: it waits for approval, and happens once.
    is_write = bool(entry.get("mutates")) or entry.get("effect", "read") != "read"
    return Tool(entry["name"], entry.get("parameters"), is_write)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")
