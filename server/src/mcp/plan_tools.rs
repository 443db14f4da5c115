//! The tools that submit and follow plans. None approves.

use std::time::Duration;

use contract::{
    digest::Digest,
    ids::{FindingId, PlanId, StepId},
    json::Object,
    problem::{Code, Problem, read_fields},
    proposal::ProposalDocument,
    vocabulary::{Driver, PlanState},
};
use engine::{AttemptRequest, PlanQuery, Result, Selection};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    about::{About, split},
    operations::operation_of,
    own_tool::{Call, OwnTool, Reach},
    paging::{USUAL_PAGE, cursor},
    replies,
    schema::schema_of,
};

/// Well within the 60 seconds after which most clients give up.
const LONGEST_WAIT: f64 = 25.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Submit {
    /// Why, in one sentence for the reviewer. At most 500 characters.
    purpose: String,
    /// The `step` of each staged call to carry out, in order. Nothing else is carried out.
    effects: Vec<StepId>,
    /// The `step` of each read that you relied on. The reviewer sees them, and the plan stops if they change.
    #[serde(default)]
    reads: Vec<StepId>,
    /// The `id` of each finding that this plan fixes.
    #[serde(default)]
    findings: Vec<FindingId>,
    /// Your reasoning, if the reviewer needs more than the purpose.
    story: Option<String>,
    /// Leave it out, and the server runs the plan once approved. With `agent`, you call attempt_step for each effect.
    driver: Option<Driver>,
}

