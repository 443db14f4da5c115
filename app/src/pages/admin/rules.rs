//! The workspace's rules and templates, and the forms that change them.

use contract::view::{RuleSummary, Rules, SystemTemplates};
use leptos::prelude::*;

use super::{Content, Form, Shell, Task};
use crate::{
    components::{
        chrome::Section,
        controls::{note, optional, required},
        forms::hidden,
        text::{Precision, empty_state, pill, short_digest, time},
    },
    islands::Live,
    words::Tone,
};

pub fn render(shell: &Shell, rules: &Rules) -> String {
    shell.render(shell.live("Rules", Section::Rules), || {
        let source = if rules.is_edited { ("Edited here", Tone::Accent) } else { ("As installed", Tone::Neutral) };
        view! {
            <div class="column stack">
                <div id="heading" class="heading"><h1>"Rules and templates"</h1><Live /></div>
                <section id="policy" class="card flush" aria-label="Rules">
                    <header>
                        <h2>"Rules"</h2>{pill(source)}<span class="muted small">{short_digest(rules.version)}</span>
                        <a class="button small end" href=Task::Policy.address(shell.links(), &[])>"Edit the rules"</a>
                    </header>
                    <ul class="rules">{rules.rules.iter().map(rule).collect_view()}</ul>
                </section>
                {rules.templates.iter().map(|system| templates(shell, system)).collect_view()}
            </div>
        }
        .into_any()
    })
}

fn rule(rule: &RuleSummary) -> AnyView {
    let expires =
        rule.expires.map(|at| view! { <span class="muted">" Until "{time(at, Precision::Exact)}</span> });
    view! { <li><code>{rule.id.clone()}</code><span>{rule.why.clone()}{expires}</span></li> }.into_any()
}

fn templates(shell: &Shell, of: &SystemTemplates) -> AnyView {
    let title = format!("Templates in {}", of.system_name);
    let entries = of.templates.iter().map(|(id, template)| {
        let href = Task::Template.address(shell.links(), &[("system", &of.system), ("template", id)]);
        view! {
            <article class="entry">
                <header>
                    <h3>{template.name.clone()}</h3><code class="muted">{id.clone()}</code>
                    <a class="button small" href=href aria-label=format!("Edit {}", template.name)>"Edit"</a>
                </header>
                <p class="prose"><strong>{template.subject.clone()}</strong>"\n"{template.body.clone()}</p>
            </article>
        }
    });
    let none = (of.templates.is_empty()).then(|| {
        empty_state("No templates yet", "After reading something private, an agent can send only a template.")
    });
    view! {
        <section id=format!("templates-{}", of.system) class="card flush" aria-label=title.clone()>
            <header>
                <h2>{title.clone()}</h2>
                <a class="button small end" href=Task::Template.address(shell.links(), &[("system", &of.system)])>"Add a template"</a>
            </header>
            {entries.collect_view()}
            {none}
        </section>
    }
    .into_any()
}

pub(super) fn policy(form: &Form) -> Content {
    let hint = "In the Cedar language. It is checked before it is saved, and you see which waiting plans it affects.";
    let text = form.typed.area(required("text", "Rules", hint), 26, &form.rules.policy);
    let was = form.typed.or("was", &form.rules.text_digest.to_string());
    let back = form.rules.is_edited.then_some(("remove", "Go back to the installed rules…", "button"));
    Content {
        title: "Edit the rules".into(),
        fields: view! { {hidden("was", was)}<div class="source">{text}</div> }.into_any(),
        buttons: [("save", "Check and save…", "button primary")].into_iter().chain(back).collect(),
    }
}

pub(super) fn template(form: &Form) -> Option<Content> {
    let typed = form.typed;
    let system = form.rules.templates.iter().find(|of| of.system == typed.text("system"))?;
    let existing = system.templates.get(typed.text("template"));
    let present = existing.cloned().unwrap_or_default();
    let id = match existing {
        Some(_) => hidden("template", typed.text("template")),
        None => {
            typed.line(required("id", "Id", "What agents call it: letters, digits, - and _."), "text", "")
        }
    };
    let blanks = "One line for each blank, such as slots.day = { type = \"string\", format = \"date\" }. \
        A blank can be a number, a date or an enum of choices, and never free text.";
    let fields = (
        hidden("system", &system.system),
        id,
        typed.line(required("name", "Name", ""), "text", &present.name),
        typed.line(required("subject", "Subject", ""), "text", &present.subject),
        typed.area(required("body", "Text", "Write a blank as {day}."), 7, &present.body),
        view! { <div class="source">{typed.area(optional("definition", "Blanks", blanks), 4, &present.definition)}</div> },
        note("No plan is affected: those that are waiting keep the text that they were proposed with."),
    );
    let remove = existing.map(|_| ("remove", "Remove…", "button danger"));
    Some(Content {
        title: existing.map_or("Add a template".into(), |template| format!("Edit “{}”", template.name)),
        fields: fields.into_any(),
        buttons: [("save", "Save", "button primary")].into_iter().chain(remove).collect(),
    })
}
