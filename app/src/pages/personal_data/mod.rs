//! Where a request about one person starts, with the holds and the retention period.

mod person;

use contract::{
    problem::Problem,
    view::{Erasure, Hold, Retention},
};
use leptos::prelude::*;
pub use person::person;

use super::{Shell, document::Head};
use crate::{
    components::{
        chrome::Section,
        forms::{Dialog, hidden, post_button, reason_field, refusal},
        text::{Precision, empty_state, time},
    },
    words,
};

/// The form that was just posted, so that a refusal loses nothing that was typed.
#[derive(Default)]
pub struct Attempt<'a> {
    pub action: &'a str,
    pub address: &'a str,
    pub days: &'a str,
    pub reason: &'a str,
    pub problem: Option<Problem>,
    pub erasure: Option<Erasure>,
}

impl Attempt<'_> {
    fn refusal_of(&self, action: &str) -> Option<&Problem> {
        self.problem.as_ref().filter(|_| self.action == action)
    }

    fn reason_for(&self, action: &str) -> &str {
        self.refusal_of(action).map_or("", |_| self.reason)
    }
}

fn head(shell: &Shell) -> Head {
    let address = Some(shell.links().page("personal-data"));
    Head { section: Some(Section::PersonalData), address, ..Head::titled("Personal data") }
}

pub fn overview(shell: &Shell, holds: &[Hold], retention: &Retention, attempt: &Attempt) -> String {
    let action = shell.links().page("personal-data");
    shell.render(head(shell), || {
        let problem = attempt.problem.as_ref().filter(|_| attempt.action != "retention");
        let rows = holds.iter().map(|hold| {
            view! {
                <li>
                    <div><p><strong>{hold.address.to_string()}</strong></p>{held_by(hold)}</div>
                    {post_button(action.clone(), "button small", "Open", hidden("address", &hold.address))}
                </li>
            }
        });
        let holds = match holds.is_empty() {
            true => empty_state("Nobody is on hold", "Find a person to keep their values from being erased."),
            false => view! { <ul class="concerns">{rows.collect_view()}</ul> }.into_any(),
        };
        view! {
            <div class="narrow stack">
                <h1>"Personal data"</h1>
                <form class="card stack" method="post" action=action.clone()>
                    {refusal(problem)}
                    <div class="field">
                        <label for="address">"Email address"</label>
                        <input id="address" name="address" inputmode="email" autocomplete="off" required value=attempt.address.to_owned() />
                        <p class="hint">"Finds the plans that wrote to this person, touched their record or mention the address."</p>
                    </div>
                    <div class="buttons"><button class="button primary">"Find"</button></div>
                </form>
                <section class="card flush" aria-label="Holds"><header><h2>"Holds"</h2></header>{holds}</section>
                {retention_card(shell, retention, attempt)}
            </div>
        }
        .into_any()
    })
}

fn held_by(hold: &Hold) -> AnyView {
    view! {
        <p class="muted small">
            {format!("Placed by {}, ", hold.by)}{time(hold.at, Precision::Exact)}{format!(": “{}”", hold.reason)}
        </p>
    }
    .into_any()
}

fn retention_card(shell: &Shell, retention: &Retention, attempt: &Attempt) -> AnyView {
    let standing = match retention.days.zip(retention.starts_at) {
        Some((days, starts_at)) => view! {
            "A plan’s text, names and addresses are erased "<strong>{words::count(days as usize, "day")}</strong>
            " after it ends, unless a hold covers it. This applies from "{time(starts_at, Precision::Exact)}"."
        }
        .into_any(),
        None => "Text, names and addresses are kept until somebody erases them.".into_any(),
    };
    let problem = attempt.refusal_of("retention");
    let days = problem.map(|_| attempt.days.to_owned()).or(retention.days.map(|days| days.to_string()));
    let fields = view! {
        {refusal(problem)}
        <div class="field">
            <label for="days">"Days to keep"</label>
            <input id="days" name="days" type="number" min="1" max="36500" value=days />
            <p class="hint">"Leave it empty for no limit. Erasing starts 24 hours from now, and cannot be undone."</p>
        </div>
        {reason_field("retention", "It is recorded with your name.", attempt.reason_for("retention"))}
    };
    view! {
        <section class="card stack" aria-label="Retention">
            <h2>"Retention"</h2>
            <p>{standing}" Receipts are always kept."</p>
            <div class="buttons">
                <Dialog
                    id="retention".into()
                    opener="Change the period…"
                    title="Retention period"
                    action=shell.links().page("retention")
                    submit="Save"
                    submit_class="button primary"
                    is_open=problem.is_some()
                >
                    {fields}
                </Dialog>
            </div>
        </section>
    }
    .into_any()
}
