//! The `http` connector: JSON over HTTP, with each answer sorted by what it proves.

mod identity;
mod pace;
mod request;

use std::{
    sync::{Arc, Mutex, PoisonError, atomic::AtomicBool},
    time::Duration,
};

use contract::{
    gate::Permitted,
    json::{self, LargeNumbers, Object},
    time::Span,
    trace::TraceId,
};
use pace::Pace;
use reqwest::{
    RequestBuilder, Response,
    header::{ACCEPT, AUTHORIZATION, ETAG, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER},
};
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use crate::{
    CatalogFault, Connection, MAX_REPLY_BYTES, ReadError, Reply, Route, Sent,
    outcome::Failure,
    route::VERSION,
    secrets::{Secrets, Source},
    shape::as_text,
    traceparent,
};

/// Below the shortest common keep-alive (Node's 5 s). A write on a connection that the system
/// is closing would have an unknown outcome.
const IDLE_CONNECTION: Duration = Duration::from_secs(4);
const MAX_VERSION_BYTES: usize = 200;

pub(crate) struct Http {
    client: reqwest::Client,
    base: Url,
    connection: Connection,
    secrets: Secrets,
    idempotency_header: Option<HeaderName>,
    version_header: Option<HeaderName>,
    /// One for each distinct limit that has been met so far.
    paces: Mutex<Vec<Arc<Pace>>>,
    is_identified: AtomicBool,
}

