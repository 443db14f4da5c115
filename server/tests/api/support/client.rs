//! An HTTP client that acts as one person or agent.

use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use super::{Json, PATIENCE};

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub url: String,
    pub headers: HeaderMap,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{} {}", self.status, self.text);
        self.json()
    }

    /// The problem document, which must have this status and code.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Value {
        let problem = self.json();
        assert_eq!((self.status, problem["code"].as_str()), (status, Some(code)), "{}", self.text);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert_eq!(problem["status"], status);
        assert!(!problem.text("/detail").is_empty() && !problem.text("/fix").is_empty());
        problem
    }
}

pub struct Stream {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl Stream {
    /// The next event's id and data, or `None` once the server has closed the stream.
    pub async fn next(&mut self) -> Option<(u64, Value)> {
        loop {
            while let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") {
                let event = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
                let field = |name| event.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
                if let Some((id, data)) = field("id:").zip(field("data:")) {
                    return Some((id.parse().unwrap(), serde_json::from_str(data).unwrap()));
                }
            }
            self.unread.extend(self.response.chunk().await.unwrap()?);
        }
    }

    pub async fn rest(mut self) -> Vec<(u64, Value)> {
        let mut events = Vec::new();
        while let Some(event) = self.next().await {
            events.push(event);
        }
        events
    }
}

impl Client {
    pub fn new(url: &str) -> Self {
        let http = engine::http_client(&url.parse().unwrap()).timeout(PATIENCE).build().unwrap();
        Self { http, url: url.to_owned(), headers: HeaderMap::new() }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    /// The same caller, at another server.
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.with_header("origin", url) }
    }

    pub fn without_header(&self, name: &str) -> Self {
        let mut client = self.clone();
        client.headers.remove(name);
        client
    }

    /// A path without a leading slash is in the workspace `acme`.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let base = if path.starts_with('/') { "" } else { "/api/v1/workspaces/acme/" };
        self.http.request(method, format!("{}{base}{path}", self.url)).headers(self.headers.clone())
    }

    pub async fn raw(&self, method: Method, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        let response = self.request(method, path).body(body.into()).send().await.unwrap();
        Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }

    /// It does not wait for the body, which may be an endless stream.
    pub async fn status(&self, method: Method, path: &str, body: String) -> u16 {
        self.request(method, path).body(body).send().await.unwrap().status().as_u16()
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.raw(Method::GET, path, "").await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.raw(Method::POST, path, body.to_string()).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        self.raw(Method::PUT, path, body.to_string()).await
    }

    pub async fn delete(&self, path: &str, body: Value) -> Reply {
        self.raw(Method::DELETE, path, body.to_string()).await
    }

    /// Posts a page's form.
    pub async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.with_header("content-type", "application/x-www-form-urlencoded")
            .raw(Method::POST, path, form)
            .await
    }

    pub async fn stream(&self, path: &str) -> Stream {
        let response = self.request(Method::GET, path).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Stream { response, unread: Vec::new() }
    }

    pub async fn propose(&self, proposal: Value) -> Value {
        self.post("plans", proposal).await.ok()
    }

    pub async fn look(&self, plan: &Value, part: &str) -> Reply {
        self.get(&format!("plans/{}{part}", plan.text("/id"))).await
    }

    pub async fn act(&self, plan: &Value, action: &str, body: Value) -> Reply {
        self.post(&format!("plans/{}/{action}", plan.text("/id")), body).await
    }

    pub async fn decide(&self, plan: &Value, decision: &str) -> Reply {
        let body = json!({"digest": plan["digest"], "round": plan["round"], "decision": decision, "reason": "For the test"});
        self.act(plan, "decisions", body).await
    }

    pub async fn approve(&self, plan: &Value) -> Value {
        self.decide(plan, "approve").await.ok()
    }

    /// Attempts one of a proposal's steps as it was written.
    pub async fn attempt(&self, plan: &Value, step: &Value) -> Reply {
        self.act(plan, "attempts", json!({"step": step["id"], "call": step["call"], "input": step["input"]}))
            .await
    }

    /// The plan, once `holds` is true of it. It looks again after each of the plan's events.
    pub async fn until(&self, plan: &Value, holds: impl Fn(&Value) -> bool) -> Value {
        loop {
            let now = self.look(plan, "").await.ok();
            if holds(&now) {
                return now;
            }
            let response = self
                .request(
                    Method::GET,
                    &format!("plans/{}/events?after={}", plan.text("/id"), now["last_receipt"]),
                )
                .send()
                .await
                .unwrap();
            assert_eq!(response.status(), 200, "the plan has ended as {now}");
            Stream { response, unread: Vec::new() }.next().await;
        }
    }

    pub async fn reaches(&self, plan: &Value, state: &str) -> Value {
        self.until(plan, |now| now["state"] == state).await
    }

    pub async fn stops(&self, plan: &Value, reason: &str) -> Value {
        let stopped = self.reaches(plan, "stopped").await;
        assert_eq!(stopped["stop_reason"], reason, "{stopped}");
        stopped
    }

    pub async fn receipts(&self, plan: &Value) -> Vec<Value> {
        self.get(&format!("receipts?limit=1000&plan={}", plan.text("/id"))).await.ok().list("/items").to_vec()
    }
}

/// A step's status in a plan.
pub fn status_of<'a>(plan: &'a Value, step: &str) -> &'a str {
    plan.list("/steps").iter().find(|found| found["id"] == step).unwrap().text("/status")
}
