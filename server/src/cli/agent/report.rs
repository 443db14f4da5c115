//! A plan in words for a terminal, and as an exit code.

use std::{fmt, io::Write};

use anyhow::{Context, Result};
use contract::{ids::PlanId, vocabulary::PlanState};
use serde::Deserialize;
use serde_json::Value;

pub const EXIT_CODES: &str = "Exit codes: 0 completed (without --wait: accepted), 1 failure, 2 usage, 3 request refused, \
    4 forbidden, 5 rejected, 6 stopped, 7 expired, 8 not ended by --timeout";

#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Refused = 3,
    Forbidden = 4,
    Rejected = 5,
    Stopped = 6,
    Expired = 7,
    StillLive = 8,
}

#[derive(Deserialize)]
pub struct Report {
    pub id: PlanId,
    pub state: PlanState,
    pub title: String,
    pub review_url: String,
    pub superseded_by: Option<PlanId>,
    pub last_receipt: u64,
    /// All that the server said.
    #[serde(skip)]
    pub document: Value,
}

/// Titles and reasons hold other people's text, which must neither drive the terminal nor pass for a line of ours.
fn harmless(text: &str) -> String {
    app::hidden_characters::spell_out(text).replace(['\n', '\r'], " ")
}

/// On standard error, so that standard output holds only the result.
pub fn progress(line: impl AsRef<str>) {
    _ = writeln!(std::io::stderr(), "{}", harmless(line.as_ref()));
}

impl Report {
    pub fn of(document: Value) -> Result<Self> {
        let report = Self::deserialize(&document).context("the server's answer is not a plan")?;
        Ok(Self { document, ..report })
    }

    /// `None` while the plan, or the one that replaced it, may still run.
    pub fn exit(&self) -> Option<Exit> {
        match self.state {
            PlanState::Completed => Some(Exit::Success),
            PlanState::Forbidden => Some(Exit::Forbidden),
            PlanState::Rejected => Some(Exit::Rejected),
            PlanState::Stopped => Some(Exit::Stopped),
            PlanState::Expired => Some(Exit::Expired),
            PlanState::Draft
            | PlanState::AwaitingApproval
            | PlanState::Running
            | PlanState::Waiting
            | PlanState::Reconciling
            | PlanState::Superseded => None,
        }
    }

    fn rows(&self) -> Vec<(&'static str, String)> {
        let text = |value: &Value, at: &str| value.pointer(at).and_then(Value::as_str).map(str::to_owned);
        let list = |at: &str| self.document.pointer(at).and_then(Value::as_array).into_iter().flatten();
        let own = |label, at: &str| (label, text(&self.document, at));
        let mut rows = vec![
            own("plan", "/id"),
            ("state", Some(format!("{}: {}", self.state, self.state.meaning()))),
            own("why", "/stop/sentence"),
            own("reason", "/stop/reason"),
            own("checked", "/verification"),
            own("replaced", "/superseded_by"),
        ];
        let is_blocking = |rule: &&Value| match self.state {
            PlanState::Forbidden => rule["requirement"] == "forbidden",
            state => state == PlanState::AwaitingApproval,
        };
        for rule in list("/verdict/rules").filter(is_blocking) {
            rows.extend([("why", text(rule, "/why")), ("way on", text(rule, "/way_forward"))]);
        }
        for made in list("/decisions") {
            let parts = [text(made, "/decision"), text(made, "/by/name"), text(made, "/reason")];
            rows.push(("decision", Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))));
        }
        let mut by_status: std::collections::BTreeMap<String, Vec<String>> = Default::default();
        let steps = list("/steps").filter_map(|step| text(step, "/id").zip(text(step, "/status")));
        for (id, status) in steps.filter(|(id, _)| !id.starts_with('_')) {
            by_status.entry(status).or_default().push(id);
        }
        for (status, mut ids) in by_status {
            const SHOWN: usize = 8;
            let more = ids.len().saturating_sub(SHOWN);
            ids.truncate(SHOWN);
            ids.extend((more > 0).then(|| format!("and {more} more")));
            rows.push(("steps", Some(format!("{status}: {}", ids.join(", ")))));
        }
        rows.extend([own("digest", "/digest"), own("review", "/review_url")]);
        rows.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", harmless(&self.title))?;
        self.rows()
            .into_iter()
            .try_for_each(|(label, value)| write!(f, "\n  {label:<10}{}", harmless(&value)))
    }
}
