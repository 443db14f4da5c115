//! The verifier: reads the target for itself, and compares what it finds with what was approved.
//!
//! It is a crate of its own so that it cannot reach the engine's store, and so the runner's account of
//! what happened. All that it is given is a [`Packet`] and a [`Reader`], which has no route that writes.

mod log;
mod predicate;
mod record;

use connectors::Reader;
use contract::{ids::StepId, json::Object, trace::TraceId};
pub use log::{Audit, LogFormat, LogQuestion, audit};
pub use predicate::{LogRead, LogShape, truth_of_configuration};
pub use record::{EndState, Expected, Locator, differing};

pub struct Packet<'a> {
    pub step: &'a StepId,
    /// Left out where the effect cannot be read back.
    pub end_state: Option<EndState<'a>>,
    /// Left out where the system has no action log.
    pub log: Option<LogQuestion<'a>>,
    /// The target would have refused the write if anybody had changed the record since its snapshot.
    pub is_conditional: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Finding {
    AsApproved,
    /// Nothing contradicts it, but it cannot be read back.
    Unverifiable,
    /// The record is missing or has other values, or the log lacks the write.
    Differs(Vec<String>),
    ProtectedChanged(Vec<String>),
    /// The log holds a write of this plan's that no intent matches, behind this step if it names one.
    Undeclared(Option<StepId>),
    /// The log shows the write, and then somebody else's to the same record.
    Overtaken(Vec<String>),
    Unreadable,
}

pub struct Report {
    pub finding: Finding,
    /// The record as it was found.
    pub observed: Option<Object>,
    /// How far the log has been read.
    pub cursor: Option<u64>,
    /// The log was read, and the write is not in it.
    pub is_absent_from_log: bool,
}

pub async fn verify(packet: &Packet<'_>, target: &Reader, trace: &TraceId) -> Report {
    let unreadable =
        Report { finding: Finding::Unreadable, observed: None, cursor: None, is_absent_from_log: false };
    // The record first, so that whatever changed it is in the log by the time that is read.
    let seen = match &packet.end_state {
        Some(end_state) => match end_state.read(target, trace).await {
            Some(seen) => Some(seen),
            None => return unreadable,
        },
        None => None,
    };
    let audit = match &packet.log {
        Some(question) => match audit(
            question,
            Some(packet.step),
            seen.as_ref().and_then(|seen| seen.id.as_ref()),
            target,
            trace,
        )
        .await
        {
            Some(audit) => Some(audit),
            None => return unreadable,
        },
        None => None,
    };
    Report {
        finding: judge(seen.as_ref(), audit.as_ref(), packet.is_conditional),
        is_absent_from_log: audit.as_ref().is_some_and(|audit| !audit.is_logged),
        cursor: audit.and_then(|audit| audit.cursor),
        observed: seen.and_then(|seen| seen.record),
    }
}

fn judge(seen: Option<&record::Seen>, audit: Option<&Audit>, is_conditional: bool) -> Finding {
    let says = |fact: fn(&Audit) -> bool| audit.is_some_and(fact);
    // What others did before a conditional write is in its snapshot, and explains nothing.
    let others_explain_harm =
        says(|audit| audit.was_overtaken) || (!is_conditional && says(|audit| audit.others_wrote));
    match (seen, audit.and_then(|audit| audit.undeclared.first().cloned())) {
        (Some(seen), _) if !seen.is_as_declared && says(|audit| audit.was_overtaken) => {
            Finding::Overtaken(seen.unmet.clone())
        }
        (Some(seen), _) if !seen.is_as_declared => Finding::Differs(seen.unmet.clone()),
        (Some(seen), Some(_)) if !seen.harmed.is_empty() => Finding::ProtectedChanged(seen.harmed.clone()),
        (_, Some(step)) => Finding::Undeclared(step),
        _ if says(|audit| !audit.is_logged) => Finding::Differs(Vec::new()),
        (Some(seen), _) if !seen.harmed.is_empty() && !others_explain_harm => {
            Finding::ProtectedChanged(seen.harmed.clone())
        }
        (Some(_), _) => Finding::AsApproved,
        (None, _) => Finding::Unverifiable,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_later_write_by_others_excuses_harm_after_a_conditional_one() {
        let harmed = vec!["amount".to_owned()];
        let seen = record::Seen {
            record: None,
            id: None,
            is_as_declared: true,
            unmet: Vec::new(),
            harmed: harmed.clone(),
        };
        let finding = |was_overtaken, is_conditional| {
            let audit = Audit { is_logged: true, others_wrote: true, was_overtaken, ..Audit::default() };
            judge(Some(&seen), Some(&audit), is_conditional)
        };
        assert_eq!(finding(false, true), Finding::ProtectedChanged(harmed));
        assert_eq!([finding(true, true), finding(false, false)], [Finding::AsApproved, Finding::AsApproved]);
    }
}
