//! Accepts connections, and bounds what each may hold. `axum::serve` has no timeouts and no limit on their number.

use std::{net::SocketAddr, pin::pin, time::Duration};

use axum::{Router, extract::ConnectInfo, serve::Listener};
use contract::problem::Code;
use hyper::{
    Request,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use prometheus_client::metrics::gauge::Gauge;
use tokio::{
    io::{self, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

/// Also how long an idle connection is kept: longer than proxies keep theirs, so that they close first.
const HEAD_WITHIN: Duration = Duration::from_secs(75);
const MAX_HEAD_BYTES: usize = 64 << 10;
const LINGER_FOR: Duration = Duration::from_secs(2);
/// Connections past the limit that are told so at one time. Any more are just closed.
const MOST_TURNED_AWAY: usize = 100;

#[derive(Clone)]
pub struct Door {
    pub router: Router,
    pub most: usize,
    /// Kept at the number of connections.
    pub open: Gauge,
    pub closing: CancellationToken,
}

impl Door {
    /// Returns once `closing` is cancelled and every connection has ended. Dropping it cuts them off.
    pub async fn serve(self, mut listener: TcpListener) {
        let (mut served, mut turned_away) = (JoinSet::new(), JoinSet::new());
        let mut warned_at: Option<std::time::Instant> = None;
        loop {
            tokio::select! {
                biased;
                () = self.closing.cancelled() => break,
                Some(_) = served.join_next() => {}
                Some(_) = turned_away.join_next() => {}
                // axum's `accept` waits out errors such as a lack of file descriptors.
                (socket, peer) = Listener::accept(&mut listener) => {
                    if served.len() < self.most {
                        served.spawn(converse(socket, peer, self.router.clone(), self.closing.clone()));
                    } else if turned_away.len() < MOST_TURNED_AWAY {
                        if warned_at.is_none_or(|at| at.elapsed().as_secs() >= 60) {
                            warned_at = Some(std::time::Instant::now());
                            tracing::warn!(%peer, "`limits.connections` is reached, so new connections are refused");
                        }
                        turned_away.spawn(turn_away(socket));
                    }
                }
            }
            self.open.set(served.len().try_into().unwrap_or(i64::MAX));
        }
        drop(listener);
        while served.join_next().await.is_some() {}
    }
}

async fn converse(mut socket: TcpStream, peer: SocketAddr, router: Router, closing: CancellationToken) {
    _ = socket.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<_>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_WITHIN).max_buf_size(MAX_HEAD_BYTES);
    {
        let mut connection = pin!(http.serve_connection(TokioIo::new(&mut socket), service));
        if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    }
    closing.run_until_cancelled(linger(socket)).await;
}

async fn turn_away(mut socket: TcpStream) {
    let problem =
        Code::Unavailable.because("The server has as many connections as it allows.", "Try again shortly.");
    let body = serde_json::json!(problem).to_string();
    let answer = format!(
        "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/problem+json\r\nretry-after: 1\r\n\
         connection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    // Some clients drop an answer that comes before their request.
    _ = timeout(LINGER_FOR, socket.peek(&mut [0])).await;
    _ = timeout(LINGER_FOR, socket.write_all(answer.as_bytes())).await;
    linger(socket).await;
}

/// Closing with input unread resets the connection, and a client that is still sending would never see its refusal.
async fn linger(mut socket: TcpStream) {
    _ = socket.shutdown().await;
    _ = timeout(LINGER_FOR, io::copy(&mut socket, &mut io::sink())).await;
}
