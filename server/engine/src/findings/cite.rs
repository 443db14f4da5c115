//! Plans that cite findings: what sealing tells the policy, what the gate is told, and what the review shows.

use std::collections::BTreeSet;

use contract::{
    finding::{Citation, FindingLabel},
    ids::{FindingId, RecordId, TargetId, WorkspaceId},
    manifest::Sealed,
    problem::{Code, quote},
    stop::Cause,
    view::CitedFinding,
};

use super::{Finding, Part, Pin, read::Reading};
use crate::{
    Caller, Engine, Result,
    plan::Plan,
    store::{Db, Ledger, findings, plans::Scope},
};

#[derive(Default)]
pub struct Cited {
    pub citations: Vec<Citation>,
    /// The records that the verified ones are about.
    confirmed: Vec<(TargetId, BTreeSet<RecordId>)>,
}

impl Cited {
    pub fn confirms(&self, target: &TargetId, record: &RecordId) -> bool {
        self.confirmed.iter().any(|(of, records)| of == target && records.contains(record))
    }
}

/// Why the plan's findings no longer stand as it cited them. It is asked under the lock, just before the gate.
pub async fn lapsed(ledger: &mut Ledger, plan: &Plan, sealed: &Sealed) -> Result<Option<Cause>> {
    for cited in &sealed.findings {
        let now = ledger.now;
        let present = Finding::load(ledger.db(), &plan.workspace, Scope::All, &cited.id).await?.citation(now);
        let stands = match (cited.label, present.label) {
            _ if present.round != cited.round => false,
            (was, is) if was == is => true,
            (_, FindingLabel::Refuted) => false,
            // A fix changes the very evidence that called for it.
            (FindingLabel::Verified, is) => is == FindingLabel::Stale && plan.has_taken_effect(),
            _ => true,
        };
        if !stands {
            return Ok(Some(Cause::FindingChanged));
        }
    }
    Ok(None)
}

/// The names of the records that a finding's present round has read.
pub async fn record_names(db: &mut Db, workspace: &WorkspaceId, id: &FindingId) -> Result<Vec<String>> {
    let (finding, mut names) = (Finding::load(db, workspace, Scope::All, id).await?, Vec::new());
    for (index, claim) in finding.round.claims.iter().enumerate() {
        for entry in claim.reviews.iter().map(|review| review.entry).chain([finding.round.entry]) {
            let values = finding.values(db, &[Part::Reads(index).of(entry)]).await?;
            names.extend(
                Part::Reads(index).list::<Reading>(entry, &values)?.into_iter().filter_map(|read| read.name),
            );
        }
    }
    Ok(names)
}

impl Engine {
    pub(crate) async fn cited(&self, workspace: &WorkspaceId, ids: &[FindingId]) -> Result<Cited> {
        let mut cited = Cited::default();
        for id in ids {
            let found = findings::get(&mut self.store.read(), workspace, Scope::All, id).await?;
            let found = found.ok_or_else(|| {
                let detail = format!("There is no finding {}.", quote(id.as_str()));
                Code::InvalidReference
                    .because(detail, "Use the `id` that its report answered with.")
                    .at("/findings")
            })?;
            let (finding, is_unconfirmed) = self.recheck(found).await?;
            let citation = finding.citation(self.now());
            if citation.label == FindingLabel::Verified {
                if is_unconfirmed {
                    let detail = format!("{} cannot show just now that `{id}` still holds.", finding.system);
                    let fix = "Try again shortly. If its log has outgrown the read, revise the finding.";
                    return Err(Code::Unavailable.because(detail, fix).at("/findings").into());
                }
                let records = self.confirmed_records(&mut self.store.read(), &finding).await?;
                cited.confirmed.push((finding.target, records));
            }
            cited.citations.push(citation);
        }
        Ok(cited)
    }

    /// The records whose log a critic read. Where the log cannot be asked about one, those that it read besides.
    async fn confirmed_records(&self, db: &mut Db, finding: &Finding) -> Result<BTreeSet<RecordId>> {
        let (setup, mut records) = (self.setup(&finding.workspace), BTreeSet::new());
        let can_be_narrowed = |pin: &Pin| {
            let operation = setup.catalog.operation(pin.call.as_str());
            operation.and_then(|found| found.entry.log.as_ref()).is_some_and(|log| log.record.is_some())
        };
        for (index, claim) in finding.round.claims.iter().enumerate() {
            for review in claim.reviews.iter().filter(|review| review.confirms()) {
                let values = finding.values(db, &[Part::Reads(index).of(review.entry)]).await?;
                let reads =
                    review.evidence.iter().zip(Part::Reads(index).list::<Reading>(review.entry, &values)?);
                let counts = |pin: &Pin| pin.is_behaviour() || !review.evidence.iter().any(can_be_narrowed);
                records.extend(reads.filter(|(pin, _)| counts(pin)).flat_map(|(_, reading)| reading.records));
            }
        }
        Ok(records)
    }

    /// Before a plan's first effect, reads its verified findings' evidence again. Gives a cause if it cannot.
    pub(crate) async fn recheck_cited(&self, plan: &Plan, sealed: &Sealed) -> Result<Option<Cause>> {
        let mut cause = None;
        for cited in sealed
            .findings
            .iter()
            .filter(|cited| cited.label == FindingLabel::Verified && !plan.has_taken_effect())
        {
            let finding =
                Finding::load(&mut self.store.read(), &plan.workspace, Scope::All, &cited.id).await?;
            cause = cause.or(self.recheck(finding).await?.1.then_some(Cause::TargetUnavailable));
        }
        Ok(cause)
    }

    /// Whoever can see a plan can see the findings that it cites.
    pub(crate) async fn cited_by(
        &self,
        db: &mut Db,
        caller: &Caller,
        sealed: &Sealed,
    ) -> Result<Vec<CitedFinding>> {
        let mut shown = Vec::new();
        for cited in &sealed.findings {
            let finding = Finding::load(db, &sealed.workspace, Scope::All, &cited.id).await?;
            let (was_revised, mut concerns_the_plan) = (finding.round.number != cited.round, None);
            if cited.label == FindingLabel::Verified && !was_revised && !finding.is_erased() {
                let records = self.confirmed_records(db, &finding).await?;
                let effects = sealed
                    .nodes
                    .iter()
                    .filter(|node| node.target == finding.target)
                    .filter_map(|node| node.effect());
                concerns_the_plan = Some(
                    effects.flat_map(|effect| &effect.records).any(|record| records.contains(&record.id)),
                );
            }
            let finding = self.finding_row(db, caller, &finding).await?;
            shown.push(CitedFinding { label: cited.label, concerns_the_plan, was_revised, finding });
        }
        Ok(shown)
    }
}
