"""What the status of a step claims about its effect."""

from harness.api import ENDED
from harness.values import JsonObject

HAPPENED = {"checking", "done", "verified", "unverifiable", "mismatch"}
NEVER_HAPPENS = {"failed", "blocked"}
OPEN = {"pending", "running", "unconfirmed", "checking"}


def of_steps(plan: JsonObject) -> dict[str, str]:
    return {step["id"]: step["status"] for step in plan["steps"]}


def is_over(plan: JsonObject) -> bool:
    """A plan can have ended while one of its effects is still in doubt."""
    return plan["state"] in ENDED and OPEN.isdisjoint(of_steps(plan).values())
