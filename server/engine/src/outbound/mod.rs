//! Keeps the list of what left the workspace in step with the receipts, in the transaction that writes them.

mod addressees;

use std::{collections::BTreeSet, sync::Arc};

use addressees::{addressees, domain_of, storable, url_fields};
use contract::{
    ids::{PersonId, PlanId, StepId, WorkspaceId},
    json,
    manifest::{Node, Sealed},
    receipt::{About, Actor, Event, Receipt},
    stop::Cause,
    vault::Slot,
    view::{AccountView, Addressee, Delivery, DisclosureKind},
    vocabulary::{EffectClass, NodeKind, PlanState, Requirement, Role, StepStatus},
};
use indexmap::IndexSet;

use crate::{
    Engine, Result,
    plan::Plan,
    store::{
        Db, decisions,
        disclosures::{self, Block, Disclosure, Facts},
        vault,
    },
    views::Reading,
    wording,
};

/// What one receipt means for the list.
pub struct Change {
    plan: PlanId,
    sealed: Arc<Sealed>,
    steps: Vec<StepId>,
    what: What,
}

enum What {
    Sent(Delivery),
    Learnt(Delivery),
    DidNotHappen,
    Blocked(PlanState),
    /// Values have left the vault, and so must leave the list.
    Erased,
}

/// Empty for a step that keeps to the workspace and promises nothing.
fn kinds(node: &Node) -> Vec<DisclosureKind> {
    let leaves = node.kind() == NodeKind::Disclosure;
    let kind = |class: &EffectClass| match class {
        EffectClass::Commitment => Some(DisclosureKind::Commitment),
        EffectClass::Message => leaves.then_some(DisclosureKind::Message),
        EffectClass::Export => Some(DisclosureKind::Export),
        EffectClass::PermissionChange => leaves.then_some(DisclosureKind::Share),
        EffectClass::Update | EffectClass::Deletion | EffectClass::Merge => None,
    };
    let kinds: Vec<_> = node.effects.iter().filter_map(kind).collect();
    if kinds.is_empty() && leaves { vec![DisclosureKind::Other] } else { kinds }
}

impl Change {
    pub fn of(plan: &Plan, event: Event, about: &About) -> Option<Self> {
        let sealed = plan.manifest.as_ref()?;
        let cause = about.stop.as_ref().map(|stop| stop.cause);
        let is_block = match event {
            Event::Sealed => plan.state == PlanState::Forbidden,
            Event::Stopped => cause != Some(Cause::Cancelled),
            event => event == Event::Rejected,
        };
        let (steps, what) = if event == Event::Erased {
            (Vec::new(), What::Erased)
        } else if is_block {
            let unsent =
                plan.steps().filter(|(node, status)| !status.may_have_happened() && !kinds(node).is_empty());
            (unsent.map(|(node, _)| node.id.clone()).collect(), What::Blocked(plan.state))
        } else {
            let node = sealed.node(about.step.as_ref()?).filter(|node| !kinds(node).is_empty())?;
            let is_resend = plan.progress.flight.as_ref().is_some_and(|flight| flight.is_unconfirmed());
            let what = match event {
                Event::Intent if !is_resend => What::Sent(Delivery::Sending),
                Event::Doubted => What::Sent(Delivery::Unconfirmed),
                Event::Checked if cause == Some(Cause::HappenedAnyway) => What::Sent(Delivery::Mismatch),
                Event::Outcome | Event::Checked | Event::Settled => match about.status? {
                    StepStatus::Running | StepStatus::Checking => return None,
                    StepStatus::Verified => What::Learnt(Delivery::Verified),
                    StepStatus::Unverifiable => What::Learnt(Delivery::Unverifiable),
                    StepStatus::Done => What::Learnt(Delivery::Settled),
                    StepStatus::Unconfirmed | StepStatus::Abandoned => What::Learnt(Delivery::Unconfirmed),
                    StepStatus::Mismatch => What::Learnt(Delivery::Mismatch),
                    StepStatus::Pending | StepStatus::Failed | StepStatus::Blocked => What::DidNotHappen,
                },
                _ => return None,
            };
            (vec![node.id.clone()], what)
        };
        Some(Self { plan: plan.id.clone(), sealed: sealed.clone(), steps, what })
    }

