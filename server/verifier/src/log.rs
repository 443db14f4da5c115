//! Reading the target's action log for writes that no intent matches.

use std::collections::{HashMap, HashSet};

use connectors::{Lookup, Reader, Route};
use contract::{
    gate::parse_idempotency_key,
    ids::{PlanId, RecordId, StepId},
    json::Object,
    trace::TraceId,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const PAGE: usize = 200;

/// A system's action log, as its catalog describes it. Entries come oldest first, with rising numbers.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogFormat {
    pub http: Route,
    /// The actor that stands for Countersign's credential.
    pub actor: String,
    /// The system's own names, where they are not `after`, `limit`, `items`, `number`, `actor`, `key`, `operation` and `records`.
    #[serde(default)]
    pub names: std::collections::BTreeMap<Name, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Name {
    After,
    Limit,
    Items,
    Number,
    Actor,
    Key,
    Operation,
    Records,
}

pub struct LogQuestion<'a> {
    pub format: &'a LogFormat,
    /// An entry that was there before the intent committed.
    pub after: Option<u64>,
    pub plan: &'a PlanId,
    /// The plan's steps that the gate let through and that may have happened, with their operations.
    pub intents: HashMap<&'a StepId, &'a str>,
    /// The existing records that the step being verified writes to. Its entry names them all, or none at all.
    pub written: Vec<&'a RecordId>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Audit {
    pub cursor: Option<u64>,
    /// This plan's writes that match no intent. Each names its step if its key does.
    pub undeclared: Vec<Option<StepId>>,
    pub(crate) is_logged: bool,
    /// Somebody else, or another plan, wrote to the record.
    pub(crate) others_wrote: bool,
    /// They did so after this step's own write to it.
    pub(crate) was_overtaken: bool,
}

struct Entry {
    number: u64,
    is_our_credential: bool,
    key: Option<(PlanId, StepId)>,
    operation: Option<String>,
    records: Vec<RecordId>,
}

impl LogFormat {
    fn name(&self, name: Name) -> &str {
        self.names.get(&name).map(String::as_str).unwrap_or(match name {
            Name::After => "after",
            Name::Limit => "limit",
            Name::Items => "items",
            Name::Number => "number",
            Name::Actor => "actor",
            Name::Key => "key",
            Name::Operation => "operation",
            Name::Records => "records",
        })
    }

    /// `None` if the page cannot be had, or is not as the catalog says.
    async fn page(&self, after: u64, target: &Reader, trace: &TraceId) -> Option<Vec<Entry>> {
        let query = Object::from_iter([
            (self.name(Name::After).to_owned(), after.into()),
            (self.name(Name::Limit).to_owned(), PAGE.into()),
        ]);
        let reply = target.read(&Lookup::ActionLog, &query, trace).await.ok()?;
        let entry = |item: &Value| {
            let text = |name| item.get(self.name(name)).and_then(Value::as_str);
            let records = item.get(self.name(Name::Records)).and_then(Value::as_array);
            Some(Entry {
                number: item.get(self.name(Name::Number))?.as_u64().filter(|number| *number > after)?,
                is_our_credential: text(Name::Actor)? == self.actor,
                key: text(Name::Key).and_then(parse_idempotency_key),
                operation: text(Name::Operation).map(str::to_owned),
                records: records.into_iter().flatten().filter_map(RecordId::from_json).collect(),
            })
        };
        reply.body.get(self.name(Name::Items))?.as_array()?.iter().map(entry).collect()
    }
}

/// Reads the log from the question's cursor to its end. `step` and `record` are those being verified, if any.
pub async fn audit(
    question: &LogQuestion<'_>,
    step: Option<&StepId>,
    record: Option<&RecordId>,
    target: &Reader,
    trace: &TraceId,
) -> Option<Audit> {
    let format = question.format;
    // The cursor's own entry is read again. If it is gone, the log has started over, and is read from its start.
    let mut page = format.page(question.after.unwrap_or(0).saturating_sub(1), target, trace).await?;
    let after = question.after.filter(|after| page.first().is_some_and(|entry| entry.number == *after));
    if after != question.after {
        page = format.page(0, target, trace).await?;
    }
    let mut reading = Reading::new(question, step, record, after);
    loop {
        let is_last = page.len() < PAGE;
        page.into_iter().filter(|entry| Some(entry.number) != after).for_each(|entry| reading.take(entry));
        if is_last {
            return Some(reading.audit);
        }
        page = format.page(reading.audit.cursor?, target, trace).await?;
    }
}

struct Reading<'a> {
    question: &'a LogQuestion<'a>,
    step: Option<&'a StepId>,
    record: Option<&'a RecordId>,
    /// Without a cursor, the log reaches back to before this plan.
    knows_its_start: bool,
    /// The plan that made the latest write with a key.
    last_writer: Option<PlanId>,
    seen: HashSet<StepId>,
    wrote_record: bool,
    audit: Audit,
}

