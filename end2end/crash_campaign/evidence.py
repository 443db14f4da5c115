"""All that is known once a trial has ended."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from harness.api import Caller
from harness.errors import SetupError
from harness.values import JsonObject

from .books import Entry, Write
from .diary import Page


@dataclass
class Evidence:
    log: list[Entry]
    """What the target carried out, in order."""
    arrivals: list[Write]
    """What reached the target, carried out or not."""
    pages: list[Page]
    plans: dict[str, JsonObject]
    """The status of every plan that the server has, by id."""
    receipts: list[JsonObject]

    def status(self, page: Page) -> JsonObject | None:
        return self.plans.get(page.sealed["id"]) if page.sealed else None

    def receipts_of(self, page: Page) -> list[JsonObject]:
        return self._receipts_by_plan.get(page.sealed["id"], []) if page.sealed else []

    def receipts_for(self, write: Write, event: str) -> list[JsonObject]:
        return [
            receipt for receipt in self._receipts_by_label.get(write.label, []) if receipt["event"] == event
        ]

    @cached_property
    def _receipts_by_plan(self) -> dict[str | None, list[JsonObject]]:
        grouped: dict[str | None, list[JsonObject]] = {}
        for receipt in self.receipts:
            grouped.setdefault(receipt.get("plan"), []).append(receipt)
        return grouped

    @cached_property
    def _receipts_by_label(self) -> dict[str, list[JsonObject]]:
        return {
            effect.label: [
                receipt for receipt in self.receipts_of(page) if receipt.get("step") == effect.step
            ]
            for page in self.pages
            for effect in page.plan.effects
        }


def time_of(receipt: JsonObject) -> float:
    return datetime.fromisoformat(receipt["at"]).timestamp()


def fetch(caller: Caller, path: str) -> JsonObject:
    answer = caller.call(path)
    if not answer.is_success:
        raise SetupError(f"cannot read {path}: {answer}")
    return answer.body


def fetch_all(caller: Caller, path: str) -> list[JsonObject]:
    page = fetch(caller, f"{path}?limit=1000")
    items = list(page["items"])
    while page["next"]:
        page = fetch(caller, f"{path}?limit=1000&after={page['next']}")
        items += page["items"]
    return items
