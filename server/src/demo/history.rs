//! The demo's past weeks. The clock is set back, and each plan goes through the engine on its day.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use contract::time::{Span, Timestamp};
use engine::{Clock, Result};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Demo,
    plans::{BROKEN, People, Scene},
};

/// Before the first day of the diary, whichever weekday it is now.
const BEGINS_AGO: Span = Span::days(32);
const DAY: Span = Span::days(1);

/// How far the demo's clock is behind the real one. Once set back, it only catches up.
#[derive(Clone, Default)]
pub struct Lag(Arc<AtomicI64>);

impl Lag {
    pub fn behind(&self, real: Clock) -> Clock {
        let lag = self.0.clone();
        Clock::new(move || real.now() - Span::milliseconds(lag.load(Ordering::Relaxed)))
    }

    pub fn set_back(&self) {
        self.0.store(BEGINS_AGO.millis(), Ordering::Relaxed);
    }

    pub fn pass(&self, time: Span) {
        self.0.store((self.0.load(Ordering::Relaxed) - time.millis()).max(0), Ordering::Relaxed);
    }
}

#[derive(Deserialize)]
struct History {
    /// Scenes in which an entry's values stand as `{account}` and so on.
    routines: HashMap<String, Value>,
    diary: Vec<Entry>,
    clean_up: CleanUp,
}

#[derive(Deserialize)]
struct Entry {
    workdays_ago: usize,
    routine: String,
    account: String,
    owner: Option<String>,
    #[serde(default)]
    discount: u32,
    #[serde(default)]
    outsider: String,
    /// In place of the routine's.
    then: Option<Value>,
}

#[derive(Deserialize)]
struct CleanUp {
    agent: String,
    account: String,
    purpose: String,
    contacts: Vec<String>,
}

/// Midnight, UTC.
fn workday(now: Timestamp, ago: usize) -> Option<Timestamp> {
    let today = Timestamp::from_millis(now.millis() - now.millis() % DAY.millis());
    let earlier = (1..).map(|days| today - Span::days(days));
    earlier.filter(|day| !matches!(day.format("%a").as_str(), "Sat" | "Sun")).nth(ago.checked_sub(1)?)
}

impl Demo {
    /// Starts with the clock set back, and ends in the present.
    pub(super) async fn play_history(&self, people: &People) -> Result<()> {
        let history: History = serde_json::from_str(include_str!("../../../fixtures/demo/history.json"))?;
        let present = self.engine.now() + BEGINS_AGO;
        for (entry, turn) in history.diary.into_iter().zip(0..) {
            let morning = workday(present, entry.workdays_ago).ok_or(BROKEN)? + Span::hours(8);
            self.lag.pass(morning.since(self.engine.now()) + Span::minutes(25 + turn * 47 % 110));
            let mut scene =
                history.routines.get(&entry.routine).and_then(Value::as_object).ok_or(BROKEN)?.clone();
            scene.extend(entry.then.map(|then| ("then".to_owned(), then)));
            let text = (self.dated(&Value::from(scene).to_string()))
                .replace("{account}", &entry.account)
                .replace("{owner}", entry.owner.as_deref().unwrap_or("owner"))
                .replace("{outsider}", &entry.outsider)
                .replace("\"{discount}\"", &entry.discount.to_string());
            self.play(&serde_json::from_str(&text)?, people).await?;
        }
        self.lag.pass(BEGINS_AGO);
        self.play(&self.clean_up(history.clean_up).await?, people).await
    }

    /// A plan that shows how like steps fold, and the contacts that it would delete.
    async fn clean_up(&self, CleanUp { agent, account, purpose, contacts }: CleanUp) -> Result<Scene> {
        let mut steps = Vec::new();
        for (name, number) in contacts.iter().zip(1..) {
            let id = format!("{account}-former-{number}");
            let email = format!("{}@{account}.example", name.to_lowercase().replace(' ', "."));
            let contact = json!({"kind": "contact", "account_id": account, "name": name, "email": email, "job_title": ""});
            self.crm(Method::PUT, &["records", &id], Some(contact)).await?;
            steps.push(
                json!({"id": format!("delete-{number}"), "call": "crm.delete_contact", "input": {"id": id}}),
            );
        }
        Ok(Scene { agent, proposal: json!({"purpose": purpose, "steps": steps}), then: Vec::new() })
    }
}
