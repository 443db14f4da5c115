"""An agent and its owner, who keep a few plans going and carry on after every crash."""

import time
from http import HTTPStatus
from random import Random

from harness.api import ENDED, Caller
from harness.values import JsonObject

from . import plans, statuses
from .diary import Diary, Page
from .plans import Choice

PLANS_AT_ONCE = 4


class Client:
    def __init__(self, name: str, random: Random, agent: Caller, owner: Caller, diary: Diary) -> None:
        self._name = name
        self._random = random
        self._agent = agent
        self._owner = owner
        self._diary = diary
        self._proposed = 0
        self._plans_at_once = PLANS_AT_ONCE
        self._open: list[Page] = []
        self._left_alone: list[Page] = []
        self._is_finishing = False

    def take_on_more(self) -> None:
        self._plans_at_once += PLANS_AT_ONCE

    def finish(self) -> None:
        """From now on it begins no plan, and stops those that it had left alone."""
        self._is_finishing = True

    def take_turn(self) -> None:
        """Moves each plan on. A request that gets no answer ends the turn, and is made again in the next."""
        if self._is_finishing:
            self._open += self._left_alone
            self._left_alone.clear()
        elif len(self._open) < self._plans_at_once:
            self._proposed += 1
            page = Page(plans.draw(f"{self._name}-plan{self._proposed}", self._random))
            self._diary.pages.append(page)
            self._open.append(page)
        for page in list(self._open):
            if status := self._look_at(page, page.sealed) if page.sealed else self._propose(page):
                page.note_status(status)
                self._act(page, status)

    def _propose(self, page: Page) -> JsonObject | None:
        answer = self._agent.call("/plans", page.plan.to_proposal(), key=page.plan.name)
        if not self._diary.accepts(answer, f"the proposal of {page.plan.name}"):
            return None
        page.sealed = answer.body
        page.acknowledged["sealed"] += 1
        self._diary.by_id[answer.body["id"]] = page
        return answer.body

    def _look_at(self, page: Page, sealed: JsonObject) -> JsonObject | None:
        answer = self._agent.call(f"/plans/{sealed['id']}")
        if answer.status == HTTPStatus.NOT_FOUND:
            self._open.remove(page)
        return answer.body if self._diary.accepts(answer, f"a look at {page.plan.name}") else None

    def _act(self, page: Page, status: JsonObject) -> None:
        if status["state"] in ENDED:
            self._open.remove(page)
        elif status["state"] == "awaiting_approval":
            self._review(page, status)
        elif page.plan.is_stopped_midway:
            self._stop(page, status)
        elif status["state"] == "running":
            self._attempt_next(page, status)

    def _review(self, page: Page, status: JsonObject) -> None:
        choice = page.plan.choice(status["round"])
        if choice is Choice.APPROVE:
            page.approvals_sent.setdefault(status["round"], time.time())
            self._decide(page, status, choice, "approved")
        elif choice is Choice.REJECT:
            self._decide(page, status, choice, "rejected")
        elif self._is_finishing:
            self._stop(page, status)
        else:
            # An impatient agent, which the gate must turn down.
            self._attempt_next(page, status)
            self._open.remove(page)
            self._left_alone.append(page)

    def _decide(self, page: Page, status: JsonObject, choice: Choice, event: str) -> None:
        answer = self._owner.decide(status, choice.value, "As drawn from the seed.")
        if self._diary.accepts(answer, f"a decision on {page.plan.name}"):
            page.acknowledged[event] += 1
            page.decisions.append(answer.body["decisions"][-1])
            page.note_status(answer.body)

    def _stop(self, page: Page, status: JsonObject) -> None:
        answer = self._owner.stop(status, "No longer wanted.")
        if self._diary.accepts(answer, f"the stop of {page.plan.name}"):
            page.acknowledged["stopped"] += answer.body["state"] == "stopped"
            page.note_status(answer.body)

    def _attempt_next(self, page: Page, status: JsonObject) -> None:
        steps = statuses.of_steps(status)
        effect = next((each for each in page.plan.effects if steps[each.step] in statuses.OPEN), None)
        if page.plan.driver != "agent" or effect is None or effect.round > status["round"]:
            return
        answer = self._agent.attempt(status, effect.to_step())
        # This one says only that the step may be attempted again.
        if answer.body.get("code") != "unavailable" and self._diary.accepts(answer, effect.label):
            page.note_step(effect.step, answer.body["status"])
