//! The catalog: the operator's account of each connected system. Nothing that bears on safety comes from the agent.

mod calls;
mod check;
mod edited;
mod field;
mod file;
mod import;
mod input;
mod output;
mod place;
pub mod redact;
pub mod template;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use check::within;
use connectors::{Call, CatalogFault, Lookup, Question, Reader, Source, Writer};
use contract::{
    digest::Digest,
    ids::{OperationName, TargetId},
    json::Object,
    manifest::OperationRef,
    time::Span,
    trace::TraceId,
};
pub use field::{Field, FieldRole, Fields};
pub use file::{CatalogFile, OperationEntry, OperationKind, RecordKind, SubjectRule, TemplateEntry};
pub use import::Import;
pub use input::Inputs;
pub use output::Output;
use serde_json::{Value, json};
use template::Template;

/// What is wrong with a catalog, a policy or a workspace's settings, and where.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

#[derive(Clone, Default)]
pub struct Catalog {
    operations: BTreeMap<OperationName, Arc<Operation>>,
    systems: Vec<Arc<System>>,
}

#[derive(Clone)]
pub struct System {
    pub id: String,
    pub name: String,
    pub target: TargetId,
    pub timeout: Span,
    pub deduplicates: bool,
    pub log: Option<verifier::LogFormat>,
    pub subject: Option<SubjectRule>,
    pub records: BTreeMap<String, RecordKind>,
    pub templates: BTreeMap<String, Arc<Template>>,
    /// Words that are bounded values, not prose.
    pub terms: BTreeSet<String>,
    pub reader: Reader,
    pub writer: Arc<Writer>,
}

#[derive(Clone)]
pub struct Operation {
    pub id: OperationRef,
    pub entry: OperationEntry,
    pub inputs: Arc<Inputs>,
    pub call: Call,
    pub system: Arc<System>,
}

impl CatalogFile {
    pub fn parse(text: &str) -> Result<Self, SetupError> {
        let file: Self = toml::from_str(text).map_err(|error| SetupError(error.to_string()))?;
        Ok(Self { source: text.to_owned(), ..file })
    }
}

impl Catalog {
    /// Checks a file and connects to its system. `secret` gives the value of a variable that it names.
    pub fn add(
        &mut self,
        mut file: CatalogFile,
        secret: impl Fn(&str) -> Option<String>,
    ) -> Result<(), SetupError> {
        self.add_checked(&mut file, &secret).map_err(|fault| place::located(&file.source, &fault))
    }

    fn add_checked(&mut self, file: &mut CatalogFile, secret: Source) -> Result<(), CatalogFault> {
        check::require(self.systems.iter().all(|system| system.id != file.id), "id", || {
            format!("another catalog also has the id `{}`; give each its own", file.id)
        })?;
        let mut inputs = Vec::new();
        for (tool, entry) in &mut file.operations {
            inputs.push(entry.prepare().map_err(within("operations", tool))?);
        }
        check::references(file)?;
        let call = |(tool, entry): (&String, _)| calls::of(file, entry).map_err(within("operations", tool));
        let calls = file.operations.iter().map(call).collect::<Result<Vec<_>, _>>()?;
        let system = Arc::new(System::connect(file, &calls, secret)?);
        for (((tool, entry), inputs), call) in file.operations.iter().zip(inputs).zip(calls) {
            let name: OperationName = format!("{}.{tool}", file.id).parse().map_err(|_| {
                CatalogFault::new(
                    format!("operations.{tool}"),
                    "use only letters, digits, `_`, `-` and `.` in names and in `id`",
                )
            })?;
            let id = OperationRef { revision: revision(&name, entry, file), name: name.clone() };
            self.operations.insert(
                name,
                Arc::new(Operation {
                    id,
                    entry: entry.clone(),
                    inputs: inputs.into(),
                    call,
                    system: system.clone(),
                }),
            );
        }
        self.systems.push(system);
        Ok(())
    }

