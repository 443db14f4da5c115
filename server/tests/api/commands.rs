//! The binary, as a user runs it.

use crate::support::{process::*, *};

#[tokio::test]
async fn the_demo_opens_with_plans_in_many_states_and_carries_on_after_a_kill() {
    let (folder, database) = (tempfile::tempdir().unwrap(), new_database().await);
    let start = || {
        let mut command = countersign(folder.path(), "demo --listen 127.0.0.1:0 --json");
        command.args(database.iter().flat_map(|url| ["--database", url]));
        Running::start(command)
    };
    let first = start();
    let (token, people) = (first.1.text("/agent_token").to_owned(), first.1["people"].clone());
    let states = first.person("manager").await.get("plans").await.ok().each("/items", "state");
    for state in ["awaiting_approval", "forbidden", "completed", "rejected", "stopped", "waiting"] {
        assert!(states.contains(&json!(state)), "{state}");
    }
    let left = first.person("manager").await.get("disclosures").await.ok();
    let times: Vec<_> = left
        .list("/items")
        .iter()
        .map(|row| row.text("/at").parse::<contract::time::Timestamp>().unwrap())
        .collect();
    assert!(times[0].since(*times.last().unwrap()) > contract::time::Span::days(21));
    assert!(times[0] <= engine::Clock::system().now());
    assert!(left.each("/items", "outcome").contains(&json!("unconfirmed")));
    assert!(!Client::new(first.1.text("/crm_url")).get("/log").await.text.contains("northwind"));
    let plan = first.agent(&token).propose(renewal()).await;
    assert_eq!(plan["verdict"]["requirement"], "owner");
    drop(first);

    let second = start();
    assert_eq!((second.1.text("/agent_token"), &second.1["people"]), (token.as_str(), &people));
    assert_eq!(second.person("manager").await.get("plans").await.ok().list("/items").len(), states.len() + 1);
    second.person("owner").await.approve(&plan).await;
    second.agent(&token).reaches(&plan, "completed").await;

    std::fs::write(
        folder.path().join("manifest.json"),
        utf_16(&format!("{:#}\n", second.agent(&token).look(&plan, "/manifest").await.ok())),
    )
    .unwrap();
    assert_eq!(run(folder.path(), "digest manifest.json"), (0, format!("{}\n", plan.text("/digest"))));
}

#[tokio::test]
async fn nothing_private_reaches_the_log_at_any_level() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut command = countersign(folder.path(), "demo --listen 127.0.0.1:0 --json --no-history");
    command.env("COUNTERSIGN_LOG", "trace").stderr(std::fs::File::create(&log).unwrap());
    let demo = Running::start(command);
    let (crm, agent) = (Client::new(demo.1.text("/crm_url")), demo.agent(demo.1.text("/agent_token")));
    crm.raw(reqwest::Method::PATCH, "/records/confidence", r#"{"body": "quokka7731"}"#).await.ok();
    let (plan, owner) = (
        agent.propose(plan([note(), offer()]).with("/story", "quokka7731")).await,
        demo.person("owner").await,
    );
    assert!(owner.act(&plan, "reveal", json!({"reason": "To check"})).await.text.contains("quokka7731"));
    owner.approve(&plan).await;
    demo.person("manager").await.approve(&plan).await;
    agent.reaches(&plan, "completed").await;

    let logged = std::fs::read_to_string(log).unwrap();
    assert!(logged.contains("INSERT INTO receipts"));
    let cookie = owner.headers["cookie"].to_str().unwrap().split_once('=').unwrap().1;
    for secret in
        ["quokka7731", BUYER, demo.1.text("/agent_token"), demo.1.text("/people/owner/password"), cookie]
    {
        assert!(!logged.contains(secret), "{secret}");
    }
}

