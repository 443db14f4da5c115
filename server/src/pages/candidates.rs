//! Candidate rules: suggesting one, and an admin's trying, editing, publishing, reverting and sharing.

use app::{
    address::Address,
    pages::{Typed, candidates},
};
use contract::{
    candidate::{CandidateState, NewCandidate, RuleOrigin, RuleSketch, RuleText},
    ids::CandidateId,
    json::{self, LargeNumbers},
    problem::{Problem, read_fields},
    view::CandidateView,
    vocabulary::Role,
};
use engine::PageQuery;
use serde_json::json;

use super::{
    fields::{Fields, Form, Query, invalid},
    lists::PAGE_SIZE,
    visit::{Answer, Visit, page, see_other},
};

pub async fn list(visit: Visit, Query(query): Query) -> Answer {
    let wanted = PageQuery { after: query.optional("after")?, limit: PAGE_SIZE };
    let own = visit.or_refuse(visit.engine.candidates(&visit.caller, &wanted).await)?;
    let mut shared = Vec::new();
    if visit.shell.frame.role == Role::Admin {
        shared = visit.or_refuse(visit.engine.shared_rules(&visit.caller).await)?.items;
    }
    let address = Address::new(visit.links().page("candidates"), &query.0, &["after"]);
    Ok(page(None, candidates::list(&visit.shell, &own, &shared, &address)))
}

pub async fn take_up(visit: Visit, Form(form): Form) -> Answer {
    let new =
        NewCandidate { origin: RuleOrigin::Shared(form.required("shared")?), rule: None, cases: Vec::new() };
    let recorded = visit.or_refuse(visit.engine.record_candidate(&visit.caller, new).await)?;
    Ok(see_other(&visit.links().candidate(&recorded.id)))
}

fn origin(fields: &Fields) -> Result<RuleOrigin, Problem> {
    fields.optional("plan")?.map_or_else(
        || fields.required("finding").map(RuleOrigin::Finding),
        |plan| Ok(RuleOrigin::Plan(plan)),
    )
}

fn sketch_form(visit: &Visit, fields: &Fields, problem: Option<Problem>) -> Answer {
    let operations = visit.or_refuse(visit.engine.sketchable(&visit.caller))?;
    let typed = Typed { fields: &fields.0, was_posted: problem.is_some() };
    Ok(page(
        problem.as_ref(),
        candidates::suggest(&visit.shell, &origin(fields)?, &operations, typed, problem.as_ref()),
    ))
}

pub async fn ask(visit: Visit, Query(query): Query) -> Answer {
    sketch_form(&visit, &query, None)
}

pub async fn suggest(visit: Visit, Form(form): Form) -> Answer {
    let record = async {
        let sketch = RuleSketch {
            why: form.text("why").to_owned(),
            operation: form.required("operation")?,
            forbids: form.text("effect") == "forbid",
            condition: form.required("condition")?,
        };
        visit.engine.sketch_candidate(&visit.caller, origin(&form)?, &sketch).await
    };
    match record.await {
        Ok(recorded) => Ok(see_other(&visit.links().candidate(&recorded.id))),
        Err(error) => sketch_form(&visit, &form, Some(error.problem())),
    }
}

pub async fn show(visit: Visit) -> Answer {
    explain(&visit, Typed { fields: &[], was_posted: false }, None).await
}

async fn explain(visit: &Visit, typed: Typed<'_>, problem: Option<Problem>) -> Answer {
    let (id, Visit { engine, caller, shell, .. }) = (visit.segment("candidate")?, visit);
    let (rule, mut trial) = (visit.or_refuse(engine.candidate(caller, &id).await)?, None);
    if shell.frame.role == Role::Admin && rule.state != CandidateState::Dismissed {
        trial = Some(visit.or_refuse(engine.try_candidate(caller, &id).await)?);
    }
    Ok(page(problem.as_ref(), candidates::render(shell, &rule, trial.as_ref(), typed, problem.as_ref())))
}

pub async fn act(visit: Visit, Form(form): Form) -> Answer {
    let id = visit.segment("candidate")?;
    match carry_out(&visit, &id, &form).await {
        Ok(_) => Ok(see_other(&visit.links().candidate(&id))),
        Err(error) => {
            explain(
                &visit,
                Typed { fields: &form.0, was_posted: form.text("do") == "save" },
                Some(error.problem()),
            )
            .await
        }
    }
}

async fn carry_out(
    Visit { engine, caller, .. }: &Visit,
    id: &CandidateId,
    form: &Fields,
) -> engine::Result<CandidateView> {
    match form.text("do") {
        "dismiss" => engine.dismiss_candidate(caller, id).await,
        action @ ("share" | "unshare") => engine.share_candidate(caller, id, action == "share").await,
        "revert" => engine.revert_candidate(caller, id, form.required("digest")?).await,
        "save" => {
            let cases = json::parse(form.text("cases").as_bytes(), LargeNumbers::Refuse)
                .map_err(|fault| naming_its_box(Problem::from(&fault).at("/cases")))?;
            let saved = async {
                let text: RuleText = read_fields(&json!({"rule": form.text("rule"), "cases": cases}), "")?;
                engine.edit_candidate(caller, id, text).await
            };
            saved.await.map_err(|error| naming_its_box(error.problem()).into())
        }
        "publish" => engine.publish_candidate(caller, id, form.required("digest")?).await,
        _ => Err(invalid("do").into()),
    }
}

/// The editor has two boxes, and its page shows no pointer.
fn naming_its_box(mut problem: Problem) -> Problem {
    let Some(within) = problem.pointer.as_deref().and_then(|pointer| pointer.strip_prefix("/cases")) else {
        return problem;
    };
    problem.detail = match within.split('/').nth(1).and_then(|index| index.parse::<usize>().ok()) {
        Some(index) => format!("Test case {}: {}", index + 1, problem.detail),
        None => format!("Test cases: {}", problem.detail),
    };
    problem
}
