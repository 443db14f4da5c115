//! Choosing a password: from an invitation's link, or while signed in.

use contract::{problem::Problem, view::PersonView};
use leptos::prelude::*;

use super::Shell;
use crate::{
    components::{
        controls::required,
        forms::{refusal, submit_or_cancel},
    },
    pages::document::{self, Head, sheet},
};

fn secret(name: &'static str, label: &'static str, hint: &'static str, purpose: &'static str) -> AnyView {
    required(name, label, hint)
        .around(view! { <input id=name name=name type="password" autocomplete=purpose required /> })
}

/// The address lets a password manager know whose password this is.
fn new_password(email: &str) -> AnyView {
    (
        view! { <input hidden autocomplete="username" value=email.to_owned() /> },
        secret("password", "New password", "At least 12 characters.", "new-password"),
        secret("again", "Type it again", "", "new-password"),
    )
        .into_any()
}

pub fn join(assets: &str, person: &PersonView, problem: Option<&Problem>) -> String {
    document::render(assets, None, Head::titled("Choose a password"), || {
        view! {
            <form class="card stack sign-in" method="post">
                <div>
                    <h1>"Choose a password"</h1>
                    <p class="muted">{format!("You will sign in as {}.", person.email)}</p>
                </div>
                {refusal(problem)}
                {new_password(&person.email)}
                <button class="button primary large">"Save and sign in"</button>
            </form>
        }
        .into_any()
    })
}

pub fn change(shell: &Shell, problem: Option<&Problem>) -> String {
    shell.render(Head::titled("Change your password"), || {
        let form = view! {
            <form class="card stack" method="post" action=shell.links().page("password")>
                {refusal(problem)}
                {secret("present", "Present password", "", "current-password")}
                {new_password(&shell.frame.person.email)}
                <p class="muted">"You are signed out everywhere else."</p>
                {submit_or_cancel("Change password", "button primary", shell.links().home())}
            </form>
        };
        sheet("Change your password".into(), None, form.into_any())
    })
}
