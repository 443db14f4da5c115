//! "Left the workspace". The page's filters are in the reader's days, and the engine's in instants.

use app::{
    address::Address,
    pages::disclosures::{self, FILTERS, Report, USUAL_DAYS},
};
use axum::http::{HeaderMap, header};
use contract::{
    problem::{Code, Problem},
    time::{Span, Timestamp, parse_date},
    view::{Delivery, DisclosureQuery},
};
use futures_util::future::try_join3;
use tower_sessions::cookie::Cookie;

use super::{
    fields::{Fields, Query},
    visit::{Answer, Visit, page},
};

const PAGE_SIZE: u32 = 50;
const DAY: Span = Span::days(1);

pub async fn show(visit: Visit, headers: HeaderMap, Query(fields): Query) -> Answer {
    let address = Address::new(visit.links().page("disclosures"), &fields.0, &FILTERS);
    let (choices, report) = tokio::join!(
        visit.engine.disclosure_choices(&visit.caller),
        report(&visit, &fields, &address, utc_offset(&headers))
    );
    let (choices, report) = (visit.or_refuse(choices)?, report.map_err(engine::Error::problem));
    Ok(page(report.as_ref().err(), disclosures::render(&visit.shell, &address, &choices, report.as_ref())))
}

/// The browser notes its offset in a cookie. Without JavaScript, days are UTC's, and the page says so.
fn utc_offset(headers: &HeaderMap) -> Span {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == "utc_offset");
    let minutes = cookie.and_then(|cookie| cookie.value().parse::<i16>().ok());
    Span::minutes(minutes.filter(|minutes| minutes.unsigned_abs() <= 14 * 60).unwrap_or(0).into())
}

/// The first and the last day that the address names, counted from 1970.
fn period(fields: &Fields, today: i64) -> Result<(Option<i64>, Option<i64>), Problem> {
    let day = |name, label| match fields.text(name) {
        "" => Ok(None),
        text => parse_date(text).map(|date| Some(date.millis() / DAY.millis())).ok_or_else(|| {
            Code::InvalidValue.because(format!("“{label}” is not a date."), "Write it such as 2027-01-31.")
        }),
    };
    Ok(match (day("first_day", "From")?, day("last_day", "To")?) {
        (None, None) if fields.text("days") != "all" => {
            let days = fields.optional::<u16>("days")?.map_or(USUAL_DAYS, i64::from);
            (Some((today + 1 - days.max(1)).max(0)), None)
        }
        dates => dates,
    })
}

async fn report(
    visit: &Visit,
    fields: &Fields,
    address: &Address,
    utc_offset: Span,
) -> engine::Result<Report> {
    let (engine, caller) = (&visit.engine, &visit.caller);
    let today = (engine.now() + utc_offset).millis() / DAY.millis();
    let (first, last) = period(fields, today)?;
    let query = query(fields, (first, last), utc_offset)?;
    let is_thorough = fields.text("count") == "all";
    let totals = async |outcome| {
        let query = DisclosureQuery { outcome, ..query.clone() };
        engine.disclosure_totals(caller, &query, utc_offset, is_thorough).await
    };
    let (left, blocked, rows) =
        try_join3(totals(None), totals(Some(Delivery::Blocked)), engine.disclosures(caller, &query)).await?;
    let listed = match query.outcome {
        None => left.clone(),
        Some(Delivery::Blocked) => blocked.clone(),
        outcome => totals(outcome).await?,
    };
    Ok(Report {
        rows,
        left,
        blocked,
        listed,
        is_thorough,
        days: (first, last.unwrap_or(today)),
        utc_offset,
        csv: export(visit, address, &query),
    })
}

fn query(
    fields: &Fields,
    (first, last): (Option<i64>, Option<i64>),
    utc_offset: Span,
) -> Result<DisclosureQuery, Problem> {
    let start_of = |day| Timestamp::from_millis(Span::days(day).millis()) - utc_offset;
    let is_unattended = fields.text("approver") == "nobody";
    Ok(DisclosureQuery {
        from: first.map(start_of),
        until: last.map(|last| start_of(last + 1)),
        kind: fields.optional("kind")?,
        recipient: fields.optional("recipient")?,
        channel: fields.optional("channel")?,
        account: fields.optional("account")?,
        agent: fields.optional("agent")?,
        approver: fields.optional("approver")?.filter(|_| !is_unattended),
        unattended: is_unattended.then_some(true),
        private_evidence: fields.optional("private_evidence")?,
        first_time: fields.optional("first_time")?,
        outcome: fields.optional("outcome")?,
        after: fields.optional("after")?,
        limit: Some(PAGE_SIZE),
    })
}

/// The same rows as CSV, from the API.
fn export(visit: &Visit, address: &Address, query: &DisclosureQuery) -> String {
    let text = |value: Option<String>| value.unwrap_or_default();
    let export = address.at(visit.links().api("disclosures/export"));
    (export.with("days", "").with("first_day", "").with("last_day", ""))
        .with("from", text(query.from.map(String::from)))
        .with("until", text(query.until.map(String::from)))
        .with("approver", text(query.approver.as_ref().map(ToString::to_string)))
        .with("unattended", text(query.unattended.map(|is| is.to_string())))
        .to_string()
}
