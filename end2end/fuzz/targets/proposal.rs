//! What an agent sends: strict JSON, a proposal, its references and its graph.
#![no_main]

use contract::{
    json,
    proposal::{Action, Graph, Placeholder, Proposal, parse_document, parse_step},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(document) = parse_document(bytes) else { return };
    let canonical = json::canonical_value(&document);
    if let Ok(again) = parse_document(canonical.as_bytes()) {
        assert_eq!(json::canonical_value(&again), canonical);
    }
    _ = parse_step(&document, String::new());
    _ = Placeholder::read(&document, "");
    if let Ok(proposal) = Proposal::from_document(&document) {
        _ = Graph::of(&proposal.steps, |step| matches!(step.action, Action::Call { .. }));
    }
});
