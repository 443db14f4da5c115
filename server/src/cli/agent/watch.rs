//! Follows a plan's receipts until it ends, through lost connections and revisions.

use std::time::Duration;

use anyhow::Result;
use contract::{ids::StepId, time::Span, time::Timestamp, vocabulary::PlanState};
use reqwest::Method;
use serde::Deserialize;

use super::{
    remote::{Refusal, Remote},
    report::{Exit, Report, progress},
};

const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const LAST_LOOK: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Receipt {
    number: u64,
    at: Timestamp,
    state: Option<PlanState>,
    step: Option<StepId>,
    sentence: String,
}

struct Watch<'a> {
    remote: &'a Remote,
    plan: Report,
    /// The number of the last receipt shown.
    cursor: u64,
}

pub async fn follow(remote: &Remote, plan: Report, timeout: Option<Span>) -> Result<(Exit, Report)> {
    let mut watch = Watch { remote, plan, cursor: 0 };
    watch.announce();
    match tokio::time::timeout(timeout.map_or(Duration::MAX, Span::to_std), watch.until_end()).await {
        Ok(exit) => Ok((exit?, watch.plan)),
        Err(_) => {
            // Where the server does not answer just now, the plan is reported as it was last seen.
            let latest = tokio::time::timeout(LAST_LOOK, remote.plan(&watch.plan.id)).await;
            let plan = latest.ok().and_then(|plan| plan.and_then(Report::of).ok()).unwrap_or(watch.plan);
            Ok((plan.exit().unwrap_or(Exit::StillLive), plan))
        }
    }
}

impl Watch<'_> {
    fn announce(&self) {
        progress(format!("Following “{}”, at {}", self.plan.title, self.plan.review_url));
    }

    async fn until_end(&mut self) -> Result<Exit> {
        let mut has_complained = false;
        loop {
            match self.catch_up().await {
                Ok(Some(exit)) => return Ok(exit),
                Ok(None) => has_complained = false,
                Err(error) if error.downcast_ref().is_some_and(|refusal: &Refusal| !refusal.is_passing()) => {
                    return Err(error);
                }
                Err(_) => {
                    if !std::mem::replace(&mut has_complained, true) {
                        progress("The connection was lost. Reconnecting.");
                    }
                    tokio::time::sleep(RECONNECT_AFTER).await;
                }
            }
        }
    }

    async fn catch_up(&mut self) -> Result<Option<Exit>> {
        self.show_receipts().await?;
        self.plan = Report::of(self.remote.plan(&self.plan.id).await?)?;
        if self.cursor < self.plan.last_receipt {
            return Ok(None);
        }
        match &self.plan.superseded_by {
            Some(revision) => {
                (self.plan, self.cursor) = (Report::of(self.remote.plan(revision).await?)?, 0);
                self.announce();
                Ok(None)
            }
            None if self.plan.state.has_ended() => Ok(self.plan.exit()),
            None => anyhow::bail!("the stream closed before the plan had ended"),
        }
    }

    /// Returns at the plan's end. The stream itself would stay open while a step is unconfirmed.
    async fn show_receipts(&mut self) -> Result<()> {
        let path = format!("/plans/{}/events?after={}", self.plan.id, self.cursor);
        let mut stream = self.remote.send(self.remote.request(Method::GET, &path)).await?;
        let (mut unread, mut has_ended) = (Vec::new(), self.plan.state.has_ended());
        while !(has_ended && self.cursor >= self.plan.last_receipt)
            && let Some(chunk) = stream.chunk().await?
        {
            unread.extend(chunk);
            let whole = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            let lines: Vec<u8> = unread.drain(..whole).collect();
            for data in lines.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"data:")) {
                let Receipt { number, at, state, step, sentence } = serde_json::from_slice(data)?;
                let step = step.map(|step| format!(" ({step})")).unwrap_or_default();
                progress(format!("{}  {sentence}{step}", at.format("%H:%M:%SZ")));
                self.cursor = number;
                has_ended |= state.is_some_and(PlanState::has_ended);
            }
        }
        Ok(())
    }
}
