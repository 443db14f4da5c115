//! Turns an agent's arguments into the ones that are shown, hashed and sent: defaults, normal forms, closed schemas.

use connectors::CatalogFault;
use contract::{
    json::{self, Object},
    problem::{Code, Problem, quote, use_one_of},
    time::{Timestamp, parse_date},
};
use jsonschema::{
    JsonType, PatternOptions, ValidationError, Validator,
    error::{TypeKind, ValidationErrorKind},
};
use serde_json::{Value, json};

use super::{Field, FieldRole, Fields};

pub struct Inputs {
    fields: Fields,
    validator: Validator,
    schema: Value,
}

impl Inputs {
    /// With a `whole` schema, its properties are added to `fields`.
    pub fn compile(fields: &mut Fields, whole: Option<&str>) -> Result<Self, CatalogFault> {
        let mut root: Object = match whole {
            Some(text) => serde_json::from_str(text).map_err(|error| {
                CatalogFault::new("input_schema", format!("write a JSON object ({error})"))
            })?,
            None => Object::new(),
        };
        let required = root.get("required").map(json::strings).unwrap_or_default();
        for name in fields_of_branches(&root, &root, 0) {
            fields.entry(name).or_default();
        }
        for (name, schema) in root.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let field = fields.entry(name.clone()).or_default();
            field.required |= required.contains(&name.as_str());
            for (keyword, value) in schema.as_object().into_iter().flatten() {
                match keyword.as_str() {
                    "title" => field.title = field.title.take().or(value.as_str().map(str::to_owned)),
                    // Generated schemas say this of an optional field, also where its type forbids null.
                    "default" if value.is_null() => {}
                    // A nested object's list of required keys cannot sit beside the field's own flag.
                    "required" => drop(field.schema.insert("allOf".into(), required_too(schema, value))),
                    _ if Field::default_keys().contains(keyword) => {}
                    _ => drop(field.schema.entry(keyword).or_insert_with(|| value.clone())),
                }
            }
        }
        let properties: Object =
            fields.iter().map(|(name, field)| (name.clone(), field.schema.clone().into())).collect();
        let required: Vec<&String> =
            fields.iter().filter(|(_, field)| field.required).map(|(name, _)| name).collect();
        root.extend([("properties".into(), properties.into()), ("required".into(), json!(required))]);
        root.insert("additionalProperties".into(), false.into());
        let mut root = Value::Object(root);
        close(&mut root);
        let validator = jsonschema::options()
            .offline()
            .should_validate_formats(true)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(100_000))
            .build(&root)
            .map_err(|error| {
                let fault =
                    format!("the input's schema is not valid at `{}`: {error}", error.instance_path());
                CatalogFault::new(if whole.is_some() { "input_schema" } else { "input" }, fault)
            })?;
        Ok(Self { fields: fields.clone(), validator, schema: root })
    }

    /// The closed schema that an input is checked against.
    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// Fills defaults, normalises, and validates. Fields in `later` count as present.
    ///
    /// Problems point below `place`, and never repeat a value: it may have been copied from private evidence.
    pub fn finish(&self, input: &mut Object, later: &[&str], place: &str) -> Result<(), Problem> {
        if let Some(name) = input
            .keys()
            .map(String::as_str)
            .chain(later.iter().copied())
            .find(|name| !self.fields.contains_key(*name))
        {
            let problem = Code::UnknownField
                .because(format!("There is no field {}.", quote(name)), use_one_of(self.fields.keys()));
            return Err(problem.at(json::pointer_to(place, name)));
        }
        for (name, field) in &self.fields {
            // Agents often say so of a list that they do not use.
            if field.role == Some(FieldRole::Recipient) && input.get(name).is_some_and(Value::is_null) {
                input.shift_remove(name);
            }
            if let Some(default) = field.schema.get("default").filter(|_| !later.contains(&name.as_str())) {
                input.entry(name).or_insert_with(|| default.clone());
            }
            if let Some(value) = input.get_mut(name) {
                normalise(name, field, value).map_err(|problem| problem.at(json::pointer_to(place, name)))?;
            }
        }
        let is_later = |error: &ValidationError| {
            matches!(error.kind(), ValidationErrorKind::Required { property }
                if error.instance_path().as_str().is_empty() && later.iter().any(|name| property == name))
        };
        let whole = Value::Object(std::mem::take(input));
        let problem = self
            .validator
            .iter_errors(&whole)
            .find(|error| !is_later(error))
            .map(|error| explain(&error, place));
        if let Value::Object(whole) = whole {
            *input = whole;
        }
        problem.map_or(Ok(()), Err)
    }
}

impl Field {
    /// The keys that a field has for itself, which an imported schema must not set.
    fn default_keys() -> Vec<String> {
        json!(Self::default()).as_object().map(|keys| keys.keys().cloned().collect()).unwrap_or_default()
    }
}

/// The fields that a schema names in its alternatives, or behind a local `$ref`. Those go on validating them.
fn fields_of_branches(schema: &Object, root: &Object, depth: u8) -> Vec<String> {
    let referred = schema.get("$ref").and_then(Value::as_str).and_then(|to| {
        let (table, name) = to.strip_prefix("#/")?.split_once('/')?;
        root.get(table)?.get(name)
    });
    let listed =
        ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema.get(key)?.as_array()).flatten();
    let fields = |branch: &Object| {
        let own = branch.get("properties").and_then(Value::as_object).into_iter().flat_map(Object::keys);
        own.cloned().chain(fields_of_branches(branch, root, depth + 1)).collect::<Vec<_>>()
    };
    listed.chain(referred).filter_map(Value::as_object).filter(|_| depth < 3).flat_map(fields).collect()
}