#[tokio::test]
async fn an_installation_is_set_up_from_the_command_line() {
    let folder = tempfile::tempdir().unwrap();
    let (here, json) =
        (folder.path(), |(_, text): (i32, String)| serde_json::from_str::<Value>(&text).unwrap());
    assert!(run(here, "serve").1.contains("countersign init"));
    assert_eq!(run(here, "init --workspace acme --admin admin@acme.example").0, 0);
    let catalog = here.join("countersign-data/workspaces/acme/catalogs/crm.toml");
    std::fs::write(
        &catalog,
        countersign::demo::CRM_CATALOG.replace("label = \"private\"", "lable = \"private\""),
    )
    .unwrap();
    std::fs::write(here.join("grant.json"), r#"{"operations": ["crm.*"]}"#).unwrap();
    let add_agent =
        "agent add --workspace acme --name helper --acts-for owner@acme.example --grant grant.json --json";
    let (status, complaint) = run(here, add_agent);
    assert!(
        status == 1
            && complaint.contains("crm.toml")
            && complaint.contains("get_note")
            && complaint.contains("lable"),
        "{complaint}"
    );

    std::fs::write(&catalog, format!("\u{feff}{}", countersign::demo::CRM_CATALOG.replace('\n', "\r\n")))
        .unwrap();
    let owner = json(run(here, "person add --workspace acme --email owner@acme.example --role owner --json"));
    run(here, "person add --workspace acme --email owner@acme.example --role owner --name Renamed");
    let first_password = owner["password"].clone();
    let owner = json(run(here, "person reset --workspace acme --email owner@acme.example --json"));
    assert_ne!(owner["password"], first_password);
    let agent = json(run(here, add_agent));
    assert!(run(here, "serve --listen 127.0.0.1:0").1.contains("set the environment variable CRM_TOKEN"));
    assert!(run(here, "serve --listen 127.0.0.1:0 --public-url http://console.example").1.contains("TLS"));
    assert!(run(here, "demo --listen 127.0.0.1:0 --data countersign-data").1.contains("real installation"));
    assert!(run(here, "demo --listen 0.0.0.0:0").1.contains("loopback"));

    let mut serve = countersign(here, "serve --listen 127.0.0.1:0 --json");
    serve.env("CRM_TOKEN", "unused");
    let server = Running::start(serve);
    server.agent(agent.text("/token")).get("plans").await.ok();
    let owner = sign_in(server.1.text("/url"), "owner@acme.example", owner.text("/password")).await;
    assert!(owner.get("/w/acme").await.text.contains("Renamed"));
}

#[test]
fn the_acceptance_suite_fails_under_a_policy_that_lacks_a_rule() {
    let folder = tempfile::tempdir().unwrap();
    let mut suite: Value =
        serde_json::from_str(include_str!("../../../fixtures/acceptance/composition.json")).unwrap();
    suite["cases"].as_array_mut().unwrap().truncate(1);
    std::fs::write(folder.path().join("cases.json"), suite.to_string()).unwrap();
    let lax =
        run(folder.path(), "policy default").1.replace("context.leaves && context.private_prose", "false");
    std::fs::write(folder.path().join("lax.cedar"), &lax).unwrap();
    assert!(run(folder.path(), "policy test cases.json").1.ends_with("1 passed, 0 failed\n"));
    let (status, report) = run(folder.path(), "policy test cases.json --policy lax.cedar");
    assert!(status == 1 && report.ends_with("0 passed, 1 failed\n"), "{report}");

    std::fs::write(
        folder.path().join("typo.cedar"),
        lax.replace("context.unknown_recipient", "context.unknown_recipent"),
    )
    .unwrap();
    let (status, complaint) = run(folder.path(), "policy check typo.cedar");
    assert!(
        status == 1 && complaint.contains("typo.cedar: line ") && complaint.contains("unknown_recipient"),
        "{complaint}"
    );
}

#[tokio::test]
async fn every_command_follows_the_file_of_settings() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let here = folder.path();
    let sqlite = format!("sqlite:{}", elsewhere.path().join("other.db").display());
    let database = new_database().await.unwrap_or(sqlite);
    let (_, admin) =
        run(here, &format!("init --workspace acme --admin a@acme.example --database {database} --json"));
    let admin: Value = serde_json::from_str(&admin).unwrap();
    assert!(run(here, "serve --listen 127.0.0.1:0").1.contains("the database holds no workspace"));
    // The broken file stops a demo that got past the check, which would otherwise run for ever.
    let broken = here.join("countersign-data/workspaces/acme/settings.toml");
    std::fs::write(&broken, "?").unwrap();
    assert!(run(here, "demo --listen 127.0.0.1:0 --data countersign-data").1.contains("real installation"));
    std::fs::remove_file(broken).unwrap();

    let file = here.join("countersign-data/countersign.toml");
    let settings = std::fs::read_to_string(&file)
        .unwrap()
        .replace("#listen = \"127.0.0.1:3000\"", &format!("listen = '127.0.0.1:0'\ndatabase = '{database}'"))
        .replace("#sign_in_failures = 5", "sign_in_failures = 9")
        .replace("#[", "[");
    std::fs::write(&file, settings.replace("#issuer", "issuer")).unwrap();
    assert!(run(here, "serve").1.contains("needs both `issuer` and `client_id`"));
    std::fs::write(&file, settings.replace("#issuer", "issuer").replace("#client_id", "client_id")).unwrap();
    assert!(run(here, "serve").1.contains("set COUNTERSIGN_SSO_CLIENT_SECRET"));
    std::fs::write(&file, settings).unwrap();
    assert_eq!(run(here, "person add --workspace acme --email o@acme.example --role owner").0, 0);

    let mut serve = countersign(here, "serve --json");
    serve.env("COUNTERSIGN_LIMITS_SIGN_IN_FAILURES", "1");
    let server = Running::start(serve);
    let admin = sign_in(server.1.text("/url"), "a@acme.example", admin.text("/password")).await;
    assert_eq!(admin.get("directory").await.ok().list("/people").len(), 2);
    for status in [401, 429] {
        // No proxy is trusted, so a new address in the header starts no new count.
        let guesser =
            Client::new(&admin.url).with_header("x-forwarded-for", &format!("192.0.2.{}", status - 400));
        let guess = json!({"email": "o@acme.example", "password": "wrong"});
        assert_eq!(guesser.post("/api/v1/session", guess).await.status, status);
    }
}

