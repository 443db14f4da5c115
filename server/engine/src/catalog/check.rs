//! Refuses a catalog that names what it does not define. A typing error there could drop a label.

use connectors::CatalogFault;

use super::{CatalogFile, Field, FieldRole, OperationEntry, calls};

const SCHEMA_KEYWORDS: &str = "$ref additionalProperties allOf anyOf const contains default description enum examples \
    exclusiveMaximum exclusiveMinimum format items maxItems maxLength maxProperties maximum minItems minLength \
    minProperties minimum multipleOf not oneOf pattern prefixItems properties propertyNames type uniqueItems";

pub fn require(holds: bool, place: &str, fault: impl FnOnce() -> String) -> Result<(), CatalogFault> {
    if holds { Ok(()) } else { Err(CatalogFault::new(place, fault())) }
}

/// Moves a fault's place below `table.key`.
pub fn within(table: &str, key: &str) -> impl Fn(CatalogFault) -> CatalogFault {
    move |inner| {
        CatalogFault::new(format!("{table}.{key}.{}", inner.place).trim_end_matches('.'), inner.fault)
    }
}

pub fn keywords<'a>(
    table: &str,
    fields: impl Iterator<Item = (&'a String, &'a Field)>,
) -> Result<(), CatalogFault> {
    for (name, field) in fields {
        for key in field.schema.keys() {
            require(
                SCHEMA_KEYWORDS.split(' ').any(|keyword| keyword == key),
                &format!("{table}.{name}"),
                || format!("field `{name}` has the unknown key `{key}`; check its spelling"),
            )?;
        }
    }
    Ok(())
}

impl CatalogFile {
    pub(super) fn read(&self, tool: &str, place: &str) -> Result<&OperationEntry, CatalogFault> {
        let entry = self.operations.get(tool).filter(|entry| !entry.kind.is_effect());
        entry.ok_or_else(|| {
            CatalogFault::new(place, format!("`{tool}` is not a read in this file; name one that is"))
        })
    }
}

pub fn references(file: &CatalogFile) -> Result<(), CatalogFault> {
    require(file.id != "countersign" && !file.id.contains('.'), "id", || {
        "choose a name without a dot, other than `countersign`".into()
    })?;
    for (kind, record) in &file.records {
        let place = format!("records.{kind}");
        let entry = file.read(&record.read, &format!("{place}.read"))?;
        require(entry.input.values().any(|field| field.record.as_ref() == Some(kind)), &place, || {
            format!("give `{}` an input field with `record = \"{kind}\"`", record.read)
        })?;
        outputs(&place, entry, [&record.name, &record.subject, &record.address].into_iter().flatten())?;
    }
    if let Some(rule) = &file.subject {
        let missing = || CatalogFault::new("subject.record", format!("add [records.{}]", rule.record));
        let record = file.records.get(&rule.record).ok_or_else(missing)?;
        outputs(
            "subject",
            file.read(&record.read, "subject")?,
            [&rule.owner, &rule.contacts].into_iter().flatten(),
        )?;
        if let Some(lookup) = &rule.by_address {
            let place = "subject.by_address";
            require(file.read(&lookup.call, place)?.input.contains_key(&lookup.input), place, || {
                format!("`{}` has no input `{}`; name one that it has", lookup.call, lookup.input)
            })?;
        }
    }
    let connection = &file.connection;
    for (place, route, needs_keys) in [
        ("action_log", file.action_log.as_ref().map(|log| &log.http), true),
        ("connection.find_by_key", connection.find_by_key.as_ref(), true),
        ("connection.identity", connection.identity.as_ref(), false),
    ] {
        let Some(route) = route else { continue };
        calls::well_formed(route, place)?;
        require(!needs_keys || connection.idempotency_header.is_some(), place, || {
            "it needs `connection.idempotency_header`".into()
        })?;
    }
    (file.operations.iter())
        .try_for_each(|(tool, entry)| operation(file, entry).map_err(within("operations", tool)))
}

