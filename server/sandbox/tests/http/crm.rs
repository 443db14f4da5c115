//! A running sandbox and a client for it.

use countersign_sandbox::Sandbox;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{net::TcpListener, task::JoinHandle};

const TOKEN: &str = "test-token";

pub struct Crm {
    url: String,
    client: Client,
    folder: TempDir,
    server: JoinHandle<std::io::Result<()>>,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub status: u16,
    pub etag: Option<String>,
    pub body: Value,
}

impl Crm {
    pub async fn start() -> Crm {
        Crm::start_in(tempfile::tempdir().unwrap()).await
    }

    pub async fn restart(self) -> Crm {
        self.server.abort();
        Crm::start_in(self.folder).await
    }

    async fn start_in(folder: TempDir) -> Crm {
        #[allow(deprecated, reason = "reqwest needs some TLS provider, even for plain HTTP")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let sandbox = Sandbox::open(&folder.path().join("crm.db"), TOKEN).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = tokio::spawn(axum::serve(listener, sandbox.router()).into_future());
        Crm { url, client: Client::builder().no_proxy().build().unwrap(), folder, server }
    }

    /// A request with no token. `line` is such as `"GET /log"`.
    pub fn anonymous(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        self.client.request(method.parse::<Method>().unwrap(), format!("{}{path}", self.url))
    }

    pub fn request(&self, line: &str) -> RequestBuilder {
        self.anonymous(line).bearer_auth(TOKEN)
    }

    pub async fn get(&self, path: &str) -> Answer {
        send(self.request(&format!("GET {path}"))).await
    }

    pub async fn write(&self, line: &str, body: &Value) -> Answer {
        send(self.request(line).json(body)).await
    }

    pub async fn control(&self, line: &str, body: Value) -> Answer {
        send(self.anonymous(line).json(&body)).await
    }

    pub async fn log(&self) -> Value {
        send(self.anonymous("GET /log")).await.body
    }

    pub async fn fault(&self, operation: &str, fault: &str) {
        let order = json!({ "operation": operation, "fault": fault });
        assert_eq!(self.control("POST /faults", order).await.status, 200);
    }

    /// One field of every item in a list.
    pub async fn column(&self, path: &str, field: &str) -> Value {
        self.get(path).await.body["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item[field].clone())
            .collect()
    }
}

pub async fn send(request: RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    let etag = response.headers().get("etag").map(|tag| tag.to_str().unwrap().to_owned());
    Answer { status: response.status().as_u16(), etag, body: response.json().await.unwrap() }
}

pub fn email() -> Value {
    json!({ "to": ["buyer@harbor.example"], "subject": "Hello", "body": "A line.\nAnother." })
}

pub fn task() -> Value {
    json!({ "account_id": "harbor", "title": "Call back", "due": "2027-02-01T09:00:00+01:00" })
}
