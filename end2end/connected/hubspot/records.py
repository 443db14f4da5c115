"""The portal's records, with their history, associations and merges."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

from harness.values import JsonObject

PROPERTIES = {
    "companies": {"name", "domain", "hubspot_owner_id"},
    "contacts": {"firstname", "lastname", "email"},
    "deals": {"dealname", "amount", "closedate", "pipeline", "dealstage"},
    "notes": {"hs_note_body", "hs_timestamp"},
    "tasks": {"hs_task_subject", "hs_task_status", "hs_timestamp"},
}
TO_COMPANY = {"contacts": 279, "deals": 341, "notes": 190, "tasks": 192}


class ApiError(Exception):
    def __init__(self, status: int, category: str) -> None:
        self.status = status
        self.body = {"status": "error", "category": category, "message": "The portal's own words"}


def _now() -> str:
    return _instant(datetime.now(UTC))


def _instant(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class Record:
    id: str
    kind: str
    properties: dict[str, str] = field(default_factory=dict)
    history: dict[str, list[JsonObject]] = field(default_factory=dict)
    associated: list[str] = field(default_factory=list)
    created_at: str = field(default_factory=_now)
    archived: bool = False

    def write(self, properties: JsonObject, source: str = "API") -> None:
        if not all(
            name in PROPERTIES[self.kind] and isinstance(value, str) for name, value in properties.items()
        ):
            raise ApiError(400, "VALIDATION_ERROR")
        for name, value in properties.items():
            is_time = value and name in ("closedate", "hs_timestamp")
            kept = _instant(datetime.fromisoformat(value)) if is_time else value
            self.properties[name] = kept
            self.history.setdefault(name, []).insert(
                0, {"value": kept, "timestamp": _now(), "sourceType": source}
            )

    def shown(self, properties: list[str]) -> JsonObject:
        wanted = {name: value for name, value in self.properties.items() if name in properties}
        times = {"createdAt": self.created_at, "updatedAt": self.created_at}
        return {"id": self.id, "properties": wanted, "archived": self.archived, **times}


class Records:
    def __init__(self) -> None:
        self.merge_keeps_id = False
        self._all: dict[str, Record] = {}
        self._forwards: dict[str, str] = {}
        self._ids = count(101)

    def create(self, kind: str, properties: JsonObject, company: str | None = None) -> Record:
        record = Record(str(next(self._ids)), kind)
        record.write(properties)
        if company:
            self._associate(record, self.get("companies", company))
        self._all[record.id] = record
        return record

    def get(self, kind: str, key: str, by: str | None = None) -> Record:
        while not by and key in self._forwards:
            key = self._forwards[key]
        found = next((r for r in self.live(kind) if (r.properties.get(by) if by else r.id) == key), None)
        if not found:
            raise ApiError(404, "OBJECT_NOT_FOUND")
        return found

    def live(self, kind: str) -> list[Record]:
        return [record for record in self._all.values() if record.kind == kind and not record.archived]

    def associations(self, record: Record, kind: str) -> list[str]:
        return [other.id for other in self.live(kind) if other.id in record.associated]

    def merge(self, primary: Record, secondary: Record) -> Record:
        merged = primary if self.merge_keeps_id else self.create(primary.kind, {})
        merged.write(secondary.properties | primary.properties, "MERGE_OBJECTS")
        for gone in (record for record in (primary, secondary) if record is not merged):
            for other in gone.associated:
                self._associate(merged, self._all[other])
            gone.archived = True
            self._forwards[gone.id] = merged.id
        return merged

    @staticmethod
    def _associate(one: Record, other: Record) -> None:
        one.associated.append(other.id)
        other.associated.append(one.id)
