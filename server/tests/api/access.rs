//! Signing in, cross-site requests, roles and workspaces.

use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn a_sign_in_is_a_guarded_cookie_that_ends() {
    let world = World::new().await;
    let owner = &world.demo.access.people["owner"];
    let credentials = json!({"email": " Owner@Acme.example ", "password": owner.password});
    let reply = world.owner.post("/api/v1/session", credentials).await;
    let cookie = reply.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"), "{cookie}");
    // Signing in again gives a new id, and the old one is void.
    world.owner.get("plans").await.refused(401, "unauthenticated");

    let owner = world.person("owner").await;
    owner.get("plans").await.ok();
    owner.delete("/api/v1/session", json!({})).await.ok();
    owner.get("plans").await.refused(401, "unauthenticated");

    let owner = world.person("owner").await;
    world.pass("23h");
    owner.get("plans").await.ok();
    world.pass("2h");
    owner.get("plans").await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn guessing_passwords_is_throttled() {
    let world = World::new().await;
    let attempt = |email: &str, password: &str| {
        world.anybody.post("/api/v1/session", json!({"email": email, "password": password}))
    };
    let (manager, admin) = (&world.demo.access.people["manager"], &world.demo.access.people["admin"]);
    let unknown = attempt("nobody@acme.example", "wrong").await.refused(401, "unauthenticated");
    let guesses = futures_util::future::join_all((0..12).map(|_| attempt(&manager.email, "wrong"))).await;
    assert_eq!(guesses.iter().filter(|guess| guess.json() == unknown).count(), 5);

    let throttled = attempt(&manager.email, &manager.password).await;
    assert!(throttled.headers.contains_key("retry-after"));
    throttled.refused(429, "throttled");
    attempt(&admin.email, &admin.password).await.ok();
    world.pass("16m");
    attempt(&manager.email, &manager.password).await.ok();
}

#[tokio::test]
async fn a_decision_from_another_site_is_refused() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    for origin in
        ["https://evil.example", "null", "http://127.0.0.1:1", &format!("{}.evil.example", world.owner.url)]
    {
        world.owner.with_header("origin", origin).decide(&plan, "approve").await.refused(403, "cross_origin");
    }
    world.owner.without_header("origin").decide(&plan, "approve").await.refused(403, "cross_origin");
    world
        .owner
        .without_header("origin")
        .with_header("authorization", "Basic eDp5")
        .decide(&plan, "approve")
        .await
        .refused(401, "unauthenticated");
    world.anybody.raw(Method::POST, "/sign-in", "email=a&password=b").await.refused(403, "cross_origin");
    world.owner.look(&plan, "/decisions").await.refused(405, "method_not_allowed");
    assert_eq!(world.agent.look(&plan, "").await.ok()["decisions"], json!([]));

    let policy =
        world.anybody.get("/sign-in").await.headers["content-security-policy"].to_str().unwrap().to_owned();
    assert!(
        policy.starts_with("default-src 'none'")
            && !policy.contains("unsafe-inline")
            && !policy.contains("'unsafe-eval'")
    );
}

#[tokio::test]
async fn lists_hold_only_the_plans_that_the_caller_may_see() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let stranger = world.person("second_owner").await;
    stranger.act(&plan, "stop", json!({"reason": "Not mine"})).await.refused(404, "no_such_resource");
    stranger.look(&plan, "/events").await.refused(404, "no_such_resource");
    assert!(
        stranger.get("plans").await.ok().list("/items").is_empty()
            && stranger.get("receipts").await.ok().list("/items").is_empty()
    );
    assert!(
        world
            .person("admin")
            .await
            .get("receipts")
            .await
            .ok()
            .list("/items")
            .iter()
            .all(|receipt| receipt.get("plan").is_none())
    );
}

#[tokio::test]
async fn another_workspace_does_not_exist() {
    let world = World::new().await;
    let (plan, manager) = (world.agent.propose(renewal()).await, world.person("manager").await);
    let there = |part: &str| format!("/api/v1/workspaces/acme-labs/{part}");
    assert!(manager.get(&there("plans")).await.ok().list("/items").is_empty());
    for part in ["", "/manifest", "/review", "/events"] {
        manager
            .get(&there(&format!("plans/{}{part}", plan.text("/id"))))
            .await
            .refused(404, "no_such_resource");
    }
    manager
        .post(&there(&format!("plans/{}/stop", plan.text("/id"))), json!({"reason": "Wrong place"}))
        .await
        .refused(404, "no_such_resource");
    world.owner.get(&there("plans")).await.refused(404, "no_such_resource");
    world.agent.post(&there("plans"), renewal()).await.refused(404, "no_such_resource");

    manager.post(&there("stop"), json!({"reason": "Only there"})).await.ok();
    assert_eq!(world.agent.look(&plan, "").await.ok()["state"], "awaiting_approval");
}

#[tokio::test]
async fn no_file_holds_a_token_a_password_or_a_cookie() {
    let world = World::new().await;
    world
        .anybody
        .with_header("authorization", "Bearer csa_wrong")
        .get("plans")
        .await
        .refused(401, "unauthenticated");
    let (mut stored, mut paths) = (Vec::new(), vec![world.folder.path().to_owned()]);
    while let Some(path) = paths.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            // Closing a file here would drop this process's SQLite locks on it.
            Err(_) => stored.extend(std::process::Command::new("cat").arg(path).output().unwrap().stdout),
        }
    }
    let stored = String::from_utf8_lossy(&stored);
    let cookie = world.owner.headers["cookie"].to_str().unwrap().split_once('=').unwrap().1;
    for secret in [&world.demo.access.agent_token, &world.demo.access.people["owner"].password, cookie] {
        assert!(!stored.contains(secret));
    }
    assert_eq!(stored.contains("$argon2id$"), world.database.is_none());
}
