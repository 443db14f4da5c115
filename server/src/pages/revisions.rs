//! Editing values, dropping a step, refreshing the evidence and undoing. Each makes a new plan and leads to it.

use app::pages::{self, review::Attempt};
use contract::{
    ids::{PlanId, StepId},
    problem::{Code, Problem},
    vocabulary::SequelKind,
};
use engine::{Change, Edit, NewValue};

use super::{
    fields::{Fields, Form},
    review::refuse,
    visit::{Answer, PlanVisit, page, see_other},
};

pub async fn refresh(visit: PlanVisit, Form(form): Form) -> Answer {
    match revise(&visit, &form, Vec::new(), Vec::new()).await {
        Ok(revision) => Ok(see_other(&visit.links().plan(&revision).review())),
        Err(problem) => refuse(&visit, Attempt::Other, &form, problem).await,
    }
}

pub async fn undo(visit: PlanVisit) -> Answer {
    follow_with(&visit, SequelKind::Undo).await
}

pub async fn propose_rest(visit: PlanVisit) -> Answer {
    follow_with(&visit, SequelKind::Rest).await
}

async fn follow_with(visit: &PlanVisit, kind: SequelKind) -> Answer {
    match visit.engine.follow_with(&visit.caller, &visit.plan, kind, None).await {
        Ok(sequel) => Ok(see_other(&visit.links().plan(&sequel.id).review())),
        Err(error) => refuse(visit, Attempt::Other, &Fields(Vec::new()), error.problem()).await,
    }
}

pub async fn edit_form(visit: PlanVisit) -> Answer {
    let review = visit.review().await?;
    if !review.may.edit {
        return refuse(&visit, Attempt::Other, &Fields(Vec::new()), not_editable()).await;
    }
    Ok(page(None, pages::edit::render(&visit.shell, &review, &[], None)))
}

pub async fn edit(visit: PlanVisit, Form(form): Form) -> Answer {
    let changes = form.0.iter().filter_map(|(name, text)| {
        let (step, path) = name.split_once(pages::edit::SEPARATOR)?;
        Some(Change { step: step.parse().ok()?, path: path.into(), value: NewValue::Typed(text.clone()) })
    });
    let problem = match revise(&visit, &form, changes.collect(), Vec::new()).await {
        Ok(revision) => return Ok(see_other(&visit.links().plan(&revision).review())),
        Err(problem) => problem,
    };
    let review = visit.review().await?;
    if !review.may.edit {
        let lost = Fields(vec![("reason".into(), pages::edit::changes_in(&form.0))]);
        return refuse(&visit, Attempt::Other, &lost, problem).await;
    }
    Ok(page(Some(&problem), pages::edit::render(&visit.shell, &review, &form.0, Some(&problem))))
}

pub async fn drop_form(visit: PlanVisit) -> Answer {
    show_drop(&visit, &[visit.segment("step")?], None).await
}

/// Ticked rows come here twice: to see what would go with them, and then confirmed.
pub async fn drop_steps(visit: PlanVisit, Form(form): Form) -> Answer {
    let steps: Vec<StepId> = form.each("step")?;
    if steps.is_empty() {
        let problem =
            Code::MissingField.because("No row was ticked.", "Tick the rows that should not happen.");
        return refuse(&visit, Attempt::Other, &form, problem).await;
    }
    if form.text("confirmed").is_empty() {
        return show_drop(&visit, &steps, None).await;
    }
    match revise(&visit, &form, Vec::new(), steps.clone()).await {
        Ok(revision) => Ok(see_other(&visit.links().plan(&revision).review())),
        Err(problem) => show_drop(&visit, &steps, Some(problem)).await,
    }
}

async fn show_drop(visit: &PlanVisit, steps: &[StepId], problem: Option<Problem>) -> Answer {
    let review = visit.review().await?;
    if !review.may.edit {
        return refuse(visit, Attempt::Other, &Fields(Vec::new()), problem.unwrap_or_else(not_editable))
            .await;
    }

    let preview = visit.or_refuse(visit.engine.drop_preview(&visit.caller, &visit.plan, steps).await)?;
    Ok(page(problem.as_ref(), pages::drop_step::render(&visit.shell, &review, &preview, problem.as_ref())))
}

async fn revise(
    visit: &PlanVisit,
    form: &Fields,
    set: Vec<Change>,
    drop: Vec<StepId>,
) -> Result<PlanId, Problem> {
    let edit = Edit { digest: form.required("digest")?, set, drop };
    let revision = visit.engine.edit(&visit.caller, &visit.plan, edit).await;
    revision.map(|revision| revision.id).map_err(engine::Error::problem)
}

fn not_editable() -> Problem {
    Code::WrongState
        .because("You cannot edit this plan.", "Only its owner can, and only before any of it has run.")
}
