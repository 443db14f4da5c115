use contract::problem::Problem;
use leptos::prelude::*;

use super::document::{self, Head};
use crate::{
    components::forms::{hidden, refusal},
    links,
};

pub fn render(assets: &str, next: &str, email: &str, problem: Option<&Problem>) -> String {
    document::render(assets, None, Head::titled("Sign in"), || {
        view! {
            <form class="card stack sign-in" method="post" action=links::SIGN_IN>
                <div>
                    <h1>"Sign in"</h1>
                    <p class="muted">"See what agents will do, before they do it."</p>
                </div>
                {refusal(problem)}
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
                        autofocus=email.is_empty()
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
                <button class="button primary large">"Sign in"</button>
            </form>
        }
        .into_any()
    })
}
