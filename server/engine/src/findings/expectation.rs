//! What a predicate expects: whether it could fail at all, and how it reads.

use contract::{
    finding::Expectation,
    json::{self, Object},
    problem::{Code, Problem, quote, use_one_of},
    time::Timestamp,
};
use serde_json::Value;

use crate::{
    catalog::OperationEntry,
    wording::{self, capital, list},
};

fn invalid(detail: &str, fix: &str, place: &str) -> Result<(), Problem> {
    Err(Code::InvalidValue.because(detail, fix).at(place))
}

/// Refuses an expectation that would hold whatever the system did. Problems point into it.
pub(super) fn check(expected: &Expectation, entry: &OperationEntry, now: Timestamp) -> Result<(), Problem> {
    let Some(log) = &entry.log else {
        if expected.fields.is_empty()
            || *expected != (Expectation { fields: expected.fields.clone(), ..Default::default() })
        {
            return invalid(
                "This read is configuration, and no action log.",
                "Expect `fields`, and nothing else.",
                "",
            );
        }
        let known: Option<Vec<_>> = entry.output.as_ref().map(|output| output.keys().collect());
        return expected.fields.keys().try_for_each(|name| is_among(name, known.as_deref(), "/fields"));
    };
    let Expectation { fields, r#where, distinct, at_least, at_most, since, until } = expected;
    if !fields.is_empty() {
        return invalid(
            "This read is an action log.",
            "Count its entries, with `where` and `at_least` or `at_most`.",
            "/fields",
        );
    }
    if at_most.is_none() && at_least.unwrap_or(0) == 0 {
        return invalid(
            "Any log would meet this.",
            "Give `at_most`, or an `at_least` of 1 or more.",
            "/at_least",
        );
    }
    if at_most.is_some_and(|most| *at_least > Some(most)) {
        return invalid("No log could meet this.", "Make `at_least` no more than `at_most`.", "/at_least");
    }
    if distinct.as_ref().is_some_and(|name| r#where.contains_key(name)) {
        return invalid(
            "`where` leaves this field only one value.",
            "Leave out one of the two.",
            "/distinct",
        );
    }
    if log.at.is_none() && since.or(*until).is_some() {
        return invalid("This log's entries have no time.", "Leave out `since` and `until`.", "");
    }
    if since.is_some_and(|since| since >= until.map_or(now, |until| until.min(now))) {
        return invalid(
            "Nothing can have happened in this time.",
            "Make `since` earlier than `until` and than now.",
            "/since",
        );
    }
    check_spelling(expected, entry)
}

/// A misspelt name or word matches no entry, which would pass for proof that nothing happened.
fn check_spelling(
    Expectation { r#where, distinct, .. }: &Expectation,
    entry: &OperationEntry,
) -> Result<(), Problem> {
    let schemas = entry.entry_fields();
    let known: Option<Vec<_>> = schemas.map(|schemas| schemas.keys().collect());
    distinct.iter().try_for_each(|name| {
        is_among(name, known.as_deref(), "").map_err(|problem| problem.at("/distinct"))
    })?;
    for (name, value) in r#where {
        is_among(name, known.as_deref(), "/where")?;
        if schemas.and_then(|schemas| schemas.get(name)?.get("type")).is_some_and(|kind| kind == "array")
            && !value.is_array()
        {
            return invalid(
                "This field is a list.",
                "Give the whole list.",
                &json::pointer_to("/where", name),
            );
        }
        let words = schemas.and_then(|schemas| schemas.get(name)?.get("enum")?.as_array());
        if let Some(words) = words.filter(|words| !words.iter().any(|word| json::same(word, value))) {
            let fix = use_one_of(words.iter().map(|word| wording::value(word, None)));
            return invalid("No entry can have this value.", &fix, &json::pointer_to("/where", name));
        }
    }
    Ok(())
}

fn is_among(name: &String, known: Option<&[&String]>, parent: &str) -> Result<(), Problem> {
    let Some(known) = known.filter(|known| !known.contains(&name)) else { return Ok(()) };
    let problem =
        Code::UnknownField.because(format!("This read gives no field {}.", quote(name)), use_one_of(known));
    Err(problem.at(json::pointer_to(parent, name)))
}

/// "No entries where operation is “enrol_contact”".
pub(super) fn in_words(expected: &Expectation, entry: Option<&OperationEntry>) -> String {
    let field = |name: &str| entry.and_then(|entry| entry.output.as_ref()?.get(name));
    let equal = |fields: &Object| {
        let clause = |(name, value): (&String, &Value)| {
            let label = wording::lower(&wording::label(name, field(name)));
            format!("{label} is “{}”", wording::value(value, field(name)))
        };
        list(fields.iter().map(clause), usize::MAX)
    };
    let Expectation { fields, r#where, distinct, at_least, at_most, since, until } = expected;
    let (bound, last) = match (at_least.unwrap_or(0), *at_most) {
        _ if !fields.is_empty() => return capital(&equal(fields)),
        (_, Some(0)) => ("No".to_owned(), 0),
        (least, None) => (format!("At least {least}"), least),
        (0, Some(most)) => (format!("At most {most}"), most),
        (least, Some(most)) if least == most => (format!("Exactly {most}"), most),
        (least, Some(most)) => (format!("{least} to {most}"), most),
    };
    let counted = match (distinct, last) {
        (None, 1) => "entry".to_owned(),
        (None, _) => "entries".to_owned(),
        (Some(name), 1) => format!("value of “{name}” among the entries"),
        (Some(name), _) => format!("different values of “{name}” among the entries"),
    };
    let time = |word: &str, at: &Option<Timestamp>| {
        at.map(|at| format!("{word} {}", at.format("%-d %B %Y, %H:%M UTC")))
    };
    let condition = (!r#where.is_empty()).then(|| format!("where {}", equal(r#where)));
    let parts = [Some(bound), Some(counted), condition, time("from", since), time("before", until)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
