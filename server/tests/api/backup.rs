//! Backing up while serving, and what a server does with a database that was put back.

use std::{fs, path::Path};

use crate::support::{process::*, *};

fn command(folder: &Path, database: &Option<String>, words: &str) -> (i32, String) {
    run(folder, &format!("{words} --data .{}", database_option(database)))
}

#[track_caller]
fn succeeds((status, printed): (i32, String)) -> String {
    assert!(status == 0 && !printed.contains("ERROR"), "{printed}");
    printed
}

fn back_up(world: &World) -> String {
    succeeds(command(world.folder.path(), &world.database, "backup saved"))
}

async fn restored(world: World) -> World {
    world.restart_after(|folder, database| drop(succeeds(command(folder, database, "restore saved")))).await
}

async fn lift(world: &World) {
    world.person("manager").await.delete("stop", json!({"reason": "All checked"})).await.ok();
}

#[tokio::test]
async fn back_up_approve_send_restore_and_approve_again_sends_one_message() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let printed = back_up(&world);
    assert!(printed.contains("signing") && printed.contains("no keys"), "{printed}");
    world.owner.approve(&plan).await;
    world.agent.reaches(&plan, "completed").await;
    let (old_key, cookie) =
        (world.agent.get("checkpoint/key").await.text, world.owner.headers["cookie"].clone());

    let world = restored(world).await;
    world
        .owner
        .with_header("cookie", cookie.to_str().unwrap())
        .get("inbox")
        .await
        .refused(401, "unauthenticated");
    world.agent.post("plans", renewal()).await.refused(409, "stopped");
    assert!(
        world
            .owner
            .get(&format!("/w/acme/plans/{}", plan.text("/id")))
            .await
            .text
            .contains("The emergency stop is on")
    );
    lift(&world).await;
    assert_eq!(world.owner.decide(&plan, "approve").await.status, 409);
    // The CRM knows both effects by their keys.
    let ended = world.agent.until(&plan, |now| status_of(now, "send") == "unverifiable").await;
    assert_eq!((ended.text("/stop/cause"), status_of(&ended, "update")), ("restored", "unverifiable"));
    assert_eq!(world.writes().await, BOTH);
    assert_eq!(
        world.person("manager").await.get("disclosures").await.ok().each("/items", "outcome"),
        ["unverifiable"; 2]
    );

    assert_ne!(world.agent.get("checkpoint/key").await.text, old_key);
    Auditor::of(&world).await.finds_the_log_whole().await;
    // It is dealt with once.
    world.restart("1s").await.completed(renewal_of("harbor", "harbor-deal")).await;
}

#[tokio::test]
async fn what_may_have_been_sent_holds_alike_effects_until_a_manager_settles_it() {
    let world = World::new().await;
    world.edit_catalog(&BLIND).await;
    let plan = world
        .agent
        .propose(renewal().with("/steps/-", task("task", "northwind").with("/independent", true)))
        .await;
    back_up(&world);
    let world = restored(world).await;
    let manager = world.person("manager").await;
    let statuses = |plan: &Value| ["update", "send", "task"].map(|step| status_of(plan, step).to_owned());
    assert_eq!(statuses(&world.agent.stops(&plan, "outcome_unknown").await), ["unconfirmed"; 3]);
    assert_eq!(manager.get("inbox").await.ok().each("/unconfirmed", "id"), [plan["id"].clone()]);

    lift(&world).await;
    world.edit_catalog(&BLIND).await;
    let again = world.approved(self::plan([mail(BUYER, "Once more")])).await;
    world.agent.until(&again, |now| now["last_receipt"] != again["last_receipt"]).await;
    assert_eq!(world.agent.receipts(&again).await.last().unwrap()["event"], "held");

    let settle = async |step: &str, outcome: &str| {
        manager.act(&plan, "settle", json!({"step": step, "outcome": outcome, "reason": "Looked"})).await.ok()
    };
    assert_eq!(statuses(&settle("update", "did_not_happen").await), ["failed", "blocked", "unconfirmed"]);
    assert_eq!(statuses(&settle("task", "happened").await), ["failed", "blocked", "done"]);
    world.agent.reaches(&again, "completed").await;
    assert_eq!(world.writes().await, ["send_email"]);
}

