//! The open contract, checked by other people's implementations.

use crate::support::*;

/// A finished plan with awkward numbers and text, a revision, and a stopped one.
async fn plans(world: &World) -> Vec<Value> {
    let awkward =
        json!({"id": "odd", "infer": [0.1, 1e-7, 4.50, -0.0, 123_456_789_012.125], "derived_from": ["deal"]});
    let first = world.agent.propose(renewal()).await;
    let proposal = renewal()
        .with("/steps/-", awkward)
        .with("/steps/3/input/body", "€ \u{1f600} \u{7f}")
        .with("/revises", first["id"].clone());
    let done = world.agent.reaches(&world.approved(proposal).await, "completed").await;
    world
        .crm
        .put(
            "/records/d%C3%A9al-%F0%9F%98%80",
            json!({"kind": "opportunity", "account_id": "harbor", "name": "Odd id", "amount": 1}),
        )
        .await
        .ok();
    let open = call(
        "update",
        "update_opportunity",
        json!({"id": "déal-😀", "amount": {"$within": {"minimum": 0.5, "maximum": 10}}}),
    );
    let other = world
        .agent
        .propose(plan([json!({"id": "pause", "wait": "90m"}), open]).with("/driver", "agent"))
        .await;
    vec![done, first, world.owner.act(&other, "stop", json!({"reason": "Enough"})).await.ok()]
}

#[tokio::test]
async fn an_independent_implementation_recomputes_our_digests() {
    let world = World::new().await;
    let script = "import sys, json, hashlib, rfc8785; print('sha256:' + hashlib.sha256(rfc8785.dumps(json.load(sys.stdin.buffer))).hexdigest())";
    for plan in plans(&world).await {
        let reformatted = format!("{:#}", world.agent.look(&plan, "/manifest").await.ok());
        let Some(digest) = python(script, &reformatted) else { return };
        assert_eq!(digest, plan.text("/digest"));
    }
}

#[tokio::test]
async fn the_served_schemas_describe_the_real_documents() {
    let world = World::new().await;
    let schema = async |name: &str| {
        jsonschema::validator_for(&world.anybody.get(&format!("/api/v1/schemas/{name}")).await.ok()).unwrap()
    };
    let (proposal, manifest, receipt) =
        (schema("proposal").await, schema("manifest").await, schema("receipt").await);
    proposal.validate(&renewal()).unwrap();
    assert!(!proposal.is_valid(&renewal().with("/steps/0/colour", "red")));
    for plan in plans(&world).await {
        let document = world.agent.look(&plan, "/manifest").await.ok();
        manifest.validate(&document).unwrap();
        assert!(!manifest.is_valid(&document.with("/nodes/0/kind", "magic")));
    }
    for document in world.person("compliance").await.get("receipts").await.ok().list("/items") {
        receipt.validate(document).unwrap();
        assert!(!receipt.is_valid(&document.clone().with("/event", "magic")));
    }
}

#[tokio::test]
async fn the_docs_name_every_state_stop_reason_and_problem_code() {
    let world = World::new().await;
    let vocabulary = world.anybody.get("/api/v1/schemas/vocabulary").await.ok();
    let docs = [include_str!("../../../docs/contract.md"), include_str!("../../../docs/api.md")].concat();
    for list in [
        "plan_states",
        "step_statuses",
        "stop_reasons",
        "stop_causes",
        "node_kinds",
        "edge_kinds",
        "receipt_events",
        "problem_codes",
    ] {
        for word in vocabulary[list].as_object().unwrap().keys() {
            assert!(docs.contains(&format!("`{word}`")), "{list}: {word}");
        }
    }
}

#[tokio::test]
async fn rdflib_follows_an_effect_back_to_its_evidence_and_its_approver() {
    let world = World::new().await;
    let plan = plans(&world).await.remove(0);
    let script = r#"
import sys, rdflib
from rdflib.namespace import PROV
graph = rdflib.Graph().parse(data=sys.stdin.read(), format="json-ld")
for triple in graph:
    for term in triple:
        if str(term).startswith(str(PROV)):
            PROV[str(term).removeprefix(str(PROV))]  # raises for a term that PROV-O lacks
query = """SELECT ?record ?person ?digest WHERE {
    ?result prov:wasGeneratedBy ?run ; prov:wasDerivedFrom+/prov:wasGeneratedBy/prov:used ?record .
    ?run a prov:Activity ; cs:step/cs:operation "crm.update_opportunity" ; prov:endedAtTime ?end ;
        prov:wasInformedBy/prov:wasAssociatedWith ?person ;
        prov:qualifiedAssociation [ prov:agent [ a prov:SoftwareAgent ; prov:actedOnBehalfOf ?person ] ; prov:hadPlan ?plan ] .
    ?plan a prov:Plan ; cs:digest ?digest ; prov:wasRevisionOf ?earlier .
    FILTER(CONTAINS(STR(?record), ":record:") && DATATYPE(?end) = xsd:dateTime) }"""
for row in graph.query(query, initNs={"prov": PROV, "cs": "urn:countersign:vocabulary#", "xsd": rdflib.XSD}):
    print(*row)
"#;
    let Some(found) = python(script, &world.agent.look(&plan, "/provenance").await.text) else { return };
    let owner = plan.text("/decisions/0/by/id");
    assert_eq!(
        found,
        format!(
            "urn:countersign:acme:record:sandbox-crm%2Fopportunity%2Frenewal urn:countersign:acme:person:{owner} {}",
            plan.text("/digest")
        )
    );
}
