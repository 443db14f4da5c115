//! The policy: Cedar rules that turn the facts about an effect into a requirement.

mod bounds;
mod load;
pub mod single;
pub mod sketch;

use std::collections::BTreeMap;

use cedar_policy::{
    Authorizer, Context, Decision, Entities, EntityId, EntityTypeName, EntityUid, PolicySet, Request,
    RestrictedExpression,
};
use contract::{
    digest::Digest,
    flow::{Facts, Witness},
    ids::{AgentId, OperationName, RuleId},
    time::Timestamp,
    vocabulary::Requirement,
};
use serde::{Deserialize, Serialize};

pub const DEFAULT: &str = include_str!("default.cedar");
pub const SCHEMA: &str = include_str!("schema.cedarschema");
/// Cedar fails a rule when the stack runs low, and a verdict must not depend on how deep its caller is.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 4 << 20 } else { 512 << 10 };

#[derive(Clone)]
pub struct Policy {
    /// Of the rules, sorted by id. Comments and layout do not change it.
    pub version: Digest,
    pub rulebook: Rulebook,
    rules: PolicySet,
    /// `Agent`, `Action` and `Operation`.
    types: [EntityTypeName; 3],
}

/// What is kept of each version of a policy, to explain its verdicts later.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rulebook {
    pub text: String,
    pub rules: BTreeMap<RuleId, Rule>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rule {
    pub why: Option<String>,
    pub way_forward: Option<String>,
    pub path: Option<Witness>,
    pub expires: Option<Timestamp>,
}

/// The policy's word on one step.
#[derive(Clone)]
pub struct Judgement {
    pub requirement: Requirement,
    pub rules: Vec<RuleId>,
    /// When the standing rule that allows it runs out.
    pub valid_until: Option<Timestamp>,
}

/// What the policy is asked about one step. A read has no facts.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Question {
    pub operation: OperationName,
    pub facts: Option<Facts>,
}

enum Answer {
    Yes(Vec<RuleId>),
    /// With no rules where nothing permits it.
    No(Vec<RuleId>),
    Error,
}

impl Policy {
    pub fn requirement(&self, agent: &AgentId, question: &Question, now: Timestamp) -> Requirement {
        match &question.facts {
            Some(facts) => self.judge_effect(agent, &question.operation, facts, now).requirement,
            None => self.judge_read(agent, &question.operation).requirement,
        }
    }

    pub fn judge_read(&self, agent: &AgentId, operation: &OperationName) -> Judgement {
        match self.ask(agent, "read", operation, Some(Context::empty())) {
            Answer::Yes(rules) => Judgement { requirement: Requirement::Allow, rules, valid_until: None },
            refusal => refusal.requires(Requirement::Forbidden, RuleId::not_permitted()),
        }
    }

    pub fn judge_effect(
        &self,
        agent: &AgentId,
        operation: &OperationName,
        facts: &Facts,
        now: Timestamp,
    ) -> Judgement {
        let context = context(facts);
        for (action, requirement) in
            [("run", Requirement::Forbidden), ("run_without_manager", Requirement::OwnerAndManager)]
        {
            let answer = self.ask(agent, action, operation, context.clone());
            if !matches!(answer, Answer::Yes(_)) {
                return answer.requires(requirement, RuleId::not_permitted());
            }
        }
        let answer = self.ask(agent, "run_unattended", operation, context);
        let Answer::Yes(permits) = answer else {
            return answer.requires(Requirement::Owner, RuleId::owner_approves());
        };
        let expiry = |rule: RuleId| {
            Some((self.rulebook.rules.get(&rule)?.expires.filter(|until| now < *until)?, rule))
        };
        match permits.into_iter().filter_map(expiry).max() {
            Some((until, rule)) => {
                Judgement { requirement: Requirement::Allow, rules: vec![rule], valid_until: Some(until) }
            }
            None => Answer::No(Vec::new()).requires(Requirement::Owner, RuleId::owner_approves()),
        }
    }

    fn ask(
        &self,
        agent: &AgentId,
        action: &str,
        operation: &OperationName,
        context: Option<Context>,
    ) -> Answer {
        let [agents, actions, operations] = self.types.clone();
        let entity = |kind, id: &str| EntityUid::from_type_name_and_id(kind, EntityId::new(id));
        let (agent, action, operation) =
            (entity(agents, agent.as_str()), entity(actions, action), entity(operations, operation.as_str()));
        let Some(request) =
            context.and_then(|context| Request::new(agent, action, operation, context, None).ok())
        else {
            return Answer::Error;
        };
        let response = stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || {
            Authorizer::new().is_authorized(&request, &self.rules, &Entities::empty())
        });
        // Cedar skips a rule that fails, even a forbid.
        if response.diagnostics().errors().next().is_some() {
            return Answer::Error;
        }
        let mut rules: Vec<RuleId> =
            response.diagnostics().reason().filter_map(|id| AsRef::<str>::as_ref(id).parse().ok()).collect();
        rules.sort();
        if response.decision() == Decision::Allow { Answer::Yes(rules) } else { Answer::No(rules) }
    }
}

impl Answer {
    fn requires(self, requirement: Requirement, unnamed: RuleId) -> Judgement {
        let (requirement, rules) = match self {
            Self::No(rules) if rules.is_empty() => (requirement, vec![unnamed]),
            Self::No(rules) | Self::Yes(rules) => (requirement, rules),
            Self::Error => (Requirement::Forbidden, vec![RuleId::policy_error()]),
        };
        Judgement { requirement, rules, valid_until: None }
    }
}

/// Built from typed pairs: Cedar's JSON form would honour `__entity` escapes in a subject's id.
fn context(facts: &Facts) -> Option<Context> {
    use RestrictedExpression as Value;
    fn set(items: impl IntoIterator<Item = impl ToString>) -> Value {
        Value::new_set(items.into_iter().map(|item| Value::new_string(item.to_string())))
    }
    let flags = [
        ("leaves", facts.leaves),
        ("fetches", !facts.hosts.is_empty()),
        ("private_exposure", facts.private_exposure),
        ("private_prose", facts.private_prose),
        ("repeats_private_text", facts.repeats_private_text),
        ("rewritten", facts.rewritten),
        ("stale_inference", facts.stale_inference),
        ("merged_recipient", facts.merged_recipient),
        ("unknown_recipient", facts.unknown_recipient),
        ("crosses_accounts", facts.crosses_accounts),
        ("verified_finding", facts.verified_finding),
    ];
    let others = [
        ("classes", set(&facts.classes)),
        ("recovery", Value::new_string(facts.recovery.to_string())),
        ("subjects", set(&facts.subjects)),
        ("hosts", set(&facts.hosts)),
        ("findings", set(&facts.findings)),
        ("amount", Value::new_long(facts.amount.try_into().ok()?)),
    ];
    let pairs = flags.map(|(name, flag)| (name, Value::new_bool(flag))).into_iter().chain(others);
    Context::from_pairs(pairs.map(|(name, value)| (name.to_owned(), value))).ok()
}
