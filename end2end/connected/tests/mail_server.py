"""A real SMTP server, with TLS and sign-in, that can be made to fail at each phase."""

import asyncio
import email
import email.policy
import logging
import ssl
import threading

import trustme
from aiosmtpd.smtp import SMTP, AuthResult

USER, PASSWORD = "countersign", "wombat-mail-4471"

logging.getLogger("mail.log").disabled = True


class MailServer:
    def __init__(self, stack, folder):
        self.received, self.after_body = [], []
        self._arrivals = threading.Semaphore(0)
        self.ca_file = folder / "ca.pem"
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.cert_pem.write_to_path(str(self.ca_file))
        loop = asyncio.new_event_loop()

        def listen(tls=None, **options):
            def session():
                return SMTP(self, authenticator=self.sign_in, hostname="mail.example", loop=loop, **options)

            server = loop.run_until_complete(loop.create_server(session, "127.0.0.1", 0, ssl=tls))
            stack.callback(server.close)
            return f"127.0.0.1:{server.sockets[0].getsockname()[1]}"

        stack.callback(loop.close)
        self.starttls = "smtp://" + listen(tls_context=context, require_starttls=True, auth_required=True)
        self.smtps = "smtps://" + listen(context, auth_require_tls=False)
        self.plain = "smtp://" + listen(auth_require_tls=False)
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, loop.stop)

    def await_mails(self, count):
        assert all(self._arrivals.acquire(timeout=60) for _ in range(count))
        return self.received

    @staticmethod
    def sign_in(_server, _session, _envelope, _mechanism, given):
        return AuthResult(
            success=(given.login, given.password) == (USER.encode(), PASSWORD.encode()), handled=False
        )

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, _session, envelope):  # noqa: N802
        reply = self.after_body.pop(0) if self.after_body else "250 OK"
        if reply[0] not in "45":
            message = email.message_from_bytes(envelope.original_content, policy=email.policy.default)
            self.received.append((envelope.rcpt_tos, message))
            self._arrivals.release()
        if reply == "hang up":
            server.transport.abort()
        if reply == "fall silent":
            await asyncio.Event().wait()
        return reply
