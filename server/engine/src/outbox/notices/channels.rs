//! Sending a notification by email or to Slack.

use connectors::{Mail, Mailer, Sent};
use contract::ids::{PersonId, WorkspaceId};
use serde::{Deserialize, Serialize};

use crate::{
    Engine, Result,
    outbox::{Delivery, Letter, webhook::Receiver},
    store::people,
};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlackEntry {
    /// The variable that holds the incoming webhook's address, which is its secret.
    pub url_env: String,
}

/// The address is looked up at each try, so somebody who has left meanwhile gets nothing.
#[derive(Serialize, Deserialize)]
pub(super) struct Email {
    pub workspace: WorkspaceId,
    pub person: PersonId,
    pub subject: String,
    pub body: String,
}

impl SlackEntry {
    /// A fault starts with the key that it concerns.
    pub(in crate::outbox) fn open(
        &self,
        secret: impl Fn(&str) -> Option<String>,
    ) -> Result<Receiver, String> {
        Receiver::at(&secret(&self.url_env).unwrap_or_default())
            .map_err(|_| format!("url_env: set {} to the address of a Slack incoming webhook", self.url_env))
    }
}

/// Unlike an effect, a notification is worth a possible repeat. That has the same Message-ID.
pub(in crate::outbox) async fn send_email(mailer: &Mailer, letter: &Letter, engine: &Engine) -> Delivery {
    let sent = async {
        let Email { workspace, person, subject, body } = serde_json::from_str(&letter.body)?;
        let found = people::members(&mut engine.store.read(), &workspace, vec![&person]).await?;
        let Some(member) = found.first() else { return Ok(None) };
        let mail = Mail {
            id: letter.id.clone(),
            to: vec![&member.email],
            subject: &subject,
            body: &body,
            ..Mail::default()
        };
        Result::<_>::Ok(Some(mailer.send(&mail).await))
    };
    let why = match sent.await {
        Ok(None | Some(Sent::Accepted(_))) => return Delivery::Done,
        Ok(Some(Sent::Forbidden)) => "the mail server refused the sign-in",
        Ok(Some(Sent::Refused | Sent::Conflict)) => "the mail server refused the sender or the recipient",
        Ok(Some(Sent::TurnedAway { .. })) => "the mail server could not be reached, or asked for a later try",
        Ok(Some(Sent::Unknown)) => "the mail server did not confirm it",
        Err(_) => "its recipient could not be looked up",
    };
    Delivery::Failed { why: why.to_owned(), retry_after: None }
}
