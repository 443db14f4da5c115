//! Every call of the JSON API. To add one, add its row: the handler's types give the rest of its OpenAPI entry.

use axum::{Json, http::StatusCode};
use contract::{manifest::Manifest, proof::bundle::Bundle};

use super::{
    administration, agent, candidates, disclosures, events, findings, openapi, personal_data, plans, proof,
    service, session,
    table::{Row, delete, get, post, put, under},
    workspace,
};

pub fn all() -> Vec<Row> {
    under("/api/v1/workspaces/{workspace}", of_workspace())
        .chain(under("/api/v1/workspaces/{workspace}/plans/{plan}", of_plan()))
        .chain(under("/api/v1/workspaces/{workspace}", of_findings_and_rules()))
        .chain(of_server())
        .collect()
}

#[rustfmt::skip]
fn of_workspace() -> Vec<Row> {
    vec![
        post("/plans", "propose", plans::propose, "Seal a proposal, or begin a draft"),
        get("/plans", "listPlans", plans::list, "List plans, newest first"),
        get("/inbox", "getInbox", workspace::inbox, "What needs the caller's attention"),
        get("/history", "listDecisions", workspace::history, "The caller's own decisions, newest first"),
        get("/disclosures", "listDisclosures", disclosures::list, "What left the workspace, or was blocked, newest first"),
        get("/disclosures/export", "exportDisclosures", disclosures::export, "The same as CSV").gives("text/csv"),
        get("/receipts", "listReceipts", workspace::receipts, "List receipts"),
        get("/receipts/{receipt}", "getReceipt", proof::receipt, "One receipt, by its number"),
        get("/receipts/export", "exportReceipts", proof::export_lines, "Receipts with their proofs, one to a line").gives("application/jsonl"),
        get("/receipts/export.csv", "exportReceiptTable", proof::export_csv, "Receipts for a spreadsheet").gives("text/csv"),
        get("/checkpoint", "getCheckpoint", proof::checkpoint, "A signed checkpoint of all receipts so far").gives("text/plain"),
        get("/checkpoint/key", "getCheckpointKey", proof::key, "The key that verifies checkpoints").gives("text/plain"),
        get("/checkpoint/consistency", "getConsistencyProof", proof::consistency, "Proof that one checkpoint only adds to another"),
        post("/personal-data/find", "findPerson", personal_data::find, "The plans that hold a person's address"),
        post("/personal-data/export", "exportPerson", personal_data::export, "What concerns a person, with the text written to them"),
        post("/personal-data/erase", "erasePerson", personal_data::erase, "Erase a person's values for good"),
        get("/holds", "listHolds", personal_data::holds, "List the people whose values are on hold"),
        post("/holds", "placeHold", personal_data::place_hold, "Keep a person's values from being erased"),
        delete("/holds", "releaseHold", personal_data::release_hold, "Release a hold"),
        get("/retention", "getRetention", personal_data::retention, "How long an ended plan's values are kept"),
        put("/retention", "setRetention", personal_data::set_retention, "Set or remove the retention period"),
        get("/events", "followWorkspace", events::of_workspace, "Follow the plans' changes of state").gives("text/event-stream"),
        post("/stop", "stopWorkspace", workspace::stop, "Press the workspace's emergency stop"),
        delete("/stop", "liftWorkspaceStop", workspace::lift_stop, "Lift the workspace's emergency stop"),
        get("/directory", "getDirectory", workspace::directory, "People, agents and systems"),
        get("/rules", "getRules", administration::rules, "The policy and the templates"),
        post("/changes", "makeChange", administration::change, "Change people, agents, the policy or a template"),
        post("/changes/rehearsal", "rehearseChange", administration::rehearse, "The live plans that a change would invalidate"),
        post("/systems/check", "checkSystems", administration::check_systems, "Try each connected system"),
        put("/members", "setRole", workspace::set_role, "Change a person's role, or remove them"),
        post("/agents/{agent}/stop", "stopAgent", workspace::stop, "Press an agent's emergency stop"),
        delete("/agents/{agent}/stop", "liftAgentStop", workspace::lift_stop, "Lift an agent's emergency stop"),
        put("/agents/{agent}/grant", "setGrant", workspace::set_grant, "Replace an agent's grant"),
        delete("/agents/{agent}/grant", "revokeGrant", workspace::revoke_grant, "Revoke an agent's grant"),
        put("/agents/{agent}/delegation", "delegate", workspace::delegate, "Set whom an agent acts for"),
        delete("/agents/{agent}/delegation", "revokeDelegation", workspace::revoke_delegation, "Revoke an agent's delegation"),
    ]
}

