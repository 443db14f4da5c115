//! An agent reports a finding, or revises one. Each round's reads are made afresh, and no review carries over.

use std::sync::Arc;

use contract::{
    digest::Digest,
    finding::{FindingLabel, Probe, Report},
    ids::{FindingId, TargetId},
    problem::{Code, Problem, use_one_of},
    receipt::{About, Actor, Event},
    trace::TraceId,
    view::FindingView,
};
use serde_json::json;

use super::{
    Claim, Finding, Part, Review, Round, built_in,
    entry::Entry,
    read::{Performed, Wanted, Witness},
};
use crate::{
    Caller, Catalog, Engine, Result,
    actions::trace_or_new,
    catalog::System,
    clock::random,
    store::{Db, Ledger, findings},
};

const MAX_ROUNDS: u32 = 10;

pub struct Reported {
    pub finding: FindingView,
    /// False where an earlier report answers a repeat.
    pub is_new: bool,
}

/// A report, with the author's reads and the built-in critic's own.
struct Examined<'a> {
    report: &'a Report,
    fingerprint: Digest,
    evidence: Vec<Vec<Performed>>,
    rederived: Vec<Vec<Performed>>,
}

fn system_of<'a>(catalog: &'a Catalog, report: &Report) -> Result<&'a Arc<System>, Problem> {
    let mut calls = report.claims.iter().flat_map(|claim| {
        claim.evidence.iter().map(|read| &read.call).chain(claim.predicates.iter().map(|read| &read.call))
    });
    let systems = catalog.systems();
    let found = match (&report.system, systems) {
        (Some(id), _) => systems.iter().find(|system| system.id == *id),
        (None, [only]) => Some(only),
        (None, _) => calls.find_map(|call| Some(&catalog.operation(call)?.system)),
    };
    found.ok_or_else(|| {
        let fix = use_one_of(systems.iter().map(|system| &system.id));
        Code::InvalidValue.because("The finding names no connected system.", fix).at("/system")
    })
}

fn fingerprint(witness: &Witness, report: &Report) -> Digest {
    Digest::of_json(&json!([witness.workspace, witness.agent, report]))
}

impl Engine {
    /// The same report again gives the same finding, whatever has become of it.
    pub async fn report_finding(
        &self,
        caller: &Caller,
        report: &Report,
        trace: Option<TraceId>,
    ) -> Result<Reported> {
        let witness = self.witness(&caller.workspace, caller.agent()?, trace_or_new(trace)?).await?;
        report.check()?;
        let repeat =
            async |id: &FindingId| Ok(Reported { finding: self.finding(caller, id).await?, is_new: false });
        let first_report = fingerprint(&witness, report);
        let earlier = findings::first_reported_as(&mut self.store.read(), first_report).await?;
        if let Some(earlier) = earlier {
            return repeat(&earlier.id).await;
        }
        let system = system_of(&self.setup(&caller.workspace).catalog, report)?.clone();
        let examined = self.examine(&witness, &system.target, report).await?;

        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        if let Some(earlier) = findings::first_reported_as(ledger.db(), first_report).await? {
            // It may be in the same commit, and not yet on disk.
            ledger.commit().await?;
            return repeat(&earlier.id).await;
        }
        let mut finding = Finding {
            id: FindingId::from_random(random()?),
            workspace: caller.workspace.clone(),
            number: ledger.next_receipt(),
            author: witness.agent.clone(),
            person: witness.authority.delegation.terms.person.clone(),
            system: system.name.clone(),
            target: system.target.clone(),
            created_at: ledger.now,
            severity: None,
            label: FindingLabel::Question,
            round: Round { number: 0, entry: 0, at: ledger.now, claims: Vec::new() },
            earlier_rounds: Vec::new(),
            entries: 0,
            first_report: Some(first_report),
            latest_report: None,
            written_at: Some(ledger.now),
        };
        open_round(&mut ledger, &mut finding, &witness, examined).await?;
        ledger.commit().await?;
        Ok(Reported { finding: self.finding_view(caller, &finding, false).await?, is_new: true })
    }

