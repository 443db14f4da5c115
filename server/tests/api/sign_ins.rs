//! A person's own sign-ins, and what single sign-on keeps in the database.

use engine::{Administrator::Operator, Identity};

use crate::support::{process::*, *};

const SESSIONS: &str = "/api/v1/sessions";

#[tokio::test]
async fn a_person_sees_and_ends_their_own_sign_ins_on_every_server() {
    let world = World::new().await;
    let (_other, url) = world.elsewhere().await;
    world.owner.delete(SESSIONS, json!({})).await.ok();
    let (phone, manager) = (world.person("owner").await.at(&url), world.person("manager").await);
    let stream = phone.stream("events").await;
    let listed = world.owner.get(SESSIONS).await.ok();
    assert_eq!(listed.each("/items", "is_current"), [true, false]);
    assert_eq!((listed.text("/items/1/method"), listed.text("/items/1/address")), ("password", "127.0.0.1"));

    let of_phone = format!("{SESSIONS}/{}", listed.text("/items/1/id"));
    manager.delete(&of_phone, json!({})).await.refused(404, "no_such_resource");
    phone.get("plans").await.ok();
    world.owner.delete(&of_phone, json!({})).await.ok();
    phone.get("plans").await.refused(401, "unauthenticated");
    world.agent.propose(renewal()).await;
    assert_eq!(stream.rest().await, []);

    let laptop = world.person("owner").await;
    world.owner.delete(SESSIONS, json!({})).await.ok();
    laptop.get("plans").await.refused(401, "unauthenticated");
    world.owner.get("plans").await.ok();
    manager.get("plans").await.ok();
}

