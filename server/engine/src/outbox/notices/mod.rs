//! Telling people that a plan needs them. Notices are kept with the receipts that cause them, and leave in batches.

mod batch;
pub(super) mod channels;
mod text;

use connectors::Connection;
use contract::{
    ids::WorkspaceId,
    receipt::{Event, Receipt},
    stop::Cause,
    time::Span,
    vocabulary::{Notice, PlanState, StepStatus},
};
use serde::Deserialize;

use super::WebhookEntry;
use crate::{
    Result, Setup,
    store::{Db, notices, plans},
};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notifications {
    /// How long a notice waits for others to join it.
    pub batch: Span,
    /// How long before a round's end its reviewers are reminded.
    pub remind_before: Span,
    pub email: Option<Connection>,
    pub slack: Option<channels::SlackEntry>,
    pub webhook: Option<WebhookEntry>,
}

impl Default for Notifications {
    fn default() -> Self {
        Self {
            batch: Span::minutes(2),
            remind_before: Span::hours(6),
            email: None,
            slack: None,
            webhook: None,
        }
    }
}

/// Whether a notice still holds is settled when its batch is made.
pub async fn keep(db: &mut Db, workspace: &WorkspaceId, setup: &Setup, receipts: &[Receipt]) -> Result<()> {
    let settings = &setup.settings.notifications;
    for receipt in receipts.iter().filter(|_| setup.outlets.notifies) {
        let (about, soon) = (&receipt.about, receipt.at + settings.batch);
        let Some(plan) = &about.plan else { continue };
        let is_waiting = about.state == Some(PlanState::AwaitingApproval);
        match receipt.event {
            Event::Sealed | Event::RoundOpened if is_waiting => {
                notices::add(db, workspace, plan, Notice::Waiting, soon).await?;
                let ends_at =
                    plans::get(db, workspace, plan).await?.and_then(|plan| plan.progress.expires_at);
                if let Some(remind_at) =
                    ends_at.map(|end| end - settings.remind_before).filter(|at| *at > soon)
                {
                    notices::add(db, workspace, plan, Notice::Expiring, remind_at).await?;
                }
            }
            Event::Reassigned => notices::add(db, workspace, plan, Notice::Waiting, soon).await?,
            Event::Approved | Event::Rejected | Event::Superseded if !is_waiting => {
                notices::forget(db, plan, Notice::Expiring).await?;
            }
            // An agent that takes its own plan back needs nobody.
            Event::Stopped if about.stop.as_ref().is_none_or(|stop| stop.cause != Cause::Cancelled) => {
                notices::add(db, workspace, plan, Notice::Stopped, soon).await?;
            }
            Event::Outcome | Event::Checked if about.status == Some(StepStatus::Unconfirmed) => {
                notices::add(db, workspace, plan, Notice::Unconfirmed, soon).await?;
            }
            _ => {}
        }
    }
    Ok(())
}
