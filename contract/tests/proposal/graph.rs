use countersign_contract::problem::Code;
use serde_json::{Value, json};

use crate::support::{Refusal, graph};

fn edges(steps: Value) -> Vec<String> {
    graph(steps).unwrap().1.iter().map(|edge| format!("{} {} {}", edge.from, edge.kind, edge.to)).collect()
}

#[test]
fn evidence_goes_first_and_effects_keep_the_order_written() {
    let steps = json!([
        { "id": "z", "call": "t.write", "input": { "n": { "$from": "score" } } },
        { "id": "pause", "wait": "1h" },
        { "id": "a", "call": "t.write", "compensates": "z" },
        { "id": "score", "infer": 1, "derived_from": ["r2"] },
        { "id": "check", "call": "t.read", "after": ["z"] },
        { "id": "r10", "call": "t.read" },
        { "id": "r2", "call": "t.read" },
    ]);
    assert_eq!(graph(steps.clone()).unwrap().0, ["r2", "r10", "score", "z", "check", "pause", "a"]);
    assert_eq!(
        edges(steps),
        [
            "pause must_precede a",
            "r2 derived_from score",
            "score derived_from z",
            "z compensates a",
            "z must_precede check",
            "z must_precede pause",
        ]
    );
}

#[test]
fn an_independent_effect_follows_none_and_the_next_follows_all() {
    let steps = json!([
        { "id": "a", "call": "t.write" },
        { "id": "b", "call": "t.write", "independent": true },
        { "id": "c", "call": "t.write" },
    ]);
    assert_eq!(edges(steps), ["a must_precede c", "b must_precede c"]);
}

#[test]
fn making_up_for_a_namesake_in_another_plan_is_no_cycle() {
    let (order, edges) = graph(json!([{ "id": "a", "call": "t.write", "compensates": "pl_1/a" }])).unwrap();
    assert_eq!(order, ["a"]);
    assert_eq!(edges[0].plan.as_ref().map(|plan| plan.as_str()), Some("pl_1"));
}

#[test]
fn a_missing_or_circular_dependency_names_the_field_that_declares_it() {
    for (other, code, fix) in
        [("nowhere", Code::UnknownStep, "Use one of: `a`."), ("b", Code::Cycle, "Remove one")]
    {
        for (field, value) in [
            ("after", json!([other])),
            ("derived_from", json!([other])),
            ("input", json!({ "x": { "$from": other } })),
            ("compensates", json!(other)),
        ] {
            let steps =
                json!([{ "id": "a", "call": "t.read" }, { "id": "b", "call": "t.write", field: value }]);
            Refusal { code, step: "b", field, pointer: &format!("/steps/1/{field}"), fix }
                .is_given_by(graph(steps));
        }
    }
}

#[test]
fn a_cycle_is_spelt_out_without_the_steps_that_only_hang_on_it() {
    let steps = json!([
        { "id": "a", "call": "t.read", "after": ["x"] },
        { "id": "x", "call": "t.read", "after": ["y", "zero"] },
        { "id": "y", "infer": 1, "derived_from": ["z"] },
        { "id": "z", "call": "t.read", "after": ["x"] },
        { "id": "zero", "call": "t.read" },
    ]);
    let detail = graph(steps.clone()).unwrap_err().detail.clone();
    assert!(detail.ends_with(": `x` needs `y` needs `z` needs `x`."), "{detail}");
    Refusal { code: Code::Cycle, step: "x", field: "after", pointer: "/steps/1/after", fix: "Remove one" }
        .is_given_by(graph(steps));
}

#[test]
fn an_effect_cannot_wait_for_one_written_after_it() {
    let steps = json!([{ "id": "a", "call": "t.write", "after": ["b"] }, { "id": "b", "call": "t.write" }]);
    Refusal { code: Code::Cycle, step: "a", field: "after", pointer: "/steps/0/after", fix: "order written" }
        .is_given_by(graph(steps));
}

#[test]
fn the_number_of_edges_is_limited() {
    // Each of 100 effects rests on `count` reads: 10,000 edges with 100 reads.
    let dense = |count: usize| {
        let names: Vec<String> = (0..count).map(|n| format!("r{n}")).collect();
        let reads = names.iter().map(|name| json!({ "id": name, "call": "t.read" }));
        let write =
            |n| json!({ "id": format!("w{n}"), "call": "t.write", "independent": true, "after": names });
        graph(reads.chain((0..100).map(write)).collect())
    };
    assert_eq!(dense(100).unwrap().1.len(), 10_000);
    assert_eq!(dense(101).unwrap_err().code, Code::LimitExceeded);
}
