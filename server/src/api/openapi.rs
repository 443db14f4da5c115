//! The OpenAPI document, made from the route table and the handlers' types.

use std::sync::LazyLock;

use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::Response,
};
use contract::{
    json::Object,
    problem::ProblemDocument,
    view::{CheckpointSigned, PlanEnded},
};
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use tower_sessions::Session;

use super::{
    Answer, routes,
    table::{Describe, Operation, Row},
};
use crate::auth::Client;

impl<T> Describe for State<T> {}
impl<T> Describe for Path<T> {}
impl Describe for HeaderMap {}
impl Describe for Session {}
impl Describe for Client {}
/// Its row says what it holds, with [`Row::gives`].
impl Describe for Response {}

impl<T: Describe> Describe for Answer<T> {
    fn describe(operation: &mut Operation) {
        T::describe(operation);
    }
}

impl<T: JsonSchema> Describe for Json<T> {
    fn describe(operation: &mut Operation) {
        operation.answers_json::<T>(StatusCode::OK);
    }
}

/// A bare status is always 204 here.
impl Describe for StatusCode {
    fn describe(operation: &mut Operation) {
        operation.answers(StatusCode::NO_CONTENT, json!({}));
    }
}

pub async fn serve() -> Json<Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(document);
    Json(DOCUMENT.clone())
}

fn document() -> Value {
    let settings = SchemaSettings::draft2020_12;
    let mut requests = settings().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut answers = settings()
        .for_serialize()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let mut paths = Object::new();
    for row in routes::all() {
        let operation = operation(&row, &mut requests, &mut answers);
        if let Value::Object(methods) = paths.entry(row.path).or_insert_with(|| json!({})) {
            methods.insert(row.method.to_owned(), operation);
        }
    }
    let problem = json!({
        "description": "An RFC 9457 problem document",
        "content": {"application/problem+json": {"schema": answers.subschema_for::<ProblemDocument>()}},
    });
    let webhook = |summary: &str, schema| {
        json!({"post": {
            "summary": format!("{summary}. Signed as Standard Webhooks lays down"),
            "requestBody": {"content": {"application/json": {"schema": schema}}},
            "responses": {"2XX": {"description": "Delivered. After anything else, it is sent again"}},
        }})
    };
    let webhooks = json!({
        "planEnded": webhook("A plan has ended", answers.subschema_for::<PlanEnded>()),
        "checkpointSigned": webhook("The receipts have grown", answers.subschema_for::<CheckpointSigned>()),
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Countersign", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION")},
        "paths": paths,
        "webhooks": webhooks,
        "components": {
            "schemas": answers.take_definitions(true),
            "responses": {"Problem": problem},
            "securitySchemes": {
                "agent": {"type": "http", "scheme": "bearer"},
                "person": {
                    "type": "apiKey", "in": "cookie", "name": "countersign",
                    "description": "From POST /api/v1/session; over TLS it is called `__Host-countersign`. A request that changes something also needs the server's own `Origin`.",
                },
            },
        },
    })
}

fn operation(row: &Row, requests: &mut SchemaGenerator, answers: &mut SchemaGenerator) -> Value {
    let in_path = row.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let parameter =
        |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}});
    let mut operation = Operation {
        requests,
        answers,
        parameters: in_path.map(parameter).collect(),
        body: None,
        responses: Object::new(),
        security: Vec::new(),
    };
    row.descriptions.iter().for_each(|describe| describe(&mut operation));
    let Operation { parameters, body, mut responses, security, .. } = operation;
    responses.extend(
        ["4XX", "5XX"].map(|range| (range.into(), json!({"$ref": "#/components/responses/Problem"}))),
    );
    let mut described = json!({
        "operationId": row.name, "summary": row.summary, "security": security, "parameters": parameters, "responses": responses,
    });
    if let Some((fields, body)) = described.as_object_mut().zip(body) {
        fields.insert("requestBody".to_owned(), body);
    }
    described
}
