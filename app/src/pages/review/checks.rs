//! What was approved, beside what reading it back found.

use contract::view::{CheckView, StepView};
use leptos::prelude::*;

use super::values::shown;

pub fn table(step: &StepView, reveal: &str) -> Option<AnyView> {
    let row = |check: &CheckView| {
        let protected = check.is_protected.then(|| view! { " "<span class="whole">"(protected)"</span> });
        let (class, sign, word) =
            if check.agrees { ("agrees", "✓ ", "Agrees:") } else { ("alert", "✗ ", "Differs:") };
        view! {
            <tr>
                <th scope="row">{check.label.clone()}{protected}</th>
                <td>{shown(&check.expected, reveal)}</td>
                <td class=(!check.agrees).then_some(class)>
                    <span class=class role="img" aria-label=word>{sign}</span>
                    {shown(&check.observed, reveal)}
                </td>
            </tr>
        }
        .into_any()
    };
    (!step.checks.is_empty()).then(|| {
        view! {
            <table class="checks">
                <caption>"Read back afterwards"</caption>
                <thead>
                    <tr><th scope="col">"Field"</th><th scope="col">"Approved"</th><th scope="col">"Found"</th></tr>
                </thead>
                <tbody>{step.checks.iter().map(row).collect_view()}</tbody>
            </table>
        }
        .into_any()
    })
}
