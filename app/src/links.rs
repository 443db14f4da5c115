//! The console's addresses. Ids are slugs, so none needs escaping.

use contract::{
    ids::{AgentId, CandidateId, FindingId, PlanId, StepId, WorkspaceId},
    view::PlanStatus,
};

pub const SIGN_IN: &str = "/sign-in";
pub const SINGLE_SIGN_ON: &str = "/sign-in/sso";
pub const SIGN_OUT: &str = "/sign-out";

/// A page for signing in, which then leads on to `next`.
pub fn leading_to(page: &str, next: &str) -> String {
    format!("{page}?next={}", url::form_urlencoded::byte_serialize(next.as_bytes()).collect::<String>())
}

#[derive(Clone, Copy)]
pub struct Links<'a>(pub &'a WorkspaceId);

impl<'a> Links<'a> {
    pub fn home(self) -> String {
        format!("/w/{}", self.0)
    }

    pub fn page(self, name: &str) -> String {
        format!("/w/{}/{name}", self.0)
    }

    /// The page that presses, or else lifts, the emergency stop of the workspace or of one agent.
    pub fn emergency(self, is_lifting: bool, agent: Option<&AgentId>) -> String {
        let page = self.page(if is_lifting { "lift" } else { "stop" });
        agent.map_or_else(|| page.clone(), |agent| format!("{page}?agent={agent}"))
    }

    pub fn events(self, after: u64) -> String {
        self.api(&format!("events?after={after}"))
    }

    pub fn receipt(self, number: u64) -> String {
        self.page(&format!("receipts/{number}"))
    }

    pub fn finding(self, id: &FindingId) -> String {
        self.page(&format!("findings/{id}"))
    }

    pub fn candidate(self, id: &CandidateId) -> String {
        self.page(&format!("candidates/{id}"))
    }

    pub fn api(self, call: &str) -> String {
        format!("/api/v1/workspaces/{}/{call}", self.0)
    }

    pub fn plan(self, plan: &'a PlanId) -> PlanLinks<'a> {
        PlanLinks { workspace: self.0, plan }
    }
}

#[derive(Clone, Copy)]
pub struct PlanLinks<'a> {
    workspace: &'a WorkspaceId,
    plan: &'a PlanId,
}

impl<'a> PlanLinks<'a> {
    pub fn to(plan: &'a PlanStatus) -> Self {
        Self { workspace: &plan.workspace, plan: &plan.id }
    }

    pub fn review(self) -> String {
        format!("/w/{}/plans/{}", self.workspace, self.plan)
    }

    pub fn step(self, step: &StepId) -> String {
        format!("{}?step={step}#steps", self.review())
    }

    pub fn action(self, name: &str) -> String {
        format!("{}/{name}", self.review())
    }

    pub fn reveal(self, step: Option<&StepId>) -> String {
        step.map_or_else(|| self.action("reveal"), |step| self.action(&format!("reveal?step={step}")))
    }

    pub fn drop_step(self, step: &StepId) -> String {
        self.action(&format!("drop/{step}"))
    }

    pub fn receipts(self) -> String {
        format!("/w/{}/receipts?plan={}", self.workspace, self.plan)
    }

    pub fn api(self, name: &str) -> String {
        format!("/api/v1/workspaces/{}/plans/{}/{name}", self.workspace, self.plan)
    }
}
