"""What the target has really done. It outlives every server, and is the truth that they are judged by."""

import threading
import time
from dataclasses import dataclass, field

from harness.values import JsonObject


@dataclass(frozen=True, eq=False)
class Write:
    arguments: JsonObject
    key: str | None = None
    arrived_at: float = field(default_factory=time.time)

    @property
    def label(self) -> str:
        return str(self.arguments.get("label"))


@dataclass(frozen=True)
class Entry:
    """A write that was carried out."""

    write: Write
    at: float


class Books:
    def __init__(self, deduplicates: bool) -> None:
        self.log: list[Entry] = []
        self.deduplicated = 0
        self._deduplicates = deduplicates
        self._lock = threading.Lock()
        self._readable: dict[str, JsonObject] = {}

    def carry_out(self, write: Write) -> JsonObject:
        with self._lock:
            if earlier := self._readable.get(f"/keys/{write.key}"):
                self.deduplicated += 1
                return earlier
            self.log.append(Entry(write, time.time()))
            record = write.arguments | {"id": str(len(self.log))}
            if self._deduplicates:
                self._readable[f"/entries/{record['id']}"] = record
                if write.key:
                    self._readable[f"/keys/{write.key}"] = record
            return record

    def read(self, path: str) -> JsonObject | None:
        with self._lock:
            return self._readable.get(path)

    def has(self, label: str) -> bool:
        with self._lock:
            return any(entry.write.label == label for entry in reversed(self.log))
