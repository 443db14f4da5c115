//! Just before the gate: asks the target how the evidence, the records and the accounts stand now.

use std::collections::BTreeSet;

use connectors::{Lookup, ReadError};
use contract::{
    authority::Grant,
    gate::{Check, Discrepancy, Observed, OwnWrites, approved_input, changed_fields, idempotency_key},
    json::Object,
    manifest::{Access, Effect, Node, Sealed, Term, Touched},
    stop::Cause,
    time::Span,
    vault::{Commitment, Slot},
    vocabulary::SequelKind,
};
use futures_util::{StreamExt, future, stream};
use serde_json::Value;

use super::Run;
use crate::{
    Setup,
    catalog::{Operation, Output},
    seal::fetch::{Fetcher, Miss, READS_AT_ONCE, Record},
};

/// In a plan with more reads than an effect lists, the others are repeated once this has passed.
/// Repeating all of them before every effect would take time that grows with the square of the plan.
const ALL_READS_HOLD_FOR: Span = Span::seconds(2);

impl Run {
    /// Also returns the record that the effect writes, as it is now.
    pub(super) async fn observe(
        &self,
        sealed: &Sealed,
        node: &Node,
        effect: &Effect,
        grant: &Grant,
    ) -> (Observed, Option<Object>) {
        let setup = self.setup();
        let Some(operation) = pinned_operation(&setup, node) else { return Default::default() };
        let fetcher = &Fetcher::new(&setup.catalog, &self.engine.clock, &self.plan.progress.trace);
        let reads: Vec<&Node> = if self
            .plan
            .progress
            .evidence_checked_at
            .is_some_and(|at| self.engine.now() < at + ALL_READS_HOLD_FOR)
        {
            effect.evidence.iter().filter_map(|evidence| sealed.node(&evidence.step)).collect()
        } else {
            sealed.nodes.iter().filter(|node| node.is_pinned_read()).collect()
        };
        let setup = &setup;
        let evidence = reads
            .into_iter()
            .map(|read| async move { (read.id.clone(), self.repeat(setup, fetcher, read, grant).await) });
        let records =
            effect.records.iter().map(|record| fetcher.record(&operation.system, &record.kind, &record.id));
        let system = setup.catalog.system_of_subjects(sealed.nodes.iter().map(|node| &node.operation.name));
        let system = system.unwrap_or(&operation.system);
        let subjects = effect.subjects.iter().map(|id| async move {
            (
                id.clone(),
                fetcher.subject(system, id).await.map(|(_, subject)| subject).map_err(|miss| miss.cause()),
            )
        });
        let (evidence, records, subjects) =
            future::join3(gather(evidence.collect()), gather(records.collect()), gather(subjects.collect()))
                .await;

        let mut observed = Observed {
            evidence: evidence.into_iter().collect(),
            subjects: subjects.into_iter().collect(),
            ..Observed::default()
        };
        let target = &operation.system.reader;
        // Last, so that little time is left between this and the write.
        let confirmed = target.confirm(&operation.call, true, &self.plan.progress.trace).await;
        observed.unconfirmed_target = confirmed.err().map(|error| Miss::Failed(error).cause());
        if let Some(earlier) = sealed
            .sequel
            .as_ref()
            .filter(|sequel| sequel.kind == SequelKind::Rest && target.offers(&Lookup::ByKey))
        {
            observed.earlier_try =
                match target.by_key(&idempotency_key(&earlier.of, &node.id), &self.plan.progress.trace).await
                {
                    Ok(_) => Some(Cause::DoneEarlier),
                    Err(ReadError::NotFound) => None,
                    Err(_) => Some(Cause::TargetUnavailable),
                };
        }
        let mut snapshot = None;
        for (touched, found) in effect.records.iter().zip(records) {
            let is_written = operation.entry.written_record() == Some(&touched.field);
            if let Some(record) = found.as_ref().ok().filter(|_| is_written) {
                observed.version = record.fetched.version.clone();
                snapshot = Some(record.fetched.output.whole());
            }
            let before = effect.before.as_ref().filter(|_| is_written);
            observed.records.push(
                found
                    .map_err(|miss| miss.cause().into())
                    .and_then(|record| self.compare(node, touched, before, &record)),
            );
        }
        (observed, snapshot)
    }

