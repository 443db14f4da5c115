//! An agent's side: commands that reach a server with a token, and need no installation.

mod bridge;
mod remote;
mod report;
mod watch;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
pub use bridge::bridge;
use clap::Args;
use contract::{ids::PlanId, time::Span};
pub use remote::Address;
use remote::{Refusal, Remote};
use report::{Exit, Report};
use reqwest::header::HeaderValue;

#[derive(Args)]
pub struct Following {
    #[command(flatten)]
    address: Address,
    /// Stop waiting after this long, such as 90s or 2h. The plan goes on
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// Print the plan, or the refusal, as one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
#[command(after_help = report::EXIT_CODES)]
pub struct ProposeOptions {
    /// A JSON file, or - for standard input
    file: PathBuf,
    /// Follow the plan until it ends. --timeout implies it
    #[arg(long)]
    wait: bool,
    /// An Idempotency-Key: for 24 hours by default, it gives the same plan, even one that has finished
    #[arg(long)]
    key: Option<HeaderValue>,
    #[command(flatten)]
    following: Following,
}

#[derive(Args)]
#[command(after_help = report::EXIT_CODES)]
pub struct WatchOptions {
    /// A plan's id, or its review link
    #[arg(value_parser = plan_id)]
    plan: PlanId,
    #[command(flatten)]
    following: Following,
}

fn plan_id(text: &str) -> Result<PlanId, &'static str> {
    let path = text.split(['?', '#']).next().unwrap_or(text);
    let from_id = path.rsplit("/plans/").next().unwrap_or(path);
    from_id.split('/').next().and_then(|id| id.parse().ok()).ok_or("give a plan's id or its review link")
}

pub async fn propose(ProposeOptions { file, wait, key, following }: ProposeOptions) -> Result<ExitCode> {
    let proposal = super::input::whole(&file)?;
    let work = async {
        let remote = Remote::in_workspace(&following.address).await?;
        let plan = remote.propose(proposal, key).await.with_context(|| file.display().to_string())?;
        let report = Report::of(plan)?;
        if report.state.has_ended() || !(wait || following.timeout.is_some()) {
            return Ok((report.exit().unwrap_or(Exit::Success), report));
        }
        watch::follow(&remote, report, following.timeout).await
    };
    conclude(work.await, following.json)
}

pub async fn watch(WatchOptions { plan, following }: WatchOptions) -> Result<ExitCode> {
    let work = async {
        let remote = Remote::in_workspace(&following.address).await?;
        watch::follow(&remote, Report::of(remote.plan(&plan).await?)?, following.timeout).await
    };
    conclude(work.await, following.json)
}

fn conclude(outcome: Result<(Exit, Report)>, as_json: bool) -> Result<ExitCode> {
    let exit = match outcome {
        Ok((exit, report)) => {
            super::print(if as_json { report.document.to_string() } else { report.to_string() })?;
            exit
        }
        Err(error) => {
            let Some(refusal) = error.downcast_ref::<Refusal>() else { return Err(error) };
            if as_json {
                super::print(&refusal.document)?;
            }
            report::progress(format!("countersign: {error:#}"));
            if refusal.is_passing() || refusal.status == 401 { Exit::Failure } else { Exit::Refused }
        }
    };
    Ok(ExitCode::from(exit as u8))
}
