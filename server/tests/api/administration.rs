//! Admins' changes: what they say beforehand, what they do, and their receipts.

use engine::DEFAULT_POLICY;
use reqwest::Method;

use crate::support::*;

const PASSWORD: &str = "a long enough password";

async fn change(admin: &Client, change: Value) -> Value {
    admin.post("changes", change).await.ok()
}

async fn last_event(admin: &Client) -> String {
    admin.get("receipts?newest_first=true&limit=1").await.ok().text("/items/0/event").to_owned()
}

async fn join(world: &World, issued: &Value, password: &str) -> u16 {
    let (url, form) = (&world.demo.access.url, format!("password={password}&again={password}"));
    let path = issued.text("/link").strip_prefix(url).unwrap();
    world.anybody.with_header("origin", url).raw(Method::POST, path, form).await.status
}

fn task_for_a_stranger() -> Value {
    plan([mail("stranger@elsewhere.example", "Hello."), task("task", "northwind")])
}

#[tokio::test]
async fn an_invitation_works_once_and_a_reset_or_deactivation_ends_sign_ins() {
    let world = World::new().await;
    let (admin, url, email) = (world.person("admin").await, &world.demo.access.url, "new@acme.example");
    let invite = json!({"invite": {"email": " New@Acme.example", "name": "New Person", "role": "manager"}});
    let issued = change(&admin, invite.clone()).await;
    admin.post("changes", invite.clone()).await.refused(422, "invalid_value");
    assert_eq!([join(&world, &issued, "short").await, join(&world, &issued, PASSWORD).await], [422, 303]);
    assert_eq!(
        (join(&world, &issued, "somebody else's password").await, &*last_event(&admin).await),
        (404, "password_chosen")
    );

    let person = sign_in(url, email, PASSWORD).await;
    let stream = person.stream("events").await;
    let reset = change(&admin, json!({"reset_password": {"email": email}})).await;
    person.get("plans").await.refused(401, "unauthenticated");
    stream.rest().await;
    world
        .anybody
        .post("/api/v1/session", json!({"email": email, "password": PASSWORD}))
        .await
        .refused(401, "unauthenticated");
    let newer = change(&admin, json!({"reset_password": {"email": email}})).await;
    assert_eq!([join(&world, &reset, PASSWORD).await, join(&world, &newer, PASSWORD).await], [404, 303]);

    let person = sign_in(url, email, PASSWORD).await;
    change(&admin, json!({"deactivate": {"email": email}})).await;
    person.get("plans").await.refused(401, "unauthenticated");
    let again = change(&admin, invite).await;
    world.pass("73h");
    assert_eq!(join(&world, &again, PASSWORD).await, 404);
}

#[tokio::test]
async fn an_admin_gains_nothing_in_another_workspace() {
    let world = World::new().await;
    let (admin, engine, other) =
        (world.person("admin").await, &world.demo.engine, "elsewhere".parse().unwrap());
    engine.create_workspace(&other, "Elsewhere").await.unwrap();
    let add = async |email| {
        let new =
            engine::NewPerson { email, name: None, role: "manager".parse().unwrap(), password: PASSWORD };
        engine.add_person(engine::Administrator::Operator(&other), new).await.unwrap();
    };
    let held = change(&admin, json!({"invite": {"email": "both@acme.example", "role": "owner"}})).await;
    add("both@acme.example").await;
    assert_eq!(join(&world, &held, PASSWORD).await, 404);
    admin
        .post("changes", json!({"reset_password": {"email": "both@acme.example"}}))
        .await
        .refused(403, "forbidden");
    add("theirs@acme.example").await;
    admin
        .post("changes", json!({"invite": {"email": "theirs@acme.example", "role": "owner"}}))
        .await
        .refused(403, "forbidden");
    sign_in(&world.demo.access.url, "theirs@acme.example", PASSWORD).await;
}

