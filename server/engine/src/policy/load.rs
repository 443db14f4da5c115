//! Parses a policy file and validates it against the schema, once per version.

use std::{collections::BTreeMap, fmt::Display, str::FromStr};

use cedar_policy::{ActionConstraint, Effect, PolicyId, PolicySet, Schema, ValidationMode, Validator};
use contract::{digest::Digest, ids::RuleId, json::Object};
use miette::Diagnostic;

use super::{Policy, Rule, Rulebook, SCHEMA};
use crate::SetupError;

const ANNOTATIONS: [&str; 5] = ["id", "why", "way_forward", "path", "expires"];

fn fault(error: impl Display) -> SetupError {
    SetupError(error.to_string())
}

fn located(text: &str, error: &impl Diagnostic) -> SetupError {
    let offset = error.labels().and_then(|mut labels| labels.next()).map(|label| label.offset());
    let line = offset
        .and_then(|offset| text.get(..offset))
        .map(|before| format!("line {}: ", before.matches('\n').count() + 1));
    let help = error.help().map(|help| format!("; {help}"));
    SetupError(format!("{}{error}{}", line.unwrap_or_default(), help.unwrap_or_default()))
}

impl Policy {
    pub fn parse(text: &str) -> Result<Self, SetupError> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let parsed = PolicySet::from_str(&text).map_err(|error| located(&text, &error))?;
        if parsed.templates().next().is_some() {
            return Err(fault(
                "a rule has a `?principal` or `?resource` slot, and would never apply; name the entity instead",
            ));
        }
        let (mut rules, mut notes, mut contents) = (PolicySet::new(), BTreeMap::new(), Object::new());
        for rule in parsed.policies() {
            let id: RuleId = annotation(rule, "id")?
                .ok_or_else(|| fault(format!("this rule needs an @id(\"…\"):\n{rule}")))?;
            let note = describe(rule).map_err(|error| fault(format!("rule `{id}`: {error}")))?;
            if notes.insert(id.clone(), note).is_some() {
                return Err(fault(format!("two rules have the id `{id}`; rename one")));
            }
            contents.insert(id.to_string(), rule.to_json().map_err(fault)?);
            rules.add(rule.new_id(PolicyId::new(id.as_str()))).map_err(fault)?;
        }
        let (schema, _) = Schema::from_cedarschema_str(SCHEMA).map_err(fault)?;
        if let Some(error) =
            Validator::new(schema).validate(&rules, ValidationMode::Strict).validation_errors().next()
        {
            return Err(located(&text, error));
        }
        let [agent, action, operation] =
            ["Agent", "Action", "Operation"].map(|name| name.parse().map_err(fault));
        Ok(Self {
            version: Digest::of_json(&contents.into()),
            rulebook: Rulebook { text, rules: notes },
            rules,
            types: [agent?, action?, operation?],
        })
    }
}

fn annotation<T: FromStr<Err: Display>>(
    rule: &cedar_policy::Policy,
    key: &str,
) -> Result<Option<T>, SetupError> {
    rule.annotation(key)
        .map(|text| text.parse().map_err(|error| fault(format!("@{key}: {error}"))))
        .transpose()
}

fn describe(rule: &cedar_policy::Policy) -> Result<Rule, SetupError> {
    if let Some((key, _)) = rule.annotations().find(|(key, _)| !ANNOTATIONS.contains(key)) {
        return Err(fault(format!("@{key} means nothing; use one of: {}", ANNOTATIONS.join(", "))));
    }
    let actions = match rule.action_constraint() {
        ActionConstraint::Any => None,
        ActionConstraint::In(actions) => Some(actions),
        ActionConstraint::Eq(action) => Some(vec![action]),
    };
    let is_unattended = |action: &cedar_policy::EntityUid| action.id().unescaped() == "run_unattended";
    let permits = rule.effect() == Effect::Permit;
    let is_standing_rule =
        permits && actions.as_ref().is_some_and(|actions| actions.iter().all(is_unattended));
    let expires = annotation(rule, "expires")?;
    if permits && !is_standing_rule && actions.is_none_or(|actions| actions.iter().any(is_unattended)) {
        return Err(fault(
            "this would also let effects run unattended; name its actions, and give `run_unattended` a rule of its own",
        ));
    }
    if is_standing_rule != expires.is_some() {
        return Err(fault("a rule has @expires if, and only if, it permits `run_unattended`"));
    }
    Ok(Rule {
        why: annotation(rule, "why")?,
        way_forward: annotation(rule, "way_forward")?,
        path: annotation(rule, "path")?,
        expires,
    })
}
