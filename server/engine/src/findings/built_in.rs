//! The built-in critic. It is given the claims' predicates and the target's id, and reads for itself.

use contract::{
    finding::{CriticVerdict, Probe, Truth},
    ids::{FindingId, TargetId},
    problem::Code,
    receipt::{About, Actor, Event},
    vault::Sensitivity,
    view::FindingView,
    vocabulary::Role,
};

use super::{
    Finding, Part, Pin,
    entry::Entry,
    read::{Performed, Wanted, Witness},
};
use crate::{Caller, Engine, Result, actions::trace_or_new, store::Ledger};

fn verdict<'a>(pins: impl Iterator<Item = &'a Pin>) -> Option<CriticVerdict> {
    let truths: Vec<_> = pins.map(|pin| pin.truth).collect();
    if truths.contains(&Some(Truth::Fails)) {
        return Some(CriticVerdict::Revise);
    }
    truths.iter().all(|truth| *truth == Some(Truth::Holds)).then_some(CriticVerdict::Accept)
}

impl Finding {
    pub(super) fn can_be_rederived(&self) -> bool {
        let claims = &self.round.claims;
        !self.is_erased()
            && claims.iter().any(|claim| claim.has_predicates)
            && !claims.iter().any(|claim| claim.has_moved_on)
    }
}

impl Engine {
    /// It keeps to the author's grant, or its answers would tell the author what it may not read.
    pub(super) async fn rederive(
        &self,
        author: &Witness,
        target: &TargetId,
        predicates: Vec<Vec<Probe>>,
    ) -> Result<Vec<Vec<Performed>>> {
        let wanted = |(index, probes)| Wanted { place: format!("/claims/{index}/predicates"), probes };
        self.perform(author, target, &predicates.into_iter().enumerate().map(wanted).collect::<Vec<_>>())
            .await
    }

    /// Has the built-in critic read again, as after a log has caught up or a label has aged.
    pub async fn check_finding(&self, caller: &Caller, id: &FindingId) -> Result<FindingView> {
        if caller.role().is_some() {
            caller.person_who_may(&[Role::Owner, Role::Manager], "have a finding checked")?;
        }
        let seen = Finding::load(&mut self.store.read(), &caller.workspace, caller.scope(), id).await?;
        let (seen, is_unconfirmed) = self.recheck(seen).await?;
        if !seen.can_be_rederived() {
            let detail = "The built-in critic has nothing to re-derive here.";
            return Err(Code::WrongState
                .because(detail, "The agent can revise the finding, with predicates.")
                .into());
        }
        let slot = Part::Predicates.of(seen.round.entry);
        let values = seen.values(&mut self.store.read(), std::slice::from_ref(&slot)).await?;
        let sensitivity = values.entry(&slot).map_or(Sensitivity::Private, |entry| entry.sensitivity);
        let author = self.witness(&seen.workspace, &seen.author, trace_or_new(None)?).await?;
        let reads =
            self.rederive(&author, &seen.target, Part::Predicates.list(seen.round.entry, &values)?).await?;

        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let mut finding = seen.reload(&mut ledger).await?;
        if finding.round.number == seen.round.number {
            enter(&mut ledger, &mut finding, &author, (reads, sensitivity)).await?;
        }
        ledger.commit().await?;
        Ok(FindingView { is_unconfirmed, ..self.finding_view(caller, &finding, false).await? })
    }
}

/// Adds the critic's answers to the present round. `sensitivity` is that of the predicates.
pub(super) async fn enter(
    ledger: &mut Ledger,
    finding: &mut Finding,
    author: &Witness,
    (reads, sensitivity): (Vec<Vec<Performed>>, Sensitivity),
) -> Result<()> {
    if reads.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let mut entry = Entry::begin(ledger, finding, author, &reads).await?;
    entry.sensitivity = entry.sensitivity.max(sensitivity);
    let critique = verdict(reads.iter().flatten().map(|read| &read.pin));
    for (index, (claim, reads)) in finding.round.claims.iter_mut().zip(reads).enumerate() {
        if reads.is_empty() {
            continue;
        }
        let pins = entry.pin(index, reads);
        let new = entry.review(ledger, None, verdict(pins.iter()), pins);
        match claim.reviews.iter_mut().find(|review| review.critic.is_none()) {
            None => claim.reviews.push(new),
            // What was true and has since been fixed is stale, and was never wrong.
            Some(old) if old.confirms() && !new.confirms() => old.has_lapsed |= new.objects(),
            Some(old) if old.objects() && new.verdict.is_none() => {}
            Some(old) => *old = new,
        }
    }
    let about = About { critique, ..About::default() };
    entry.finish(ledger, finding, Actor::Server, (Event::FindingCritiqued, about)).await
}
