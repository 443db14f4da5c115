//! Finding one person, and acting on their values. All are POSTs, so that no address stands in a URL.

use app::pages::personal_data::{self, Attempt};
use contract::{address::Address, problem::Code};
use engine::{ExportRequest, Inquiry, PersonRequest, RetentionRequest};

use super::{
    fields::{Fields, Form},
    visit::{Answer, Visit, page, see_other},
};
use crate::download;

pub async fn start(visit: Visit) -> Answer {
    overview(&visit, &Attempt::default()).await
}

async fn overview(visit: &Visit, attempt: &Attempt<'_>) -> Answer {
    let holds = visit.or_refuse(visit.engine.holds(&visit.caller).await)?.items;
    let retention = visit.or_refuse(visit.engine.retention(&visit.caller).await)?;
    Ok(page(attempt.problem.as_ref(), personal_data::overview(&visit.shell, &holds, &retention, attempt)))
}

fn attempt(form: &Fields) -> Attempt<'_> {
    Attempt {
        action: form.text("action"),
        address: form.text("address"),
        days: form.text("days"),
        reason: form.text("reason"),
        ..Attempt::default()
    }
}

pub async fn act(visit: Visit, Form(form): Form) -> Answer {
    let (engine, caller, mut attempt) = (&visit.engine, &visit.caller, attempt(&form));
    let Ok(address) = attempt.address.parse::<Address>() else {
        let problem = Code::InvalidValue
            .because("That is not one email address.", "Give one, such as name@example.com.");
        return overview(&visit, &Attempt { problem: Some(problem), ..attempt }).await;
    };
    let (reason, after) = (attempt.reason.to_owned(), form.optional("after")?);
    let request = PersonRequest { address: address.clone(), reason: reason.clone() };
    let done = match attempt.action {
        "export" => match engine
            .export_person(caller, ExportRequest { address: address.clone(), reason, after: None })
            .await
        {
            Ok(data) => {
                let name = format!("personal-data-{}.json", data.receipt.unwrap_or_default());
                return Ok(download::json(&name, &data)?);
            }
            Err(error) => Err(error),
        },
        "erase" => engine.erase_person(caller, request).await.map(|erasure| attempt.erasure = Some(erasure)),
        "hold" => engine.place_hold(caller, request).await.map(drop),
        "release" => engine.release_hold(caller, request).await,
        _ => Ok(()),
    };
    attempt.problem = done.err().map(engine::Error::problem);
    let data = visit.or_refuse(engine.find_person(caller, Inquiry { address, after }).await)?;
    Ok(page(attempt.problem.as_ref(), personal_data::person(&visit.shell, &data, &attempt)))
}

pub async fn set_retention(visit: Visit, Form(form): Form) -> Answer {
    let set = async {
        let not_days =
            |_| Code::InvalidValue.because("That is not a number of days.", "Give a whole number, or none.");
        let request = RetentionRequest {
            days: form.optional("days").map_err(not_days)?,
            reason: form.text("reason").into(),
        };
        visit.engine.set_retention(&visit.caller, request).await.map_err(engine::Error::problem)
    };
    match set.await {
        Ok(_) => Ok(see_other(&visit.links().page("personal-data"))),
        Err(problem) => {
            overview(&visit, &Attempt { action: "retention", problem: Some(problem), ..attempt(&form) }).await
        }
    }
}
