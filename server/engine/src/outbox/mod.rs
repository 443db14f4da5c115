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

/// A workspace's outlets, each with a name such as `webhooks.billing`.
#[derive(Clone, Default)]
pub struct Outlets {
    /// Those that are told when a plan ends.
    webhooks: Vec<String>,
    notifies: bool,
    /// Those that this process can send to.
    routes: BTreeMap<String, Arc<courier::Route>>,
}

impl Outlets {
    /// For a process without the secrets. It writes letters and notices, and leaves the sending to a server.
    pub fn unopened(settings: &Settings) -> Self {
        let notices::Notifications { email, slack, webhook, .. } = &settings.notifications;
        Self {
            webhooks: settings.webhooks.keys().map(|name| format!("webhooks.{name}")).collect(),
            notifies: email.is_some() || slack.is_some() || webhook.is_some(),
            routes: BTreeMap::new(),
        }
    }

    /// `secret` gives the value of an environment variable that the settings name.
    pub fn open(settings: &Settings, secret: impl Fn(&str) -> Option<String>) -> Result<Self, SetupError> {
        let (unopened, mut routes) = (Self::unopened(settings), BTreeMap::new());
        let mut add = |name: &str, outlet: Result<Outlet, String>| {
            let outlet = outlet.map_err(|fault| SetupError(format!("{name}.{fault}")))?;
            routes.insert(name.to_owned(), Arc::new(courier::Route::to(outlet)));
            Ok::<_, SetupError>(())
        };
        for (name, entry) in unopened.webhooks.iter().zip(settings.webhooks.values()) {
            add(name, webhook::Webhook::new(entry, &secret).map(Outlet::Webhook))?;
        }
        let notices::Notifications { email, slack, webhook, .. } = &settings.notifications;
        if let Some(connection) = email {
            let mailer = connectors::Mailer::new(connection, &secret)
                .map_err(|fault| fault.to_string().trim_start_matches("connection.").to_owned());
            add("notifications.email", mailer.map(Outlet::Email))?;
        }
        if let Some(entry) = slack {
            add("notifications.slack", entry.open(&secret).map(Outlet::Slack))?;
        }
        if let Some(entry) = webhook {
            add("notifications.webhook", webhook::Webhook::new(entry, &secret).map(Outlet::Notices))?;
        }
        Ok(Self { routes, ..unopened })
    }
}

/// What a transaction's receipts cause to be sent at once. Notifications leave later, in batches.
pub fn letters(engine: &Engine, outlets: &Outlets, receipts: &[Receipt]) -> Result<Vec<Letter>> {
    let mut letters = Vec::new();
    for name in &outlets.webhooks {
        for ended in receipts.iter().filter_map(|receipt| ending::of(engine, receipt)) {
            letters.push(Letter {
                outlet: name.clone(),
                id: format!("msg_{}_{}", ended.data.plan, ended.data.receipt),
                body: serde_json::to_string(&ended)?,
                trace: ended.data.trace_id,
            });
        }
    }
    Ok(letters)
}
