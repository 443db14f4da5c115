//! What surrounds every page of a workspace: the bar at the top, and the emergency stop's banner.

use contract::{view::Frame, vocabulary::Role};
use leptos::prelude::*;

use super::{
    forms::post_button,
    text::{Precision, time},
};
use crate::{
    links::{self, Links},
    words,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Inbox,
    History,
    Disclosures,
    Plans,
    Findings,
    Receipts,
    Proof,
    PersonalData,
    Directory,
    Rules,
    Candidates,
}

impl Section {
    /// What a role can open. The first is its home.
    pub fn open_to(role: Role) -> &'static [Self] {
        match role {
            Role::Owner => &[Self::Inbox, Self::History, Self::Plans, Self::Findings, Self::Receipts],
            Role::Manager => &[
                Self::Inbox,
                Self::Disclosures,
                Self::History,
                Self::Plans,
                Self::Findings,
                Self::Receipts,
                Self::Directory,
            ],
            Role::Compliance => &[
                Self::Receipts,
                Self::Plans,
                Self::Findings,
                Self::Disclosures,
                Self::Proof,
                Self::PersonalData,
            ],
            Role::Admin => &[Self::Directory, Self::Rules, Self::Candidates, Self::Receipts],
        }
    }

    fn name_and_address(self, links: Links) -> (&'static str, String) {
        match self {
            Self::Inbox => ("Inbox", links.home()),
            Self::History => ("History", links.page("history")),
            Self::Disclosures => ("Left the workspace", links.page("disclosures")),
            Self::Plans => ("Plans", links.page("plans")),
            Self::Receipts => ("Receipts", links.page("receipts")),
            Self::Findings => ("Findings", links.page("findings")),
            Self::Candidates => ("Candidate rules", links.page("candidates")),
            Self::Proof => ("Proof", links.page("proof")),
            Self::PersonalData => ("Personal data", links.page("personal-data")),
            Self::Directory => ("Directory", links.page("directory")),
            Self::Rules => ("Rules", links.page("rules")),
        }
    }
}

pub fn brand(assets: &str) -> AnyView {
    view! {
        <a class="brand" href="/">
            <img src=format!("{assets}/icon.svg") alt="" width="22" height="22" />
            <span>"Countersign"</span>
        </a>
    }
    .into_any()
}

pub fn top_bar(frame: &Frame, current: Option<Section>, assets: &str) -> AnyView {
    let links = Links(&frame.workspace.id);
    let tabs = Section::open_to(frame.role).iter().map(|&section| {
        let (name, href) = section.name_and_address(links);
        let badge = (section == Section::Inbox && frame.waiting_count > 0)
            .then(|| view! { <span id="waiting-count" class="pill caution">{words::grouped(frame.waiting_count)}</span> });
        let (current, key) =
            ((current == Some(section)).then_some("page"), (section == Section::Inbox).then_some("i"));
        view! { <a href=href aria-current=current data-key=key>{name}{badge}</a> }
    });
    let stop = (frame.may_stop && frame.emergency_stop.is_none()).then(|| {
        view! { <a id="emergency" class="button small danger" href=links.emergency(false, None)>"Emergency stop"</a> }
    });
    view! {
        <header id="top" data-live="">
            <div id="bar" class="bar">
                {brand(assets)}
                {workspace_switcher(frame)}
                <nav aria-label="Main">{tabs.collect_view()}</nav>
                {stop}
                {account_menu(frame)}
            </div>
            {emergency_banner(frame)}
        </header>
    }
    .into_any()
}

fn workspace_switcher(frame: &Frame) -> AnyView {
    let name = frame.workspace.name.clone();
    if frame.workspaces.len() < 2 {
        return view! { <span class="workspace">{name}</span> }.into_any();
    }
    let choices = frame.workspaces.iter().map(|workspace| {
        let current = (*workspace == frame.workspace).then_some("true");
        view! { <a href=Links(&workspace.id).home() aria-current=current>{workspace.name.clone()}</a> }
    });
    view! {
        <details id="workspaces" class="menu" name="menu">
            <summary class="workspace">{name}</summary>
            <nav class="sheet" aria-label="Workspaces">{choices.collect_view()}</nav>
        </details>
    }
    .into_any()
}

fn account_menu(frame: &Frame) -> AnyView {
    let name = &frame.person.name;
    let initials: String = name.split_whitespace().filter_map(|word| word.chars().next()).take(2).collect();
    view! {
        <details id="account" class="menu account" name="menu">
            <summary>
                <span class="avatar" aria-hidden="true">{initials}</span>
                <span class="name">{name.clone()}</span>
            </summary>
            <div class="sheet">
                <p>
                    <strong>{words::role(frame.role)}</strong>
                    <span class="muted">{frame.person.email.clone()}</span>
                </p>
                {frame.role.can_own().then(super::shortcuts::opener)}
                <a class="button" href=Links(&frame.workspace.id).page("password")>"Change password"</a>
                <a class="button" href=Links(&frame.workspace.id).page("sign-ins")>"Your sign-ins"</a>
                {post_button(links::SIGN_OUT.into(), "button", "Sign out", ())}
            </div>
        </details>
    }
    .into_any()
}

fn emergency_banner(frame: &Frame) -> Option<AnyView> {
    let stop = frame.emergency_stop.as_ref()?;
    let lift = frame.may_stop.then(|| {
        view! { <a class="button small" href=Links(&frame.workspace.id).emergency(true, None)>"Lift the stop…"</a> }
    });
    let banner = view! {
        <div id="emergency-banner" class="banner" role="alert">
            <p>
                <strong>"The emergency stop is on. "</strong>
                "No agent can read or change anything. "
                {stop.by.as_ref().map_or("Countersign was restored from a backup, ".to_owned(), |by| format!("Pressed by {by}, "))}
                {time(stop.at, Precision::Minute)}
                {stop.reason.as_ref().map_or(".".to_owned(), |reason| format!(": “{reason}”"))}
            </p>
            {lift}
        </div>
    };
    Some(banner.into_any())
}
