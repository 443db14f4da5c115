//! Parts of forms. All are plain POSTs.

use contract::problem::Problem;
use leptos::prelude::*;

pub fn hidden(name: &'static str, value: impl ToString) -> AnyView {
    view! { <input type="hidden" name=name value=value.to_string() /> }.into_any()
}

/// Use this for every `<textarea>`: Leptos writes that element's children without escaping them.
#[component]
pub fn TextArea(
    id: String,
    name: String,
    text: String,
    #[prop(default = 3)] rows: usize,
    #[prop(optional)] required: bool,
    #[prop(optional)] autofocus: bool,
    #[prop(optional)] is_faulty: bool,
) -> impl IntoView {
    // A browser drops one line break at the start, so give it one that is not the text's.
    let escaped = format!("\n{}", text.replace('&', "&amp;").replace('<', "&lt;"));
    view! {
        <textarea
            id=id
            name=name
            rows=rows
            required=required
            autofocus=autofocus
            aria-invalid=is_faulty.then_some("true")
            inner_html=escaped
        ></textarea>
    }
    .into_any()
}

/// The options of a `<select>`, from values with their labels.
pub fn options(choices: impl IntoIterator<Item = (String, String)>, chosen: &str) -> AnyView {
    let option = |(value, label): (String, String)| {
        let is_chosen = value == chosen;
        view! { <option value=value selected=is_chosen>{label}</option> }
    };
    choices.into_iter().map(option).collect_view().into_any()
}

pub fn reason_field(form: &str, hint: &'static str, typed: &str) -> AnyView {
    let id = format!("{form}-reason");
    view! {
        <div class="field">
            <label for=id.clone()>"Reason"</label>
            <TextArea id name="reason".into() text=typed.into() required=true autofocus=true />
            <p class="hint">{hint}</p>
        </div>
    }
    .into_any()
}

/// A form that is only a button.
pub fn post_button(
    action: String,
    class: &'static str,
    label: &'static str,
    fields: impl IntoAny,
) -> AnyView {
    view! {
        <form method="post" action=action>
            {fields.into_any()}
            <button class=class>{label}</button>
        </form>
    }
    .into_any()
}

pub fn submit_or_cancel(label: &'static str, class: &'static str, back: String) -> AnyView {
    view! {
        <div class="buttons">
            <button class=class>{label}</button>
            <a class="button" href=back>"Cancel"</a>
        </div>
    }
    .into_any()
}

pub fn refusal(problem: Option<&Problem>) -> Option<AnyView> {
    problem.map(|problem| {
        view! {
            <div class="notice danger" role="alert">
                <p><strong>{problem.detail.clone()}</strong></p>
                <p>{problem.fix.clone()}</p>
            </div>
        }
        .into_any()
    })
}

/// A button that opens a small form over the page, which a browser does without JavaScript.
#[component]
pub fn Dialog(
    id: String,
    opener: &'static str,
    title: &'static str,
    action: String,
    submit: &'static str,
    #[prop(default = "button danger solid")] submit_class: &'static str,
    /// Shows the form in the page, as when it comes back refused.
    is_open: bool,
    /// The shortcut that opens it.
    #[prop(optional_no_strip)]
    shortcut: Option<&'static str>,
    children: Children,
) -> impl IntoView {
    let cancel = (!is_open).then(|| {
        view! {
            <button type="button" class="button" popovertarget=id.clone() popovertargetaction="hide">
                "Cancel"
            </button>
        }
    });
    view! {
        <button id=format!("open-{id}") type="button" class="button opener" popovertarget=id.clone() data-key=shortcut>
            {opener}
        </button>
        <div id=id class="dialog" popover=(!is_open).then_some("auto") role="dialog" aria-label=title>
            <form class="stack" method="post" action=action>
                <h2>{title}</h2>
                {children()}
                <div class="buttons">
                    <button class=submit_class>{submit}</button>
                    {cancel}
                </div>
            </form>
        </div>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_break_out_of_a_text_area() {
        let html = reason_field("reject", "", "</textarea><b>&lt;").to_html();
        assert!(html.contains("&lt;/textarea>&lt;b>&amp;lt;</textarea>"), "{html}");
    }
}
