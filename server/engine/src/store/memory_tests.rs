//! Whatever two processes write, give up or fail at, each reads what has committed.

use std::collections::BTreeMap;

use contract::{
    digest::Digest,
    ids::{PersonId, PlanId, WorkspaceId},
    receipt::{About, Actor, Event},
    trace::TraceId,
    vault::{Sensitivity, Slot, Vault},
    vocabulary::{Choice, PlanState, Role},
};
use futures_util::future::join_all;

use super::{decisions::Decision, sql::args, sql::sql, tests::Throwaway, vault::Holder, *};
use crate::{Clock, Engine, actions::blank_plan};

/// A plan's round, state, decisions and values, and a person's role.
type Seen = (BTreeMap<PlanId, (u32, PlanState, usize, usize)>, Option<Role>);

fn person() -> PersonId {
    PersonId::from_random([0; 10])
}

async fn look(db: &mut Db, workspace: &WorkspaceId, ids: impl Iterator<Item = &PlanId>) -> Seen {
    let mut seen = BTreeMap::new();
    for id in ids {
        let plan = plans::get(db, workspace, id).await.unwrap().unwrap();
        let (made, values) = (decisions::of_plan(db, id).await.unwrap(), vault::load(db, id).await.unwrap());
        seen.insert(id.clone(), (plan.progress.round, plan.state, made.len(), values.entries().count()));
    }
    (seen, people::role(db, workspace, &person()).await.unwrap())
}

async fn change(ledger: &mut Ledger, (known, role): &mut Seen, [what, which, ..]: [u8; 32]) {
    let (workspace, receipt) = (ledger.workspace.clone(), ledger.next_receipt());
    if known.is_empty() || what % 8 == 0 {
        let plan = blank_plan(ledger, &"agent".parse().unwrap(), TraceId::from_random([1; 16])).unwrap();
        plans::create(ledger.db(), &plan, None, None).await.unwrap();
        known.insert(plan.id, (0, PlanState::Draft, 0, 0));
        ledger.record(Event::StopLifted, Actor::Server, About::default());
        return;
    }
    let latest = usize::from(which) % known.len().min(3);
    let (id, (round, state, made, values)) = known.iter_mut().nth_back(latest).unwrap();
    match what % 8 {
        1 => {
            *role = [None, Some(Role::Owner), Some(Role::Manager)][usize::from(which % 3)];
            people::set_role(ledger.db(), &workspace, &person(), *role).await.unwrap();
        }
        2 if which % 2 == 0 => *values = vault::clear(ledger.db(), id).await.map(|()| 0).unwrap(),
        2 | 3 => {
            let mut added = Vault::default();
            added.put(&[0; 32], Slot::reason(*values as u64), Sensitivity::Internal, "value".into());
            vault::save(ledger.db(), Holder::Plan(id), &added).await.unwrap();
            *values += 1;
        }
        4 => {
            let (digest, choice, at, round) = (Digest::of(""), Choice::Approve, ledger.now, *made as u32);
            let new = Decision {
                person: person(),
                digest,
                round,
                choice,
                receipt,
                at,
                looked_at: at,
                withdrawn: None,
            };
            decisions::insert(ledger.db(), id, &new).await.unwrap();
            *made += 1;
        }
        _ => {
            let mut plan = ledger.plan(id).await.unwrap();
            (*round, *state) = (*round + 1, [PlanState::Draft, PlanState::Expired][usize::from(which % 2)]);
            (plan.progress.round, plan.state) = (*round, *state);
            plans::update(ledger.db(), &plan, None, None).await.unwrap();
        }
    }
}

#[tokio::test]
async fn the_memory_never_differs_from_the_database() {
    let database = Throwaway::new().await;
    let ((first, workspace), (second, _)) =
        (database.engine(Clock::system()).await, database.engine(Clock::system()).await);
    let committed = std::sync::Mutex::new(Seen::default());
    let job = async |engine: &Engine, seed: u32| {
        let dice = *Digest::of(seed.to_be_bytes()).as_bytes();
        let mut ledger = Ledger::open(engine, &workspace).await.unwrap();
        let mut expected = committed.lock().unwrap().clone();
        assert_eq!(look(ledger.db(), &workspace, expected.0.keys()).await, expected, "job {seed}");
        change(&mut ledger, &mut expected, dice).await;
        match dice[2] % 12 {
            0 => drop(ledger),
            1 => {
                sql("INSERT INTO holds (workspace) VALUES (NULL)", args![]).queue(ledger.db()).await.unwrap();
                assert!(ledger.commit().await.is_err());
            }
            _ => {
                *committed.lock().unwrap() = expected;
                ledger.commit().await.unwrap();
            }
        }
    };
    for turn in 0..90 {
        let engine = if turn % 7 == 6 { &second } else { &first };
        join_all((0..=turn % 3).map(|place| job(engine, 3 * turn + place))).await;
        let expected = committed.lock().unwrap().clone();
        for reader in [&first, &second] {
            reader.store.notice_other_writers().await.unwrap();
            assert_eq!(
                look(&mut reader.store.read(), &workspace, expected.0.keys()).await,
                expected,
                "turn {turn}"
            );
        }
    }
}

#[tokio::test]
async fn one_workspaces_lock_vouches_for_no_role_in_another() {
    let database = Throwaway::new().await;
    let ((first, workspace), (second, _)) =
        (database.engine(Clock::system()).await, database.engine(Clock::system()).await);
    let other = "other".parse().unwrap();
    first.create_workspace(&other, "Other").await.unwrap();
    for role in [Some(Role::Admin), None] {
        let mut ledger = Ledger::open(&second, &other).await.unwrap();
        people::set_role(ledger.db(), &other, &person(), role).await.unwrap();
        ledger.commit().await.unwrap();
        let mut ledger = Ledger::open(&first, &workspace).await.unwrap();
        assert_eq!(people::role(ledger.db(), &other, &person()).await.unwrap(), role);
        ledger.commit().await.unwrap();
    }
}
