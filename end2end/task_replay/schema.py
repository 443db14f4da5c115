"""Derives an operation's input schema from a tool's own schema and its recorded arguments.

A constraint is kept only if every recorded value obeys it, so the result admits them all. Keywords not
named here are dropped. Among them are `default` and `format`, with which the server would fill in or
normalise values, and `pattern`, whose dialects differ.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass

from harness.values import Json, JsonObject, canonical, type_name

TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
NUMBERS = ("integer", "number")
# Below this, a schema admits anything. That also ends recursive definitions.
MAX_DEPTH = 8
# The same where no recorded value reaches, so that a recursive definition does not multiply.
MAX_UNUSED_DEPTH = 3

# Each limit's keyword, the types that it applies to, and how a value's size must compare with it.
LIMITS: dict[str, tuple[tuple[str, ...], Callable[[Json, Json], bool]]] = {
    "minimum": (NUMBERS, operator.ge),
    "maximum": (NUMBERS, operator.le),
    "exclusiveMinimum": (NUMBERS, operator.gt),
    "exclusiveMaximum": (NUMBERS, operator.lt),
    "minLength": (("string",), operator.ge),
    "maxLength": (("string",), operator.le),
    "minItems": (("array",), operator.ge),
    "maxItems": (("array",), operator.le),
}


def derive(parameters: Json, recorded: list[JsonObject]) -> JsonObject:
    deriver = _Deriver(parameters)
    return {"type": "object", **deriver.members(deriver.flatten(parameters), recorded, depth=0)}


@dataclass(frozen=True)
class _Deriver:
    root: Json

    def fit(self, schema: Json, values: list[Json], depth: int) -> JsonObject:
        if depth > (MAX_DEPTH if values else MAX_UNUSED_DEPTH):
            return {}
        schema = self.flatten(schema)
        if branches := _list(schema.get("anyOf")) or _list(schema.get("oneOf")):
            return {"anyOf": self.branches(branches, values, depth)}
        fitted = _choices(schema, values) | _limits(schema, values)
        if declared := _types(schema):
            seen = {type_name(value) for value in values if not _has_type(value, declared)}
            types = [name for name in TYPES if name in declared or name in seen]
            fitted["type"] = types if len(types) > 1 else types[0]
        if "items" in schema and "prefixItems" not in schema:
            items = [item for value in values if isinstance(value, list) for item in value]
            fitted["items"] = self.fit(schema["items"], items, depth + 1)
        if "properties" in schema:
            fitted |= self.members(schema, [value for value in values if isinstance(value, dict)], depth)
        return fitted

    def members(self, schema: JsonObject, objects: list[JsonObject], depth: int) -> JsonObject:
        declared = _object(schema.get("properties"))
        names = dict.fromkeys([*declared, *(name for value in objects for name in value)])
        properties = {
            name: self.fit(declared.get(name), [value[name] for value in objects if name in value], depth + 1)
            for name in names
        }
        required = _list(schema.get("required"))
        always = [name for name in names if name in required and all(name in value for value in objects)]
        return {"properties": properties, "required": always}

    def branches(self, branches: list[Json], values: list[Json], depth: int) -> list[JsonObject]:
        """Gives each value to the first branch of its type, and adds a branch for those that have none."""
        fitted = []
        for branch in map(self.flatten, branches):
            types = _types(branch) or TYPES
            fitted.append(self.fit(branch, [value for value in values if _has_type(value, types)], depth + 1))
            values = [value for value in values if not _has_type(value, types)]
        return fitted + [{"type": name} for name in sorted(set(map(type_name, values)))]

    def flatten(self, schema: Json, depth: int = 0) -> JsonObject:
        """One schema with the keywords of its `$ref` and its `allOf` merged in."""
        if not isinstance(schema, dict) or depth > MAX_DEPTH:
            return {}
        borrowed = [self.resolve(schema.get("$ref")), *_list(schema.get("allOf"))]
        merged: JsonObject = {}
        for part in [*(self.flatten(part, depth + 1) for part in borrowed), schema]:
            properties = _object(merged.get("properties")) | _object(part.get("properties"))
            merged |= part | ({"properties": properties} if properties else {})
        return {keyword: value for keyword, value in merged.items() if keyword not in ("$ref", "allOf")}

    def resolve(self, reference: Json) -> Json:
        """Follows a reference within the tool's schema. Any other is never fetched."""
        if not isinstance(reference, str) or not reference.startswith("#"):
            return None
        found = self.root
        for token in reference.split("/")[1:]:
            found = _object(found).get(token.replace("~1", "/").replace("~0", "~"))
        return found


def _types(schema: JsonObject) -> list[str]:
    """The declared types, or none if any of them is not JSON Schema's."""
    declared = _list(schema.get("type")) or [schema.get("type")]
    return declared if all(name in TYPES for name in declared) else []


def _has_type(value: Json, types: list[str]) -> bool:
    return type_name(value) in types or (type_name(value) == "integer" and "number" in types)


def _choices(schema: JsonObject, values: list[Json]) -> JsonObject:
    choices = [schema["const"]] if "const" in schema else _list(schema.get("enum"))
    is_obeyed = set(map(canonical, values)) <= set(map(canonical, choices))
    return {"enum": choices} if choices and is_obeyed else {}


def _limits(schema: JsonObject, values: list[Json]) -> JsonObject:
    kept = {}
    for keyword, (types, obeys) in LIMITS.items():
        limit = schema.get(keyword)
        is_valid = type_name(limit) in NUMBERS if types == NUMBERS else type(limit) is int and limit >= 0
        sizes = [value if types == NUMBERS else len(value) for value in values if type_name(value) in types]
        if is_valid and all(obeys(size, limit) for size in sizes):
            kept[keyword] = limit
    return kept


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}
