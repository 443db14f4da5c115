//! The arguments of a tool that is about one plan or finding: its id, beside the fields of a request.

use contract::problem::{Problem, read_fields};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The fields of both. serde cannot refuse unknown fields beside a flattened one, so only the schema is.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields, description = "")]
#[expect(dead_code, reason = "only its schema is used")]
pub struct About<Of, T> {
    #[schemars(flatten)]
    of: Of,
    #[schemars(flatten)]
    rest: T,
}

/// `field` is the one that `Of` reads.
pub fn split<Of: DeserializeOwned, T: DeserializeOwned>(
    mut arguments: Value,
    field: &str,
) -> Result<(Of, T), Problem> {
    let of = read_fields(&arguments, "")?;
    arguments.as_object_mut().map(|fields| fields.shift_remove(field));
    Ok((of, read_fields(&arguments, "")?))
}
