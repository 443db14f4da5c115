//! Another agent as the critic. Of a finding's values, this module loads the claims' texts and no other.

use contract::{
    authority::Grant,
    finding::{CriticVerdict, Critique, FindingLabel, Truth},
    ids::{AgentId, FindingId},
    problem::{Code, Problem},
    receipt::{About, Event},
    time::Timestamp,
    trace::TraceId,
    vault::{Entry as Stored, Sensitivity},
    view::{Brief, BriefClaim, CritiqueTaken, Page},
    vocabulary::Label,
};
use serde::Deserialize;

use super::{Finding, Part, Review, entry::Entry, read::Wanted};
use crate::{
    Caller, Catalog, Engine, PageQuery, Result,
    actions::{admitted, trace_or_new},
    seal::Runs,
    store::{Db, Ledger, exposures, findings, plans::Scope},
    views,
};

const MOST_BRIEFS: u32 = 50;
/// A finding that one critic has answered may wait for another for good, so a page looks past many.
const STRETCH: u32 = 100;
const MOST_STRETCHES: usize = 50;

/// Claims can speak of any account and of whatever their author has read, so the grant has to be as wide.
fn may_be_handed(grant: &Grant, catalog: &Catalog, finding: &Finding, claims: &Stored) -> bool {
    let reads = || catalog.operations().filter(|operation| !operation.entry.kind.is_effect());
    let mut private =
        reads().filter(|read| read.entry.strictest_label() == Label::Private).map(|read| &read.id.name);
    grant.subjects.is_none()
        && reads().any(|read| read.system.target == finding.target && grant.allows(&read.id.name))
        && (claims.sensitivity != Sensitivity::Private
            || private.all(|name| grant.allows(name) && !grant.fields.contains_key(name)))
}

fn refuse_author(finding: &Finding, critic: &AgentId) -> Result<(), Problem> {
    if finding.author != *critic {
        return Ok(());
    }
    Err(Code::Forbidden
        .because("An author cannot be its own critic.", "Leave it to another agent, or add predicates."))
}

fn check_open(finding: &Finding, round: u32) -> Result<(), Problem> {
    if round != finding.round.number {
        let problem =
            Code::WrongRound.because("The claims are not those of this round.", "Fetch the brief again.");
        return Err(problem.at("/round"));
    }
    if finding.is_closed_to_critics() {
        return Err(
            Code::WrongState.because("This finding is back with its author.", "Wait for its next round.")
        );
    }
    Ok(())
}

/// What a critic is told. It comes from its own review alone, since the claim's standing would speak of the author's reads.
fn outcome(review: &Review) -> &'static str {
    if review.confirms() {
        "Your reads confirm it."
    } else if review.refutes() {
        "Your reads refute it."
    } else if review.objects() {
        "It goes back to its author. It is not refuted: no read of a log settles it."
    } else if review.evidence.iter().any(|pin| pin.truth == Some(Truth::Fails)) {
        "This does not confirm it: a read does not show what you expected."
    } else if let Some(gap) = review.evidence.iter().find_map(|pin| pin.gap) {
        gap.meaning()
    } else {
        "This does not confirm it: that takes a read of the action log."
    }
}

impl Finding {
    fn awaits(&self, critic: &AgentId, now: Timestamp) -> bool {
        let has_answered = self.round.claims.iter().all(|claim| {
            claim.standing(now).0 != FindingLabel::Stale
                && claim.reviews.iter().any(|review| review.critic.as_ref() == Some(critic))
        });
        self.author != *critic && !has_answered
    }
}

impl Engine {
    /// `None` where this critic may not have them.
    async fn claims_for(&self, db: &mut Db, grant: &Grant, finding: &Finding) -> Result<Option<Stored>> {
        let slot = Part::Claims.of(finding.round.entry);
        let claims = finding.values(db, std::slice::from_ref(&slot)).await?.entry(&slot).cloned();
        Ok(claims
            .filter(|claims| may_be_handed(grant, &self.setup(&finding.workspace).catalog, finding, claims)))
    }

    async fn hand_over(&self, critic: &AgentId, finding: &Finding, claims: &Stored) -> Result<Brief> {
        if claims.sensitivity == Sensitivity::Private {
            let mut ledger = Ledger::open(self, &finding.workspace).await?;
            let exposure = Runs::of(&finding.workspace, critic).second_hand(&claims.value);
            exposures::record(&mut ledger, critic, &exposure).await?;
            ledger.commit().await?;
        }
        let texts = Vec::<String>::deserialize(&claims.value)?;
        Ok(Brief {
            finding: finding.id.clone(),
            round: finding.round.number,
            target: finding.target.clone(),
            claims: texts.into_iter().zip(1..).map(|(text, number)| BriefClaim { number, text }).collect(),
        })
    }