fn outputs<'a>(
    place: &str,
    read: &OperationEntry,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), CatalogFault> {
    match names.find(|name| read.output.as_ref().is_some_and(|output| !output.contains_key(*name))) {
        Some(name) => {
            Err(CatalogFault::new(place, format!("there is no output `{name}`; add it, or correct the name")))
        }
        None => Ok(()),
    }
}

fn operation(file: &CatalogFile, entry: &OperationEntry) -> Result<(), CatalogFault> {
    let is_effect = entry.kind.is_effect();
    require(is_effect != entry.effects.is_empty(), "effects", || {
        "an effect needs at least one class in `effects`, and a read has none".into()
    })?;
    require(
        is_effect || (entry.written_record().is_none() && entry.writes.is_empty() && !entry.templated),
        "kind",
        || "a read changes nothing; make it a mutation or a disclosure".into(),
    )?;
    for (name, field) in &entry.input {
        let place = format!("input.{name}");
        require(field.record.as_ref().is_none_or(|kind| file.records.contains_key(kind)), &place, || {
            "it names a kind of record that has no [records] entry; add one".into()
        })?;
        let reaches_outside = matches!(field.role, Some(FieldRole::Recipient | FieldRole::Url));
        require(entry.kind.leaves() || !reaches_outside, &place, || {
            "it reaches outside, so `kind` must be disclosure".into()
        })?;
    }
    for (name, field) in entry.output.iter().flatten() {
        outputs(&format!("output.{name}"), entry, field.unless.iter().map(|unless| &unless.field))?;
    }
    entry.log.iter().try_for_each(|log| action_log(entry, log))?;
    if let Some(undo) = &entry.undo {
        let call = file.operations.get(&undo.call).filter(|call| call.kind.is_effect());
        let call = call.ok_or_else(|| {
            CatalogFault::new(
                "undo",
                format!("`{}` is not an effect in this file; name one that is", undo.call),
            )
        })?;
        for name in undo.input.keys().chain(undo.from_output.keys()) {
            require(call.input.contains_key(name), "undo", || {
                format!("`{}` has no input `{name}`; remove it", undo.call)
            })?;
        }
        outputs("undo", entry, undo.from_output.values())?;
    }
    if let Some(name) = entry.written_record() {
        let field = entry.input.get(name).filter(|field| field.required && !field.has_type("array"));
        let record = field.and_then(|field| file.records.get(field.record.as_ref()?));
        let read = record.and_then(|record| file.operations.get(&record.read)).ok_or_else(|| {
            CatalogFault::new(
                format!("input.{name}"),
                format!("`{name}` must be a required input that names one record"),
            )
        })?;
        outputs("protected", read, entry.protected.iter())?;
        for (name, field) in &entry.input {
            outputs(&format!("input.{name}"), read, field.of.iter())?;
        }
    }
    require(
        entry.protected.is_empty() || (entry.changes.is_some() && entry.read_back.is_some()),
        "protected",
        || "it needs `changes` and `read_back`".into(),
    )
}

/// A misspelt name here would let a log that lacks entries pass for a whole one.
fn action_log(entry: &OperationEntry, log: &verifier::LogShape) -> Result<(), CatalogFault> {
    require(!entry.kind.is_effect(), "log", || "only a read can be an action log; remove it".into())?;
    require(log.limit.is_some() || log.cap.is_some() || log.more.is_some(), "log", || {
        "say how a reply that was cut short shows, with `limit`, `cap` or `more`".into()
    })?;
    outputs("log", entry, [&log.entries].into_iter().chain(&log.more).chain(&log.behind))?;
    for name in log.skips.iter().chain(&log.limit).chain(&log.record) {
        require(entry.input.contains_key(name), "log", || {
            format!("there is no input `{name}`; correct the name")
        })?;
    }
    for name in log.at.iter().chain(&log.number) {
        require(entry.entry_fields().is_none_or(|fields| fields.contains_key(name)), "log", || {
            format!("an entry has no field `{name}`; add it to `output.{}`, or correct the name", log.entries)
        })?;
    }
    Ok(())
}
