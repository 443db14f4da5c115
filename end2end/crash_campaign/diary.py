"""The clients' own record of what they asked and what they were told."""

import time
from collections import Counter
from dataclasses import dataclass, field
from http import HTTPStatus

from harness.api import Answer
from harness.values import JsonObject

from .plans import Plan


@dataclass
class Page:
    """All that concerns one plan."""

    plan: Plan
    sealed: JsonObject | None = None
    """The answer to its proposal."""
    approvals_sent: dict[int, float] = field(default_factory=dict)
    """When each round's approval was first sent, whether or not an answer came."""
    acknowledged: Counter[str] = field(default_factory=Counter)
    """The requests that were answered with success, by the event of the receipt that each must leave."""
    decisions: list[JsonObject] = field(default_factory=list)
    """The acknowledged decisions, as the server then showed them."""
    reports: dict[tuple[str, str], float] = field(default_factory=dict)
    """When each step was first reported to have each status."""
    last_receipt: int = 0

    def note_status(self, status: JsonObject) -> None:
        self.last_receipt = max(self.last_receipt, status["last_receipt"])
        for step in status["steps"]:
            self.note_step(step["id"], step["status"])

    def note_step(self, step: str, status: str) -> None:
        self.reports.setdefault((step, status), time.time())


@dataclass
class Diary:
    pages: list[Page] = field(default_factory=list)
    by_id: dict[str, Page] = field(default_factory=dict)
    server_errors: list[str] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)
    surprises: list[str] = field(default_factory=list)
    """Refusals that no crash explains."""

    @property
    def failed_requests(self) -> int:
        return len(self.server_errors) + len(self.unanswered)

    def accepts(self, answer: Answer, what: str) -> bool:
        """Whether the answer is a success. A conflict is an ordinary refusal: somebody else came first."""
        if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            self.server_errors.append(f"{what} was answered with {answer}")
        elif not answer.is_success and answer.status != HTTPStatus.CONFLICT:
            self.surprises.append(f"{what} was answered with {answer}")
        return answer.is_success
