from connected.console import OWNER, call

from .case import Case
from .mail_server import MailServer


class EmailNotifications(Case):
    def test_each_reviewer_gets_a_link_and_no_prose(self):
        server = MailServer(self.stack, self.console.folder)
        self.connect("mail", "--like", "smtp", "--url", server.plain)
        settings = f"""
            [notifications]
            batch = "1s"
            email = {{ kind = "smtp", url = "{server.plain}", from = "console@trial.example" }}
        """
        self.console.installation.configure("settings.toml", settings)
        self.console.serve("mail")
        plan = self.console.propose(
            call("send", "mail.send_email", to=["a@one.example"], subject="Bandicoot", body="Bandicoot")
        )
        mails = server.await_mails(2)
        self.assertEqual(sorted(recipients for recipients, _ in mails), [["manager@trial.example"], [OWNER]])
        for _, message in mails:
            self.assertEqual(message["Subject"], "Countersign: 1 plan is waiting for a decision")
            self.assertIn(plan["review_url"], message.get_content().split())
            self.assertNotRegex(message.get_content(), "Bandicoot|one.example")
