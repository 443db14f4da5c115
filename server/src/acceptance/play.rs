//! Plays one story's lines against a stage.

use anyhow::{Context, Result, anyhow, bail, ensure};
use contract::{
    ids::{AgentId, FindingId, RuleId},
    problem::{Problem, read_fields},
    view::PlanStatus,
    vocabulary::{Choice, PlanState, Requirement},
};
use engine::{Administrator::Admin, AttemptRequest, Caller, Change, DecisionRequest, Edit, RequestContext};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    case::{Expectation, Line, attempt, changed, steps},
    stage::Stage,
};

pub struct Play<'a, 'b> {
    stage: &'a mut Stage<'b>,
    plan: &'a Value,
    agent_id: AgentId,
    agent: Caller,
    plans: Vec<PlanStatus>,
    current: usize,
    finding: Option<FindingId>,
}

impl<'a, 'b> Play<'a, 'b> {
    pub async fn new(stage: &'a mut Stage<'b>, plan: &'a Value, agent: &str) -> Result<Self> {
        let agent_id = agent.parse()?;
        Ok(Self {
            agent: stage.new_agent(&agent_id).await?,
            agent_id,
            stage,
            plan,
            plans: Vec::new(),
            current: 0,
            finding: None,
        })
    }

    pub async fn story(&mut self, lines: &[Line]) -> Result<()> {
        let mut lines = lines.iter().enumerate().peekable();
        while let Some((index, line)) = lines.next() {
            let played = self.line(line).await;
            let checked = match lines.next_if(|(_, next)| matches!(next, Line::Refused(_))) {
                Some((_, Line::Refused(expected))) => refusal(played).and_then(|problem| {
                    let is_as_expected = expected.code.is_none_or(|code| code == problem.code)
                        && (expected.stop_reason.is_none() || expected.stop_reason == problem.stop_reason);
                    ensure!(
                        is_as_expected,
                        "expected {expected:?}, but got {} with stop reason {:?}: {problem}",
                        problem.code,
                        problem.stop_reason
                    );
                    Ok(())
                }),
                _ => played,
            };
            checked.with_context(|| format!("line {}", index + 1))?;
        }
        Ok(())
    }

    /// The whole plan is one call, which must run once it has the approvals that it needs.
    pub async fn alone(&mut self) -> Result<()> {
        self.propose(self.plan.clone()).await?;
        let reviewers: &[&str] = match self.plan()?.verdict.as_ref().map(|verdict| verdict.requirement) {
            Some(Requirement::Allow) => &[],
            Some(Requirement::Owner) => &["owner"],
            Some(Requirement::OwnerAndManager) => &["owner", "manager"],
            Some(Requirement::Forbidden) | None => bail!("it is forbidden"),
        };
        for reviewer in reviewers {
            self.decide(reviewer, Choice::Approve, self.current).await?;
        }
        let state = self.stage.reaching(&self.plan()?.id, PlanState::Completed).await?.state;
        ensure!(state == PlanState::Completed, "it ended as {state}");
        Ok(())
    }

    fn plan(&self) -> Result<&PlanStatus> {
        self.plans.get(self.current).context("there is no such plan yet")
    }

    fn add(&mut self, plan: PlanStatus) {
        self.current = self.plans.len();
        self.plans.push(plan);
    }

    async fn propose(&mut self, mut proposal: Value) -> Result<()> {
        if let Some((fields, finding)) = proposal.as_object_mut().zip(self.finding.as_ref()) {
            fields.insert("findings".to_owned(), json!([finding]));
        }
        let proposed = self
            .stage
            .demo
            .engine
            .propose(&self.agent, proposal.to_string().as_bytes(), RequestContext::default())
            .await?;
        self.add(proposed.plan);
        Ok(())
    }

    async fn decide(&self, part: &str, decision: Choice, digest_of: usize) -> Result<()> {
        let engine = &self.stage.demo.engine;
        let plan = engine.status(&self.agent, &self.plan()?.id).await?;
        let digest =
            self.plans.get(digest_of).and_then(|plan| plan.digest).context("the plan has no digest")?;
        let request = DecisionRequest {
            digest,
            round: plan.round,
            decision,
            reason: Some("As the case says".to_owned()),
            looked_at: None,
        };
        Ok(engine.decide(self.stage.person(part)?, &plan.id, request).await.map(drop)?)
    }

