//! The two handles on a system, whichever connector reaches it.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use contract::{gate::Permit, ids::TargetId, json::Object, trace::TraceId};
use tokio::sync::watch;

use crate::{
    Call, CatalogFault, Connection, Kind, Mail, Mailer, ReadError, Reply, Sent, Source, http::Http, mcp::Mcp,
};

/// A way to ask a system something.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// A read operation, by its name within the system.
    Read(String),
    /// The result of an effect, by the effect's name.
    ReadBack(String),
    /// The reply that the system stored under an idempotency key.
    ByKey,
    ActionLog,
}

/// A call that changes nothing.
pub struct Question {
    pub call: Call,
    /// A read-back is handed all that is known of an effect, and takes only these fields.
    pub takes: Option<Vec<String>>,
}

enum Link {
    Http(Box<Http>),
    Mcp(Arc<Mcp>),
    Smtp(Box<Mailer>),
}

/// When the system was last called, and whether it worked.
type LastCall = watch::Sender<Option<(Instant, bool)>>;

#[derive(Clone)]
pub struct Reader {
    link: Arc<Link>,
    last_call: LastCall,
    target: TargetId,
    questions: Arc<HashMap<Lookup, Question>>,
    credentials: Arc<[String]>,
}

pub struct Writer {
    link: Arc<Link>,
    last_call: LastCall,
    target: TargetId,
    calls: HashMap<String, Call>,
}

/// Nothing is called, and no process started, until a handle is used.
pub fn connect(
    connection: &Connection,
    source: Source,
    target: TargetId,
    mut questions: HashMap<Lookup, Question>,
    writes: HashMap<String, Call>,
) -> Result<(Reader, Writer), CatalogFault> {
    connection.refuse_foreign_keys()?;
    let credentials = RefCell::new(Vec::new());
    let source =
        &|variable: &str| source(variable).inspect(|value| credentials.borrow_mut().push(value.clone()));
    let link = Arc::new(match connection.kind {
        Kind::Http => Link::Http(Http::new(connection, source)?.into()),
        Kind::Mcp => Link::Mcp(Mcp::new(connection, source)?.into()),
        Kind::Smtp => Link::Smtp(Mailer::new(connection, source)?.into()),
    });
    if let Some(route) = connection.find_by_key.clone() {
        questions.insert(Lookup::ByKey, Question { call: Call::Http(route.into()), takes: None });
    }
    let last_call = LastCall::default();
    let reader = Reader {
        link: link.clone(),
        last_call: last_call.clone(),
        target: target.clone(),
        questions: Arc::new(questions),
        credentials: credentials.take().into(),
    };
    Ok((reader, Writer { link, last_call, target, calls: writes }))
}

impl Reader {
    /// How long ago the system was last called, and whether it worked.
    pub fn last_call(&self) -> Option<(Duration, bool)> {
        self.last_call.borrow().map(|(at, worked)| (at.elapsed(), worked))
    }

    fn note<T>(&self, answer: Result<T, ReadError>) -> Result<T, ReadError> {
        let worked = matches!(answer, Ok(_) | Err(ReadError::NotFound | ReadError::Rejected));
        self.last_call.send_replace(Some((Instant::now(), worked)));
        answer
    }

    /// Whether a text holds one of the credentials that this connection was given.
    pub fn has_credential_in(&self, text: &str) -> bool {
        // A shorter value is a setting, and would match ordinary words.
        const SHORTEST: usize = 8;
        self.credentials
            .iter()
            .map(|value| value.trim())
            .any(|value| value.len() >= SHORTEST && text.contains(value))
    }

    pub fn offers(&self, lookup: &Lookup) -> bool {
        self.questions.contains_key(lookup)
    }

    /// The fields that a read-back needs.
    pub fn takes(&self, lookup: &Lookup) -> &[String] {
        self.questions.get(lookup).and_then(|question| question.takes.as_deref()).unwrap_or_default()
    }

    /// The reply that the system stored under an idempotency key.
    pub async fn by_key(&self, key: &str, trace: &TraceId) -> Result<Reply, ReadError> {
        self.read(&Lookup::ByKey, &Object::from_iter([("key".to_owned(), key.into())]), trace).await
    }

