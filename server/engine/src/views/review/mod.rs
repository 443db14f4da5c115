//! Puts a review page's view together.

mod alike;
mod approval;
mod edges;
mod remarks;

use alike::alike;
use approval::{actions, covers, seats};
use contract::{
    ids::{PersonId, PlanId},
    manifest::Sealed,
    time::Span,
    vault::{Slot, Vault},
    view::*,
    vocabulary::{Role, SequelKind},
};
use edges::edges;

use super::{Reading, consequences::tile, difference, draft, results};
use crate::{
    Caller, Engine, Error, Result,
    plan::Plan,
    store::{Db, agents, decisions, decisions::Decision, people, receipts},
};

const RECEIPTS_SHOWN: u32 = 50;

impl Engine {
    pub async fn review(&self, caller: &Caller, id: &PlanId) -> Result<Review> {
        let (person, role) =
            caller.person_who_may(&[Role::Owner, Role::Manager, Role::Compliance], "open a plan")?;
        let plan = self.read_plan(caller, id).await?;
        let mut made = decisions::of_plan(&mut self.store.read(), id).await?;
        // The plan's row is the moment that this view shows. The event stream carries on from there.
        made.retain(|made| made.receipt <= plan.progress.last_receipt);
        let status = self.status_with(caller, &plan, &made).await?;
        let opening = Opening { engine: self, caller, person, role, plan: &plan, made: &made };
        let (db, setup) = (&mut self.store.read(), self.setup(&plan.workspace));
        let mut review = opening.outline(db, status).await?;
        let values = super::values_for(db, caller, &plan).await?;
        let Some(sealed) = &plan.manifest else {
            (review.steps, review.edges) =
                draft::steps(&setup.catalog, &values, role, plan.state.has_ended())?;
            return Ok(review);
        };
        let reading = Reading::new(self, sealed, &values, role);
        describe(&mut review, &plan, &reading, setup.settings.approval_lapses_after);
        review.findings = self.cited_by(db, caller, sealed).await?;
        opening.add_relatives(db, &mut review, sealed).await?;
        if plan.state.has_ended() {
            review.fates = reading.fates(&plan);
            opening.offer_sequels(db, &mut review.may, &values).await?;
        } else {
            review.alike = alike(db, caller, &plan, &values, &reading, review.now).await?;
        }
        if review.may.reassign {
            review.reassign_to = opening.stand_ins(db).await?;
        }
        Ok(review)
    }
}

/// Adds what a sealed plan says of itself.
fn describe(review: &mut Review, plan: &Plan, reading: &Reading, lapses_after: Span) {
    let (now, can_edit) = (review.now, review.may.edit);
    review.may.reveal = !reading.revealable(None).is_empty();
    review.subjects = reading.names.subjects.values().cloned().collect();
    review.purpose = reading.slot(&Slot::purpose(), None);
    review.story = reading.vault.entry(&Slot::story()).map(|_| reading.slot(&Slot::story(), None));
    review.consequences = reading.consequences(lapses_after);
    review.covers = covers(plan, reading);
    review.edges = edges(reading.sealed);
    review.folds = reading.folds();
    review.steps = plan.steps().map(|(node, status)| reading.step(node, status, now, can_edit)).collect();
    remarks::progress(review, plan);
    remarks::obstacles(review, plan, reading);
}

/// One person opening one plan.
#[derive(Clone, Copy)]
struct Opening<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    person: &'a PersonId,
    role: Role,
    plan: &'a Plan,
    made: &'a [Decision],
}

