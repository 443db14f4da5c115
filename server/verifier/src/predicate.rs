//! Whether a read shows what a claim expects of it, with the comparison that checks effects.

use std::collections::BTreeSet;

use contract::{
    finding::{Expectation, Gap, Truth},
    json::{self, Object},
    time::{Span, Timestamp},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::differing;

/// Marks a read as an action log, and says how to tell that it may lack entries.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogShape {
    /// The output field that lists the entries.
    pub entries: String,
    /// The fields of an entry that hold its time and its serial number.
    pub at: Option<String>,
    pub number: Option<String>,
    /// The input that narrows the log to one record.
    pub record: Option<String>,
    /// The input that caps the number of entries.
    pub limit: Option<String>,
    /// The most entries that the system ever gives.
    pub cap: Option<u64>,
    /// The output field that is set when there are more entries.
    pub more: Option<String>,
    /// Inputs that pass over entries, such as a page's cursor.
    #[serde(default)]
    pub skips: Vec<String>,
    /// How long an action may take to appear.
    pub lag: Option<Span>,
    /// The output field that is set while the log is running behind.
    pub behind: Option<String>,
    /// How long the system keeps an entry.
    pub keeps: Option<Span>,
}

/// One read of an action log.
pub struct LogRead<'a> {
    pub shape: &'a LogShape,
    pub input: &'a Object,
    pub output: &'a Object,
    pub read_at: Timestamp,
    /// The reader's grant may have hidden entries, or the sign that some are missing.
    pub is_narrowed: bool,
}

fn is_set(value: Option<&Value>) -> bool {
    match value {
        None | Some(Value::Null | Value::Bool(false)) => false,
        Some(Value::Number(number)) => number.as_f64() != Some(0.0),
        Some(Value::String(text)) => !text.is_empty(),
        Some(Value::Bool(true) | Value::Array(_) | Value::Object(_)) => true,
    }
}

