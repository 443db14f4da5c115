//! Where a person is signed in.

use contract::view::SignInView;
use leptos::prelude::*;

use super::document::{Head, Shell, sheet};
use crate::{
    components::{
        forms::{hidden, post_button},
        text::{Precision, pill, time},
    },
    words::Tone,
};

const TITLE: &str = "Your sign-ins";

pub fn render(shell: &Shell, sign_ins: &[SignInView]) -> String {
    shell.render(Head::titled(TITLE), || {
        let action = shell.links().page("sign-ins");
        let end_others = sign_ins.iter().any(|sign_in| !sign_in.is_current).then(|| {
            post_button(action.clone(), "button danger", "Sign out everywhere else", ())
        });
        let content = view! {
            <p class="muted">"If you do not recognise one, sign it out and change your password."</p>
            <div class="card flush">
                <ul class="sign-ins">{sign_ins.iter().map(|sign_in| row(sign_in, &action)).collect_view()}</ul>
            </div>
            {end_others}
        };
        sheet(TITLE.into(), None, content.into_any())
    })
}

fn row(sign_in: &SignInView, action: &str) -> AnyView {
    let arrival = &sign_in.arrival;
    let end = match sign_in.is_current {
        true => pill(("This browser", Tone::Neutral)),
        false => post_button(action.into(), "button small", "Sign out", hidden("sign_in", sign_in.id)),
    };
    view! {
        <li>
            <div>
                <strong>{arrival.browser.clone()}</strong>
                <p class="muted small">
                    {time(sign_in.started_at, Precision::Minute)}
                    {format!(" · {} · from {}", arrival.method.meaning(), arrival.address)}
                </p>
            </div>
            {end}
        </li>
    }
    .into_any()
}
