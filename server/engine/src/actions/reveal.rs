//! Showing withheld text to a person, once, with a reason and a receipt.

use contract::{
    ids::{PlanId, StepId},
    problem::Code,
    receipt::{About, Event},
    view::Revealed,
    vocabulary::Role,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::required_reason;
use crate::{
    Caller, Engine, Result,
    views::{Reading, values_for},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevealRequest {
    #[schemars(length(min = 1, max = super::MAX_REASON))]
    pub reason: String,
    /// Left out, all that the plan withholds from this person and they may have revealed.
    pub step: Option<StepId>,
}

impl Engine {
    pub async fn reveal(&self, caller: &Caller, id: &PlanId, request: RevealRequest) -> Result<Revealed> {
        let (_, role) =
            caller.person_who_may(&[Role::Owner, Role::Manager, Role::Compliance], "have text revealed")?;
        let reason = required_reason(&request.reason)?;
        let (mut ledger, mut plan) = self.open_plan(caller, id).await?;
        let (sealed, values) = (plan.sealed()?, values_for(ledger.db(), caller, &plan).await?);
        let items = Reading::new(self, &sealed, &values, role).revealable(request.step.as_ref());
        if items.is_empty() {
            return Err(match role {
                Role::Compliance => Code::Forbidden.because(
                    "There is no outgoing text here.",
                    "Only an owner or a manager can have private evidence revealed.",
                ),
                _ => Code::InvalidValue
                    .because("Nothing is withheld here.", "Choose a step that has withheld text.")
                    .at("/step"),
            }
            .into());
        }
        let reason = Some(ledger.keep_reason(Some(id), &reason).await?);
        let receipt = plan.record(
            &mut ledger,
            Event::Revealed,
            caller.actor(),
            About { step: request.step, reason, ..About::default() },
        );
        // The text goes out only once its receipt is durable.
        ledger.commit_plan(&plan).await?;
        Ok(Revealed { plan: plan.id, title: plan.summary.title, receipt, items })
    }
}
