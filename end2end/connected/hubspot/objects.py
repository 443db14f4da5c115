"""The calls under /crm/objects."""

import copy

from harness.values import Json, JsonObject

from .records import PROPERTIES, TO_COMPANY, ApiError, Record, Records

TYPE_IDS = {"0-1": "contacts", "0-2": "companies", "0-3": "deals"}
MOST_IN_A_BATCH = 100
MOST_IN_A_SEARCH = 200

Query = dict[str, list[str]]


def _names(query: Query, key: str) -> list[str]:
    return [name for value in query.get(key, []) for name in value.split(",")]


class Objects:
    def __init__(self) -> None:
        self.records = Records()
        self._index = Records()

    def catch_up(self) -> None:
        """Search shows only what was there at the last call of this."""
        self._index = copy.deepcopy(self.records)

    def answer(self, method: str, path: list[str], query: Query, body: Json) -> tuple[int, Json]:
        kind = TYPE_IDS.get(path[0], path[0])
        if kind not in PROPERTIES:
            raise ApiError(404, "OBJECT_NOT_FOUND")
        everything, records = list(PROPERTIES[kind]), self.records
        match method, path[1:]:
            case "POST", []:
                return 201, self._create(kind, body).shown(everything)
            case "POST", ["search"]:
                return 200, self._search(kind, body)
            case "POST", ["merge"]:
                pair = [records.get(kind, body[key]) for key in ("primaryObjectId", "objectIdToMerge")]
                return 200, records.merge(*pair).shown(everything)
            case "POST", ["batch", "read"] if len(body["inputs"]) <= MOST_IN_A_BATCH:
                found = [
                    records.get(kind, wanted["id"]).shown(body["properties"]) for wanted in body["inputs"]
                ]
                return 200, {"status": "COMPLETE", "results": found}
            case "GET", [key]:
                return 200, self._read(records.get(kind, key, *_names(query, "idProperty")), query)
            case "PATCH", [key]:
                records.get(kind, key).write(body["properties"])
                return 200, records.get(kind, key).shown(everything)
            case "DELETE", [key]:
                records.get(kind, key).archived = True
                return 204, None
        raise ApiError(400, "VALIDATION_ERROR")

    def _create(self, kind: str, body: JsonObject) -> Record:
        company = None
        for association in body["associations"]:
            if [link["associationTypeId"] for link in association["types"]] != [TO_COMPANY[kind]]:
                raise ApiError(400, "VALIDATION_ERROR")
            company = association["to"]["id"]
        email = body["properties"].get("email")
        if email and any(other.properties.get("email") == email for other in self.records.live(kind)):
            raise ApiError(409, "CONFLICT")
        return self.records.create(kind, body["properties"], company)

    def _read(self, record: Record, query: Query) -> JsonObject:
        shown = record.shown(_names(query, "properties"))
        for name in _names(query, "propertiesWithHistory"):
            shown.setdefault("propertiesWithHistory", {})[name] = record.history.get(name, [])
        for kind in _names(query, "associations"):
            links = [{"id": other, "type": "associated"} for other in self.records.associations(record, kind)]
            if links:
                shown.setdefault("associations", {})[kind] = {"results": links}
        return shown

    def _search(self, kind: str, body: JsonObject) -> JsonObject:
        def passes(record: Record, test: JsonObject) -> bool:
            if test["propertyName"] == "associations.company":
                return test["value"] in record.associated
            return bool(record.properties.get(test["propertyName"]) == test["value"])

        def matches(record: Record) -> bool:
            groups = [
                all(passes(record, test) for test in group["filters"]) for group in body["filterGroups"]
            ]
            words = " ".join(record.properties.values()).lower()
            return body.get("query", "").lower() in words and any(groups or [True])

        if body["limit"] > MOST_IN_A_SEARCH:
            raise ApiError(400, "VALIDATION_ERROR")
        found, start = [r for r in self._index.live(kind) if matches(r)], int(body.get("after", 0))
        end = start + body["limit"]
        paging = {"paging": {"next": {"after": str(end)}}} if end < len(found) else {}
        return {
            "total": len(found),
            "results": [r.shown(body["properties"]) for r in found[start:end]],
            **paging,
        }