#[rustfmt::skip]
fn of_plan() -> Vec<Row> {
    vec![
        get("", "getPlan", plans::status, "A plan's state, at once or after waiting for its end"),
        get("/manifest", "getManifest", plans::manifest, "The manifest, whose bytes hash to the digest").and::<Json<Manifest>>(),
        get("/bundle", "getBundle", proof::bundle, "The audit bundle, which verifies offline").and::<Json<Bundle>>(),
        get("/provenance", "getProvenance", plans::provenance, "The plan as PROV-O").gives("application/ld+json"),
        get("/review", "getReview", plans::review, "All that the review page shows"),
        get("/events", "followPlan", events::of_plan, "Follow the plan's receipts").gives("text/event-stream").and::<StatusCode>(),
        post("/steps", "addStep", plans::add_step, "Add a step to a draft: a read runs, an effect is only staged"),
        post("/submit", "submit", plans::submit, "Seal a draft"),
        post("/decisions", "decide", plans::decide, "Approve, reject or withdraw"),
        post("/reassign", "reassign", plans::reassign, "Give the review to another owner"),
        post("/revisions", "edit", plans::edit, "Replace the plan by an edited one"),
        post("/attempts", "attempt", plans::attempt, "Run one approved step, where the agent drives"),
        post("/stop", "stopPlan", plans::stop, "Stop or cancel the plan"),
        post("/settle", "settle", plans::settle, "Settle an unconfirmed step"),
        post("/undo", "undo", plans::undo, "Propose a plan that undoes this one"),
        post("/rest", "proposeRest", plans::propose_rest, "Propose what this plan did not get to"),
        post("/reveal", "reveal", plans::reveal, "Show withheld text, for a reason"),
        post("/acknowledge", "acknowledge", plans::acknowledge, "Take an unfinished plan off the inbox"),
    ]
}

#[rustfmt::skip]
fn of_findings_and_rules() -> Vec<Row> {
    vec![
        post("/findings", "reportFinding", findings::report, "Report claims about a connected system"),
        get("/findings", "listFindings", findings::list, "List findings, newest first"),
        get("/findings/{finding}", "getFinding", findings::show, "A finding, after its evidence has been read again"),
        post("/findings/{finding}/revisions", "reviseFinding", findings::revise, "Replace the claims, in a new round"),
        post("/findings/{finding}/check", "checkFinding", findings::check, "Have the built-in critic read again"),
        post("/findings/{finding}/reveal", "revealFinding", findings::reveal, "Show a finding's withheld text, for a reason"),
        get("/briefs", "listBriefs", findings::briefs, "The claims that wait for the caller as a critic"),
        get("/findings/{finding}/brief", "getBrief", findings::brief, "All that a critic is handed"),
        post("/findings/{finding}/critiques", "critiqueFinding", findings::critique, "Answer another agent's claims"),
        post("/candidate-rules", "recordRule", candidates::record, "Record a candidate rule, which is not loaded"),
        get("/candidate-rules", "listCandidateRules", candidates::list, "List candidate rules, newest first"),
        get("/candidate-rules/{candidate}", "getCandidateRule", candidates::show, "One candidate rule"),
        put("/candidate-rules/{candidate}", "editRule", candidates::edit, "Replace its text and its cases"),
        post("/candidate-rules/{candidate}/dismiss", "dismissRule", candidates::dismiss, "Set it aside"),
        get("/candidate-rules/{candidate}/trial", "tryRule", candidates::trial, "What publishing it, or reverting it, would do"),
        post("/candidate-rules/{candidate}/publish", "publishRule", candidates::publish, "Add it to the policy"),
        post("/candidate-rules/{candidate}/revert", "revertRule", candidates::revert, "Take it out of the policy"),
        post("/candidate-rules/{candidate}/share", "shareRule", candidates::share::<true>, "Offer it to the server's other workspaces"),
        delete("/candidate-rules/{candidate}/share", "unshareRule", candidates::share::<false>, "Withdraw that offer"),
        get("/shared-rules", "listSharedRules", candidates::shared, "The rules that other workspaces offer"),
    ]
}

#[rustfmt::skip]
fn of_server() -> Vec<Row> {
    vec![
        get("/api/v1/agent", "getAgent", agent::introduce, "The token's workspace, and the operations that it may call").and::<agent::AgentsOnly>(),
        post("/api/v1/session", "signIn", session::sign_in, "Sign in"),
        get("/api/v1/session", "getSession", session::current, "Who is signed in"),
        delete("/api/v1/session", "signOut", session::sign_out, "Sign out"),
        get("/api/v1/sessions", "listSignIns", session::list, "The caller's own sign-ins"),
        delete("/api/v1/sessions", "endOtherSignIns", session::end, "Sign out everywhere else"),
        delete("/api/v1/sessions/{session}", "endSignIn", session::end, "End one of the caller's own sign-ins"),
        get("/api/v1/schemas/{name}", "getSchema", service::schema, "The contract: proposal, manifest, receipt or vocabulary"),
        get("/api/openapi.json", "getOpenApi", openapi::serve, "This document"),
        get("/healthz", "checkHealth", service::health, "Answers while the server runs"),
        get("/readyz", "checkReadiness", service::ready, "Answers while the database does"),
    ]
}