#[tokio::test]
async fn a_new_agent_works_until_its_token_is_replaced() {
    let world = World::new().await;
    let admin = world.person("admin").await;
    let with = |issued: Value| {
        world.anybody.with_header("authorization", &format!("Bearer {}", issued.text("/token")))
    };
    let new = json!({"agent": "helper", "acts_for": world.demo.access.people["owner"].email, "grant": {"operations": ["crm.*"]}});
    let first = with(change(&admin, json!({"add_agent": new})).await);
    let plan = first.propose(renewal()).await;
    let second = with(change(&admin, json!({"rotate_token": {"agent": "helper"}})).await);
    assert_eq!(last_event(&admin).await, "token_rotated");
    first.get("plans").await.refused(401, "unauthenticated");
    world.owner.approve(&plan).await;
    second.reaches(&plan, "completed").await;
}

/// For each change: exactly the plans that were named beforehand then fail to complete.
#[tokio::test]
async fn a_rehearsal_names_the_plans_that_the_gate_then_stops() {
    let stricter = format!(
        "{DEFAULT_POLICY}@id(\"more\") forbid (principal, action == Action::\"run\", resource) when {{ context.amount > 9 }};"
    );
    type Make = fn(&str, &str, &str) -> Value;
    let cases: [(Make, [bool; 2]); 6] = [
        (
            |agent, _, _| json!({"set_grant": {"agent": agent, "grant": {"operations": ["crm.*"]}}}),
            [true, true],
        ),
        (|agent, _, _| json!({"revoke_delegation": {"agent": agent}}), [true, true]),
        (|_, manager, _| json!({"set_role": {"email": manager, "role": "owner"}}), [false, true]),
        (|_, _, policy| json!({"set_policy": {"text": policy}}), [true, true]),
        (
            |_, _, _| json!({"set_policy": {"text": format!("// Only a comment.\r\n{DEFAULT_POLICY}")}}),
            [false, false],
        ),
        (|_, _, _| json!({"remove_template": {"system": "crm", "id": "renewal_offer"}}), [false, false]),
    ];
    for (make, is_lost) in cases {
        let world = World::new().await;
        let (admin, manager) = (world.person("admin").await, world.person("manager").await);
        let plans =
            [world.agent.propose(plan([offer()])).await, world.agent.propose(task_for_a_stranger()).await];
        manager.approve(&plans[1]).await;
        let wanted = make(plans[0].text("/agent"), &world.demo.access.people["manager"].email, &stricter);
        let newest = async || admin.get("receipts?newest_first=true&limit=1").await.ok()["items"].clone();
        let before = newest().await;
        let impact = admin.post("changes/rehearsal", wanted.clone()).await.ok();
        assert_eq!(newest().await, before);
        assert!(!impact.to_string().contains("orthwind"));
        change(&admin, wanted.clone()).await;
        for (plan, is_lost) in plans.iter().zip(is_lost) {
            assert_eq!(impact.each("/plans", "id").contains(&plan["id"]), is_lost, "{wanted}");
            world.owner.decide(plan, "approve").await;
            let end = world.owner.until(plan, |now| now["state"] != "running").await;
            assert_eq!(end["state"] != "completed", is_lost, "{wanted} {end}");
        }
        assert_eq!(world.writes().await.len(), usize::from(!is_lost[0]) + 2 * usize::from(!is_lost[1]));
    }
}

