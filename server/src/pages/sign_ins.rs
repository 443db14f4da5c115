//! A person sees where they are signed in, and ends it.

use app::pages::sign_ins;
use contract::problem::Code;
use engine::Error;
use tower_sessions::Session;

use super::{
    fields::Form,
    visit::{Answer, Visit, page, see_other},
};
use crate::{api::extract::unauthenticated, auth};

pub async fn show(visit: Visit, session: Session) -> Answer {
    let (person, current) = auth::current(&session).await?.ok_or_else(unauthenticated)?;
    let all = visit.or_refuse(visit.engine.sign_ins(&person, &current).await)?;
    Ok(page(None, sign_ins::render(&visit.shell, &all)))
}

pub async fn end(visit: Visit, session: Session, Form(form): Form) -> Answer {
    let (person, current) = auth::current(&session).await?.ok_or_else(unauthenticated)?;
    let ended = match form.optional("sign_in")? {
        Some(sign_in) => visit.engine.end_sign_in(&person, sign_in).await,
        None => visit.engine.end_other_sign_ins(&person, &current).await,
    };
    // One that has ended meanwhile is as the person wants it.
    if !matches!(&ended, Err(Error::Refused(problem)) if problem.code == Code::NoSuchResource) {
        visit.or_refuse(ended)?;
    }
    Ok(see_other(&visit.links().page("sign-ins")))
}