    fn pinned(&self, slot: Slot, commitment: &Commitment) -> Result<&Object, Cause> {
        self.vault.open(&slot, commitment).and_then(Value::as_object).ok_or(Cause::DigestMismatch)
    }

    /// Whether one of the effect's records is as the reviewer saw it.
    fn compare(&self, node: &Node, touched: &Touched, before: Option<&Commitment>, now: &Record) -> Check {
        if now.subject != touched.subject {
            return Err(Cause::RecordChanged.into());
        }
        let Some(before) = before else { return Ok(()) };
        let record =
            Access { kind: touched.kind.clone(), id: Some(touched.id.clone()), fields: BTreeSet::new() };
        let own = self.own_writes.bearing_on(&node.target, &record);
        let (output, volatile) = (&now.fetched.output, BTreeSet::new());
        let mut changed =
            changed_fields(self.pinned(Slot::before(&node.id), before)?, &output.whole(), &own, &volatile);
        self.add_hidden_changes(node, output, &own, &volatile, &mut changed);
        unchanged(changed)
    }

    /// Adds the fields that differ only in what redaction hides.
    fn add_hidden_changes(
        &self,
        node: &Node,
        now: &Output,
        own: &OwnWrites,
        volatile: &BTreeSet<String>,
        changed: &mut Vec<String>,
    ) {
        let mut pinned = self.kept(Slot::unredacted(&node.id));
        pinned.retain(|field, _| !own.fields.contains_key(field) && !changed.contains(field));
        changed.extend(changed_fields(&pinned, &now.unredacted, own, volatile));
    }

    /// Performs a pinned read again, and compares the fields that were read.
    async fn repeat(&self, setup: &Setup, fetcher: &Fetcher<'_>, read: &Node, grant: &Grant) -> Check {
        let own = read
            .reads
            .iter()
            .map(|access| self.own_writes.bearing_on(&read.target, access))
            .max_by_key(|own| own.everything);
        let own = own.unwrap_or_default();
        if own.everything {
            return Ok(());
        }
        let operation = pinned_operation(setup, read).ok_or(Cause::ToolChanged)?;
        let fetched = fetcher
            .read(operation, &approved_input(read, &self.vault, None)?)
            .await
            .map_err(|miss| miss.cause())?;
        let output = operation.served(&fetched, grant).output;
        let now = output.whole();
        let mut changed = Vec::new();
        for (part, slot) in
            [("fields", Slot::output(&read.id)), ("private_fields", Slot::private_output(&read.id))]
        {
            if let Some(Term::Commitment(commitment)) = read.output.get(part) {
                changed.extend(changed_fields(
                    self.pinned(slot, commitment)?,
                    &now,
                    &own,
                    &operation.entry.volatile(),
                ));
            }
        }
        self.add_hidden_changes(read, &output, &own, &operation.entry.volatile(), &mut changed);
        // Where the catalog lists no fields, their names are the target's words, which no receipt may hold.
        unchanged(changed)
            .map_err(|found| if operation.entry.output.is_some() { found } else { found.cause.into() })
    }
}

/// The operation, if it is still defined and aimed as it was at sealing.
pub(super) fn pinned_operation<'a>(setup: &'a Setup, node: &Node) -> Option<&'a Operation> {
    let operation = setup.catalog.operation(node.operation.name.as_str())?;
    (operation.id == node.operation && operation.system.target == node.target).then_some(operation)
}

fn unchanged(fields: Vec<String>) -> Check {
    if fields.is_empty() { Ok(()) } else { Err(Discrepancy { cause: Cause::RecordChanged, fields }) }
}

async fn gather<F: Future>(reads: Vec<F>) -> Vec<F::Output> {
    stream::iter(reads).buffered(READS_AT_ONCE).collect().await
}