#[derive(Deserialize, JsonSchema)]
struct OfPlan {
    /// The plan's `id`.
    plan: PlanId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Get {
    /// Seconds to wait for the plan to end or for your turn. At most 25.
    wait_seconds: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// Only plans in this state.
    state: Option<PlanState>,
    /// The `next` of the page before.
    after: Option<String>,
    /// Left out, 20.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Cancel {
    /// Why, in a few words.
    reason: String,
}

type WithPlan<T> = About<OfPlan, T>;

fn with_plan<T: DeserializeOwned>(arguments: Value) -> Result<(PlanId, T), Problem> {
    split(arguments, "plan").map(|(OfPlan { plan }, rest)| (plan, rest))
}

pub fn all() -> Vec<OwnTool> {
    vec![
        OwnTool::new(
            "submit_plan",
            submit,
            schema_of::<Submit>(),
            Reach::Adds,
            "Ask a person to approve what you staged. Call it once, when all of the task's changes are staged. \
             Answers at once with a `review_url` to give the user.",
        ),
        OwnTool::new(
            "get_plan",
            get,
            schema_of::<WithPlan<Get>>(),
            Reach::Reads,
            "See whether a plan was approved and what has happened, with the confirmed results. \
             People can take hours: wait once or twice, then leave it to the user.",
        ),
        OwnTool::new("list_plans", list, schema_of::<List>(), Reach::Reads, "List your plans, newest first."),
        OwnTool::new(
            "revise_plan",
            revise,
            schema_of::<WithPlan<Submit>>(),
            Reach::EndsAPlan,
            "Replace a plan of which nothing has happened yet, such as a rejected or forbidden one. Stage the \
             corrected calls first, then name ALL the steps of the new plan, old and new. It needs a new approval.",
        ),
        OwnTool::new(
            "cancel_plan",
            cancel,
            schema_of::<WithPlan<Cancel>>(),
            Reach::EndsAPlan,
            "Stop one of your plans. What has already happened stays; nothing further does.",
        ),
        OwnTool::new(
            "attempt_step",
            attempt,
            schema_of::<WithPlan<AttemptRequest>>(),
            Reach::ChangesASystem,
            "Carry out one effect of an approved plan that you submitted with `driver` set to `agent`. `call` is \
             the tool's name and `input` its arguments, exactly as staged: anything else stops the plan.",
        ),
        OwnTool::new(
            "propose_plan",
            propose,
            proposal_schema(),
            Reach::Adds,
            "Rarely needed: submit a whole plan at once, where it has waits or inferences. \
             Otherwise call the other tools, then submit_plan.",
        ),
    ]
}

async fn submit(Call { engine, caller, arguments, sent_with, .. }: Call) -> Result<Value> {
    let selection = selection(&arguments, None)?;
    Ok(replies::proposed(engine.submit_selection(&caller, &selection, sent_with).await?))
}

async fn revise(Call { engine, caller, arguments, sent_with, .. }: Call) -> Result<Value> {
    let (plan, rest) = with_plan(arguments)?;
    let selection = selection(&rest, Some(plan))?;
    Ok(replies::proposed(engine.submit_selection(&caller, &selection, sent_with).await?))
}

fn selection(arguments: &Value, revises: Option<PlanId>) -> Result<Selection, Problem> {
    if arguments.get("effects").is_none_or(|effects| *effects == json!([])) {
        let fix = "Call the tools that make the changes, then list the `step` that each answered with in `effects`.";
        return Err(Code::MissingField.because("The plan names no effect.", fix).at("/effects"));
    }
    let Submit { purpose, effects, reads, findings, story, driver } = read_fields(arguments, "")?;
    Ok(Selection { purpose, effects, reads, findings, story, driver, revises })
}

async fn get(Call { engine, caller, token, arguments, .. }: Call) -> Result<Value> {
    let (plan, Get { wait_seconds }) = with_plan(arguments)?;
    let wait = Duration::from_secs_f64(wait_seconds.unwrap_or(0.0).clamp(0.0, LONGEST_WAIT));
    Ok(replies::plan(&engine.wait_for(&caller, &plan, wait, engine.holder_of(&token)).await?, ""))
}

async fn list(Call { engine, caller, arguments, .. }: Call) -> Result<Value> {
    let List { state, after, limit } = read_fields(&arguments, "")?;
    let query =
        PlanQuery { state, after: cursor(after)?, limit: limit.or(Some(USUAL_PAGE)), ..PlanQuery::default() };
    let mut page = engine.plans(&caller, &query).await?;
    // A draft is no plan yet, and no tool here takes one.
    page.items.retain(|plan| plan.digest.is_some());
    Ok(json!(page))
}

async fn cancel(Call { engine, caller, arguments, .. }: Call) -> Result<Value> {
    let (plan, Cancel { reason }) = with_plan(arguments)?;
    let stopped = engine.stop_plan(&caller, &plan, &reason).await?;
    Ok(replies::plan(&stopped.ok_or_else(|| Problem::no_such("plan"))?, ""))
}

async fn attempt(Call { engine, caller, arguments, .. }: Call) -> Result<Value> {
    let (plan, mut request) = with_plan::<AttemptRequest>(arguments)?;
    request.call = operation_of(&engine, &caller, request.call);
    Ok(json!(engine.attempt(&caller, &plan, request).await?))
}

/// A proposal that cannot be a draft.
fn proposal_schema() -> Object {
    let mut schema = schema_of::<ProposalDocument>();
    schema.get_mut("properties").and_then(Value::as_object_mut).map(|all| all.shift_remove("draft"));
    schema.insert("required".to_owned(), json!(["purpose", "steps"]));
    schema
}

async fn propose(Call { engine, caller, arguments: mut proposal, mut sent_with, .. }: Call) -> Result<Value> {
    if proposal.get("draft").is_some() {
        return Err(Code::UnknownField
            .because("There is no field `draft`.", "Remove it.")
            .at("/draft")
            .into());
    }
    let steps = proposal.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten();
    for call in steps.filter_map(|step| step.get_mut("call")) {
        if let Value::String(name) = call {
            *name = operation_of(&engine, &caller, std::mem::take(name));
        }
    }
    // Without a key, a repeat that came after the plan had finished would be a second plan.
    sent_with.idempotency_key.get_or_insert_with(|| Digest::of_json(&proposal).to_string());
    Ok(replies::proposed(engine.propose(&caller, proposal.to_string().as_bytes(), sent_with).await?))
}
