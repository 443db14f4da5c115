//! A page that could not be shown.

use contract::{problem::Problem, view::Frame};
use leptos::prelude::*;

use super::document::{self, Head, sheet};
use crate::{
    components::forms::post_button,
    links::{self, Links},
};

pub fn render(assets: &str, frame: Option<&Frame>, problem: &Problem) -> String {
    let title = problem.code.meaning();
    let home = frame.map_or("/".to_owned(), |frame| Links(&frame.workspace.id).home());
    let onward = view! { <a class="button" href=home>"Go to the start page"</a> };
    message(assets, frame, title, format!("{} {}", problem.detail, problem.fix), onward.into_any())
}

pub fn no_workspace(assets: &str) -> String {
    let text = "You are signed in, but belong to no workspace. Ask an admin to add you to one.";
    let onward = post_button(links::SIGN_OUT.into(), "button", "Sign out", ());
    message(assets, None, "No workspace yet", text.into(), onward)
}

fn message(assets: &str, frame: Option<&Frame>, title: &str, text: String, onward: AnyView) -> String {
    document::render(assets, frame, Head::titled(title), || {
        let content =
            view! { <div class="card stack"><p>{text}</p><div class="buttons">{onward}</div></div> };
        sheet(title.into(), None, content.into_any())
    })
}
