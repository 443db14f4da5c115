//! What waits for the reader, what was approved and did not finish, and what else happened lately.

use contract::view::Inbox;
use leptos::prelude::*;

use super::Shell;
use crate::{
    components::{chrome::Section, forms::post_button, plan_list::plan_list, text::empty_state},
    islands::Live,
};

pub fn render(shell: &Shell, inbox: &Inbox) -> String {
    let title = match inbox.waiting_count {
        0 => "Inbox".to_owned(),
        count => format!("({count}) Inbox"),
    };
    let links = shell.links();
    shell.render(shell.live(title, Section::Inbox), || {
        let waiting = match inbox.waiting.is_empty() {
            true => empty_state("Nothing needs you", "A plan appears here as soon as an agent proposes it."),
            false => plan_list(&inbox.waiting, links, Some(inbox.now)),
        };
        let count = match (inbox.waiting.len(), inbox.waiting_count as usize) {
            (_, 0) => None,
            (shown, all) if shown < all => Some(format!("The {shown} that expire first, of {all}")),
            (_, all) => Some(crate::words::count(all, "plan")),
        };
        let unfinished = (!inbox.unfinished.is_empty()).then(|| {
            let note = "Each stays here until somebody takes note of it".to_owned();
            group(
                "unfinished",
                "Approved but not finished",
                Some(note),
                plan_list(&inbox.unfinished, links, None),
            )
        });
        let unconfirmed = (!inbox.unconfirmed.is_empty()).then(|| {
            let note = "Something was sent, and a manager has to find out whether it happened".to_owned();
            group("unconfirmed", "Needs attention", Some(note), plan_list(&inbox.unconfirmed, links, None))
        });
        let recent = (!inbox.recent.is_empty())
            .then(|| group("recent", "Recent plans", None, plan_list(&inbox.recent, links, None)));
        view! {
            <div class="column stack">
                <div id="heading" class="heading"><h1>"Inbox"</h1><Live />{demo_control(shell)}</div>
                {unconfirmed}
                {group("waiting", "Waiting for you", count, waiting)}
                {unfinished}
                {recent}
            </div>
        }
        .into_any()
    })
}

fn group(id: &'static str, title: &'static str, note: Option<String>, content: AnyView) -> AnyView {
    view! {
        <section id=id class="card flush" aria-label=title>
            <header><h2>{title}</h2><p class="muted">{note}</p></header>
            {content}
        </section>
    }
    .into_any()
}

fn demo_control(shell: &Shell) -> Option<AnyView> {
    shell.is_demo.then(|| {
        let action = shell.links().page("demo/propose");
        view! {
            <div class="demo">
                <span class="pill accent">"Demo"</span>
                {post_button(action, "button small", "Have the agent propose a plan", ())}
            </div>
        }
        .into_any()
    })
}