impl Opening<'_> {
    /// All that a draft has too, besides its steps.
    async fn outline(self, db: &mut Db, status: PlanStatus) -> Result<Review> {
        let Self { engine, person, role, plan, made, .. } = self;
        let receipts = self.latest_receipts(db).await?;
        let delegator = match &plan.manifest {
            Some(sealed) => sealed.delegation.person.clone(),
            None => agents::get(db, &plan.workspace, &plan.agent).await?.authority.delegation.terms.person,
        };
        let involved: Vec<&PersonId> = plan
            .progress
            .owners
            .iter()
            .chain(made.iter().map(|made| &made.person))
            .chain([&delegator])
            .collect();
        let people = people::named(db, involved).await?;
        let named = |id: &PersonId| people.iter().find(|person| person.id == *id).cloned();
        let unknown = || tile("Not known yet", "The plan was not submitted", false);
        Ok(Review {
            plan: status,
            now: engine.now(),
            on_behalf_of: named(&delegator)
                .ok_or(Error::Internal("a plan names a person who does not exist"))?,
            subjects: Vec::new(),
            purpose: Shown::Nothing,
            story: None,
            findings: Vec::new(),
            consequences: Consequences {
                changes: unknown(),
                leaves: unknown(),
                promises: unknown(),
                undo: unknown(),
                stops: unknown(),
            },
            steps: Vec::new(),
            edges: Vec::new(),
            folds: Vec::new(),
            seats: seats(plan, made, person, role, named),
            round_reason: plan.progress.round_cause.map(|cause| cause.meaning().to_owned()),
            covers: String::new(),
            may: actions(plan, made, person, role),
            revision: None,
            replacement: None,
            follows: None,
            fates: StepFates::default(),
            alike: Vec::new(),
            reassign_to: Vec::new(),
            more_receipts: receipts.next.is_some(),
            has_erased_values: plan.progress.has_erased_values,
            receipts: receipts.items,
        })
    }

    async fn latest_receipts(self, db: &mut Db) -> Result<Page<ReceiptView>> {
        let range = receipts::Range {
            after: None,
            before: Some(self.plan.progress.last_receipt + 1),
            newest_first: true,
            limit: RECEIPTS_SHOWN + 1,
            events: &[],
        };
        Ok(super::page(
            receipts::list(db, receipts::Selection::Plan(&self.plan.id), range).await?,
            RECEIPTS_SHOWN,
            |receipt| receipt.number,
            |receipt| self.engine.explained(receipt),
        ))
    }

    /// The plans that this one revises, was replaced by, or follows.
    async fn add_relatives(self, db: &mut Db, review: &mut Review, sealed: &Sealed) -> Result<()> {
        let Self { engine, caller, plan, .. } = self;
        if let Some(revision) = &sealed.revision {
            let earlier = engine.load_plan(db, &plan.workspace, &revision.of).await?;
            let (difference, changes) =
                difference::between(engine, db, caller, (&earlier, plan), &earlier.id).await?;
            remarks::revised(review, &changes, revision.editor.is_some());
            review.revision = Some(difference);
        }
        if let Some(later) = &plan.progress.superseded_by {
            let later = engine.load_plan(db, &plan.workspace, later).await?;
            review.replacement =
                Some(difference::between(engine, db, caller, (plan, &later), &later.id).await?.0);
        }
        if let Some(sequel) = &sealed.sequel {
            review.follows = Some(results::origin(engine, db, caller, sequel).await?);
        }
        Ok(())
    }

    async fn offer_sequels(self, db: &mut Db, may: &mut Actions, values: &Vault) -> Result<()> {
        let Self { engine, person, role, plan, .. } = self;
        let catalog = &engine.setup(&plan.workspace).catalog;
        let is_offered = |kind| plan.is_owned_by(person, role) && plan.calls_for(kind, values, catalog);
        let is_undone = engine.standing_sequel(db, plan, SequelKind::Undo).await?.is_some();
        may.undo = is_offered(SequelKind::Undo) && !is_undone;
        may.propose_rest = is_offered(SequelKind::Rest)
            && !is_undone
            && engine.standing_sequel(db, plan, SequelKind::Rest).await?.is_none();
        Ok(())
    }

    /// Those who could take over an owner's review.
    async fn stand_ins(self, db: &mut Db) -> Result<Vec<PersonView>> {
        let members = people::directory(db, &self.plan.workspace).await?.into_iter();
        let progress = &self.plan.progress;
        let is_involved = |id: &PersonId| {
            progress.owners.contains(id)
                || self.made.iter().any(|made| made.round == progress.round && made.person == *id)
        };
        let free = members.filter(|member| member.role.can_own() && !is_involved(&member.person.id));
        Ok(free.map(|member| member.person).collect())
    }
}
