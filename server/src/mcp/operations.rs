//! Each granted operation as a tool.

use contract::{
    digest::Digest,
    ids::OperationName,
    json::Object,
    trace::TraceId,
    view::Offer,
    vocabulary::{Recovery, StepStatus},
};
use engine::{Caller, Engine, Error};
use rmcp::model::Tool;
use serde_json::{Value, json};

use super::own_tool::Reach;

/// What the common model APIs accept is narrower than what MCP does: no dots, and this many characters.
const LONGEST_NAME: usize = 64;
const SEPARATOR: &str = "__";

/// `crm__send_email`. A name that could not be read back from that form ends in a hash instead.
fn tool_name(operation: &OperationName) -> String {
    let (system, tool) = (operation.system(), operation.tool());
    let name = format!("{system}{SEPARATOR}{}", tool.replace('.', "_"));
    if name.len() <= LONGEST_NAME && name.split_once(SEPARATOR) == Some((system, tool)) {
        return name;
    }
    let hash: String = Digest::of(operation.as_str()).to_string().chars().rev().take(8).collect();
    format!("{name:.length$}-{hash}", length = LONGEST_NAME - 1 - hash.len())
}

/// The operation behind a tool's name. Its name in the catalog does as well.
pub fn named(engine: &Engine, caller: &Caller, name: &str) -> Option<OperationName> {
    let likely = if name.contains('.') { name.to_owned() } else { name.replacen(SEPARATOR, ".", 1) };
    engine.find_operation(caller, &likely, |operation| tool_name(operation) == name)
}

/// A name that is no tool's is left for the engine to refuse.
pub fn operation_of(engine: &Engine, caller: &Caller, name: String) -> String {
    named(engine, caller, &name).map_or(name, |operation| operation.to_string())
}

fn description(offer: &Offer) -> String {
    let mut sentences =
        vec![format!("{}: {}.", offer.system, offer.description.trim_end().trim_end_matches('.'))];
    let mut say_if = |applies: bool, sentence: &str| sentences.extend(applies.then(|| sentence.to_owned()));
    let is_effect = offer.is_effect;
    say_if(is_effect, "Calling this only stages it: it happens after submit_plan and a person's approval.");
    say_if(offer.leaves, "It may leave the workspace.");
    say_if(is_effect && offer.recovery == Recovery::Irreversible, "It cannot be undone.");
    say_if(!is_effect, "Answers at once.");
    say_if(!is_effect && !offer.output.is_empty(), &format!("Gives {}.", offer.output.join(", ")));
    say_if(
        offer.is_private,
        "The answer may be private. Once you have read it, the rules may forbid sending your own words outside, though not a template.",
    );
    sentences.extend(offer.side_effects.iter().cloned());
    sentences.join(" ")
}

pub fn tool(offer: Offer) -> Tool {
    // Staging destroys nothing and reaches nobody, whatever the effect will do once approved.
    let reach = if offer.is_effect { Reach::Adds } else { Reach::Reads };
    Tool::new(tool_name(&offer.name), description(&offer), offer.input).with_annotations(reach.hints())
}

pub async fn call(
    engine: &Engine,
    caller: &Caller,
    operation: &OperationName,
    input: Object,
    trace: Option<TraceId>,
) -> engine::Result<Value> {
    let answer = engine.call(caller, operation, input, trace).await.map_err(|mut error| {
        // The model sent only the input, and a step that was refused does not exist.
        if let Error::Refused(problem) = &mut error {
            problem.pointer =
                problem.pointer.as_ref().and_then(|at| at.strip_prefix("/input")).map(str::to_owned);
            problem.field =
                problem.field.take().filter(|_| problem.pointer.as_ref().is_some_and(|at| !at.is_empty()));
            problem.step = None;
        }
        error
    })?;
    Ok(match answer.status {
        StepStatus::Done => json!({"step": answer.step, "output": answer.output, "read_at": answer.read_at}),
        _ => json!({
            "status": "staged",
            "step": answer.step,
            "message": "This has NOT happened. It is only staged, and nobody has been asked yet. Stage any other \
                changes, then call submit_plan with this `step` in `effects`. To drop it, leave it out.",
        }),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_operations_get_names_that_are_short_plain_and_distinct() {
        let long = format!("crm.{}", "x".repeat(100));
        let operations =
            ["a.b_c", "a.b.c", "a_b.c", "a.b__c", "a__b.c", "a_.b", "a._b", &long, &format!("{long}y")];
        let names = operations.map(|operation| tool_name(&operation.parse().unwrap()));
        assert_eq!(names[0], "a__b_c");
        assert!(names.iter().all(|name| name.len() <= LONGEST_NAME && !name.contains('.')));
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }
}