fn required_too(schema: &Value, required: &Value) -> Value {
    let others = schema.get("allOf").and_then(Value::as_array).into_iter().flatten().cloned();
    others.chain([json!({"required": required})]).collect()
}

/// An object that lists its properties has no others, unless its schema says so.
fn close(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    if schema.contains_key("properties") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(close)
            }
            ("items", items) => close(items),
            _ => {}
        }
    }
}

fn normalise(name: &str, field: &Field, value: &mut Value) -> Result<(), Problem> {
    let is_recipient = field.role == Some(FieldRole::Recipient);
    if is_recipient && field.has_type("array") && value.is_string() {
        *value = Value::Array(vec![value.take()]);
    }
    let Value::Array(items) = value else { return normalise_one(name, field, value) };
    items.iter_mut().try_for_each(|item| normalise_one(name, field, item))?;
    if is_recipient {
        let mut seen = std::collections::HashSet::new();
        items.retain(|item| seen.insert(item.to_string()));
    }
    Ok(())
}

fn normalise_one(name: &str, field: &Field, value: &mut Value) -> Result<(), Problem> {
    let invalid =
        |detail: &str, fix: &str| Err(Code::InvalidValue.because(format!("`{name}` {detail}."), fix));
    match value {
        _ if field.role == Some(FieldRole::Recipient) && !value.is_string() => {
            return invalid("is not an address", "Give each recipient as text.");
        }
        Value::String(text) if field.has_format("email") => {
            *text = text.trim().to_lowercase();
            if !text.bytes().all(|b| b.is_ascii_graphic() || b >= 0x80)
                || text.contains(['"', '<', '>', ',', ';', '('])
            {
                return invalid(
                    "is not a bare email address",
                    "Give each address alone, such as name@example.com.",
                );
            }
        }
        Value::String(text) if field.has_format("date-time") => *text = instant(name, text.trim())?,
        Value::String(text) if field.has_format("date") => {
            *text = text.trim().to_owned();
            if parse_date(text).is_none() {
                return invalid("is not a date", "Write year, month and day, such as 2027-01-31.");
            }
        }
        Value::String(text)
            if field.single_line
                && text.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) =>
        {
            return invalid("has a line break or a control character", "Keep it to one line.");
        }
        _ => {}
    }
    Ok(())
}

/// RFC 3339 text stays as written. Other unambiguous spellings become UTC.
fn instant(name: &str, text: &str) -> Result<String, Problem> {
    let fix = "Give the date, the time and the time zone, such as 2027-01-31T09:00:00+01:00 or 2027-01-31T08:00:00Z.";
    let Ok(instant) = text.parse::<Timestamp>() else {
        let lacks_zone = parse_date(text).is_some() || format!("{text}Z").parse::<Timestamp>().is_ok();
        return Err(if lacks_zone {
            Code::MissingTimeZone
                .because(format!("`{name}` has no time zone, so it could mean several moments."), fix)
        } else {
            Code::InvalidValue.because(format!("`{name}` is not a date and time."), fix)
        });
    };
    let byte = |at: usize| text.as_bytes().get(at).copied();
    let has_full_zone = text.ends_with('Z') || byte(text.len().saturating_sub(3)) == Some(b':');
    if byte(10) == Some(b'T') && byte(16) == Some(b':') && has_full_zone && !text.contains(',') {
        return Ok(text.to_owned());
    }
    if instant.millis() == 0 {
        return Err(Code::InvalidValue.because(format!("`{name}` is not in RFC 3339 form."), fix));
    }
    Ok(instant.format("%Y-%m-%dT%H:%M:%S%.fZ"))
}

fn explain(error: &ValidationError, place: &str) -> Problem {
    // Of an optional value's two forms, the one that is not null says what is wrong.
    if let ValidationErrorKind::AnyOf { context } = error.kind()
        && let [this, null] = context.as_slice()
        && let ([this, ..], [null]) = (this.as_slice(), null.as_slice())
        && matches!(null.kind(), ValidationErrorKind::Type { kind: TypeKind::Single(JsonType::Null) })
    {
        return explain(this, place);
    }
    let place = format!("{place}{}", error.instance_path());
    match error.kind() {
        ValidationErrorKind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            Code::MissingField
                .because(format!("`{name}` is missing."), format!("Add `{name}`."))
                .at(json::pointer_to(&place, name))
        }
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let name = unexpected.first().map_or("", String::as_str);
            Code::UnknownField
                .because(format!("There is no field {}.", quote(name)), "Remove it.")
                .at(json::pointer_to(&place, name))
        }
        kind => {
            let fix = match kind {
                ValidationErrorKind::Enum { options } => use_one_of(
                    options
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(|option| option.as_str().map_or(option.to_string(), str::to_owned)),
                ),
                ValidationErrorKind::Minimum { limit } => format!("Use {limit} or more."),
                ValidationErrorKind::Maximum { limit } => format!("Use {limit} or less."),
                ValidationErrorKind::MinLength { .. } | ValidationErrorKind::MinItems { .. } => {
                    "Fill it in.".to_owned()
                }
                ValidationErrorKind::MaxLength { limit } => format!("Keep it to {limit} characters."),
                ValidationErrorKind::MaxItems { limit } => format!("Keep it to {limit} items."),
                _ => "Give a value of that form.".to_owned(),
            };
            let mut problem = Code::InvalidValue.because("", fix).at(place);
            let name = quote(problem.field.as_deref().unwrap_or("input"));
            problem.detail = format!("{}.", error.masked_with(name));
            problem
        }
    }
}
