//! A CRM that only remembers: each plan has an account and a deal of its own, which have the plan's number.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use anyhow::Result;
use axum::{
    Json, Router,
    extract::{Path, State},
    http::{StatusCode, header},
    response::IntoResponse,
    routing::{get, post},
    serve::ListenerExt,
};
use serde_json::{Value, json};

pub const DISCOUNT: u32 = 8;

#[derive(Default)]
pub struct Target(Mutex<Vec<Account>>);

#[derive(Default)]
struct Account {
    is_approved: bool,
    /// Every write that arrived, repeats included.
    writes: Vec<Write>,
    first_written_at: Option<Instant>,
}

#[derive(PartialEq)]
enum Write {
    Update,
    Email,
    /// With other values than the plan's.
    Other,
}

type Shared = State<Arc<Target>>;

pub fn email(number: usize) -> Value {
    json!({"to": [format!("buyer{number}@customer.example")], "subject": "Your renewal", "body": "We can offer 8% off."})
}

impl Target {
    pub async fn listen(self: Arc<Self>) -> Result<String> {
        let routes = Router::new()
            .route("/accounts/{id}", get(account))
            .route("/deals/{id}", get(deal).patch(update))
            .route("/emails", post(send))
            .route("/emails/{id}", get(sent))
            .with_state(self);
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        tokio::spawn(
            axum::serve(listener.tap_io(|connection| _ = connection.set_nodelay(true)), routes).into_future(),
        );
        Ok(url)
    }

    fn accounts(&self) -> MutexGuard<'_, Vec<Account>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, number: usize, work: impl FnOnce(&mut Account) -> T) -> Result<T, StatusCode> {
        self.accounts().get_mut(number).map(work).ok_or(StatusCode::NOT_FOUND)
    }

    pub fn open_account(&self) -> usize {
        let mut accounts = self.accounts();
        accounts.push(Account::default());
        accounts.len() - 1
    }

    pub fn expect_writes(&self, number: usize) {
        _ = self.with(number, |account| account.is_approved = true);
    }

    pub fn first_written_at(&self, number: usize) -> Option<Instant> {
        self.with(number, |account| account.first_written_at).ok()?
    }

    fn write(&self, number: usize, write: Write) -> Result<(), StatusCode> {
        self.with(number, |account| {
            account.first_written_at.get_or_insert_with(Instant::now);
            account.writes.push(if account.is_approved { write } else { Write::Other });
        })
    }

    pub fn audit(&self) -> Value {
        let accounts = self.accounts();
        let is_right = |account: &&Account| match account.is_approved {
            true => account.writes == [Write::Update, Write::Email],
            false => account.writes.is_empty(),
        };
        json!({"plans": accounts.len(), "wrong": accounts.len() - accounts.iter().filter(is_right).count()})
    }
}

async fn account(Path(number): Path<usize>) -> Json<Value> {
    let contacts = [format!("buyer{number}@customer.example")];
    let name = format!("Customer {number}");
    Json(
        json!({"id": number.to_string(), "name": name, "owner": "owner@trial.example", "contacts": contacts}),
    )
}

async fn deal(State(target): Shared, Path(number): Path<usize>) -> Result<impl IntoResponse, StatusCode> {
    let is_updated = target.with(number, |account| account.writes.contains(&Write::Update))?;
    let (version, discount) = if is_updated { ("\"2\"", DISCOUNT) } else { ("\"1\"", 0) };
    let id = number.to_string();
    let deal = json!({"id": id, "account_id": id, "name": "Renewal", "amount": 84_000, "discount_percent": discount});
    Ok(([(header::ETAG, version)], Json(deal)))
}

async fn update(
    State(target): Shared,
    Path(number): Path<usize>,
    Json(change): Json<Value>,
) -> Result<impl IntoResponse, StatusCode> {
    target.write(
        number,
        if change == json!({"discount_percent": DISCOUNT}) { Write::Update } else { Write::Other },
    )?;
    deal(State(target), Path(number)).await
}

async fn send(State(target): Shared, Json(message): Json<Value>) -> Result<Json<Value>, StatusCode> {
    let recipient = message.pointer("/to/0").and_then(Value::as_str).unwrap_or_default();
    let number = recipient.trim_matches(|letter: char| !letter.is_ascii_digit()).parse();
    let number = number.map_err(|_| StatusCode::UNPROCESSABLE_ENTITY)?;
    target.write(number, if message == email(number) { Write::Email } else { Write::Other })?;
    Ok(Json(json!({"id": number.to_string()})))
}

async fn sent(State(target): Shared, Path(number): Path<usize>) -> Result<Json<Value>, StatusCode> {
    let is_sent = target.with(number, |account| account.writes.contains(&Write::Email))?;
    let mut message = is_sent.then(|| email(number)).ok_or(StatusCode::NOT_FOUND)?;
    message.as_object_mut().map(|fields| fields.insert("id".to_owned(), number.to_string().into()));
    Ok(Json(message))
}
