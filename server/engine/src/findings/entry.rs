//! One addition to a finding, by its author or by a critic: its text and reads go to the vault, with receipts.

use contract::{
    finding::CriticVerdict,
    ids::AgentId,
    problem::Code,
    receipt::{About, Actor, Event},
    vault::{Commitment, Sensitivity, Vault},
};
use serde_json::{Value, json};

use super::{
    Finding, Part, Pin, Review,
    read::{Performed, Witness},
};
use crate::{
    Result,
    actions::admitted,
    clock::random,
    store::{Ledger, exposures, vault, vault::Holder},
};

const MAX_ENTRIES: u32 = 100;

pub(super) struct Entry {
    pub number: u32,
    /// Of all that the agent wrote here.
    pub sensitivity: Sensitivity,
    seed: [u8; 32],
    values: Vault,
    reads: Vec<About>,
}

impl Entry {
    /// Nothing is kept once a stop, or a change of authority, has committed.
    pub async fn begin(
        ledger: &mut Ledger,
        finding: &mut Finding,
        Witness { workspace, agent, authority, .. }: &Witness,
        reads: &[Vec<Performed>],
    ) -> Result<Self> {
        let now = ledger.now;
        if admitted(ledger.db(), workspace, agent, now).await? != *authority {
            return Err(Code::Unavailable
                .because("The agent's grant changed just now.", "Send it again.")
                .into());
        }
        if finding.is_erased() {
            return Err(Code::WrongState
                .because("This finding's values were erased.", "Report a new one.")
                .into());
        }
        if finding.entries >= MAX_ENTRIES {
            let detail = format!("This finding has had {MAX_ENTRIES} reports and critiques.");
            return Err(Code::LimitExceeded.because(detail, "Report a new one.").into());
        }
        for exposure in reads.iter().flatten().flat_map(|read| &read.exposures) {
            exposures::record(ledger, agent, exposure).await?;
        }
        // A finding can be about any account, so a private read of any counts.
        let is_exposed =
            exposures::latest(ledger.db(), workspace, agent, Vec::new(), now, None).await?.is_some();
        (finding.entries, finding.written_at) = (finding.entries + 1, Some(now));
        Ok(Self {
            number: finding.entries,
            sensitivity: if is_exposed { Sensitivity::Private } else { Sensitivity::Internal },
            seed: random()?,
            values: Vault::default(),
            reads: Vec::new(),
        })
    }

    pub fn put(&mut self, part: Part, value: Value) -> Commitment {
        self.values.put(&self.seed, part.of(self.number), self.sensitivity, value)
    }

    pub fn pin(&mut self, claim: usize, reads: Vec<Performed>) -> Vec<Pin> {
        if !reads.is_empty() {
            self.put(Part::Reads(claim), reads.iter().map(|read| json!(read.reading)).collect());
        }
        self.reads.extend(reads.iter().map(|read| read.receipt.clone()));
        reads.into_iter().map(|read| read.pin).collect()
    }

    pub fn review(
        &self,
        ledger: &Ledger,
        critic: Option<&AgentId>,
        verdict: Option<CriticVerdict>,
        evidence: Vec<Pin>,
    ) -> Review {
        let (at, fresh_until) = (ledger.now, ledger.now + ledger.setup.settings.finding_fresh_for);
        Review {
            critic: critic.cloned(),
            verdict,
            entry: self.number,
            at,
            fresh_until,
            evidence,
            has_lapsed: false,
        }
    }

    pub async fn finish(
        self,
        ledger: &mut Ledger,
        finding: &mut Finding,
        actor: Actor,
        (event, about): (Event, About),
    ) -> Result<()> {
        for read in self.reads {
            finding.record(ledger, Event::Read, actor.clone(), read);
        }
        finding.record(ledger, event, actor, about);
        vault::save(ledger.db(), Holder::Finding(&finding.id), &self.values).await?;
        finding.save(ledger).await
    }
}
