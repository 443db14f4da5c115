//! A plan as W3C PROV-O, in JSON-LD with an inline context. Like the manifest, it holds no prose.

use std::collections::HashMap;

use contract::{
    ids::{PlanId, StepId},
    json::Object,
    manifest::{Edge, Node, Sealed},
    receipt::{Actor, Event, Receipt},
    vocabulary::{EdgeKind, NodeKind, StepStatus},
};
use serde_json::{Value, json};

use crate::{
    Caller, Engine, Result,
    plan::Plan,
    store::receipts::{self, Range, Selection},
};

/// Properties whose values are other resources.
const LINKS: [&str; 15] = [
    "prov:actedOnBehalfOf",
    "prov:agent",
    "prov:hadPlan",
    "prov:hadRole",
    "prov:used",
    "prov:wasAssociatedWith",
    "prov:wasAttributedTo",
    "prov:wasDerivedFrom",
    "prov:wasGeneratedBy",
    "prov:wasInformedBy",
    "prov:wasRevisionOf",
    "cs:step",
    "cs:mustFollow",
    "cs:requiresApproval",
    "cs:compensates",
];

struct Iris<'a>(&'a Plan);

impl Iris<'_> {
    fn of(&self, kind: &str, id: impl std::fmt::Display) -> String {
        let id: String = url::form_urlencoded::byte_serialize(id.to_string().as_bytes()).collect();
        format!("urn:countersign:{}:{kind}:{id}", self.0.workspace)
    }

    fn part(&self, plan: Option<&PlanId>, kind: &str, step: &StepId) -> String {
        format!("{}:{kind}:{step}", self.of("plan", plan.unwrap_or(&self.0.id)))
    }
}

impl Engine {
    pub async fn provenance(&self, caller: &Caller, id: &PlanId) -> Result<Value> {
        let plan = self.read_plan(caller, id).await?;
        let (sealed, iris) = (plan.sealed()?, Iris(&plan));
        let events =
            [Event::Read, Event::Intent, Event::Outcome, Event::Approved, Event::Rejected, Event::Withdrawn];
        let range = Range {
            after: None,
            before: Some(plan.progress.last_receipt + 1),
            newest_first: false,
            limit: u32::MAX,
            events: &events,
        };
        let receipts = receipts::list(&mut self.store.read(), Selection::Plan(id), range).await?;

        let mut graph = plan_and_agents(&iris, &sealed);
        let mut of_step: HashMap<&StepId, Vec<&Receipt>> = HashMap::new();
        receipts.iter().for_each(|receipt| {
            receipt.about.step.iter().for_each(|step| of_step.entry(step).or_default().push(receipt))
        });
        for (node, status) in plan.steps() {
            graph.push(json!({
                "@id": iris.part(None, "step", &node.id), "@type": "cs:Step", "cs:kind": node.kind(), "cs:status": status,
                "cs:operation": node.operation.name, "cs:target": node.target, "cs:effectClass": node.effects, "cs:recovery": node.recovery,
            }));
            graph.extend(what_happened(
                &iris,
                node,
                status,
                of_step.get(&node.id).map_or(&[], Vec::as_slice),
                &receipts,
            ));
        }
        graph.extend(sealed.edges.iter().flat_map(|edge| dependency(&iris, edge)));
        graph.extend(receipts.iter().filter_map(|receipt| decision(&iris, receipt)).flatten());
        Ok(json!({"@context": context(), "@graph": graph}))
    }
}

fn context() -> Object {
    let links = LINKS.map(|term| (term.to_owned(), json!({"@type": "@id"})));
    let times = ["prov:generatedAtTime", "prov:startedAtTime", "prov:endedAtTime"]
        .map(|term| (term.to_owned(), json!({"@type": "xsd:dateTime"})));
    let prefixes = [
        ("prov", "http://www.w3.org/ns/prov#"),
        ("xsd", "http://www.w3.org/2001/XMLSchema#"),
        ("cs", "urn:countersign:vocabulary#"),
    ];
    prefixes
        .map(|(prefix, iri)| (prefix.to_owned(), iri.into()))
        .into_iter()
        .chain(links)
        .chain(times)
        .collect()
}

fn plan_and_agents(iris: &Iris, sealed: &Sealed) -> Vec<Value> {
    let plan = iris.0;
    let (this, agent, delegator) = (
        iris.of("plan", &plan.id),
        iris.of("agent", &plan.agent),
        iris.of("person", &sealed.delegation.person),
    );
    let editor = sealed
        .revision
        .as_ref()
        .and_then(|revision| revision.editor.as_ref())
        .map(|editor| iris.of("person", editor));
    vec![
        json!({
            "@id": this, "@type": ["prov:Plan", "prov:Entity"], "cs:digest": sealed.digest(), "cs:state": plan.state,
            "cs:stopReason": plan.progress.stop.as_ref().map(|stop| stop.cause.reason()),
            "prov:wasAttributedTo": editor.unwrap_or_else(|| agent.clone()), "prov:generatedAtTime": plan.created_at,
            "prov:wasRevisionOf": sealed.revision.as_ref().map(|revision| iris.of("plan", &revision.of)),
            "cs:step": sealed.nodes.iter().map(|node| iris.part(None, "step", &node.id)).collect::<Vec<_>>(),
        }),
        json!({"@id": agent, "@type": ["prov:SoftwareAgent", "prov:Agent"], "prov:actedOnBehalfOf": delegator}),
        json!({"@id": delegator, "@type": ["prov:Person", "prov:Agent"], "prov:actedOnBehalfOf": iris.of("workspace", &plan.workspace)}),
        json!({"@id": iris.of("workspace", &plan.workspace), "@type": ["prov:Organization", "prov:Agent"]}),
    ]
}

