//! Other plans' effects that are like those still pending in this one.

use std::collections::HashSet;

use contract::{
    manifest::Node,
    time::{Span, Timestamp},
    vault::Vault,
    view::AlikeView,
    vocabulary::{NodeKind, SequelKind, StepStatus},
};

use crate::{
    Caller, Result,
    plan::Plan,
    store::{
        Db,
        effects::{self, Phase},
        plans,
    },
    views::Reading,
    wording,
};

const ALIKE_SHOWN_FOR: Span = Span::days(7);
const ALIKE_SHOWN: usize = 10;

pub async fn alike(
    db: &mut Db,
    caller: &Caller,
    plan: &Plan,
    values: &Vault,
    reading: &Reading<'_>,
    now: Timestamp,
) -> Result<Vec<AlikeView>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let pending: Vec<&Node> = plan
        .steps()
        .filter(|(node, status)| node.kind().is_effect() && *status == StepStatus::Pending)
        .map(|(node, _)| node)
        .collect();
    for node in pending {
        let key = plan.alike_key(node, values);
        if found.len() >= ALIKE_SHOWN || !seen.insert(key) {
            continue;
        }
        let done = if node.kind() == NodeKind::Disclosure { "was sent" } else { "was made" };
        for (phase, happened) in
            [(Phase::Sent, "is still unconfirmed"), (Phase::Done, done), (Phase::Rejected, "was rejected")]
        {
            let Some((other, at)) = effects::latest(db, &plan.id, key, phase)
                .await?
                .filter(|(_, at)| now < *at + ALIKE_SHOWN_FOR || phase == Phase::Sent)
            else {
                continue;
            };
            // An undo is alike to the plan that it undoes, and says so already.
            if reading
                .sealed
                .sequel
                .as_ref()
                .is_some_and(|sequel| sequel.kind == SequelKind::Undo && sequel.of == other)
            {
                continue;
            }
            let Some(other) = plans::get(db, &plan.workspace, &other).await? else { continue };
            let whom = if node.effect().is_some_and(|effect| effect.recipients.is_empty()) {
                "for the same record"
            } else {
                "to the same people"
            };
            let is_visible = caller.scope().includes(&other);
            let title = if is_visible { other.summary.title } else { "Another owner's plan".to_owned() };
            let sentence = wording::capital(&format!("another {} {whom} {happened}", reading.noun(node)));
            found.push(AlikeView {
                step: node.id.clone(),
                plan: is_visible.then_some(other.id),
                title,
                state: other.state,
                at,
                sentence,
            });
        }
    }
    Ok(found)
}
