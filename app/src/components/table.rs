//! Tables whose rows become cards on a phone.

use leptos::prelude::*;

pub fn table<const N: usize>(
    class: &'static str,
    columns: [&'static str; N],
    rows: impl IntoIterator<Item = [AnyView; N]>,
) -> AnyView {
    keyed_table(class, columns, rows.into_iter().map(|cells| (None, cells)))
}

/// Each row comes with its id, by which a live update finds it again.
pub fn keyed_table<const N: usize>(
    class: &'static str,
    columns: [&'static str; N],
    rows: impl Iterator<Item = (Option<String>, [AnyView; N])>,
) -> AnyView {
    let rows = rows.map(|(id, cells)| {
        let cells = columns.into_iter().zip(cells).map(|(column, content)| cell(column, content));
        view! { <tr id=id>{cells.collect_view()}</tr> }
    });
    let headings = columns.into_iter().map(|column| view! { <th scope="col">{column}</th> });
    view! {
        <table class=class>
            <thead><tr>{headings.collect_view()}</tr></thead>
            <tbody>{rows.collect_view()}</tbody>
        </table>
    }
    .into_any()
}

/// A phone shows `column` beside the cell, in place of the table's head.
pub fn cell(column: &str, content: impl IntoAny) -> AnyView {
    view! { <td data-label=column.to_owned()><div>{content.into_any()}</div></td> }.into_any()
}
