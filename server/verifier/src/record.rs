//! Reading one record back.

use connectors::{Lookup, ReadError, Reader};
use contract::{
    ids::RecordId,
    json::{self, Object},
    trace::TraceId,
};
use serde_json::Value;

/// How the target must look once an effect has happened.
pub struct EndState<'a> {
    pub lookup: Lookup,
    pub locator: Locator,
    /// The field that holds a record's id, and the id, for a record that existed before.
    pub identity: Option<(&'a str, &'a RecordId)>,
    pub expected: Expected<'a>,
}

/// The values that fill the read's path.
pub enum Locator {
    Known(Object),
    /// The approved input, completed by what the target says it created under this idempotency key.
    ByKey(Object, String),
}

pub enum Expected<'a> {
    Gone,
    Fields {
        declared: Object,
        /// What these fields held just before the write.
        protected: Object,
        /// The allow-listing and redaction that `protected` went through.
        as_passed_on: Box<dyn Fn(&Object) -> Object + Send + Sync + 'a>,
    },
}

pub struct Seen {
    pub record: Option<Object>,
    pub id: Option<RecordId>,
    pub is_as_declared: bool,
    /// The declared fields that differ.
    pub unmet: Vec<String>,
    /// The protected fields that differ.
    pub harmed: Vec<String>,
}

impl EndState<'_> {
    /// `None` if the target did not answer.
    pub(crate) async fn read(&self, target: &Reader, trace: &TraceId) -> Option<Seen> {
        let record = match self.fetch(target, trace).await {
            Ok(record) => Some(record),
            Err(ReadError::NotFound) => None,
            Err(_) => return None,
        };
        let id_in = |record: &Object, field: &str| record.get(field).and_then(RecordId::from_json);
        // Some systems answer for a merged record with the one that it became.
        let record = record.filter(|record| {
            self.identity.is_none_or(|(field, id)| id_in(record, field).as_ref() == Some(id))
        });
        let id = self.identity.map(|(_, id)| id.clone()).or_else(|| id_in(record.as_ref()?, "id"));
        let (is_as_declared, unmet, harmed) = match (&self.expected, &record) {
            (Expected::Gone, record) => (record.is_none(), Vec::new(), Vec::new()),
            (Expected::Fields { .. }, None) => (false, Vec::new(), Vec::new()),
            (Expected::Fields { declared, protected, as_passed_on }, Some(record)) => {
                let unmet = differing(declared, record);
                (unmet.is_empty(), unmet, differing(protected, &as_passed_on(record)))
            }
        };
        Some(Seen { record, id, is_as_declared, unmet, harmed })
    }

    async fn fetch(&self, target: &Reader, trace: &TraceId) -> Result<Object, ReadError> {
        let place = match &self.locator {
            Locator::Known(place) => place.clone(),
            Locator::ByKey(input, key) => {
                target.by_key(key, trace).await?.body.into_iter().chain(input.clone()).collect()
            }
        };
        Ok(target.read(&self.lookup, &place, trace).await?.body)
    }
}

pub fn differing(expected: &Object, observed: &Object) -> Vec<String> {
    let differs = |(field, value): &(&String, &Value)| {
        !json::agrees(value, observed.get(*field).unwrap_or(&Value::Null))
    };
    expected.iter().filter(differs).map(|(field, _)| field.clone()).collect()
}
