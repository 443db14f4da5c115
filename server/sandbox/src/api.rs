//! The routes that a connector calls with the token.

use std::{collections::BTreeMap, io};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::{Query, RawPathParams, State},
    http::{HeaderMap, Method},
    response::{IntoResponse, Response},
    routing::on,
};
use futures_util::stream;

use crate::{
    Sandbox,
    faults::Fault,
    input, misbehave,
    operation::{OPERATIONS, Operation, Work},
    reads,
    records::Fields,
    reply::{Refusal, Reply},
    writes,
};

pub struct Call {
    pub operation: &'static Operation,
    /// The fields of the path together with those of the query string or the body.
    pub input: Fields,
    pub idempotency_key: Option<String>,
    pub if_match: Option<String>,
    pub fault: Option<Fault>,
}

type QueryFields = Query<BTreeMap<String, String>>;

pub fn routes() -> Router<Sandbox> {
    OPERATIONS.iter().fold(Router::new(), |router, operation| {
        let handler = move |State(sandbox), method, path, query, headers, body| {
            receive(sandbox, operation, method, path, query, headers, body)
        };
        router.route(operation.path, on(operation.method, handler))
    })
}

async fn receive(
    sandbox: Sandbox,
    operation: &'static Operation,
    method: Method,
    path: RawPathParams,
    Query(query): QueryFields,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Refusal> {
    let header =
        |name: &str| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    if header("authorization") != Some(format!("Bearer {}", sandbox.token)) {
        return Err(Refusal::Unauthorized);
    }
    let mut input: Fields = match method {
        Method::POST | Method::PATCH => input::from_body(&body)?,
        _ => query.into_iter().map(|(name, value)| (name, value.into())).collect(),
    };
    for (name, value) in &path {
        input.shift_insert(0, name.to_owned(), value.into());
    }
    input::check(operation.input, &input)?;

    let (idempotency_key, if_match) = (header("idempotency-key"), header("if-match"));
    let call = Call { operation, input, idempotency_key, if_match, fault: None };
    // A task of its own, because a real system carries on when its caller hangs up.
    let served = tokio::spawn(serve(sandbox, call)).await;
    served.unwrap_or_else(|_| Ok(broken_connection()))
}

async fn serve(sandbox: Sandbox, mut call: Call) -> Result<Response, Refusal> {
    if let Some((fault, delay)) = sandbox.faults.take(call.operation).await {
        call.fault = Some(fault);
        match fault {
            Fault::Unavailable => return Err(Refusal::Unavailable),
            Fault::RateLimit => return Err(Refusal::RateLimited),
            Fault::EchoError => {
                let mut db = sandbox.database.read().await?;
                return Err(Refusal::Invalid(misbehave::echo(&mut db, &call.input).await?));
            }
            Fault::Slow => tokio::time::sleep(delay).await,
            Fault::Hold => sandbox.holds.wait_for_release(call.operation.name).await,
            Fault::DropReply | Fault::WrongRecord | Fault::FalseSuccess | Fault::ExtraWrite => {}
            Fault::CappedLog | Fault::LaggingLog => {}
        }
    }
    let answer = match call.operation.work {
        Work::Read(read) => reads::answer(&sandbox.database, read, &call).await,
        Work::Write(write) => writes::perform(&sandbox.database, write, &call).await,
    };
    match call.fault {
        Some(Fault::DropReply) => Ok(broken_connection()),
        _ => answer.map(Reply::into_response),
    }
}

/// A body that fails at once makes the server close the connection before it has sent the status line.
fn broken_connection() -> Response {
    let failure = Err::<Bytes, _>(io::Error::from(io::ErrorKind::ConnectionAborted));
    Body::from_stream(stream::iter([failure])).into_response()
}
