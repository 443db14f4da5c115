//! The OpenAPI document, against what the server really answers.

use std::collections::HashSet;

use crate::support::*;

const WORKSPACE: &str = "/api/v1/workspaces/{workspace}";

#[tokio::test]
async fn every_call_has_a_name_of_its_own_an_answer_and_a_route() {
    let world = World::new().await;
    let (document, mut names) = (world.anybody.get("/api/openapi.json").await.ok(), HashSet::new());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            assert!(names.insert(operation.text("/operationId")), "{method} {path} repeats a name");
            let mut statuses = operation["responses"].as_object().unwrap().keys();
            assert!(statuses.any(|status| status.starts_with('2')), "{method} {path} needs `.gives(…)`");
            let method = method.to_uppercase().parse().unwrap();
            let reply = world.anybody.raw(method, &path.replace(['{', '}'], ""), "").await;
            if path.starts_with(WORKSPACE) {
                assert!(!operation.list("/security").is_empty(), "{path}");
                reply.refused(401, "unauthenticated");
            } else {
                assert_ne!(reply.status, 405, "{path}");
                assert!(world.demo.server.paths().iter().any(|known| known == path), "{path}");
            }
        }
    }
}

#[tokio::test]
async fn the_schemas_fit_real_answers_and_not_altered_ones() {
    let world = World::new().await;
    let document = world.anybody.get("/api/openapi.json").await.ok();
    let plan = world.agent.reaches(&world.approved(renewal()).await, "completed").await;
    let manager = world.person("manager").await;
    let paths = [
        "plans",
        "plans/{plan}",
        "plans/{plan}/review",
        "plans/{plan}/manifest",
        "receipts",
        "inbox",
        "directory",
    ];
    for path in paths {
        let described = &document["paths"][format!("{WORKSPACE}/{path}")]["get"]["responses"]["200"];
        let schema = described["content"]["application/json"]["schema"].clone();
        let schema =
            jsonschema::validator_for(&schema.with("/components", document["components"].clone())).unwrap();
        let mut answer = manager.get(&path.replace("{plan}", plan.text("/id"))).await.ok();
        schema.validate(&answer).unwrap();
        *answer.as_object_mut().unwrap().values_mut().next().unwrap() = json!(true);
        assert!(!schema.is_valid(&answer), "{path}");
    }
}
