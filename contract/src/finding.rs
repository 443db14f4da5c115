//! Findings: what an agent claims about a connected system, and what a critic answers.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ids::FindingId,
    json::{self, Object},
    problem::{Code, Problem},
    time::Timestamp,
    vocabulary::words,
};

pub const MAX_CLAIMS: usize = 20;
/// In one report or one critique.
pub const MAX_READS: usize = 60;
/// The findings that one plan may cite.
pub const MAX_CITED: usize = 10;
const MAX_TITLE: usize = 200;
const MAX_TEXT: usize = 2_000;
const MAX_STORY: usize = 20_000;
const MAX_READ_BYTES: usize = 8 << 10;

words!(
    /// Only the server assigns one.
    FindingLabel {
    /// It cites no evidence.
    Question = "question",
    /// It rests on configuration only, or no critic has re-derived it yet.
    Hypothesis = "hypothesis",
    /// A critic confirmed it from what the system did.
    Verified = "verified",
    /// It was verified, but that evidence has changed or grown old.
    Stale = "stale",
    /// A critic's own reads contradict it.
    Refuted = "refuted",
});

words!(Severity {
    /// It can wait.
    Low = "low",
    /// It should be put right.
    Medium = "medium",
    /// It does harm now.
    High = "high",
    /// It cannot wait.
    Critical = "critical",
});

words!(Source {
    /// What the system could do.
    Configuration = "configuration",
    /// What its action log says that it did.
    Behaviour = "behaviour",
});

words!(
    /// Why a read of an action log may lack entries. Each meaning is the sentence that people read.
    Gap {
    /// The log was cut short, so it cannot show that something did not happen.
    Capped = "capped",
    /// The log is running behind, so it cannot show that something did not happen.
    Lagging = "lagging",
    /// The log does not reach back far enough to show that something did not happen.
    Expired = "expired",
    /// Only part of the log was read, so it cannot show that something did not happen.
    Partial = "partial",
});

words!(
    /// What a read shows of an expectation.
    Truth {
    /// It is so.
    Holds = "holds",
    /// It is not so.
    Fails = "fails",
    /// This read cannot tell.
    Unknown = "unknown",
});

words!(CriticVerdict {
    /// No claim has to change.
    Accept = "accept",
    /// The claims that are named have to change.
    Revise = "revise",
});

/// What an agent reports about one connected system. It has no place for a label.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// One line for people. No critic sees it.
    #[schemars(length(min = 1, max = MAX_TITLE))]
    pub title: String,
    /// How much it would matter if it is true.
    pub severity: Option<Severity>,
    /// The system's id, such as `crm`. Needed only where no claim cites a read and there are several.
    pub system: Option<String>,
    /// Your reasoning. No critic sees it.
    #[schemars(length(max = MAX_STORY))]
    pub story: Option<String>,
    #[schemars(length(min = 1, max = MAX_CLAIMS))]
    pub claims: Vec<ClaimDocument>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Claim")]
pub struct ClaimDocument {
    /// One statement that names its records. This is all that a critic is told.
    #[schemars(length(min = 1, max = MAX_TEXT))]
    pub text: String,
    /// The reads that you rest it on. The server performs them. No critic sees them.
    #[serde(default)]
    pub evidence: Vec<CitedRead>,
    /// The claim as reads that each have an `expect`. The built-in critic re-derives these at once.
    #[serde(default)]
    pub predicates: Vec<Probe>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CitedRead {
    /// A read of the catalog, such as `crm.get_workflow`.
    pub call: String,
    #[serde(default)]
    pub input: Object,
}

/// A read, and perhaps what it must show.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// A read of the catalog, such as `crm.list_actions`.
    pub call: String,
    #[serde(default)]
    pub input: Object,
    pub expect: Option<Expectation>,
}

/// `fields` for configuration. The rest count the entries of an action log.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// These output fields have these values.
    pub fields: Object,
    /// Count only the entries whose fields have these values.
    pub r#where: Object,
    /// Count the different values of this field, and not the entries.
    pub distinct: Option<String>,
    pub at_least: Option<u32>,
    pub at_most: Option<u32>,
    /// Count only the entries at or after this time.
    pub since: Option<Timestamp>,
    /// Count only the entries before this time.
    pub until: Option<Timestamp>,
}

/// A critic's answer.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Critique {
    /// The round that you were handed.
    pub round: u32,
    pub verdict: CriticVerdict,
    /// With `revise`, the numbers of the claims that must change. The others are accepted.
    #[serde(default)]
    pub must_change: BTreeSet<u32>,
    /// What you read for each claim. Only an action log can verify or refute one.
    #[serde(default)]
    pub checks: Vec<ClaimCheck>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClaimCheck {
    /// The claim's number.
    pub claim: u32,
    /// What you found, for the author and for people.
    #[schemars(length(max = MAX_TEXT))]
    pub note: Option<String>,
    /// The server performs these reads. A log that may lack entries counts only with an `expect` that it proves.
    #[serde(default)]
    pub evidence: Vec<Probe>,
}

