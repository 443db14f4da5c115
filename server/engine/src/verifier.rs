//! The verifier: reads the target back and compares it with what was approved.
//!
//! It is handed a [`Packet`] and a [`Reader`], which has no route that writes. It sees nothing of how the write went.

use connectors::{Lookup, ReadError, Reader};
use contract::{
    ids::RecordId,
    json::{self, Object},
    time::Timestamp,
    trace::TraceId,
};
use serde_json::Value;

use crate::{catalog::OperationEntry, seal::fetch::record_id};

pub struct Packet<'a> {
    pub lookup: Lookup,
    /// What locates the record.
    pub locator: Object,
    /// The reply's field that holds the record's id, and the id, for a record that existed before.
    pub identity: Option<(&'a str, &'a RecordId)>,
    pub expected: Expected<'a>,
}

pub enum Expected<'a> {
    Gone,
    Fields {
        declared: Object,
        /// What these fields held just before the write, as `read` passes them on.
        protected: Object,
        read: Option<&'a OperationEntry>,
    },
}

pub enum Finding {
    /// With the record as it was observed.
    AsApproved(Object),
    Differs(Vec<String>),
    ProtectedChanged(Vec<String>),
    Unreadable,
}

pub async fn verify(packet: &Packet<'_>, target: &Reader, trace: &TraceId) -> Finding {
    let observed = match target.read(&packet.lookup, &packet.locator, trace).await {
        Ok(reply) => Some(reply.body),
        Err(ReadError::NotFound) => None,
        Err(ReadError::Forbidden | ReadError::Unavailable) => return Finding::Unreadable,
    };
    // Some systems answer for a merged record with the one that it became.
    let is_the_record = |body: &Object| {
        packet.identity.is_none_or(|(field, id)| body.get(field).and_then(record_id).as_ref() == Some(id))
    };
    match (&packet.expected, observed.filter(is_the_record)) {
        (Expected::Gone, None) => Finding::AsApproved(Object::new()),
        (Expected::Gone, Some(_)) | (Expected::Fields { .. }, None) => Finding::Differs(Vec::new()),
        (Expected::Fields { declared, protected, read }, Some(observed)) => {
            let unmet = differing(declared, &observed);
            let harmed =
                read.map(|read| differing(protected, &read.output_of(&observed).whole())).unwrap_or_default();
            match (unmet.is_empty(), harmed.is_empty()) {
                (false, _) => Finding::Differs(unmet),
                (true, false) => Finding::ProtectedChanged(harmed),
                (true, true) => Finding::AsApproved(observed),
            }
        }
    }
}

pub fn differing(expected: &Object, observed: &Object) -> Vec<String> {
    let differs =
        |(field, value): &(&String, &Value)| !agrees(value, observed.get(*field).unwrap_or(&Value::Null));
    expected.iter().filter(differs).map(|(field, _)| field.clone()).collect()
}

/// One instant may be written in two time zones.
fn agrees(expected: &Value, observed: &Value) -> bool {
    let instant =
        |value: &Value| value.as_str()?.parse::<Timestamp>().ok().filter(|instant| instant.millis() > 0);
    json::same(expected, observed)
        || instant(expected).is_some_and(|expected| instant(observed) == Some(expected))
}
