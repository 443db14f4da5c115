//! Findings: an agent's claims about a connected system, the reads behind them, and what critics made of them.
//!
//! A [`Finding`] holds no text and no value. Those are in the vault, under the number of the entry that added them.

mod built_in;
mod cite;
mod critic;
mod entry;
mod erase;
mod evidence;
mod expectation;
mod fresh;
mod label;
mod read;
mod report;
mod view;

pub(crate) use cite::{Cited, lapsed, record_names};
use contract::{
    digest::Digest,
    finding::{Citation, CriticVerdict, FindingLabel, Gap, Severity, Source, Truth},
    ids::{AgentId, FindingId, OperationName, PersonId, TargetId, WorkspaceId},
    problem::Problem,
    receipt::{About, Actor, Event},
    time::Timestamp,
    vault::{Slot, Vault},
};
pub(crate) use erase::{concerning, erase_older};
pub use report::Reported;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use view::FindingQuery;

use crate::{
    Result,
    store::{Db, Ledger, findings, plans::Scope, vault, vault::Holder},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub id: FindingId,
    pub workspace: WorkspaceId,
    pub number: u64,
    pub author: AgentId,
    /// Whom the author acted for.
    pub person: PersonId,
    system: String,
    target: TargetId,
    created_at: Timestamp,
    severity: Option<Severity>,
    /// As last recorded. [`Self::label_at`] allows for the time since.
    pub label: FindingLabel,
    round: Round,
    /// Oldest first.
    earlier_rounds: Vec<Round>,
    entries: u32,
    /// The fingerprints by which a repeat is known.
    pub first_report: Option<Digest>,
    latest_report: Option<Digest>,
    /// `None` once its values are erased.
    pub written_at: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Round {
    number: u32,
    entry: u32,
    at: Timestamp,
    claims: Vec<Claim>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Claim {
    /// The author's reads.
    evidence: Vec<Pin>,
    /// The configuration that the author read is no longer as it was.
    has_moved_on: bool,
    has_predicates: bool,
    /// At most one from each critic.
    reviews: Vec<Review>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Review {
    /// `None` for the built-in critic.
    critic: Option<AgentId>,
    /// `None` where the built-in critic could not tell.
    verdict: Option<CriticVerdict>,
    entry: u32,
    at: Timestamp,
    fresh_until: Timestamp,
    evidence: Vec<Pin>,
    /// Its reads no longer show what they showed, or have been erased.
    has_lapsed: bool,
}

/// What is known of a read without its values.
#[derive(Clone, Serialize, Deserialize)]
struct Pin {
    call: OperationName,
    source: Source,
    read_at: Timestamp,
    version: Option<String>,
    gap: Option<Gap>,
    /// `None` where nothing was expected of it.
    truth: Option<Truth>,
}

/// The parts of an entry. Claims count from 0.
#[derive(Clone, Copy)]
enum Part {
    Title,
    Story,
    /// The claims' texts and nothing else, so that a critic's brief needs no other part.
    Claims,
    Predicates,
    Note(usize),
    Reads(usize),
}

impl Part {
    fn of(self, entry: u32) -> Slot {
        let name = match self {
            Self::Title => "title".to_owned(),
            Self::Story => "story".to_owned(),
            Self::Claims => "claims".to_owned(),
            Self::Predicates => "predicates".to_owned(),
            Self::Note(claim) => format!("note/{claim}"),
            Self::Reads(claim) => format!("reads/{claim}"),
        };
        Slot::of_finding(entry, &name)
    }

    /// Empty if it was erased.
    fn list<T: DeserializeOwned>(self, entry: u32, values: &Vault) -> Result<Vec<T>> {
        Ok(values.value(&self.of(entry)).map(Vec::deserialize).transpose()?.unwrap_or_default())
    }
}

impl Finding {
    async fn load(db: &mut Db, workspace: &WorkspaceId, scope: Scope<'_>, id: &FindingId) -> Result<Self> {
        Ok(findings::get(db, workspace, scope, id).await?.ok_or_else(|| Problem::no_such("finding"))?)
    }

    /// As it stands under the workspace's lock.
    async fn reload(&self, ledger: &mut Ledger) -> Result<Self> {
        Self::load(ledger.db(), &self.workspace, Scope::All, &self.id).await
    }

    async fn values(&self, db: &mut Db, slots: &[Slot]) -> Result<Vault> {
        vault::load_some(db, Holder::Finding(&self.id), slots).await
    }

    fn is_erased(&self) -> bool {
        self.written_at.is_none()
    }

    fn citation(&self, now: Timestamp) -> Citation {
        Citation { id: self.id.clone(), round: self.round.number, label: self.label_at(now) }
    }

    fn record(&mut self, ledger: &mut Ledger, event: Event, actor: Actor, about: About) -> u64 {
        self.label = self.label_at(ledger.now);
        let (finding, target) = (Some(self.citation(ledger.now)), Some(self.target.clone()));
        ledger.record(event, actor, About { finding, target, ..about })
    }

    /// Saves it, with a receipt if it has gone stale since its last one.
    async fn save(&mut self, ledger: &mut Ledger) -> Result<()> {
        if self.label == FindingLabel::Verified && self.label_at(ledger.now) == FindingLabel::Stale {
            self.record(ledger, Event::FindingStale, Actor::Server, About::default());
        }
        self.label = self.label_at(ledger.now);
        findings::save(ledger.db(), self).await
    }
}
