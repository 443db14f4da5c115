//! Candidate rules: recorded and not loaded, tried, published, reverted and shared.

use contract::vocabulary::Role;
use engine::{Administrator::Operator, DEFAULT_POLICY, NewPerson, Policy, Setup};

use crate::support::*;

fn rule(id: &str, action: &str, condition: &str) -> String {
    format!(
        "@id(\"{id}\")\n@why(\"Tasks need care.\")\n\
         forbid (principal, action == Action::\"{action}\", resource == Operation::\"crm.create_task\") when {{ {condition} }};"
    )
}

fn case(facts: Value, expect: &str) -> Value {
    json!({"name": format!("A task gets {expect}"), "operation": "crm.create_task", "facts": facts, "expect": expect})
}

fn manager_for_tasks() -> Value {
    json!({"rule": rule("tasks", "run_without_manager", "true"), "cases": [case(json!({}), "owner_and_manager")]})
}

struct Desk {
    world: World,
    admin: Client,
    rejected: Value,
}

fn path(candidate: &Value, action: &str) -> String {
    format!("candidate-rules/{}{action}", candidate.text("/id"))
}

impl Desk {
    async fn new() -> Self {
        let world = World::new().await;
        let rejected = world.agent.propose(plan([task("task", "northwind")])).await;
        world.owner.decide(&rejected, "reject").await.ok();
        Self { admin: world.person("admin").await, world, rejected }
    }

    async fn record(&self, text: Value) -> Reply {
        self.world
            .agent
            .post("candidate-rules", text.with("/origin", json!({"plan": self.rejected["id"]})))
            .await
    }

    async fn trial(&self, candidate: &Value) -> Value {
        self.admin.get(&path(candidate, "/trial")).await.ok()
    }

    async fn act(&self, candidate: &Value, action: &str) -> Reply {
        self.admin
            .post(&path(candidate, action), json!({"digest": self.trial(candidate).await["digest"]}))
            .await
    }

    async fn version(&self) -> Value {
        self.admin.get("rules").await.ok()["version"].clone()
    }

    async fn a_task_needs(&self, id: &str) -> Value {
        self.world.agent.propose(plan([task(id, "northwind")])).await["verdict"]["requirement"].clone()
    }
}

#[tokio::test]
async fn a_rule_is_not_loaded_until_published_and_can_be_reverted() {
    let desk = Desk::new().await;
    let (installed, candidate) = (desk.version().await, desk.record(manager_for_tasks()).await.ok());
    assert_eq!(desk.record(manager_for_tasks()).await.ok()["id"], candidate["id"]);
    let unaffected = desk.world.completed(renewal()).await;
    let origin = manager_for_tasks().with("/origin", json!({"plan": unaffected["id"]}));
    desk.world.owner.post("candidate-rules", origin).await.refused(422, "invalid_reference");
    assert_eq!(
        (desk.a_task_needs("before").await, desk.version().await),
        (json!("owner"), installed.clone())
    );

    let trial = desk.trial(&candidate).await;
    assert_eq!(
        (&trial["obstacles"], &trial["plans_tried"], &trial["impact"]["count"]),
        (&json!([]), &json!(3), &json!(1))
    );
    assert_eq!(trial.each("/differences", "state"), ["awaiting_approval", "rejected"]);
    assert_eq!(trial.each("/differences", "then"), ["owner_and_manager"; 2]);
    let seen = json!({"digest": trial["digest"]});
    desk.world.agent.post(&path(&candidate, "/publish"), seen.clone()).await.refused(403, "forbidden");
    let swapped = manager_for_tasks().with("/cases/0/name", "Changed since the admin looked");
    desk.world.agent.put(&path(&candidate, ""), swapped).await.ok();
    desk.admin.post(&path(&candidate, "/publish"), seen).await.refused(409, "wrong_state");

    let published = desk.act(&candidate, "/publish").await.ok();
    desk.world.agent.put(&path(&candidate, ""), manager_for_tasks()).await.refused(409, "wrong_state");
    let world = desk.world.restart("1m").await;
    let desk = Desk { admin: world.person("admin").await, world, rejected: desk.rejected };
    assert!(published["published_as"] == desk.version().await && published["published_as"] != installed);
    assert_eq!(desk.a_task_needs("during").await, "owner_and_manager");

    assert_eq!(desk.trial(&candidate).await.each("/differences", "then"), ["owner"; 3]);
    assert_eq!(desk.act(&candidate, "/revert").await.ok()["state"], "reverted");
    assert_eq!((desk.a_task_needs("after").await, desk.version().await), (json!("owner"), installed));
    assert_eq!(desk.admin.get("rules").await.ok()["is_edited"], false);

    desk.act(&candidate, "/publish").await.ok();
    desk.admin.post("changes", json!({"reset_policy": {}})).await.ok();
    assert_eq!(desk.admin.get(&path(&candidate, "")).await.ok()["state"], "reverted");
    assert_eq!(
        desk.world.agent.post(&path(&candidate, "/dismiss"), json!({})).await.ok()["state"],
        "dismissed"
    );
}

