//! The inbox, and the lists of plans and people.

use app::{address::Address, pages};
use contract::{view::PlanFilter, vocabulary::Role};
use engine::{HistoryQuery, PlanQuery};

use super::{
    fields::Query,
    visit::{Answer, Visit, page},
};

pub const PAGE_SIZE: Option<u32> = Some(50);

pub async fn home(visit: Visit, query: Query) -> Answer {
    match visit.shell.frame.role {
        Role::Owner | Role::Manager => {
            let inbox = visit.or_refuse(visit.engine.inbox(&visit.caller, &query.0.plan_filter()?).await)?;
            let address = Address::new(visit.links().home(), &query.0.0, &pages::inbox::FILTERS);
            Ok(page(None, pages::inbox::render(&visit.shell, &inbox, &address)))
        }
        Role::Compliance => super::receipts::browse(visit, query).await,
        Role::Admin => directory(visit).await,
    }
}

pub async fn plans(visit: Visit, Query(query): Query) -> Answer {
    let (state, after) = (query.optional("state")?, query.optional("after")?);
    let PlanFilter { search, agent, leaves } = query.plan_filter()?;
    let wanted = PlanQuery { state, search, agent, leaves, after, limit: PAGE_SIZE };
    let plans = visit.or_refuse(visit.engine.plans(&visit.caller, &wanted).await)?;
    let address =
        Address::new(visit.links().page("plans"), &query.0, &["state", "search", "agent", "leaves", "after"]);
    Ok(page(None, pages::plans::render(&visit.shell, &plans, &address)))
}

pub async fn history(visit: Visit, Query(query): Query) -> Answer {
    let (decision, search) = (query.optional("decision")?, query.optional("search")?);
    let wanted = HistoryQuery { decision, search, after: query.optional("after")?, limit: PAGE_SIZE };
    let decisions = visit.or_refuse(visit.engine.history(&visit.caller, &wanted).await)?;
    let address = Address::new(visit.links().page("history"), &query.0, &["decision", "search", "after"]);
    Ok(page(None, pages::plans::history(&visit.shell, &decisions, &address)))
}

pub async fn directory(visit: Visit) -> Answer {
    let directory = visit.or_refuse(visit.engine.directory(&visit.caller).await)?;
    Ok(page(None, pages::directory::render(&visit.shell, &directory, &[])))
}
