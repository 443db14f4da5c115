//! Labels. Each is worked out from the reads that the server made, and nothing that an agent sends is an input.

use contract::{
    finding::{CriticVerdict, FindingLabel, FindingLabel::*, Source, Truth},
    time::Timestamp,
};

use super::{Claim, Finding, Pin, Review};

impl Pin {
    fn is_conclusive(&self) -> bool {
        self.truth.map_or(self.gap.is_none(), |truth| truth != Truth::Unknown)
    }

    pub(super) fn is_behaviour(&self) -> bool {
        self.source == Source::Behaviour
    }
}

impl Review {
    /// Whether it verified its claim when it was made.
    pub(super) fn confirms(&self) -> bool {
        self.verdict == Some(CriticVerdict::Accept)
            && self.evidence.iter().any(Pin::is_behaviour)
            && self.evidence.iter().all(|pin| pin.is_conclusive() && pin.truth != Some(Truth::Fails))
    }

    pub(super) fn still_confirms(&self, now: Timestamp) -> bool {
        self.confirms() && !self.has_lapsed && now < self.fresh_until
    }

    pub(super) fn objects(&self) -> bool {
        self.verdict == Some(CriticVerdict::Revise)
    }

    /// The built-in critic objects only to a predicate that is false. An agent's word takes a log behind it.
    pub(super) fn refutes(&self) -> bool {
        self.objects()
            && (self.critic.is_none()
                || self.evidence.iter().any(|pin| pin.is_behaviour() && pin.is_conclusive()))
    }
}

impl Claim {
    /// Its label, and why.
    pub(super) fn standing(&self, now: Timestamp) -> (FindingLabel, &'static str) {
        let any = |is: &dyn Fn(&Review) -> bool| self.reviews.iter().any(is);
        let reads = || self.reviews.iter().flat_map(|review| &review.evidence);
        if any(&Review::refutes) {
            (Refuted, "A critic’s own reads contradict it.")
        } else if any(&Review::objects) {
            (Hypothesis, "A critic asks for a change, though no action log contradicts it.")
        } else if any(&Review::confirms) && self.has_moved_on {
            (Stale, "It was confirmed, but the configuration behind it has changed since.")
        } else if any(&|review| review.critic.is_some() && review.still_confirms(now)) {
            (Verified, "A critic confirmed it from what the system did.")
        } else if any(&|review| review.still_confirms(now)) {
            (
                Verified,
                "The log bears out the checks that its author chose. See that they say what the claim says.",
            )
        } else if any(&|review| review.confirms() && review.has_lapsed) {
            (Stale, "It was confirmed, but the evidence is no longer as it was.")
        } else if any(&Review::confirms) {
            (Stale, "It was confirmed, but too long ago to rely on.")
        } else if let Some(gap) = reads().filter(|pin| !pin.is_conclusive()).find_map(|pin| pin.gap) {
            (Hypothesis, gap.meaning())
        } else if reads().any(|pin| !pin.is_conclusive()) {
            (Hypothesis, "The critic’s reads could not tell.")
        } else if reads().any(|pin| pin.truth == Some(Truth::Fails)) {
            (Hypothesis, "A critic’s read does not show what it expected.")
        } else if reads().next().is_some() {
            (Hypothesis, "The critic read only configuration, which says what could happen and not what did.")
        } else if self.evidence.is_empty() {
            (Question, "It cites no evidence.")
        } else if self.evidence.iter().any(Pin::is_behaviour) {
            (Hypothesis, "No critic has read the log for itself yet.")
        } else {
            (Hypothesis, "It rests on configuration, which says what could happen and not what did.")
        }
    }
}

impl Finding {
    /// A finding is as strong as its weakest claim.
    pub(super) fn label_at(&self, now: Timestamp) -> FindingLabel {
        let labels: Vec<_> = self.round.claims.iter().map(|claim| claim.standing(now).0).collect();
        let all_among = |among: &[FindingLabel]| labels.iter().all(|label| among.contains(label));
        match () {
            () if labels.contains(&Refuted) => Refuted,
            () if all_among(&[Question]) => Question,
            () if all_among(&[Verified]) => Verified,
            () if all_among(&[Verified, Stale]) => Stale,
            () => Hypothesis,
        }
    }

    pub(super) fn must_change(&self) -> Vec<u32> {
        let numbered = self.round.claims.iter().zip(1..);
        numbered
            .filter(|(claim, _)| claim.reviews.iter().any(Review::objects))
            .map(|(_, number)| number)
            .collect()
    }

    /// Only its author can take it further, or nobody.
    pub(super) fn is_closed_to_critics(&self) -> bool {
        self.is_erased()
            || !self.must_change().is_empty()
            || self.round.claims.iter().any(|claim| claim.has_moved_on)
    }

    /// Only an agent can tell whether a predicate says what its claim does.
    pub fn awaits_critic(&self) -> bool {
        let is_seen = |claim: &Claim| claim.reviews.iter().any(|review| review.critic.is_some());
        !self.is_closed_to_critics() && (self.label != Verified || !self.round.claims.iter().all(is_seen))
    }

    /// While it is verified: when its first claim goes stale by age.
    pub fn fresh_until(&self) -> Option<Timestamp> {
        let of_claim = |claim: &Claim| {
            let standing = claim.reviews.iter().filter(|review| review.confirms() && !review.has_lapsed);
            standing.map(|review| review.fresh_until).max()
        };
        self.round.claims.iter().filter_map(of_claim).min().filter(|_| self.label == Verified)
    }
}
