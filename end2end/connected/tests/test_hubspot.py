import json

from hubspot_sdk import HubSpot, NotFoundError

from connected.console import OWNER, call, step_of
from connected.hubspot.portal import Portal
from connected.hubspot.records import ApiError
from harness.loopback import running

from .case import Case
from .mail_server import MailServer

TOKEN, PORTAL = "numbat-portal-8812", 4242


def to_company(company, type_id):
    return [
        {
            "to": {"id": company},
            "types": [{"association_category": "HUBSPOT_DEFINED", "association_type_id": type_id}],
        }
    ]


def too_many():
    raise ApiError(429, "RATE_LIMITS")


class Hubspot(Case):
    """HubSpot's own SDK sets the portal up and checks it, validating each reply against its models."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.portal = cls.stack.enter_context(running(Portal(TOKEN, PORTAL, {"9": OWNER})))
        sdk = HubSpot(
            access_token=TOKEN, base_url=cls.portal.url, max_retries=0, _strict_response_validation=True
        )
        cls.sdk, cls.crm = cls.stack.enter_context(sdk), sdk.crm.objects
        cls.mail = MailServer(cls.stack, cls.console.folder)
        cls.set_variables(HUBSPOT_TOKEN=TOKEN)
        cls.connect("hubspot", "--like", "hubspot", "--url", cls.portal.url, "--target", str(PORTAL))
        cls.connect("mail", "--like", "smtp", "--url", cls.mail.plain)
        cls.console.edit("hubspot", 'calls = 100, per = "10s"', 'calls = 1000, per = "2s"')
        cls.console.serve("hubspot", "mail")

    def setUp(self):
        self.domain = self._testMethodName.replace("_", "-")[:60].rstrip("-") + ".example"
        properties = {"name": "Fictional Ltd", "hubspot_owner_id": "9"}
        self.company = self.crm.companies.create(properties=properties, associations=[]).id
        self.contact = self.add_contact("buyer")
        properties = {"dealname": "Renewal", "amount": "5000.00", "dealstage": "qualified"}
        self.deal = self.crm.deals.create(
            properties=properties, associations=to_company(self.company, 341)
        ).id
        self.portal.writes.clear()

    def add_contact(self, name, **more):
        properties = {"email": f"{name}@{self.domain}", **more}
        return self.crm.contacts.create(properties=properties, associations=to_company(self.company, 279)).id

    def set_amount(self, amount=4600.5, **more):
        return call("update", "hubspot.update_deal", id=self.deal, amount=amount, **more)

    def create_task(self):
        due = "2030-02-01T09:00:00Z"
        return call("task", "hubspot.create_task", company_id=self.company, title="Call", due=due)

    def stored(self, name):
        return self.crm.deals.get(self.deal, properties=[name]).properties[name]

    def test_a_renewal_is_written_verified_and_mailed_to_a_known_contact(self):
        plan = self.console.propose(
            call("deal", "hubspot.get_deal", id=self.deal),
            self.set_amount(close_date="2030-01-31T09:00:00+01:00"),
            self.create_task(),
            call(
                "send", "mail.send_email", to=[f"buyer@{self.domain}"], subject="Renewal", body="It is ready."
            ),
        )
        self.assertEqual((plan["verdict"]["requirement"], self.portal.writes), ("owner", []))
        plan = self.console.finish(plan)
        self.assertEqual(
            [step_of(plan, step)["status"] for step in ("update", "task")], ["verified"] * 2, plan
        )
        self.assertEqual(
            (self.stored("amount"), self.stored("closedate")), ("4600.5", "2030-01-31T08:00:00.000Z")
        )
        task = self.crm.tasks.get(step_of(plan, "task")["output"]["id"], associations=["companies"])
        self.assertEqual(task.associations["companies"].results[0].id, self.company)
        self.assertEqual(self.mail.received[-1][1]["Reply-To"], OWNER)
        self.assertFalse(self.console.keeps(TOKEN))

        undo = self.console.owner.call(f"/plans/{plan['id']}/undo", {}).body
        self.assert_ended(self.console.finish(undo), "passed")
        self.assertEqual((self.stored("amount"), self.stored("closedate")), ("5000", ""))
        self.assertRaises(NotFoundError, self.crm.tasks.get, task.id)

    def test_every_kind_of_record_is_created_updated_and_archived(self):
        at, company = "2030-01-31T09:00:00Z", {"company_id": self.company}
        for kind, created, changed in [
            ("contact", {"email": f"new@{self.domain}", **company}, {"first_name": "Sample"}),
            ("deal", {"name": "More", "stage": "qualified", "amount": 12, **company}, {"stage": "closedwon"}),
            ("note", {"body": "Called.", "written_at": at, **company}, None),
            ("task", {"title": "Call", "due": at, **company}, {"status": "COMPLETED"}),
        ]:
            plan = self.console.run(call("new", f"hubspot.create_{kind}", **created))
            self.assert_ended(plan, "passed")
            record = step_of(plan, "new")["output"]["id"]
            steps = [call("change", f"hubspot.update_{kind}", id=record, **changed)] if changed else []
            self.assert_ended(
                self.console.run(*steps, call("end", f"hubspot.archive_{kind}", id=record)), "passed"
            )
        self.assert_ended(self.console.run(call("new", "hubspot.create_company", name="Other Ltd")), "passed")
        self.assert_ended(
            self.console.run(call("set", "hubspot.update_company", id=self.company, domain="a.example")),
            "passed",
        )

    def test_a_note_is_private(self):
        properties = {"hs_note_body": "They may leave.", "hs_timestamp": "2030-01-01T00:00:00Z"}
        note = self.crm.notes.create(properties=properties, associations=to_company(self.company, 190)).id
        self.assertEqual(
            self.console.read("hubspot.get_company", id=self.company).body["output"]["note_ids"], [note]
        )
        plan = self.console.propose(
            call("note", "hubspot.get_note", id=note),
            call("send", "mail.send_email", to=[f"buyer@{self.domain}"], subject="Stay", body="Please stay."),
        )
        self.assertEqual(
            (plan["state"], plan["verdict"]["rules"][0]["id"]), ("forbidden", "private-prose-leaves")
        )

    def test_the_portal_id_is_checked_before_every_write(self):
        self.addCleanup(setattr, self.portal, "portal_id", PORTAL)
        self.assertEqual(self.sdk.account.get().portal_id, PORTAL)
        self.assertIn(f"good for `{PORTAL}`", self.connect("--check").stdout)
        plan = self.console.propose(
            self.set_amount(), call("end", "hubspot.archive_contact", id=self.contact)
        )
        self.portal.before_next["PATCH"] = lambda: setattr(self.portal, "portal_id", 77)
        plan = self.console.finish(plan)
        self.assert_stopped(plan, "plan_changed", "target_changed")
        self.assertEqual([method for method, *_ in self.portal.writes], ["PATCH"])
        self.assertEqual(self.console.read("hubspot.get_deal", id=self.deal).body["code"], "forbidden")
        self.assert_fault("hubspot", "target", "belongs to `77`")

    def test_a_wrong_credential_is_named(self):
        self.addCleanup(setattr, self.portal, "token", TOKEN)
        self.portal.token = "another"
        self.assert_fault("hubspot", "token_env", "refuses this credential")

    def test_a_rate_limit_delays_reads_and_writes_and_repeats_nothing(self):
        self.portal.before_next["GET"] = too_many
        plan = self.console.propose(self.set_amount())
        self.portal.before_next["PATCH"] = too_many
        plan = self.console.finish(plan)
        self.assert_ended(plan, "passed")
        self.assertEqual(
            (self.console.outcomes(plan), len(self.portal.writes)), (["unavailable", "succeeded"], 1)
        )

    def test_search_pages_and_lags_and_nothing_rests_on_it(self):
        contacts = [self.contact, *(self.add_contact(f"more{number}") for number in range(4))]
        self.portal.objects.catch_up()
        late = self.add_contact("late")
        found, after = [], {}
        while after is not None:
            page = self.console.read(
                "hubspot.search_contacts", company_id=self.company, limit=2, **after
            ).body["output"]
            found += [item["id"] for item in page["items"]]
            after = page["next"] and {"after": page["next"]}
        self.assertEqual(found, contacts)
        page = self.crm.contacts.search(
            after="0", filter_groups=[], limit=2, properties=[], sorts=[], query=self.domain
        )
        self.assertEqual((page.total, page.paging.next.after), (5, "2"))
        self.assertEqual(
            self.console.read("hubspot.find_contact", email=f"late@{self.domain}").body["output"]["id"], late
        )
        self.assert_ended(
            self.console.run(call("set", "hubspot.update_contact", id=late, last_name="Late")), "passed"
        )
        deals = self.console.read("hubspot.search_deals", company_id=self.company).body["output"]["items"]
        self.assertEqual([(deal["id"], deal["amount"]) for deal in deals], [(self.deal, 5000)])
        self.assertTrue(
            self.console.read("hubspot.search_companies", query="fictional").body["output"]["items"]
        )

    def test_a_merge_is_verified_under_both_id_rules(self):
        for keeps_id in (False, True):
            self.portal.objects.records.merge_keeps_id = keeps_id
            keep, duplicate = self.add_contact(f"keep{keeps_id:d}"), self.add_contact(f"twin{keeps_id:d}")
            plan = self.console.propose(
                call("merge", "hubspot.merge_contacts", keep_id=keep, duplicate_id=duplicate)
            )
            self.assertEqual(plan["verdict"]["requirement"], "owner_and_manager")
            self.assert_ended(self.console.finish(plan), "passed")
            self.assertEqual(self.crm.contacts.get(duplicate).id == keep, keeps_id)

    def test_a_plans_own_merge_does_not_make_its_reads_stale(self):
        self.portal.objects.records.merge_keeps_id = False
        pairs = [(self.add_contact(f"first{n}"), self.add_contact(f"second{n}")) for n in range(2)]
        reads = [call(f"read{keep}", "hubspot.get_contact", id=keep) for keep, _ in pairs]
        merges = [
            call(f"merge{keep}", "hubspot.merge_contacts", keep_id=keep, duplicate_id=duplicate)
            for keep, duplicate in pairs
        ]
        self.assert_ended(self.console.run(*reads, *merges), "passed")

    def test_somebody_elses_merge_stops_a_plan_under_both_id_rules(self):
        for keeps_id, cause in ((False, "record_replaced"), (True, "record_changed")):
            self.portal.objects.records.merge_keeps_id = keeps_id
            keep, duplicate = (
                self.add_contact(f"keep{keeps_id:d}"),
                self.add_contact(f"twin{keeps_id:d}", firstname="Twin"),
            )
            plan = self.console.propose(call("set", "hubspot.update_contact", id=keep, first_name="Kept"))
            self.crm.contacts.merge(primary_object_id=keep, object_id_to_merge=duplicate)
            self.portal.writes.clear()
            self.assert_stopped(self.console.finish(plan), "evidence_stale", cause)
            self.assertEqual(self.portal.writes, [])

    def test_without_conditional_writes_the_review_says_so_and_an_earlier_change_stops_the_plan(self):
        plan = self.console.propose(self.set_amount())
        review = self.console.owner.call(f"/plans/{plan['id']}/review").body
        self.assertIn("cannot stop somebody changing it at the same moment", json.dumps(review))
        self.crm.deals.update(self.deal, properties={"amount": "7000"})
        self.assert_stopped(self.console.finish(plan), "evidence_stale", "record_changed")

    def test_a_change_just_before_the_write_fails_verification_and_shows_in_the_history(self):
        record = self.portal.objects.records.get("deals", self.deal)
        self.portal.before_next["PATCH"] = lambda: record.write(
            {"amount": "8000", "dealstage": "lost"}, "CRM_UI"
        )
        self.assert_stopped(
            self.console.run(self.set_amount(4000)), "verification_failed", "protected_field_changed"
        )
        history = self.console.read("hubspot.get_deal_history", id=self.deal, property="amount").body[
            "output"
        ]["changes"]
        self.assertEqual(
            [(change["value"], change["source"]) for change in history[:2]],
            [("4000", "API"), ("8000", "CRM_UI")],
        )

    def test_after_a_lost_reply_an_update_is_read_back_and_a_creation_stays_unknown(self):
        self.portal.loses_next_write_reply = True
        self.assert_ended(self.console.run(self.set_amount()), "passed")
        self.portal.loses_next_write_reply = True
        plan = self.console.run(self.create_task())
        self.assert_stopped(plan, "outcome_unknown", "no_confirmation")
        self.assertEqual([method for method, *_ in self.portal.writes], ["PATCH", "POST"])

    def test_workflows_are_read(self):
        listed = self.console.read("hubspot.list_workflows").body["output"]
        self.assertEqual(listed, {"items": [{"id": "7", "name": "Welcome", "enabled": True}], "next": None})
        self.assertTrue(self.console.read("hubspot.get_workflow", id="7").body["output"]["enabled"])

    def test_input_stays_within_its_segment(self):
        self.portal.requests.clear()
        self.assertEqual(
            self.console.read("hubspot.get_deal", id="1/../../contacts").body["code"], "invalid_value"
        )
        self.assertEqual(
            self.console.read("hubspot.find_contact", email="a/b?c#d%2e@x.example").body["code"], "not_found"
        )
        self.assertEqual(
            [target.partition("?")[0] for _, target in self.portal.requests if "objects" in target],
            ["/crm/objects/2026-09/contacts/a%2Fb%3Fc%23d%252e@x.example"],
        )