    pub async fn apply(&self, engine: &Engine, db: &mut Db, receipt: &Receipt) -> Result<()> {
        let workspace = &receipt.workspace;
        let (step, outcome, block) = match (&self.what, self.steps.first()) {
            (What::Erased, _) => return self.forget_erased(engine, db, workspace).await,
            (_, None) => return Ok(()),
            (What::Learnt(outcome), Some(step)) => {
                return disclosures::set_outcome(db, &self.plan, step, *outcome).await;
            }
            (What::DidNotHappen, Some(step)) => {
                return disclosures::remove(db, workspace, &self.plan, step).await;
            }
            (What::Sent(outcome), Some(step)) => (step, *outcome, None),
            (What::Blocked(state), Some(step)) => {
                (step, Delivery::Blocked, Some(self.block(engine, *state, receipt)))
            }
        };
        let nodes: Vec<&Node> = self.steps.iter().filter_map(|step| self.sealed.node(step)).collect();

        let values = vault::load_some(db, vault::Holder::Plan(&self.plan), &slots(engine, &nodes)).await?;
        // Written as for the role that sees least, since every role that sees the list sees the same one.
        let reading = Reading::new(engine, &self.sealed, &values, Role::Compliance);

        let (mut recipients, domains) = addressees(engine, &reading, &nodes, block.is_some());
        for recipient in recipients.iter_mut().filter(|_| block.is_none()) {
            if let Some(address) = &recipient.address {
                recipient.first_time = !disclosures::has_reached(db, workspace, address).await?;
            }
        }
        let approvers = self.approvers(db, &receipt.about, block.as_ref()).await?;
        let verdict = &self.sealed.verdict;
        let rulings = verdict.rulings.iter().filter(|_| verdict.requirement == Requirement::Allow);
        let facts = Facts {
            steps: self.steps.clone(),
            title: reading.doing(&nodes),
            promises: promises(&reading, &nodes),
            kinds: nodes.iter().flat_map(|node| kinds(node)).collect(),
            domains,
            channels: nodes.iter().filter_map(|node| node.effect()?.channel.clone()).collect(),
            accounts: accounts(&reading, &nodes),
            agent: self.sealed.agent.clone(),
            approvers,
            standing_rules: rulings
                .filter(|ruling| ruling.steps.contains(step))
                .map(|ruling| ruling.rule.clone())
                .collect(),
            block,
        };
        let disclosure = Disclosure {
            number: receipt.number,
            at: receipt.at,
            plan: self.plan.clone(),
            step: step.clone(),
            outcome,
            is_private: nodes.iter().any(|node| node.is_private()),
            is_first_time: recipients.iter().any(|recipient| recipient.first_time),
            facts,
        };
        disclosures::add(db, workspace, &disclosure, &recipients).await
    }

    /// Where the receipt names none, those whose approval stood in its round.
    async fn approvers(&self, db: &mut Db, about: &About, block: Option<&Block>) -> Result<Vec<PersonId>> {
        if let Some(approvers) = &about.approvers {
            return Ok(approvers.clone());
        }
        if block.is_some_and(|block| block.state == PlanState::Forbidden) {
            return Ok(Vec::new());
        }
        let made = decisions::of_plan(db, &self.plan).await?.into_iter();
        let standing = made.filter(|made| made.is_standing_approval() && Some(made.round) == about.round);
        Ok(standing.map(|made| made.person).collect())
    }

    /// Writes the plan's rows again from what the vault still holds.
    async fn forget_erased(&self, engine: &Engine, db: &mut Db, workspace: &WorkspaceId) -> Result<()> {
        let values = vault::load(db, &self.plan).await?;
        let reading = Reading::new(engine, &self.sealed, &values, Role::Compliance);
        for mut row in disclosures::of_plan(db, &self.plan).await? {
            let nodes: Vec<&Node> =
                row.facts.steps.iter().filter_map(|step| self.sealed.node(step)).collect();
            let (remaining, mut domains) = addressees(engine, &reading, &nodes, row.facts.block.is_some());
            let others = nodes.iter().filter_map(|node| values.value(&Slot::other_recipients(&node.id)));
            let mut remaining: BTreeSet<String> =
                remaining.into_iter().filter_map(|kept| kept.address).collect();
            remaining.extend(others.flat_map(json::strings).map(storable));
            let listed = disclosures::recipients(db, workspace, std::slice::from_ref(&row)).await?;
            let mut recipients: Vec<Addressee> = listed.into_iter().map(|(_, recipient)| recipient).collect();
            for recipient in &mut recipients {
                recipient.address.take_if(|address| !remaining.contains(address));
                domains.extend(recipient.address.as_deref().and_then(domain_of).map(str::to_owned));
            }
            disclosures::delete(db, workspace, &row).await?;
            let (title, promises, accounts) =
                (reading.doing(&nodes), promises(&reading, &nodes), accounts(&reading, &nodes));
            row.facts = Facts { title, promises, accounts, domains, ..row.facts };
            disclosures::add(db, workspace, &row, &recipients).await?;
        }
        Ok(())
    }

    fn block(&self, engine: &Engine, state: PlanState, receipt: &Receipt) -> Block {
        let reasons = match &receipt.about.stop {
            Some(stop) => {
                vec![wording::about_some_step(stop.cause.meaning())]
            }
            None if state == PlanState::Rejected => vec![state.meaning().to_owned()],
            None => {
                let rules = engine.verdict(&self.sealed).rules.into_iter();
                rules.filter(|rule| rule.requirement == Requirement::Forbidden).map(|rule| rule.why).collect()
            }
        };
        let by = match &receipt.actor {
            Actor::Person { id, .. } if state != PlanState::Forbidden => Some(id.clone()),
            _ => None,
        };
        Block { state, by, reasons }
    }
}

fn promises(reading: &Reading, nodes: &[&Node]) -> Vec<String> {
    nodes.iter().flat_map(|node| reading.promised_by(node)).collect::<IndexSet<_>>().into_iter().collect()
}

fn accounts(reading: &Reading, nodes: &[&Node]) -> BTreeSet<AccountView> {
    let subjects = nodes.iter().filter_map(|node| node.effect()).flat_map(|effect| &effect.subjects);
    subjects.map(|id| AccountView { name: reading.subjects([id]).concat(), id: id.clone() }).collect()
}

fn slots(engine: &Engine, nodes: &[&Node]) -> Vec<Slot> {
    let mut slots = vec![Slot::names()];
    for node in nodes {
        let lists = node.effect().into_iter().flat_map(|effect| &effect.recipients);
        let fields = lists.map(|list| list.field.clone()).chain(url_fields(engine, node));
        slots.extend(fields.map(|field| Slot::input(&node.id, &field)).chain([Slot::frozen(&node.id)]));
    }
    slots
}
