//! A plan's state, decisions and stop.

use std::{collections::BTreeMap, time::Duration};

use contract::{
    ids::{PlanId, WorkspaceId},
    manifest::{Node, Term},
    stop::{Cause, Stop},
    vault::{Sensitivity, Slot, Vault},
    view::*,
    vocabulary::{Choice, Driver, NodeKind, PlanState, Role, Settlement, StepStatus},
};

use crate::{
    Caller, Engine, Result,
    plan::Plan,
    signals::Topic,
    store::{decisions, decisions::Decision, people, vault, vault::Holder},
    wording,
};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Engine {
    pub async fn status(&self, caller: &Caller, id: &PlanId) -> Result<PlanStatus> {
        self.status_of(caller, &self.read_plan(caller, id).await?).await
    }

    /// Answers as soon as the plan has ended or it is the agent's turn, and at the latest after `wait`.
    ///
    /// `renewed` authenticates the caller again, who may have lost their place or their role while waiting.
    pub async fn wait_for(
        &self,
        caller: &Caller,
        id: &PlanId,
        wait: Duration,
        renewed: impl Future<Output = Result<Caller>>,
    ) -> Result<PlanStatus> {
        let _place = (!wait.is_zero()).then(|| self.open_stream(caller)).transpose()?;
        let [mut change, mut end] =
            [Topic::Plan, Topic::End].map(|topic| self.signals.listen(topic(id.clone())));
        let until = tokio::time::Instant::now() + wait.min(LONGEST_WAIT);
        loop {
            let plan = self.read_plan(caller, id).await?;
            let is_agents_turn = plan.state == PlanState::Draft
                || (plan.state == PlanState::Running
                    && plan.is_driven_by_agent()
                    && plan.progress.flight.is_none()
                    && plan.next_for_server().is_none());
            let left = until.saturating_duration_since(tokio::time::Instant::now());
            if plan.state.has_ended()
                || is_agents_turn
                || left.is_zero()
                || !self.listen(if plan.is_driven_by_agent() { &mut change } else { &mut end }, left).await
            {
                let caller = if wait.is_zero() { caller.clone() } else { renewed.await? };
                return self.status_of(&caller, &caller.seeing(plan)?).await;
            }
        }
    }

    /// The RFC 8785 text whose SHA-256 is the plan's digest.
    pub async fn manifest(&self, caller: &Caller, id: &PlanId) -> Result<String> {
        Ok(self.read_plan(caller, id).await?.sealed()?.text().to_owned())
    }

    pub(crate) async fn status_of(&self, caller: &Caller, plan: &Plan) -> Result<PlanStatus> {
        let is_untouched = plan.progress.round <= 1
            && !plan.progress.was_approved
            && !plan.needs_manager()
            && plan.progress.owners.len() <= 1;
        let made = match plan.state {
            PlanState::AwaitingApproval if is_untouched => Vec::new(),
            _ => decisions::of_plan(&mut self.store.read(), &plan.id).await?,
        };
        self.status_with(caller, plan, &made).await
    }

    pub(super) async fn status_with(
        &self,
        caller: &Caller,
        plan: &Plan,
        made: &[Decision],
    ) -> Result<PlanStatus> {
        let is_agent = caller.role().is_none();
        let slots = slots_shown(plan, made, is_agent);
        let mut db = self.store.read();
        let values = vault::load_some(&mut db, Holder::Plan(&plan.id), &slots).await?;
        let people = people::named(&mut db, made.iter().map(|made| &made.person).collect::<Vec<_>>()).await?;

        let reason = |receipt: u64| reason_for(caller, &values, receipt);
        let (sealed, progress) = (plan.manifest.as_deref(), &plan.progress);
        Ok(PlanStatus {
            id: plan.id.clone(),
            workspace: plan.workspace.clone(),
            title: plan.summary.title.clone(),
            state: plan.state,
            digest: plan.digest,
            round: progress.round,
            review_url: self.review_url(plan),
            agent: plan.agent.clone(),
            driver: sealed.map_or(Driver::Server, |sealed| sealed.driver),
            created_at: plan.created_at,
            expires_at: progress.expires_at,
            verdict: sealed.map(|sealed| self.verdict(sealed)),
            decisions: decision_views(made, &people, reason),
            stop_reason: progress.stop.as_ref().map(|stop| stop.cause.reason()),
            stop: progress.stop.as_ref().map(|stop| StopView {
                cause: stop.cause,
                step: stop.step.clone(),
                sentence: plan.stop_sentence().unwrap_or_default(),
                in_flight: stop.in_flight.clone(),
                reason: progress.stop_receipt.and_then(reason),
            }),
            verification: progress.verification,
            revises: sealed.and_then(|sealed| Some(sealed.revision.as_ref()?.of.clone())),
            superseded_by: progress.superseded_by.clone(),
            follows: sealed.and_then(|sealed| sealed.sequel.clone()),
            followed_by: progress.sequels.clone(),
            steps: plan
                .steps()
                .map(|(node, status)| step_progress(node, status, is_agent.then_some(&values)))
                .collect(),
            last_receipt: progress.last_receipt,
            trace_id: progress.trace.clone(),
        })
    }

    pub(super) fn review_url(&self, plan: &Plan) -> String {
        self.link_to(&plan.workspace, &plan.id)
    }

    pub(crate) fn link_to(&self, workspace: &WorkspaceId, plan: &PlanId) -> String {
        format!("{}/w/{workspace}/plans/{plan}", self.public_url)
    }
}

