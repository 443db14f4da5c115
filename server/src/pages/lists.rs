//! The inbox, and the lists of plans and people.

use app::pages;
use contract::vocabulary::Role;
use engine::PlanQuery;

use super::{
    fields::Query,
    visit::{Answer, Visit, page},
};

const PAGE_SIZE: Option<u32> = Some(50);

pub async fn home(visit: Visit, query: Query) -> Answer {
    match visit.shell.frame.role {
        Role::Owner | Role::Manager => {
            let inbox = visit.or_refuse(visit.engine.inbox(&visit.caller).await)?;
            Ok(page(None, pages::inbox::render(&visit.shell, &inbox)))
        }
        Role::Compliance => super::receipts::browse(visit, query).await,
        Role::Admin => directory(visit).await,
    }
}

pub async fn plans(visit: Visit, Query(query): Query) -> Answer {
    let (state, after) = (query.optional("state")?, query.optional("after")?);
    let wanted = PlanQuery { state, after, limit: PAGE_SIZE };
    let plans = visit.or_refuse(visit.engine.plans(&visit.caller, &wanted).await)?;
    Ok(page(None, pages::plans::render(&visit.shell, &plans, state, after.is_none())))
}

pub async fn directory(visit: Visit) -> Answer {
    let directory = visit.or_refuse(visit.engine.directory(&visit.caller).await)?;
    Ok(page(None, pages::directory::render(&visit.shell, &directory, &[])))
}
