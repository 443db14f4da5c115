//! Everything that the gate is told, owned, so that a case can change any of it.

use std::collections::HashMap;

use countersign_contract::{
    authority::{Authority, Delegation, Grant, Versioned},
    budget::Budget,
    digest::Digest,
    gate::*,
    ids::{AgentId, PersonId, StepId, TargetId, WorkspaceId},
    manifest::{Detail, Effect, Inference, Manifest, Node, Sealed},
    time::{Span, Timestamp},
    vault::Vault,
    vocabulary::{PlanState, Role, StepStatus},
};
use serde_json::Value;

use crate::plan::{self, READS, id, ids, now};

pub const ROUND: u32 = 2;
pub const LAPSE: Span = Span::minutes(15);

pub struct Approval {
    pub person: PersonId,
    /// `None` stands for the manifest's digest, whatever a case has made of the manifest.
    pub digest: Option<Digest>,
    pub round: u32,
    pub looked_at: Timestamp,
}

pub struct World {
    pub step: StepId,
    pub manifest: Manifest,
    pub vault: Vault,
    pub state: PlanState,
    /// A node that is left out is done.
    pub statuses: HashMap<StepId, StepStatus>,
    /// How many statuses the gate is given.
    pub statuses_known: usize,
    /// `None` stands for the manifest's digest.
    pub filed_digest: Option<Digest>,
    pub workspace: WorkspaceId,
    pub agent: AgentId,
    pub workspace_stopped: bool,
    pub agent_stopped: bool,
    pub authority: Authority,
    pub members: Vec<Member>,
    pub policy: Digest,
    pub revision: Option<Digest>,
    pub target: Option<TargetId>,
    pub owners: Vec<PersonId>,
    pub approvals: Vec<Approval>,
    pub opened_at: Timestamp,
    pub last_progress_at: Timestamp,
    pub last_wait_ended_at: Option<Timestamp>,
    pub spent_in_plan: Budget,
    pub spent_today: Budget,
    pub privately_exposed: bool,
    pub alike: Alike,
    pub observed: Observed,
    pub asked: Option<Asked>,
}

impl World {
    /// The moment at which the effect `step` is due and permitted.
    pub fn before(step: &str) -> World {
        let mut vault = Vault::default();
        let manifest = plan::manifest(&mut vault);
        let delegation = Delegation { person: id("dana"), expires_at: None };
        let grant = Grant { operations: ids(&["crm.*"]), ..Grant::default() };
        let people =
            [("dana", Role::Owner), ("olive", Role::Owner), ("omar", Role::Owner), ("mona", Role::Manager)];
        let member = |(name, role)| Member { id: id(name), email: format!("{name}@acme.example"), role };
        let subject =
            Subject { owner: Some("olive@acme.example".into()), contacts: ids(&["buyer@northwind.example"]) };
        let mut world = World {
            step: id(step),
            vault,
            state: PlanState::Running,
            statuses: [(id(step), StepStatus::Pending), (id("send"), StepStatus::Pending)].into(),
            statuses_known: usize::MAX,
            filed_digest: None,
            workspace: manifest.workspace.clone(),
            agent: manifest.agent.clone(),
            workspace_stopped: false,
            agent_stopped: false,
            authority: Authority {
                delegation: Versioned {
                    version: manifest.delegation.version,
                    revoked: false,
                    terms: delegation,
                },
                grant: Versioned { version: manifest.grant_version, revoked: false, terms: grant },
            },
            members: people.map(member).to_vec(),
            policy: manifest.policy,
            revision: Some(Digest::of("revision")),
            target: Some(id("sandbox")),
            owners: ids(&["olive"]),
            approvals: Vec::new(),
            opened_at: now() - Span::minutes(30),
            last_progress_at: now() - Span::minutes(1),
            last_wait_ended_at: None,
            spent_in_plan: Budget::default(),
            spent_today: Budget::default(),
            privately_exposed: false,
            alike: Alike::default(),
            observed: Observed {
                evidence: READS.map(|read| (id(read), Ok(()))).into(),
                records: Vec::new(),
                subjects: [(id("northwind"), Ok(subject))].into(),
                version: Some("5".into()),
                earlier_try: None,
                lapsed_finding: None,
                unconfirmed_target: None,
            },
            asked: None,
            manifest,
        };
        world.observed.records = vec![Ok(()); world.effect().records.len()];
        world.approve("olive");
        world
    }

