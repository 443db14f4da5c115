//! The plan that the cases start from: three reads and an inference, then an update, then an email.

use std::{collections::BTreeMap, fmt::Debug, str::FromStr};

use countersign_contract::{
    budget::Budget,
    digest::Digest,
    ids::StepId,
    manifest::*,
    proposal::Join,
    time::{Span, Timestamp},
    vault::{Commitment, Sensitivity, Slot, Vault},
    vocabulary::{Driver, EdgeKind, EffectClass, Label, Recovery, Requirement},
};
use serde_json::{Value, json};

pub const READS: [&str; 3] = ["deal", "account", "usage"];
pub const INSTANT: Span = Span::milliseconds(1);

pub fn now() -> Timestamp {
    id("2027-01-15T12:00:00Z")
}

pub fn id<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

pub fn ids<T: FromStr<Err: Debug>, C: FromIterator<T>>(texts: &[&str]) -> C {
    texts.iter().map(|text| id(text)).collect()
}

pub fn put(vault: &mut Vault, slot: Slot, value: Value) -> Commitment {
    vault.put(&[7; 32], slot, Sensitivity::Internal, value)
}

pub fn budget(effects: &[(EffectClass, u32)], amount: Option<u64>) -> Budget {
    Budget { effects: effects.iter().copied().collect(), amount }
}

pub fn sources(declared: &[&str], join: Option<Join>) -> Sources {
    Sources { declared: ids(declared), copied: Vec::new(), join }
}

pub fn inference(name: &str, sources: Sources) -> Node {
    let fresh_until = now() + Span::hours(1);
    node(
        name,
        "countersign.inference",
        Detail::Inference(Inference { label: Label::Internal, fresh_until, sources, edited: false }),
    )
}

pub fn manifest(vault: &mut Vault) -> Manifest {
    let purpose = put(vault, Slot::purpose(), json!("Offer a renewal discount"));
    let read = Read { label: Label::Internal, read_at: Some(now() - Span::hours(1)), version: None };
    let decision = Decision { owners: ids(&["olive"]), manager: false };
    let mut nodes = READS.map(|name| node(name, "crm.get", Detail::Read(read.clone()))).to_vec();
    nodes.extend([
        inference("discount", sources(&["deal"], None)),
        node(StepId::decision(1).as_str(), "countersign.decision", Detail::Decision(decision)),
        update(purpose),
        send(purpose, vault),
    ]);
    Manifest {
        format: FORMAT,
        workspace: id("acme"),
        agent: id("assistant"),
        delegation: DelegationRef { person: id("dana"), version: 2 },
        grant_version: 3,
        policy: Digest::of("policy"),
        purpose,
        driver: Driver::Server,
        budget: Budget::default(),
        deadline: now() + Span::days(1),
        revision: None,
        sequel: None,
        findings: Vec::new(),
        verdict: Verdict { requirement: Requirement::Owner, rulings: Vec::new(), valid_until: None },
        nodes,
        edges: vec![
            Edge::new(&id("deal"), &id("discount"), EdgeKind::DerivedFrom),
            Edge::new(&id("discount"), &id("update"), EdgeKind::DerivedFrom),
            Edge::new(&id("update"), &id("send"), EdgeKind::MustPrecede),
            Edge::new(&StepId::decision(1), &id("send"), EdgeKind::RequiresApproval),
        ],
    }
}

fn update(purpose: Commitment) -> Node {
    let record = Touched {
        field: "id".into(),
        kind: "opportunity".into(),
        id: id("renewal"),
        version: Some("4".into()),
        subject: Some(id("northwind")),
    };
    let effect = Effect {
        sources: sources(&["discount"], None),
        records: vec![record],
        conditional: true,
        deduplicated: true,
        ..effect(purpose)
    };
    Node {
        input: [("id".into(), Term::Value(json!("renewal"))), ("percent".into(), Term::Value(json!(8)))]
            .into(),
        effects: [EffectClass::Update, EffectClass::Commitment].into(),
        budget: budget(&[(EffectClass::Update, 1), (EffectClass::Commitment, 1)], Some(500)),
        ..node("update", "crm.update_opportunity", Detail::Mutation(effect))
    }
}

fn send(purpose: Commitment, vault: &mut Vault) -> Node {
    let mut commit = |field, value| put(vault, Slot::input(&id("send"), field), value);
    let to = commit("to", json!(["stranger@elsewhere.example", "Buyer@northwind.example"]));
    let body = commit("body", json!("We can offer 8% off."));
    let recipients = vec![Recipients { field: "to".into(), addresses: to, known: vec![false, true] }];
    let effect = Effect { recipients, channel: Some("email".into()), ..effect(purpose) };
    Node {
        input: [("to".into(), Term::Commitment(to)), ("body".into(), Term::Commitment(body))].into(),
        effects: [EffectClass::Message].into(),
        budget: budget(&[(EffectClass::Message, 1)], None),
        ..node("send", "crm.send_email", Detail::Disclosure(effect))
    }
}

fn effect(purpose: Commitment) -> Effect {
    Effect {
        workspace: id("acme"),
        subjects: ids(&["northwind"]),
        owners: ids(&["olive"]),
        purpose,
        sources: Sources::default(),
        evidence: READS.map(|read| Evidence { step: id(read), version: None }).to_vec(),
        records: Vec::new(),
        before: None,
        recipients: Vec::new(),
        channel: None,
        label: Label::Internal,
        edited: [].into(),
        conditional: false,
        deduplicated: false,
        verifiable: true,
    }
}

fn node(name: &str, operation: &str, detail: Detail) -> Node {
    Node {
        id: id(name),
        operation: OperationRef { name: id(operation), revision: Digest::of("revision") },
        target: id("sandbox"),
        input: BTreeMap::new(),
        output: BTreeMap::new(),
        reads: Vec::new(),
        writes: Vec::new(),
        effects: [].into(),
        authority: AuthorityRef { delegation_version: 2, grant_version: 3 },
        budget: Budget::default(),
        deadline: now() + Span::days(1),
        recovery: Recovery::Irreversible,
        detail,
    }
}
