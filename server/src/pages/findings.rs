//! The list of findings, and one finding. Revealed text is the answer to a POST, so no address shows it again.

use app::{address::Address, pages::findings};
use contract::{ids::FindingId, problem::Problem};
use engine::FindingQuery;

use super::{
    fields::{Form, Query},
    lists::PAGE_SIZE,
    visit::{Answer, Visit, page, see_other},
};

pub async fn list(visit: Visit, Query(query): Query) -> Answer {
    let wanted =
        FindingQuery { label: query.optional("label")?, after: query.optional("after")?, limit: PAGE_SIZE };
    let found = visit.or_refuse(visit.engine.findings(&visit.caller, &wanted).await)?;
    let address = Address::new(visit.links().page("findings"), &query.0, &["label", "after"]);
    Ok(page(None, findings::list(&visit.shell, &found, &address)))
}

pub async fn show(visit: Visit) -> Answer {
    explain(&visit, None, "").await
}

async fn explain(visit: &Visit, problem: Option<Problem>, reason: &str) -> Answer {
    let finding = visit.or_refuse(visit.engine.finding(&visit.caller, &visit.segment("finding")?).await)?;
    Ok(page(problem.as_ref(), findings::render(&visit.shell, &finding, problem.as_ref(), reason)))
}

pub async fn act(visit: Visit, Form(form): Form) -> Answer {
    let (id, Visit { engine, caller, shell, .. }): (FindingId, _) = (visit.segment("finding")?, &visit);
    let done = match form.text("do") {
        "check" => engine.check_finding(caller, &id).await.map(|_| see_other(&visit.links().finding(&id))),
        _ => (engine.reveal_finding(caller, &id, form.text("reason")).await)
            .map(|finding| page(None, findings::render(shell, &finding, None, ""))),
    };
    match done {
        Ok(response) => Ok(response),
        Err(error) => explain(&visit, Some(error.problem()), form.text("reason")).await,
    }
}
