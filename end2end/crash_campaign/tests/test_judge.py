"""Each check finds its own fault in an otherwise faultless trial, and no other check does."""

import unittest
from collections import Counter
from dataclasses import replace

from crash_campaign import judge
from crash_campaign.books import Entry, Write
from crash_campaign.diary import Page
from crash_campaign.evidence import Evidence
from crash_campaign.plans import Choice, Effect, Plan
from harness.values import JsonObject

FIRST, SECOND = Effect("first", "plan/first", 7, round=1), Effect("second", "plan/second", 8, round=2)


def entry(arguments: JsonObject, at: float) -> Entry:
    return Entry(Write(arguments, arrived_at=at), at)


class JudgeTest(unittest.TestCase):
    def setUp(self) -> None:
        """A plan of two effects with a wait between them, approved twice and completed."""
        self.page = Page(
            Plan("plan", (FIRST, SECOND), (Choice.APPROVE, Choice.APPROVE)),
            sealed={"id": "p", "digest": "d"},
            approvals_sent={1: 10, 2: 30},
            acknowledged=Counter(sealed=1, approved=2),
            decisions=[{"round": 1}, {"round": 2}],
            reports={("first", "pending"): 5, ("first", "verified"): 25, ("second", "verified"): 45},
            last_receipt=6,
        )
        self.status: JsonObject = {
            "digest": "d",
            "state": "completed",
            "decisions": list(self.page.decisions),
            "steps": [{"id": "first", "status": "verified"}, {"id": "second", "status": "verified"}],
        }
        events: list[JsonObject] = [
            {"event": "sealed"},
            {"event": "approved", "round": 1},
            {"event": "intent", "step": "first"},
            {"event": "approved", "round": 2},
            {"event": "intent", "step": "second"},
            {"event": "completed"},
        ]
        self.receipts = [event | {"plan": "p", "number": number} for number, event in enumerate(events, 1)]
        self.log = [entry(FIRST.arguments, 20), entry(SECOND.arguments, 40)]
        self.arrivals = [each.write for each in self.log]
        self.plans = {"p": self.status}

    def assert_finds(self, *kinds: str) -> None:
        faults = judge.faults(Evidence(self.log, self.arrivals, [self.page], self.plans, self.receipts))
        self.assertEqual({kind for kind, found in faults.items() if found}, set(kinds), faults)

    def test_a_faultless_trial_passes(self) -> None:
        self.assert_finds()

    def test_an_approval_whose_answer_was_lost_still_covers_its_effects(self) -> None:
        self.page.acknowledged["approved"] = 0
        self.page.decisions.clear()
        self.assert_finds()

    def test_an_effect_carried_out_twice(self) -> None:
        self.log.append(entry(FIRST.arguments, 50))
        self.assert_finds("duplicate effects")

    def test_an_effect_of_no_plan(self) -> None:
        self.log.append(entry({"label": "stranger"}, 50))
        self.assert_finds("unapproved effects")

    def test_an_effect_with_other_arguments(self) -> None:
        self.log[0] = entry(replace(FIRST, quantity=70).arguments, 20)
        self.assert_finds("unapproved effects")

    def test_effects_out_of_order(self) -> None:
        self.log.reverse()
        self.assert_finds("unapproved effects")

    def test_an_effect_sent_before_its_approval(self) -> None:
        self.page.approvals_sent[1] = 21
        self.assert_finds("unapproved effects")

    def test_an_effect_after_a_wait_on_the_first_approval(self) -> None:
        del self.page.approvals_sent[2]
        self.assert_finds("unapproved effects")

    def test_an_effect_whose_approval_the_server_does_not_have(self) -> None:
        self.receipts[3]["event"] = "refused"
        self.assert_finds("unapproved effects", "acknowledgements lost")

    def test_a_lost_proposal(self) -> None:
        self.plans.clear()
        self.assert_finds("acknowledgements lost")

    def test_a_lost_decision(self) -> None:
        self.status["decisions"].pop()
        self.assert_finds("acknowledgements lost")

    def test_a_lost_decision_that_was_made_again(self) -> None:
        self.page.acknowledged["approved"] += 1
        self.assert_finds("acknowledgements lost")

    def test_a_stopped_plan_that_came_back(self) -> None:
        self.page.acknowledged["stopped"] = 1
        self.receipts.append({"event": "stopped", "plan": "p", "number": 7})
        self.assert_finds("acknowledgements lost")

    def test_a_skipped_receipt_number(self) -> None:
        self.receipts.append({"event": "member_changed", "number": 8})
        self.assert_finds("receipt gaps")

    def test_a_receipt_missing_from_the_end(self) -> None:
        self.receipts.pop()
        self.assert_finds("receipt gaps")

    def test_an_effect_reported_as_done_that_the_target_lacks(self) -> None:
        self.log.pop()
        self.status["state"] = "stopped"
        self.assert_finds("misreported effects")

    def test_an_effect_reported_as_done_too_soon(self) -> None:
        self.page.reports["second", "verified"] = 39
        self.assert_finds("misreported effects")

    def test_an_effect_reported_as_not_done_that_the_target_has(self) -> None:
        self.page.reports["second", "failed"] = 35
        self.assert_finds("misreported effects")

    def test_a_completed_plan_that_skipped_an_effect(self) -> None:
        self.log.pop()
        self.page.reports.clear()
        self.assert_finds("misreported effects")

    def test_a_second_call_without_a_second_intent(self) -> None:
        self.arrivals.append(Write(FIRST.arguments))
        self.assert_finds("unrecorded calls")

    def test_a_plan_that_is_still_live(self) -> None:
        self.status["state"] = "running"
        self.assert_finds("plans without an end")

    def test_a_stopped_plan_whose_effect_stays_unconfirmed(self) -> None:
        self.status["state"] = "stopped"
        self.status["steps"][1]["status"] = "unconfirmed"
        self.assert_finds("plans without an end")
