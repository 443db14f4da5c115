//! Staleness: the reads behind a verified claim are made again, and its label lapses for good if they differ.

use std::collections::BTreeSet;

use contract::{
    authority::Grant,
    finding::{FindingLabel, Gap, Truth},
    gate::{OwnWrites, changed_fields},
    ids::{AgentId, WorkspaceId},
    stop::Cause,
};

use super::{
    Finding, Part, Pin,
    read::{Reading, weigh},
};
use crate::{
    Catalog, Engine, Result,
    actions::trace_or_new,
    seal::fetch::Fetcher,
    store::{Ledger, agents, findings, workspaces},
};

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Repeat {
    Same,
    CannotTell,
    Differs,
}

/// The reads of one entry that one claim's label rests on.
struct Support<'a> {
    claim: usize,
    entry: u32,
    reader: &'a AgentId,
    pins: &'a [Pin],
}

impl Finding {
    fn supports(&self, now: contract::time::Timestamp) -> Vec<Support<'_>> {
        let mut supports = Vec::new();
        for (index, claim) in self.round.claims.iter().enumerate() {
            if claim.standing(now).0 != FindingLabel::Verified {
                continue;
            }
            supports.push(Support {
                claim: index,
                entry: self.round.entry,
                reader: &self.author,
                pins: &claim.evidence,
            });
            supports.extend(claim.reviews.iter().filter(|review| review.still_confirms(now)).map(|review| {
                Support {
                    claim: index,
                    entry: review.entry,
                    reader: review.critic.as_ref().unwrap_or(&self.author),
                    pins: &review.evidence,
                }
            }));
        }
        supports
    }

    async fn repeat(
        &self,
        (catalog, fetcher): (&Catalog, &Fetcher<'_>),
        grant: &Grant,
        pin: &Pin,
        was: &Reading,
    ) -> Repeat {
        let operation = catalog.operation(pin.call.as_str());
        let Some(operation) =
            operation.filter(|found| found.system.target == self.target && !found.entry.kind.is_effect())
        else {
            return Repeat::Differs;
        };
        let served = match fetcher.read(operation, &was.input).await {
            Ok(fetched) => operation.served(&fetched, grant),
            Err(miss) if miss.cause() == Cause::TargetUnavailable => return Repeat::CannotTell,
            Err(_) => return Repeat::Differs,
        };
        let volatile =
            match (pin.is_behaviour(), weigh(operation, grant, (&was.input, was.expect.as_ref()), &served)) {
                (false, (_, Some(Truth::Fails))) if pin.truth != Some(Truth::Fails) => {
                    return Repeat::Differs;
                }
                (false, _) => operation.entry.volatile(),
                (true, (_, Some(Truth::Holds))) => return Repeat::Same,
                // A log that has outgrown its read will never show it again.
                (true, (_, Some(Truth::Fails)) | (Some(Gap::Capped), _)) => return Repeat::Differs,
                (true, (_, Some(Truth::Unknown)) | (Some(_), None)) => return Repeat::CannotTell,
                // Nothing says which entries mattered, so any new one may.
                (true, (None, None)) => BTreeSet::new(),
            };
        let changed = changed_fields(
            &was.served.output.whole(),
            &served.output.whole(),
            &OwnWrites::default(),
            &volatile,
        );
        if changed.is_empty() { Repeat::Same } else { Repeat::Differs }
    }
}

impl Engine {
    /// The finding as it stands now, and whether a read that could have changed that went unanswered.
    pub(super) async fn recheck(&self, finding: Finding) -> Result<(Finding, bool)> {
        let (supports, setup, trace) =
            (finding.supports(self.now()), self.setup(&finding.workspace), trace_or_new(None)?);
        let fetcher = Fetcher::new(&setup.catalog, &self.clock, &trace);
        let (mut lapsed, mut is_unconfirmed) = (Vec::new(), false);
        for Support { claim, entry, reader, pins } in supports {
            let mut db = self.store.read();
            if workspaces::is_halted(&mut db, &finding.workspace).await? {
                is_unconfirmed = true;
                break;
            }
            let grant = agents::get(&mut db, &finding.workspace, reader).await?.authority.grant.terms;
            let values = finding.values(&mut db, &[Part::Reads(claim).of(entry)]).await?;
            let mut worst = Repeat::Same;
            for (pin, was) in pins.iter().zip(Part::Reads(claim).list::<Reading>(entry, &values)?) {
                // The author's own look at a log confirmed nothing, and a log grows.
                if entry != finding.round.entry || !pin.is_behaviour() {
                    worst = worst.max(finding.repeat((&setup.catalog, &fetcher), &grant, pin, &was).await);
                }
            }
            is_unconfirmed |= worst == Repeat::CannotTell;
            lapsed.extend((worst == Repeat::Differs).then_some((claim, entry)));
        }
        if lapsed.is_empty() && finding.label == finding.label_at(self.now()) {
            return Ok((finding, is_unconfirmed));
        }
        let mut ledger = Ledger::open(self, &finding.workspace).await?;
        let mut finding = finding.reload(&mut ledger).await?;
        // An entry belongs to one round, so nothing here touches a later one.
        for (index, claim) in finding.round.claims.iter_mut().enumerate() {
            claim.has_moved_on |= lapsed.contains(&(index, finding.round.entry));
            claim
                .reviews
                .iter_mut()
                .for_each(|review| review.has_lapsed |= lapsed.contains(&(index, review.entry)));
        }
        finding.save(&mut ledger).await?;
        ledger.commit().await.map(|()| (finding, is_unconfirmed))
    }

    /// So that a list by label never counts an old finding as verified.
    pub(super) async fn record_ageing(&self, workspace: &WorkspaceId) -> Result<()> {
        let now = Some(self.now());
        if findings::verified(&mut self.store.read(), workspace, now).await?.is_empty() {
            return Ok(());
        }
        let mut ledger = Ledger::open(self, workspace).await?;
        for mut finding in findings::verified(ledger.db(), workspace, now).await? {
            finding.save(&mut ledger).await?;
        }
        ledger.commit().await
    }

    /// Keeps the labels of findings that nobody opens true. It runs beside the sweep, since it waits on other systems.
    pub(crate) fn recheck_findings(&self) {
        let engine = self.clone();
        self.runner.tasks.spawn(async move {
            let work = async {
                let workspaces = workspaces::all(&mut engine.store.read()).await?;
                for workspace in workspaces {
                    let verified = findings::verified(&mut engine.store.read(), &workspace, None).await?;
                    for finding in verified {
                        engine.recheck(finding).await?;
                    }
                }
                Result::<()>::Ok(())
            };
            if let Some(Err(error)) = engine.runner.closing.run_until_cancelled(work).await {
                tracing::error!(%error, "could not check whether verified findings still hold");
            }
        });
    }
}