    async fn line(&mut self, line: &Line) -> Result<()> {
        let engine = self.stage.demo.engine.clone();
        match line {
            Line::Propose(changes) => self.propose(changed(self.plan, changes)?).await?,
            Line::Report(report) => {
                let reported = engine.report_finding(&self.agent, &read_fields(report, "")?, None).await?;
                self.finding = Some(reported.finding.row.id);
            }
            Line::Activity(entries) => drop(self.stage.crm(Method::POST, "activity", entries).await?),
            Line::Revise(changes) => {
                let revises = [("/revises".to_owned(), json!(self.plan()?.id))].into_iter().collect();
                self.propose(changed(&changed(self.plan, changes)?, &revises)?).await?;
            }
            Line::Draft(changes) => {
                let whole = changed(self.plan, changes)?;
                let empty = [("/draft".to_owned(), json!(true)), ("/steps".to_owned(), Value::Null)]
                    .into_iter()
                    .collect();
                self.propose(changed(&whole, &empty)?).await?;
                for step in steps(&whole) {
                    engine.add_step(&self.agent, &self.plan()?.id, step.to_string().as_bytes(), None).await?;
                }
            }
            Line::Submit {} => self.add(engine.submit(&self.agent, &self.plan()?.id).await?),
            Line::Use(index) => self.current = *index,
            Line::Approve(part) => self.decide(part, Choice::Approve, self.current).await?,
            Line::ApproveFirstDigest(part) => self.decide(part, Choice::Approve, 0).await?,
            Line::Reject(part) => self.decide(part, Choice::Reject, self.current).await?,
            Line::Withdraw(part) => self.decide(part, Choice::Withdraw, self.current).await?,
            Line::Edit(values) => {
                let change = |(place, value): (&String, &Value)| {
                    let (step, path) = place.split_once('/').context("write `step/field`")?;
                    anyhow::Ok(Change {
                        step: step.parse()?,
                        path: path.to_owned(),
                        value: value.clone().into(),
                    })
                };
                let edit = Edit {
                    digest: self.plan()?.digest.context("the plan has no digest")?,
                    set: values.iter().map(change).collect::<Result<_>>()?,
                    drop: Vec::new(),
                };
                self.add(engine.edit(self.stage.person("owner")?, &self.plan()?.id, edit).await?);
            }
            Line::Attempt(step, changes) => drop(
                engine
                    .attempt(
                        &self.agent,
                        &self.plan()?.id,
                        read_fields::<AttemptRequest>(&attempt(self.plan, step, changes)?, "")?,
                    )
                    .await?,
            ),
            Line::Change(record, fields) => {
                drop(self.stage.crm(Method::PATCH, &format!("records/{record}"), fields).await?)
            }
            Line::Fault(order) => drop(self.stage.crm(Method::POST, "faults", order).await?),
            Line::Pass(time) => self.stage.pass(*time),
            Line::Catalog(old, new) => {
                ensure!(self.stage.catalog.contains(old), "the catalog does not contain {old:?}");
                self.stage.catalog = self.stage.catalog.replace(old, new);
                self.stage.configure().await?;
            }
            Line::Policy(rules) => {
                self.stage.policy += &format!("\n{rules}");
                self.stage.configure().await?;
            }
            Line::Grant(grant) => {
                engine
                    .set_grant(Admin(self.stage.person("admin")?), &self.agent_id, Some(grant.clone()))
                    .await?
            }
            Line::RevokeDelegation(part) => {
                engine.revoke_delegation(self.stage.person(part)?, &self.agent_id).await?
            }
            Line::Role(part, role) => {
                engine.change_role(Admin(self.stage.person("admin")?), self.stage.email(part)?, *role).await?
            }
            Line::EmergencyStop(part) => {
                drop(engine.emergency_stop(self.stage.person(part)?, None, "As the case says").await?)
            }
            Line::Refused(_) => bail!("`refused` must follow the line that is refused"),
            Line::Expect(expected) => {
                check(expected, &self.stage.reaching(&self.plan()?.id, expected.state).await?)?
            }
        }
        Ok(())
    }
}

fn refusal(played: Result<()>) -> Result<Problem> {
    match played
        .err()
        .ok_or_else(|| anyhow!("expected a refusal, but it was allowed"))?
        .downcast::<engine::Error>()?
    {
        engine::Error::Refused(problem) => Ok(problem),
        fault => Err(fault.into()),
    }
}

fn check(expected: &Expectation, plan: &PlanStatus) -> Result<()> {
    let rules = plan.verdict.as_ref().map_or(&[][..], |verdict| &verdict.rules);
    let named: Vec<String> = rules
        .iter()
        .map(|rule| {
            format!("{} along {:?}", rule.id, rule.path.iter().map(ToString::to_string).collect::<Vec<_>>())
        })
        .collect();
    let has_rule = |id: &RuleId| {
        rules
            .iter()
            .any(|rule| rule.id == *id && expected.path.as_ref().is_none_or(|path| rule.path == *path))
    };
    let needs = plan.verdict.as_ref().map(|verdict| verdict.requirement);
    ensure!(
        plan.state == expected.state
            && plan.stop_reason == expected.stop_reason
            && expected.needs.is_none_or(|expected| Some(expected) == needs)
            && expected.round.is_none_or(|round| round == plan.round)
            && expected.rule.as_ref().is_none_or(has_rule),
        "expected {expected:?}, but the plan is {} in round {}, with stop reason {:?}, needing {needs:?} by {named:?}",
        plan.state,
        plan.round,
        plan.stop_reason,
    );
    Ok(())
}
