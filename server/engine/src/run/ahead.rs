//! Going on while a commit is under way. Until its next intent a run only reads from the target, so it need not
//! wait for the disk, and a transaction that follows quickly shares the commit. An intent is always waited for.
//! The commit may yet fail, so whatever follows checks under the lock that it is still due.

use super::{Run, flight::Answer};
use crate::{
    Engine, Result,
    plan::Plan,
    store::{Commit, Ledger, vault},
};

/// A commit that a run has gone ahead of.
pub(super) struct Pending {
    commit: Commit,
    /// What the commit alone knows, and must be committed again if it fails.
    answer: Option<Answer>,
}

impl Engine {
    /// Saves a plan, commits, and runs what is due. The plan runs even if the caller stops waiting.
    pub(crate) async fn commit_and_run(&self, mut ledger: Ledger, plan: &Plan) -> Result<()> {
        if plan.next_for_server().is_none() {
            return ledger.commit_plan(plan).await;
        }
        let (engine, plan) = (self.clone(), plan.clone());
        let commit = self.runner.tasks.spawn(async move {
            // Others would wait for the lock while a large plan's values were read.
            let values = vault::remembered(ledger.db(), &plan.id);
            let Some((vault, turn)) = values.zip(engine.runner.turn(&plan.id).try_lock_owned().ok()) else {
                return ledger.commit_plan(&plan).await.map(|()| engine.wake(&plan.workspace, &plan.id));
            };
            let (commit, id) = (ledger.start_commit(&plan).await?, plan.id.clone());
            engine.spawn_advance(id, std::future::ready(Ok(Run::new(engine.clone(), plan, vault, turn))));
            commit.durable().await
        });
        commit.await?
    }
}

impl Run {
    /// Saves the plan and commits. It waits for the disk only if there is nothing to go on with.
    pub(super) async fn commit_and_go_on(&mut self, ledger: Ledger, answer: Option<&Answer>) -> Result<()> {
        let progress = &self.plan.progress;
        let has_next_move = match &progress.flight {
            Some(flight) => flight.check_at.is_some_and(|at| at <= ledger.now),
            None => progress.delay.is_none() && self.plan.next_for_server().is_some(),
        };
        if !has_next_move {
            return ledger.commit_plan(&self.plan).await;
        }
        let commit = ledger.start_commit(&self.plan).await?;
        self.pending.push(Pending { commit, answer: answer.cloned() });
        Ok(())
    }

    /// Fails if a commit has. One that is still under way is waited for only `at_the_end` of a run.
    pub(super) async fn heed_commits(&mut self, at_the_end: bool) -> Result<()> {
        let heeded: Vec<_> =
            self.pending.extract_if(.., |each| at_the_end || each.commit.is_over()).collect();
        let mut all = Ok(());
        for Pending { commit, answer } in heeded {
            all = all.and(match (commit.durable().await, answer) {
                (Err(error), Some(answer)) => self.land_patiently(&answer, error).await,
                (outcome, _) => outcome,
            });
        }
        all
    }
}
