//! A workspace's people, agents and systems.

use schemars::JsonSchema;
use serde::Serialize;

use super::{EmergencyStop, PersonView};
use crate::{authority::Grant, ids::AgentId, time::Timestamp, vocabulary::Role};

/// Who and what is in a workspace, for its admins and managers.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Directory {
    pub people: Vec<MemberView>,
    pub agents: Vec<AgentView>,
    pub systems: Vec<SystemView>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MemberView {
    #[serde(flatten)]
    pub person: PersonView,
    pub role: Role,
    /// While they have yet to choose a password: when their link runs out.
    pub invited_until: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AgentView {
    pub id: AgentId,
    pub acts_for: PersonView,
    pub delegation_version: u32,
    pub delegation_expires_at: Option<Timestamp>,
    pub is_delegation_revoked: bool,
    pub grant_version: u32,
    pub is_grant_revoked: bool,
    pub grant: Grant,
    /// Its delegation and grant are neither revoked nor expired.
    pub in_force: bool,
    pub emergency_stop: Option<EmergencyStop>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SystemView {
    pub id: String,
    pub name: String,
    pub operations: Vec<String>,
    /// Those that nobody has classified yet.
    pub unclassified: Vec<String>,
    /// When it was last called since the server started, and whether it worked.
    pub last_call: Option<LastCall>,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct LastCall {
    pub at: Timestamp,
    pub worked: bool,
}
