//! Where reads and inferences are listed changes neither the order nor the edges.

use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::support::graph;

/// Steps that depend only on earlier ones, with ids that do not follow that order.
fn acyclic_steps() -> impl Strategy<Value = Vec<Value>> {
    vec((0..4u8, "[a-z]{1,3}", vec(any::<Index>(), 0..3), any::<bool>()), 1..16).prop_map(|drawn| {
        let ids: Vec<String> = drawn.iter().enumerate().map(|(n, (_, name, ..))| format!("{name}{n}")).collect();
        let step = |(n, (kind, _, picks, independent)): (usize, &(u8, String, Vec<Index>, bool))| {
            let earlier: Vec<&String> = picks.iter().filter(|_| n > 0).map(|pick| pick.get(&ids[..n])).collect();
            let id = &ids[n];
            match kind {
                0 => json!({ "id": id, "call": "t.write", "derived_from": earlier, "independent": independent }),
                1 if !earlier.is_empty() => json!({ "id": id, "infer": n, "derived_from": earlier }),
                _ => json!({ "id": id, "call": "t.read", "after": earlier }),
            }
        };
        drawn.iter().enumerate().map(step).collect()
    })
}

fn is_effect(step: &Value) -> bool {
    step["call"] == "t.write"
}

/// A plan, and the same plan shuffled with only its effects still in their order.
fn plan_and_reordering() -> impl Strategy<Value = (Vec<Value>, Vec<Value>)> {
    acyclic_steps().prop_flat_map(|steps| (Just(steps.clone()), Just(steps).prop_shuffle())).prop_map(
        |(steps, mut shuffled)| {
            let places = shuffled.iter_mut().filter(|step| is_effect(step));
            for (place, effect) in places.zip(steps.iter().filter(|step| is_effect(step))) {
                *place = effect.clone();
            }
            (steps, shuffled)
        },
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..Config::default() })]

    #[test]
    fn reordering_reads_keeps_the_order_and_the_edges((steps, reordered) in plan_and_reordering()) {
        prop_assert_eq!(graph(steps.into()).unwrap(), graph(reordered.into()).unwrap());
    }

    #[test]
    fn the_order_holds_every_step_and_respects_every_edge((_, steps) in plan_and_reordering()) {
        let (order, edges) = graph(steps.clone().into()).unwrap();
        let position = |id: &str| order.iter().position(|other| other == id);
        prop_assert_eq!(order.len(), steps.len());
        prop_assert!(steps.iter().all(|step| position(step["id"].as_str().unwrap()).is_some()));
        prop_assert!(edges.iter().all(|edge| position(edge.from.as_str()) < position(edge.to.as_str())));
    }
}