#[cfg(unix)]
#[test]
fn a_key_that_everybody_can_read_is_refused() {
    use std::{fs::Permissions, os::unix::fs::PermissionsExt};
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    assert_eq!(run(folder.path(), "init --workspace acme --admin a@acme.example --data .").0, 0);
    for path in ["", "signing", "signing/secret"] {
        std::fs::set_permissions(folder.path().join(path), Permissions::from_mode(0o755)).unwrap();
    }
    // The broken file stops a server that got past the check, which would otherwise run for ever.
    std::fs::write(folder.path().join("workspaces/acme/settings.toml"), "?").unwrap();
    let serve = || run(folder.path(), "serve --listen 127.0.0.1:0 --data .").1;
    assert!(serve().contains("run `chmod o-rwx ./signing/secret`"));
    std::fs::set_permissions(folder.path().join("signing/secret"), Permissions::from_mode(0o750)).unwrap();
    assert!(serve().contains("settings.toml"));
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, status) in [
        ("connect crm --like hubspot --print", 0),
        ("policy default", 0),
        ("init --workspace acme --admin a@acme.example", 0),
        ("connect --check absent.toml", 1),
        ("digest absent.json", 1),
    ] {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = countersign(folder.path(), arguments);
        let ended = command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments}");
    }
}

#[test]
fn a_misspelt_variable_is_named_with_the_one_that_was_meant() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = countersign(folder.path(), "policy schema");
    let output =
        command.envs([("COUNTERSIGN_DATABSE", "hunter2"), ("COUNTERSIGN_CRM_TOKEN", "x")]).output().unwrap();
    assert!(output.status.success());
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "countersign: COUNTERSIGN_DATABSE is not a setting. Did you mean COUNTERSIGN_DATABASE?\n"
    );
}