fn dependency(iris: &Iris, edge: &Edge) -> Vec<Value> {
    let (from, to) = (iris.part(edge.plan.as_ref(), "step", &edge.from), iris.part(None, "step", &edge.to));
    let mut said = vec![match edge.kind {
        EdgeKind::MustPrecede => json!({"@id": to, "cs:mustFollow": from}),
        EdgeKind::RequiresApproval => json!({"@id": to, "cs:requiresApproval": from}),
        EdgeKind::Compensates => json!({"@id": to, "cs:compensates": from}),
        EdgeKind::DerivedFrom if edge.assumed => json!({"@id": to, "cs:assumedFrom": {"@id": from}}),
        EdgeKind::DerivedFrom => json!({"@id": to, "cs:derivedFrom": {"@id": from}}),
    }];
    let has_result = |step| iris.0.status(step).is_some_and(StepStatus::has_succeeded);
    if edge.kind == EdgeKind::DerivedFrom && !edge.assumed && has_result(&edge.from) && has_result(&edge.to) {
        let source = iris.part(None, "result", &edge.from);
        said.push(json!({"@id": iris.part(None, "result", &edge.to), "prov:wasDerivedFrom": source}));
        said.push(json!({"@id": iris.part(None, "run", &edge.to), "prov:used": source}));
    }
    said
}

/// PROV describes the past, so a step that never ran has no activity.
fn what_happened(
    iris: &Iris,
    node: &Node,
    status: StepStatus,
    own: &[&Receipt],
    all: &[Receipt],
) -> Vec<Value> {
    let is_evidence = matches!(node.kind(), NodeKind::Read | NodeKind::Inference) && status.has_succeeded();
    if own.is_empty() && !is_evidence {
        return Vec::new();
    }
    let (run, agent) = (iris.part(None, "run", &node.id), iris.of("agent", &iris.0.agent));
    let round = own.last().and_then(|receipt| receipt.about.round).filter(|_| node.kind().is_effect());
    let approvals = all.iter().filter(|receipt| {
        round.is_some() && receipt.event == Event::Approved && receipt.about.round == round
    });
    let records = node.reads.iter().filter_map(|access| {
        Some(iris.of("record", format!("{}/{}/{}", node.target, access.kind, access.id.as_ref()?)))
    });
    let records: Vec<String> = records.collect();
    let mut happened: Vec<Value> =
        records.iter().map(|record| json!({"@id": record, "@type": "prov:Entity"})).collect();
    happened.push(json!({
        "@id": run, "@type": "prov:Activity", "cs:step": iris.part(None, "step", &node.id), "prov:used": records, "prov:wasAssociatedWith": agent,
        "prov:qualifiedAssociation": {"@type": "prov:Association", "prov:agent": agent, "prov:hadPlan": iris.of("plan", &iris.0.id)},
        "prov:wasInformedBy": approvals.map(|receipt| iris.of("receipt", receipt.number)).collect::<Vec<_>>(),
        "prov:startedAtTime": own.first().and_then(|receipt| receipt.about.started_at),
        "prov:endedAtTime": own.last().and_then(|receipt| receipt.about.finished_at),
    }));
    if status.has_succeeded() {
        let version = own.last().and_then(|receipt| receipt.about.resulting_version.as_ref());
        happened.push(json!({"@id": iris.part(None, "result", &node.id), "@type": "prov:Entity", "prov:wasGeneratedBy": run, "cs:version": version}));
    }
    happened
}

fn decision(iris: &Iris, receipt: &Receipt) -> Option<[Value; 2]> {
    let (Actor::Person { id, role }, None) = (&receipt.actor, &receipt.about.step) else { return None };
    let (person, plan) = (iris.of("person", id), iris.of("plan", &iris.0.id));
    Some([
        json!({"@id": person, "@type": ["prov:Person", "prov:Agent"]}),
        json!({
            "@id": iris.of("receipt", receipt.number), "@type": ["prov:Activity", "cs:Decision"], "cs:decision": receipt.event, "cs:round": receipt.about.round,
            "prov:used": plan, "prov:wasAssociatedWith": person, "prov:endedAtTime": receipt.at,
            "prov:qualifiedAssociation": {"@type": "prov:Association", "prov:agent": person, "prov:hadRole": format!("cs:{role}")},
        }),
    ])
}
