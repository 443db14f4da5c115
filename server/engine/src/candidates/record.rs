//! Recording a candidate rule, editing it, and setting it aside.

use contract::{
    address::Address,
    candidate::{CandidateState, NewCandidate, RuleCase, RuleOrigin, RuleSketch, RuleText},
    ids::{CandidateId, OperationName},
    json,
    problem::{Code, Problem, quote},
    receipt::Event,
    view::CandidateView,
    vocabulary::{PlanState, Role},
};
use serde_json::json;

use super::{Candidate, OPEN, author_key, limited_to, trial};
use crate::{
    Caller, Catalog, Engine, Result,
    actions::admitted,
    caller::Who,
    catalog::redact,
    clock::random,
    policy::{single::SingleRule, sketch},
    seal::Runs,
    store::{Ledger, candidates, exposures, findings, people},
    wording::{capital, label},
};

const MAX_CASES: usize = 20;
const MAX_CASE_BYTES: usize = 2 << 10;
/// Of one author, waiting for an admin.
const MAX_WAITING: usize = 100;

/// Every text in a rule and its cases, both as written and with Cedar's escapes undone.
pub(super) fn texts(rule: &SingleRule, cases: &[RuleCase]) -> Vec<String> {
    json::strings(&json!([rule.text, rule.structure(), cases])).into_iter().map(str::to_owned).collect()
}

/// A policy is kept for good and goes into audit bundles, so nothing in it could be erased or withheld.
pub(super) fn refuse_secrets(catalog: &Catalog, texts: &[String]) -> Result<(), Problem> {
    let is_credential = |text: &String| {
        redact::finds_credential_in(text)
            || text.contains("csa_")
            || catalog.systems().iter().any(|system| system.reader.has_credential_in(text))
    };
    let what = match () {
        () if texts.iter().any(is_credential) => "something that looks like a credential",
        () if texts.iter().any(|text| Address::in_text(text).next().is_some()) => "an email address",
        () => return Ok(()),
    };
    let fix = "Take it out. A rule is kept for good, and cannot be erased.";
    Err(Code::InvalidValue.because(format!("The rule or a case holds {what}."), fix).at("/rule"))
}

fn checked(catalog: &Catalog, RuleText { rule, cases }: &RuleText) -> Result<SingleRule, Problem> {
    let rule = SingleRule::parse(rule).map_err(|fault| {
        Code::InvalidValue.because("The rule is not valid.", capital(&format!("{fault}."))).at("/rule")
    })?;
    if cases.len() > MAX_CASES || cases.iter().any(|case| json!(case).to_string().len() > MAX_CASE_BYTES) {
        let fix = format!("Keep to {MAX_CASES} cases of {} KiB.", MAX_CASE_BYTES >> 10);
        return Err(Code::LimitExceeded.because("The cases are too many or too long.", fix).at("/cases"));
    }
    for (index, case) in cases.iter().enumerate() {
        if catalog.operation(case.operation.as_str()).is_none() {
            let detail = format!("There is no operation {}.", quote(case.operation.as_str()));
            let problem = Code::UnknownOperation.because(detail, "Name one of this workspace's.");
            return Err(problem.at(format!("/cases/{index}/operation")));
        }
        trial::question(catalog, case, &format!("/cases/{index}/facts"))?;
    }
    refuse_secrets(catalog, &texts(&rule, cases)).map(|()| rule)
}

/// Admins read candidates, and are shown no private text.
async fn admit(ledger: &mut Ledger, caller: &Caller, rule: &SingleRule, cases: &[RuleCase]) -> Result<()> {
    let (Who::Agent(agent), now) = (&caller.who, ledger.now) else { return Ok(()) };
    admitted(ledger.db(), &caller.workspace, agent, now).await?;
    let runs = Runs::of(&caller.workspace, agent).in_text(&texts(rule, cases).join(" "));
    if exposures::matching_runs(ledger.db(), &runs, now).await?.is_empty() {
        return Ok(());
    }
    let problem = Code::InvalidValue.because("The rule repeats private text.", "Say it in general terms.");
    Err(problem.at("/rule").into())
}

impl Engine {
    /// The same rule again, while it waits, gives the same candidate.
    pub async fn record_candidate(&self, caller: &Caller, new: NewCandidate) -> Result<CandidateView> {
        limited_to(caller)?;
        let (origin, text) = (new.origin.clone(), self.text_of(caller, new).await?);
        let rule = checked(&self.setup(&caller.workspace).catalog, &text)?;
        let (mut ledger, author) = (Ledger::open(self, &caller.workspace).await?, author_key(caller));
        admit(&mut ledger, caller, &rule, &text.cases).await?;
        let waiting =
            candidates::in_state(ledger.db(), &caller.workspace, Some(&author), CandidateState::Candidate)
                .await?;
        if let Some(same) =
            waiting.iter().find(|old| (&old.rule, &old.cases, &old.origin) == (&rule, &text.cases, &origin))
        {
            return ledger.commit().await.map(|()| self.candidate_view(caller, same));
        }
        if waiting.len() >= MAX_WAITING {
            let detail = format!("{MAX_WAITING} of your rules are waiting for an admin.");
            return Err(Code::LimitExceeded.because(detail, "Set some aside first.").into());
        }
        let author_name = match &caller.who {
            Who::Person(id, _) => {
                people::named(ledger.db(), vec![id]).await?.into_iter().map(|person| person.name).collect()
            }
            Who::Agent(id) => id.to_string(),
        };
        let candidate = Candidate {
            id: CandidateId::from_random(random()?),
            workspace: caller.workspace.clone(),
            number: ledger.next_receipt(),
            author,
            author_name,
            created_at: ledger.now,
            origin,
            state: CandidateState::Candidate,
            rule,
            cases: text.cases,
            published_as: None,
            shared_at: None,
        };
        candidate.save(&mut ledger, Event::RuleRecorded, caller.actor()).await?;
        ledger.commit().await.map(|()| self.candidate_view(caller, &candidate))
    }

