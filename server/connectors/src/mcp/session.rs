//! Opens a conversation with an MCP server: a child process, or Streamable HTTP.

use std::{
    process::Stdio,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use rmcp::{
    ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RoleClient,
    model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion},
    service::{ClientInitializeError, RunningService},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::{io::AsyncReadExt, process::ChildStderr};

use crate::{
    CatalogFault, Connection, MAX_REPLY_BYTES,
    secrets::{Secrets, Source},
};

pub(super) type Session = RunningService<RoleClient, ClientConfig>;

/// All that a child inherits. Without them it could not find its own interpreter.
const INHERITED: [&str; 2] = ["PATH", "SYSTEMROOT"];
const LAST_WORDS_BYTES: usize = 64 << 10;
/// How long rmcp waits for an answer to `server/discover` before it tries the old handshake.
const PROBE_LASTS: Duration = Duration::from_secs(10);

pub(super) enum Endpoint {
    Child { connection: Box<Connection>, secret_env: Vec<(String, String)> },
    Http { client: reqwest::Client, url: url::Url, token: Option<String> },
}

impl Endpoint {
    pub fn new(connection: &Connection, source: Source, secrets: &mut Secrets) -> Result<Self, CatalogFault> {
        if connection.command.is_empty() {
            let url = connection.address(["http", "https"])?;
            let client = crate::client(&url).pool_max_idle_per_host(0).build()?;
            return Ok(Self::Http { client, url, token: secrets.token(source, connection)? });
        }
        let secret = |name: &String| Ok((name.clone(), secrets.take(source, "secret_env", name)?));
        let secret_env = connection.secret_env.iter().map(secret).collect::<Result<_, CatalogFault>>()?;
        Ok(Self::Child { connection: connection.clone().into(), secret_env })
    }

    /// The catalog's key that says where the server is.
    pub fn key(&self) -> &'static str {
        if matches!(self, Self::Child { .. }) { "command" } else { "url" }
    }

    /// The error is for the operator, and may hold a credential.
    pub async fn open(&self) -> Result<Session, String> {
        let (preferred_versions, started) = (vec![ProtocolVersion::LATEST], Instant::now());
        let legacy_version = Some(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let either =
            ClientLifecycleMode::Auto { preferred_versions: preferred_versions.clone(), legacy_version };
        let mut opened = self.open_as(either).await;
        // An old child may die of the new question, and a slow new one may have missed its turn to answer it.
        let mut others =
            [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }];
        let was_slow = started.elapsed() >= PROBE_LASTS;
        if was_slow {
            others.reverse();
        }
        for lifecycle in others.into_iter().take(1 + usize::from(was_slow)) {
            if opened.is_err() && matches!(self, Self::Child { .. }) {
                opened = self.open_as(lifecycle).await;
            }
        }
        opened
    }

    async fn open_as(&self, lifecycle: ClientLifecycleMode) -> Result<Session, String> {
        let us = Implementation::new("countersign", env!("CARGO_PKG_VERSION"));
        let us =
            ClientConfig::new(ClientCapabilities::default(), us).with_protocol_version(match lifecycle {
                ClientLifecycleMode::Initialize => ProtocolVersion::LATEST_WITH_INITIALIZE,
                _ => ProtocolVersion::LATEST,
            });
        let session = match self {
            Self::Child { connection, secret_env } => {
                let (child, errors) = spawn(connection, secret_env).map_err(|error| error.to_string())?;
                let said = Arc::default();
                let listening = tokio::spawn(listen(errors, Arc::clone(&said)));
                let opened = us.serve_with_lifecycle(child, lifecycle).await;
                if opened.is_err() {
                    _ = tokio::time::timeout(Duration::from_secs(1), listening).await;
                }
                opened.map_err(|error| last_words(&said).unwrap_or_else(|| error.to_string()))?
            }
            Self::Http { client, url, token } => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    // It would send a call a second time.
                    .reinit_on_expired_session(false)
                    .max_concurrent_requests(usize::from(u16::MAX))
                    .max_json_response_size(MAX_REPLY_BYTES)
                    .max_sse_event_size(MAX_REPLY_BYTES);
                config.auth_header.clone_from(token);
                let transport = StreamableHttpClientTransport::with_client(client.clone(), config);
                us.serve_with_lifecycle(transport, lifecycle).await.map_err(|error| {
                    match error.is_authorization_required() {
                        true => "it wants a valid token, from `token_env`".to_owned(),
                        false => cause_of(&error),
                    }
                })?
            }
        };
        // A cached list could hide a changed definition.
        session.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(session)
    }
}

/// Without the names of the library's types, which its own message has.
fn cause_of(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => cause_of(fallback),
        ClientInitializeError::TransportError { error, .. } => crate::innermost(error),
        error => crate::innermost(error),
    }
}

fn spawn(
    connection: &Connection,
    secret_env: &[(String, String)],
) -> std::io::Result<(TokioChildProcess, Option<ChildStderr>)> {
    let (program, arguments) = connection.command.split_first().ok_or(std::io::ErrorKind::NotFound)?;
    let mut command = tokio::process::Command::new(program);
    let inherited = INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command
        .args(arguments)
        .env_clear()
        .envs(inherited)
        .envs(&connection.env)
        .envs(secret_env.iter().cloned());
    command.kill_on_drop(true);
    if let Some(directory) = &connection.directory {
        command.current_dir(directory);
    }
    TokioChildProcess::builder(command).stderr(Stdio::piped()).max_line_length(MAX_REPLY_BYTES).spawn()
}

/// A child's own log may hold prose and credentials, so it stays out of ours. Its start can explain a failure.
async fn listen(errors: Option<ChildStderr>, said: Arc<Mutex<Vec<u8>>>) {
    let (Some(mut errors), mut chunk) = (errors, Vec::with_capacity(8192)) else { return };
    while errors.read_buf(&mut chunk).await.is_ok_and(|count| count > 0) {
        let mut said = said.lock().unwrap_or_else(PoisonError::into_inner);
        if said.len() < LAST_WORDS_BYTES {
            said.extend(&chunk);
        }
        chunk.clear();
    }
}

fn last_words(said: &Mutex<Vec<u8>>) -> Option<String> {
    let said = said.lock().unwrap_or_else(PoisonError::into_inner);
    let words = String::from_utf8_lossy(&said);
    Some(words.trim()).filter(|words| !words.is_empty()).map(|words| format!("it ended, saying: {words}"))
}
