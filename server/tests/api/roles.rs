//! Every role against every route, as roles.txt has it, and against another workspace's ids.

use std::collections::BTreeSet;

use contract::vocabulary::Role;
use engine::{Administrator::Operator, NewAgent, NewPerson};
use reqwest::Method;

use crate::support::*;

const MATRIX: &str = include_str!("roles.txt");
/// What every form is posted. Its digest is wrong and its reason blank, so whoever is let in changes nothing.
const FORM: &str = "digest={wrong}&round=1&decision=approve&to=pe_0&outcome=happened&reason=+&step=update\
    &email=a@b.example&role=owner&address=a@b.example&action=hold&days=9&password=a&again=b";

struct Row {
    statuses: &'static str,
    method: Method,
    path: &'static str,
    body: &'static str,
}

fn rows() -> Vec<Row> {
    let row = |line: &'static str| {
        let (statuses, call) = line.split_once("  ").unwrap();
        let mut parts = call.splitn(3, ' ');
        let (method, path) = (parts.next().unwrap().parse().unwrap(), parts.next().unwrap());
        let usual = if path.starts_with("/api/") { "{}" } else { FORM };
        Row { statuses, method, path, body: parts.next().unwrap_or(usual) }
    };
    MATRIX.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(row).collect()
}

/// A workspace, a plan, an agent, a finding and a candidate rule.
type Ids<'a> = [&'a str; 5];

/// A finding of the agent's, and a candidate rule of the owner's.
async fn finding_and_rule(world: &World) -> [String; 2] {
    let finding = world.agent.report(report(&[workflow()], &[])).await;
    let rule = r#"@id("a") @why("Because") forbid (principal, action == Action::"run", resource);"#;
    let rule = world
        .owner
        .post("candidate-rules", json!({"origin": {"finding": finding["id"]}, "rule": rule}))
        .await
        .ok();
    [finding, rule].map(|made| made.text("/id").to_owned())
}

fn filled(text: &str, [workspace, plan, agent, finding, candidate]: Ids) -> String {
    let wrong = format!("sha256:{}", "0".repeat(64));
    let values = [
        ("workspace", workspace),
        ("plan", plan),
        ("agent", agent),
        ("finding", finding),
        ("candidate", candidate),
        ("wrong", &wrong),
        ("session", &wrong),
    ];
    let fixed = [("step", "update"), ("receipt", "1"), ("task", "invite"), ("name", "receipt")];
    values
        .iter()
        .chain(&fixed)
        .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
}

impl Row {
    async fn status(&self, client: &Client, ids: Ids<'_>) -> u16 {
        let client = client.with_header("origin", &client.url);
        client.status(self.method.clone(), &filled(self.path, ids), filled(self.body, ids)).await
    }
}

#[tokio::test]
async fn the_matrix_has_every_route() {
    let world = World::new().await;
    let (mut routes, owner) = (BTreeSet::new(), &world.owner);
    // The embedded files are public, and their path holds their hash.
    for path in world.demo.server.paths().iter().filter(|path| !path.starts_with("/assets/")) {
        let reply =
            owner.raw(Method::TRACE, &filled(path, ["acme", "none", "none", "none", "none"]), "").await;
        // A route that takes any method lists none.
        let allowed = reply.headers.get("allow").map_or("POST", |allowed| allowed.to_str().unwrap());
        routes.extend(
            allowed.split(',').filter(|method| *method != "HEAD").map(|method| format!("{method} {path}")),
        );
    }
    let listed: BTreeSet<_> =
        rows().iter().map(|row| format!("{} {}", row.method, row.path.split('?').next().unwrap())).collect();
    assert!(
        routes == listed,
        "only in one of roles.txt and the router: {:#?}",
        routes.symmetric_difference(&listed).collect::<Vec<_>>()
    );
}

#[tokio::test]
async fn each_role_reaches_only_what_it_should() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let [finding, rule] = finding_and_rule(&world).await;
    let mut clients = vec![world.anybody.clone(), world.agent.clone(), world.owner.clone()];
    for part in ["second_owner", "manager", "compliance", "admin"] {
        clients.push(world.person(part).await);
    }
    let mut differences = String::new();
    for row in rows() {
        let mut found = Vec::new();
        for client in &clients {
            found.push(
                row.status(client, ["acme", plan.text("/id"), "success-agent", &finding, &rule])
                    .await
                    .to_string(),
            );
        }
        if found.join(" ") != row.statuses {
            differences += &format!("{}  {} {}\n", found.join(" "), row.method, row.path);
        }
    }
    assert!(differences.is_empty(), "found instead:\n{differences}");
    assert_eq!(world.agent.look(&plan, "").await.ok()["state"], "awaiting_approval");
}

#[tokio::test]
async fn no_route_shows_that_another_workspace_or_its_ids_exist() {
    let world = World::new().await;
    let (engine, home, password) =
        (&world.demo.engine, "elsewhere".parse().unwrap(), "a long enough password");
    let plan = world.agent.propose(renewal()).await;
    let [finding, rule] = finding_and_rule(&world).await;
    engine.create_workspace(&home, "Elsewhere").await.unwrap();
    let mut outsiders = Vec::new();
    for &role in Role::ALL {
        let email = format!("{role}@elsewhere.example");
        engine
            .add_person(Operator(&home), NewPerson { email: &email, name: None, role, password })
            .await
            .unwrap();
        outsiders.push(sign_in(&world.demo.access.url, &email, password).await);
    }
    let agent = NewAgent {
        id: &"theirs".parse().unwrap(),
        acts_for: "owner@elsewhere.example",
        grant: Default::default(),
        token: "csa_theirs",
    };
    engine.add_agent(Operator(&home), agent).await.unwrap();
    outsiders.push(world.anybody.with_header("authorization", "Bearer csa_theirs"));

    let receipts = world.agent.receipts(&plan).await;
    for row in rows().iter().filter(|row| row.path.contains("{workspace}")) {
        for (column, outsider) in outsiders.iter().enumerate() {
            let place = format!("{} {} in column {column}", row.method, row.path);
            let status =
                row.status(outsider, ["acme", plan.text("/id"), "success-agent", &finding, &rule]).await;
            // A token opens no page, and leads to the sign-in.
            let is_token_on_a_page = column == Role::ALL.len() && row.path.starts_with("/w/");
            assert_eq!(status, if is_token_on_a_page { 303 } else { 404 }, "{place}");
            if ["{plan}", "{agent}", "{finding}", "{candidate}"].iter().any(|id| row.path.contains(id)) {
                let real = row
                    .status(outsider, ["elsewhere", plan.text("/id"), "success-agent", &finding, &rule])
                    .await;
                assert_eq!(
                    real,
                    row.status(outsider, ["elsewhere", "pl_none", "none", "fi_none", "ru_none"]).await,
                    "{place}"
                );
                assert!(real >= 300, "{place}");
            }
        }
    }
    assert_eq!(world.agent.receipts(&plan).await, receipts);
}