    /// Checks that the caller can see what the rule was learnt from.
    async fn text_of(
        &self,
        caller: &Caller,
        NewCandidate { origin, rule, cases }: NewCandidate,
    ) -> Result<RuleText> {
        let unusable = |detail: &str| {
            let fix = "Name a finding, or a plan that was rejected or stopped.";
            Code::InvalidReference.because(detail, fix).at("/origin")
        };
        let mut shared = None;
        match &origin {
            RuleOrigin::Plan(id) => match self.read_plan(caller, id).await {
                Ok(plan) if matches!(plan.state, PlanState::Rejected | PlanState::Stopped) => {}
                Ok(_) => return Err(unusable("This plan was neither rejected nor stopped.").into()),
                Err(crate::Error::Refused(_)) => return Err(unusable("There is no such plan here.").into()),
                Err(fault) => return Err(fault),
            },
            RuleOrigin::Finding(id) => {
                let found =
                    findings::get(&mut self.store.read(), &caller.workspace, caller.scope(), id).await?;
                found.ok_or_else(|| unusable("There is no such finding here."))?;
            }
            RuleOrigin::Shared(id) => {
                caller.person_who_may(&[Role::Admin], "take up a shared rule")?;
                let found =
                    candidates::offered(&mut self.store.read(), &caller.workspace, Some(id)).await?.pop();
                shared = Some(found.ok_or_else(|| unusable("No workspace shares such a rule."))?);
            }
        }
        match (rule, shared) {
            (Some(rule), _) => Ok(RuleText { rule, cases }),
            (None, Some(shared)) => Ok(RuleText { rule: shared.rule.text, cases: shared.cases }),
            (None, None) => {
                Err(Code::MissingField.because("No rule is given.", "Write one in Cedar.").at("/rule").into())
            }
        }
    }

    /// For somebody who writes no Cedar.
    pub async fn sketch_candidate(
        &self,
        caller: &Caller,
        origin: RuleOrigin,
        sketch: &RuleSketch,
    ) -> Result<CandidateView> {
        let why = crate::actions::required_reason(&sketch.why)?;
        let RuleText { rule, cases } = sketch::written_out(&RuleSketch { why, ..sketch.clone() });
        self.record_candidate(caller, NewCandidate { origin, rule: Some(rule), cases }).await
    }

    /// The effects that a sketched rule can be about, each with what people call it.
    pub fn sketchable(&self, caller: &Caller) -> Result<Vec<(OperationName, String)>> {
        caller.person_who_may(&[Role::Owner, Role::Manager], "suggest a rule")?;
        let setup = self.setup(&caller.workspace);
        let effects = setup.catalog.operations().filter(|operation| operation.entry.kind.is_effect());
        let named = |name: &OperationName, system: &str| {
            (name.clone(), format!("{} ({system})", label(name.tool(), None)))
        };
        Ok(effects.map(|effect| named(&effect.id.name, &effect.system.name)).collect())
    }

    pub async fn edit_candidate(
        &self,
        caller: &Caller,
        id: &CandidateId,
        text: RuleText,
    ) -> Result<CandidateView> {
        limited_to(caller)?;
        let rule = checked(&self.setup(&caller.workspace).catalog, &text)?;
        let (mut ledger, mut candidate) = self.open_candidate(caller, id).await?;
        admit(&mut ledger, caller, &rule, &text.cases).await?;
        (candidate.rule, candidate.cases, candidate.state) = (rule, text.cases, CandidateState::Candidate);
        candidate.save(&mut ledger, Event::RuleRecorded, caller.actor()).await?;
        ledger.commit().await.map(|()| self.candidate_view(caller, &candidate))
    }

    pub async fn dismiss_candidate(&self, caller: &Caller, id: &CandidateId) -> Result<CandidateView> {
        let (mut ledger, mut candidate) = self.open_candidate(caller, id).await?;
        candidate.state = CandidateState::Dismissed;
        candidate.save(&mut ledger, Event::RuleDismissed, caller.actor()).await?;
        ledger.commit().await.map(|()| self.candidate_view(caller, &candidate))
    }

    /// What is changed is no longer what was checked for sharing.
    async fn open_candidate(&self, caller: &Caller, id: &CandidateId) -> Result<(Ledger, Candidate)> {
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let candidate = Candidate::load(ledger.db(), caller, id).await?;
        if !candidate.may_be_changed_by(caller) {
            return Err(Code::Forbidden
                .because("This is somebody else's rule.", "Ask its author, or an admin.")
                .into());
        }
        candidate.require(&ledger.setup.policy, OPEN)?;
        Ok((ledger, Candidate { shared_at: None, published_as: None, ..candidate }))
    }
}
