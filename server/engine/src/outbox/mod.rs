//! Messages to the outside, written in the transaction that causes them and sent at least once.
//!
//! An [`Outlet`] is a destination that the operator has set up. To send something new, add to [`letters`];
//! to reach a new kind of destination, add a variant to [`Outlet`]. Storage and retries stay as they are.

mod checkpoints;
mod courier;
mod ending;
pub(crate) mod notices;
mod webhook;

use std::{collections::BTreeMap, sync::Arc};

use contract::{receipt::Receipt, time::Span, trace::TraceId};
pub use webhook::WebhookEntry;

use crate::{Engine, Result, Settings, SetupError};

const NOTIFICATIONS: &str = "notifications.";

/// One message for one outlet. It is stored as it is, so it must hold no prose.
pub struct Letter {
    pub outlet: String,
    /// The same at every try, so that a receiver can tell a repeat.
    pub id: String,
    pub body: String,
    pub trace: Option<TraceId>,
}

enum Outlet {
    Webhook(webhook::Webhook),
    Email(connectors::Mailer),
    Slack(webhook::Receiver),
    /// A webhook that gets notifications.
    Notices(webhook::Webhook),
}

/// What came of one try. A failure is fixed text or a status, never the receiver's words.
enum Delivery {
    Done,
    Failed {
        why: String,
        retry_after: Option<Span>,
    },
    /// The receiver asks for no more.
    Gone,
}

impl Outlet {
    async fn send(&self, letter: &Letter, engine: &Engine) -> Delivery {
        match self {
            Self::Webhook(webhook) | Self::Notices(webhook) => webhook.send(letter, engine.now()).await,
            Self::Email(mailer) => notices::channels::send_email(mailer, letter, engine).await,
            Self::Slack(receiver) => receiver.send(letter).await,
        }
    }
}

/// A workspace's outlets, by a name such as `webhooks.billing`.
#[derive(Clone, Default)]
pub struct Outlets(BTreeMap<String, Arc<courier::Route>>);

impl Outlets {
    /// `secret` gives the value of an environment variable that the settings name.
    pub fn open(settings: &Settings, secret: impl Fn(&str) -> Option<String>) -> Result<Self, SetupError> {
        let mut routes = BTreeMap::new();
        for (name, entry) in &settings.webhooks {
            let name = format!("webhooks.{name}");
            let webhook = webhook::Webhook::new(entry, &secret)
                .map_err(|fault| SetupError(format!("{name}.{fault}")))?;
            routes.insert(name, Arc::new(courier::Route::to(Outlet::Webhook(webhook))));
        }
        let notices::Notifications { email, slack, webhook, .. } = &settings.notifications;
        let mailer = |connection| {
            let mailer = connectors::Mailer::new(connection, &secret);
            mailer.map_err(|fault| fault.to_string().trim_start_matches("connection.").to_owned())
        };
        for (channel, outlet) in [
            ("email", email.as_ref().map(|connection| mailer(connection).map(Outlet::Email))),
            ("slack", slack.as_ref().map(|entry| entry.open(&secret).map(Outlet::Slack))),
            (
                "webhook",
                webhook.as_ref().map(|entry| webhook::Webhook::new(entry, &secret).map(Outlet::Notices)),
            ),
        ] {
            let name = format!("{NOTIFICATIONS}{channel}");
            let outlet = outlet.transpose().map_err(|fault| SetupError(format!("{name}.{fault}")))?;
            routes.extend(outlet.map(|outlet| (name, Arc::new(courier::Route::to(outlet)))));
        }
        Ok(Self(routes))
    }

    fn notifies(&self) -> bool {
        self.0.keys().any(|name| name.starts_with(NOTIFICATIONS))
    }
}

/// What a transaction's receipts cause to be sent.
pub fn letters(engine: &Engine, outlets: &Outlets, receipts: &[Receipt]) -> Result<Vec<Letter>> {
    let mut letters = Vec::new();
    for (name, route) in &outlets.0 {
        match route.outlet {
            // These get batches.
            Outlet::Email(_) | Outlet::Slack(_) | Outlet::Notices(_) => {}
            Outlet::Webhook(_) => {
                for ended in receipts.iter().filter_map(|receipt| ending::of(engine, receipt)) {
                    letters.push(Letter {
                        outlet: name.clone(),
                        id: format!("msg_{}_{}", ended.data.plan, ended.data.receipt),
                        body: serde_json::to_string(&ended)?,
                        trace: ended.data.trace_id,
                    });
                }
            }
        }
    }
    Ok(letters)
}
