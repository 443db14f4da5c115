//! Refuses a catalog that names what it does not define. A typing error there could drop a label.

use contract::vocabulary::NodeKind;

use super::{CatalogFile, Field, FieldRole, OperationEntry, SetupError};

const SCHEMA_KEYWORDS: &str = "$ref additionalProperties allOf anyOf const contains default description enum examples \
    exclusiveMaximum exclusiveMinimum format items maxItems maxLength maxProperties maximum minItems minLength \
    minProperties minimum multipleOf not oneOf pattern prefixItems properties propertyNames type uniqueItems";

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), SetupError> {
    if holds { Ok(()) } else { Err(SetupError(fault())) }
}

pub fn keywords<'a>(fields: impl Iterator<Item = (&'a String, &'a Field)>) -> Result<(), SetupError> {
    for (name, field) in fields {
        for key in field.schema.keys() {
            require(SCHEMA_KEYWORDS.split(' ').any(|keyword| keyword == key), || {
                format!("field `{name}` has the unknown key `{key}`; check its spelling")
            })?;
        }
    }
    Ok(())
}

pub fn references(file: &CatalogFile) -> Result<(), SetupError> {
    require(file.id != "countersign" && !file.id.contains('.'), || {
        "id: choose a name without a dot, other than `countersign`".into()
    })?;
    let read = |place: &str, tool: &str| {
        let entry = file.operations.get(tool).filter(|entry| entry.kind == NodeKind::Read);
        entry.ok_or_else(|| SetupError(format!("{place}: `{tool}` is not a read in this file")))
    };
    for (kind, record) in &file.records {
        let place = format!("records.{kind}");
        let entry = read(&place, &record.read)?;
        require(entry.input.values().any(|field| field.record.as_ref() == Some(kind)), || {
            format!("{place}: give `{}` an input field with `record = \"{kind}\"`", record.read)
        })?;
        outputs(&place, entry, [&record.name, &record.subject, &record.address].into_iter().flatten())?;
    }
    if let Some(rule) = &file.subject {
        let record = file
            .records
            .get(&rule.record)
            .ok_or_else(|| SetupError(format!("subject: add [records.{}]", rule.record)))?;
        outputs(
            "subject",
            read("subject", &record.read)?,
            [&rule.owner, &rule.contacts].into_iter().flatten(),
        )?;
        if let Some(lookup) = &rule.by_address {
            require(read("subject.by_address", &lookup.call)?.input.contains_key(&lookup.input), || {
                format!("subject.by_address: `{}` has no input `{}`", lookup.call, lookup.input)
            })?;
        }
    }
    let needs_keys = file.action_log.is_some() || file.connection.find_by_key.is_some();
    require(!needs_keys || file.connection.idempotency_header.is_some(), || {
        "`action_log` and `find_by_key` need `connection.idempotency_header`".into()
    })?;
    for (tool, entry) in &file.operations {
        operation(file, entry).map_err(|fault| SetupError(format!("operations.{tool}: {fault}")))?;
    }
    Ok(())
}

fn outputs<'a>(
    place: &str,
    read: &OperationEntry,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), SetupError> {
    match names.find(|name| read.output.as_ref().is_some_and(|output| !output.contains_key(*name))) {
        Some(name) => Err(SetupError(format!("{place}: the record's read has no output `{name}`"))),
        None => Ok(()),
    }
}

fn operation(file: &CatalogFile, entry: &OperationEntry) -> Result<(), SetupError> {
    let is_effect = entry.kind.is_effect();
    require(is_effect || entry.kind == NodeKind::Read, || "`kind` is read, mutation or disclosure".into())?;
    require(is_effect != entry.effects.is_empty(), || {
        "an effect needs at least one class in `effects`, and a read has none".into()
    })?;
    require(
        is_effect || (entry.written_record().is_none() && entry.writes.is_empty() && !entry.templated),
        || "a read changes nothing; make it a mutation or a disclosure".into(),
    )?;
    for route in std::iter::once(&entry.http).chain(entry.read_back.iter().map(|back| &back.http)) {
        require(route.is_well_formed(), || {
            format!("start `{}` with `/`, and make each {{field}} a whole segment", route.path)
        })?;
    }
    for name in entry.http.fields() {
        require(entry.input.get(name).is_some_and(|field| field.required), || {
            format!("the path needs `input.{name}`, with `required = true`")
        })?;
    }
    for (name, field) in &entry.input {
        require(field.record.as_ref().is_none_or(|kind| file.records.contains_key(kind)), || {
            format!("input.{name} names a kind of record that has no [records] entry")
        })?;
        require(
            entry.kind == NodeKind::Disclosure
                || !matches!(field.role, Some(FieldRole::Recipient | FieldRole::Url)),
            || format!("input.{name} reaches outside, so `kind` must be disclosure"),
        )?;
    }
    for (name, field) in entry.output.iter().flatten() {
        outputs(&format!("output.{name}"), entry, field.unless.iter().map(|unless| &unless.field))?;
    }
    if let Some(undo) = &entry.undo {
        let call = file.operations.get(&undo.call).filter(|call| call.kind.is_effect());
        let call =
            call.ok_or_else(|| SetupError(format!("undo: `{}` is not an effect in this file", undo.call)))?;
        for name in undo.input.keys().chain(undo.from_output.keys()) {
            require(call.input.contains_key(name), || {
                format!("undo: `{}` has no input `{name}`", undo.call)
            })?;
        }
        outputs("undo", entry, undo.from_output.values())?;
    }
    if let Some(name) = entry.written_record() {
        let field = entry.input.get(name).filter(|field| field.required && !field.has_type("array"));
        let record = field.and_then(|field| file.records.get(field.record.as_ref()?));
        let read = record.and_then(|record| file.operations.get(&record.read));
        let read = read
            .ok_or_else(|| SetupError(format!("`{name}` must be a required input that names one record")))?;
        outputs("protected", read, entry.protected.iter())?;
    }
    require(entry.protected.is_empty() || (entry.changes.is_some() && entry.read_back.is_some()), || {
        "`protected` needs `changes` and `read_back`".into()
    })?;
    require(
        !entry.conditional || (entry.written_record().is_some() && file.connection.version_header.is_some()),
        || "`conditional` needs `changes` or `removes`, and `connection.version_header`".into(),
    )
}
