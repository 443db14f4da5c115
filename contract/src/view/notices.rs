//! The webhook's form of a batch of notifications.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    ids::{PersonId, PlanId, WorkspaceId},
    time::Timestamp,
    vocabulary::Notice,
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Attention {
    r#type: &'static str,
    timestamp: Timestamp,
    data: Batch,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
struct Batch {
    workspace: WorkspaceId,
    notices: Vec<NoticeView>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NoticeView {
    pub reason: Notice,
    pub plan: PlanId,
    pub review_url: String,
    /// Whom it is for.
    pub people: Vec<PersonId>,
}

impl Attention {
    pub fn of(workspace: &WorkspaceId, timestamp: Timestamp, notices: Vec<NoticeView>) -> Self {
        Self {
            r#type: "plans.need_attention",
            timestamp,
            data: Batch { workspace: workspace.clone(), notices },
        }
    }
}
