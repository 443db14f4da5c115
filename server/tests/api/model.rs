//! Seeded histories of approving, withdrawing, revising, expiring, revoking, stopping and running, partly at once.
//!
//! Whatever the interleaving, each write in the target's log must have had a live approval for its digest.

use std::collections::{HashMap, HashSet};

use contract::time::{Span, Timestamp};
use futures_util::future::join_all;
use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::support::*;

const HISTORIES: u64 = 10;
const ACCOUNTS: [&str; 3] = ["harbor", "juniper", "lumen"];

#[derive(Debug, Clone, Copy)]
enum Move {
    Propose { needs_manager: bool, agent_drives: bool },
    Approve { as_manager: bool },
    Withdraw,
    Reject,
    Revise,
    Attempt(usize),
    StopPlan,
    StopWorkspace,
    Revoke,
    Demote,
    Pass(&'static str),
}

fn moves() -> impl Strategy<Value = Move> {
    prop_oneof![
        1 => (prop::bool::weighted(0.3), any::<bool>()).prop_map(|(needs_manager, agent_drives)| Move::Propose { needs_manager, agent_drives }),
        14 => prop::bool::weighted(0.3).prop_map(|as_manager| Move::Approve { as_manager }),
        10 => (0..3_usize).prop_map(Move::Attempt),
        2 => Just(Move::Withdraw),
        2 => Just(Move::Revise),
        1 => Just(Move::Reject),
        1 => Just(Move::StopPlan),
        1 => Just(Move::StopWorkspace),
        1 => Just(Move::Revoke),
        1 => Just(Move::Demote),
        2 => prop::sample::select(vec!["16m", "2h"]).prop_map(Move::Pass),
    ]
}

struct Cast {
    world: World,
    manager: Client,
    admin: Client,
}

/// The plan that each account has now, and its proposal.
type Current = HashMap<usize, (Value, Value)>;

fn proposal(account: &str, needs_manager: bool, agent_drives: bool, mark: usize) -> Value {
    let to = if needs_manager {
        "someone@elsewhere.example".to_owned()
    } else {
        format!("buyer@{account}.example")
    };
    let steps = [task("first", account), mail(&to, &format!("Message {mark}")), task("last", account)];
    plan(steps).with("/driver", if agent_drives { "agent" } else { "server" }).with("/deadline", "90m")
}

/// Refusals are part of a history, "attempt it again" included. Only a server error is not.
async fn play(
    Cast { world, manager, admin }: &Cast,
    current: &Current,
    (slot, step): (usize, Move),
    mark: usize,
) -> Option<(usize, (Value, Value))> {
    let reason = json!({"reason": "For the test"});
    let propose = async |proposal: Value| {
        let reply = world.agent.post("plans", proposal.clone()).await;
        assert!(reply.status < 500, "{}", reply.text);
        (reply.status < 300).then(|| (slot, (reply.json(), proposal)))
    };
    let Some((plan, proposed)) = current.get(&slot) else {
        return propose(proposal(ACCOUNTS[slot], false, mark.is_multiple_of(2), mark)).await;
    };
    let plan = &world.agent.look(plan, "").await.ok();
    // Most moves on a plan that has ended would be wasted, so most begin another instead.
    let has_ended = !["awaiting_approval", "running"].contains(&plan.text("/state"));
    let another = Move::Propose { needs_manager: mark.is_multiple_of(5), agent_drives: mark % 8 < 4 };
    let reply = match if has_ended && !mark.is_multiple_of(3) { another } else { step } {
        Move::Propose { needs_manager, agent_drives } => {
            return propose(proposal(ACCOUNTS[slot], needs_manager, agent_drives, mark)).await;
        }
        Move::Revise => {
            return propose(
                proposed
                    .clone()
                    .with("/steps/1/input/body", format!("Revised {mark}"))
                    .with("/revises", plan["id"].clone()),
            )
            .await;
        }
        Move::Approve { as_manager } => {
            if as_manager { manager } else { &world.owner }.decide(plan, "approve").await
        }
        Move::Withdraw => world.owner.decide(plan, "withdraw").await,
        Move::Reject => world.owner.decide(plan, "reject").await,
        Move::Attempt(skip) => {
            let next =
                proposed.list("/steps").iter().find(|step| status_of(plan, step.text("/id")) == "pending");
            world.agent.attempt(plan, next.filter(|_| skip > 0).unwrap_or(&proposed["steps"][0])).await
        }
        Move::StopPlan => manager.act(plan, "stop", reason).await,
        Move::StopWorkspace => {
            manager.post("stop", reason.clone()).await.ok();
            manager.delete("stop", reason).await
        }
        Move::Revoke => {
            admin.delete("agents/renewals-agent/delegation", json!({})).await.ok();
            admin.put("agents/renewals-agent/delegation", json!({"email": "owner@acme.example"})).await
        }
        Move::Demote => {
            admin.put("members", json!({"email": "owner@acme.example", "role": "compliance"})).await.ok();
            admin.put("members", json!({"email": "owner@acme.example", "role": "owner"})).await
        }
        Move::Pass(time) => return (world.pass(time), None).1,
    };
    assert_ne!(reply.status, 500, "{}", reply.text);
    None
}

/// Replays the receipts in order, and returns the keys of the intents. It shares no code with the gate.
fn audit(receipts: &[Value], manifests: &HashMap<String, Value>) -> Result<HashSet<String>, String> {
    let time = |value: &Value| value.as_str().unwrap().parse::<Timestamp>().unwrap();
    let mut approvals: HashMap<&str, Vec<&Value>> = HashMap::new();
    let (mut ended, mut last_progress, mut roles) = (HashSet::new(), HashMap::new(), HashMap::new());
    let (mut delegation, mut is_halted, mut keys) = (&Value::Null, false, HashSet::new());
    for receipt in receipts {
        let plan = receipt["plan"].as_str().unwrap_or_default();
        match receipt.text("/event") {
            "approved" => approvals.entry(plan).or_default().push(receipt),
            "round_opened" | "withdrawn" => drop(approvals.remove(plan)),
            "stopped" | "rejected" | "expired" | "superseded" | "completed" => drop(ended.insert(plan)),
            "emergency_stop" | "stop_lifted" => is_halted = receipt["event"] == "emergency_stop",
            "authority_changed" if receipt["agent"] == "renewals-agent" => {
                delegation = &receipt["delegation"]["version"]
            }
            "member_changed" => drop(roles.insert(receipt.text("/person"), &receipt["role"])),
            // The call was not made, and may be tried again.
            "outcome" if receipt["outcome"] == "unavailable" => {
                keys.remove(receipt.text("/idempotency_key"));
            }
            "intent" => {
                let manifest = &manifests[plan];
                let live = approvals.get(plan).into_iter().flatten().filter(|approval| {
                    approval["digest"] == receipt["digest"]
                        && approval["round"] == receipt["round"]
                        && roles[approval.text("/actor/id")] == &approval["actor"]["role"]
                });
                let approved_as: HashSet<&str> = live.map(|approval| approval.text("/actor/role")).collect();
                let faults = [
                    (ended.contains(plan) || is_halted, "follows a stop"),
                    (!approved_as.contains("owner"), "has no live approval by the owner"),
                    (
                        manifest["verdict"]["requirement"] == "owner_and_manager"
                            && !approved_as.contains("manager"),
                        "has no live approval by a manager",
                    ),
                    (
                        manifest["delegation"]["version"] != *delegation,
                        "is under a delegation that was revoked",
                    ),
                    (time(&receipt["at"]) >= time(&manifest["deadline"]), "is past the deadline"),
                    (
                        last_progress
                            .get(plan)
                            .is_none_or(|last| time(&receipt["at"]) >= *last + Span::minutes(15)),
                        "rests on a lapsed approval",
                    ),
                    (!keys.insert(receipt.text("/idempotency_key").to_owned()), "is a repeat"),
                ];
                if let Some((_, fault)) = faults.into_iter().find(|(is_at_fault, _)| *is_at_fault) {
                    return Err(format!("intent {} {fault}", receipt["number"]));
                }
            }
            _ => {}
        }
        if ["approved", "checked"].contains(&receipt.text("/event")) {
            last_progress.insert(plan, time(&receipt["at"]));
        }
    }
    Ok(keys)
}

/// Returns the receipts, the manifests and the number of writes.
async fn history(seed: u64) -> (Vec<Value>, HashMap<String, Value>, usize) {
    let world = World::new().await;
    let cast = Cast { manager: world.person("manager").await, admin: world.person("admin").await, world };
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let turns = prop::collection::vec(prop::collection::vec((0..ACCOUNTS.len(), moves()), 1..4), 40)
        .new_tree(&mut runner)
        .unwrap()
        .current();
    let mut current = Current::new();
    for (turn, moves) in turns.into_iter().enumerate() {
        let made = join_all(
            moves.into_iter().enumerate().map(|(index, step)| play(&cast, &current, step, turn * 4 + index)),
        )
        .await;
        current.extend(made.into_iter().flatten());
    }

    // A restart lets calls in flight finish, and by then every deadline has passed.
    let world = cast.world.restart("4d").await;
    let mut manifests = HashMap::new();
    for plan in world.agent.get("plans?limit=1000").await.ok().list("/items") {
        let ended = world.agent.look(plan, "?wait=30").await.ok();
        let is_live = ["running", "awaiting_approval", "reconciling"].contains(&ended.text("/state"));
        assert!(!is_live, "seed {seed}: {ended}");
        manifests.insert(plan.text("/id").to_owned(), world.agent.look(plan, "/manifest").await.ok());
    }
    let receipts = world.person("compliance").await.get("receipts?limit=1000").await.ok();
    assert_eq!(receipts["next"], Value::Null);
    let intents =
        audit(receipts.list("/items"), &manifests).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    let written = world.log().await.list("").len();
    let sent: Vec<String> =
        world.actions().await.iter().map(|action| action.text("/key").to_owned()).collect();
    assert_eq!((sent.len(), sent.iter().cloned().collect::<HashSet<_>>()), (written, intents), "seed {seed}");
    world.demo.stop().await;
    (receipts.list("/items").to_vec(), manifests, written)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_write_had_a_live_approval_and_no_intent_follows_a_stop() {
    let (mut writes, mut endings) = (0, HashSet::new());
    for seed in 0..HISTORIES {
        let (receipts, manifests, written) = history(seed).await;
        writes += written;
        endings.extend(
            receipts
                .iter()
                .map(|receipt| receipt.pointer("/stop/cause").unwrap_or(&receipt["event"]).to_string()),
        );
        // The audit can fail: without the approvals, it finds the same history at fault.
        let unapproved: Vec<Value> =
            receipts.into_iter().filter(|receipt| receipt["event"] != "approved").collect();
        assert_eq!(audit(&unapproved, &manifests).is_err(), written > 0);
    }
    assert!(writes > 50, "only {writes} writes were tried");
    for ending in [
        "completed",
        "expired",
        "superseded",
        "round_opened",
        "approval_withdrawn",
        "delegation_changed",
        "workspace_stopped",
        "plan_stopped",
    ] {
        assert!(endings.contains(&format!("\"{ending}\"")), "no history had {ending}");
    }
}
