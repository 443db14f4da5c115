//! Every plan that the reader can see, newest first.

use contract::{
    view::{Page, PlanRow},
    vocabulary::PlanState,
};
use leptos::prelude::*;

use super::Shell;
use crate::{
    components::{
        chrome::Section,
        plan_list::{pager, plan_list},
        text::empty_state,
    },
    islands::Live,
    words,
};

pub fn render(shell: &Shell, plans: &Page<PlanRow>, state: Option<PlanState>, is_first_page: bool) -> String {
    let address = |state: Option<PlanState>, after: Option<&String>| {
        let parts =
            [state.map(|state| format!("state={state}")), after.map(|after| format!("after={after}"))];
        let query = parts.into_iter().flatten().collect::<Vec<_>>().join("&");
        shell.links().page(format!("plans?{query}").trim_end_matches('?'))
    };
    shell.render(shell.live("Plans", Section::Plans), || {
        let filters = [None].into_iter().chain(PlanState::ALL.iter().copied().map(Some)).map(|filter| {
            let name = filter.map_or("All", |state| words::state(state).0);
            view! { <a href=address(filter, None) aria-current=(filter == state).then_some("true")>{name}</a> }
        });
        let list = match (plans.items.is_empty(), state) {
            (true, None) => empty_state("No plans yet", "Whatever an agent proposes is listed here."),
            (true, Some(_)) => empty_state("No such plans", "No plan that you can see is in this state."),
            (false, _) => plan_list(&plans.items, shell.links(), None),
        };
        let older = plans.next.as_ref().map(|next| address(state, Some(next)));
        view! {
            <div class="column stack">
                <div id="heading" class="heading"><h1>"Plans"</h1><Live /></div>
                <nav id="filters" class="filters" aria-label="Filter by state">{filters.collect_view()}</nav>
                <div id="list" class="card flush">{list}</div>
                {pager((!is_first_page).then(|| address(state, None)), older)}
            </div>
        }
        .into_any()
    })
}
