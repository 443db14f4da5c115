"""A derived schema is as strict as the tool's own, except where the recordings disagree."""

import unittest

from harness.values import Json, JsonObject
from task_replay.schema import derive


def fitted(schema: Json, *values: Json) -> Json:
    parameters = {
        "$defs": {"word": {"type": "string"}, "loop": {"$ref": "#/$defs/loop"}},
        "properties": {"x": schema},
    }
    return derive(parameters, [{"x": value} for value in values])["properties"]["x"]


class SchemaTest(unittest.TestCase):
    def test_what_the_recordings_obey_is_kept(self) -> None:
        cases: list[tuple[JsonObject, Json]] = [
            ({"type": "number", "minimum": 1, "exclusiveMaximum": 3}, 1),
            ({"enum": ["a", "b"], "maxLength": 1}, "a"),
            ({"type": "array", "items": {"type": "string"}, "minItems": 1}, ["a"]),
            ({"anyOf": [{"type": "string"}, {"type": "null"}]}, None),
            ({"properties": {"a": {"type": "boolean"}}, "required": ["a"]}, {"a": True}),
        ]
        for schema, value in cases:
            self.assertEqual(fitted(schema, value), schema)

    def test_what_they_contradict_is_widened(self) -> None:
        self.assertEqual(fitted({"type": "integer", "maximum": 3}, 4, None), {"type": ["null", "integer"]})
        self.assertEqual(fitted({"enum": [1]}, True), {})
        self.assertEqual(
            fitted({"oneOf": [{"type": "null"}]}, 1), {"anyOf": [{"type": "null"}, {"type": "integer"}]}
        )
        widened = fitted({"properties": {"a": {}}, "required": ["a"]}, {"b": 1})
        self.assertEqual(widened, {"properties": {"a": {}, "b": {}}, "required": []})

    def test_nothing_is_left_that_would_change_a_value(self) -> None:
        self.assertEqual(fitted({"type": "string", "format": "email", "default": "a"}), {"type": "string"})

    def test_only_local_references_are_followed(self) -> None:
        self.assertEqual(fitted({"allOf": [{"$ref": "#/$defs/word"}]}), {"type": "string"})
        self.assertEqual(fitted({"$ref": "#/$defs/loop"}), {})
        self.assertEqual(fitted({"$ref": "https://schemas.example/#/$defs/word"}), {})
