//! Keeps the page current, and says whether it is.

use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "hydrate"), expect(dead_code, reason = "only a browser connects"))]
pub enum Connection {
    /// Not started, or nothing more will happen.
    Idle,
    Live,
    Reconnecting,
    SignedOut,
    /// The page cannot be brought up to date in place.
    Outdated,
}

#[island]
pub fn Live() -> impl IntoView {
    let connection = RwSignal::new(Connection::Idle);
    #[cfg(feature = "hydrate")]
    crate::browser::live::start(connection);

    let look = move || match connection.get() {
        Connection::Idle => ("connection", "", ""),
        Connection::Live => ("connection pill good", "Live", ""),
        Connection::Reconnecting => ("connection pill caution", "Reconnecting", ""),
        Connection::SignedOut => ("connection pill danger", "Signed out.", "Sign in again"),
        Connection::Outdated => ("connection pill danger", "Out of date.", "Reload"),
    };
    view! {
        <span class=move || look().0 role="status" aria-label="Connection">
            <span>{move || look().1}</span>
            <a href="?" hidden=move || look().2.is_empty()>{move || look().2}</a>
        </span>
    }
}
