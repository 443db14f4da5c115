//! A plan that uses a record after removing it would stop halfway, with the removal done.

use std::collections::HashMap;

use contract::{
    json,
    problem::{Code, Problem},
    proposal::Step,
};

use super::Resolved;

/// `steps` are in the order in which they run.
pub fn refuse_later_use(steps: &[(&Step, Resolved)]) -> Result<(), Problem> {
    let mut removed_by = HashMap::new();
    for (step, resolved) in steps {
        let (Resolved::Effect(call) | Resolved::Read(call, None, _)) = resolved else { continue };
        let operation = &call.arguments.operation;
        let (removed, others): (Vec<_>, Vec<_>) =
            call.records.iter().partition(|(field, _)| operation.entry.removes.as_ref() == Some(field));
        // The removed one first, so that a merge of a record into itself is found too.
        for (field, record) in removed.into_iter().chain(others) {
            let key = (&operation.system.target, &record.kind, &record.id);
            if let Some(remover) = removed_by.get(&key) {
                let detail = format!("`{remover}` removes the {} that `{field}` names.", record.kind);
                let fix = match *remover == &step.id {
                    true => "Name two different records.",
                    false => "Name another record, or put this step before that one.",
                };
                return Err(step
                    .blame(Code::InvalidReference.because(detail, fix), &json::pointer_to("/input", field)));
            }
            removed_by.extend((operation.entry.removes.as_ref() == Some(field)).then_some((key, &step.id)));
        }
    }
    Ok(())
}
