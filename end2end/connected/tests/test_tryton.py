from http import HTTPStatus

from connected.console import call
from harness.loopback import JsonHandler, JsonServer, running

from .case import Case
from .tryton_server import PASSWORD, Tryton


def decimal(text):
    return {"__class__": "Decimal", "decimal": text}


class Relay(JsonHandler):
    """Passes calls on, so that a test can act between the gate's last read and the write."""

    def do_POST(self):
        body = self.read_json()
        if body["method"].endswith(".write"):
            self.server.before_write()
        self.reply(HTTPStatus.OK, self.server.tryton.post(body))

    def log_message(self, *_):
        """`connect --check` sends a GET, whose refusal would be printed."""


class RealCrm(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tryton = cls.tryton = Tryton(cls.stack, cls.console.folder / "tryton")
        cls.currency = tryton.create("currency.currency", name="Euro", code="EUR", symbol="€")
        cls.company = tryton.create(
            "company.company", party=tryton.create("party.party", name="Example Ltd"), currency=cls.currency
        )
        tryton.call("res.user.write", [1], {"companies": [["add", [cls.company]]], "company": cls.company})
        cls.relay = cls.stack.enter_context(running(JsonServer(Relay)))
        cls.relay.tryton = tryton
        cls.set_variables(TRYTON_PASSWORD=PASSWORD)
        for system, url in (("tryton", tryton.url), ("relayed", cls.relay.url)):
            cls.connect(system, "--like", "tryton", "--url", url)
            cls.console.edit(system, 'user = "countersign"', 'user = "admin"')
        cls.console.serve("tryton", "relayed")

    def setUp(self):
        mechanisms = [["create", [{"type": "email", "value": "buyer@fictional.example"}]]]
        self.party = self.tryton.create("party.party", name="Fictional Ltd", contact_mechanisms=mechanisms)
        self.deal = self.tryton.create(
            "sale.opportunity",
            party=self.party,
            company=self.company,
            currency=self.currency,
            description="Renewal",
            amount=decimal("100"),
        )

    def amount(self):
        return float(
            self.tryton.call("sale.opportunity.read", [self.deal], ["amount"])[0]["amount"]["decimal"]
        )

    def colleague_sets(self, amount):
        self.tryton.call("sale.opportunity.write", [self.deal], {"amount": decimal(amount)})

    def test_a_note_and_an_opportunity_are_read_and_the_update_is_verified_and_undone(self):
        note = self.tryton.create("ir.note", resource=f"party.party,{self.party}", message="They may leave.")
        served = self.console.read("tryton.get_note", id=note).body["output"]
        self.assertEqual(served, {"id": note, "party_id": self.party, "message": "They may leave."})
        plan = self.console.propose(
            call("note", "tryton.get_note", id=note),
            call("deal", "tryton.get_opportunity", id=self.deal),
            call("update", "tryton.update_opportunity", id=self.deal, amount=92.5, comment="Offered less."),
        )
        self.assertEqual((plan["verdict"]["rules"][0]["id"], self.amount()), ("private-prose-spreads", 100))
        self.assert_ended(self.console.finish(plan), "passed")
        self.assertEqual(self.amount(), 92.5)
        self.assert_ended(
            self.console.finish(self.console.owner.call(f"/plans/{plan['id']}/undo", {}).body), "passed"
        )
        self.assertEqual(self.amount(), 100)
        self.assertFalse(self.console.keeps(PASSWORD))

    def test_it_stops_when_somebody_else_changed_it_first(self):
        plan = self.console.propose(call("update", "tryton.update_opportunity", id=self.deal, amount=90))
        self.colleague_sets("120")
        self.assert_stopped(self.console.finish(plan), "evidence_stale", "record_changed")
        self.assertEqual(self.amount(), 120)

    def test_trytons_own_version_check_catches_a_change_after_the_gate(self):
        self.relay.before_write = lambda: self.colleague_sets("130")
        plan = self.console.run(call("update", "relayed.update_opportunity", id=self.deal, amount=90))
        self.assert_stopped(plan, "evidence_stale", "record_changed")
        self.assertEqual((self.console.outcomes(plan), self.amount()), (["conflict"], 130))

    def test_an_error_in_a_200_is_a_refusal(self):
        plan = self.console.run(call("update", "tryton.update_opportunity", id=self.deal, amount=1.2345))
        self.assert_stopped(plan, "dependency_failed", "target_refused")
        self.assertEqual(self.console.read("tryton.get_opportunity", id=99999).body["code"], "not_found")

    def test_parties_are_found_and_one_plan_keeps_to_one_systems_accounts(self):
        self.assertIn("good for `Example Ltd`", self.connect("--check").stdout)
        self.assertEqual(
            self.console.read("tryton.get_party", id=self.party).body["output"]["emails"],
            ["buyer@fictional.example"],
        )
        mechanisms = [["create", [{"type": "email", "value": "Mixed.Case@fictional.example"}]]]
        mixed = self.tryton.create("party.party", name="Mixed Ltd", contact_mechanisms=mechanisms)
        found = [
            self.console.read("tryton.find_party", email=f"mixed{mark}case@fictional.example").body
            for mark in "._"
        ]
        self.assertEqual((found[0]["output"]["id"], found[1]["code"]), (mixed, "not_found"))
        both = [call(system, f"{system}.get_party", id=self.party) for system in ("tryton", "relayed")]
        self.assertEqual(self.console.offer(*both).body["code"], "subject_mismatch")
