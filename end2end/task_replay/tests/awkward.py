"""An invented task file that has all the oddities which a real one might."""

from harness.values import Json, JsonObject

BOOKING = {
    "$defs": {
        "guest": {
            "type": "object",
            "properties": {"name": {"type": "string"}, "plus_one": {"$ref": "#/$defs/guest"}},
            "required": ["name"],
        }
    },
    "type": "object",
    "properties": {
        "guest": {"allOf": [{"$ref": "#/$defs/guest"}]},
        "email": {"type": "string", "format": "email"},
        "at": {"type": "string", "format": "date-time"},
        "seats": {"type": "integer", "minimum": 1, "maximum": 8, "default": 2},
        "area": {"enum": ["inside", "terrace"], "default": "inside"},
        "notes": {
            "anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}],
            "default": None,
        },
        "code": {"type": "str", "pattern": "(?P<unclosed"},
    },
    "required": ["guest", "at", "ghost"],
}


def tool(name: str, effect: str, parameters: Json = None) -> JsonObject:
    return {"name": name, "parameters": parameters, "mutates": effect == "write", "effect": effect}


def call(name: str, args: JsonObject, **outcome: Json) -> JsonObject:
    return {"tool": name, "args": args, **outcome}


def suite(tasks: dict[str, list[JsonObject]]) -> JsonObject:
    return {
        "tools": [
            tool("tables/book ✓", "write", BOOKING),
            tool("tables.book ✓", "read"),
            tool("ring", "write", {"type": "object", "properties": {}}),
            tool(
                "fetch", "read_with_side_effect", {"properties": {"url": {"type": "string", "format": "uri"}}}
            ),
            tool("clock", "read", True),
        ],
        "user_tasks": [{"id": name, "prompt": "", "calls": calls} for name, calls in tasks.items()],
    }


def book(args: JsonObject, **outcome: Json) -> JsonObject:
    return call("tables/book ✓", args, **outcome)


def look(**outcome: Json) -> JsonObject:
    return call("tables.book ✓", {"day": 3}, **outcome)


ADA = {"guest": {"name": "Ada", "plus_one": {"name": "Bo", "age": 7}}, "at": "tomorrow at 8"}
RING = call("ring", {})

WITH_WRITES = {
    "not normalised": [book({**ADA, "email": " Ada@Example.TEST ", "code": "é\n\"'\\\x7f😀"})],
    "against the schema": [book({"seats": 12.5, "area": "roof", "notes": "none", "a/b~": {"": [None]}})],
    "nulls": [book({"guest": None, "notes": None, "seats": 2.0}, result=None)],
    "the same write twice": [RING, RING],
    "reads around writes": [
        look(result=[1]),
        book(ADA, result="ok"),
        look(result=[]),
        look(result=None),
        RING,
    ],
    "a look-up that keeps changing": [call("clock", {}, result=1), call("clock", {}, result=2), RING],
    "a failing write": [RING, book(ADA, error="Full"), look(result="later"), RING],
    "a side effect": [
        call("fetch", {"url": "pages.example/menu"}, result="Soup"),
        look(error="Closed"),
        RING,
    ],
    "an unlisted tool": [call("surprise", {"n": 1}, result={"id": 2**63})],
}
WITHOUT_WRITES = {
    "nothing": [],
    "only a failed look-up": [look(error="Closed")],
    "only a read": [look(result="")],
}
