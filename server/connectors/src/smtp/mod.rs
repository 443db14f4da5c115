//! The `smtp` connector. It drives the conversation itself, because what a failure proves depends on its phase.

mod message;

use std::time::Duration;

use contract::json::Object;
use lettre::{
    Message,
    message::Mailbox,
    transport::smtp::{
        Error,
        authentication::{Credentials, Mechanism},
        client::{AsyncSmtpConnection, Certificate, TlsParameters},
        commands::{Data, Mail as MailFrom, Rcpt},
        extension::{ClientId, MailParameter},
        response::Severity,
    },
};
pub use message::{MAIL_RECIPIENTS, MAIL_TEXTS, Mail};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{
    CatalogFault, Connection, Reply, Sent, is_loopback,
    secrets::{Secrets, Source},
};

/// RFC 4954, section 6.
const SIGN_IN_REFUSED: [u16; 4] = [530, 534, 535, 538];
const LATER: Sent = Sent::TurnedAway { retry_after: None };
/// For all that comes before the body, which is safe to give up on.
const READY_WITHIN: Duration = Duration::from_secs(30);

pub struct Mailer {
    host: String,
    port: u16,
    security: Security,
    credentials: Option<Credentials>,
    from: Mailbox,
    timeout: Duration,
}

enum Security {
    FromTheStart(TlsParameters),
    StartTls(TlsParameters),
    /// A relay on this machine, for which no certificate was named.
    Loopback,
}

impl Mailer {
    pub fn new(connection: &Connection, source: Source) -> Result<Self, CatalogFault> {
        connection.refuse_foreign_keys()?;
        let url = connection.address(["smtp", "smtps"])?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let from = (connection.from.as_deref().and_then(|from| from.parse().ok())).ok_or_else(|| {
            CatalogFault::at("from", "give the sender, such as \"Acme <offers@acme.example>\"")
        })?;
        let tls = || {
            crate::choose_cryptography();
            let unusable = |error: &dyn std::fmt::Display| {
                CatalogFault::at("ca_file", format!("name a readable certificate in PEM ({error})"))
            };
            let mut tls = TlsParameters::builder(host.clone());
            if let Some(file) = &connection.ca_file {
                let pem = std::fs::read(file).map_err(|error| unusable(&error))?;
                tls =
                    tls.add_root_certificate(Certificate::from_pem(&pem).map_err(|error| unusable(&error))?);
            }
            tls.build_rustls().map_err(|error| unusable(&error))
        };
        let (security, usual_port) = match url.scheme() {
            "smtps" => (Security::FromTheStart(tls()?), 465),
            _ if is_loopback(&url) && connection.ca_file.is_none() => (Security::Loopback, 25),
            _ => (Security::StartTls(tls()?), 587),
        };
        let login = Secrets::default().login(source, connection)?;
        Ok(Self {
            port: url.port().unwrap_or(usual_port),
            host,
            security,
            credentials: login.map(|(user, password)| Credentials::new(user, password)),
            from,
            timeout: connection.timeout.to_std(),
        })
    }

    /// At least half of the time is left for the one reply whose loss would leave the outcome unknown.
    fn ready_within(&self) -> Duration {
        READY_WITHIN.min(self.timeout / 2)
    }

    async fn greet(&self) -> Result<AsyncSmtpConnection, Error> {
        let us = ClientId::Domain(self.from.email.domain().to_owned());
        let tls = if let Security::FromTheStart(tls) = &self.security { Some(tls.clone()) } else { None };
        let mut server =
            AsyncSmtpConnection::connect_tokio1((&*self.host, self.port), None, &us, tls, None).await?;
        if let Security::StartTls(tls) = &self.security {
            server.starttls(tls.clone(), &us).await?;
        }
        Ok(server)
    }

    async fn sign_in(&self, server: &mut AsyncSmtpConnection) -> Result<(), Error> {
        match &self.credentials {
            Some(credentials) => {
                server.auth(&[Mechanism::Plain, Mechanism::Login], credentials).await.map(drop)
            }
            None => Ok(()),
        }
    }

    /// All that comes before the body. One refused recipient ends it, so the message goes to all or to none.
    async fn prepare(&self, message: &Message) -> Result<Option<AsyncSmtpConnection>, Error> {
        let (mut server, envelope) = (self.greet().await?, message.envelope());
        self.sign_in(&mut server).await?;
        let is_international =
            envelope.to().iter().chain(envelope.from()).any(|to| !to.to_string().is_ascii());
        let parameters = Vec::from_iter(is_international.then_some(MailParameter::SmtpUtfEight));
        server.command(MailFrom::new(envelope.from().cloned(), parameters)).await?;
        let mut named = std::collections::HashSet::new();
        for recipient in envelope.to().iter().filter(|recipient| named.insert(*recipient)) {
            server.command(Rcpt::new(recipient.clone(), Vec::new())).await?;
        }
        let is_ready = server.command(Data).await?.code().severity == Severity::PositiveIntermediate;
        Ok(is_ready.then_some(server))
    }

    /// Sends once. Acceptance means that the server has taken the message on, not that it was delivered.
    pub async fn send(&self, mail: &Mail<'_>) -> Sent {
        let Some(message) = mail.compose(&self.from) else { return Sent::Refused };
        let deadline = Instant::now() + self.timeout;
        let mut server = match timeout(self.ready_within(), self.prepare(&message)).await {
            Ok(Ok(Some(server))) => server,
            Ok(Err(error)) if error.status().is_some_and(|code| SIGN_IN_REFUSED.contains(&code.into())) => {
                return Sent::Forbidden;
            }
            Ok(Err(error)) if error.is_permanent() => return Sent::Refused,
            Ok(Ok(None) | Err(_)) | Err(_) => return LATER,
        };
        match timeout_at(deadline, server.message(&message.formatted())).await {
            Ok(Ok(reply)) if reply.code().severity == Severity::PositiveCompletion => {
                tokio::spawn(async move { timeout(READY_WITHIN, server.abort()).await });
                let id = mail.message_id(&self.from);
                Sent::Accepted(Reply {
                    body: Object::from_iter([("message_id".to_owned(), id.into())]),
                    version: None,
                })
            }
            Ok(Err(error)) if error.is_permanent() => Sent::Refused,
            Ok(Err(error)) if error.is_transient() => LATER,
            Ok(_) | Err(_) => Sent::Unknown,
        }
    }

    /// Connects and signs in, and sends nothing.
    pub async fn check(&self) -> Result<String, CatalogFault> {
        let conversation = async {
            let mut server = self.greet().await.map_err(|error| {
                let cause = crate::innermost(&error);
                CatalogFault::at(
                    "url",
                    format!("no secure connection was made ({cause}); check this and `ca_file`"),
                )
            })?;
            // The server's own words could repeat the password.
            self.sign_in(&mut server).await.map_err(|_| {
                CatalogFault::at("password_env", "the mail server refuses this sign-in; check it and `user`")
            })?;
            server.command(MailFrom::new(Some(self.from.email.clone()), Vec::new())).await.map_err(|_| {
                CatalogFault::at(
                    "from",
                    "the mail server refuses this sender; change it, or give `user` and `password_env`",
                )
            })?;
            server.abort().await;
            Ok(format!("The mail server takes mail from {}.", self.from.email))
        };
        let late = || {
            CatalogFault::at("url", "the mail server did not answer in time; check the scheme and the port")
        };
        timeout(self.ready_within(), conversation).await.map_err(|_| late())?
    }
}
