//! An admin publishes a candidate rule or reverts one, having seen its trial. Either makes a new policy version.

use contract::{
    candidate::CandidateState, digest::Digest, ids::CandidateId, problem::Code, receipt::Event,
    view::CandidateView, vocabulary::Role,
};

use super::desk::{Administrator, changed_meanwhile};
use crate::{
    Caller, Engine, Result,
    candidates::{Candidate, OPEN, trial::Attempt},
};

impl Engine {
    /// `seen` is the digest of the trial that the admin was shown.
    pub async fn publish_candidate(
        &self,
        caller: &Caller,
        id: &CandidateId,
        seen: Digest,
    ) -> Result<CandidateView> {
        self.move_rule(caller, id, seen, (OPEN, CandidateState::Published, Event::RulePublished)).await
    }

    pub async fn revert_candidate(
        &self,
        caller: &Caller,
        id: &CandidateId,
        seen: Digest,
    ) -> Result<CandidateView> {
        self.move_rule(
            caller,
            id,
            seen,
            (&[CandidateState::Published], CandidateState::Reverted, Event::RuleReverted),
        )
        .await
    }

    async fn move_rule(
        &self,
        caller: &Caller,
        id: &CandidateId,
        seen: Digest,
        (from, to, event): (&[CandidateState], CandidateState, Event),
    ) -> Result<CandidateView> {
        caller.person_who_may(&[Role::Admin], "publish or revert rules")?;
        let mut desk = self.open_as(Administrator::Admin(caller)).await?;
        let (setup, now) = (desk.ledger.setup.clone(), desk.ledger.now);
        let mut candidate = Candidate::load(desk.ledger.db(), caller, id).await?;
        candidate.require(&setup.policy, from)?;
        let Attempt { policy, trial } = Attempt::of(desk.ledger.db(), &setup, &candidate, now).await?;
        if trial.digest != seen {
            return Err(changed_meanwhile("rule or the policy").into());
        }
        let Some(policy) = policy.filter(|_| trial.obstacles.is_empty()) else {
            return Err(Code::WrongState
                .because("The policy was not changed.", trial.obstacles.join(" "))
                .into());
        };
        (candidate.state, candidate.shared_at) = (to, None);
        candidate.published_as = (to == CandidateState::Published).then_some(policy.version);
        candidate.save(&mut desk.ledger, event, caller.actor()).await?;
        // Back at the installed text, the workspace follows its file again.
        let text = policy.rulebook.text.as_str();
        let is_as_installed = text == self.filed_setup(&caller.workspace).policy.rulebook.text;
        self.set_policy(desk, (!is_as_installed).then_some(text), None).await?;
        Ok(self.candidate_view(caller, &candidate))
    }
}
