//! Trying a change of policy before it is made: on the rule's cases, on all earlier cases, and on recent plans.

use contract::{
    candidate::{CandidateState, RuleCase},
    digest::Digest,
    flow::Facts,
    ids::{AgentId, CandidateId, WorkspaceId},
    problem::{Code, Problem, read_fields},
    time::Timestamp,
    vault::{Slot, Vault},
    view::{CaseResult, Impact, PlanFilter, Trial, VerdictChange},
    vocabulary::{Requirement, Role},
};
use serde::Deserialize;
use serde_json::json;

use super::{Candidate, OPEN};
use crate::{
    Caller, Catalog, Engine, Error, Policy, Result, Setup,
    plan::Plan,
    policy::Question,
    store::{Db, candidates, plan_lists::Listing, plans::Scope, vault, vault::Holder},
    views::impact::Loss,
};

const RECENT_PLANS: u32 = 500;

/// What a case asks the policy. `place` points at its facts.
pub(super) fn question(catalog: &Catalog, case: &RuleCase, place: &str) -> Result<Question, Problem> {
    let operation = case.operation.clone();
    let usual = match catalog.operation(operation.as_str()).map(|found| &found.entry) {
        Some(entry) if entry.kind.is_effect() => {
            let classes = entry.effects.iter().copied().collect();
            Facts { classes, recovery: entry.recovery(), leaves: entry.kind.leaves(), ..Facts::default() }
        }
        Some(_) if case.facts.is_empty() => return Ok(Question { operation, facts: None }),
        Some(_) => {
            return Err(Code::InvalidValue.because("A read has no facts.", "Leave them out.").at(place));
        }
        None => Facts::default(),
    };
    let mut facts = json!(usual);
    facts.as_object_mut().into_iter().for_each(|facts| facts.extend(case.facts.clone()));
    Ok(Question { operation, facts: Some(read_fields(&facts, place)?) })
}

/// The newest sealed plans, each with its value in `slot` unless that was erased.
pub(super) async fn recent_plans(
    db: &mut Db,
    workspace: &WorkspaceId,
    slot: Slot,
) -> Result<Vec<(Plan, Vault)>> {
    let listing = Listing {
        workspace,
        scope: Scope::All,
        filter: &PlanFilter::default(),
        before: None,
        limit: RECENT_PLANS,
    };
    let mut plans = Vec::new();
    for plan in listing.plans(db, None).await?.rows.into_iter().filter(|plan| plan.digest.is_some()) {
        let values = vault::load_some(db, Holder::Plan(&plan.id), std::slice::from_ref(&slot)).await?;
        plans.push((plan, values));
    }
    Ok(plans)
}

/// The policy with a candidate added, or with a published rule taken out, and how the cases fare under it.
pub struct Attempt {
    /// `None` where there would be no valid policy.
    pub policy: Option<Policy>,
    pub trial: Trial,
}

