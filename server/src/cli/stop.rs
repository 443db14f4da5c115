//! `countersign stop`: the emergency stop, for when the console cannot be reached.

use anyhow::Result;
use clap::Args;
use contract::{ids::AgentId, wording::count};
use serde_json::json;

use super::{complain, location::InWorkspace, print};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    place: InWorkspace,
    /// Stop this agent only
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentId>,
    /// Why, for those who find the stop on
    #[arg(long)]
    reason: String,
}

pub async fn run(Options { place, agent, reason }: Options) -> Result<()> {
    let (workspace, (installation, engine)) = (&place.workspace, place.open().await?);
    // The files say who is told that plans have ended. A broken one must not stand in the way of the stop.
    let configured = async {
        anyhow::Ok(engine.configure(workspace, installation.setup_without_secrets(workspace)?).await?)
    };
    if let Err(error) = configured.await {
        complain(format!("no webhook or notification will tell of this stop: {error:#}"));
    }
    let ended = engine.operators_stop(workspace, agent.as_ref(), &reason).await?;
    engine.shut_down().await;
    if place.json {
        return print(json!({"stopped": true, "plans": ended}));
    }
    print(format!(
        "The emergency stop is on for {}, and has ended {}. A call that was already sent may still take effect.\n\
         A manager or an admin can lift it in the console.",
        agent.map_or_else(|| workspace.to_string(), |agent| format!("{agent} in {workspace}")),
        count(ended.len(), "plan"),
    ))
}
