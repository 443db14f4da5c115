//! The rules behind a plan's verdict, each with its reason.

use contract::{
    ids::RuleId,
    manifest::{Ruling, Sealed},
    view::{RuleView, VerdictView},
};

use crate::{Engine, lock};

impl Engine {
    pub(crate) fn verdict(&self, sealed: &Sealed) -> VerdictView {
        let rulebook = lock(&self.rulebooks).get(&sealed.policy).cloned();
        let view = |ruling: &Ruling| {
            let rule = rulebook.as_ref().and_then(|rulebook| rulebook.rules.get(&ruling.rule));
            let rule = rule.cloned().unwrap_or_default();
            RuleView {
                id: ruling.rule.clone(),
                requirement: ruling.requirement,
                why: rule.why.unwrap_or_else(|| usual_reason(&ruling.rule)),
                way_forward: rule.way_forward,
                steps: ruling.steps.clone(),
                path: ruling.path.clone(),
            }
        };
        VerdictView {
            requirement: sealed.verdict.requirement,
            rules: sealed.verdict.rulings.iter().map(view).collect(),
        }
    }
}

/// For the built-in rules, and those that give no reason of their own.
fn usual_reason(rule: &RuleId) -> String {
    match rule {
        id if *id == RuleId::policy_error() => {
            "One of the workspace's rules could not be evaluated.".to_owned()
        }
        id if *id == RuleId::not_permitted() => "No rule of the workspace permits this.".to_owned(),
        id if *id == RuleId::owner_approves() => {
            "No standing rule lets this run without its owner.".to_owned()
        }
        id => format!("The workspace's rule “{id}” applies."),
    }
}
