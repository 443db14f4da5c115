//! The demo's plans. Each goes through the engine as any agent's would.

use std::{sync::atomic::Ordering, time::Duration};

use contract::{
    ids::PlanId,
    time::Span,
    view::PlanStatus,
    vocabulary::{Choice, PlanState},
};
use engine::{Caller, DecisionRequest, Error, PlanQuery, RequestContext, Result};
use serde::Deserialize;
use serde_json::Value;

use super::Demo;

const BROKEN: Error = Error::Internal("the demo's script does not fit its cast");

#[derive(Deserialize)]
struct Script {
    opening: Vec<Scene>,
    /// For "one more": `{account}` and `{discount}` are filled in.
    another: Scene,
    accounts: Vec<String>,
}

#[derive(Deserialize)]
struct Scene {
    agent: String,
    proposal: Value,
    #[serde(default)]
    then: Vec<Cue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cue {
    Approve(String),
    Reject { by: String, reason: String },
    MakeStale,
}

impl Demo {
    fn script(&self) -> Result<Script> {
        let day = |days| (self.engine.now() + Span::days(days)).format("%Y-%m-%d");
        let text = include_str!("../../../fixtures/demo/plans.json");
        Ok(serde_json::from_str(&text.replace("{in a week}", &day(7)).replace("{in a month}", &day(30)))?)
    }

    async fn agent(&self, id: &str) -> Result<Caller> {
        self.engine.agent(&self.secrets.token(id), &self.access.workspace).await
    }

    async fn propose(&self, scene: &Scene, proposal: &str) -> Result<(Caller, engine::Proposed)> {
        let agent = self.agent(&scene.agent).await?;
        let proposed = self.engine.propose(&agent, proposal.as_bytes(), RequestContext::default()).await?;
        Ok((agent, proposed))
    }

    pub async fn propose_another(&self) -> Result<PlanId> {
        let Script { another, accounts, .. } = self.script()?;
        // After a restart the first few may still be waiting from before.
        for _ in 0..100 {
            let turn = self.proposed.fetch_add(1, Ordering::Relaxed);
            let account = accounts.get(turn % accounts.len().max(1)).ok_or(BROKEN)?;
            let discount = (4 + turn % 25).to_string();
            let proposal = another
                .proposal
                .to_string()
                .replace("\"{discount}\"", &discount)
                .replace("{discount}", &discount)
                .replace("{account}", account);
            let (_, proposed) = self.propose(&another, &proposal).await?;
            if proposed.is_new {
                return Ok(proposed.plan.id);
            }
        }
        Err(contract::problem::Code::LimitExceeded
            .because("The demo's agent has run out of ideas.", "Decide on some waiting plans first.")
            .into())
    }

    /// Does nothing in a demo that has plans already.
    pub(super) async fn play_opening(&self) -> Result<()> {
        let script = self.script()?;
        let first = self.agent(&script.opening.first().ok_or(BROKEN)?.agent).await?;
        if !self
            .engine
            .plans(&first, &PlanQuery { limit: Some(1), ..PlanQuery::default() })
            .await?
            .items
            .is_empty()
        {
            return Ok(());
        }
        let mut people = std::collections::HashMap::new();
        for part in ["owner", "manager"] {
            let sign_in = self.access.people.get(part).ok_or(BROKEN)?;
            let person = self.engine.check_password(&sign_in.email, &sign_in.password, "demo").await?;
            people.insert(part, self.engine.person(&person, &self.access.workspace).await?);
        }
        for scene in &script.opening {
            let (agent, engine::Proposed { mut plan, .. }) =
                self.propose(scene, &scene.proposal.to_string()).await?;
            for cue in &scene.then {
                let (by, decision, reason) = match cue {
                    Cue::Approve(by) => (by, Choice::Approve, None),
                    Cue::Reject { by, reason } => (by, Choice::Reject, Some(reason.clone())),
                    Cue::MakeStale => {
                        self.make_stale(&agent, &plan.id).await?;
                        continue;
                    }
                };
                // Under a policy of the visitor's own, a plan may not be waiting.
                let Some(digest) = plan.digest.filter(|_| plan.state == PlanState::AwaitingApproval) else {
                    break;
                };
                let request =
                    DecisionRequest { digest, round: plan.round, decision, reason, looked_at: None };
                plan = self.engine.decide(people.get(by.as_str()).ok_or(BROKEN)?, &plan.id, request).await?;
            }
            self.settle(&agent, plan).await?;
        }
        Ok(())
    }

    async fn settle(&self, agent: &Caller, mut plan: PlanStatus) -> Result<()> {
        while plan.state == PlanState::Running {
            plan = self.engine.wait_for(agent, &plan.id, Duration::from_millis(20)).await?;
        }
        Ok(())
    }
}
