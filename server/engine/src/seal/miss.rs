//! A read that gave no usable answer, and what that means at sealing and at the gate.

use connectors::ReadError;
use contract::{
    problem::{Code, Problem},
    stop::Cause,
};

use crate::catalog::System;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Failed(ReadError),
    /// The system answered with a record other than the one asked for.
    AnotherRecord,
}

impl Miss {
    pub fn cause(self) -> Cause {
        match self {
            Self::Failed(ReadError::NotFound) => Cause::RecordGone,
            Self::Failed(ReadError::Forbidden | ReadError::Rejected | ReadError::Unavailable) => {
                Cause::TargetUnavailable
            }
            Self::Failed(ReadError::OtherTarget) => Cause::TargetChanged,
            Self::Failed(ReadError::Redefined) => Cause::ToolChanged,
            Self::AnotherRecord => Cause::RecordReplaced,
        }
    }
}

const ASK_FOR_A_CHECK: &str = "Ask an admin to run `countersign connect --check`.";

pub fn unreadable(miss: Miss, system: &System, what: &str) -> Problem {
    let system = &system.name;
    match miss {
        Miss::Failed(ReadError::NotFound) => Code::RecordNotFound
            .because(format!("{system} has no {what}."), "Check the id, or search for the record first."),
        Miss::AnotherRecord => Code::RecordNotFound.because(
            format!("Asked for {what}, {system} answered with another record."),
            "It may have been merged. Look up its present id.",
        ),
        Miss::Failed(ReadError::Forbidden) => Code::Forbidden.because(
            format!("{system} does not let Countersign read {what}."),
            "Ask an admin to check its credentials.",
        ),
        Miss::Failed(ReadError::Rejected) => Code::ReadRefused.because(
            format!("{system} answered this read with an error."),
            "Check the arguments against the operation's description. The same call would fail again.",
        ),
        Miss::Failed(ReadError::OtherTarget) => Code::Forbidden.because(
            format!("Countersign's credential belongs to another {system} than the one it was set up for."),
            ASK_FOR_A_CHECK,
        ),
        Miss::Failed(ReadError::Redefined) => Code::Forbidden.because(
            format!("{system} has changed or removed a tool that this step needs, since it was reviewed."),
            ASK_FOR_A_CHECK,
        ),
        Miss::Failed(ReadError::Unavailable) => Code::Unavailable.because(
            format!("{system} did not answer when asked for {what}."),
            "Nothing was changed. Try again shortly.",
        ),
    }
}
