//! One rule on its own: reading it, and putting it into a policy's text or taking it out.

use cedar_policy::PolicyId;
use contract::ids::RuleId;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Policy;
use crate::SetupError;

const MAX_BYTES: usize = 8 << 10;
/// A policy has to permit something. It comes last, so that faults keep their line numbers.
const FILLER: &str = r#"@id("_filler") permit (principal, action == Action::"read", resource);"#;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SingleRule {
    pub id: RuleId,
    pub why: String,
    pub text: String,
}

fn alone(text: &str) -> Result<Policy, SetupError> {
    Policy::parse(&format!("{text}\n{FILLER}"))
}

impl SingleRule {
    pub fn parse(text: &str) -> Result<Self, SetupError> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim().to_owned();
        if text.len() > MAX_BYTES || text.contains('\0') {
            return Err(SetupError(format!(
                "keep the rule to {} KiB, without null characters",
                MAX_BYTES >> 10
            )));
        }
        let mut rules = alone(&text)?.rulebook.rules;
        rules.remove("_filler");
        let only = rules.pop_first().filter(|_| rules.is_empty());
        let (id, rule) = only.ok_or_else(|| SetupError("give exactly one rule".into()))?;
        let why = rule.why.filter(|why| !why.trim().is_empty());
        let why = why.ok_or_else(|| SetupError("add @why(\"…\"), which reviewers read".into()))?;
        Ok(Self { id, why, text })
    }

    pub fn added_to(&self, policy: &str) -> String {
        format!("{policy}\n{}\n", self.text)
    }

    /// `None` if somebody has reworded it there.
    pub fn removed_from(&self, policy: &str) -> Option<String> {
        // A form may have dropped the line break at the end.
        let forms = [format!("\n{}\n", self.text), self.text.clone()];
        forms
            .iter()
            .find_map(|form| policy.rsplit_once(form))
            .map(|(before, after)| format!("{before}{after}"))
    }

    /// The rule in Cedar's JSON form, in which no escape or comment hides a value.
    pub fn structure(&self) -> Option<Value> {
        alone(&self.text).ok()?.rules.policy(&PolicyId::new(self.id.as_str()))?.to_json().ok()
    }
}