impl Http {
    pub fn new(connection: &Connection, source: Source) -> Result<Self, CatalogFault> {
        let (base, mut secrets) = (connection.address(["http", "https"])?, Secrets::default());
        let not_a_header =
            |key| CatalogFault::at(key, "this cannot stand in an HTTP header; check it for typing errors");
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
        if let Some(authorization) = secrets.authorization(source, connection)? {
            let mut value = HeaderValue::try_from(authorization).map_err(|_| not_a_header("token_env"))?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        let header = |name: &Option<String>, key| {
            name.as_deref().map(str::parse).transpose().map_err(|_| not_a_header(key))
        };
        Ok(Self {
            client: crate::client(&base)
                .default_headers(headers)
                .timeout(connection.timeout.to_std())
                .connect_timeout(connection.timeout.to_std() / 2)
                .pool_idle_timeout(IDLE_CONNECTION)
                .build()?,
            base,
            secrets,
            idempotency_header: header(&connection.idempotency_header, "idempotency_header")?,
            version_header: header(&connection.version_header, "version_header")?,
            connection: connection.clone(),
            paces: Mutex::default(),
            is_identified: AtomicBool::new(false),
        })
    }

    pub async fn read(&self, route: &Route, input: &Object, trace: &TraceId) -> Result<Reply, ReadError> {
        let mut reply = self.read_one(route, input, trace).await?;
        for next in &route.then {
            let given = |name: &str| {
                let value = reply.body.get(name).or(input.get(name))?;
                let is_given = !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
                is_given.then(|| (name.to_owned(), value.clone()))
            };
            let found = match next.fields().map(given).collect::<Option<Object>>() {
                Some(input) => self.read_one(next, &input, trace).await,
                None => Err(ReadError::NotFound),
            };
            match found {
                Ok(more) => reply.body.extend(more.body),
                Err(ReadError::NotFound) => {
                    reply.body.extend(next.reply.iter().flat_map(|picks| picks.from(&Value::Null)));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(reply)
    }

    /// Where the catalog states a limit, a read waits for room, and goes on waiting if it is turned away.
    async fn read_one(&self, route: &Route, input: &Object, trace: &TraceId) -> Result<Reply, ReadError> {
        let (paces, deadline) = (self.paces(route), Instant::now() + self.connection.timeout.to_std());
        loop {
            let request = self.request(route, input, trace).ok_or(ReadError::NotFound)?;
            for pace in &paces {
                pace.admit(deadline).await.then_some(()).ok_or(ReadError::Unavailable)?;
            }
            let response = request.send().await.map_err(|_| ReadError::Unavailable)?;
            return match response.status().as_u16() {
                200..=299 => self.reply(route, response).await.map_err(Failure::of_read),
                status if self.is_turned_away(status) => {
                    self.back_off(route, &response);
                    if paces.is_empty() { Err(ReadError::Unavailable) } else { continue }
                }
                404 | 410 => Err(ReadError::NotFound),
                401 | 403 => Err(ReadError::Forbidden),
                400 | 422 => Err(ReadError::Rejected),
                _ => Err(ReadError::Unavailable),
            };
        }
    }

    pub async fn write(&self, route: &Route, permit: &Permitted, trace: &TraceId) -> Sent {
        let mut input = permit.input.clone();
        input.extend(permit.version.iter().map(|version| (VERSION.to_owned(), version.as_str().into())));
        let Some(mut request) = self.request(route, &input, trace) else { return Sent::Refused };
        if let Some(header) = &self.idempotency_header {
            request = request.header(header, &permit.idempotency_key);
        }
        if let Some((header, version)) = self.version_header.as_ref().zip(permit.version.as_ref()) {
            request = request.header(header, version);
        }
        self.paces(route).iter().for_each(|pace| pace.count());
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) if error.is_builder() => return Sent::Refused,
            Err(error) if error.is_connect() => return Sent::TurnedAway { retry_after: None },
            Err(_) => return Sent::Unknown,
        };
        match response.status().as_u16() {
            200..=299 => self.reply(route, response).await.map_or_else(Failure::of_write, Sent::Accepted),
            status if self.is_turned_away(status) => {
                Sent::TurnedAway { retry_after: self.back_off(route, &response) }
            }
            412 => Sent::Conflict,
            // With an idempotency key, 409 says that the same request is still being carried out.
            409 if self.idempotency_header.is_some() => Sent::Unknown,
            401 | 403 => Sent::Forbidden,
            400..=499 => Sent::Refused,
            _ => Sent::Unknown,
        }
    }

    fn request(&self, route: &Route, input: &Object, trace: &TraceId) -> Option<RequestBuilder> {
        Some(
            request::build(&self.client, &self.base, route, input)?.header("traceparent", traceparent(trace)),
        )
    }

    fn is_turned_away(&self, status: u16) -> bool {
        self.connection.turned_away.as_deref().unwrap_or(&[429]).contains(&status)
    }

    /// The route's own first.
    fn paces(&self, route: &Route) -> Vec<Arc<Pace>> {
        let pace = |rate: &crate::config::Rate| {
            let mut paces = self.paces.lock().unwrap_or_else(PoisonError::into_inner);
            let known = paces.iter().find(|pace| (pace.rate.calls, pace.rate.per) == (rate.calls, rate.per));
            known.cloned().unwrap_or_else(|| {
                let pace = Arc::new(Pace::new(*rate));
                paces.push(pace.clone());
                pace
            })
        };
        route.rate.iter().chain(&self.connection.rate).map(pace).collect()
    }

    /// How long to keep away: as the system says, or else for the limit's whole window.
    fn back_off(&self, route: &Route, response: &Response) -> Option<Span> {
        let Some(pace) = self.paces(route).into_iter().next() else { return retry_after(response) };
        let pause = retry_after(response).filter(|pause| pause.millis() > 0).unwrap_or(pace.rate.per);
        pace.close_for(pause.to_std());
        Some(pause)
    }

    async fn reply(&self, route: &Route, mut response: Response) -> Result<Reply, Failure> {
        let tag = response.headers().get(ETAG).and_then(|tag| tag.to_str().ok()).map(str::to_owned);
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|_| Failure::Unreadable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(Failure::Unreadable);
            }
        }
        let mut answer = if bytes.is_empty() {
            Object::new().into()
        } else {
            json::parse(&bytes, LargeNumbers::KeepAsText).map_err(|_| Failure::Unreadable)?
        };
        let errors = &self.connection.errors;
        if let Some(error) =
            errors.at.as_ref().and_then(|at| answer.pointer(at)).filter(|error| !error.is_null())
        {
            return Err(errors.classify(&as_text(error)));
        }
        self.secrets.remove_from(&mut answer);
        if let Some(found) = &route.found {
            answer = answer
                .pointer_mut(found)
                .map(Value::take)
                .filter(|record| !record.is_null())
                .ok_or(Failure::Empty)?;
        }
        let version = match &route.version {
            Some(pointer) => answer.pointer(pointer).map(as_text),
            None => tag,
        };
        let version = version.filter(|version| (1..=MAX_VERSION_BYTES).contains(&version.len()));
        Ok(Reply { version, ..Reply::of(answer, route.reply.as_ref()) })
    }
}

/// `Retry-After` is a number of seconds, or a date that is counted from the reply's own `Date`.
fn retry_after(response: &Response) -> Option<Span> {
    let header = |name| response.headers().get(name)?.to_str().ok();
    let date = |name| contract::time::parse_http_date(header(name)?);
    match header(RETRY_AFTER)?.trim().parse::<u32>() {
        Ok(seconds) => Some(Span::seconds(seconds.into())),
        Err(_) => Some(date(RETRY_AFTER)?.since(date(reqwest::header::DATE)?)),
    }
}
