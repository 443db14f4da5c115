//! How many plans one agent may leave waiting.

use std::collections::HashMap;

use contract::{
    ids::{AgentId, WorkspaceId},
    problem::Code,
    time::Span,
};

use crate::{
    Engine, Result, lock,
    store::{Ledger, backlog},
};

const TRY_AGAIN_AFTER: Span = Span::minutes(1);

/// For each agent, the receipt number before which it cannot have reached the limit. No plan begins to wait
/// without a receipt, on any server, so there is no need to count again until then.
pub(super) type Headroom = HashMap<(WorkspaceId, AgentId), u64>;

impl Engine {
    /// For a new plan that is not stored yet, whose first receipt has `number`.
    pub(crate) async fn make_room(&self, ledger: &mut Ledger, agent: &AgentId, number: u64) -> Result<()> {
        let key = (ledger.workspace.clone(), agent.clone());
        if lock(&self.limiter.headroom).get(&key).is_some_and(|until| number < *until) {
            return Ok(());
        }
        let most = u64::from(self.limits().waiting_plans.get());
        let waiting = backlog::of_agent(ledger.db(), &key.0, agent).await?;
        if waiting >= most {
            let problem = Code::Throttled.because(
                format!(
                    "This agent has {waiting} drafts and plans that await approval, and may have {most}."
                ),
                "Wait for decisions, or stop the plans that are no longer needed.",
            );
            return Err(problem.retry_after(TRY_AGAIN_AFTER).into());
        }
        lock(&self.limiter.headroom).insert(key, number + (most - waiting));
        Ok(())
    }
}
