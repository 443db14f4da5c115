//! The pure part of sealing: from what the dry run found to the manifest and its vault.

use std::collections::BTreeSet;

use contract::{
    authority::Grant,
    budget::Budget,
    ids::{PersonId, StepId},
    manifest::{self, Decision, Detail, Edge, Manifest, Node, Read, Sealed},
    problem::{Code, Problem},
    proposal::Deadline,
    stop::StopReason,
    time::{Span, Timestamp},
    vault::{Sensitivity, Slot},
    vocabulary::{Label, NodeKind, Requirement},
};

use super::{
    DryRun, Request, Resolved, Sealing, amounts, checkpoints, fingerprint::fingerprint, names::names,
    nodes::Builder, verdict,
};
use crate::Result;

pub fn assemble(request: &Request, found: DryRun, mut edges: BTreeSet<Edge>) -> Result<Sealing> {
    let Request { proposal, authority, .. } = *request;
    let fingerprint = fingerprint(request, &found, &edges);
    let analysis = verdict::analyse(&found)?;
    let requirement = analysis.verdict.requirement;
    let owners = owners(&found, requirement)?;
    let amounts = amounts::of_effects(&found, proposal, &edges)?;
    let mut builder =
        Builder::new(&found, &analysis, amounts, deadline(&found, proposal.deadline)?, &request.seed);

    let purpose = builder.put(Slot::purpose(), builder.aside(), proposal.purpose.as_str().into());
    if let Some(story) = &proposal.story {
        builder.put(Slot::story(), builder.aside(), story.as_str().into());
    }
    builder.put(Slot::proposal(), Sensitivity::Working, request.document.clone());
    if !request.expected.is_empty() {
        builder.put(Slot::expected(), Sensitivity::Working, serde_json::to_value(&request.expected)?);
    }
    builder.put(Slot::questions(), Sensitivity::Working, serde_json::to_value(&analysis.questions)?);
    builder.put(Slot::names(), Sensitivity::Identity, serde_json::to_value(names(&found))?);

    let earlier = Detail::Read(Read { label: Label::Private, read_at: found.exposed.earlier, version: None });
    let mut nodes: Vec<Node> = found
        .shows_earlier_reads()
        .then(|| builder.built_in(StepId::earlier_reads(), earlier))
        .into_iter()
        .collect();
    nodes.extend(found.steps.iter().map(|(step, resolved)| builder.node(step, resolved, purpose)));
    edges.extend(analysis.assumed.iter().cloned());
    checkpoints::add_verification(&builder, &mut nodes, &mut edges);
    if matches!(requirement, Requirement::Owner | Requirement::OwnerAndManager) {
        let decision =
            Decision { owners: owners.clone(), manager: requirement == Requirement::OwnerAndManager };
        nodes = checkpoints::add_decisions(&builder, nodes, &mut edges, &decision);
    }
    let manifest = Manifest {
        format: manifest::FORMAT,
        workspace: request.workspace.clone(),
        agent: request.agent.clone(),
        delegation: authority.delegation_ref(),
        grant_version: authority.grant.version,
        policy: found.setup.policy.version,
        purpose,
        driver: proposal.driver,
        budget: budget(&nodes, &authority.grant.terms, &proposal.budget)?,
        deadline: builder.deadline,
        revision: request.revision.clone(),
        sequel: request.sequel.clone(),
        findings: found.cited.citations.clone(),
        verdict: analysis.verdict.clone(),
        nodes,
        edges: edges.into_iter().collect(),
    };
    let vault = builder.vault;
    Ok(Sealing {
        sealed: Sealed::new(manifest)?,
        vault,
        owners,
        written_at: request.written_at.unwrap_or(found.now),
        exposures: found.exposed.own,
        fingerprint,
    })
}

fn owners(found: &DryRun, requirement: Requirement) -> Result<Vec<PersonId>, Problem> {
    let has_effects = !found.parties.of_effect.is_empty();
    let ownerless = found.parties.subjects.iter().find(|(id, _)| !found.owners.contains_key(*id));
    if let Some((id, _)) = ownerless.filter(|_| has_effects && requirement != Requirement::Forbidden) {
        let fix = "Ask an admin to add that person as an owner, or give the account another owner.";
        return Err(
            Code::NoReviewer.because(format!("The owner of `{id}` is not an owner in this workspace."), fix)
        );
    }
    let mut owners: BTreeSet<&PersonId> = found.owners.values().collect();
    if found.parties.subjects.is_empty() {
        owners.insert(&found.authority.delegation.terms.person);
    }
    Ok(owners.into_iter().cloned().collect())
}

fn deadline(found: &DryRun, stated: Option<Deadline>) -> Result<Timestamp, Problem> {
    let waits = found.steps.iter().fold(Span::ZERO, |sum, (_, resolved)| match resolved {
        Resolved::Wait(duration) => sum + *duration,
        _ => sum,
    });
    let deadline = match stated {
        Some(Deadline::At(deadline)) => deadline,
        Some(Deadline::In(span)) => found.now + span,
        None => found.now + waits + found.setup.settings.plan_lasts,
    };
    if deadline <= found.now {
        return Err(Code::InvalidValue
            .because("The deadline has passed.", "Give a later one, or leave it out.")
            .at("/deadline"));
    }
    Ok(deadline)
}

/// The plan's budget is what its nodes add up to, so nothing more can ever be spent.
fn budget(nodes: &[Node], grant: &Grant, stated: &Budget) -> Result<Budget, Problem> {
    let mut limits =
        vec![(&grant.per_plan, "the agent's budget per plan"), (stated, "the plan's own `budget`")];
    // Without a wait it all runs on one day, and would stop halfway.
    if nodes.iter().all(|node| node.kind() != NodeKind::Wait) {
        limits.push((&grant.per_day, "the agent's budget per day"));
    }
    let mut total = Budget::default();
    for node in nodes {
        total.add(&node.budget);
        for (limit, whose) in &limits {
            if let Some(part) = limit.exceeded_by(&total) {
                let problem = Code::OverBudget.because(
                    format!("This step takes `{part}` over {whose}."),
                    "Drop steps, or lower the amounts.",
                );
                return Err(problem
                    .at("/budget")
                    .in_step(&node.id)
                    .stopped_by(StopReason::EffectBudgetExhausted));
            }
        }
    }
    total.amount = total.amount.map(|amount| amount.min(amounts::UNREADABLE_AMOUNT));
    Ok(total)
}