#[tokio::test]
async fn deactivating_a_person_ends_their_sign_ins_and_streams_on_every_server() {
    let world = World::new().await;
    let (_other, url) = world.elsewhere().await;
    let streams = [world.owner.stream("events").await, world.owner.at(&url).stream("events").await];
    let admin = world.person("admin").await;
    admin.put("members", json!({"email": "owner@acme.example", "role": null})).await.ok();
    for stream in streams {
        assert!(stream.rest().await.is_empty());
    }
    let old = json!(world.demo.access.people["owner"]);
    world.anybody.post("/api/v1/session", old.clone()).await.refused(401, "unauthenticated");
    // Being let in again brings no sign-in back, and no password.
    let password = "a long enough password";
    let again = engine::NewPerson {
        email: "owner@acme.example",
        name: None,
        role: "owner".parse().unwrap(),
        password,
    };
    world.demo.engine.add_person(Operator(&world.demo.access.workspace), again).await.unwrap();
    world.owner.at(&url).get("plans").await.refused(401, "unauthenticated");
    world.anybody.post("/api/v1/session", old).await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn a_reset_overtakes_a_sign_in_that_is_under_way() {
    let world = World::new().await;
    let (engine, owner) = (&world.demo.engine, &world.demo.access.people["owner"]);
    let arrival = serde_json::from_value(world.owner.get(SESSIONS).await.ok()["items"][0].clone()).unwrap();
    let proven = engine.check_password(&owner.email, &owner.password, "").await.unwrap();
    let signs_in = async |id: &str| {
        engine.create_session(id, &proven, &arrival, "1h".parse().unwrap()).await.unwrap();
        engine.load_session(id).await.unwrap().is_some()
    };
    assert!(signs_in("before").await);
    engine.set_password(&world.demo.access.workspace, &owner.email, "another long password").await.unwrap();
    assert!(!signs_in("after").await);
}

#[tokio::test]
async fn servers_share_the_count_of_failures_and_keep_one_for_each_client_of_a_proxy() {
    let world = World::with("trusted_proxies = ['127.0.0.1']\nlimits.sign_in_failures = 2").await;
    let (first, (_other, second)) = (world.anybody.url.clone(), world.elsewhere().await);
    let guess = async |url: &str, forwarded_for: &str| {
        let client = Client::new(url).with_header("x-forwarded-for", forwarded_for);
        client
            .post("/api/v1/session", json!({"email": "admin@acme.example", "password": "wrong"}))
            .await
            .status
    };
    assert_eq!(guess(&first, "192.0.2.1").await, 401);
    assert_eq!(guess(&second, "192.0.2.1").await, 401);
    assert_eq!(guess(&first, "198.51.100.9, 192.0.2.1").await, 429);
    assert_eq!(guess(&first, "192.0.2.2").await, 401);
}

#[tokio::test]
async fn a_handshake_works_once_and_not_for_long() {
    let world = World::new().await;
    world.limit("sign_in_failures_per_address = 2");
    let engine = &world.demo.engine;
    let begin = || engine.begin_handshake("/w/acme", "192.0.2.1");
    let (first, second) = (begin().await.unwrap(), begin().await.unwrap());
    assert_eq!(begin().await.unwrap_err().problem().code.as_str(), "throttled");
    assert_eq!(engine.take_handshake(&first).await.unwrap().as_deref(), Some("/w/acme"));
    assert_eq!(engine.take_handshake(&first).await.unwrap(), None);
    world.pass("11m");
    assert_eq!(engine.take_handshake(&second).await.unwrap(), None);
}

#[tokio::test]
async fn an_address_finds_a_person_once_and_then_the_subject_does() {
    let world = World::new().await;
    let (engine, acme) = (&world.demo.engine, &world.demo.access.workspace);
    let who = async |subject: &str, email: Option<&str>| {
        let (issuer, email) = ("https://id.example".into(), email.map(Into::into));
        let found = engine.recognise(&Identity { issuer, subject: subject.into(), email }, "").await;
        found.map(|proven| proven.person).map_err(|error| error.problem().detail.clone())
    };
    assert!(who("1", None).await.unwrap_err().contains("no verified email"));
    assert!(who("1", Some("stranger@acme.example")).await.unwrap_err().contains("no access"));
    let owner = who("1", Some("Owner@Acme.example")).await.unwrap();
    assert_eq!(world.owner.get("/api/v1/session").await.ok()["person"], owner.as_str());
    assert_eq!(who("1", Some("admin@acme.example")).await.unwrap(), owner);
    assert!(who("2", Some("owner@acme.example")).await.unwrap_err().contains("Another company account"));

    engine.set_password(acme, "owner@acme.example", "a long enough password").await.unwrap();
    assert_eq!(who("2", Some("owner@acme.example")).await.unwrap(), owner);
    engine.change_role(Operator(acme), "owner@acme.example", None).await.unwrap();
    assert!(who("2", Some("owner@acme.example")).await.unwrap_err().contains("no access"));

    let (email, role, password) = ("kim@acme.example", "owner".parse().unwrap(), "a long enough password");
    engine.add_person(Operator(acme), engine::NewPerson { email, name: None, role, password }).await.unwrap();
    assert!(who("3", Some("\u{212a}im@acme.example")).await.unwrap_err().contains("no access"));
}

#[tokio::test]
async fn a_wait_is_answered_for_the_role_that_the_person_has_at_its_end() {
    let world = World::new().await;
    let (manager, plan) = (world.person("manager").await, world.agent.propose(renewal()).await);
    let meanwhile = async {
        eventually(async || world.demo.engine.open_streams() == 1).await;
        let change = json!({"email": world.demo.access.people["manager"].email, "role": "admin"});
        world.person("admin").await.put("members", change).await.ok();
        world.owner.approve(&plan).await;
    };
    let (answer, ()) = tokio::join!(manager.look(&plan, "?wait=60"), meanwhile);
    assert_eq!(answer.status, 404, "{}", answer.text);
}

/// A provider that answers each code with the error of that name. Gives its address.
async fn refusing_provider() -> String {
    use axum::{Form, Json, Router, http::StatusCode, routing};
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let settings = json!({"issuer": url, "authorization_endpoint": url, "token_endpoint": format!("{url}/token"), "jwks_uri": url});
    let redeem = async |Form(form): Form<Value>| {
        let status =
            if form["code"] == "server_error" { StatusCode::BAD_GATEWAY } else { StatusCode::BAD_REQUEST };
        (status, Json(json!({"error": form["code"]})))
    };
    let routes = Router::new()
        .route("/.well-known/openid-configuration", routing::get(Json(settings)))
        .route("/token", routing::post(redeem));
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

#[tokio::test]
async fn a_bad_code_is_a_failed_sign_in_and_a_failing_provider_is_an_outage() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(folder.path(), "init --workspace acme --admin a@acme.example").0, 0);
    let mut serve = countersign(folder.path(), "serve --listen 127.0.0.1:0 --json");
    serve.env("COUNTERSIGN_SSO_ISSUER", refusing_provider().await);
    serve.envs([("COUNTERSIGN_SSO_CLIENT_ID", "us"), ("COUNTERSIGN_SSO_CLIENT_SECRET", "unused")]);
    let server = Running::start(serve);
    let browser = Client::new(server.1.text("/url"));
    for (query, status, words) in [
        ("code=invalid_grant", 401, "has been used already"),
        ("code=any&iss=another", 401, "is not valid"),
        ("code=invalid_client", 503, "did not work"),
        ("code=server_error", 503, "did not work"),
    ] {
        let sent_on = browser.get(app::links::SINGLE_SIGN_ON).await.headers;
        let [address, cookie] = ["location", "set-cookie"].map(|name| sent_on[name].to_str().unwrap());
        let state = address.split('&').find(|part| part.starts_with("state=")).unwrap();
        let returning = browser.with_header("cookie", cookie.split(';').next().unwrap());
        let page = returning.get(&format!("/sign-in/sso/callback?{state}&{query}")).await;
        assert_eq!((page.status, page.text.contains(words)), (status, true), "{query}");
    }
}
