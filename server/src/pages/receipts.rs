//! The receipt browser, one receipt, the workspace's proof and a plan's audit record.

use std::str::FromStr;

use app::pages::{self, receipts::Browsing};
use contract::{
    ids::InvalidId,
    problem::{Code, Problem},
    time::Timestamp,
    view::Page,
};
use engine::ReceiptQuery;
use url::form_urlencoded::Serializer;

use super::{
    fields::{Fields, Query},
    visit::{Answer, PlanVisit, Visit, page},
};

const PAGE_SIZE: u32 = 50;

/// Reads the filters that are valid, and says what is wrong with the first that is not.
struct Filters<'a> {
    fields: &'a Fields,
    /// Those that are set, as a query.
    encoded: Vec<(&'static str, String)>,
    problem: Option<Problem>,
}

impl Filters<'_> {
    fn read<T: ToString>(
        &mut self,
        name: &'static str,
        parse: fn(&str) -> Result<T, InvalidId>,
    ) -> Option<T> {
        let text = Some(self.fields.text(name).trim()).filter(|text| !text.is_empty())?;
        let refusal = |error: InvalidId| {
            let detail = format!("The filter “{}” is not valid.", name.replace('_', " "));
            Code::InvalidValue.because(detail, format!("Give {}.", error.0))
        };
        let value = parse(text).map_err(|error| self.problem.get_or_insert(refusal(error))).ok()?;
        self.encoded.push((name, value.to_string()));
        Some(value)
    }
}

/// Without JavaScript, a browser's date field sends a time with no zone, which the form says is UTC.
fn instant(text: &str) -> Result<Timestamp, InvalidId> {
    text.parse().or_else(|_| format!("{text}Z").parse()).or_else(|_| format!("{text}T00:00Z").parse())
}

pub async fn browse(visit: Visit, Query(fields): Query) -> Answer {
    let mut filters = Filters { fields: &fields, encoded: Vec::new(), problem: None };
    let query = ReceiptQuery {
        from: filters.read("from", instant),
        to: filters.read("to", instant),
        plan: filters.read("plan", FromStr::from_str),
        event: filters.read("event", FromStr::from_str),
        actor: filters.read("actor", FromStr::from_str),
        approver: filters.read("approver", FromStr::from_str),
        operation: filters.read("operation", FromStr::from_str),
        target: filters.read("target", FromStr::from_str),
        outcome: filters.read("outcome", FromStr::from_str),
        stop_reason: filters.read("stop_reason", FromStr::from_str),
        trace_id: filters.read("trace_id", FromStr::from_str),
        after: fields.optional("after")?,
        limit: Some(PAGE_SIZE),
        newest_first: true,
    };
    let found = match filters.problem {
        Some(problem) => Err(problem),
        None => visit.engine.receipts(&visit.caller, &query).await.map_err(engine::Error::problem),
    };
    let problem = found.as_ref().err().cloned();
    let receipts = found.unwrap_or(Page { items: Vec::new(), next: None });
    let browser = visit.or_refuse(visit.engine.receipt_browser(&visit.caller, receipts).await)?;
    let browsing = Browsing {
        query: &query,
        filters: Serializer::new(String::new()).extend_pairs(filters.encoded).finish(),
        by_step: fields.optional("by_step")?.unwrap_or(query.plan.is_some()),
        typed: (fields.text("plan"), fields.text("trace_id")),
        problem: problem.as_ref(),
    };
    Ok(page(problem.as_ref(), pages::receipts::render(&visit.shell, &browser, &browsing)))
}

pub async fn show(visit: Visit) -> Answer {
    let receipt = visit.or_refuse(visit.engine.receipt(&visit.caller, visit.segment("receipt")?).await)?;
    let one = Page { items: vec![receipt.clone()], next: None };
    let browser = visit.or_refuse(visit.engine.receipt_browser(&visit.caller, one).await)?;
    Ok(page(None, pages::receipts::one::render(&visit.shell, &browser, &receipt)))
}

pub async fn proof(visit: Visit) -> Answer {
    let proof = visit.or_refuse(visit.engine.proof(&visit.caller).await)?;
    Ok(page(None, pages::proof::render(&visit.shell, &proof)))
}

pub async fn audit(visit: PlanVisit) -> Answer {
    let record = visit.or_refuse(visit.engine.audit_record(&visit.caller, &visit.plan).await)?;
    Ok(page(None, pages::audit::render(&visit.shell, &record)))
}