/// A finding as it stood when a plan that cites it was sealed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub id: FindingId,
    pub round: u32,
    pub label: FindingLabel,
}

impl Severity {
    /// The only form in which a severity leaves the engine. It stands bare only on what is verified.
    pub fn qualified_by(self, label: FindingLabel) -> Option<String> {
        match label {
            FindingLabel::Verified => Some(self.to_string()),
            FindingLabel::Question | FindingLabel::Hypothesis | FindingLabel::Stale => {
                Some(format!("{self} if confirmed"))
            }
            FindingLabel::Refuted => None,
        }
    }
}

impl From<&CitedRead> for Probe {
    fn from(read: &CitedRead) -> Self {
        Self { call: read.call.clone(), input: read.input.clone(), expect: None }
    }
}

fn within(length: usize, most: usize, unit: &str, place: &str) -> Result<(), Problem> {
    if length <= most {
        return Ok(());
    }
    let problem =
        Code::LimitExceeded.because(format!("There are too many {unit}."), format!("Keep to {most}."));
    Err(problem.at(place))
}

fn text_within(text: &str, most: usize, place: &str) -> Result<(), Problem> {
    within(text.chars().count(), most, "characters", place)
}

fn required_text(text: &str, most: usize, place: &str) -> Result<(), Problem> {
    if text.trim().is_empty() {
        return Err(Code::MissingField.because("This text is empty.", "Say it in a sentence.").at(place));
    }
    text_within(text, most, place)
}

fn reads_within(reads: Vec<Probe>, place: &str) -> Result<(), Problem> {
    within(reads.len(), MAX_READS, "reads", place)?;
    let longest = reads.iter().map(|read| json::canonical(read).map_or(usize::MAX, |text| text.len())).max();
    within(longest.unwrap_or(0), MAX_READ_BYTES, "bytes in one read", place)
}

impl Report {
    /// Only the catalog can tell whether the reads make sense.
    pub fn check(&self) -> Result<(), Problem> {
        required_text(&self.title, MAX_TITLE, "/title")?;
        text_within(self.story.as_deref().unwrap_or_default(), MAX_STORY, "/story")?;
        if self.claims.is_empty() {
            return Err(Code::MissingField.because("The finding has no claims.", "Add one.").at("/claims"));
        }
        within(self.claims.len(), MAX_CLAIMS, "claims", "/claims")?;
        let mut reads = Vec::new();
        for (index, claim) in self.claims.iter().enumerate() {
            required_text(&claim.text, MAX_TEXT, &format!("/claims/{index}/text"))?;
            if let Some(bare) = claim.predicates.iter().position(|predicate| predicate.expect.is_none()) {
                let fix = "Add `expect`, or move the read to `evidence`.";
                let problem = Code::MissingField.because("This predicate expects nothing.", fix);
                return Err(problem.at(format!("/claims/{index}/predicates/{bare}/expect")));
            }
            reads.extend(claim.evidence.iter().map(Probe::from).chain(claim.predicates.iter().cloned()));
        }
        reads_within(reads, "/claims")
    }
}

impl Critique {
    /// `claims` is how many the round has.
    pub fn check(&self, claims: usize) -> Result<(), Problem> {
        let invalid =
            |detail: &str, fix: &str, place: &str| Err(Code::InvalidValue.because(detail, fix).at(place));
        match (self.verdict, self.must_change.is_empty()) {
            (CriticVerdict::Revise, true) => {
                return invalid(
                    "`revise` names no claim.",
                    "List the claims that must change.",
                    "/must_change",
                );
            }
            (CriticVerdict::Accept, false) => {
                return invalid(
                    "`accept` leaves nothing to change.",
                    "Answer `revise` instead.",
                    "/must_change",
                );
            }
            (CriticVerdict::Revise, false) | (CriticVerdict::Accept, true) => {}
        }
        let exists = |number: u32| (1..=claims).contains(&(number as usize));
        let (unknown, numbers) = ("There is no such claim.", format!("Use a number from 1 to {claims}."));
        if !self.must_change.iter().copied().all(exists) {
            return invalid(unknown, &numbers, "/must_change");
        }
        let mut seen = BTreeSet::new();
        for (index, check) in self.checks.iter().enumerate() {
            let place = format!("/checks/{index}/claim");
            if !exists(check.claim) {
                return invalid(unknown, &numbers, &place);
            }
            if !seen.insert(check.claim) {
                return invalid("This claim is checked twice.", "Put its reads in one check.", &place);
            }
            text_within(
                check.note.as_deref().unwrap_or_default(),
                MAX_TEXT,
                &format!("/checks/{index}/note"),
            )?;
        }
        reads_within(self.checks.iter().flat_map(|check| check.evidence.clone()).collect(), "/checks")
    }
}
