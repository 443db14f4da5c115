//! Puts a review page's view together.

mod alike;
mod approval;
mod edges;

use alike::alike;
use approval::{actions, covers, seats};
use contract::{
    ids::{PersonId, PlanId},
    vault::Slot,
    view::*,
    vocabulary::{Choice, NodeKind, Role, SequelKind, StepStatus},
};
use edges::edges;

use super::{Reading, difference, results};
use crate::{
    Caller, Engine, Error, Result,
    plan::Plan,
    store::{agents, decisions, people, receipts},
    wording,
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
        let (mut db, now) = (self.store.read(), self.now());
        let range = receipts::Range {
            after: None,
            before: Some(plan.progress.last_receipt + 1),
            newest_first: true,
            limit: RECEIPTS_SHOWN + 1,
            events: &[],
        };
        let receipts = super::page(
            receipts::list(&mut db, receipts::Selection::Plan(id), range).await?,
            RECEIPTS_SHOWN,
            |receipt| receipt.number,
            |receipt| self.explained(receipt),
        );
        let delegator = match &plan.manifest {
            Some(sealed) => sealed.delegation.person.clone(),
            None => {
                agents::get(&mut db, &plan.workspace, &plan.agent).await?.authority.delegation.terms.person
            }
        };
        let involved: Vec<&PersonId> = plan
            .progress
            .owners
            .iter()
            .chain(made.iter().map(|made| &made.person))
            .chain([&delegator])
            .collect();
        let people = people::named(&mut db, involved).await?;
        let named = |id: &PersonId| people.iter().find(|person| person.id == *id).cloned();
        let unknown = || Tile {
            headline: "Not known yet".to_owned(),
            detail: "The plan was not submitted".to_owned(),
            alert: false,
        };
        let mut review = Review {
            plan: status,
            now,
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
            seats: seats(&plan, &made, person, role, named),
            round_reason: plan.progress.round_cause.map(|cause| cause.meaning().to_owned()),
            covers: String::new(),
            may: actions(&plan, &made, person, role),
            revision: None,
            replacement: None,
            follows: None,
            fates: StepFates::default(),
            alike: Vec::new(),
            reassign_to: Vec::new(),
            more_receipts: receipts.next.is_some(),
            has_erased_values: plan.progress.has_erased_values,
            receipts: receipts.items,
        };
        let values = super::values_for(&mut db, caller, &plan).await?;
        let Some(sealed) = &plan.manifest else {
            let catalog = &self.setup(&plan.workspace).catalog;
            (review.steps, review.edges) =
                super::draft::steps(catalog, &values, role, plan.state.has_ended())?;
            return Ok(review);
        };
        let reading = Reading::new(self, sealed, &values, role);
        review.may.reveal = !reading.revealable(None).is_empty();
        review.subjects = reading.names.subjects.values().cloned().collect();
        review.purpose = reading.slot(&Slot::purpose(), None);
        review.story = values.entry(&Slot::story()).map(|_| reading.slot(&Slot::story(), None));
        review.consequences =
            reading.consequences(self.setup(&plan.workspace).settings.approval_lapses_after);
        review.findings = self.cited_by(&mut db, caller, sealed).await?;
        review.covers = covers(&plan, &reading);
        review.edges = edges(sealed);
        review.folds = reading.folds();
        review.steps =
            plan.steps().map(|(node, status)| reading.step(node, status, now, review.may.edit)).collect();
        annotate(&mut review, &plan);
        let doomed = super::outlook::doomed(&plan, sealed, now);
        for step in &mut review.steps {
            step.notes.extend(doomed.get(&step.id).map(|why| Note {
                label: "Will not run".to_owned(),
                text: (*why).to_owned(),
                alert: true,
            }));
        }
        if !reading.names.moved_on.is_empty() && !plan.state.has_ended() {
            let detail = "A record has changed since".to_owned();
            review.consequences.stops = Tile { headline: "It cannot finish".to_owned(), detail, alert: true };
        }
        if !doomed.is_empty() {
            let detail = format!("{} cannot run in time", wording::count(doomed.len(), "action"));
            review.consequences.stops = Tile { headline: "It cannot finish".to_owned(), detail, alert: true };
        }
        if let Some(revision) = &sealed.revision {
            let earlier = self.load_plan(&mut db, &plan.workspace, &revision.of).await?;
            let (difference, changes) =
                difference::between(self, &mut db, caller, (&earlier, &plan), &earlier.id).await?;
            review.steps.iter_mut().for_each(|step| step.change = changes.get(&step.id).copied());
            let has_new_evidence =
                review.steps.iter().any(|step| step.kind == NodeKind::Read && step.change.is_some());
            for step in review.steps.iter_mut().filter(|step| {
                step.kind == NodeKind::Inference && has_new_evidence && revision.editor.is_some()
            }) {
                let text =
                    "This was worked out before the evidence changed. Check that it still holds".to_owned();
                step.notes.push(Note { label: "Evidence changed".to_owned(), text, alert: true });
            }
            review.revision = Some(difference);
        }
        if let Some(later) = &plan.progress.superseded_by {
            let later = self.load_plan(&mut db, &plan.workspace, later).await?;
            review.replacement =
                Some(difference::between(self, &mut db, caller, (&plan, &later), &later.id).await?.0);
        }
        if let Some(sequel) = &sealed.sequel {
            review.follows = Some(results::origin(self, &mut db, caller, sequel).await?);
        }
        if plan.state.has_ended() {
            review.fates = reading.fates(&plan);
            let catalog = &self.setup(&plan.workspace).catalog;
            let is_offered = |kind| plan.is_owned_by(person, role) && plan.calls_for(kind, &values, catalog);
            let is_undone = self.standing_sequel(&mut db, &plan, SequelKind::Undo).await?.is_some();
            review.may.undo = is_offered(SequelKind::Undo) && !is_undone;
            review.may.propose_rest = is_offered(SequelKind::Rest)
                && !is_undone
                && self.standing_sequel(&mut db, &plan, SequelKind::Rest).await?.is_none();
        }
        if !plan.state.has_ended() {
            review.alike = alike(&mut db, caller, &plan, &values, &reading, now).await?;
        }
        if review.may.reassign {
            let is_involved = |id: &PersonId| {
                plan.progress.owners.contains(id)
                    || made.iter().any(|made| made.round == plan.progress.round && made.person == *id)
            };
            let members = people::directory(&mut db, &plan.workspace).await?.into_iter();
            review.reassign_to = members
                .filter(|member| member.role.can_own() && !is_involved(&member.person.id))
                .map(|member| member.person)
                .collect();
        }
        Ok(review)
    }
}

