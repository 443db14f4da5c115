//! One row for each call. A row gives both the route and its OpenAPI operation, so neither exists without the other.

use axum::{
    handler::Handler,
    http::StatusCode,
    routing::{MethodFilter, MethodRouter, on},
};
use contract::json::Object;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::state::AppState;

/// An extractor or an answer, which says what it adds to an operation.
pub trait Describe {
    fn describe(_: &mut Operation) {}
}

/// A handler whose arguments and answer all describe themselves.
pub trait Described<Arguments> {
    fn describe(operation: &mut Operation);
}

macro_rules! described {
    ($($argument:ident),*) => {
        impl<F, Work, $($argument: Describe),*> Described<($($argument,)*)> for F
        where
            F: FnOnce($($argument),*) -> Work,
            Work: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation) {
                $($argument::describe(operation);)*
                Work::Output::describe(operation);
            }
        }
    };
}
described!();
described!(A);
described!(A, B);
described!(A, B, C);
described!(A, B, C, D);
described!(A, B, C, D, E);

pub struct Operation<'a> {
    /// What is read and what is written differ in their optional fields, so each has its own generator.
    pub requests: &'a mut SchemaGenerator,
    pub answers: &'a mut SchemaGenerator,
    pub parameters: Vec<Value>,
    pub body: Option<Value>,
    pub responses: Object,
    pub security: Vec<Value>,
}

impl Operation<'_> {
    pub fn header(&mut self, name: &str, description: &str) {
        self.parameters.push(
            json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}}),
        );
    }

    pub fn takes<T: JsonSchema>(&mut self) {
        let schema = self.requests.subschema_for::<T>();
        let is_required = schema.get("required").is_some();
        self.body =
            Some(json!({"required": is_required, "content": {"application/json": {"schema": schema}}}));
    }

    pub fn answers_json<T: JsonSchema>(&mut self, status: StatusCode) {
        let schema = self.answers.subschema_for::<T>();
        self.answers(status, json!({"application/json": {"schema": schema}}));
    }

    pub fn answers(&mut self, status: StatusCode, content: Value) {
        let response = json!({"description": status.canonical_reason(), "content": content});
        self.responses.insert(status.as_str().to_owned(), response);
    }
}

type Description = Box<dyn Fn(&mut Operation)>;

pub struct Row {
    pub method: &'static str,
    pub path: String,
    /// The `operationId`, which generated clients use as the method's name.
    pub name: &'static str,
    pub summary: &'static str,
    pub route: MethodRouter<AppState>,
    pub descriptions: Vec<Description>,
}

impl Row {
    /// For a handler that builds its own `Response`: one media type of its answer.
    pub fn gives(mut self, media_type: &'static str) -> Self {
        self.descriptions.push(Box::new(move |operation| {
            let mut content =
                operation.responses.get("200").and_then(|ok| ok["content"].as_object().cloned());
            content.get_or_insert_default().insert(media_type.to_owned(), json!({}));
            operation.answers(StatusCode::OK, content.into());
        }));
        self
    }

    /// For what a handler's signature does not show.
    pub fn and<T: Describe + 'static>(mut self) -> Self {
        self.descriptions.push(Box::new(T::describe));
        self
    }
}

macro_rules! methods {
    ($($method:ident: $filter:ident),*) => {$(
        pub fn $method<H, T, A>(path: &str, name: &'static str, handler: H, summary: &'static str) -> Row
        where
            H: Handler<T, AppState> + Described<A>,
            T: 'static,
            A: 'static,
        {
            Row {
                method: stringify!($method),
                path: path.to_owned(),
                name,
                summary,
                route: on(MethodFilter::$filter, handler),
                descriptions: vec![Box::new(H::describe)],
            }
        }
    )*};
}
methods!(get: GET, post: POST, put: PUT, delete: DELETE);

pub fn under(prefix: &str, rows: Vec<Row>) -> impl Iterator<Item = Row> {
    rows.into_iter().map(move |row| Row { path: format!("{prefix}{}", row.path), ..row })
}
