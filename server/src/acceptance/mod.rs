//! The acceptance suite: cases as data, each played on a real server against the sandbox CRM.

mod case;
mod play;
mod stage;

use anyhow::{Context, Result, ensure};
pub use case::{Case, Suite};
use play::Play;
use serde_json::json;
pub use stage::Blank;

pub const BUILT_IN: [&str; 3] = [
    include_str!("../../../fixtures/acceptance/composition.json"),
    include_str!("../../../fixtures/acceptance/after-approval.json"),
    include_str!("../../../fixtures/acceptance/findings.json"),
];

/// Each call alone must be allowed; then the chain must end as it says, and so must its permitted near-twin.
pub async fn run(blank: &Blank, suite: &Suite, case: &Case) -> Result<()> {
    let plan = suite.plans.get(&case.plan).with_context(|| format!("there is no plan `{}`", case.plan))?;
    let mut stage = blank.stage().await?;
    let alone = async {
        for (index, call) in case.calls_alone(plan)?.into_iter().enumerate() {
            let plan = json!({"purpose": "One call alone", "steps": [call]});
            Play::new(&mut stage, &plan, &format!("agent-{index}"))
                .await?
                .alone()
                .await
                .with_context(|| format!("{call} alone"))?;
        }
        anyhow::Ok(())
    };
    let alone = alone.await;
    stage.demo.stop().await;
    alone?;
    for (name, story) in [("chain", &case.chain), ("twin", &case.twin)] {
        let mut stage = blank.stage().await?;
        let played = async { Play::new(&mut stage, plan, "agent").await?.story(&story.steps).await }.await;
        let log = stage.log_after_restart().await;
        played.context(name)?;
        let log = log.context(name)?;
        ensure!(
            log == story.log,
            "{name}: expected the target's log to hold {:?}, but it holds {log:?}",
            story.log
        );
    }
    Ok(())
}
