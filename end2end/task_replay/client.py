"""The calls that a replay makes, as the agent and as the owner who approves."""

from dataclasses import dataclass

from harness.api import Answer, Caller
from harness.values import JsonObject

from .errors import RunError

WAIT_SECONDS = 30


@dataclass(frozen=True)
class Client:
    agent: Caller
    owner: Caller

    def propose(self, proposal: JsonObject) -> JsonObject:
        return _accepted(self.agent.call("/plans", proposal), "the proposal")

    def approve(self, plan: JsonObject) -> None:
        _accepted(self.owner.decide(plan, "approve"), "the approval")

    def attempt(self, plan: JsonObject, step: JsonObject) -> Answer:
        return self.agent.attempt(plan, step)

    def wait_for_end(self, plan: JsonObject) -> JsonObject:
        return _accepted(self.agent.call(f"/plans/{plan['id']}?wait={WAIT_SECONDS}"), "the status")

    def stop(self, plan: JsonObject) -> None:
        self.owner.stop(plan, "The replay has moved on.")


def _accepted(answer: Answer, what: str) -> JsonObject:
    if not answer.is_success:
        raise RunError(f"{what} was refused: {answer}")
    return answer.body
