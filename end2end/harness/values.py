"""JSON values, compared as JSON and not as Python compares them."""

import json
from typing import Any

Json = Any
JsonObject = dict[str, Json]


def canonical(value: Json) -> str:
    """Text that is the same for equal values: `1` equals `1.0`, and differs from `true`."""
    return json.dumps(_with_whole_numbers(value), sort_keys=True)


def _with_whole_numbers(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def type_name(value: Json) -> str:
    """The narrowest JSON Schema type of a value."""
    names = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return names.get(type(value), "null")
