//! Lists of plans and receipts, and what every page shows of the workspace.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PersonView;
use crate::{
    digest::Digest,
    ids::{AgentId, PlanId, WorkspaceId},
    receipt::Receipt,
    stop::StopReason,
    time::Timestamp,
    vocabulary::{Choice, PlanState, Role},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `after` for the next page.
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlanRow {
    pub id: PlanId,
    pub title: String,
    /// "1 email leaves the workspace and cannot be recalled. 1 record changes."
    pub consequence: String,
    /// Something leaves the workspace.
    pub leaves: bool,
    pub state: PlanState,
    pub digest: Option<Digest>,
    pub round: u32,
    pub review_url: String,
    pub agent: AgentId,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// When a conclusion that it rests on grows too old, if that comes before the open round expires.
    pub stale_at: Option<Timestamp>,
    /// How many approvals the open round still lacks, and how many it has.
    pub approvals_missing: u32,
    pub approvals_given: u32,
    /// The reader's approval would be the manager's, not an owner's.
    pub is_second_approval: bool,
    /// Part of it has run, and the rest needs approval again.
    pub is_under_way: bool,
    pub stop_reason: Option<StopReason>,
    /// Why it stopped, in a sentence.
    pub stop: Option<String>,
}

/// Narrows a list of plans. All that is given must hold.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanFilter {
    /// Words that must all occur in the title, the consequence, the agent's name or the id.
    pub search: Option<String>,
    pub agent: Option<AgentId>,
    /// Whether something leaves the workspace.
    pub leaves: Option<bool>,
}

/// One of the reader's decisions, and how its plan stands now.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PastDecision {
    pub decision: Choice,
    pub at: Timestamp,
    pub plan: PlanRow,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Inbox {
    pub now: Timestamp,
    /// Plans that wait for the reader's decision, most urgent first: by `stale_at`, or else `expires_at`. At most 200.
    pub waiting: Vec<PlanRow>,
    /// How many wait in all.
    pub waiting_count: u32,
    /// Plans with a step that the server could not confirm, until a manager settles it.
    pub unconfirmed: Vec<PlanRow>,
    /// Plans that were approved and did not finish, until somebody takes note.
    pub unfinished: Vec<PlanRow>,
    /// How many are unconfirmed or unfinished in all. Together those two lists hold at most 200.
    pub attention_count: u32,
    /// The latest other plans that the reader can see.
    pub recent: Vec<PlanRow>,
    /// The workspace's agents, to filter by.
    pub agents: Vec<AgentId>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ReceiptView {
    #[serde(flatten)]
    pub receipt: Receipt,
    /// "Owner approved", made from the receipt and the catalog alone.
    pub sentence: String,
}

/// The signed-in person and their workspace.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Frame {
    pub person: PersonView,
    pub role: Role,
    pub workspace: WorkspaceView,
    /// All that the person belongs to.
    pub workspaces: Vec<WorkspaceView>,
    /// How many plans wait for their decision. For a manager, also those that are unconfirmed or did not finish.
    pub waiting_count: u32,
    pub emergency_stop: Option<EmergencyStop>,
    /// They may press and lift the emergency stop.
    pub may_stop: bool,
    /// The number of the workspace's latest receipt, from which its event stream resumes.
    pub last_receipt: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct WorkspaceView {
    pub id: WorkspaceId,
    pub name: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct EmergencyStop {
    pub at: Timestamp,
    /// Nobody pressed a stop that came on because the database was restored.
    pub by: Option<String>,
    /// Left out for those who may not see prose.
    pub reason: Option<String>,
}
