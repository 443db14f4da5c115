//! An owner's and a manager's home: what needs them, most urgent first, and what else happened lately.

use contract::{
    time::{Span, Timestamp},
    view::{Inbox, PlanRow},
    vocabulary::Role,
};
use leptos::prelude::*;

use super::Shell;
use crate::{
    address::Address,
    components::{
        chrome::Section,
        forms::post_button,
        narrowing::{chips, choice, nothing_matches, search, select},
        plan_list::{Extras, list, plan_list, plan_row},
        text::{empty_state, pill},
    },
    islands::Live,
    links::Links,
    words::{self, Tone, grouped},
};

/// The fields of the address that narrow the inbox. A review carries them on, so that "next" keeps to them.
pub const FILTERS: [&str; 3] = ["search", "agent", "leaves"];
const PRESSING: Span = Span::hours(8);

pub fn render(shell: &Shell, inbox: &Inbox, address: &Address) -> String {
    let title = match shell.frame.waiting_count {
        0 => "Inbox".to_owned(),
        count => format!("({}) Inbox", grouped(count)),
    };
    let links = shell.links();
    shell.render(shell.live(title, Section::Inbox), || {
        let rows = Rows { inbox, links, address };
        let needs = if shell.frame.role == Role::Manager { rows.for_manager() } else { rows.for_owner() };
        let recent = (!inbox.recent.is_empty())
            .then(|| group("recent", "Recent plans", None, plan_list(&inbox.recent, links)));
        let agents =
            [choice("", "All agents")].into_iter().chain(inbox.agents.iter().map(|id| choice(id, id)));
        let agents = (inbox.agents.len() > 1)
            .then(|| select(address.get("agent"), "agent", "Agent", agents.collect()));
        let reach = [choice("", "All"), choice(true, "Leaves the workspace"), choice(false, "Stays inside")];
        view! {
            <div class="column stack">
                <div id="heading" class="heading"><h1>"Inbox"</h1><Live />{demo_control(shell)}</div>
                <div id="narrowing" class="narrowing">
                    {chips(address, "leaves", "Filter by consequence", reach)}
                    {search(address, &["leaves"], agents)}
                </div>
                {needs}
                {recent}
            </div>
        }
        .into_any()
    })
}

struct Rows<'a> {
    inbox: &'a Inbox,
    links: Links<'a>,
    address: &'a Address,
}

impl Rows<'_> {
    fn row(&self, row: &PlanRow, extras: Extras) -> AnyView {
        plan_row(row, self.address.at(self.links.plan(&row.id).review()).to_string(), extras)
    }

    fn waiting(&self) -> impl Iterator<Item = AnyView> {
        self.inbox.waiting.iter().map(|row| {
            let second = row.is_second_approval.then(|| pill(("Second approval", Tone::Accent)));
            let remark = match (row.approvals_given, row.approvals_missing) {
                _ if row.is_under_way => Some("It is under way, and the rest needs approval again."),
                (1.., 1) => Some("Only your approval is missing."),
                (_, 2..) if row.is_second_approval => Some("Its owner has yet to decide."),
                _ => None,
            };
            let extras = Extras::new((second, deadline(row, self.inbox.now)));
            self.row(row, Extras { remark: remark.map(IntoAny::into_any), ..extras })
        })
    }

    fn or_empty(&self, rows: Vec<AnyView>, otherwise: &'static str) -> AnyView {
        match (rows.is_empty(), self.address.is_filtered()) {
            (true, true) => nothing_matches(self.address),
            (true, false) => empty_state("Nothing needs you", otherwise),
            (false, _) => list(rows.into_iter()),
        }
    }

    fn for_owner(&self) -> AnyView {
        let inbox = self.inbox;
        let waiting =
            self.or_empty(self.waiting().collect(), "A plan appears here as soon as an agent proposes it.");
        let count = match (inbox.waiting.len(), inbox.waiting_count as usize) {
            (_, 0) => None,
            (shown, all) if shown < all => Some(format!("The {shown} most urgent of {}", grouped(all))),
            (_, 1) => Some("1 plan".to_owned()),
            (_, all) => Some(format!("{all} plans, most urgent first")),
        };
        let aside = |id, title, note: &str, rows: &[PlanRow]| {
            (!rows.is_empty()).then(|| group(id, title, Some(note.to_owned()), plan_list(rows, self.links)))
        };
        let unconfirmed = "Something was sent, and a manager has to find out whether it happened";
        let unfinished = "Each stays here until somebody takes note of it";
        view! {
            {group("waiting", "Waiting for you", count, waiting)}
            {aside("unconfirmed", "Unconfirmed", unconfirmed, &inbox.unconfirmed)}
            {aside("unfinished", "Approved but not finished", unfinished, &inbox.unfinished)}
        }
        .into_any()
    }

    /// One list. What is unconfirmed comes first, since it holds up like steps of other plans.
    fn for_manager(&self) -> AnyView {
        let inbox = self.inbox;
        let needing = |row, need, remark: &'static str| {
            self.row(row, Extras { remark: Some(remark.into_any()), ..Extras::new(pill(need)) })
        };
        let unconfirmed = inbox.unconfirmed.iter().map(|row| {
            needing(
                row,
                ("Unconfirmed", Tone::Caution),
                "Look in the other system, and say whether it happened.",
            )
        });
        let unfinished = inbox.unfinished.iter().map(|row| {
            needing(
                row,
                ("Did not finish", Tone::Danger),
                "It was approved. See what is left undone, and take note.",
            )
        });
        let rows: Vec<AnyView> = unconfirmed.chain(self.waiting()).chain(unfinished).collect();
        let all = (inbox.waiting_count + inbox.attention_count) as usize;
        let parts = [
            (inbox.unconfirmed.len(), "unconfirmed"),
            (inbox.waiting.len(), "to approve"),
            (inbox.unfinished.len(), "not finished"),
        ];
        let parts =
            parts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        let more = (rows.len() < all).then(|| format!("{} more after these", grouped(all - rows.len())));
        let note = parts.chain(more).collect::<Vec<_>>().join(" · ");
        let otherwise = "Second approvals, unconfirmed steps and plans that did not finish appear here.";
        group("needs", "Needs you", Some(note), self.or_empty(rows, otherwise))
    }
}

fn deadline(row: &PlanRow, now: Timestamp) -> Option<AnyView> {
    let (verb, at) =
        row.stale_at.map(|at| ("Goes stale", at)).or(row.expires_at.map(|at| ("Expires", at)))?;
    let text = format!("{verb} {}", words::time_left(at, now));
    Some(match at.since(now) {
        Span::ZERO => pill(("Evidence too old", Tone::Danger)),
        left if left < PRESSING => pill((text, Tone::Caution)),
        _ => view! { <span>{text}</span> }.into_any(),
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
