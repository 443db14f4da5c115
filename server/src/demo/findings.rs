//! The demo's findings. One agent reports each from configuration, another refutes it from the log, and it is corrected.

use contract::finding::{Critique, Report};
use engine::Result;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Demo,
    plans::{People, Scene},
};

#[derive(Deserialize)]
struct Script {
    author: String,
    critic: String,
    /// What the CRM has done by itself.
    activity: Value,
    /// Reports that no critic has got to.
    unchecked: Vec<Report>,
    scenarios: Vec<Scenario>,
}

#[derive(Deserialize)]
struct Scenario {
    plausible: Report,
    critique: Critique,
    corrected: Report,
    /// A proposal, in which `{finding}` is filled in.
    fix: Option<Value>,
}

impl Demo {
    pub(super) async fn play_findings(&self, people: &People) -> Result<()> {
        let script: Script = serde_json::from_str(include_str!("../../../fixtures/demo/findings.json"))?;
        self.crm(Method::POST, &["activity"], Some(script.activity)).await?;
        let (author, critic) = (self.agent(&script.author).await?, self.agent(&script.critic).await?);
        for report in &script.unchecked {
            self.engine.report_finding(&author, report, None).await?;
        }
        for Scenario { plausible, critique, corrected, fix } in script.scenarios.iter().rev() {
            let reported = self.engine.report_finding(&author, plausible, None).await?;
            // A first start that was cut short has been here.
            if !reported.is_new {
                continue;
            }
            let id = reported.finding.row.id;
            self.engine.critique(&critic, &id, critique, None).await?;
            self.engine.revise_finding(&author, &id, corrected, None).await?;
            if let Some(fix) = fix {
                let proposal = serde_json::from_str(&fix.to_string().replace("{finding}", id.as_str()))?;
                self.play(&Scene { agent: script.author.clone(), proposal, then: Vec::new() }, people)
                    .await?;
            }
        }
        Ok(())
    }
}
