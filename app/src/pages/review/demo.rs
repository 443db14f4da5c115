//! The demo's way to make a plan go stale.

use contract::view::Review;
use leptos::prelude::*;

use crate::{components::forms::post_button, links::PlanLinks};

pub fn control(review: &Review) -> AnyView {
    let action = PlanLinks::to(&review.plan).action("demo/stale");
    view! {
        <section id="demo" class="card demo" aria-label="Demo control">
            <p class="small">
                <span class="pill accent">"Demo"</span>
                " Have a colleague change a record that this plan relies on."
            </p>
            {post_button(action, "button small", "Make this plan go stale", ())}
        </section>
    }
    .into_any()
}

pub fn confirmation() -> AnyView {
    view! {
        <div id="made-stale" class="notice wide accent">
            <p>
                <strong>"Demo: "</strong>
                "a colleague has just changed a record that this plan relies on. Approve it, and watch it stop."
            </p>
        </div>
    }
    .into_any()
}
