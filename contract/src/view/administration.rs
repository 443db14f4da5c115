//! What admins change, and what they are shown before and after.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    authority::Grant,
    digest::Digest,
    ids::{AgentId, PlanId},
    time::Timestamp,
    vocabulary::{PlanState, Role},
};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum AdminChange {
    Invite {
        email: String,
        name: Option<String>,
        role: Role,
    },
    SetRole {
        email: String,
        role: Role,
    },
    Deactivate {
        email: String,
    },
    ResetPassword {
        email: String,
    },
    AddAgent {
        agent: AgentId,
        acts_for: String,
        grant: Grant,
    },
    RotateToken {
        agent: AgentId,
    },
    /// With `was`, it is refused unless that is still the grant's version.
    SetGrant {
        agent: AgentId,
        grant: Grant,
        was: Option<u32>,
    },
    RevokeGrant {
        agent: AgentId,
    },
    /// With `was`, it is refused unless that is still the delegation's version.
    Delegate {
        agent: AgentId,
        email: String,
        expires_at: Option<Timestamp>,
        was: Option<u32>,
    },
    RevokeDelegation {
        agent: AgentId,
    },
    /// With `was`, it is refused unless that is still the `text_digest` of the rules.
    SetPolicy {
        text: String,
        was: Option<Digest>,
    },
    /// Goes back to the policy in the workspace's files.
    ResetPolicy {},
    SetTemplate {
        system: String,
        id: String,
        template: TemplateText,
    },
    RemoveTemplate {
        system: String,
        id: String,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TemplateText {
    pub name: String,
    pub subject: String,
    pub body: String,
    /// Its `slots` and `effects`, in a catalog's TOML.
    #[serde(default)]
    pub definition: String,
}

/// The live plans that a change would keep from running.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Impact {
    pub count: u32,
    /// The oldest 100.
    pub plans: Vec<AffectedPlan>,
}

/// Admins do not see plans, so this says nothing of what one would do.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AffectedPlan {
    pub id: PlanId,
    pub agent: AgentId,
    pub owners: Vec<String>,
    pub state: PlanState,
    pub created_at: Timestamp,
}

/// What a change made that is shown only this once.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Issued {
    /// Where the person chooses their password.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Rules {
    pub policy: String,
    pub version: Digest,
    /// Unlike the version, it changes with comments and layout too.
    pub text_digest: Digest,
    /// An admin's text stands in for the policy in the workspace's files.
    pub is_edited: bool,
    pub rules: Vec<RuleSummary>,
    /// For each system that sends templates.
    pub templates: Vec<SystemTemplates>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RuleSummary {
    pub id: String,
    pub why: Option<String>,
    pub expires: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SystemTemplates {
    pub system: String,
    pub system_name: String,
    pub templates: std::collections::BTreeMap<String, TemplateText>,
}

/// What trying a system showed.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SystemCheck {
    pub system: String,
    pub is_good: bool,
    pub findings: Vec<String>,
}
