"""Describes a suite's tools to the server as one connected system."""

import json
import re

from . import schema
from .tasks import Suite, Tool

SYSTEM = "tools"
GRANT = {"operations": [f"{SYSTEM}.*"]}
LONGEST_NAME = 100


class Catalog:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._slugs: dict[str, str] = {}
        for tool in suite.tools:
            slug = re.sub(r"[^A-Za-z0-9_-]", "_", tool.name)[:LONGEST_NAME] or "tool"
            stem, number = slug, 1
            while slug in self._slugs.values():
                number += 1
                slug = f"{stem}-{number}"
            self._slugs[tool.name] = slug

    def operation(self, tool: Tool) -> str:
        return f"{SYSTEM}.{self._slugs[tool.name]}"

    def routes(self) -> dict[str, Tool]:
        return {f"/{self._slugs[tool.name]}": tool for tool in self._suite.tools}

    def to_toml(self, target_url: str) -> str:
        lines = [
            f'id = "{SYSTEM}"',
            'name = "Recorded tools"',
            'target = "replay"',
            f'connection = {{ kind = "http", url = "{target_url}" }}',
            "[operations]",
        ]
        calls = [call for task in self._suite.tasks for call in task.calls]
        for path, tool in self.routes().items():
            recorded = [call.args for call in calls if call.tool is tool]
            input_schema = json.dumps(schema.derive(tool.parameters, recorded))
            lines += [
                f"[operations.{self._slugs[tool.name]}]",
                *(['kind = "mutation"', 'effects = ["update"]'] if tool.is_write else ['kind = "read"']),
                # A body keeps the arguments' types, which a query string would lose.
                f'http = {{ method = "POST", path = "{path}" }}',
                # Printable ASCII is quoted in the same way in JSON and in TOML.
                f"input_schema = {json.dumps(input_schema)}",
            ]
        return "\n".join(lines) + "\n"
