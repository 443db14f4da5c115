//! The catalog: the operator's account of each connected system. Nothing that bears on safety comes from the agent.

mod check;
mod file;
mod input;
mod output;
pub mod redact;
pub mod template;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use connectors::{Lookup, Reader, Writer};
use contract::{
    digest::Digest,
    ids::{OperationName, TargetId},
    json::Object,
    manifest::OperationRef,
    time::Span,
};
pub use file::{
    CatalogFile, Field, FieldRole, Fields, OperationEntry, RecordKind, SubjectRule, TemplateEntry,
};
pub use input::Inputs;
pub use output::Output;
use serde_json::{Value, json};
use template::Template;

/// What is wrong with a catalog, a policy or a workspace's settings, and where.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

#[derive(Default)]
pub struct Catalog {
    operations: BTreeMap<OperationName, Arc<Operation>>,
    systems: Vec<Arc<System>>,
}

pub struct System {
    pub id: String,
    pub name: String,
    pub target: TargetId,
    pub timeout: Span,
    pub deduplicates: bool,
    pub log: Option<verifier::LogFormat>,
    pub subject: Option<SubjectRule>,
    pub records: BTreeMap<String, RecordKind>,
    pub templates: BTreeMap<String, Template>,
    /// Words that are bounded values, not prose.
    pub terms: BTreeSet<String>,
    pub reader: Reader,
    pub writer: Writer,
}

pub struct Operation {
    pub id: OperationRef,
    pub entry: OperationEntry,
    pub inputs: Inputs,
    pub system: Arc<System>,
}

impl CatalogFile {
    pub fn parse(text: &str) -> Result<Self, SetupError> {
        toml::from_str(text).map_err(|error| SetupError(error.to_string()))
    }
}

impl Catalog {
    /// Checks a file and connects to its system. `secret` gives the value of an environment variable.
    pub fn add(
        &mut self,
        mut file: CatalogFile,
        secret: impl Fn(&str) -> Option<String>,
    ) -> Result<(), SetupError> {
        if self.systems.iter().any(|system| system.id == file.id) {
            return Err(SetupError(format!(
                "another catalog also has the id `{}`; give each its own",
                file.id
            )));
        }
        let mut inputs = Vec::new();
        for (tool, entry) in &mut file.operations {
            let place = |SetupError(fault)| SetupError(format!("operations.{tool}: {fault}"));
            check::keywords(entry.input.iter().chain(entry.output.iter().flatten())).map_err(place)?;
            if entry.templated {
                template::add_fields(&mut entry.input);
            }
            inputs.push(Inputs::compile(&mut entry.input, entry.input_schema.as_deref()).map_err(place)?);
        }
        check::references(&file)?;
        let system = Arc::new(System::connect(&file, secret)?);
        for ((tool, entry), inputs) in file.operations.iter().zip(inputs) {
            let name: OperationName = format!("{}.{tool}", file.id).parse().map_err(|_| {
                SetupError(format!(
                    "operations.{tool}: use only letters, digits, `_`, `-` and `.` in names and in `id`"
                ))
            })?;
            let id = OperationRef { revision: revision(&name, entry, &file), name: name.clone() };
            self.operations.insert(
                name,
                Arc::new(Operation { id, entry: entry.clone(), inputs, system: system.clone() }),
            );
        }
        self.systems.push(system);
        Ok(())
    }

    pub fn operation(&self, name: &str) -> Option<&Arc<Operation>> {
        self.operations.get(name)
    }

    pub fn operations(&self) -> impl Iterator<Item = &Arc<Operation>> {
        self.operations.values()
    }

    pub fn systems(&self) -> &[Arc<System>] {
        &self.systems
    }

    /// An operation of `system`, by its short name.
    pub fn tool(&self, system: &System, tool: &str) -> Option<&Arc<Operation>> {
        self.operation(&format!("{}.{tool}", system.id))
    }

    pub fn is_term(&self, text: &str) -> bool {
        let text = text.to_lowercase().replace('_', " ");
        self.systems.iter().any(|system| system.terms.contains(&text))
    }
}

impl Operation {
    /// The input that sets the fields in `written` back to what `record` holds, if this operation can do that exactly.
    pub fn restoring(&self, written: &Object, record: &Object) -> Option<Object> {
        let id = self.entry.changes.as_ref()?;
        let earlier = |(field, value): (&String, &Value)| {
            Some((field.clone(), if field == id { value } else { record.get(field)? }.clone()))
        };
        let input: Object = written.iter().map(earlier).collect::<Option<_>>()?;
        let mut checked = input.clone();
        // Writing back a redacted value would destroy what it stood for.
        let is_whole =
            input.values().flat_map(contract::json::strings).all(|text| !text.contains(redact::REDACTED));
        (is_whole && self.inputs.finish(&mut checked, &[], "").is_ok() && checked == input).then_some(input)
    }
}

/// Covers all that decides what an operation does, and no other operation.
fn revision(name: &OperationName, entry: &OperationEntry, file: &CatalogFile) -> Digest {
    let kinds = entry
        .input
        .values()
        .filter_map(|field| field.record.as_ref())
        .chain(file.subject.iter().map(|rule| &rule.record));
    let records: BTreeMap<_, _> = kinds.map(|kind| (kind, file.records.get(kind))).collect();
    Digest::of_json(&json!([name, entry, file.connection, file.action_log, file.subject, records]))
}

impl System {
    fn connect(file: &CatalogFile, secret: impl Fn(&str) -> Option<String>) -> Result<Self, SetupError> {
        let token = file.connection.token_env.as_deref().map(|variable| {
            let token =
                secret(variable).map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
            token.ok_or_else(|| {
                SetupError(format!("connection.token_env: set the environment variable {variable}"))
            })
        });
        let (mut reads, mut writes) = (HashMap::new(), HashMap::new());
        reads.extend(file.action_log.iter().map(|log| (Lookup::ActionLog, log.http.clone())));
        for (tool, entry) in &file.operations {
            reads.extend(
                entry.read_back.iter().map(|back| (Lookup::ReadBack(tool.clone()), back.http.clone())),
            );
            if entry.kind.is_effect() {
                writes.insert(tool.clone(), entry.http.clone());
            } else {
                reads.insert(Lookup::Read(tool.clone()), entry.http.clone());
            }
        }
        let (reader, writer) =
            connectors::connect(&file.connection, token.transpose()?, file.target.clone(), reads, writes)
                .map_err(|error| SetupError(error.to_string()))?;
        let choices = (file.operations.values().flat_map(|entry| entry.input.values()))
            .flat_map(|field| field.keyword("enum").map(contract::json::strings).unwrap_or_default());
        let terms = file.terms.iter().map(String::as_str).chain(choices);
        let template = |(id, entry): (&String, &TemplateEntry)| {
            Ok((
                id.clone(),
                Template::compile(entry.clone())
                    .map_err(|fault| SetupError(format!("templates.{id}: {fault}")))?,
            ))
        };
        Ok(Self {
            id: file.id.clone(),
            name: file.name.clone(),
            target: file.target.clone(),
            timeout: file.connection.timeout,
            deduplicates: file.connection.idempotency_header.is_some(),
            log: file.action_log.clone(),
            subject: file.subject.clone(),
            records: file.records.clone(),
            templates: file.templates.iter().map(template).collect::<Result<_, SetupError>>()?,
            terms: terms.map(|term| term.to_lowercase().replace('_', " ")).collect(),
            reader,
            writer,
        })
    }
}
