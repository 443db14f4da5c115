//! Signing in, with a password or through a provider.

use contract::problem::Problem;
use leptos::prelude::*;

use super::document::{self, Head};
use crate::{
    components::forms::{hidden, refusal},
    links,
};

/// A single sign-on provider.
pub struct Provider<'a> {
    pub name: &'a str,
    /// Where signing in with it begins.
    pub address: String,
}

pub fn render(
    assets: &str,
    provider: Option<Provider>,
    next: &str,
    email: &str,
    problem: Option<&Problem>,
) -> String {
    document::render(assets, None, Head::titled("Sign in"), || {
        let is_only_way = provider.is_none();
        // A link, because the content security policy keeps forms from leading to another site.
        let provider = provider.map(|Provider { name, address }| {
            view! {
                <a class="button primary large" href=address>{format!("Continue with {name}")}</a>
                <p class="or muted">"or with a password"</p>
            }
        });
        view! {
            <form class="card stack sign-in" method="post" action=links::SIGN_IN>
                <div>
                    <h1>"Sign in"</h1>
                    <p class="muted">"See what agents will do, before they do it."</p>
                </div>
                {refusal(problem)}
                {provider}
                {hidden("next", next)}
                <div class="field">
                    <label for="email">"Email"</label>
                    <input
                        id="email"
                        name="email"
                        type="email"
                        autocomplete="username"
                        value=email.to_owned()
                        required
                        autofocus=is_only_way && email.is_empty()
                    />
                </div>
                <div class="field">
                    <label for="password">"Password"</label>
                    <input
                        id="password"
                        name="password"
                        type="password"
                        autocomplete="current-password"
                        required
                        autofocus=!email.is_empty()
                    />
                </div>
                <button class="button large" class:primary=is_only_way>"Sign in"</button>
            </form>
        }
        .into_any()
    })
}
