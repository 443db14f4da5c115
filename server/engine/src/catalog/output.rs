//! What may be passed on from a system's reply: allow-listed, redacted and sorted by label.

use contract::{
    digest::Digest,
    json::{self, Object},
    vocabulary::Label,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FieldRole, OperationEntry, redact};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Output {
    /// The public and internal fields.
    pub open: Object,
    pub private: Object,
    pub has_internal: bool,
    /// For each field that redaction changed, the digest of what it held. It is never passed on.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub unredacted: Object,
}

impl Output {
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.open.get(field).or_else(|| self.private.get(field))
    }

    pub fn whole(&self) -> Object {
        self.open.clone().into_iter().chain(self.private.clone()).collect()
    }

    pub fn label(&self) -> Label {
        match (self.private.is_empty(), self.has_internal) {
            (false, _) => Label::Private,
            (true, true) => Label::Internal,
            (true, false) => Label::Public,
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.open.retain(|field, _| keep(field));
        self.private.retain(|field, _| keep(field));
        self.unredacted.retain(|field, _| keep(field));
    }
}

impl OperationEntry {
    pub fn output_of(&self, reply: &Object) -> Output {
        let usual = self.label.unwrap_or(Label::Internal);
        let mut output = Output::default();
        let mut add = |name: &String, mut value: Value, label: Label| {
            let held = value.clone();
            redact::credentials(name, &mut value);
            if value != held {
                output.unredacted.insert(name.clone(), Digest::of_json(&held).to_string().into());
            }
            output.has_internal |= label == Label::Internal;
            if label == Label::Private { &mut output.private } else { &mut output.open }
                .insert(name.clone(), value);
        };
        let Some(fields) = &self.output else {
            reply.iter().for_each(|(name, value)| add(name, value.clone(), usual));
            return output;
        };
        for (name, field) in fields.iter().filter(|(_, field)| field.role != Some(FieldRole::Secret)) {
            let exception = field
                .unless
                .as_ref()
                .filter(|unless| reply.get(&unless.field).is_some_and(|value| json::same(value, &unless.is)));
            // A missing field is pinned as null, so that its being filled in later is noticed.
            let mut value = reply.get(name).cloned().unwrap_or_default();
            allow_listed(&field.schema, &mut value);
            add(name, value, exception.map(|unless| unless.label).or(field.label).unwrap_or(usual));
        }
        output
    }

    /// The most restricted label that its output can have.
    pub fn strictest_label(&self) -> Label {
        self.strictest_label_among(|_| true)
    }

    pub fn strictest_label_among(&self, is_served: impl Fn(&str) -> bool) -> Label {
        let usual = self.label.unwrap_or(Label::Internal);
        let served = self.output.iter().flatten().filter(|(name, _)| is_served(name));
        let labels = served.flat_map(|(_, field)| {
            field.unless.iter().map(|unless| unless.label).chain([field.label.unwrap_or(usual)])
        });
        labels.max().unwrap_or(usual)
    }
}

fn allow_listed(schema: &Object, value: &mut Value) {
    let part = |keyword: &str| schema.get(keyword).and_then(Value::as_object);
    match (value, part("properties"), part("items")) {
        (Value::Object(fields), Some(properties), _) => fields.retain(|name, field| {
            properties
                .get(name)
                .and_then(Value::as_object)
                .map(|schema| allow_listed(schema, field))
                .is_some()
        }),
        (Value::Array(items), _, Some(schema)) => {
            items.iter_mut().for_each(|item| allow_listed(schema, item))
        }
        _ => {}
    }
}
