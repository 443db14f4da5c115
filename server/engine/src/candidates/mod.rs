//! Candidate rules. None is part of the policy until an admin publishes it, in `actions/publish_rule.rs`.

mod record;
mod share;
pub mod trial;

use contract::{
    candidate::{CandidateState, RuleCase, RuleOrigin},
    digest::Digest,
    ids::{CandidateId, WorkspaceId},
    problem::{Code, Problem},
    receipt::{About, Actor, Event},
    time::Timestamp,
    view::{CandidateView, Page, RuleContent},
    vocabulary::Role,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Caller, Engine, PageQuery, Policy, Result,
    caller::Who,
    policy::single::SingleRule,
    store::{Db, Ledger, candidates},
    views,
};

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub id: CandidateId,
    pub workspace: WorkspaceId,
    pub number: u64,
    /// See [`author_key`].
    pub author: String,
    author_name: String,
    created_at: Timestamp,
    origin: RuleOrigin,
    /// As last recorded. See [`Self::state_under`].
    pub state: CandidateState,
    pub rule: SingleRule,
    cases: Vec<RuleCase>,
    pub published_as: Option<Digest>,
    pub shared_at: Option<Timestamp>,
}

fn author_key(caller: &Caller) -> String {
    match &caller.who {
        Who::Person(id, _) => format!("person:{id}"),
        Who::Agent(id) => format!("agent:{id}"),
    }
}

/// The author to whose rules the caller is limited, if to any.
fn limited_to(caller: &Caller) -> Result<Option<String>, Problem> {
    if caller.role().is_some() {
        caller.person_who_may(&[Role::Owner, Role::Manager, Role::Admin], "work on candidate rules")?;
    }
    Ok(matches!(caller.role(), None | Some(Role::Owner)).then(|| author_key(caller)))
}

impl Candidate {
    pub async fn load(db: &mut Db, caller: &Caller, id: &CandidateId) -> Result<Self> {
        let found = candidates::get(db, &caller.workspace, limited_to(caller)?.as_deref(), id).await?;
        Ok(found.ok_or_else(|| Problem::no_such("candidate rule"))?)
    }

    /// An admin can also take a rule out by editing the policy's text.
    pub fn state_under(&self, policy: &Policy) -> CandidateState {
        match self.state {
            CandidateState::Published if !policy.rulebook.rules.contains_key(&self.rule.id) => {
                CandidateState::Reverted
            }
            state => state,
        }
    }

    pub fn require(&self, policy: &Policy, states: &[CandidateState]) -> Result<(), Problem> {
        let detail = match self.state_under(policy) {
            state if states.contains(&state) => return Ok(()),
            CandidateState::Published => "This rule is already part of the policy.",
            CandidateState::Candidate | CandidateState::Reverted => "This rule is not part of the policy.",
            CandidateState::Dismissed => "This rule was set aside.",
        };
        Err(Code::WrongState.because(detail, "Nothing was changed. Open it again."))
    }

    fn content(&self) -> RuleContent {
        let SingleRule { id, why, text } = self.rule.clone();
        RuleContent { rule_id: id, why, rule: text, cases: self.cases.clone() }
    }

    fn definition(&self) -> Digest {
        Digest::of_json(&json!([self.rule.text, self.cases]))
    }

    pub async fn save(&self, ledger: &mut Ledger, event: Event, actor: Actor) -> Result<()> {
        let about = About {
            candidate: Some(self.id.clone()),
            definition: Some(self.definition()),
            ..About::default()
        };
        ledger.record(event, actor, about);
        candidates::save(ledger.db(), self).await
    }

    fn may_be_changed_by(&self, caller: &Caller) -> bool {
        caller.role() == Some(Role::Admin) || self.author == author_key(caller)
    }
}

/// The states in which a rule can be edited, set aside or published.
pub const OPEN: &[CandidateState] = &[CandidateState::Candidate, CandidateState::Reverted];

impl Engine {
    /// Newest first.
    pub async fn candidates(&self, caller: &Caller, query: &PageQuery) -> Result<Page<CandidateView>> {
        let (author, size) = (limited_to(caller)?, views::page_size(query.limit));
        let mut db = self.store.read();
        let found =
            candidates::list(&mut db, &caller.workspace, author.as_deref(), query.after, size + 1).await?;
        Ok(views::page(found, size, |rule| rule.number, |rule| self.candidate_view(caller, &rule)))
    }

    pub async fn candidate(&self, caller: &Caller, id: &CandidateId) -> Result<CandidateView> {
        Ok(self.candidate_view(caller, &Candidate::load(&mut self.store.read(), caller, id).await?))
    }

    pub(crate) fn candidate_view(&self, caller: &Caller, rule: &Candidate) -> CandidateView {
        let state = rule.state_under(&self.setup(&rule.workspace).policy);
        CandidateView {
            id: rule.id.clone(),
            state,
            content: rule.content(),
            origin: rule.origin.clone(),
            author: rule.author_name.clone(),
            created_at: rule.created_at,
            published_as: rule.published_as,
            is_shared: rule.shared_at.is_some(),
            can_change: OPEN.contains(&state) && rule.may_be_changed_by(caller),
            url: format!("{}/w/{}/candidates/{}", self.public_url, rule.workspace, rule.id),
        }
    }
}
