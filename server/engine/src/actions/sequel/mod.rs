//! Plans that an owner has the server write from one that has ended: its undo, and what is left of it.
//!
//! Each is an ordinary new plan, with its own verdict and approval.

mod rest;
mod undo;

use contract::{
    ids::{PersonId, PlanId},
    manifest::{Node, Sealed, Sequel},
    problem::{Code, Problem},
    receipt::{About, Actor, Event},
    stop::Cause,
    vault::Vault,
    view::PlanStatus,
    vocabulary::{PlanState, Role, SequelKind},
};

use self::{
    rest::rest,
    undo::{reversal, undo},
};
use super::{required_reason, rewrite::earlier_edits};
use crate::{
    Caller, Catalog, Engine, Result,
    plan::{Fate, Plan},
    store::{Db, Ledger, vault},
};

impl Plan {
    fn effects_with<'a>(&'a self, fate: Fate, values: &'a Vault) -> impl Iterator<Item = &'a Node> {
        self.steps()
            .filter(move |(node, status)| node.kind().is_effect() && Fate::of(node, *status, values) == fate)
            .map(|(node, _)| node)
    }

    /// Whether there is anything for such a plan to do.
    pub(crate) fn calls_for(&self, kind: SequelKind, values: &Vault, catalog: &Catalog) -> bool {
        self.state.has_ended()
            && self.progress.flight.is_none()
            && !self.progress.has_erased_values
            && match kind {
                SequelKind::Undo => self
                    .effects_with(Fate::Happened, values)
                    .any(|node| reversal(self, node, values, catalog).is_some()),
                // One that never took effect is refreshed instead.
                SequelKind::Rest => {
                    self.has_taken_effect()
                        && self.state != PlanState::Rejected
                        && self.effects_with(Fate::DidNot, values).next().is_some()
                }
            }
    }

    pub(crate) fn is_owned_by(&self, person: &PersonId, role: Role) -> bool {
        role.can_own() && self.progress.owners.contains(person)
    }
}

impl Engine {
    /// The latest version of a plan's undo or remainder, unless that came to nothing and another may be made.
    pub(crate) async fn standing_sequel(
        &self,
        db: &mut Db,
        plan: &Plan,
        kind: SequelKind,
    ) -> Result<Option<Plan>> {
        let mut next = plan.progress.sequels.get(&kind).cloned();
        while let Some(id) = next {
            let sequel = self.load_plan(db, &plan.workspace, &id).await?;
            next = sequel.progress.superseded_by.clone();
            if next.is_none() && (!sequel.state.has_ended() || sequel.has_taken_effect()) {
                return Ok(Some(sequel));
            }
        }
        Ok(None)
    }

    /// Under the lock: the plan that a press just before this one made. Fails where `sealed` no longer fits.
    pub(super) async fn sequel_made_already(
        &self,
        ledger: &mut Ledger,
        sealed: &Sealed,
    ) -> Result<Option<Plan>> {
        let Some(sequel) = &sealed.sequel else { return Ok(None) };
        let earlier = ledger.plan(&sequel.of).await?;
        match (self.standing_sequel(ledger.db(), &earlier, sequel.kind).await?, &sealed.revision) {
            (Some(made), None) => return Ok(Some(made)),
            (Some(made), Some(revision)) if made.id != revision.of => {
                let detail = "Another plan has taken this one's place.";
                return Err(Code::WrongState.because(detail, "Open it from the earlier plan.").into());
            }
            _ => {}
        }
        if sequel.kind == SequelKind::Rest
            && self.standing_sequel(ledger.db(), &earlier, SequelKind::Undo).await?.is_some()
        {
            let detail = "This plan is being undone, so the rest of it no longer fits.";
            return Err(Code::WrongState.because(detail, "Have the agent propose afresh.").into());
        }
        Ok(None)
    }

    /// Notes on the earlier plan that the plan `id` follows it.
    pub(super) async fn record_sequel(
        &self,
        ledger: &mut Ledger,
        sequel: &Sequel,
        id: &PlanId,
        actor: &Actor,
    ) -> Result<()> {
        let mut earlier = ledger.plan(&sequel.of).await?;
        // What is being undone must not be built on.
        if sequel.kind == SequelKind::Undo
            && let Some(mut rest) = self.standing_sequel(ledger.db(), &earlier, SequelKind::Rest).await?
        {
            rest.stop(ledger, actor.clone(), Cause::PlanStopped.into(), None);
            ledger.save(&rest).await?;
        }
        earlier.progress.sequels.insert(sequel.kind, id.clone());
        earlier.progress.needs_attention = false;
        let about = About { sequel: Some(sequel.kind), related_plan: Some(id.clone()), ..About::default() };
        earlier.record(ledger, Event::Followed, actor.clone(), about);
        ledger.save(&earlier).await
    }

    /// Pressing again gives the plan that the first press made.
    pub async fn follow_with(
        &self,
        caller: &Caller,
        id: &PlanId,
        kind: SequelKind,
        reason: Option<&str>,
    ) -> Result<PlanStatus> {
        let (person, role) =
            caller.person_who_may(&[Role::Owner, Role::Manager], "undo or continue a plan")?;
        let reason = reason.filter(|reason| !reason.trim().is_empty()).map(required_reason).transpose()?;
        let plan = self.read_plan(caller, id).await?;
        let sealed = plan.sealed()?;
        if !plan.is_owned_by(person, role) {
            return Err(Code::Forbidden.because("Only a plan's owner can do this.", "Ask its owner.").into());
        }
        let mut db = self.store.read();
        let (values, earlier) =
            (vault::load(&mut db, id).await?, self.standing_sequel(&mut db, &plan, kind).await?);
        if let Some(earlier) = earlier {
            return self.status_of(caller, &caller.seeing(earlier)?).await;
        }
        let setup = self.setup(&plan.workspace);
        if !plan.calls_for(kind, &values, &setup.catalog) {
            return Err(nothing_to_do(&plan, kind).into());
        }
        let (mut rewrite, left_out) = match kind {
            SequelKind::Undo => undo(&plan, &values, &setup.catalog, reason),
            SequelKind::Rest => rest(&plan, &values, earlier_edits(&sealed))?,
        };
        rewrite.sequel = Some(Sequel { of: id.clone(), kind, by: person.clone(), left_out });
        self.propose_for(caller, &plan, rewrite).await
    }
}

fn nothing_to_do(plan: &Plan, kind: SequelKind) -> Problem {
    let (detail, fix) = match kind {
        _ if !plan.state.has_ended() => ("This plan has not ended.", "Stop it first, or let it finish."),
        _ if plan.progress.has_erased_values => {
            ("Values of this plan were erased.", "Have the agent propose afresh.")
        }
        _ if plan.progress.flight.is_some() => {
            ("One of this plan's steps is still unconfirmed.", "A manager settles that first.")
        }
        SequelKind::Undo => (
            "Nothing that this plan did can be undone from here.",
            "What was sent cannot be recalled. Put the rest right by hand.",
        ),
        SequelKind::Rest => {
            ("This plan has no remainder to propose.", "If none of it has run, refresh it instead.")
        }
    };
    Code::WrongState.because(detail, fix).in_state(plan.state)
}
