//! Pressing and lifting the emergency stop, of the workspace or of one agent.

use contract::{ids::AgentId, problem::Problem};
use leptos::prelude::*;

use super::{
    Shell,
    document::{Head, sheet},
};
use crate::components::forms::{reason_field, refusal, submit_or_cancel};

pub fn render(
    shell: &Shell,
    is_lifting: bool,
    agent: Option<&AgentId>,
    reason: &str,
    problem: Option<&Problem>,
) -> String {
    let whom =
        agent.map_or_else(|| format!("every agent in {}", shell.frame.workspace.name), AgentId::to_string);
    let (title, effect, submit, class) = if is_lifting {
        let effect = "Reading and proposing can start again. Plans that the stop ended stay ended.";
        (format!("Lift the stop on {whom}"), effect, "Lift the stop", "button primary")
    } else {
        let effect = "Every plan that is running or awaiting approval ends for good, and nothing more is \
            read, changed or sent until the stop is lifted. What has been sent cannot be called back.";
        (format!("Stop {whom}"), effect, "Stop now", "button danger solid")
    };
    let links = shell.links();
    let back = if agent.is_some() { links.page("directory") } else { links.home() };
    shell.render(Head::titled(&title), || {
        let form = view! {
            <form class="card stack" method="post" action=links.emergency(is_lifting, agent)>
                {refusal(problem)}
                <p>{effect}</p>
                {reason_field("emergency", "It is recorded with your name.", reason)}
                {submit_or_cancel(submit, class, back)}
            </form>
        };
        sheet(title, None, form.into_any())
    })
}
