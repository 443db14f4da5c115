//! Admins' pages: a form for each task, what it would invalidate, and what it issued.

mod agents;
pub mod grant_fields;
mod outcome;
pub mod password;
mod people;
pub mod rules;

use contract::{
    problem::Problem,
    view::{Directory, Rules},
};
use leptos::prelude::*;
pub(super) use outcome::affected;
pub use outcome::{confirm, issued};

use super::{
    Shell, Typed,
    document::{Head, sheet},
};
use crate::{
    components::{chrome::Section, forms::refusal},
    links::Links,
};

macro_rules! tasks {
    ($($task:ident = $word:literal,)+) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Task { $($task,)+ }

        impl Task {
            fn word(self) -> &'static str {
                match self { $(Self::$task => $word,)+ }
            }
        }

        impl std::str::FromStr for Task {
            type Err = ();
            fn from_str(word: &str) -> Result<Self, ()> {
                match word { $($word => Ok(Self::$task),)+ _ => Err(()) }
            }
        }
    };
}

tasks! {
    Invite = "invite",
    Person = "person",
    AddAgent = "add-agent",
    Token = "token",
    Grant = "grant",
    Delegation = "delegation",
    Policy = "policy",
    Template = "template",
}

impl Task {
    /// `about` names whom or what it concerns, by ids that need no escaping.
    pub fn address(self, links: Links, about: &[(&str, &str)]) -> String {
        let query: Vec<String> = about.iter().map(|(name, id)| format!("{name}={id}")).collect();
        let page = links.page(&format!("admin/{}", self.word()));
        if query.is_empty() { page } else { format!("{page}?{}", query.join("&")) }
    }

    fn section(self) -> Section {
        if matches!(self, Self::Policy | Self::Template) { Section::Rules } else { Section::Directory }
    }

    /// Where it was started from.
    pub fn home(self, links: Links) -> String {
        links.page(if self.section() == Section::Rules { "rules" } else { "directory" })
    }
}

/// All that a task's form is made from.
pub struct Form<'a> {
    pub task: Task,
    pub directory: &'a Directory,
    pub rules: &'a Rules,
    pub typed: Typed<'a>,
}

struct Content {
    title: String,
    fields: AnyView,
    /// Each button's `do`, label and class. The first is the one that Enter presses.
    buttons: Vec<(&'static str, &'static str, &'static str)>,
}

/// `None` if the person, agent or system that it is about does not exist.
pub fn render(shell: &Shell, form: &Form, problem: Option<&Problem>) -> Option<String> {
    let Content { title, fields, buttons } = match form.task {
        Task::Invite => people::invite(form),
        Task::Person => people::person(form)?,
        Task::AddAgent => agents::add(form),
        Task::Token => agents::token(form)?,
        Task::Grant => agents::grant(form)?,
        Task::Delegation => agents::delegation(form)?,
        Task::Policy => rules::policy(form),
        Task::Template => rules::template(form)?,
    };
    let links = shell.links();
    let buttons = buttons.into_iter().enumerate().map(|(index, (action, label, class))| {
        view! { <button class=class name="do" value=action formnovalidate={index > 0}>{label}</button> }
    });
    let head = Head { section: Some(form.task.section()), ..Head::titled(&title) };
    Some(shell.render(head, || {
        let card = view! {
            <form class="card stack admin" method="post" action=form.task.address(links, &[])>
                {refusal(problem)}
                {fields}
                <div class="buttons">
                    {buttons.collect_view()}
                    <a class="button" href=form.task.home(links)>"Cancel"</a>
                </div>
            </form>
        };
        sheet(title, None, card.into_any())
    }))
}
