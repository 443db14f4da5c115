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
        super::bounds::check(&text)?;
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
        if rules.policies().all(|rule| rule.effect() != Effect::Permit) {
            return Err(fault("no rule permits anything; start from `countersign policy default`"));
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

#[cfg(test)]
mod tests {
    use contract::{
        flow::Facts,
        time::Timestamp,
        vocabulary::{EffectClass, Recovery, Requirement},
    };

    use super::{super::DEFAULT, *};

    fn judge(extra: &str, change: impl FnOnce(&mut Facts)) -> (Requirement, String) {
        let mut facts = Facts {
            classes: [EffectClass::Update].into(),
            recovery: Recovery::Reversible,
            amount: 2,
            ..Facts::default()
        };
        change(&mut facts);
        let policy = Policy::parse(&format!("{DEFAULT}{extra}")).unwrap();
        let judgement = policy.judge_effect(
            &"agent".parse().unwrap(),
            &"web.fetch".parse().unwrap(),
            &facts,
            Timestamp::from_millis(0),
        );
        (judgement.requirement, judgement.rules[0].to_string())
    }

    #[test]
    fn a_rule_that_cannot_be_evaluated_forbids() {
        let overflows = "@id(\"big\") forbid (principal, action == Action::\"run\", resource) when { context.amount * 9223372036854775807 < 0 };";
        assert_eq!(judge(overflows, |_| {}), (Requirement::Forbidden, "policy-error".into()));
    }

    #[test]
    fn the_commented_standing_rules_work_once_uncommented() {
        let examples = DEFAULT.split_once("Two examples:").unwrap().1.replace("//", "");
        let fetch = |host: &str, is_private| {
            judge(&examples, |facts| {
                (facts.leaves, facts.hosts, facts.private_exposure, facts.private_prose) =
                    (true, [host.to_owned()].into(), is_private, is_private)
            })
        };
        assert_eq!(fetch("prices.example", false), (Requirement::Allow, "price-list".into()));
        assert_eq!(fetch("other.example", false), (Requirement::Owner, "owner-approves".into()));
        assert_eq!(fetch("prices.example", true).0, Requirement::Forbidden);
    }

    #[test]
    fn a_policy_that_would_not_do_what_it_seems_to_is_refused() {
        for (text, complaint) in [
            ("permit (principal, action == Action::\"run\", resource);", "needs an @id"),
            ("@id(\"all\") permit (principal, action, resource);", "unattended"),
            ("@id(\"a\") permit (principal, action == Action::\"run_unattended\", resource);", "@expires"),
            (
                "@id(\"a\") @expires(\"2030-01-01T00:00:00Z\") forbid (principal, action, resource);",
                "@expires",
            ),
            ("@id(\"a\") @paht(\"private\") forbid (principal, action, resource);", "@paht"),
            ("@id(\"a\") permit (principal, action == Action::\"runn\", resource);", "runn"),
            ("// Nothing yet", "permits anything"),
            (
                "@id(\"a\") forbid (principal, action, resource);\n@id(\"a\") forbid (principal, action, resource);",
                "two rules",
            ),
            ("\n\n@id(\"a\") forbid (principal, action resource);", "line 3"),
        ] {
            let error = Policy::parse(text).err().unwrap().0;
            assert!(error.contains(complaint), "{error}");
        }
    }
}
