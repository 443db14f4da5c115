//! The list of keyboard shortcuts. `browser::shortcuts` carries them out.

use leptos::prelude::*;

pub fn opener() -> AnyView {
    view! { <button type="button" class="button" popovertarget="shortcuts" data-key="?">"Keyboard shortcuts"</button> }
        .into_any()
}

pub fn help() -> AnyView {
    let rows = [
        (&["j", "k"][..], "Move down and up a list; Enter opens"),
        (&["/"], "Search"),
        (&["i"], "Go to the inbox"),
        (&["a", "Ctrl+Enter"], "Approve, and open the next plan. It takes both, one after the other"),
        (&["r"], "Reject…"),
        (&["e"], "Edit…"),
        (&["n"], "Skip to the next plan"),
        (&["?"], "Show this list"),
    ];
    let rows = rows.map(|(keys, meaning)| {
        let keys = keys.iter().map(|key| view! { <kbd>{*key}</kbd>" " }).collect_view();
        super::text::fact_with(keys, meaning)
    });
    view! {
        <div id="shortcuts" class="dialog" popover="auto" role="dialog" aria-label="Keyboard shortcuts">
            <form class="stack">
                <h2>"Keyboard shortcuts"</h2>
                <dl class="facts">{rows}</dl>
                <div class="choices">
                    <label><input id="use-shortcuts" type="checkbox" checked />"Use shortcuts in this browser"</label>
                </div>
                <button type="button" class="button" popovertarget="shortcuts" popovertargetaction="hide">"Close"</button>
            </form>
        </div>
    }
    .into_any()
}