    pub fn decide(&self) -> Result<Permit, Refusal> {
        let plan = Sealed::new(self.manifest.clone()).unwrap();
        let status_of = |node: &Node| self.statuses.get(&node.id).copied().unwrap_or(StepStatus::Done);
        let statuses: Vec<_> = plan.nodes.iter().map(status_of).take(self.statuses_known).collect();
        let signature = |approval: &Approval| Signature {
            person: approval.person.clone(),
            digest: approval.digest.unwrap_or(plan.digest()),
            round: approval.round,
            looked_at: approval.looked_at,
        };
        let signatures: Vec<_> = self.approvals.iter().map(signature).collect();
        let facts = Facts {
            plan: &id("pl_1"),
            state: self.state,
            standing: Standing {
                time: now(),
                workspace: &self.workspace,
                agent: &self.agent,
                digest: self.filed_digest.unwrap_or(plan.digest()),
                workspace_stopped: self.workspace_stopped,
                agent_stopped: self.agent_stopped,
                authority: &self.authority,
                members: &self.members,
                policy: self.policy,
                operation: self.revision,
                target: self.target.as_ref(),
            },
            round: Round {
                number: ROUND,
                opened_at: self.opened_at,
                owners: &self.owners,
                signatures: &signatures,
                last_progress_at: self.last_progress_at,
                lapses_after: LAPSE,
                last_wait_ended_at: self.last_wait_ended_at,
            },
            statuses: &statuses,
            spent_in_plan: &self.spent_in_plan,
            spent_today: &self.spent_today,
            privately_exposed: self.privately_exposed,
            alike: self.alike,
            observed: &self.observed,
            asked: self.asked.as_ref(),
        };
        decide(&plan, &self.vault, &self.step, &facts)
    }

    pub fn node_called(&mut self, name: &str) -> &mut Node {
        self.manifest.nodes.iter_mut().find(|node| node.id.as_str() == name).unwrap()
    }

    /// The node that is due.
    pub fn node(&mut self) -> &mut Node {
        self.node_called(self.step.clone().as_str())
    }

    pub fn effect_called(&mut self, name: &str) -> &mut Effect {
        match &mut self.node_called(name).detail {
            Detail::Mutation(effect) | Detail::Disclosure(effect) => effect,
            _ => panic!("{name} is not an effect"),
        }
    }

    /// The effect that is due.
    pub fn effect(&mut self) -> &mut Effect {
        self.effect_called(self.step.clone().as_str())
    }

    pub fn inference(&mut self, name: &str) -> &mut Inference {
        match &mut self.node_called(name).detail {
            Detail::Inference(inference) => inference,
            _ => panic!("{name} is not an inference"),
        }
    }

    pub fn grant(&mut self) -> &mut Grant {
        &mut self.authority.grant.terms
    }

    pub fn subject(&mut self) -> &mut Subject {
        self.observed.subjects.get_mut("northwind").unwrap().as_mut().unwrap()
    }

    pub fn approve(&mut self, person: &str) {
        let looked_at = now() - Span::minutes(10);
        self.approvals.push(Approval { person: id(person), digest: None, round: ROUND, looked_at });
    }

    pub fn set_status(&mut self, step: &str, status: StepStatus) {
        self.statuses.insert(id(step), status);
    }

    pub fn set_role(&mut self, person: &str, role: Role) {
        self.members.iter_mut().find(|member| member.id.as_str() == person).unwrap().role = role;
    }

    pub fn remove_member(&mut self, person: &str) {
        self.members.retain(|member| member.id.as_str() != person);
    }

    pub fn ask(&mut self, call: &str, input: Value) {
        self.asked = Some(Asked { call: call.into(), input: input.as_object().unwrap().clone() });
    }
}
