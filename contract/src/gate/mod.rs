//! The gate: one function, without I/O, that decides whether an effect may be sent now.
//!
//! What cannot be checked is not allowed. A missing fact is a refusal, never a pass.

mod approval;
mod evidence;
mod facts;
mod input;

pub use approval::{Seats, seats};
pub use evidence::{OwnWrites, changed_fields};
pub use facts::*;
pub use input::approved_input;

use crate::{
    ids::{OperationName, PersonId, PlanId, StepId, TargetId},
    json::Object,
    manifest::{Effect, Node, Sealed},
    stop::{Cause, Stop},
    vault::Vault,
    vocabulary::{EffectClass, Label, NodeKind, PlanState, StepStatus},
};

/// Leave to send one effect, once. Only [`decide`] makes one, and a connector's write consumes it.
#[must_use]
pub struct Permit(Permitted);

/// What a permit is for. Anybody can read it; holding one authorises nothing.
pub struct Permitted {
    pub operation: OperationName,
    pub target: TargetId,
    pub input: Object,
    pub idempotency_key: String,
    /// The record's version as the gate saw it, for a conditional write.
    pub version: Option<String>,
    pub approvers: Vec<PersonId>,
    /// The addresses of the accountable owners, to whom replies go.
    pub owners: Vec<String>,
}

