//! The document around a page's content.

use std::sync::Arc;

use contract::{digest::Digest, view::Frame};
use hydration_context::SsrSharedContext;
use leptos::prelude::*;

use crate::{
    components::{
        chrome::{Section, brand, top_bar},
        shortcuts,
    },
    hidden_characters,
    links::Links,
};

/// What a page inside a workspace needs besides its own view.
pub struct Shell {
    /// Where the embedded files are served.
    pub assets: &'static str,
    pub frame: Frame,
    /// Offer the demo's controls.
    pub is_demo: bool,
}

#[derive(Default)]
pub(super) struct Head {
    pub title: String,
    pub section: Option<Section>,
    /// The page's own address, where it is the answer to a form that was posted elsewhere.
    pub address: Option<String>,
    /// The events after which the page should be fetched again.
    pub stream: Option<String>,
    /// The digest that the page shows, which no live update may change.
    pub digest: Option<Digest>,
    /// What was refused. It stands outside `<main>`, so that live updates leave it there.
    pub refusal: Option<AnyView>,
}

impl Head {
    pub fn titled(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }
}

impl Shell {
    pub(super) fn links(&self) -> Links<'_> {
        Links(&self.frame.workspace.id)
    }

    /// The head of a page that follows the whole workspace.
    pub(super) fn live(&self, title: impl Into<String>, section: Section) -> Head {
        let stream = Some(self.links().events(self.frame.last_receipt));
        Head { section: Some(section), stream, ..Head::titled(title) }
    }

    pub(super) fn render(&self, head: Head, content: impl FnOnce() -> AnyView) -> String {
        render(self.assets, Some(&self.frame), head, content)
    }
}

pub(super) fn render(
    assets: &str,
    frame: Option<&Frame>,
    head: Head,
    content: impl FnOnce() -> AnyView,
) -> String {
    let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
    let html = owner.with(|| document(assets, frame, head, content()).to_html());
    owner.unset();
    // Done to the whole page, so that no component can forget it.
    hidden_characters::spell_out(&html)
}

fn document(assets: &str, frame: Option<&Frame>, head: Head, content: AnyView) -> AnyView {
    let top = match frame {
        Some(frame) => top_bar(frame, head.section, assets),
        None => view! { <header class="plain">{brand(assets)}</header> }.into_any(),
    };
    let scripts = frame.map(|_| {
        view! {
            <link rel="modulepreload" href=format!("{assets}/app.js") />
            <script type="module" src=format!("{assets}/start.js")></script>
        }
    });
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="color-scheme" content="light dark" />
                <title>{format!("{} · Countersign", head.title)}</title>
                <link rel="icon" href=format!("{assets}/icon.svg") />
                <link rel="stylesheet" href=format!("{assets}/style.css") />
                {scripts}
            </head>
            <body data-address=head.address>
                <a class="skip" href="#main">"Skip to the content"</a>
                {top}
                {head.refusal}
                <main
                    id="main"
                    data-live=""
                    data-stream=head.stream
                    data-digest=head.digest.map(|digest| digest.to_string())
                >
                    {content}
                </main>
                {frame.filter(|frame| frame.role.can_own()).map(|_| shortcuts::help())}
            </body>
        </html>
    }
    .into_any()
}

/// A narrow page that holds one form or one message.
pub(super) fn sheet(title: String, back: Option<(String, String)>, content: AnyView) -> AnyView {
    view! {
        <div class="narrow stack">
            {back.map(|(href, name)| view! { <a class="back" href=href>{name}</a> })}
            <h1>{title}</h1>
            {content}
        </div>
    }
    .into_any()
}
