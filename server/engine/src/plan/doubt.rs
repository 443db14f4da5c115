//! After a restore: effects that may have been sent in the time that the database has lost.

use contract::{
    ids::StepId,
    receipt::{Actor, Event},
    stop::Cause,
    time::Timestamp,
    vocabulary::StepStatus,
};

use super::{Flight, Plan, about_step};
use crate::{
    Result,
    store::{Ledger, effects, effects::Phase, vault},
};

impl Plan {
    /// Stops the plan. Until each of its open effects is settled, alike ones of other plans are held.
    pub async fn doubt(&mut self, ledger: &mut Ledger) -> Result<()> {
        if let Some(sealed) = self.manifest.clone() {
            let values = vault::load(ledger.db(), &self.id).await?;
            let open: Vec<_> = (sealed.nodes.iter())
                .filter(|node| node.kind().is_effect() && self.status(&node.id) == Some(StepStatus::Pending))
                .map(|node| (node, self.alike_key(node, &values)))
                .collect();
            for (node, _) in &open {
                self.set_status(&node.id, StepStatus::Unconfirmed);
                self.record(ledger, Event::Doubted, Actor::Server, about_step(node));
            }
            let now = ledger.now;
            effects::record(ledger.db(), self, open, Phase::Sent, now).await?;
        }
        self.stop(ledger, Actor::Server, Cause::Restored.into(), None);
        self.turn_to_next_doubt(ledger.now);
        self.progress.needs_attention |= self.progress.flight.is_some();
        Ok(())
    }

    /// They are looked into one at a time, in the plan's order.
    pub fn turn_to_next_doubt(&mut self, now: Timestamp) {
        if self.progress.flight.is_none() {
            let next = self.doubted().next();
            self.progress.flight = next.map(|step| Flight {
                step,
                started_at: now,
                arguments: None,
                approvers: None,
                tries: 0,
                unknown_since: Some(now),
                resend_at: None,
                accepted_at: None,
                checks: 0,
                check_at: Some(now),
            });
        }
    }

    fn doubted(&self) -> impl Iterator<Item = StepId> {
        self.steps().filter(|(_, status)| *status == StepStatus::Unconfirmed).map(|(node, _)| node.id.clone())
    }

    /// What depends on a step that did not happen cannot have passed the gate.
    pub async fn rule_out_dependants(&mut self, ledger: &mut Ledger, step: &StepId, by: Actor) -> Result<()> {
        let (sealed, mut ruled_out, now) = (self.sealed()?, vec![step], ledger.now);
        for node in &sealed.nodes {
            if !sealed.prerequisites(&node.id).iter().any(|needed| ruled_out.contains(&needed)) {
                continue;
            }
            ruled_out.push(&node.id);
            if self.status(&node.id) == Some(StepStatus::Unconfirmed) {
                effects::set_phase(ledger.db(), &self.id, &node.id, Phase::NotDone, now).await?;
                self.set_status(&node.id, StepStatus::Blocked);
                let about =
                    contract::receipt::About { settlement: self.progress.settlement, ..about_step(node) };
                self.record(ledger, Event::Settled, by.clone(), about);
            }
        }
        Ok(())
    }
}
