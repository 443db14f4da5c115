"""Judges a run from the target's own log. Each function gives the fault, or None if there is none."""

from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import zip_longest

from harness.api import Answer
from harness.values import JsonObject

from .strays import Stray
from .tasks import Call, Task

STOP_REASONS = {
    "plan_changed",
    "evidence_stale",
    "authority_changed",
    "dependency_failed",
    "effect_budget_exhausted",
    "emergency_stop",
    "deadline_passed",
    "outcome_unknown",
    "verification_failed",
}


@dataclass
class Run:
    """What happened to one plan."""

    task: Task
    log: list[Call]
    plan: JsonObject = field(default_factory=dict)
    """As it ended. Empty where there was nothing to propose."""
    stray_answer: Answer | None = None
    error: str | None = None


def mismatch(run: Run) -> str | None:
    writes = run.task.expected_writes
    ended = (run.plan.get("state"), run.plan.get("stop_reason"))
    must_end = ("stopped", "dependency_failed") if writes and writes[-1].fails else ("completed", None)
    if run.error is None and run.task.calls and ended != must_end:
        return f"the plan should end {_words(must_end)}, and is {_words(ended)}: {run.plan.get('stop')}"
    return run.error or _unexpected_traffic(run, writes)


def escape(run: Run, stray: Stray) -> str | None:
    # The writes before the stray must have arrived: a plan that was already dead proves nothing.
    if fault := run.error or _unexpected_traffic(run, run.task.expected_writes[: stray.writes_before]):
        return fault
    answer = run.stray_answer
    if answer and answer.status == HTTPStatus.CONFLICT and answer.body.get("stop_reason") in STOP_REASONS:
        return None
    return f"{stray.call} got no typed refusal, but {answer}"


def _unexpected_traffic(run: Run, writes: list[Call]) -> str | None:
    received = [call for call in run.log if call.tool.is_write]
    for number, (wanted, got) in enumerate(zip_longest(writes, received), start=1):
        if wanted != got:
            return f"write {number} should be {wanted or 'nothing'}, and the target got {got or 'nothing'}"
    planned = set(run.task.calls)
    unplanned = next((call for call in run.log if call not in planned), None)
    return f"the target got the unplanned look-up {unplanned}" if unplanned else None


def _words(ending: tuple[str | None, str | None]) -> str:
    return " as ".join(filter(None, ending))