impl std::ops::Deref for Permit {
    type Target = Permitted;
    fn deref(&self) -> &Permitted {
        &self.0
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    Stop(Stop),
    /// The plan is unchanged, but needs to be approved again.
    NewRound(RoundCause),
    /// Another plan's alike effect is not settled yet.
    Hold,
    /// The plan is not running, or the step has already been taken.
    NotDue,
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

pub fn idempotency_key(plan: &PlanId, step: &StepId) -> String {
    format!("{plan}.{step}")
}

/// The plan and step of a key that [`idempotency_key`] made.
pub fn parse_idempotency_key(key: &str) -> Option<(PlanId, StepId)> {
    let (plan, step) = key.split_once('.').filter(|(plan, _)| plan.starts_with("pl_"))?;
    Some((plan.parse().ok()?, step.parse().ok()?))
}

pub fn decide(plan: &Sealed, vault: &Vault, step: &StepId, facts: &Facts) -> Result<Permit, Refusal> {
    let (node, effect) = plan
        .node(step)
        .and_then(|node| Some((node, node.effect()?)))
        .ok_or(Stop::from(Cause::UndeclaredStep))?;
    let stop = |cause| Refusal::Stop(Stop::at(step, cause));
    match (facts.state, facts.status_of(plan, step)) {
        (PlanState::Running, Some(StepStatus::Pending)) => {}
        // An unconfirmed effect may be sent again only where a repeat cannot take effect twice.
        (PlanState::Reconciling, Some(StepStatus::Unconfirmed)) if effect.deduplicated => {}
        _ => return Err(Refusal::NotDue),
    }
    standing(plan, node, &facts.standing).map_err(stop)?;
    if !plan
        .prerequisites(step)
        .iter()
        .all(|needed| facts.status_of(plan, needed).is_some_and(StepStatus::has_succeeded))
    {
        return Err(stop(Cause::PrerequisiteNotDone));
    }
    let input = input::check(node, vault, facts.asked).map_err(stop)?;
    let approvers = approval::check(plan, step, facts)?;
    facts.observed.unconfirmed_target.map_or(Ok(()), |cause| Err(stop(cause)))?;
    subjects(effect, facts).map_err(stop)?;
    evidence::check(plan, node, effect, facts)?;
    facts.observed.earlier_try.map_or(Ok(()), |cause| Err(stop(cause)))?;
    facts.observed.lapsed_finding.map_or(Ok(()), |cause| Err(stop(cause)))?;
    recipients(effect, &input, facts).map_err(stop)?;
    exposure(node, effect, facts).map_err(stop)?;
    budget(plan, node, facts).map_err(stop)?;
    approval::check_alike(plan, facts)?;
    let owners = facts.standing.members.iter().filter(|member| effect.owners.contains(&member.id));
    Ok(Permit(Permitted {
        operation: node.operation.name.clone(),
        target: node.target.clone(),
        input,
        idempotency_key: idempotency_key(facts.plan, step),
        version: facts.observed.version.clone().filter(|_| effect.conditional),
        approvers,
        owners: owners.map(|member| member.email.clone()).collect(),
    }))
}

/// The checks that need nothing from the target. A read that runs in its turn passes them too.
pub fn standing(plan: &Sealed, node: &Node, now: &Standing) -> Result<(), Cause> {
    let Standing { authority, .. } = now;
    let require = |holds: bool, cause: Cause| if holds { Ok(()) } else { Err(cause) };
    require(!now.workspace_stopped, Cause::WorkspaceStopped)?;
    require(!now.agent_stopped, Cause::AgentStopped)?;
    require(plan.digest() == now.digest, Cause::DigestMismatch)?;
    require(plan.workspace == *now.workspace, Cause::DigestMismatch)?;
    require(plan.agent == *now.agent, Cause::DigestMismatch)?;
    authority.in_force(now.time)?;
    require(authority.delegation.version == plan.delegation.version, Cause::DelegationChanged)?;
    require(now.members.iter().any(|member| member.id == plan.delegation.person), Cause::DelegationChanged)?;
    require(authority.grant.version == plan.grant_version, Cause::GrantChanged)?;
    require(authority.grant.terms.allows(&node.operation.name), Cause::GrantChanged)?;
    require(now.policy == plan.policy, Cause::PolicyChanged)?;
    require(plan.verdict.valid_until.is_none_or(|until| now.time < until), Cause::PolicyChanged)?;
    require(now.operation == Some(node.operation.revision), Cause::ToolChanged)?;
    require(now.target == Some(&node.target), Cause::TargetChanged)?;
    require(now.time < node.deadline, Cause::Deadline)
}

/// Each subject is still in the grant's scope, and still belongs to one of the accountable owners.
fn subjects(effect: &Effect, facts: &Facts) -> Result<(), Cause> {
    for id in &effect.subjects {
        if !facts.standing.authority.grant.terms.allows_subject(id) {
            return Err(Cause::GrantChanged);
        }
        let subject = facts.observed.subjects.get(id).unwrap_or(&Err(Cause::TargetUnavailable));
        let Some(owner) = &subject.as_ref().map_err(|cause| *cause)?.owner else { continue };
        let member = facts.standing.members.iter().find(|member| member.email == *owner);
        if !member.is_some_and(|member| effect.owners.contains(&member.id)) {
            return Err(Cause::OwnerChanged);
        }
    }
    Ok(())
}

/// Whoever the reviewer was told is a known contact still is one.
fn recipients(effect: &Effect, input: &Object, facts: &Facts) -> Result<(), Cause> {
    let is_known = |address: &str| {
        facts
            .observed
            .subjects
            .values()
            .flatten()
            .any(|subject| subject.contacts.contains(&address.to_lowercase()))
    };
    for list in &effect.recipients {
        let addresses = input.get(&list.field).map(crate::json::strings).unwrap_or_default();
        if addresses.iter().zip(&list.known).any(|(address, was_known)| *was_known && !is_known(address)) {
            return Err(Cause::RecipientUnknown);
        }
    }
    Ok(())
}

/// A value chosen at run time may not carry private evidence that the policy never weighed.
fn exposure(node: &Node, effect: &Effect, facts: &Facts) -> Result<(), Cause> {
    let is_chosen_now = node.has_open_choice();
    let reaches_customer =
        node.kind() == NodeKind::Disclosure || node.effects.contains(&EffectClass::Commitment);
    if is_chosen_now && reaches_customer && facts.privately_exposed && effect.label != Label::Private {
        return Err(Cause::ExposureGrew);
    }
    Ok(())
}

fn budget(plan: &Sealed, node: &Node, facts: &Facts) -> Result<(), Cause> {
    let per_day = &facts.standing.authority.grant.terms.per_day;
    for (limit, spent, cause) in [
        (&plan.budget, facts.spent_in_plan, Cause::PlanBudget),
        (per_day, facts.spent_today, Cause::DailyBudget),
    ] {
        let mut total = spent.clone();
        total.add(&node.budget);
        if limit.bearing_on(&node.budget).exceeded_by(&total).is_some() {
            return Err(cause);
        }
    }
    Ok(())
}
