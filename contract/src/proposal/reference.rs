//! Values that a proposal does not spell out: `$from` and `$within`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    ids::StepId,
    json,
    problem::{Code, Problem},
};

/// Part of another step's output.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    pub step: StepId,
    /// A JSON Pointer; empty for the whole output.
    pub pointer: String,
}

/// The values that an agent may choose from when it attempts a step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Bounds {
    Range {
        minimum: f64,
        maximum: f64,
    },
    OneOf {
        #[serde(rename = "enum")]
        values: Vec<Value>,
    },
}

const MAX_CHOICES: usize = 50;

pub enum Placeholder {
    From(Reference),
    Within(Bounds),
}

impl Bounds {
    pub fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Range { minimum, maximum } => {
                value.as_f64().is_some_and(|n| (*minimum..=*maximum).contains(&n))
            }
            Self::OneOf { values } => values.iter().any(|choice| json::same(choice, value)),
        }
    }

    /// The values that stand for all of it: a range's two ends, or every choice.
    pub fn extremes(&self) -> Vec<Value> {
        let number = |n: f64| if n.fract() == 0.0 { Value::from(n as i64) } else { Value::from(n) };
        match self {
            Self::Range { minimum, maximum } => vec![number(*minimum), number(*maximum)],
            Self::OneOf { values } => values.clone(),
        }
    }

    fn is_usable(&self) -> bool {
        match self {
            Self::Range { minimum, maximum } => minimum <= maximum,
            Self::OneOf { values } => (1..=MAX_CHOICES).contains(&values.len()),
        }
    }
}

impl Placeholder {
    /// The placeholder that `value` is, if it is one. `place` is its pointer, for errors.
    pub fn read(value: &Value, place: &str) -> Result<Option<Self>, Problem> {
        let Some(fields) = value.as_object() else { return Ok(None) };
        let invalid =
            |fix: &str| Code::InvalidReference.because("This placeholder is not valid.", fix).at(place);
        let placeholder = if let Some(target) = fields.get("$from") {
            let reference = target.as_str().filter(|text| !text.ends_with('/')).and_then(|text| {
                let (step, pointer) = text.split_at(text.find('/').unwrap_or(text.len()));
                Some(Reference { step: step.parse().ok()?, pointer: pointer.to_owned() })
            });
            Self::From(
                reference.ok_or_else(|| invalid(r#"Write {"$from": "step"} or {"$from": "step/field"}."#))?,
            )
        } else if let Some(bounds) = fields.get("$within") {
            let fix = r#"Write {"$within": {"minimum": 0, "maximum": 10}} or {"$within": {"enum": […]}}, with 1 to 50 choices."#;
            Self::Within(
                Bounds::deserialize(bounds).ok().filter(Bounds::is_usable).ok_or_else(|| invalid(fix))?,
            )
        } else {
            return Ok(None);
        };
        if fields.len() > 1 {
            return Err(invalid("Put no other key beside `$from` or `$within`."));
        }
        Ok(Some(placeholder))
    }

    pub(super) fn collect_steps(
        value: &Value,
        place: &str,
        steps: &mut BTreeSet<StepId>,
    ) -> Result<(), Problem> {
        match (Self::read(value, place)?, value) {
            (Some(Self::From(reference)), _) => drop(steps.insert(reference.step)),
            (None, Value::Array(items)) => {
                for (index, item) in
                    items.iter().enumerate().filter(|(_, item)| item.is_object() || item.is_array())
                {
                    Self::collect_steps(item, &format!("{place}/{index}"), steps)?;
                }
            }
            (None, Value::Object(fields)) => {
                for (key, field) in fields {
                    Self::collect_steps(field, &json::pointer_to(place, key), steps)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
