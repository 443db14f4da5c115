//! What private evidence an agent has had. Whatever it writes is assumed to derive from that.

use std::collections::{BTreeSet, HashSet};

use contract::{
    digest::Digest,
    flow::{repeats_words, word_runs},
    ids::{AgentId, WorkspaceId},
    json,
    proposal::Step,
    time::Timestamp,
};
use serde_json::{Value, json};

use super::{
    Request,
    fetch::Fetched,
    parties::Parties,
    resolve::{Call, Resolved},
};
use crate::{
    Result,
    store::{Db, exposures, exposures::Exposure},
};

/// Hashes runs of words for one agent.
pub struct Runs(String);

impl Runs {
    pub fn of(workspace: &WorkspaceId, agent: &AgentId) -> Self {
        Self(format!("{workspace}/{agent}/"))
    }

    pub fn in_text(&self, text: &str) -> Vec<i64> {
        word_runs(text, self.0.as_bytes())
    }

    fn in_value(&self, value: &Value) -> Vec<i64> {
        self.in_text(&json::strings(value).join(" "))
    }

    /// What handing over another agent's private text exposes this one to. It counts for every subject.
    pub fn second_hand(&self, text: &Value) -> Exposure {
        let runs = self.in_value(text).into_iter().collect();
        Exposure { source: Digest::of_json(&json!([self.0, text])), subject: None, runs }
    }

    /// What serving a read exposes the agent to: one entry for each of its subjects.
    pub fn exposures(&self, call: &Call, served: &Fetched) -> Vec<Exposure> {
        if served.output.private.is_empty() {
            return Vec::new();
        }
        let private = Value::Object(served.output.private.clone());
        let subjects: BTreeSet<_> = call.subjects().cloned().map(Some).collect();
        let exposure = |subject| Exposure {
            source: Digest::of_json(&json!([self.0, subject, private])),
            subject,
            runs: self.in_value(&private).into_iter().collect(),
        };
        if subjects.is_empty() { vec![exposure(None)] } else { subjects.into_iter().map(exposure).collect() }
    }
}

pub struct Exposed {
    /// The plan's own private reads.
    pub own: Vec<Exposure>,
    /// When the agent was last served private evidence that bears on this plan, outside it.
    pub earlier: Option<Timestamp>,
    runs: Runs,
    /// The runs of words that are in private prose, as far as this plan's text has them.
    private_runs: HashSet<i64>,
}

impl Exposed {
    pub fn to_nothing(workspace: &WorkspaceId, agent: &AgentId) -> Self {
        Self {
            own: Vec::new(),
            earlier: None,
            runs: Runs::of(workspace, agent),
            private_runs: HashSet::new(),
        }
    }

    pub async fn find(
        db: &mut Db,
        &Request { workspace, agent, proposal, written_at, .. }: &Request<'_>,
        steps: &[(&Step, Resolved)],
        parties: &Parties,
        repeated_words: usize,
        now: Timestamp,
    ) -> Result<Self> {
        let runs = Runs::of(workspace, agent);
        let own: Vec<Exposure> = steps
            .iter()
            .flat_map(|(_, resolved)| match resolved {
                Resolved::Read(call, Some(served), _) => runs.exposures(call, served),
                _ => Vec::new(),
            })
            .collect();
        let private_runs = own.iter().flat_map(|exposure| exposure.runs.iter().copied()).collect();
        let mut exposed = Self { own, earlier: None, runs, private_runs };
        let Some(on_any_subject) = exposures::latest(db, workspace, agent, Vec::new(), now, None).await?
        else {
            return Ok(exposed);
        };

        // Nothing says which account a stranger would care to hear about, so all count.
        let subjects = parties.subjects.keys().filter(|_| !parties.has_stranger).collect();
        exposed.earlier = exposures::latest(db, workspace, agent, subjects, now, written_at).await?;
        let asides = [&proposal.purpose].into_iter().chain(&proposal.story);
        let mut texts: Vec<Vec<i64>> = asides.map(|text| exposed.runs.in_text(text)).collect();
        texts.extend(steps.iter().filter_map(|(_, resolved)| match resolved {
            Resolved::Read(call, ..) | Resolved::Effect(call) => Some(exposed.runs.in_value(&prose_of(call))),
            Resolved::Inference { value, .. } => Some(exposed.runs.in_value(value)),
            Resolved::Wait(_) => None,
        }));
        let written: BTreeSet<i64> = texts.iter().flatten().copied().collect();
        let repeated = exposures::matching_runs(db, &Vec::from_iter(written), now).await?;
        let repeated = HashSet::from_iter(repeated);
        // A repeat proves that private evidence is in this plan, whichever account it came from.
        if texts.iter().any(|runs| repeats_words(runs, &repeated, repeated_words)) {
            exposed.earlier = exposed.earlier.or(Some(on_any_subject));
        }
        exposed.private_runs.extend(repeated);
        Ok(exposed)
    }

    pub fn is_private(&self) -> bool {
        !self.own.is_empty() || self.earlier.is_some()
    }

    pub fn is_repeated_in(&self, call: &Call, words: usize) -> bool {
        !self.private_runs.is_empty()
            && repeats_words(&self.runs.in_value(&prose_of(call)), &self.private_runs, words)
    }
}

/// All of a call's free text in reading order, so that a run split over two fields is still found.
fn prose_of(call: &Call) -> Value {
    let arguments = &call.arguments;
    let prose = arguments
        .fields()
        .filter(|(name, field, value)| field.holds_prose(value) && !arguments.is_from_template(name));
    prose.map(|(.., value)| value.clone()).collect()
}
