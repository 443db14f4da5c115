//! The demo's plans. Each goes through the engine as any agent's would.

use std::{collections::HashMap, sync::atomic::Ordering, time::Duration};

use contract::{
    ids::PlanId,
    time::Span,
    view::PlanStatus,
    vocabulary::{Choice, PlanState, StepStatus},
};
use engine::{Caller, DecisionRequest, Error, PlanQuery, RequestContext, Result};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Demo;

/// By their part in the cast.
pub(super) type People = HashMap<&'static str, Caller>;

pub(super) const BROKEN: Error = Error::Internal("the demo's script does not fit its cast");

#[derive(Deserialize)]
struct Script {
    opening: Vec<Scene>,
    /// For "one more": `{account}` and `{discount}` are filled in.
    another: Scene,
    accounts: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Scene {
    pub agent: String,
    pub proposal: Value,
    #[serde(default)]
    pub then: Vec<Cue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cue {
    Approve(String),
    Reject {
        by: String,
        reason: String,
    },
    MakeStale,
    /// The CRM fails this read until the scene is over.
    CannotRead(String),
    /// The manager takes note that the plan did not finish.
    TakeNote,
}

impl Demo {
    pub(super) fn dated(&self, text: &str) -> String {
        let day = |days| (self.engine.now() + Span::days(days)).format("%Y-%m-%d");
        text.replace("{in a week}", &day(7)).replace("{in a month}", &day(30))
    }

    fn script(&self) -> Result<Script> {
        Ok(serde_json::from_str(&self.dated(include_str!("../../../fixtures/demo/plans.json")))?)
    }

    pub(super) async fn agent(&self, id: &str) -> Result<Caller> {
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
    pub(super) async fn play_opening(&self, with_history: bool) -> Result<()> {
        let first = self.agent(&self.script()?.opening.first().ok_or(BROKEN)?.agent).await?;
        if !self
            .engine
            .plans(&first, &PlanQuery { limit: Some(1), ..PlanQuery::default() })
            .await?
            .items
            .is_empty()
        {
            return Ok(());
        }
        let mut people = People::new();
        for part in ["owner", "second_owner", "manager"] {
            let sign_in = self.access.people.get(part).ok_or(BROKEN)?;
            let person = self.engine.check_password(&sign_in.email, &sign_in.password, "demo").await?.person;
            people.insert(part, self.engine.person(&person, &self.access.workspace).await?);
        }
        if with_history {
            self.play_history(&people).await?;
        }
        self.play_findings(&people).await?;
        for scene in &self.script()?.opening {
            self.play(scene, &people).await?;
        }
        Ok(())
    }

    pub(super) async fn play(&self, scene: &Scene, people: &People) -> Result<()> {
        let person = |part: &str| people.get(part).ok_or(BROKEN);
        let (agent, engine::Proposed { mut plan, .. }) =
            self.propose(scene, &scene.proposal.to_string()).await?;
        let mut is_crm_failing = false;
        // The plan comes to rest before each cue, and after the last.
        for cue in scene.then.iter().map(Some).chain([None]) {
            while plan.state == PlanState::Running {
                if is_crm_failing && plan.steps.iter().any(|step| step.status == StepStatus::Checking) {
                    self.lag.pass(Span::minutes(5));
                }
                plan = self
                    .engine
                    .wait_for(&agent, &plan.id, Duration::from_millis(20), self.agent(&scene.agent))
                    .await?;
            }
            let Some(cue) = cue else { break };
            // In the past people take their time. In the present, no time can be made to pass.
            self.lag.pass(Span::minutes(9));
            match cue {
                Cue::Approve(by) => plan = self.decide(person(by)?, plan, Choice::Approve, None).await?,
                Cue::Reject { by, reason } => {
                    plan = self.decide(person(by)?, plan, Choice::Reject, Some(reason.clone())).await?
                }
                Cue::MakeStale => self.make_stale(&agent, &plan.id).await?,
                Cue::CannotRead(operation) => {
                    let fault = json!({"operation": operation, "fault": "unavailable", "times": 1_000});
                    self.crm(Method::POST, &["faults"], Some(fault)).await?;
                    is_crm_failing = true;
                }
                Cue::TakeNote => plan = self.engine.acknowledge(person("manager")?, &plan.id).await?,
            }
        }
        if is_crm_failing {
            self.crm(Method::DELETE, &["faults"], None).await?;
        }
        Ok(())
    }

    async fn decide(
        &self,
        by: &Caller,
        plan: PlanStatus,
        decision: Choice,
        reason: Option<String>,
    ) -> Result<PlanStatus> {
        // Under a policy of the visitor's own, a plan may not be waiting.
        let Some(digest) = plan.digest.filter(|_| plan.state == PlanState::AwaitingApproval) else {
            return Ok(plan);
        };
        let request = DecisionRequest { digest, round: plan.round, decision, reason, looked_at: None };
        self.engine.decide(by, &plan.id, request).await
    }
}