    /// The findings that wait for a critic and that this one has not answered, oldest first.
    pub async fn briefs(&self, caller: &Caller, query: &PageQuery) -> Result<Page<Brief>> {
        let (workspace, critic) = (&caller.workspace, caller.agent()?);
        self.record_ageing(workspace).await?;
        let (mut db, size) = (self.store.read(), views::page_size(query.limit).min(MOST_BRIEFS));
        let grant = admitted(&mut db, workspace, critic, self.now()).await?.grant.terms;
        let (mut items, mut next) = (Vec::new(), query.after);
        for _ in 0..MOST_STRETCHES {
            let waiting = findings::awaiting_critic(&mut db, workspace, next, STRETCH).await?;
            for finding in &waiting {
                if finding.awaits(critic, self.now())
                    && let Some(claims) = self.claims_for(&mut db, &grant, finding).await?
                {
                    if items.len() == size as usize {
                        return Ok(Page { items, next: next.map(|number| number.to_string()) });
                    }
                    items.push(self.hand_over(critic, finding, &claims).await?);
                }
                next = Some(finding.number);
            }
            if waiting.len() < STRETCH as usize {
                return Ok(Page { items, next: None });
            }
        }
        Ok(Page { items, next: next.map(|number| number.to_string()) })
    }

    async fn assignment(&self, caller: &Caller, id: &FindingId) -> Result<(Finding, Stored)> {
        let (mut db, critic) = (self.store.read(), caller.agent()?);
        let grant = admitted(&mut db, &caller.workspace, critic, self.now()).await?.grant.terms;
        let finding = Finding::load(&mut db, &caller.workspace, Scope::All, id).await?;
        refuse_author(&finding, critic)?;
        let claims = self.claims_for(&mut db, &grant, &finding).await?;
        Ok((finding, claims.ok_or_else(|| Problem::no_such("finding"))?))
    }

    pub async fn brief(&self, caller: &Caller, id: &FindingId) -> Result<Brief> {
        let (finding, claims) = self.assignment(caller, id).await?;
        self.hand_over(caller.agent()?, &finding, &claims).await
    }

    /// A critic's later answer to a round replaces its earlier one.
    pub async fn critique(
        &self,
        caller: &Caller,
        id: &FindingId,
        critique: &Critique,
        trace: Option<TraceId>,
    ) -> Result<CritiqueTaken> {
        let (seen, _) = self.assignment(caller, id).await?;
        check_open(&seen, critique.round)?;
        critique.check(seen.round.claims.len())?;
        let witness = self.witness(&caller.workspace, caller.agent()?, trace_or_new(trace)?).await?;
        let check_of =
            |number: u32| critique.checks.iter().enumerate().find(|(_, check)| check.claim == number);
        let wanted: Vec<_> = (seen.round.claims.iter().zip(1..))
            .map(|(_, number)| match check_of(number) {
                Some((index, check)) => {
                    Wanted { place: format!("/checks/{index}/evidence"), probes: check.evidence.clone() }
                }
                None => Wanted { place: String::new(), probes: Vec::new() },
            })
            .collect();
        let reads = self.perform(&witness, &seen.target, &wanted).await?;

        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let mut finding = seen.reload(&mut ledger).await?;
        check_open(&finding, critique.round)?;
        let (mut entry, mut outcomes) =
            (Entry::begin(&mut ledger, &mut finding, &witness, &reads).await?, Vec::new());
        for (index, ((claim, reads), number)) in
            finding.round.claims.iter_mut().zip(reads).zip(1..).enumerate()
        {
            if let Some(note) = check_of(number).and_then(|(_, check)| check.note.as_deref()) {
                entry.put(Part::Note(index), note.into());
            }
            let verdict = if critique.must_change.contains(&number) {
                CriticVerdict::Revise
            } else {
                CriticVerdict::Accept
            };
            let pins = entry.pin(index, reads);
            let review = entry.review(&ledger, Some(&witness.agent), Some(verdict), pins);
            outcomes.push(outcome(&review).to_owned());
            claim.reviews.retain(|earlier| earlier.critic != review.critic);
            claim.reviews.push(review);
        }
        let about =
            About { critique: Some(critique.verdict), trace_id: Some(witness.trace), ..About::default() };
        entry.finish(&mut ledger, &mut finding, caller.actor(), (Event::FindingCritiqued, about)).await?;
        ledger.commit().await?;
        Ok(CritiqueTaken {
            finding: finding.id,
            round: finding.round.number,
            label: finding.label,
            claims: outcomes,
        })
    }
}
