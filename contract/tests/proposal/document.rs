use countersign_contract::{
    json::MAX_DEPTH,
    problem::Code::*,
    proposal::{Action, Deadline, Join, MAX_STEPS},
    time::Span,
    vocabulary::Driver,
};
use serde_json::{Value, json};

use crate::support::{Refusal, parse, with_steps};

#[test]
fn a_full_proposal_is_read_as_written() {
    let text = json!({
        "purpose": "  Offer a discount ", "subject": "northwind", "driver": "agent", "deadline": "3d",
        "steps": [
            { "id": "deal", "call": "crm.get_opportunity", "input": { "id": "renewal" } },
            { "id": "score", "infer": 8, "derived_from": ["deal"], "fresh_for": "24h" },
            { "id": "send", "call": "crm.send", "derived_from": ["score", "deal"], "join": { "at_least": 2 },
              "input": { "lines": [{ "percent": { "$from": "score" } }], "ref": { "$from": "deal/id" } },
              "independent": true, "compensates": "pl_1/offer" },
        ],
    });
    let proposal = parse(&text.to_string()).unwrap();

    assert_eq!(proposal.purpose, "Offer a discount");
    assert_eq!(proposal.subject.unwrap().as_str(), "northwind");
    assert_eq!((proposal.driver, proposal.deadline), (Driver::Agent, Some(Deadline::In(Span::days(3)))));
    assert!(
        matches!(proposal.steps[1].action, Action::Infer { fresh_for, .. } if fresh_for == Some(Span::days(1)))
    );
    let send = &proposal.steps[2];
    assert_eq!(send.copied_from.iter().map(|id| id.as_str()).collect::<Vec<_>>(), ["deal", "score"]);
    assert_eq!((send.join, send.independent), (Some(Join::AtLeast(2)), true));
    let undone = send.compensates.clone().unwrap();
    assert_eq!((undone.plan.unwrap().as_str(), undone.step.as_str()), ("pl_1", "offer"));
}