#[tokio::test]
async fn a_call_in_flight_at_the_backup_is_not_sent_again() {
    let world = World::new().await;
    world.fault("update_opportunity", "hold", 1).await;
    let plan = world.approved(renewal()).await;
    world.held().await;
    back_up(&world);
    world.release().await;
    world.agent.reaches(&plan, "completed").await;
    let world = restored(world).await;
    let ended = world.agent.until(&plan, |now| status_of(now, "send") == "unverifiable").await;
    assert_eq!((ended.text("/state"), world.writes().await), ("stopped", BOTH.map(Value::from).to_vec()));
}

#[tokio::test]
async fn a_backup_restores_whole_to_the_other_kind_of_database() {
    let world = World::new().await;
    let plan = world.completed(renewal()).await;
    let (auditor, review) = (Auditor::of(&world).await, world.owner.look(&plan, "/review").await.ok());
    let settings = world.folder.path().join("workspaces/acme/settings.toml");
    fs::create_dir_all(settings.parent().unwrap()).unwrap();
    fs::write(&settings, "round_lasts = \"5h\"").unwrap();
    back_up(&world);
    fs::remove_dir_all(settings.parent().unwrap()).unwrap();

    let world = world.restart_after(|folder, database| {
        *database = None;
        succeeds(command(folder, database, "restore saved"));
    });
    let world = world.await;
    assert_eq!(fs::read_to_string(settings).unwrap(), "round_lasts = \"5h\"");
    let now = world.owner.look(&plan, "/review").await.ok();
    assert_eq!((&now["steps"], &now["receipts"]), (&review["steps"], &review["receipts"]));
    // Nothing was lost, so the key stays.
    let export = Auditor::of(&world).await.download("receipts/export").await;
    auditor.expect(export, KEPT, (0, "match the kept checkpoint"));
}

#[tokio::test]
async fn nothing_is_overwritten_by_a_backup_a_damaged_file_or_a_restore_under_a_server() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let fails = |folder: &Path, database: &Option<String>, words: &str, complaint: &str| {
        let (status, printed) = command(folder, database, words);
        assert!(status == 1 && printed.contains(complaint), "{printed}");
    };
    // On another thread, so that the server keeps its lease meanwhile.
    let (folder, database) = (world.folder.path().to_owned(), world.database.clone());
    let beside_the_server = move || {
        succeeds(command(&folder, &database, "backup saved"));
        fails(&folder, &database, "backup saved", "name a new file");
        fails(&folder, &database, "restore saved", "stop it first");
    };
    tokio::task::spawn_blocking(beside_the_server).await.unwrap();
    let world = world.restart_after(|folder, database| {
        let whole = fs::read(folder.join("saved")).unwrap();
        for damaged in [&whole[..whole.len() / 2], b"", b"not a database"] {
            fs::write(folder.join("damaged"), damaged).unwrap();
            fails(folder, database, "restore damaged", "not a whole backup");
        }
    });
    let world = world.await;
    world.owner.approve(&plan).await;
    world.agent.reaches(&plan, "completed").await;
}

#[tokio::test]
async fn a_rule_that_was_deleted_since_does_not_come_back() {
    let world = World::new().await;
    let policy = world.folder.path().join("workspaces/acme/policy.cedar");
    fs::create_dir_all(policy.parent().unwrap()).unwrap();
    fs::write(&policy, engine::DEFAULT_POLICY).unwrap();
    back_up(&world);
    fs::remove_file(&policy).unwrap();
    let _world = restored(world).await;
    assert!(!policy.exists());
}

#[tokio::test]
async fn a_command_that_is_not_told_the_database_makes_none_and_backs_up_none() {
    let folder = tempfile::tempdir().unwrap();
    let (here, elsewhere) = (folder.path(), Some(new_database().await.unwrap_or("sqlite:other.db".into())));
    succeeds(command(here, &elsewhere, "init --workspace acme --admin admin@acme.example"));
    let (status, printed) = command(here, &None, "stop --workspace acme --reason Drill");
    assert!(status == 1 && printed.contains("--database"), "{printed}");
    assert!(!here.join("countersign.db").exists());

    let empty = Some(new_database().await.unwrap_or("sqlite:empty.db".into()));
    for words in ["stop --workspace acme --reason Drill", "backup saved"] {
        let (status, printed) = command(here, &empty, words);
        assert!(status == 1 && printed.contains("holds no workspace"), "{printed}");
    }
    assert!(!here.join("saved").exists());
}