/// Adds what only the plan's progress knows.
fn annotate(review: &mut Review, plan: &Plan) {
    let approved =
        review.seats.iter().filter(|seat| matches!(seat.decision, Some((Choice::Approve, _)))).count();
    for step in &mut review.steps {
        step.stop = review
            .plan
            .stop
            .as_ref()
            .filter(|stop| stop.step.as_ref() == Some(&step.id))
            .map(|stop| stop.sentence.clone());
        match (step.kind, step.status) {
            (NodeKind::Decision, StepStatus::Running) => {
                step.caption = format!("{approved} of {} approved", review.seats.len())
            }
            (NodeKind::Decision, StepStatus::Done) => step.caption = "Approved".to_owned(),
            (NodeKind::Decision, StepStatus::Failed) => step.caption = "Rejected".to_owned(),
            (NodeKind::Decision, StepStatus::Blocked) => step.caption = "Not decided".to_owned(),
            (NodeKind::Decision, _) => step.caption = "Asked after the wait".to_owned(),
            _ => {}
        }
        if let Some(until) = plan.progress.waits.get(&step.id) {
            step.caption = format!("Ends in {}", until.since(review.now).in_words());
        }
        if plan.progress.delay.as_ref().is_some_and(|delay| delay.is_held && delay.step == step.id) {
            let text =
                "Another plan did the same thing, and it is not yet known whether that happened".to_owned();
            step.notes.insert(0, Note { label: "On hold".to_owned(), text, alert: true });
        }
        if let Some(finding) =
            plan.progress.late_finding.as_ref().filter(|finding| finding.step.as_ref() == Some(&step.id))
        {
            step.stop = Some(finding.cause.meaning().to_owned());
        }
    }
}