#[tokio::test]
async fn publishing_takes_a_case_that_the_rule_earns_and_breaks_no_earlier_one() {
    let desk = Desk::new().await;
    desk.act(&desk.record(manager_for_tasks()).await.ok(), "/publish").await.ok();
    let (version, large) = (desk.version().await, json!({"amount": 500}));
    let forbids = |condition| rule("large", "run", condition);
    for (text, cases, complaint) in [
        (forbids("context.amount > 100"), vec![], "needs a test case"),
        (forbids("context.amount > 100"), vec![case(json!({}), "owner_and_manager")], "needs a test case"),
        (forbids("context.amount > 1000"), vec![case(large.clone(), "forbidden")], "fails with this rule"),
        (forbids("true"), vec![case(large.clone(), "forbidden")], "The earlier case"),
        (rule("tasks", "run", "true"), vec![case(json!({}), "forbidden")], "already has a rule"),
    ] {
        let candidate = desk.record(json!({"rule": text, "cases": cases})).await.ok();
        let problem = desk.act(&candidate, "/publish").await.refused(409, "wrong_state");
        assert!(problem.text("/fix").contains(complaint), "{problem}");
    }
    assert_eq!(desk.version().await, version);
    let good = json!({"rule": format!("\u{feff}{}\r\n", forbids("context.amount > 100")), "cases": [case(large, "forbidden")]});
    desk.act(&desk.record(good).await.ok(), "/publish").await.ok();

    let with_rule = |text: String| manager_for_tasks().with("/rule", text);
    for (text, code, pointer) in [
        (with_rule(forbids("context.amuont > 1")), "invalid_value", "/rule"),
        (with_rule(forbids("true") + &rule("second", "run", "true")), "invalid_value", "/rule"),
        (with_rule(format!("// For {BUYER}\n{}", forbids("true"))), "invalid_value", "/rule"),
        (
            with_rule(format!("// {}\n{}", desk.world.demo.crm_token, forbids("true"))),
            "invalid_value",
            "/rule",
        ),
        (
            with_rule(format!("// {}\n{}", desk.world.demo.access.agent_token, forbids("true"))),
            "invalid_value",
            "/rule",
        ),
        (manager_for_tasks().with("/cases/0/facts/amuont", 1), "unknown_field", "/cases/0/facts/amuont"),
        (
            manager_for_tasks().with("/cases/0/operation", "crm.none"),
            "unknown_operation",
            "/cases/0/operation",
        ),
    ] {
        assert_eq!(desk.record(text).await.refused(422, code)["pointer"], pointer);
    }
}

