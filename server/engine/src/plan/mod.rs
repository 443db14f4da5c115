//! A plan: its manifest, which never changes, and its progress, which changes only under the workspace's lock.

mod doubt;
mod lifecycle;
mod observation;
mod progress;

use std::{collections::BTreeSet, sync::Arc};

use contract::{
    digest::Digest,
    gate::{self, Member},
    ids::{AgentId, PersonId, PlanId, StepId, WorkspaceId},
    json,
    manifest::{Node, Sealed},
    problem::{Code, Problem},
    receipt::{About, Actor, Event},
    time::Timestamp,
    vault::Vault,
    vocabulary::{PlanState, StepStatus},
};
pub use observation::*;
pub use progress::*;
use serde_json::json;

use crate::{
    Result, outbound,
    store::{Db, Ledger, decisions::Decision, people, presence::ServerId},
};

#[derive(Clone)]
pub struct Plan {
    pub id: PlanId,
    pub workspace: WorkspaceId,
    pub number: u64,
    pub agent: AgentId,
    pub created_at: Timestamp,
    pub state: PlanState,
    /// A draft has no digest and no manifest.
    pub digest: Option<Digest>,
    pub manifest: Option<Arc<Sealed>>,
    pub summary: Summary,
    pub progress: Progress,
    /// Of the proposal, so that a repeat finds this plan.
    pub fingerprint: Option<Digest>,
    pub claimed_by: Option<ServerId>,
}

impl Plan {
    pub fn sealed(&self) -> Result<Arc<Sealed>, Problem> {
        self.manifest.clone().ok_or_else(|| {
            Code::WrongState
                .because("This plan is a draft that has not been submitted.", "Its agent submits it first.")
                .in_state(self.state)
        })
    }

    pub fn status(&self, step: &StepId) -> Option<StepStatus> {
        self.progress.statuses.0.get(self.manifest.as_ref()?.position(step)?).copied()
    }

    pub fn set_status(&mut self, step: &StepId, status: StepStatus) {
        let position = self.manifest.as_ref().and_then(|sealed| sealed.position(step));
        if let Some(slot) = position.and_then(|position| self.progress.statuses.0.get_mut(position)) {
            *slot = status;
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Node, StepStatus)> {
        self.manifest
            .iter()
            .flat_map(|sealed| sealed.nodes.iter().zip(self.progress.statuses.0.iter().copied()))
    }

    /// Whether all that a node depends on has succeeded.
    pub fn is_unblocked(&self, step: &StepId) -> bool {
        let needed = self.manifest.as_ref().map_or(&[][..], |sealed| sealed.prerequisites(step));
        needed.iter().all(|needed| self.status(needed).is_some_and(StepStatus::has_succeeded))
    }

    pub fn pending_effects(&self) -> impl Iterator<Item = &Node> {
        self.steps()
            .filter(|(node, status)| *status == StepStatus::Pending && node.kind().is_effect())
            .map(|(node, _)| node)
    }

    pub fn first_pending_effect(&self) -> Option<&Node> {
        self.pending_effects().next()
    }

    /// Whether any effect has happened, or may have.
    pub fn has_taken_effect(&self) -> bool {
        self.steps().any(|(node, status)| node.kind().is_effect() && status.may_have_happened())
    }

    pub fn needs_manager(&self) -> bool {
        self.manifest.as_ref().and_then(|sealed| sealed.decision()).is_some_and(|decision| decision.manager)
    }

    /// Whether its round or draft has expired, recorded or not.
    pub fn has_run_out(&self, now: Timestamp) -> bool {
        self.progress.expires_at.is_some_and(|expiry| now >= expiry)
    }

    /// When the open round is best decided by, which orders an inbox.
    pub fn decide_by(&self) -> Option<Timestamp> {
        self.progress.expires_at.map(|expiry| self.progress.stale_at.unwrap_or(expiry))
    }

    /// Who has approved in the present round, and who has yet to.
    pub fn seats<'a>(&'a self, decisions: &'a [Decision]) -> gate::Seats<'a> {
        let current =
            decisions.iter().filter(|made| made.round == self.progress.round && made.is_standing_approval());
        gate::seats(
            &self.progress.owners,
            self.needs_manager(),
            &current.map(|made| &made.person).collect::<Vec<_>>(),
        )
    }

    /// Those of the plan's people who belong to the workspace now.
    pub async fn members(&self, db: &mut Db, decisions: &[Decision]) -> Result<Vec<Member>> {
        let sealed = self.sealed()?;
        let people: BTreeSet<&PersonId> = (self.progress.owners.iter().chain(&self.progress.former_owners))
            .chain(decisions.iter().map(|made| &made.person))
            .chain([&sealed.delegation.person])
            .collect();
        people::members(db, &self.workspace, people.into_iter().collect()).await
    }

    /// Adds a receipt, with all that identifies the plan and its authority.
    pub fn record(&mut self, ledger: &mut Ledger, event: Event, actor: Actor, about: About) -> u64 {
        let sealed = self.manifest.as_deref();
        let about = About {
            plan: Some(self.id.clone()),
            digest: self.digest,
            state: Some(self.state),
            status: about.status.or_else(|| self.status(about.step.as_ref()?)),
            agent: Some(self.agent.clone()),
            delegation: about.delegation.or(sealed.map(|sealed| sealed.delegation.clone())),
            grant_version: about.grant_version.or(sealed.map(|sealed| sealed.grant_version)),
            policy: sealed.map(|sealed| sealed.policy),
            round: Some(self.progress.round).filter(|round| *round > 0),
            trace_id: about.trace_id.or_else(|| Some(self.progress.trace.clone())),
            ..about
        };
        ledger.note_outbound(outbound::Change::of(self, event, &about));
        self.progress.last_receipt = ledger.record(event, actor, about);
        self.progress.last_receipt
    }

    /// Equal for two effects with the same target, operation, records and recipients.
    ///
    /// An effect that names neither records nor recipients is alike only to one with the same arguments.
    pub fn alike_key(&self, node: &Node, vault: &Vault) -> Digest {
        let value = |field: &str| vault.value(&contract::vault::Slot::input(&node.id, field));
        let records: BTreeSet<_> = node
            .effect()
            .iter()
            .flat_map(|effect| &effect.records)
            .map(|record| (&record.kind, &record.id))
            .collect();
        let lists = node.effect().into_iter().flat_map(|effect| &effect.recipients);
        let recipients: BTreeSet<&str> =
            lists.filter_map(|list| value(&list.field)).flat_map(json::strings).collect();
        let arguments = (records.is_empty() && recipients.is_empty()).then(|| {
            node.input
                .iter()
                .map(|(field, term)| json!([field, value(field).map_or_else(|| json!(term), Clone::clone)]))
                .collect::<Vec<_>>()
        });
        Digest::of_json(&json!([
            self.workspace,
            node.target,
            node.operation.name,
            records,
            recipients,
            arguments
        ]))
    }
}

/// The receipt fields that say which step a receipt is about.
pub fn about_step(node: &Node) -> About {
    let records = node.reads.iter().chain(&node.writes).filter_map(|access| access.id.clone());
    let records: BTreeSet<_> = records.collect();
    About {
        step: Some(node.id.clone()),
        operation: Some(node.operation.clone()),
        target: Some(node.target.clone()),
        records: (!records.is_empty()).then(|| records.into_iter().collect()),
        ..About::default()
    }
}