    /// The same revision again changes nothing, unless its evidence has gone stale.
    pub async fn revise_finding(
        &self,
        caller: &Caller,
        id: &FindingId,
        report: &Report,
        trace: Option<TraceId>,
    ) -> Result<FindingView> {
        let witness = self.witness(&caller.workspace, caller.agent()?, trace_or_new(trace)?).await?;
        report.check()?;
        let seen = Finding::load(&mut self.store.read(), &caller.workspace, caller.scope(), id).await?;
        let (seen, is_unconfirmed) = self.recheck(seen).await?;
        let is_repeat = |finding: &Finding| {
            finding.latest_report == Some(fingerprint(&witness, report))
                && finding
                    .round
                    .claims
                    .iter()
                    .all(|claim| claim.standing(self.now()).0 != FindingLabel::Stale)
        };
        if is_repeat(&seen) {
            return Ok(FindingView { is_unconfirmed, ..self.finding_view(caller, &seen, false).await? });
        }
        let examined = self.examine(&witness, &seen.target, report).await?;

        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let mut finding = seen.reload(&mut ledger).await?;
        if !is_repeat(&finding) {
            check_revision(ledger.db(), &finding, report).await?;
            finding.earlier_rounds.push(finding.round.clone());
            open_round(&mut ledger, &mut finding, &witness, examined).await?;
        }
        ledger.commit().await?;
        self.finding_view(caller, &finding, false).await
    }

    async fn examine<'a>(
        &self,
        witness: &Witness,
        target: &TargetId,
        report: &'a Report,
    ) -> Result<Examined<'a>> {
        let wanted: Vec<_> = (report.claims.iter().enumerate())
            .map(|(index, claim)| Wanted {
                place: format!("/claims/{index}/evidence"),
                probes: claim.evidence.iter().map(Probe::from).collect(),
            })
            .collect();
        let evidence = self.perform(witness, target, &wanted).await?;
        let predicates = report.claims.iter().map(|claim| claim.predicates.clone()).collect();
        let rederived = self.rederive(witness, target, predicates).await?;
        Ok(Examined { report, fingerprint: fingerprint(witness, report), evidence, rederived })
    }
}

/// Predicates are re-derived in every round. What an agent refuted has to be remembered.
async fn check_revision(db: &mut Db, finding: &Finding, report: &Report) -> Result<()> {
    if finding.round.number >= MAX_ROUNDS {
        let detail = format!("This finding has had {MAX_ROUNDS} rounds.");
        return Err(Code::LimitExceeded.because(detail, "Report what still stands as a new one.").into());
    }
    let plain = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    for round in finding.earlier_rounds.iter().chain([&finding.round]) {
        let values = finding.values(db, &[Part::Claims.of(round.entry)]).await?;
        for (claim, text) in round.claims.iter().zip(Part::Claims.list::<String>(round.entry, &values)?) {
            let by_agent =
                |is: fn(&Review) -> bool| claim.reviews.iter().any(|made| made.critic.is_some() && is(made));
            // With predicates, the built-in critic would overrule the one that objected.
            let again = report.claims.iter().position(|new| {
                plain(&new.text) == plain(&text)
                    && (by_agent(Review::refutes)
                        || (by_agent(Review::objects) && !new.predicates.is_empty()))
            });
            if let Some(index) = again {
                let detail = format!("A critic sent this claim back in round {}.", round.number);
                let problem = Code::InvalidValue.because(detail, "Correct it, or leave it out.");
                return Err(problem.at(format!("/claims/{index}/text")).into());
            }
        }
    }
    Ok(())
}

async fn open_round(
    ledger: &mut Ledger,
    finding: &mut Finding,
    witness: &Witness,
    examined: Examined<'_>,
) -> Result<()> {
    let Examined { report, fingerprint, evidence, rederived } = examined;
    let mut entry = Entry::begin(ledger, finding, witness, &evidence).await?;
    entry.put(Part::Title, report.title.trim().into());
    if let Some(story) = report.story.as_deref().filter(|story| !story.trim().is_empty()) {
        entry.put(Part::Story, story.into());
    }
    let texts = entry.put(Part::Claims, report.claims.iter().map(|claim| claim.text.trim()).collect());
    entry.put(Part::Predicates, report.claims.iter().map(|claim| json!(claim.predicates)).collect());
    let claims = (report.claims.iter().zip(evidence).enumerate())
        .map(|(index, (claim, reads))| Claim {
            evidence: entry.pin(index, reads),
            has_moved_on: false,
            has_predicates: !claim.predicates.is_empty(),
            reviews: Vec::new(),
        })
        .collect();
    finding.round = Round { number: finding.round.number + 1, entry: entry.number, at: ledger.now, claims };
    (finding.severity, finding.latest_report) = (report.severity, Some(fingerprint));
    let (sensitivity, author) = (entry.sensitivity, Actor::Agent { id: witness.agent.clone() });
    let about = About { arguments: Some(texts), trace_id: Some(witness.trace.clone()), ..About::default() };
    entry.finish(ledger, finding, author, (Event::FindingReported, about)).await?;
    built_in::enter(ledger, finding, witness, (rederived, sensitivity)).await
}