#[tokio::test]
async fn only_a_rule_that_holds_nothing_of_its_workspace_is_shared() {
    let desk = Desk::new().await;
    let (demo, labs, password) = (&desk.world.demo, "acme-labs".parse().unwrap(), "a long enough password");
    let setup = Setup {
        catalog: demo.catalog(countersign::demo::CRM_CATALOG).unwrap(),
        policy: Policy::parse(DEFAULT_POLICY).unwrap(),
        settings: Default::default(),
        outlets: Default::default(),
    };
    demo.engine.configure(&labs, setup).await.unwrap();
    let person = NewPerson { email: "admin@labs.example", name: None, role: Role::Admin, password };
    demo.engine.add_person(Operator(&labs), person).await.unwrap();
    let other = sign_in(&demo.access.url, "admin@labs.example", password).await;
    let theirs = |call: &str| format!("/api/v1/workspaces/acme-labs/{call}");

    let when = |condition: &str| rule("tasks", "run_without_manager", &format!("true || {condition}"));
    for (place, value, named) in [
        ("/rule", json!(when(r#"context.subjects.contains("globex")"#)), "globex"),
        ("/rule", json!(when(r#"principal == Agent::"robot""#)), "robot"),
        ("/rule", json!(when(r#"context.recovery like "glob*""#)), "a pattern"),
        ("/rule", json!(when("true").replace("Tasks", r"N\u{6f}rthwind tasks")), "orthwind"),
        ("/rule", json!(format!("// Asked for by OLIVE  Brandt\n{}", when("true"))), "Olive Brandt"),
        ("/cases/0/facts/hosts", json!(["intranet.example"]), "intranet.example"),
        ("/cases/0/name", json!("As renewals-agent did"), "renewals-agent"),
    ] {
        let candidate = desk.record(manager_for_tasks().with(place, value)).await.ok();
        desk.act(&candidate, "/publish").await.ok();
        let problem =
            desk.admin.post(&path(&candidate, "/share"), json!({})).await.refused(422, "invalid_value");
        assert!(problem.text("/detail").contains(named), "{problem}");
        desk.act(&candidate, "/revert").await.ok();
    }
    let general = manager_for_tasks().with("/rule", when(r#"context.classes.contains("update")"#));
    let candidate = desk.record(general).await.ok();
    desk.admin.post(&path(&candidate, "/share"), json!({})).await.refused(409, "wrong_state");
    desk.act(&candidate, "/publish").await.ok();
    let take_up = json!({"origin": {"shared": candidate["id"]}});
    other.post(&theirs("candidate-rules"), take_up.clone()).await.refused(422, "invalid_reference");

    desk.admin.post(&path(&candidate, "/share"), json!({})).await.ok();
    let offered = other.get(&theirs("shared-rules")).await.ok();
    assert_eq!(
        offered["items"][0].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["id", "rule_id", "why", "rule", "cases"]
    );
    assert!(other.get("/w/acme-labs/candidates").await.text.contains("Copy as a candidate"));
    let copy = other.post(&theirs("candidate-rules"), take_up).await.ok();
    assert_eq!((&copy["state"], &copy["rule"]), (&json!("candidate"), &candidate["rule"]));
    assert_eq!(other.get(&theirs(&path(&copy, "/trial"))).await.ok()["obstacles"], json!([]));
    desk.act(&candidate, "/revert").await.ok();
    assert_eq!(other.get(&theirs("shared-rules")).await.ok()["items"], json!([]));
}

#[tokio::test]
async fn an_earlier_case_that_fails_already_bars_no_rule() {
    let desk = Desk::new().await;
    let first = desk.record(manager_for_tasks()).await.ok();
    desk.act(&first, "/publish").await.ok();
    let over = |id: &str, amount: u32| {
        let rule = rule(id, "run", &format!("context.amount == {amount}"));
        json!({"rule": rule, "cases": [case(json!({"amount": amount}), "forbidden")]})
    };
    let relying = over("second", 2).with("/cases/-", case(json!({}), "owner_and_manager"));
    desk.act(&desk.record(relying).await.ok(), "/publish").await.ok();
    desk.act(&first, "/revert").await.ok();
    desk.act(&desk.record(over("third", 3)).await.ok(), "/publish").await.ok();
}

#[tokio::test]
async fn a_rule_on_a_system_that_is_its_own_target_is_shared() {
    let desk = Desk::new().await;
    let target = countersign::demo::CRM_CATALOG.lines().find(|line| line.starts_with("target = ")).unwrap();
    let candidate = desk.record(manager_for_tasks()).await.ok();
    desk.world.edit_catalog(&[(target, "target = \"crm\"")]).await;
    desk.act(&candidate, "/publish").await.ok();
    desk.admin.post(&path(&candidate, "/share"), json!({})).await.ok();
}

#[tokio::test]
async fn the_editor_names_the_faulty_case_and_loses_no_text() {
    let desk = Desk::new().await;
    let candidate = desk.record(manager_for_tasks()).await.ok();
    let save = async |cases: &str| {
        let fields = [("do", "save"), ("rule", &rule("typed-anew", "run", "true")), ("cases", cases)];
        desk.admin.submit(&format!("/w/acme/candidates/{}", candidate.text("/id")), &fields).await.text
    };
    let good = case(json!({}), "forbidden");
    assert!(save("[{").await.contains("Test cases: "));
    assert!(save(&json!([good, {"name": "Half"}]).to_string()).await.contains("Test case 2: "));
    desk.admin.post(&path(&candidate, "/dismiss"), json!({})).await.ok();
    assert!(save(&json!([good]).to_string()).await.contains("typed-anew"));
}
