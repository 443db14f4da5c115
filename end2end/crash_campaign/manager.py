"""A manager who works through the inbox, and settles what the server cannot by asking the target."""

from harness.api import ENDED, Caller
from harness.values import JsonObject

from . import statuses
from .diary import Diary, Page
from .plans import Effect
from .target import Target


class Manager:
    def __init__(self, caller: Caller, target: Target, diary: Diary) -> None:
        self._caller = caller
        self._target = target
        self._diary = diary

    def take_turn(self) -> None:
        """Only the inbox leads to a plan, so one that is missing from it is never settled."""
        inbox = self._caller.call("/inbox")
        if not self._diary.accepts(inbox, "a look at the inbox"):
            return
        for row in inbox.body["unconfirmed"] + inbox.body["unfinished"]:
            # While a plan is live, the server is left to find out by itself.
            if row["state"] in ENDED and (page := self._diary.by_id.get(row["id"])):
                answer = self._caller.call(f"/plans/{row['id']}")
                if self._diary.accepts(answer, f"the manager's look at {page.plan.name}"):
                    self._attend_to(page, answer.body)

    def _attend_to(self, page: Page, status: JsonObject) -> None:
        steps = statuses.of_steps(status)
        for effect in page.plan.effects:
            if steps[effect.step] == "unconfirmed" and not self._target.may_still_land(effect.label):
                self._settle(page, status, effect)
        if statuses.is_over(status):
            answer = self._caller.call(f"/plans/{status['id']}/acknowledge", {})
            self._diary.accepts(answer, f"taking note of {page.plan.name}")

    def _settle(self, page: Page, status: JsonObject, effect: Effect) -> None:
        outcome = "happened" if self._target.books.has(effect.label) else "did_not_happen"
        settlement = {"step": effect.step, "outcome": outcome, "reason": "Looked it up in the books."}
        answer = self._caller.call(f"/plans/{status['id']}/settle", settlement)
        if self._diary.accepts(answer, f"the settlement of {effect.label}"):
            page.acknowledged["settled"] += 1
            page.note_status(answer.body)