#[test]
fn only_a_draft_may_be_empty_and_the_server_drives_by_default() {
    let draft = parse(r#"{"purpose": "Look around", "draft": true}"#).unwrap();
    assert_eq!((draft.draft, draft.driver, draft.steps.len()), (true, Driver::Server, 0));
    Refusal { code: MissingField, step: "", field: "steps", pointer: "/steps", fix: "Add at least one" }
        .is_given_by(parse(r#"{"purpose": "Look around"}"#));
}

#[test]
fn a_fault_in_the_proposal_names_its_field_and_the_fix() {
    for (field, value, code, fix) in [
        ("purpose", json!(" "), MissingField, "Say why"),
        ("purpose", json!(7), InvalidValue, "a string"),
        ("purpose", json!("é".repeat(501)), LimitExceeded, "500 characters"),
        ("story", json!("x".repeat(20_001)), LimitExceeded, "20000 characters"),
        ("approved", json!(true), UnknownField, "`purpose`"),
        ("driver", json!("human"), InvalidValue, "`server` or `agent`"),
        ("revises", json!("not a plan"), InvalidValue, "letters, digits"),
        ("deadline", json!("2027-01-31T17:00:00"), MissingTimeZone, "time zone"),
        ("deadline", json!("2027-01-31"), MissingTimeZone, "time zone"),
        ("deadline", json!("soon"), InvalidValue, "such as 3d"),
        ("steps", json!({}), InvalidValue, "sequence"),
    ] {
        let mut document = json!({ "purpose": "é".repeat(500), "steps": [{ "id": "a", "call": "t.read" }] });
        assert!(parse(&document.to_string()).is_ok());
        document[field] = value;
        Refusal { code, step: "", field, pointer: &format!("/{field}"), fix }
            .is_given_by(parse(&document.to_string()));
    }
}

#[test]
fn a_fault_in_a_step_names_the_step_the_field_and_the_fix() {
    let input = |value: Value| json!({ "call": "t.write", "input": { "x": value } });
    let choices = |count: usize| input(json!({ "$within": { "enum": (0..count).collect::<Vec<_>>() } }));
    for (mut step, code, field, path, fix) in [
        (json!({}), InvalidValue, "call", "call", "exactly one of"),
        (json!({ "call": "t.read", "wait": "1h" }), InvalidValue, "call", "call", "exactly one of"),
        (json!({ "call": "t.read", "args": {} }), UnknownField, "args", "args", "`input`"),
        (json!({ "call": "t.read", "input": [] }), InvalidValue, "input", "input", "map"),
        (
            json!({ "call": "t.read", "after": ["a", "b c"] }),
            InvalidValue,
            "after",
            "after/1",
            "letters, digits",
        ),
        (json!({ "call": "t.read", "fresh_for": "1h" }), InvalidValue, "fresh_for", "fresh_for", "Remove"),
        (
            json!({ "call": "t.write", "compensates": "a/b/c" }),
            InvalidValue,
            "compensates",
            "compensates",
            "`plan/step`",
        ),
        (json!({ "wait": "1h", "input": {} }), InvalidValue, "input", "input", "Remove"),
        (json!({ "wait": "1h", "compensates": "a" }), InvalidValue, "compensates", "compensates", "Remove"),
        (
            json!({ "wait": "1h", "derived_from": ["a"] }),
            InvalidValue,
            "derived_from",
            "derived_from",
            "`after`",
        ),
        (json!({ "wait": "a while" }), InvalidValue, "wait", "wait", "such as"),
        (json!({ "infer": 8 }), MissingField, "derived_from", "derived_from", "Name the reads"),
        (json!({ "call": "t.write", "join": "any" }), InvalidValue, "join", "join", "at least one"),
        (
            json!({ "infer": 8, "derived_from": ["a"], "join": { "at_least": 0 } }),
            InvalidValue,
            "join",
            "join",
            "at least one",
        ),
        (
            json!({ "infer": 8, "derived_from": ["a", "a"], "join": { "at_least": 2 } }),
            InvalidValue,
            "join",
            "join",
            "no more than",
        ),
        (input(json!({ "$from": 3 })), InvalidReference, "x", "input/x", "step/field"),
        (input(json!([1, { "$from": "" }])), InvalidReference, "x", "input/x/1", "step/field"),
        (
            input(json!({ "a/b": { "$from": "a", "else": 1 } })),
            InvalidReference,
            "a/b",
            "input/x/a~1b",
            "no other key",
        ),
        (
            input(json!({ "$within": { "minimum": 2, "maximum": 1 } })),
            InvalidReference,
            "x",
            "input/x",
            "minimum",
        ),
        (input(json!({ "$within": { "minimum": 0 } })), InvalidReference, "x", "input/x", "maximum"),
        (choices(0), InvalidReference, "x", "input/x", "1 to 50"),
        (choices(51), InvalidReference, "x", "input/x", "1 to 50"),
    ] {
        step["id"] = json!("b");
        Refusal { code, step: "b", field, pointer: &format!("/steps/1/{path}"), fix }
            .is_given_by(with_steps(json!([{ "id": "a", "call": "t.read" }, step])));
    }
}

#[test]
fn a_step_needs_an_id_of_its_own() {
    for (second, code, step, fix) in [
        (json!({ "wait": "1h" }), MissingField, "", "Add `id`"),
        (json!({ "id": "two words", "wait": "1h" }), InvalidValue, "", "letters, digits"),
        (json!({ "id": "_verify", "wait": "1h" }), InvalidValue, "_verify", "Start the id with a letter"),
        (json!({ "id": "a", "wait": "1h" }), DuplicateStep, "a", "its own id"),
    ] {
        Refusal { code, step, field: "id", pointer: "/steps/1/id", fix }
            .is_given_by(with_steps(json!([{ "id": "a", "call": "t.read" }, second])));
    }
}

#[test]
fn json_that_could_be_read_two_ways_is_refused_at_its_step() {
    let reserved = "$serde_json::private::RawValue";
    for (input, code, field, path, fix) in [
        (r#"{"to": "a", "to": "b"}"#.to_owned(), DuplicateKey, "to", "to".to_owned(), "Keep one"),
        (r#"{"to": "a", "\u0074o": "b"}"#.into(), DuplicateKey, "to", "to".into(), "Keep one"),
        (r#"{"n": 9007199254740992}"#.into(), UnsafeInteger, "n", "n".into(), "as strings"),
        (r#"{"n": [-9007199254740992]}"#.into(), UnsafeInteger, "n", "n/0".into(), "as strings"),
        (r#"{"n": 123456789012345678901234567890}"#.into(), UnsafeInteger, "n", "n".into(), "as strings"),
        (r#"{"n": 1e16}"#.into(), UnsafeInteger, "n", "n".into(), "as strings"),
        (format!(r#"{{"x": {{"{reserved}": "1"}}}}"#), UnknownField, "x", format!("x/{reserved}"), "Remove"),
    ] {
        // The id comes after the fault, and is still found.
        let text = format!(
            r#"{{"purpose": "Test", "steps": [{{"call": "t.write", "input": {input}, "id": "a"}}]}}"#
        );
        Refusal { code, step: "a", field, pointer: &format!("/steps/0/input/{path}"), fix }
            .is_given_by(parse(&text));
    }
}

#[test]
fn what_is_not_one_json_object_is_refused() {
    let deep = "[".repeat(MAX_DEPTH * 100);
    for (text, code) in
        [("", InvalidJson), ("{} {}", InvalidJson), ("[]", InvalidValue), (&deep, LimitExceeded)]
    {
        assert_eq!(parse(text).err().map(|problem| problem.code), Some(code));
    }
}

#[test]
fn the_number_of_steps_is_limited() {
    let reads = |count| (0..count).map(|n| json!({ "id": format!("r{n}"), "call": "t.read" })).collect();
    assert_eq!(with_steps(reads(MAX_STEPS)).unwrap().steps.len(), MAX_STEPS);
    Refusal { code: LimitExceeded, step: "", field: "steps", pointer: "/steps", fix: "Split it" }
        .is_given_by(with_steps(reads(MAX_STEPS + 1)));
}