#[tokio::test]
async fn rules_and_templates_are_validated_published_and_kept_over_a_restart() {
    let world = World::new().await;
    let admin = world.person("admin").await;
    let installed = admin.get("rules").await.ok();
    let typo = DEFAULT_POLICY.replace("context.unknown_recipient", "context.unknown_recipent");
    let problem =
        admin.post("changes", json!({"set_policy": {"text": typo}})).await.refused(422, "invalid_value");
    assert!(
        problem.text("/fix").starts_with("Line ") && problem.text("/fix").contains("unknown_recipient"),
        "{problem}"
    );
    let with = |condition: String| {
        let rule = format!(
            "@id(\"deep\") forbid (principal, action == Action::\"run\", resource) when {{ {condition} }};"
        );
        json!({"set_policy": {"text": format!("{DEFAULT_POLICY}{rule}")}})
    };
    let terms = |count| vec!["context.subjects.contains(\"other\")"; count].join(" || ");
    let nested =
        |open: &str, depth, inner: &str| format!("{}{inner}{}", open.repeat(depth), ")".repeat(depth));
    let chain = |link: &str| format!("context{}", link.repeat(900));
    let choices = format!("{}true", "if true then true else ".repeat(900));
    for too_deep in [
        terms(300),
        nested("(", 9000, "true"),
        nested("(//)\n", 400, "true"),
        chain(".a"),
        chain("[\"a\"]"),
        chain(".f(1)"),
        choices,
    ] {
        let problem = admin.post("changes", with(too_deep)).await.refused(422, "invalid_value");
        assert!(problem.text("/fix").contains("32 operators"), "{problem}");
    }
    change(&admin, with(nested("(", 6, &terms(32)))).await;
    let waiting = world.agent.propose(renewal()).await;
    assert_eq!(waiting["state"], "awaiting_approval", "{waiting}");
    change(&admin, json!({"reset_policy": {}})).await;
    assert_eq!(world.agent.look(&waiting, "").await.ok()["stop"]["cause"], "policy_changed");
    let no_mail = format!(
        "{DEFAULT_POLICY}@id(\"no-mail\") forbid (principal, action == Action::\"run\", resource == Operation::\"crm.send_email\");"
    );
    let publish = json!({"set_policy": {"text": no_mail, "was": installed["text_digest"]}});
    change(&admin, publish.clone()).await;
    assert_eq!(last_event(&admin).await, "policy_changed");
    admin.post("changes", publish).await.refused(409, "wrong_state");

    let template = |definition: &str| {
        let text = json!({"name": "Thanks", "subject": "Thank you", "body": "For {years} years.", "definition": definition});
        json!({"set_template": {"system": "crm", "id": "thanks", "template": text}})
    };
    for faulty in
        ["", "slots.years = { type = \"string\" }", "slots.years = {", "slot.years = { type = \"integer\" }"]
    {
        admin.post("changes", template(faulty)).await.refused(422, "invalid_value");
    }
    change(&admin, template("slots.years = { type = \"integer\" }")).await;
    assert_eq!(last_event(&admin).await, "template_changed");
    let offer_text = &installed["templates"][0]["templates"]["renewal_offer"];
    change(&admin, json!({"set_template": {"system": "crm", "id": "renewal_offer", "template": offer_text}}))
        .await;
    assert_eq!(&admin.get("rules").await.ok()["templates"][0]["templates"]["renewal_offer"], offer_text);
    assert!(offer_text.text("/definition").contains("maximum = 30"));

    let world = world.restart("1m").await;
    assert_eq!(world.agent.propose(renewal()).await["verdict"]["rules"][0]["id"], "no-mail");
    let thanks =
        call("send", "send_template", json!({"to": [BUYER], "template": "thanks", "slots": {"years": 3}}));
    world.agent.reaches(&world.approved(plan([thanks])).await, "completed").await;
    assert_eq!(world.log().await[0]["input"]["body"], "For 3 years.");
    let admin = world.person("admin").await;
    change(&admin, json!({"reset_policy": {}})).await;
    assert_eq!(admin.get("rules").await.ok()["version"], installed["version"]);
}

#[tokio::test]
async fn a_systems_health_is_that_of_its_last_call() {
    let world = World::new().await;
    let admin = world.person("admin").await;
    let worked = async || admin.get("directory").await.ok()["systems"][0]["last_call"]["worked"].clone();
    assert_eq!(worked().await, Value::Null);
    world.fault("get_opportunity", "unavailable", 1).await;
    world.agent.post("plans", renewal()).await.refused(503, "unavailable");
    assert_eq!(worked().await, false);
    world.agent.propose(renewal()).await;
    assert_eq!(worked().await, true);
    assert_eq!(admin.post("systems/check", json!({})).await.ok()[0]["is_good"], true);
}

#[tokio::test]
async fn a_later_comment_is_in_no_earlier_plans_bundle_and_is_not_overwritten() {
    let world = World::new().await;
    let (admin, plan) = (world.person("admin").await, world.completed(renewal()).await);
    let was = admin.get("rules").await.ok()["text_digest"].clone();
    let comment =
        |text: &str| json!({"set_policy": {"text": format!("// {text}\n{DEFAULT_POLICY}"), "was": was}});
    change(&admin, comment("Added later")).await;
    admin.post("changes", comment("Over it")).await.refused(409, "wrong_state");
    let bundle = world.person("compliance").await.look(&plan, "/bundle").await.text;
    assert!(bundle.contains(&json!(DEFAULT_POLICY).to_string()) && !bundle.contains("Added later"));
}
