//! What only an agent and its developer are told.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    digest::Digest,
    ids::{AgentId, OperationName, PlanId, WorkspaceId},
    json::Object,
    stop::StopReason,
    time::Timestamp,
    trace::TraceId,
    vocabulary::{PlanState, Recovery, Verification},
};

/// An operation that the agent's grant allows.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Offer {
    pub name: OperationName,
    /// The connected system's name.
    pub system: String,
    pub description: String,
    /// It needs a plan. Otherwise it is a read.
    pub is_effect: bool,
    /// Something may leave the workspace.
    pub leaves: bool,
    pub recovery: Recovery,
    pub side_effects: Vec<String>,
    /// A JSON Schema, without the fields that the agent may not set.
    pub input: Object,
    /// The fields that it answers with. Empty where the catalog does not list them.
    pub output: Vec<String>,
    /// What it answers with may be private.
    pub is_private: bool,
}

/// A webhook's body. Like a receipt, it holds no prose.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlanEnded {
    /// `plan.` and the state, such as `plan.completed`.
    pub r#type: String,
    pub timestamp: Timestamp,
    pub data: Ending,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Ending {
    pub workspace: WorkspaceId,
    pub plan: PlanId,
    pub agent: AgentId,
    pub state: PlanState,
    pub digest: Digest,
    pub stop_reason: Option<StopReason>,
    pub verification: Option<Verification>,
    pub superseded_by: Option<PlanId>,
    pub review_url: String,
    /// The number of the receipt that ended the plan. Webhooks may arrive out of this order.
    pub receipt: u64,
    pub trace_id: Option<TraceId>,
}
