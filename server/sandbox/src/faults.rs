//! The faults that have been ordered and not yet used. A restart forgets them.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use tokio::sync::Mutex;

use crate::{
    operation::{self, Operation, Read, Work},
    reply::Refusal,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    DropReply,
    Unavailable,
    RateLimit,
    Slow,
    WrongRecord,
    FalseSuccess,
    ExtraWrite,
    EchoError,
    Hold,
    CappedLog,
    LaggingLog,
}

impl Fault {
    fn suits(self, work: Work) -> bool {
        match self {
            Fault::FalseSuccess | Fault::ExtraWrite => matches!(work, Work::Write(_)),
            Fault::WrongRecord => !matches!(work, Work::Read(Read::Actions | Read::Request)),
            Fault::CappedLog | Fault::LaggingLog => matches!(work, Work::Read(Read::Actions)),
            _ => true,
        }
    }
}

/// The body of `POST /faults`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    operation: String,
    fault: Fault,
    times: Option<u32>,
    #[serde(default)]
    skip: u32,
    millis: Option<u64>,
}

struct Pending {
    operation: &'static str,
    fault: Fault,
    delay: Duration,
    skip: u32,
    times: u32,
}

const DEFAULT_DELAY: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<Vec<Pending>>>);

impl Faults {
    pub async fn add(&self, Order { operation, fault, times, skip, millis }: Order) -> Result<(), Refusal> {
        let Some(Operation { name, work, .. }) = operation::named(&operation) else {
            return Err(Refusal::Invalid(format!("There is no operation {operation}.")));
        };
        if !fault.suits(*work) {
            return Err(Refusal::Invalid(format!("That fault makes no sense for {name}.")));
        }
        let delay = millis.map_or(DEFAULT_DELAY, Duration::from_millis);
        self.0.lock().await.push(Pending { operation: name, fault, delay, skip, times: times.unwrap_or(1) });
        Ok(())
    }

    pub async fn clear(&self) {
        self.0.lock().await.clear();
    }

    /// The fault for this call, if any, and its delay. An operation's orders take turns, oldest first.
    pub async fn take(&self, operation: &Operation) -> Option<(Fault, Duration)> {
        let mut pending = self.0.lock().await;
        pending.retain(|order| order.times > 0);
        let order = pending.iter_mut().find(|order| order.operation == operation.name)?;
        if order.skip > 0 {
            order.skip -= 1;
            return None;
        }
        order.times -= 1;
        Some((order.fault, order.delay))
    }
}
