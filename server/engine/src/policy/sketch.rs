//! Writes a rule and its test case from a form's few choices.

use contract::{
    candidate::{RuleCase, RuleCondition, RuleSketch, RuleText},
    json::Object,
    vocabulary::Requirement,
};
use serde_json::json;

use crate::wording::{excerpt, lower};

pub fn written_out(RuleSketch { why, operation, forbids, condition }: &RuleSketch) -> RuleText {
    let (clause, name, fact) = match condition {
        RuleCondition::Always => ("", "always", None),
        RuleCondition::UnlessVerified => ("\nunless { context.verified_finding }", "unless-verified", None),
        RuleCondition::Commitment => (
            "\nwhen { context.classes.contains(\"commitment\") }",
            "when-promising",
            Some(("classes", json!(["commitment"]))),
        ),
        RuleCondition::PrivateExposure => {
            ("\nwhen { context.private_exposure }", "when-private", Some(("private_exposure", json!(true))))
        }
        RuleCondition::UnknownRecipient => {
            ("\nwhen { context.unknown_recipient }", "to-strangers", Some(("unknown_recipient", json!(true))))
        }
    };
    let (action, verb, expect) = match forbids {
        true => ("run", "forbid", Requirement::Forbidden),
        false => ("run_without_manager", "manager-for", Requirement::OwnerAndManager),
    };
    let tool = operation.tool().replace(['.', '_'], "-");
    let why = excerpt(why, usize::MAX).replace('\\', "\\\\").replace('"', "\\\"");
    let rule = format!(
        "@id(\"{verb}-{tool:.34}-{name}\")\n@why(\"{why}\")\n\
         forbid (principal, action == Action::\"{action}\", resource == Operation::\"{operation}\"){clause};"
    );
    let name = match condition {
        RuleCondition::Always => format!("Any {operation}"),
        RuleCondition::UnlessVerified => format!("{operation} without a verified finding"),
        other => format!("{operation} {}", lower(other.meaning())),
    };
    let facts = Object::from_iter(fact.map(|(name, value)| (name.to_owned(), value)));
    RuleText {
        rule,
        cases: vec![RuleCase { name, operation: operation.clone(), agent: None, facts, expect }],
    }
}
