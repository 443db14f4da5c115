//! Exporting receipts, a batch at a time. The export's own receipt commits before any of it leaves.

use contract::{
    ids::WorkspaceId,
    problem::Code,
    proof::export::{Paths, Proof, line},
    receipt::{About, Event, Export, ReceiptQuery},
    view::ReceiptView,
};

use super::MAY_EXPORT;
use crate::{
    Caller, Engine, Error, Result,
    store::{Ledger, plans::Scope, receipt_search::Search, tree},
};

const BATCH: u64 = 1_000;

struct Batches {
    engine: Engine,
    workspace: WorkspaceId,
    query: ReceiptQuery,
    /// `None` once all has been given.
    after: Option<u64>,
    last: u64,
    left: u64,
}

/// An export as JSON Lines.
pub struct ExportedLines {
    batches: Batches,
    paths: Paths,
    /// What the first line carries.
    opening: Proof,
}

/// An export as receipts with their sentences.
pub struct ExportedRows(Batches);

impl Engine {
    pub async fn export_lines(&self, caller: &Caller, query: ReceiptQuery) -> Result<ExportedLines> {
        // A log that cannot be signed gives no export, and so must get no receipt for one.
        self.checkpoint(caller).await?;
        let selection = query != ReceiptQuery::default();
        let mut batches = self.begin_export(caller, query, Export::JsonLines).await?;
        let checkpoint = self.checkpoint(caller).await?;
        batches.last = checkpoint.head.size;
        let opening = Proof { checkpoint: Some(checkpoint.note), selection, path: Vec::new() };
        Ok(ExportedLines { paths: Paths::new(batches.last), batches, opening })
    }

    pub async fn export_rows(&self, caller: &Caller, query: ReceiptQuery) -> Result<ExportedRows> {
        self.begin_export(caller, query, Export::Csv).await.map(ExportedRows)
    }

    async fn begin_export(&self, caller: &Caller, query: ReceiptQuery, export: Export) -> Result<Batches> {
        caller.person_who_may(&MAY_EXPORT, "export receipts")?;
        if query.newest_first {
            let problem =
                Code::InvalidValue.because("An export is always oldest first.", "Leave `newest_first` out.");
            return Err(problem.into());
        }
        if let Some(plan) = &query.plan {
            self.read_plan(caller, plan).await?;
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let filter = (query != ReceiptQuery::default()).then(|| Box::new(query.clone()));
        let about = About { export: Some(export), filter, ..About::default() };
        let last = ledger.record(Event::Exported, caller.actor(), about);
        ledger.commit().await?;
        Ok(Batches {
            engine: self.clone(),
            workspace: caller.workspace.clone(),
            after: Some(query.after.unwrap_or(0)),
            left: query.limit.map_or(u64::MAX, u64::from),
            query,
            last,
        })
    }
}

impl Batches {
    /// A batch may be empty where filters match nothing for a stretch.
    async fn next(&mut self) -> Result<Option<Vec<(u64, String)>>> {
        let Some(after) = self.after.filter(|_| self.left > 0) else { return Ok(None) };
        let search = Search {
            workspace: &self.workspace,
            plans: Scope::All,
            and_its_own: true,
            query: &self.query,
            between: (after, self.last + 1),
            limit: self.left.min(BATCH) as u32,
        };
        let found = search.run(&mut self.engine.store.read()).await?;
        self.after = found.next;
        self.left -= found.receipts.len() as u64;
        Ok(Some(found.receipts))
    }
}

impl ExportedLines {
    pub async fn next(&mut self) -> Result<Option<String>> {
        let Some(receipts) = self.batches.next().await? else { return Ok(None) };
        let paths: Option<Vec<_>> = receipts.iter().map(|(number, _)| self.paths.next(*number)).collect();
        let paths = paths.ok_or(Error::Internal("an export's receipts are out of order"))?;
        let Batches { engine, workspace, .. } = &self.batches;
        let proofs = tree::proofs(&mut engine.store.read(), workspace, &paths).await?;
        let lines = (receipts.iter().zip(proofs))
            .map(|((_, text), path)| line(text, &Proof { path, ..std::mem::take(&mut self.opening) }));
        Ok(Some(lines.collect::<Result<_, _>>()?))
    }
}

impl ExportedRows {
    pub async fn next(&mut self) -> Result<Option<Vec<ReceiptView>>> {
        self.0.next().await?.map(|receipts| self.0.engine.explained_texts(receipts)).transpose()
    }
}