/// The reasons that people gave and, for the agent, its steps' results and edited values.
fn slots_shown(plan: &Plan, made: &[Decision], is_agent: bool) -> Vec<Slot> {
    let receipts = made
        .iter()
        .flat_map(|made| [Some(made.receipt), made.withdrawn.map(|(receipt, _)| receipt)])
        .chain([plan.progress.stop_receipt]);
    let mut slots: Vec<Slot> = receipts.flatten().map(Slot::reason).collect();
    for (node, status) in plan.steps().filter(|_| is_agent) {
        slots.extend(has_output(node, status).then(|| Slot::output(&node.id)));
        slots.extend(
            node.effect()
                .into_iter()
                .flat_map(|effect| &effect.edited)
                .map(|field| Slot::input(&node.id, field)),
        );
    }
    slots
}

/// A withdrawal is a decision of its own.
fn decision_views(
    made: &[Decision],
    people: &[PersonView],
    reason: impl Fn(u64) -> Option<String>,
) -> Vec<DecisionView> {
    let mut decisions = Vec::new();
    for (made, by) in
        made.iter().filter_map(|made| Some((made, people.iter().find(|person| person.id == made.person)?)))
    {
        let view = |decision, at, receipt| DecisionView {
            by: by.clone(),
            decision,
            round: made.round,
            at,
            reason: reason(receipt),
        };
        decisions.push(view(made.choice, made.at, made.receipt));
        decisions.extend(made.withdrawn.map(|(receipt, at)| view(Choice::Withdraw, at, receipt)));
    }
    decisions.sort_by_key(|decision| decision.at);
    decisions
}

/// A reason is prose. It goes to the agent, and to the people who may see prose.
pub(super) fn reason_for(caller: &Caller, values: &Vault, receipt: u64) -> Option<String> {
    let entry = values.entry(&Slot::reason(receipt))?;
    let role = caller.role().unwrap_or(Role::Owner);
    entry.value.as_str().filter(|_| entry.sensitivity.is_shown_to(role)).map(str::to_owned)
}

impl Plan {
    /// Why it stopped, and what has come to light since.
    pub(super) fn stop_sentence(&self) -> Option<String> {
        let progress = &self.progress;
        let stop = progress.stop.as_ref()?;
        let was_unconfirmed = stop.cause == Cause::NoConfirmation && progress.flight.is_none();
        let late = progress
            .late_finding
            .as_ref()
            .map(|finding| format!("Found afterwards: {}", wording::lower(&stop_sentence(finding))));
        let since = match progress.settlement {
            _ if late.is_some() => late.as_deref().unwrap_or_default(),
            // Each of its steps is settled by itself.
            _ if stop.cause == Cause::Restored => return Some(stop_sentence(stop)),
            Some(Settlement::Happened) => "A manager has since found that it happened.",
            Some(Settlement::DidNotHappen) => "A manager has since found that it did not happen.",
            Some(Settlement::Abandoned) => "A manager has given up finding out whether it happened.",
            None if was_unconfirmed => "The system has since confirmed that it happened.",
            None => return Some(stop_sentence(stop)),
        };
        let first = if was_unconfirmed {
            "This step was sent, but the system did not confirm it in time.".to_owned()
        } else {
            stop_sentence(stop)
        };
        Some(format!("{first} {since}"))
    }
}

pub(super) fn stop_sentence(stop: &Stop) -> String {
    let fields = stop.fields.iter().map(|field| format!("“{}”", wording::label(field, None)));
    match stop.fields.len() {
        0 => stop.cause.meaning().to_owned(),
        _ => format!("{} What differs: {}.", stop.cause.meaning(), wording::list(fields, 5)),
    }
}

/// An inference's slot holds the agent's own words, which may be private.
fn has_output(node: &Node, status: StepStatus) -> bool {
    status.has_succeeded() && (node.kind() == NodeKind::Read || node.kind().is_effect())
}

fn step_progress(node: &Node, status: StepStatus, for_agent: Option<&Vault>) -> StepProgress {
    let Some(values) = for_agent else {
        return StepProgress { id: node.id.clone(), status, edited: BTreeMap::new(), output: None };
    };
    let edited = node.effect().into_iter().flat_map(|effect| &effect.edited).map(|field| {
        let value = match node.input.get(field) {
            Some(Term::Value(value)) => Some(value),
            _ => values
                .entry(&Slot::input(&node.id, field))
                .filter(|entry| entry.sensitivity != Sensitivity::Private)
                .map(|entry| &entry.value),
        };
        (field.clone(), value.cloned().unwrap_or_default())
    });
    let output = values.value(&Slot::output(&node.id)).filter(|_| has_output(node, status)).cloned();
    StepProgress { id: node.id.clone(), status, edited: edited.collect(), output }
}