impl Attempt {
    pub async fn of(db: &mut Db, setup: &Setup, candidate: &Candidate, now: Timestamp) -> Result<Self> {
        let (present, rule) = (&setup.policy, &candidate.rule);
        let is_revert = candidate.state_under(present) == CandidateState::Published;
        let text = if is_revert {
            let reworded = "Somebody has reworded this rule in the policy. Take it out there.";
            rule.removed_from(&present.rulebook.text).ok_or(reworded)
        } else {
            candidate.require(present, OPEN)?;
            let is_taken = present.rulebook.rules.contains_key(&rule.id);
            let taken = "The policy already has a rule with this id. Give this one another.";
            (!is_taken).then(|| rule.added_to(&present.rulebook.text)).ok_or(taken)
        };
        let parsed = text.map_err(str::to_owned).and_then(|text| {
            Policy::parse(&text).map_err(|fault| format!("The policy would not be valid: {fault}."))
        });
        let mut trial = Trial {
            digest: Digest::of_json(&json!([present.rulebook.text, candidate.definition(), is_revert])),
            obstacles: parsed.as_ref().err().cloned().into_iter().collect(),
            cases: Vec::new(),
            earlier_cases: Vec::new(),
            plans_tried: 0,
            plans_erased: 0,
            differences: Vec::new(),
            impact: Impact::default(),
        };
        let Ok(policy) = parsed else { return Ok(Self { policy: None, trial }) };

        let anybody: AgentId =
            "_any".parse().map_err(|_| Error::Internal("the stand-in agent has no valid id"))?;
        let results = |of: &Candidate| -> Result<Vec<CaseResult>, Problem> {
            let result = |case: &RuleCase| {
                let (agent, question) =
                    (case.agent.as_ref().unwrap_or(&anybody), question(&setup.catalog, case, "")?);
                let [now, then] = [present, &policy].map(|policy| policy.requirement(agent, &question, now));
                Ok(CaseResult {
                    rule_id: of.rule.id.clone(),
                    name: case.name.clone(),
                    expect: case.expect,
                    now,
                    then,
                })
            };
            of.cases.iter().map(result).collect()
        };
        trial.cases = results(candidate)?;
        for earlier in candidates::in_state(db, &candidate.workspace, None, CandidateState::Published).await?
        {
            // A standing rule's cases end with it.
            let loaded = present.rulebook.rules.get(&earlier.rule.id);
            if earlier.rule.id != rule.id
                && loaded.is_some_and(|rule| rule.expires.is_none_or(|until| now < until))
            {
                trial.earlier_cases.extend(results(&earlier)?);
            }
        }
        // The way back is never barred by a case.
        if !is_revert {
            trial.obstacles = obstacles(&trial);
        }
        Ok(Self { policy: Some(policy), trial })
    }
}

fn obstacles(Trial { cases, earlier_cases, .. }: &Trial) -> Vec<String> {
    let fails = |case: &&CaseResult| case.then != case.expect;
    let own =
        cases.iter().filter(fails).map(|case| format!("The case “{}” fails with this rule.", case.name));
    // One that fails already cannot be edited, and bars only a rule that would ask for still less.
    let earlier = earlier_cases
        .iter()
        .filter(fails)
        .filter(|case| case.now == case.expect || case.then < case.now.min(case.expect));
    let earlier =
        earlier.map(|case| format!("The earlier case “{}”, of {}, would fail.", case.name, case.rule_id));
    let is_earned = cases.iter().any(|case| case.now != case.expect && case.then == case.expect);
    let unearned = (!is_earned)
        .then(|| "It needs a test case that fails without the rule and passes with it.".to_owned());
    unearned.into_iter().chain(own).chain(earlier).collect()
}

impl Engine {
    /// Changes nothing.
    pub async fn try_candidate(&self, caller: &Caller, id: &CandidateId) -> Result<Trial> {
        caller.person_who_may(&[Role::Admin], "try a candidate rule")?;
        let (mut db, setup, now) = (self.store.read(), self.setup(&caller.workspace), self.now());
        let candidate = Candidate::load(&mut db, caller, id).await?;
        let Attempt { policy, mut trial } = Attempt::of(&mut db, &setup, &candidate, now).await?;
        let Some(policy) = policy else { return Ok(trial) };
        let recent = recent_plans(&mut db, &caller.workspace, Slot::questions()).await?;
        for (Plan { id, agent, state, created_at, .. }, values) in recent {
            let Some(asked) = values.value(&Slot::questions()) else {
                trial.plans_erased += 1;
                continue;
            };
            let asked = Vec::<Question>::deserialize(asked)?;
            let [now, then] = [&setup.policy, &policy].map(|policy| {
                let requirements = asked.iter().map(|question| policy.requirement(&agent, question, now));
                requirements.max().unwrap_or(Requirement::Allow)
            });
            trial.plans_tried += 1;
            trial.differences.extend((now != then).then_some(VerdictChange {
                plan: id,
                agent,
                state,
                created_at,
                now,
                then,
            }));
        }
        trial.impact = self.impact(&caller.workspace, Loss::Policy(policy.version)).await?;
        Ok(trial)
    }
}
