//! Follows the event stream that the page names. An event is only a hint: the page is fetched again and
//! merged in, so the server alone decides what is shown, and no missed event can leave a gap.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    time::Duration,
};

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{AbortSignal, Document, DomParser, Event, EventSource, RequestInit, Response, SupportedType};

use super::{
    address,
    dom::{elements, listen},
    morph::morph,
    times,
};
use crate::islands::Connection;

/// Keeps "expires in 3 hours" true on a page where nothing happens.
const IDLE_REFRESH: Duration = Duration::from_secs(60);
const FETCH_TIMEOUT_MS: u32 = 20_000;
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The rest between two fetches while events keep coming.
const BREATH: Duration = Duration::from_millis(150);

thread_local!(static FOLLOWER: OnceCell<Rc<Follower>> = const { OnceCell::new() });

struct Follower {
    connection: RwSignal<Connection>,
    stream: RefCell<Option<EventSource>>,
    /// A fetch is in flight, or the pause after one has not ended.
    is_busy: Cell<bool>,
    is_behind: Cell<bool>,
    failures: Cell<u32>,
}

enum Fetched {
    Page(Document),
    SignedOut,
    Gone,
}

pub fn start(connection: RwSignal<Connection>) {
    let follower = Rc::new(Follower {
        connection,
        stream: RefCell::default(),
        is_busy: Cell::default(),
        is_behind: Cell::default(),
        failures: Cell::default(),
    });
    follower.follow();
    FOLLOWER.with(|slot| _ = slot.set(follower.clone()));

    // A browser allows six connections to one origin across all its tabs, so hidden ones let go.
    listen(&document(), "visibilitychange", move |_: Event| {
        if document().hidden() { follower.hang_up() } else { follower.refresh() }
    });
    set_interval(
        || {
            if !document().hidden() && stream_address().is_some() {
                refresh();
            }
        },
        IDLE_REFRESH,
    );
}

/// Brings the page up to date with its address.
pub fn refresh() {
    FOLLOWER.with(|slot| slot.get().map(Follower::refresh));
}

impl Follower {
    fn follow(self: &Rc<Self>) {
        let Some(address) = stream_address() else {
            return self.give_up(Connection::Idle);
        };
        if self.stream.borrow().is_some() || document().hidden() {
            return;
        }
        let Ok(stream) = EventSource::new(&address) else { return };
        let on = |name, react: fn(&Rc<Self>)| {
            let follower = self.clone();
            listen(&stream, name, move |_: Event| react(&follower));
        };
        on("open", |follower| {
            follower.failures.set(0);
            follower.connection.set(Connection::Live);
        });
        on("message", Self::refresh);
        // The stream does not say why it ended. The page does: finished, signed out or unreachable.
        on("error", |follower| {
            follower.hang_up();
            follower.note_failure();
            follower.refresh();
        });
        self.stream.replace(Some(stream));
    }

    fn hang_up(&self) {
        if let Some(stream) = self.stream.take() {
            stream.close();
        }
    }

    fn give_up(&self, connection: Connection) {
        self.hang_up();
        self.failures.set(0);
        self.connection.set(connection);
    }

    /// One failure is also how a finished stream ends, so only the second is worth a word.
    fn note_failure(&self) {
        self.failures.set(self.failures.get().saturating_add(1));
        if self.failures.get() > 1 {
            self.connection.set(Connection::Reconnecting);
        }
    }

    fn refresh(self: &Rc<Self>) {
        self.is_behind.set(true);
        if self.is_busy.replace(true) {
            return;
        }
        let follower = self.clone();
        spawn_local(async move {
            follower.is_behind.set(false);
            let began = js_sys::Date::now();
            follower.catch_up().await;
            // A huge plan rests as long as it worked, so that following it leaves time to use it.
            let effort = Duration::from_millis((js_sys::Date::now() - began) as u64);
            let pause = (BREATH * 2_u32.pow(follower.failures.get().min(6))).max(effort).min(LONGEST_PAUSE);
            let resume = move || {
                follower.is_busy.set(false);
                if follower.is_behind.get() && !document().hidden() {
                    follower.refresh();
                }
            };
            set_timeout(resume, pause);
        });
    }

    async fn catch_up(self: &Rc<Self>) {
        let asked_for = address::current();
        match fetch(&asked_for).await {
            Some(Fetched::Page(_)) if asked_for != address::current() => self.is_behind.set(true),
            Some(Fetched::Page(fresh)) if is_same_plan(&fresh) => {
                show(&fresh);
                self.follow();
            }
            Some(Fetched::Page(_) | Fetched::Gone) => self.give_up(Connection::Outdated),
            Some(Fetched::SignedOut) => self.give_up(Connection::SignedOut),
            None => {
                self.hang_up();
                self.note_failure();
                self.is_behind.set(true);
            }
        }
    }
}

async fn fetch(address: &str) -> Option<Fetched> {
    let options = RequestInit::new();
    options.set_signal(Some(&AbortSignal::timeout_with_u32(FETCH_TIMEOUT_MS)));
    let response = JsFuture::from(window().fetch_with_str_and_init(address, &options)).await.ok()?;
    let response: Response = response.unchecked_into();
    match response.status() {
        200 if response.redirected() => Some(Fetched::SignedOut),
        200 => {
            let html = JsFuture::from(response.text().ok()?).await.ok()?.as_string()?;
            DomParser::new().ok()?.parse_from_string(&html, SupportedType::TextHtml).ok().map(Fetched::Page)
        }
        403 | 404 => Some(Fetched::Gone),
        _ => None,
    }
}

fn main_attribute(page: &Document, name: &str) -> Option<String> {
    page.get_element_by_id("main")?.get_attribute(name)
}

fn stream_address() -> Option<String> {
    main_attribute(&document(), "data-stream")
}

/// A page that shows one digest never turns into a page for another.
fn is_same_plan(fresh: &Document) -> bool {
    let shown = main_attribute(&document(), "data-digest");
    shown.is_none() || shown == main_attribute(fresh, "data-digest")
}

fn show(fresh: &Document) {
    times::localise(fresh);
    document().set_title(&fresh.title());
    for region in elements(document().query_selector_all("[data-live]")) {
        if let Some(fresh) = fresh.get_element_by_id(&region.id()) {
            morph(&region, &fresh);
        }
    }
}
