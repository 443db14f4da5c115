//! How labels flow along the graph, and the facts about an effect that the policy decides on.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{
    digest::Digest,
    finding::FindingLabel,
    ids::{RecordId, StepId},
    vocabulary::{EffectClass, Recovery, words},
};

/// Everything that some set of origins reaches, with one way back from each node.
#[derive(Default)]
pub struct Trail {
    first_origin: Option<StepId>,
    came_from: HashMap<StepId, Option<StepId>>,
}

impl Trail {
    pub fn begin_at(&mut self, origin: &StepId) {
        self.first_origin.get_or_insert_with(|| origin.clone());
        self.came_from.insert(origin.clone(), None);
    }

    /// Extends the trail to `step` if it has reached one of its sources. Call it in the graph's order.
    pub fn follow<'a>(&mut self, step: &StepId, mut sources: impl Iterator<Item = &'a StepId>) {
        if let Some(source) = sources.find(|source| self.reaches(source)) {
            self.came_from.entry(step.clone()).or_insert_with(|| Some(source.clone()));
        }
    }

    /// Takes it that `step` derives from an origin although no declared edge says so, and returns that origin.
    pub fn assume(&mut self, step: &StepId) -> Option<StepId> {
        let origin = self.first_origin.clone().filter(|_| !self.reaches(step))?;
        self.came_from.insert(step.clone(), Some(origin.clone()));
        Some(origin)
    }

    pub fn reaches(&self, step: &StepId) -> bool {
        self.came_from.contains_key(step)
    }

    pub fn has_begun(&self) -> bool {
        self.first_origin.is_some()
    }

    /// From an origin to `step`.
    pub fn path_to(&self, step: &StepId) -> Vec<StepId> {
        let back = |step: &StepId| self.came_from.get(step).cloned().flatten();
        let mut path: Vec<StepId> = std::iter::successors(Some(step.clone()), back).collect();
        path.reverse();
        path
    }
}

words!(
    /// The trail that a rule lights up.
    Witness {
    /// From a private read.
    Private = "private",
    /// From an inference that is past its freshness limit.
    Stale = "stale",
    /// From a merge.
    Merge = "merge",
});

/// What graph analysis found about one effect.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Facts {
    pub classes: BTreeSet<EffectClass>,
    pub recovery: Recovery,
    pub subjects: Vec<RecordId>,
    /// It is a disclosure.
    pub leaves: bool,
    /// The hosts of the addresses that it fetches.
    pub hosts: BTreeSet<String>,
    /// The agent had private evidence when it chose this effect's values.
    pub private_exposure: bool,
    /// Under private exposure, it puts the agent's prose where private text does not belong.
    pub private_prose: bool,
    /// Its text repeats a run of words from private prose that the agent was served.
    pub repeats_private_text: bool,
    /// A person rewrote some of its text.
    pub rewritten: bool,
    pub stale_inference: bool,
    /// A recipient comes from a record that the plan merges.
    pub merged_recipient: bool,
    /// A recipient is not a known contact of the subject.
    pub unknown_recipient: bool,
    /// It goes to one account, in a plan that reads another's records.
    pub crosses_accounts: bool,
    pub amount: u64,
    /// The labels of the findings that the plan cites.
    pub findings: BTreeSet<FindingLabel>,
    /// One of them is verified, and concerns what this effect touches.
    pub verified_finding: bool,
}

impl Default for Facts {
    fn default() -> Self {
        Self {
            classes: BTreeSet::new(),
            recovery: Recovery::Irreversible,
            subjects: Vec::new(),
            leaves: false,
            hosts: BTreeSet::new(),
            private_exposure: false,
            private_prose: false,
            repeats_private_text: false,
            rewritten: false,
            stale_inference: false,
            merged_recipient: false,
            unknown_recipient: false,
            crosses_accounts: false,
            amount: 0,
            findings: BTreeSet::new(),
            verified_finding: false,
        }
    }
}

/// The length of the runs of words by which private text is remembered.
pub const RUN_LENGTH: usize = 5;

/// A hash of each run of [`RUN_LENGTH`] words in reading order, blind to case, spacing and punctuation.
///
/// Scripts that are written without spaces count two characters as a word.
pub fn word_runs(text: &str, key: &[u8]) -> Vec<i64> {
    let is_unspaced =
        |c: char| matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}');
    // Invisible characters would otherwise split a word without changing what a reader sees.
    let is_invisible =
        |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}');
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars().filter(|c| !is_invisible(c)).flat_map(char::to_lowercase) {
        match c {
            c if is_unspaced(c) => spaced.extend([' ', c, ' ']),
            c if c.is_alphanumeric() => spaced.push(c),
            _ => spaced.push(' '),
        }
    }
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let run_from = |start: usize| {
        let mut halves = 0;
        let end = words.get(start..)?.iter().position(|word| {
            halves += if word.starts_with(is_unspaced) { 1 } else { 2 };
            halves >= 2 * RUN_LENGTH
        })?;
        let hash = Digest::of_parts(&[key, words.get(start..=start + end)?.join(" ").as_bytes()]);
        hash.as_bytes().first_chunk().copied().map(i64::from_be_bytes)
    };
    (0..words.len()).filter_map(run_from).collect()
}

/// Whether a text with these `runs` has `words` words in a row of which every run is private.
pub fn repeats_words(runs: &[i64], private: &HashSet<i64>, words: usize) -> bool {
    let in_a_row = words.saturating_sub(RUN_LENGTH) + 1;
    runs.windows(in_a_row).any(|runs| runs.iter().all(|run| private.contains(run)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeats(note: &str, mail: &str) -> bool {
        repeats_words(&word_runs(mail, b"key"), &word_runs(note, b"key").into_iter().collect(), RUN_LENGTH)
    }

    #[test]
    fn a_repeat_survives_respelling() {
        let note = "Their finance lead is quietly looking at a rival.";
        assert!(repeats(note, "We hear: FINANCE lead -- is\nquiet\u{200b}ly looking around"));
        assert!(!repeats(note, "Their finance lead is welcome to call."));
        assert!(repeats("彼らの財務責任者は競合他社を検討している", "噂では財務責任者は競合他社を見ている"));
    }

    #[test]
    fn a_declared_path_is_preferred_to_an_assumed_one() {
        let [note, score, send, task] =
            ["note", "score", "send", "task"].map(|id| id.parse::<StepId>().unwrap());
        let mut trail = Trail::default();
        trail.begin_at(&note);
        trail.follow(&score, [&note].into_iter());
        trail.follow(&send, [&score].into_iter());
        assert_eq!(trail.assume(&send), None);
        assert_eq!(trail.path_to(&send), [note.clone(), score, send]);
        assert_eq!(trail.assume(&task), Some(note.clone()));
        assert_eq!(trail.path_to(&task), [note, task]);
    }
}