impl<'a> Reading<'a> {
    fn new(
        question: &'a LogQuestion<'a>,
        step: Option<&'a StepId>,
        record: Option<&'a RecordId>,
        cursor: Option<u64>,
    ) -> Self {
        Self {
            question,
            step,
            record,
            knows_its_start: cursor.is_some(),
            last_writer: None,
            seen: HashSet::new(),
            wrote_record: false,
            audit: Audit { cursor, ..Audit::default() },
        }
    }

    fn take(&mut self, entry: Entry) {
        let audit = &mut self.audit;
        audit.cursor = audit.cursor.max(Some(entry.number));
        let names_record = self.record.is_some_and(|record| entry.records.contains(record));
        let key = entry.key.filter(|_| entry.is_our_credential);
        if let Some((plan, _)) = &key {
            self.last_writer = Some(plan.clone());
        }
        // A write without a key is put down to the call that it follows, so that one plan is not blamed for another's.
        let is_this_plans = entry.is_our_credential
            && self
                .last_writer
                .as_ref()
                .map_or(self.knows_its_start && names_record, |plan| plan == self.question.plan);
        match key.map(|(_, step)| step) {
            _ if !is_this_plans => {
                audit.others_wrote |= names_record;
                audit.was_overtaken |= names_record && self.wrote_record;
            }
            Some(step)
                if self.question.intents.get(&step).is_some_and(|intended| {
                    entry.operation.as_ref().is_none_or(|logged| logged == intended)
                }) && !self.seen.contains(&step) =>
            {
                if self.step == Some(&step) {
                    (audit.is_logged, self.wrote_record) = (true, names_record);
                    let is_named =
                        |written: &&RecordId| entry.records.is_empty() || entry.records.contains(written);
                    audit
                        .undeclared
                        .extend((!self.question.written.iter().all(is_named)).then(|| Some(step.clone())));
                }
                self.seen.insert(step);
            }
            step => audit.undeclared.push(step),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Entries are `actor key record`, with `-` for no key. The step under test is `pl_a.update`, on `deal`.
    fn read(entries: &[&str]) -> (Option<Option<String>>, bool, bool, bool) {
        let format = serde_json::from_value(
            serde_json::json!({"http": {"method": "GET", "path": "/"}, "actor": "us"}),
        )
        .unwrap();
        let (plan, step, record) =
            ("pl_a".parse().unwrap(), "update".parse().unwrap(), "deal".parse().unwrap());
        let question = LogQuestion {
            format: &format,
            after: Some(1),
            plan: &plan,
            intents: HashMap::from([(&step, "set")]),
            written: vec![&record],
        };
        let mut reading = Reading::new(&question, Some(&step), Some(&record), question.after);
        for (number, entry) in (2..).zip(entries) {
            let words: Vec<&str> = entry.split(' ').collect();
            let operation = Some(words.get(3).unwrap_or(&"set").to_string());
            reading.take(Entry {
                number,
                is_our_credential: words[0] == "us",
                key: parse_idempotency_key(words[1]),
                operation,
                records: vec![words[2].parse().unwrap()],
            });
        }
        let Audit { undeclared, is_logged, others_wrote, was_overtaken, .. } = reading.audit;
        (
            undeclared.into_iter().next().map(|step| step.map(|step| step.to_string())),
            is_logged,
            others_wrote,
            was_overtaken,
        )
    }

    #[test]
    fn writes_that_match_no_intent_are_found() {
        let ours = "us pl_a.update deal";
        let at = |step: &str| Some(Some(step.to_owned()));
        assert_eq!(read(&[ours]), (None, true, false, false));
        assert_eq!(read(&[ours, "us - other"]).0, Some(None));
        assert_eq!(read(&["us - deal", ours]).0, Some(None));
        assert_eq!(read(&[ours, "us pl_a.send mail"]).0, at("send"));
        assert_eq!(read(&[ours, ours]).0, at("update"));
        assert_eq!(read(&["us pl_a.update other"]), (at("update"), true, false, false));
        assert_eq!(read(&["us pl_a.update deal delete"]), (at("update"), false, false, false));
    }

    #[test]
    fn other_peoples_and_other_plans_writes_are_not_blamed_on_this_one() {
        let ours = "us pl_a.update deal";
        assert_eq!(read(&[ours, "colleague - deal"]), (None, true, true, true));
        assert_eq!(read(&["colleague pl_a.send deal", ours]), (None, true, true, false));
        assert_eq!(read(&[ours, "us pl_b.update other", "us - deal"]), (None, true, true, true));
        assert_eq!(read(&["us - other", ours, "colleague - other"]), (None, true, false, false));
    }
}
