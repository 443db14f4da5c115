//! The `http` connector: JSON over HTTP, with each answer sorted by what it proves.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use contract::{
    gate::Permitted,
    json::{self, LargeNumbers, Object},
    time::Span,
    trace::TraceId,
};
use reqwest::{
    RequestBuilder, Response,
    header::{ACCEPT, AUTHORIZATION, ETAG, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER},
};
use serde_json::Value;
use url::Url;

use crate::{ConnectError, Connection, ReadError, Reply, Route, Sent, config::Method};

const MAX_REPLY_BYTES: usize = 8 << 20;
/// Below the shortest common keep-alive (Node's 5 s). A write on a connection that the system
/// is closing would have an unknown outcome.
const IDLE_CONNECTION: Duration = Duration::from_secs(4);

pub(crate) struct Http {
    client: reqwest::Client,
    base: Url,
    token: Option<String>,
    idempotency_header: Option<HeaderName>,
    version_header: Option<HeaderName>,
    turned_away: Vec<u16>,
}

impl Http {
    pub(crate) fn new(connection: &Connection, token: Option<String>) -> Result<Self, ConnectError> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
                && url.query().is_none()
        };
        let base = Url::parse(&connection.url).ok().filter(is_plain).ok_or(ConnectError::Url)?;
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
        if let Some(token) = &token {
            let mut bearer = HeaderValue::try_from(format!("Bearer {token}"))
                .map_err(|_| ConnectError::Header("token_env"))?;
            bearer.set_sensitive(true);
            headers.insert(AUTHORIZATION, bearer);
        }
        let header = |name: &Option<String>, key| {
            name.as_deref().map(str::parse).transpose().map_err(|_| ConnectError::Header(key))
        };
        Ok(Self {
            client: crate::client(&base)
                .default_headers(headers)
                .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
                .timeout(connection.timeout.to_std())
                .connect_timeout(connection.timeout.to_std() / 2)
                .pool_idle_timeout(IDLE_CONNECTION)
                .build()?,
            base,
            token,
            idempotency_header: header(&connection.idempotency_header, "idempotency_header")?,
            version_header: header(&connection.version_header, "version_header")?,
            turned_away: connection.turned_away.clone(),
        })
    }

    pub(crate) async fn read(
        &self,
        route: &Route,
        input: &Object,
        sends_rest: bool,
        trace: &TraceId,
    ) -> Result<Reply, ReadError> {
        let request = self.request(route, input, sends_rest, trace).ok_or(ReadError::NotFound)?;
        let response = request.send().await.map_err(|_| ReadError::Unavailable)?;
        match response.status().as_u16() {
            200..=299 => self.reply(response).await.ok_or(ReadError::Unavailable),
            404 | 410 => Err(ReadError::NotFound),
            401 | 403 => Err(ReadError::Forbidden),
            _ => Err(ReadError::Unavailable),
        }
    }

    pub(crate) async fn write(&self, route: &Route, permit: &Permitted, trace: &TraceId) -> Sent {
        let Some(mut request) = self.request(route, &permit.input, true, trace) else { return Sent::Refused };
        if let Some(header) = &self.idempotency_header {
            request = request.header(header, &permit.idempotency_key);
        }
        if let Some((header, version)) = self.version_header.as_ref().zip(permit.version.as_ref()) {
            request = request.header(header, version);
        }
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) if error.is_builder() => return Sent::Refused,
            Err(error) if error.is_connect() => return Sent::TurnedAway { retry_after: None },
            Err(_) => return Sent::Unknown,
        };
        match response.status().as_u16() {
            200..=299 => self.reply(response).await.map_or(Sent::Unknown, Sent::Accepted),
            status if self.turned_away.contains(&status) => {
                Sent::TurnedAway { retry_after: retry_after(&response) }
            }
            412 => Sent::Conflict,
            // With an idempotency key, 409 says that the same request is still being carried out.
            409 if self.idempotency_header.is_some() => Sent::Unknown,
            400..=499 => Sent::Refused,
            _ => Sent::Unknown,
        }
    }

    /// `None` if a value cannot stand as one path segment. Input never changes the host or the path's shape.
    fn request(
        &self,
        route: &Route,
        input: &Object,
        sends_rest: bool,
        trace: &TraceId,
    ) -> Option<RequestBuilder> {
        let mut url = self.base.clone();
        let mut path = url.path_segments_mut().ok()?;
        path.pop_if_empty();
        for (segment, is_field) in route.segments() {
            if is_field {
                // The URL parser drops tabs and line breaks, which could turn other text into `..`.
                let is_one_segment = |text: &String| {
                    !matches!(text.as_str(), "" | "." | "..") && !text.contains(char::is_control)
                };
                path.push(&input.get(segment).map(as_text).filter(is_one_segment)?);
            } else {
                path.push(segment);
            }
        }
        drop(path);
        let rest = input.iter().filter(|(name, _)| sends_rest && route.fields().all(|field| field != *name));
        let request = match route.method {
            Method::Get => self.client.get(url),
            Method::Delete => self.client.delete(url),
            Method::Post => self.client.post(url),
            Method::Put => self.client.put(url),
            Method::Patch => self.client.patch(url),
        };
        let request = if matches!(route.method, Method::Get | Method::Delete) {
            let pairs = rest.flat_map(|(name, value)| {
                value
                    .as_array()
                    .map_or(std::slice::from_ref(value), Vec::as_slice)
                    .iter()
                    .map(move |item| (name, as_text(item)))
            });
            request.query(&pairs.collect::<Vec<_>>())
        } else {
            request.json(&rest.map(|(name, value)| (name.clone(), value.clone())).collect::<Object>())
        };
        let span = RandomState::new().hash_one(()).max(1);
        Some(request.header("traceparent", trace.traceparent(span.to_be_bytes())))
    }

    async fn reply(&self, mut response: Response) -> Option<Reply> {
        let version = response
            .headers()
            .get(ETAG)
            .and_then(|tag| tag.to_str().ok())
            .filter(|tag| tag.len() <= 200)
            .map(str::to_owned);
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.ok()? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return None;
            }
        }
        let mut value = if bytes.is_empty() {
            Object::new().into()
        } else {
            json::parse(&bytes, LargeNumbers::KeepAsText).ok()?
        };
        if let Some(token) = &self.token {
            json::rewrite_strings(&mut value, &|text| {
                text.contains(token).then(|| text.replace(token, "[redacted]"))
            });
        }
        let body = match value {
            Value::Object(fields) => fields,
            other => Object::from_iter([("value".to_owned(), other)]),
        };
        Some(Reply { body, version })
    }
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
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