    pub async fn read(&self, lookup: &Lookup, input: &Object, trace: &TraceId) -> Result<Reply, ReadError> {
        let question = self.questions.get(lookup).ok_or(ReadError::Unavailable)?;
        let mut input = input.clone();
        input.retain(|field, _| question.takes.as_ref().is_none_or(|takes| takes.contains(field)));
        // Asked without them, a system might answer with some other record.
        if question.takes.as_ref().is_some_and(|takes| takes.len() > input.len()) {
            return Err(ReadError::NotFound);
        }
        self.note(match (&*self.link, &question.call) {
            (Link::Http(http), Call::Http(route)) => match http.confirm(&self.target, false, trace).await {
                Ok(()) => http.read(route, &input, trace).await,
                Err(error) => Err(error),
            },
            (Link::Mcp(mcp), Call::Tool(tool)) => mcp.read(tool, &input, trace).await,
            _ => Err(ReadError::Unavailable),
        })
    }

    /// Whether `call` would reach the catalog's target, and the tool as it was pinned.
    /// Unless `afresh`, an answer that the system gave earlier may stand.
    pub async fn confirm(&self, call: &Call, afresh: bool, trace: &TraceId) -> Result<(), ReadError> {
        let confirmed = match (&*self.link, call) {
            (Link::Http(http), Call::Http(_)) => http.confirm(&self.target, afresh, trace).await,
            (Link::Mcp(mcp), Call::Tool(tool)) => mcp.confirm(tool, afresh).await,
            (Link::Smtp(_), Call::Mail) => Ok(()),
            _ => Err(ReadError::Unavailable),
        };
        // A yes may have needed no call.
        confirmed.or_else(|error| self.note(Err(error)))
    }

    /// Tries the address and the credential, and holds `calls` against the system. It changes nothing.
    /// Gives what was shown to work, or every fault.
    pub async fn check(&self, calls: &[(&str, &Call)], trace: &TraceId) -> Result<String, Vec<CatalogFault>> {
        let mcp = match &*self.link {
            Link::Http(http) => return http.check(&self.target, trace).await.map_err(|fault| vec![fault]),
            Link::Smtp(mailer) => return mailer.check().await.map_err(|fault| vec![fault]),
            Link::Mcp(mcp) => mcp,
        };
        let offered = mcp.definitions().await.map_err(|fault| vec![fault])?;
        let fault = |(name, call): &(&str, &Call)| {
            let Call::Tool(tool) = call else { return None };
            let fault = match offered.iter().find(|offered| offered.name == tool.tool) {
                Some(offered) if offered.sets_headers => {
                    "it copies input into HTTP headers; remove it".to_owned()
                }
                Some(offered) if offered.pin == tool.pin => return None,
                Some(offered) => format!(
                    "the server has changed this tool; review it with `countersign connect --print`, then pin \"{}\"",
                    offered.pin
                ),
                None => "the server no longer has this tool; remove the operation".to_owned(),
            };
            Some(CatalogFault::new(format!("operations.{name}.mcp"), fault))
        };
        let faults: Vec<_> = calls.iter().filter_map(fault).collect();
        let summary = format!(
            "The server has {} tools, and the {} in this file are as pinned.",
            offered.len(),
            calls.len()
        );
        if faults.is_empty() { Ok(summary) } else { Err(faults) }
    }
}

impl Writer {
    /// Ends what the connection has started.
    pub async fn close(&self) {
        if let Link::Mcp(mcp) = &*self.link {
            mcp.close().await;
        }
    }

    /// Calls the system once.
    pub async fn write(&self, permit: Permit, trace: &TraceId) -> Sent {
        let sent = match (
            &*self.link,
            self.calls.get(permit.operation.tool()).filter(|_| permit.target == self.target),
        ) {
            (Link::Http(http), Some(Call::Http(route))) => http.write(route, &permit, trace).await,
            (Link::Mcp(mcp), Some(Call::Tool(tool))) => mcp.write(tool, &permit.input, trace).await,
            (Link::Smtp(mailer), Some(Call::Mail)) => mailer.send(&Mail::permitted(&permit)).await,
            _ => Sent::Refused,
        };
        let worked = !matches!(sent, Sent::Unknown | Sent::TurnedAway { .. } | Sent::Forbidden);
        self.last_call.send_replace(Some((Instant::now(), worked)));
        sent
    }
}