    /// Adds a file, then tries its system without changing anything. Gives what was shown to work, or every fault.
    pub async fn add_and_try(
        &mut self,
        file: CatalogFile,
        secret: impl Fn(&str) -> Option<String>,
        trace: &TraceId,
    ) -> Result<String, Vec<SetupError>> {
        let source = file.source.clone();
        self.add(file, secret).map_err(|error| vec![error])?;
        let Some(system) = self.systems.last() else { return Err(Vec::new()) };
        let found = self.try_system(system, trace).await;
        found.map_err(|faults| faults.iter().map(|fault| place::located(&source, fault)).collect())
    }

    pub(crate) async fn try_system(
        &self,
        system: &System,
        trace: &TraceId,
    ) -> Result<String, Vec<CatalogFault>> {
        let own = self.operations().filter(|operation| operation.system.id == system.id);
        let calls: Vec<_> = own.map(|operation| (operation.id.name.tool(), &operation.call)).collect();
        system.reader.check(&calls, trace).await
    }

    /// The system whose accounts a plan over `operations` is about. One that has none, such as a mail
    /// server, relies on the first that has.
    pub fn system_of_subjects<'a>(
        &'a self,
        operations: impl Iterator<Item = &'a OperationName>,
    ) -> Option<&'a System> {
        let own = operations.filter_map(|name| Some(&self.operations.get(name)?.system));
        own.chain(&self.systems).find(|system| system.subject.is_some()).map(AsRef::as_ref)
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

impl OperationEntry {
    fn prepare(&mut self) -> Result<Inputs, CatalogFault> {
        check::keywords("input", self.input.iter())?;
        check::keywords("output", self.output.iter().flatten())?;
        self.assume_the_worst();
        if self.templated {
            template::add_fields(&mut self.input);
        }
        Inputs::compile(&mut self.input, self.input_schema.as_deref())
    }
}

impl Operation {
    /// If this is the read of a kind of record: that kind, and the input field that names the record.
    pub fn record_read(&self) -> Option<(&RecordKind, &str)> {
        self.entry.input.iter().find_map(|(name, field)| {
            let kind = self.system.records.get(field.record.as_ref()?)?;
            (kind.read == self.id.name.tool()).then_some((kind, name.as_str()))
        })
    }

    /// For a search: the field of each result that names its subject.
    pub fn subject_of_results(&self) -> Option<&str> {
        self.entry.reads.iter().find_map(|kind| self.system.records.get(kind)?.subject.as_deref())
    }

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
    let read_back = entry.read_back.as_ref().and_then(|back| file.operations.get(back.call.as_ref()?));
    Digest::of_json(&json!([name, entry, read_back, file.connection, file.action_log, file.subject, records]))
}

impl System {
    fn connect(file: &CatalogFile, calls: &[Call], secret: Source) -> Result<Self, CatalogFault> {
        let (mut reads, mut writes) = (HashMap::new(), HashMap::new());
        let question = |call| Question { call, takes: None };
        reads.extend(
            file.action_log
                .iter()
                .map(|log| (Lookup::ActionLog, question(Call::Http(log.http.clone().into())))),
        );
        for ((tool, entry), call) in file.operations.iter().zip(calls) {
            let read_back = calls::read_back(file, entry).map_err(within("operations", tool))?;
            reads.extend(read_back.map(|question| (Lookup::ReadBack(tool.clone()), question)));
            if entry.kind.is_effect() {
                writes.insert(tool.clone(), call.clone());
            } else {
                reads.insert(Lookup::Read(tool.clone()), question(call.clone()));
            }
        }
        let (reader, writer) =
            connectors::connect(&file.connection, secret, file.target.clone(), reads, writes)?;
        let choices = (file.operations.values().flat_map(|entry| entry.input.values()))
            .flat_map(|field| field.keyword("enum").map(contract::json::strings).unwrap_or_default());
        let terms = file.terms.iter().map(String::as_str).chain(choices);
        let template = |(id, entry): (&String, &TemplateEntry)| {
            Ok((id.clone(), Template::compile(entry.clone()).map_err(within("templates", id))?.into()))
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
            templates: file.templates.iter().map(template).collect::<Result<_, CatalogFault>>()?,
            terms: terms.map(|term| term.to_lowercase().replace('_', " ")).collect(),
            reader,
            writer: writer.into(),
        })
    }
}
