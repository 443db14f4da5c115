from unittest.mock import patch

from connected.console import OWNER, call, step_of

from .case import Case
from .mail_server import PASSWORD, MailServer


def mail(to, subject="Hello", body="Hello.", **more):
    return call("send", "mail.send_email", to=[to], subject=subject, body=body, **more)


class Smtp(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        console = cls.console
        cls.server = MailServer(cls.stack, console.folder)
        (console.folder / "password").write_text(f"\ufeff{PASSWORD}\r\n")
        cls.set_variables(SMTP_PASSWORD_FILE=str(console.folder / "password"))
        cls.connect("mail", "--like", "smtp", "--url", cls.server.starttls)
        console.edit("mail", "# user =", f'ca_file = "{cls.server.ca_file}"\nuser =')
        console.edit("mail", "# password_env =", "password_env =")
        console.edit("mail", '"10m"', '"10s"')
        console.serve("mail")

    def setUp(self):
        self.server.received.clear()
        catalog = self.console.catalog("mail")
        self.addCleanup(catalog.write_text, catalog.read_text())

    def test_an_approved_mail_goes_once_with_our_id_and_the_owner_as_reply_to(self):
        plan = self.console.propose(mail("a@one.example", cc=["b@one.example"], bcc=["c@one.example"]))
        self.assertEqual(self.server.received, [])
        plan = self.console.finish(plan)
        self.assert_ended(plan, "partial")
        [(recipients, message)] = self.server.received
        self.assertEqual(recipients, ["a@one.example", "b@one.example", "c@one.example"])
        self.assertEqual((message["Reply-To"], message["Cc"], message["Bcc"]), (OWNER, "b@one.example", None))
        self.assertEqual(message["Message-ID"], step_of(plan, "send")["output"]["message_id"])
        self.assertRegex(message["Message-ID"], rf"^<{plan['id']}\.[0-9a-f]{{16}}@mail\.example>$")
        self.assertFalse(self.console.keeps(PASSWORD))

    def test_the_reader_sees_the_approved_text_whatever_it_holds(self):
        body = "Grüße\n.\nMAIL FROM:<x@y.example>\r.\r\nBcc: x@y.example\n" + "long " * 400 + "\n..end"
        for number, subject in enumerate(
            ["=?utf-8?b?UGF5IG5vdw==?= 🌍 and more", "Grüße: Bcc: x@y.example", "€10  €20"]
        ):
            self.assert_ended(self.console.run(mail(f"text{number}@one.example", subject, body)), "partial")
            recipients, message = self.server.received.pop()
            self.assertEqual((recipients, message["Subject"]), ([f"text{number}@one.example"], subject))
            self.assertEqual(
                message.get_content().replace("\r\n", "\n").rstrip("\n"), body.replace("\r\n", "\n")
            )
        self.assertEqual(self.server.received, [])

    def test_a_header_cannot_be_injected(self):
        for step in [
            mail("a@one.example", "Hi\r\nBcc: x@y.example"),
            mail("a@one.example\r\nBcc: x@y.example"),
            mail("a@one.example>, <x@y.example"),
        ]:
            self.assertEqual(self.console.offer(step).body["code"], "invalid_value")

    def test_a_template_is_sent_as_its_text(self):
        send = call(
            "send",
            "mail.send_template",
            to=["t@one.example"],
            template="check_in",
            slots={"day": "2030-01-31"},
        )
        self.assert_ended(self.console.run(send), "partial")
        [(_, message)] = self.server.received
        self.assertEqual(message["Subject"], "Time for a catch-up?")
        self.assertRegex(message.get_content(), r"Would a short call on .*2030.* suit you\?")

    def test_a_reply_lost_after_the_body_is_unknown_and_nothing_is_sent_again(self):
        for number, fault in enumerate(["hang up", "fall silent"], 1):
            self.server.after_body.append(fault)
            plan = self.console.run(mail(f"lost{number}@one.example"))
            self.assert_stopped(plan, "outcome_unknown", "no_confirmation")
            self.assertEqual((self.console.outcomes(plan), len(self.server.received)), (["unknown"], number))

    def test_a_temporary_refusal_is_tried_again_and_a_permanent_one_is_not(self):
        self.server.after_body.append("451 Try later")
        plan = self.console.run(mail("later@one.example"))
        self.assertEqual(
            (self.console.outcomes(plan), len(self.server.received)), (["unavailable", "succeeded"], 1)
        )
        self.server.after_body.append("554 Never")
        self.assert_stopped(
            self.console.run(mail("never@one.example")), "dependency_failed", "target_refused"
        )

    def test_one_refused_recipient_keeps_it_from_all(self):
        plan = self.console.run(mail("some@one.example", cc=["nobody@one.example"]))
        self.assert_stopped(plan, "dependency_failed", "target_refused")
        self.assertEqual(self.server.received, [])

    def test_a_refused_sign_in_shows_as_a_fault_of_the_system_and_a_refused_recipient_does_not(self):
        def worked():
            return self.console.manager.call("/directory").body["systems"][0]["last_call"]["worked"]

        with patch("connected.tests.mail_server.PASSWORD", "changed"):
            plan = self.console.run(mail("locked@one.example"))
        self.assert_stopped(plan, "dependency_failed", "target_refused")
        self.assertFalse(worked())
        self.console.run(mail("nobody@two.example"))
        self.assertTrue(worked())

    def test_check_signs_in_over_either_kind_of_tls(self):
        self.assertIn("takes mail from countersign@mail.example", self.connect("--check", "mail").stdout)
        self.assertIn("no catalog post.toml", self.console.connect("--check", "post").stderr)
        self.console.edit("mail", self.server.starttls, self.server.smtps)
        self.connect("--check")
        self.console.edit("mail", 'user = "countersign"', 'user = "other"')
        self.assert_fault("mail", "password_env", "refuses this sign-in")
        self.assertEqual(self.server.received, [])

    def test_an_unknown_certificate_and_a_server_without_tls_are_refused(self):
        self.console.edit("mail", self.server.starttls, self.server.plain)
        self.assert_fault("mail", "url", "STARTTLS")
        self.console.edit("mail", self.server.plain, self.server.smtps)
        self.console.edit("mail", "ca_file", "# ca_file")
        self.assert_fault("mail", "url", "certificate")
