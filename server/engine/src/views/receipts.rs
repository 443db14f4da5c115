//! Receipts, each with a sentence made from the receipt and the catalog alone.

use contract::{
    finding::CriticVerdict,
    receipt::{Actor, Event, Export, Outcome, Receipt},
    view::ReceiptView,
    vocabulary::{PlanState, Role, SequelKind, Settlement, StepStatus, Verification},
};

use super::status::stop_sentence;
use crate::{
    Engine, Result,
    wording::{capital, count, label, lower},
};

impl Engine {
    pub(crate) fn explained_texts(&self, texts: Vec<(u64, String)>) -> Result<Vec<ReceiptView>> {
        texts.iter().map(|(_, text)| Ok(self.explained(serde_json::from_str(text)?))).collect()
    }

    pub(super) fn explained(&self, receipt: Receipt) -> ReceiptView {
        ReceiptView { sentence: self.sentence(&receipt), receipt }
    }

    fn sentence(&self, Receipt { event, actor, about, .. }: &Receipt) -> String {
        let who = match actor {
            Actor::Person { role: Role::Compliance, .. } => "Compliance".to_owned(),
            Actor::Person { role, .. } => capital(role.as_str()),
            Actor::Agent { .. } => "The agent".to_owned(),
            Actor::Server => "The operator".to_owned(),
        };
        let entry = about.operation.as_ref().and_then(|operation| self.entry(&operation.revision));
        let tool =
            about.operation.as_ref().map(|operation| label(operation.name.tool(), None)).unwrap_or_default();
        let thing = entry
            .as_ref()
            .and_then(|entry| entry.noun.as_deref())
            .map_or_else(|| format!("“{tool}”"), |noun| format!("the {noun}"));
        let agent = about.agent.as_ref().map_or("the workspace".to_owned(), ToString::to_string);
        let labelled = about.finding.as_ref().map(|finding| format!("; its label is {}", finding.label));
        let labelled = labelled.unwrap_or_default();
        match event {
            Event::Drafted => "The agent began a draft".to_owned(),
            Event::Read => {
                let read = entry.as_ref().and_then(|entry| entry.sentence.clone()).unwrap_or(tool);
                if about.outcome == Some(Outcome::Succeeded) {
                    read
                } else {
                    format!("Could not {}", lower(&read))
                }
            }
            Event::Sealed => {
                let did = if about.related_plan.is_some() { "revised the plan" } else { "proposed the plan" };
                match about.state {
                    Some(PlanState::Forbidden) => format!("{who} {did}; the rules do not allow it"),
                    Some(PlanState::AwaitingApproval) => format!("{who} {did}; it needs approval"),
                    _ => format!("{who} {did}; it needs no approval"),
                }
            }
            Event::Approved => format!("{who} approved"),
            Event::Rejected => format!("{who} rejected"),
            Event::Withdrawn => format!("{who} withdrew their approval"),
            Event::Reassigned => format!("{who} handed the review to somebody else"),
            Event::RoundOpened => "Asked for approval again".to_owned(),
            Event::Expired if about.digest.is_none() => "The draft expired".to_owned(),
            Event::Expired => "Expired while waiting for approval".to_owned(),
            Event::Superseded => "Replaced by a newer version".to_owned(),
            Event::Followed if about.sequel == Some(SequelKind::Undo) => {
                format!("{who} asked for it to be undone")
            }
            Event::Followed => format!("{who} had the rest proposed again"),
            Event::Intent if about.state == Some(PlanState::Reconciling) => {
                format!("Checks passed; sending {thing} again, which cannot happen twice")
            }
            Event::Intent => format!("Checks passed; sending {thing}"),
            Event::Outcome if about.status == Some(StepStatus::Unconfirmed) => {
                capital(&format!("{thing} is unconfirmed; checking"))
            }
            Event::Settled => match about.settlement {
                Some(Settlement::Happened) => format!("{who} found that {thing} happened"),
                Some(Settlement::DidNotHappen) => format!("{who} found that {thing} did not happen"),
                Some(Settlement::Abandoned) | None => {
                    format!("{who} gave up finding out whether {thing} happened")
                }
            },
            Event::Checked if about.stop.is_some() => {
                format!("Checked {thing}. {}", about.stop.as_ref().map(stop_sentence).unwrap_or_default())
            }
            Event::Outcome => capital(&match about.outcome {
                Some(Outcome::Succeeded) if about.status == Some(StepStatus::Unverifiable) => {
                    format!("{thing} was accepted, and cannot be read back")
                }
                Some(Outcome::Succeeded) => format!("{thing} was accepted"),
                Some(Outcome::Conflict) => {
                    format!("{thing} was not made, because the record had just changed")
                }
                Some(Outcome::Unavailable) => format!("{thing} did not get through, so it did not happen"),
                Some(Outcome::Refused | Outcome::NotFound | Outcome::Forbidden) => {
                    format!("{thing} was refused, so it did not happen")
                }
                Some(Outcome::Unknown) | None => format!("{thing} is unconfirmed; checking"),
            }),
            Event::Checked if about.status == Some(StepStatus::Verified) => {
                format!("Read {thing} back; it is as approved")
            }
            Event::Checked => {
                format!("The system's log shows {thing} and nothing else; it cannot be read back")
            }
            Event::Held => format!("Holding {thing} while a similar one is unconfirmed"),
            Event::WaitStarted => "Began waiting".to_owned(),
            Event::WaitEnded => "Finished waiting".to_owned(),
            Event::Completed if about.verification == Some(Verification::Partial) => {
                "Finished; not everything could be read back".to_owned()
            }
            Event::Completed => "Finished".to_owned(),
            Event::Stopped => {
                format!("Stopped. {}", about.stop.as_ref().map(stop_sentence).unwrap_or_default())
            }
            Event::Refused => "Refused a step that the agent asked for".to_owned(),
            Event::Revealed => format!("{who} had withheld text revealed"),
            Event::Exported => match about.export {
                Some(Export::Bundle) => format!("{who} exported the audit bundle"),
                Some(Export::PersonalData) => format!("{who} exported what concerns one person"),
                _ if about.filter.is_some() => format!("{who} exported some of the receipts"),
                _ => format!("{who} exported all receipts"),
            },
            Event::ErasureOrdered => format!("{who} ordered one person's values to be erased"),
            Event::Erased => {
                let values = count(about.count.unwrap_or(0) as usize, "stored value");
                match about.days {
                    Some(days) => format!("Erased {values}, kept for {}", count(days as usize, "day")),
                    None => format!("{who} erased {values}"),
                }
            }
            Event::HoldPlaced => format!("{who} put one person's values on hold"),
            Event::HoldReleased => format!("{who} released a hold"),
            Event::RetentionChanged => match about.days {
                Some(days) => format!("{who} set values to be kept for {}", count(days as usize, "day")),
                None => format!("{who} removed the retention period"),
            },
            Event::Acknowledged => format!("{who} took note that it did not finish"),
            Event::EmergencyStop => format!("{who} pressed the emergency stop for {agent}"),
            Event::Restored => {
                "The database was put back to an earlier state, so the emergency stop came on".to_owned()
            }
            Event::Doubted => capital(&format!("{thing} may have happened since the backup; checking")),
            Event::StopLifted => format!("{who} lifted the emergency stop for {agent}"),
            Event::MemberChanged => about.role.map_or(format!("{who} changed a person's access"), |role| {
                format!("{who} gave a person the role {role}")
            }),
            Event::AuthorityChanged => format!("{who} set what {agent} may do"),
            Event::TokenRotated => format!("{who} replaced the token of {agent}"),
            Event::PasswordReset => format!("{who} reset a person's password"),
            Event::PasswordChosen => format!("{who} chose a password"),
            Event::FindingReported => match &about.finding {
                Some(finding) if finding.round > 1 => format!("The agent revised a finding{labelled}"),
                _ => format!("The agent reported a finding{labelled}"),
            },
            Event::FindingCritiqued => {
                let critic = if *actor == Actor::Server { "The built-in critic" } else { "A critic" };
                match about.critique {
                    Some(CriticVerdict::Accept) => format!("{critic} accepted a finding's claims{labelled}"),
                    Some(CriticVerdict::Revise) => format!("{critic} sent a finding back{labelled}"),
                    None => format!("{critic} could not tell whether a finding holds{labelled}"),
                }
            }
            Event::FindingStale => "A verified finding went stale".to_owned(),
            Event::RuleRecorded => format!("{who} wrote a candidate rule"),
            Event::RuleDismissed => format!("{who} set a candidate rule aside"),
            Event::RulePublished => format!("{who} published a candidate rule"),
            Event::RuleReverted => format!("{who} reverted a rule"),
            Event::RuleShared => format!("{who} offered a rule to other workspaces"),
            Event::RuleUnshared => format!("{who} stopped sharing a rule"),
            Event::PolicyChanged => format!("{who} published the rules"),
            Event::TemplateChanged => {
                format!("{who} changed the template {}", about.template.as_deref().unwrap_or_default())
            }
        }
    }
}
