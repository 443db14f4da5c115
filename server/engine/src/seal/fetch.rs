//! Reads from connected systems. Within one sealing or one pass of the gate, each question is asked once.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use connectors::{Lookup, ReadError};
use contract::{
    authority::Grant,
    gate::Subject,
    ids::RecordId,
    json::{self, Object},
    time::Timestamp,
    trace::TraceId,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::OnceCell;

pub use super::miss::Miss;
use crate::{
    Catalog, Clock,
    catalog::{Operation, Output, System},
    lock,
};

/// How many reads are made at once.
pub const READS_AT_ONCE: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub struct Fetched {
    pub output: Output,
    pub version: Option<String>,
    pub read_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub kind: String,
    pub id: RecordId,
    pub name: Option<String>,
    pub subject: Option<RecordId>,
    pub address: Option<String>,
    pub fetched: Arc<Fetched>,
}

type Answer = Result<Arc<Fetched>, Miss>;

pub struct Fetcher<'a> {
    catalog: &'a Catalog,
    clock: &'a Clock,
    trace: &'a TraceId,
    answers: Mutex<HashMap<String, Arc<OnceCell<Answer>>>>,
}

impl<'a> Fetcher<'a> {
    pub fn new(catalog: &'a Catalog, clock: &'a Clock, trace: &'a TraceId) -> Self {
        Self { catalog, clock, trace, answers: Mutex::default() }
    }

    pub async fn read(&self, operation: &Operation, input: &Object) -> Answer {
        let question = format!("{} {}", operation.id.name, json::canonical_value(&input.clone().into()));
        let answer = lock(&self.answers).entry(question).or_default().clone();
        let ask = async || {
            let lookup = Lookup::Read(operation.id.name.tool().to_owned());
            let reply =
                operation.system.reader.read(&lookup, input, self.trace).await.map_err(Miss::Failed)?;
            if let Some((kind, field)) = operation.record_read() {
                let id = |value: Option<&Value>| value.and_then(RecordId::from_json);
                if id(reply.body.get(&kind.id)) != id(input.get(field)) {
                    return Err(Miss::AnotherRecord);
                }
            }
            Ok(Arc::new(Fetched {
                output: operation.entry.output_of(&reply.body),
                version: reply.version,
                read_at: self.clock.now(),
            }))
        };
        answer.get_or_init(ask).await.clone()
    }

    /// Whether an effect's system is the catalog's target, and still defines it as pinned.
    pub async fn confirm(&self, operation: &Operation) -> Result<(), Miss> {
        operation.system.reader.confirm(&operation.call, false, self.trace).await.map_err(Miss::Failed)
    }

    pub async fn record(&self, system: &System, kind: &str, id: &RecordId) -> Result<Record, Miss> {
        let missing = Miss::Failed(ReadError::Unavailable);
        let rule = system.records.get(kind).ok_or(missing)?;
        let operation = self.catalog.tool(system, &rule.read).ok_or(missing)?;
        let (_, field) = operation.record_read().ok_or(missing)?;
        let is_number = operation.entry.input.get(field).is_some_and(|field| field.has_type("integer"));
        let value = id
            .as_str()
            .parse::<i64>()
            .ok()
            .filter(|_| is_number)
            .map_or_else(|| id.as_str().into(), Value::from);
        let mut input = Object::from_iter([(field.to_owned(), value)]);
        operation.inputs.finish(&mut input, &[], "").map_err(|_| Miss::Failed(ReadError::NotFound))?;
        let fetched = self.read(operation, &input).await?;
        // A private field never names a record.
        let text =
            |field: &Option<String>| Some(fetched.output.open.get(field.as_ref()?)?.as_str()?.to_owned());
        Ok(Record {
            kind: kind.to_owned(),
            id: id.clone(),
            name: text(&rule.name)
                .map(|name| crate::wording::excerpt(&name, 80))
                .filter(|name| !name.is_empty()),
            subject: rule.subject.as_ref().and_then(|field| RecordId::from_json(fetched.output.get(field)?)),
            address: text(&rule.address).map(|address| address.trim().to_lowercase()),
            fetched,
        })
    }

    /// A subject's name, owner and known contacts.
    pub async fn subject(&self, system: &System, id: &RecordId) -> Result<(Option<String>, Subject), Miss> {
        let Some(rule) = &system.subject else { return Ok(Default::default()) };
        let record = self.record(system, &rule.record, id).await?;
        let addresses = |field: &Option<String>| -> BTreeSet<String> {
            let value = field.as_ref().and_then(|field| record.fetched.output.get(field));
            value.into_iter().flat_map(json::strings).map(|address| address.trim().to_lowercase()).collect()
        };
        // An account that has lost its owner matches nobody, rather than everybody.
        let owner = rule.owner.is_some().then(|| addresses(&rule.owner).pop_first().unwrap_or_default());
        Ok((record.name.clone(), Subject { owner, contacts: addresses(&rule.contacts) }))
    }

    /// The subject to which an address belongs, if the catalog says how to find out.
    pub async fn subject_of_address(&self, system: &System, address: &str) -> Result<Option<RecordId>, Miss> {
        let Some(lookup) = system.subject.as_ref().and_then(|rule| rule.by_address.as_ref()) else {
            return Ok(None);
        };
        let operation =
            self.catalog.tool(system, &lookup.call).ok_or(Miss::Failed(ReadError::Unavailable))?;
        let mut input = Object::from_iter([(lookup.input.clone(), address.into())]);
        if operation.inputs.finish(&mut input, &[], "").is_err() {
            return Ok(None);
        }
        match self.read(operation, &input).await {
            Ok(found) => {
                Ok(Value::Object(found.output.whole()).pointer(&lookup.subject).and_then(RecordId::from_json))
            }
            Err(Miss::Failed(ReadError::NotFound)) => Ok(None),
            Err(miss) => Err(miss),
        }
    }
}

impl Operation {
    /// As much of a read's output as the grant lets the agent have.
    pub fn served(&self, fetched: &Fetched, grant: &Grant) -> Fetched {
        let mut served = fetched.clone();
        served.output.retain(|field| grant.allows_field(&self.id.name, field));
        if let Some(field) = self.subject_of_results().filter(|_| grant.subjects.is_some()) {
            let is_in_scope = |item: &Value| {
                item.get(field)
                    .and_then(RecordId::from_json)
                    .is_some_and(|subject| grant.allows_subject(&subject))
            };
            let lists = served.output.open.values_mut().chain(served.output.private.values_mut());
            lists.filter_map(Value::as_array_mut).for_each(|items| items.retain(is_in_scope));
        }
        served
    }
}
