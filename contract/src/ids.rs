//! Identifiers, each its own type and valid by construction.

use std::{borrow::Borrow, fmt, str::FromStr, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Text that is not a valid identifier. It says what would be, and never repeats the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InvalidId(pub &'static str);

impl fmt::Display for InvalidId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected {}", self.0)
    }
}

impl std::error::Error for InvalidId {}

/// Lets serde read and write a type through its `FromStr` and `Display`.
macro_rules! as_text {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = InvalidId;
            fn try_from(text: String) -> Result<Self, InvalidId> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    )*};
}

pub(crate) use as_text;

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident, $valid:expr, $expected:expr) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        $(#[$doc])*
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = InvalidId;
            fn from_str(text: &str) -> Result<Self, InvalidId> {
                if $valid(text) { Ok(Self(text.into())) } else { Err(InvalidId($expected)) }
            }
        }

        impl TryFrom<String> for $name {
            type Error = InvalidId;
            fn try_from(text: String) -> Result<Self, InvalidId> {
                text.parse()
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

const SLUG: &str = "1 to 64 letters, digits, `-` or `_`";
const SLUG_PATTERN: &str = "^[A-Za-z0-9_-]{1,64}$";

fn is_slug(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
}

fn is_operation(text: &str) -> bool {
    let is_tool = |tool: &str| {
        (1..=128).contains(&tool.len())
            && tool.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
    };
    text.split_once('.').is_some_and(|(system, tool)| is_slug(system) && is_tool(tool))
}

fn is_printable(text: &str) -> bool {
    (1..=200).contains(&text.len()) && !text.chars().any(char::is_control)
}

identifier!(
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    WorkspaceId,
    is_slug,
    SLUG
);
identifier!(
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    PlanId,
    is_slug,
    SLUG
);
identifier!(
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    PersonId,
    is_slug,
    SLUG
);
identifier!(
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    FindingId,
    is_slug,
    SLUG
);
identifier!(
    /// A candidate rule's own id, which is not the `@id` in its text.
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    CandidateId, is_slug, SLUG
);
identifier!(
    /// An agent's name, unique in its workspace.
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    AgentId, is_slug, SLUG
);
identifier!(
    /// A person's id, an agent's name, or `server`.
    ActorId, is_slug, SLUG
);
identifier!(
    /// A node's id. Those that the server adds start with `_`.
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    StepId, is_slug, SLUG
);
identifier!(
    /// The `@id` of a policy rule.
    #[schemars(extend("pattern" = SLUG_PATTERN))]
    RuleId, is_slug, SLUG
);
identifier!(
    /// `system.operation`, such as `crm.send_email`.
    OperationName, is_operation, "`system.operation`, such as `crm.get_account`"
);
identifier!(
    /// One installation of a connected system, such as a CRM's portal id.
    TargetId, is_printable, "1 to 200 printable characters"
);
identifier!(
    /// A record's id in a connected system.
    RecordId, is_printable, "1 to 200 printable characters"
);

impl PlanId {
    /// It starts with the time, so that new plans' rows lie together in every index.
    pub fn new(now: crate::time::Timestamp, random: [u8; 8]) -> Self {
        Self(format!("pl_{:08x}{}", now.millis() / 1000, hex::encode(random)).into())
    }
}

impl FindingId {
    pub fn from_random(bytes: [u8; 10]) -> Self {
        Self(format!("fi_{}", hex::encode(bytes)).into())
    }
}

impl CandidateId {
    pub fn from_random(bytes: [u8; 10]) -> Self {
        Self(format!("ru_{}", hex::encode(bytes)).into())
    }
}

impl PersonId {
    pub fn from_random(bytes: [u8; 10]) -> Self {
        Self(format!("pe_{}", hex::encode(bytes)).into())
    }
}

impl StepId {
    pub fn decision(stage: u32) -> Self {
        Self(format!("_approval-{stage}").into())
    }

    pub fn verification() -> Self {
        Self("_verify".into())
    }

    /// Stands for the private reads that the agent was served outside this plan.
    pub fn earlier_reads() -> Self {
        Self("_earlier".into())
    }

    /// Stands for the agent's purpose and story, which belong to no step.
    pub fn asides() -> Self {
        Self("_asides".into())
    }

    /// Stands for a fold in a diagram, by the position of its first step. No manifest holds it.
    pub fn fold(position: usize) -> Self {
        Self(format!("_fold-{position}").into())
    }

    pub fn is_reserved(&self) -> bool {
        self.0.starts_with('_')
    }
}

impl RuleId {
    /// Named when no rule lets an effect run at all.
    pub fn not_permitted() -> Self {
        Self("not-permitted".into())
    }

    /// Named when a rule could not be evaluated.
    pub fn policy_error() -> Self {
        Self("policy-error".into())
    }

    /// Named when no standing rule lets an effect run unattended.
    pub fn owner_approves() -> Self {
        Self("owner-approves".into())
    }
}

impl OperationName {
    /// The operation of a node that Countersign performs itself.
    pub fn built_in(node: crate::vocabulary::NodeKind) -> Self {
        Self(format!("countersign.{}", node.as_str()).into())
    }

    pub fn system(&self) -> &str {
        self.0.split_once('.').map_or("", |(system, _)| system)
    }

    pub fn tool(&self) -> &str {
        self.0.split_once('.').map_or("", |(_, tool)| tool)
    }
}

impl RecordId {
    /// Systems write an id as a string or as a number.
    pub fn from_json(value: &serde_json::Value) -> Option<Self> {
        match value {
            serde_json::Value::String(text) => text.parse().ok(),
            serde_json::Value::Number(number) => number.to_string().parse().ok(),
            _ => None,
        }
    }
}

impl TargetId {
    /// The target of a node that Countersign performs itself.
    pub fn built_in() -> Self {
        Self("countersign".into())
    }
}
