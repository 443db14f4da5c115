//! What an operator gives each workspace: its catalog, its policy and its durations.

use std::collections::BTreeMap;

use contract::{flow::RUN_LENGTH, time::Span};
use serde::Deserialize;

use crate::{
    Catalog, Outlets, Policy, SetupError,
    outbox::{WebhookEntry, notices::Notifications},
};

#[derive(Clone)]
pub struct Setup {
    pub catalog: Catalog,
    pub policy: Policy,
    pub settings: Settings,
    pub outlets: Outlets,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How long an approval holds while its plan makes no progress.
    pub approval_lapses_after: Span,
    pub round_lasts: Span,
    pub draft_lasts: Span,
    /// For a plan that names no deadline, counted besides its waits.
    pub plan_lasts: Span,
    /// For an inference that names no limit, and the most that one may name.
    pub inference_fresh_for: Span,
    pub inference_fresh_at_most: Span,
    /// How long a private read counts against what the agent writes.
    pub exposure_lasts: Span,
    /// How long a critic's confirmation of a finding counts, if its evidence does not change.
    pub finding_fresh_for: Span,
    /// How long an unconfirmed effect is checked before its plan stops.
    pub unconfirmed_stops_after: Span,
    /// How long an idempotency key, and a rejection, answers a repeated proposal.
    pub repeats_answered_for: Span,
    /// How often a step is tried in all, where trying again cannot make it happen twice.
    pub most_tries: u32,
    /// How many words in a row count as repeating private text.
    pub repeated_words: usize,
    /// Who is told when a plan ends, by name.
    pub webhooks: BTreeMap<String, WebhookEntry>,
    pub notifications: Notifications,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            approval_lapses_after: Span::minutes(15),
            round_lasts: Span::hours(72),
            draft_lasts: Span::hours(24),
            plan_lasts: Span::days(30),
            inference_fresh_for: Span::hours(24),
            inference_fresh_at_most: Span::days(30),
            exposure_lasts: Span::hours(24),
            finding_fresh_for: Span::days(7),
            unconfirmed_stops_after: Span::minutes(2),
            repeats_answered_for: Span::hours(24),
            most_tries: 3,
            repeated_words: RUN_LENGTH,
            webhooks: BTreeMap::new(),
            notifications: Notifications::default(),
        }
    }
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self, SetupError> {
        let settings: Self = toml::from_str(text).map_err(|error| SetupError(error.to_string()))?;
        let require = |holds: bool, fix: &str| if holds { Ok(()) } else { Err(SetupError(fix.to_owned())) };
        require(
            settings.repeats_answered_for >= Span::minutes(1),
            "set `repeats_answered_for` to 1m or more",
        )?;
        require((1..=10).contains(&settings.most_tries), "set `most_tries` to a number from 1 to 10")?;
        // Private text is remembered only as hashes of its runs, which cannot show a shorter repeat.
        require(
            (RUN_LENGTH..=20).contains(&settings.repeated_words),
            &format!("set `repeated_words` to a number from {RUN_LENGTH} to 20"),
        )?;
        Ok(settings)
    }
}

impl Setup {
    /// No systems, and a policy that permits nothing.
    pub(crate) fn bare() -> Result<Self, SetupError> {
        Ok(Self {
            catalog: Catalog::default(),
            policy: Policy::parse(
                r#"@id("nothing") permit (principal, action == Action::"read", resource) when { false };"#,
            )?,
            settings: Settings::default(),
            outlets: Outlets::default(),
        })
    }
}
