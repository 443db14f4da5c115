//! One step in the diagram. Its outline and its words both say what sort it is.

use contract::{
    view::{StepChange, StepView},
    vocabulary::{NodeKind, StepStatus},
};
use leptos::prelude::*;

use super::{
    layout::{Area, Family, Item, STEP_WIDTH},
    text,
};
use crate::words;

const INSET: f32 = 12.0;
const TEXT_WIDTH: f32 = STEP_WIDTH - 2.0 * INSET;
const TITLE_SIZE: f32 = 13.5;
const TITLE_LEADING: f32 = 17.0;

/// How much room a step needs. Its status has no part in this, so that nothing moves as the plan runs.
pub fn measure(step: &StepView) -> Item {
    let family = match step.kind {
        NodeKind::Decision => Family::Checkpoint,
        NodeKind::Inference => Family::Conclusion,
        NodeKind::Mutation | NodeKind::Disclosure | NodeKind::Wait => Family::Effect,
        NodeKind::Read | NodeKind::Verification => Family::Other,
    };
    Item { height: 55.0 + TITLE_LEADING * title_lines(step).len().max(1) as f32, family }
}

fn title_lines(step: &StepView) -> Vec<String> {
    text::wrap(&words::telling_title(step), TEXT_WIDTH - 6.0, TITLE_SIZE, 2)
}

/// `emphasis` holds the classes for how the step stands to the selection and to the verdict.
pub fn shape(
    step: &StepView,
    area: Area,
    href: String,
    emphasis: &str,
    is_selected: bool,
    is_fold: bool,
) -> AnyView {
    let status = words::status(step);
    let class = format!(
        "step {}{}{}{} {emphasis}",
        step.kind,
        if step.private { " private" } else { "" },
        if step.stop.is_some() { " stopped" } else { "" },
        if status.is_moot { " moot" } else { "" },
    );
    let x = if step.kind == NodeKind::Decision { INSET + 12.0 } else { INSET };
    let one_line = |line: &str, size| text::wrap(line, STEP_WIDTH - x - 8.0, size, 1).concat();
    let title = title_lines(step).into_iter().zip(0_u8..).map(|(line, number)| {
        view! { <text class="title" x=x y=41.0 + TITLE_LEADING * f32::from(number)>{line}</text> }
    });
    let change = step.change.map(|change| match change {
        StepChange::Added => "New",
        StepChange::Changed => "Changed",
    });
    // Nearly every read and conclusion is done before the review, so saying so on each is only noise.
    let is_settled_evidence =
        step.status == StepStatus::Done && matches!(step.kind, NodeKind::Read | NodeKind::Inference);
    let description = [Some(&*step.tag), Some(&step.title), Some(&step.caption), Some(status.word), change]
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(". ");

    let sheaf = [8, 4].into_iter().filter(|_| is_fold).map(|offset| {
        view! { <path class="sheaf" d=outline(step.kind, area.height) transform=format!("translate({offset} {offset})") /> }
    });
    view! {
        <g id=format!("shape-{}", step.id) transform=format!("translate({} {})", area.x, area.y)>
            <a
                class=class
                href=href
                data-step=step.id.to_string()
                data-status=step.status.as_str()
                aria-current=if is_selected { "true" } else { "false" }
            >
                <title>{description}</title>
                <path class="halo" d=outline(step.kind, area.height) />
                {sheaf.collect_view()}
                <path class="outline" d=outline(step.kind, area.height) />
                <text class="tag" x=x y="22">{one_line(&step.tag.to_uppercase(), 9.8)}</text>
                {title.collect_view()}
                <text class="caption" x=x y=area.height - 13.0>{one_line(&step.caption, 10.6)}</text>
                {(!is_settled_evidence).then(|| badge(status.word, status.tone.class(), 0.0))}
                {change.map(|word| badge(word, "accent", area.height))}
            </a>
        </g>
    }
    .into_any()
}

/// A word astride the step's top or bottom border.
fn badge(word: &'static str, tone: &str, y: f32) -> AnyView {
    let width = (text::width(word, 10.0) + 14.0).round();
    let x = STEP_WIDTH - 18.0 - width;
    view! {
        <g class=format!("badge {tone}")>
            <rect x=x y=y - 8.0 width=width height="16" rx="8" />
            <text x=x + width / 2.0 y=y + 3.5>{word}</text>
        </g>
    }
    .into_any()
}

fn outline(kind: NodeKind, height: f32) -> String {
    let rounded = |radius: f32| {
        let (across, down) = (STEP_WIDTH - 2.0 * radius, height - 2.0 * radius);
        let (r, arc) = (radius, format!("a{radius} {radius} 0 0 1"));
        format!(
            "M{r} 0h{across}{arc} {r} {r}v{down}{arc} -{r} {r}h-{across}{arc} -{r} -{r}v-{down}{arc} {r} -{r}z"
        )
    };
    match kind {
        // Points out of the workspace.
        NodeKind::Disclosure => {
            let (across, half) = (STEP_WIDTH - 16.0, height / 2.0);
            format!("M0 0h{across}l16 {half}l-16 {half}H0z")
        }
        NodeKind::Mutation => {
            let (across, down) = (STEP_WIDTH - 18.0, height - 18.0);
            format!("M9 0h{across}l9 9v{down}l-9 9H9l-9 -9V9z")
        }
        NodeKind::Decision => rounded(height / 2.0),
        NodeKind::Read | NodeKind::Inference | NodeKind::Wait | NodeKind::Verification => rounded(9.0),
    }
}