impl LogRead<'_> {
    /// `None` if the reply is not as the catalog says.
    fn entries(&self) -> Option<Vec<&Object>> {
        self.output.get(&self.shape.entries)?.as_array()?.iter().map(Value::as_object).collect()
    }

    /// Why entries may be missing from the time that `expectation` is about, or with none, from all time.
    pub fn gap(&self, expectation: Option<&Expectation>) -> Option<Gap> {
        let LogShape { limit, cap, more, skips, lag, behind, keeps, .. } = self.shape;
        let Some(entries) = self.entries() else { return Some(Gap::Partial) };
        let says = |field: &Option<String>| is_set(field.as_ref().and_then(|field| self.output.get(field)));
        let asked = limit.as_ref().and_then(|limit| self.input.get(limit)?.as_u64());
        let is_full = match asked.into_iter().chain(*cap).min() {
            Some(most) => entries.len() as u64 >= most,
            // Nothing says how many the system gives unasked.
            None => more.is_none(),
        };
        let (since, until) = expectation.map_or((None, None), |expected| (expected.since, expected.until));
        let is_too_new = lag.is_some_and(|lag| until.is_none_or(|until| until > self.read_at - lag));
        let is_too_old = keeps.is_some_and(|keeps| since.is_none_or(|since| since < self.read_at - keeps));
        [
            (is_full || says(more), Gap::Capped),
            (is_too_new || says(behind), Gap::Lagging),
            (is_too_old, Gap::Expired),
            (self.is_narrowed || skips.iter().any(|input| is_set(self.input.get(input))), Gap::Partial),
        ]
        .into_iter()
        .find_map(|(applies, gap)| applies.then_some(gap))
    }

    /// With a gap, the count is only a lower bound: it can show that something happened, and never that it did not.
    pub fn truth(&self, expectation: &Expectation) -> Truth {
        let Some(count) = self.count(expectation) else { return Truth::Unknown };
        let has_enough = expectation.at_least.is_none_or(|least| count >= least as usize);
        match (self.gap(Some(expectation)), expectation.at_most) {
            (_, Some(most)) if count > most as usize => Truth::Fails,
            (None, _) | (Some(_), None) if has_enough => Truth::Holds,
            (None, _) => Truth::Fails,
            (Some(_), _) => Truth::Unknown,
        }
    }

    fn count(&self, Expectation { r#where, distinct, since, until, .. }: &Expectation) -> Option<usize> {
        let mut counted = Vec::new();
        for entry in self.entries()?.into_iter().filter(|entry| differing(r#where, entry).is_empty()) {
            if since.is_some() || until.is_some() {
                let at: Timestamp = entry.get(self.shape.at.as_ref()?)?.as_str()?.parse().ok()?;
                if since.is_some_and(|since| at < since) || until.is_some_and(|until| at >= until) {
                    continue;
                }
            }
            counted.push(entry);
        }
        let Some(field) = distinct else { return Some(counted.len()) };
        let values = counted.iter().filter_map(|entry| entry.get(field)).filter(|value| !value.is_null());
        Some(values.map(json::canonical_value).collect::<BTreeSet<_>>().len())
    }
}

pub fn truth_of_configuration(expectation: &Expectation, output: &Object) -> Truth {
    match expectation.fields.keys().all(|field| output.contains_key(field)) {
        false => Truth::Unknown,
        true if differing(&expectation.fields, output).is_empty() => Truth::Holds,
        true => Truth::Fails,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::{Truth::*, *};

    /// Two leads were routed on the 10th, and the log is read on the 20th.
    fn judge(shape: Value, input: Value, flags: Value, expectation: Value) -> (Truth, Option<Gap>) {
        let merged = |base: Value, more: Value| -> Object {
            [base, more].into_iter().flat_map(|part| from_value::<Object>(part).unwrap()).collect()
        };
        let shape = merged(json!({"entries": "items", "at": "at", "limit": "limit"}), shape);
        let entry = |pool| json!({"at": "2027-01-10T09:00:00Z", "operation": "route", "pool": pool});
        let read = LogRead {
            shape: &from_value(shape.into()).unwrap(),
            input: &merged(json!({"limit": 50}), input),
            output: &merged(json!({"items": [entry("north"), entry("north")]}), flags),
            read_at: "2027-01-20T09:00:00Z".parse().unwrap(),
            is_narrowed: false,
        };
        let expectation = from_value(expectation).unwrap();
        (read.truth(&expectation), read.gap(Some(&expectation)))
    }

    #[test]
    fn a_log_with_a_gap_shows_what_happened_and_never_what_did_not() {
        let none = || json!({});
        for (shape, input, flags, gap) in [
            (none(), none(), none(), None),
            (none(), json!({"limit": 2}), none(), Some(Gap::Capped)),
            (none(), json!({"limit": null}), none(), Some(Gap::Capped)),
            (json!({"cap": 2}), none(), none(), Some(Gap::Capped)),
            (json!({"more": "next"}), none(), json!({"next": "page-2"}), Some(Gap::Capped)),
            (json!({"more": "next"}), json!({"limit": null}), json!({"next": null}), None),
            (json!({"lag": "5m"}), none(), none(), Some(Gap::Lagging)),
            (json!({"behind": "queued"}), none(), json!({"queued": 3}), Some(Gap::Lagging)),
            (json!({"keeps": "30d"}), none(), none(), Some(Gap::Expired)),
            (json!({"skips": ["after"]}), json!({"after": 7}), none(), Some(Gap::Partial)),
        ] {
            let judge = |expectation| judge(shape.clone(), input.clone(), flags.clone(), expectation);
            let if_whole = |truth| if gap.is_none() { truth } else { Unknown };
            assert_eq!(judge(json!({"where": {"operation": "enrol"}, "at_most": 0})), (if_whole(Holds), gap));
            assert_eq!(judge(json!({"distinct": "pool", "at_least": 2})).0, if_whole(Fails));
            assert_eq!(judge(json!({"at_least": 2, "at_most": 2})).0, if_whole(Holds));
            assert_eq!(judge(json!({"at_least": 2})).0, Holds);
            assert_eq!(judge(json!({"at_most": 1})).0, Fails);
        }
    }

    #[test]
    fn a_slow_and_forgetful_log_speaks_for_the_time_that_it_covers() {
        let between = |since: &str, until: &str| {
            let [since, until] = [since, until].map(|day| format!("2027-01-{day}T09:00:00Z"));
            let expectation = json!({"at_most": 0, "since": since, "until": until});
            judge(json!({"lag": "1h", "keeps": "14d"}), json!({}), json!({}), expectation)
        };
        assert_eq!(between("11", "19"), (Holds, None));
        assert_eq!(between("10", "19"), (Fails, None));
        assert_eq!(between("11", "20"), (Unknown, Some(Gap::Lagging)));
        assert_eq!(between("01", "10"), (Unknown, Some(Gap::Expired)));
    }

    #[test]
    fn a_reply_without_entries_is_not_an_empty_log() {
        let found = judge(json!({}), json!({}), json!({"items": null}), json!({"at_most": 0}));
        assert_eq!(found, (Unknown, Some(Gap::Partial)));
    }
}
