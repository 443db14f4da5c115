//! A webhook's receiver, which answers when and how the test says.

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use tokio::sync::{mpsc, oneshot};

use super::{PATIENCE, Value, World};

pub struct Arrival {
    pub headers: HeaderMap,
    pub text: String,
    pub body: Value,
    answer: oneshot::Sender<StatusCode>,
}

impl Arrival {
    pub fn answer(self, status: u16) -> Value {
        self.answer.send(StatusCode::from_u16(status).unwrap()).unwrap();
        self.body
    }
}

pub struct Receiver {
    pub url: String,
    pub checkpoints: bool,
    pub arrivals: mpsc::UnboundedReceiver<Arrival>,
}

impl Receiver {
    pub async fn start() -> Self {
        let (sender, arrivals) = mpsc::unbounded_channel();
        let take = async move |headers: HeaderMap, text: String| {
            let ((answer, answered), body) = (oneshot::channel(), serde_json::from_str(&text).unwrap());
            _ = sender.send(Arrival { headers, text, body, answer });
            answered.await.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let route = post(move |headers, text| {
            let take = take.clone();
            async move { take(headers, text).await }
        });
        tokio::spawn(axum::serve(listener, Router::new().route("/hook", route)).into_future());
        Self { url, checkpoints: false, arrivals }
    }

    pub async fn next(&mut self) -> Arrival {
        tokio::time::timeout(PATIENCE, self.arrivals.recv()).await.unwrap().unwrap()
    }

    /// Moves the clock on until something comes: the server may not have recorded the last failure yet.
    pub async fn next_while_passing(&mut self, world: &World, step: &str) -> Arrival {
        let passing = async {
            loop {
                world.pass(step);
                world.anybody.get("/readyz").await;
            }
        };
        tokio::select! { arrival = self.next() => arrival, () = passing => unreachable!() }
    }
}
