//! Performs the reads that a claim or a critic names, under that agent's grant, and pins what came back.

use std::collections::BTreeSet;

use connectors::ReadError;
use contract::{
    authority::{Authority, Grant},
    finding::{Expectation, Gap, Probe, Source, Truth},
    ids::{AgentId, RecordId, TargetId, WorkspaceId},
    json::Object,
    problem::{Code, Problem, quote},
    proposal::parse_step,
    receipt::{About, Outcome},
    time::Timestamp,
    trace::TraceId,
    vocabulary::Driver,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use verifier::{LogRead, truth_of_configuration};

use super::{Pin, expectation};
use crate::{
    Engine, Result,
    actions::admitted,
    catalog::{Operation, System},
    seal::{
        KnownSteps, Resolved, Resolver, Runs,
        fetch::{Fetched, Fetcher, Miss, READS_AT_ONCE},
        unreadable,
    },
    store::exposures::Exposure,
};

/// Of all the answers that one report or critique pins.
const MAX_PINNED_BYTES: usize = 2 << 20;

/// A read's values, as the vault keeps them.
#[derive(Serialize, Deserialize)]
pub(super) struct Reading {
    pub input: Object,
    pub expect: Option<Expectation>,
    pub served: Fetched,
    /// The records that its input names, and the name of the first.
    pub records: BTreeSet<RecordId>,
    pub name: Option<String>,
    /// Those records' addresses, by which an erasure finds this.
    addresses: BTreeSet<String>,
}

pub(super) struct Performed {
    pub pin: Pin,
    pub reading: Reading,
    pub exposures: Vec<Exposure>,
    pub receipt: About,
}

/// The reads for one claim, and where they stand in the request.
pub(super) struct Wanted {
    pub place: String,
    pub probes: Vec<Probe>,
}

/// An agent that may read now.
pub(super) struct Witness {
    pub workspace: WorkspaceId,
    pub agent: AgentId,
    pub authority: Authority,
    pub trace: TraceId,
}

/// Why a read may lack entries, and what it shows of what was expected.
pub(super) fn weigh(
    operation: &Operation,
    grant: &Grant,
    (input, expected): (&Object, Option<&Expectation>),
    served: &Fetched,
) -> (Option<Gap>, Option<Truth>) {
    let output = &served.output.whole();
    let Some(shape) = &operation.entry.log else {
        return (None, expected.map(|expected| truth_of_configuration(expected, output)));
    };
    let is_narrowed = grant.fields.contains_key(&operation.id.name)
        || (grant.subjects.is_some() && operation.subject_of_results().is_some());
    let log = LogRead { shape, input, output, read_at: served.read_at, is_narrowed };
    (log.gap(expected), expected.map(|expected| log.truth(expected)))
}

/// The log of a misspelt id is empty too, which would pass for proof that nothing happened.
async fn require_record(resolver: &Resolver<'_>, system: &System, id: &RecordId) -> Result<(), Problem> {
    let mut miss = Miss::Failed(ReadError::NotFound);
    for (kind, rule) in &system.records {
        let read = resolver.setup.catalog.tool(system, &rule.read);
        if read.is_some_and(|read| resolver.grant.allows(&read.id.name)) {
            match resolver.fetcher.record(system, kind, id).await {
                Ok(_) => return Ok(()),
                Err(down @ Miss::Failed(ReadError::Unavailable)) => miss = down,
                Err(_) => {}
            }
        }
    }
    Err(unreadable(miss, system, &format!("record {} that this agent may read", quote(id.as_str()))))
}

impl Engine {
    pub(super) async fn witness(
        &self,
        workspace: &WorkspaceId,
        agent: &AgentId,
        trace: TraceId,
    ) -> Result<Witness> {
        let authority = admitted(&mut self.store.read(), workspace, agent, self.now()).await?;
        Ok(Witness { workspace: workspace.clone(), agent: agent.clone(), authority, trace })
    }

    /// Each call asks the system afresh, so nobody is ever answered from somebody else's reads.
    pub(super) async fn perform(
        &self,
        witness: &Witness,
        target: &TargetId,
        wanted: &[Wanted],
    ) -> Result<Vec<Vec<Performed>>> {
        let setup = self.setup(&witness.workspace);
        let fetcher = Fetcher::new(&setup.catalog, &self.clock, &witness.trace);
        let (agent, grant) = (&witness.agent, &witness.authority.grant.terms);
        let resolver = Resolver { setup: &setup, agent, grant, driver: Driver::Server, fetcher: &fetcher };
        let mut reads = Vec::new();
        for Wanted { place, probes } in wanted {
            for (index, probe) in probes.iter().enumerate() {
                reads.push(witness.read(&resolver, target, probe, format!("{place}/{index}"), self.now()));
            }
        }
        let all: Vec<Performed> = stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await.map_err(
            |mut problem: Problem| {
                problem.step = None;
                problem
            },
        )?;
        if all.iter().map(|read| json!(read.reading).to_string().len()).sum::<usize>() > MAX_PINNED_BYTES {
            let fix = format!("Narrow the reads, to {} MiB in all.", MAX_PINNED_BYTES >> 20);
            return Err(Code::LimitExceeded.because("The answers are too large to keep.", fix).into());
        }
        let mut all = all.into_iter();
        Ok(wanted.iter().map(|wanted| all.by_ref().take(wanted.probes.len()).collect()).collect())
    }
}

impl Witness {
    async fn read(
        &self,
        resolver: &Resolver<'_>,
        target: &TargetId,
        probe: &Probe,
        place: String,
        now: Timestamp,
    ) -> Result<Performed, Problem> {
        let step = parse_step(&json!({"id": "read", "call": probe.call, "input": probe.input}), place)?;
        let no_read = || {
            let fix = "Cite a read. To change something, propose a plan.";
            step.blame(Code::InvalidValue.because("Only a plain read can be evidence.", fix), "/call")
        };
        let operation =
            resolver.operation(&step)?.filter(|found| !found.entry.kind.is_effect()).ok_or_else(no_read)?;
        if operation.system.target != *target {
            let problem = Code::InvalidValue.because(
                "This reads another system than the finding is about.",
                "Keep each finding to one system.",
            );
            return Err(step.blame(problem, "/call"));
        }
        if let Some(expected) = &probe.expect {
            expectation::check(expected, &operation.entry, now).map_err(|problem| {
                let place = format!("/expect{}", problem.pointer.as_deref().unwrap_or_default());
                step.blame(problem, &place)
            })?;
        }
        let Resolved::Read(call, Some(served), _) = resolver.step(&step, &KnownSteps::new()).await? else {
            return Err(no_read());
        };
        let (input, log) = (&call.arguments.values, operation.entry.log.as_ref());
        let (gap, truth) = weigh(operation, resolver.grant, (input, probe.expect.as_ref()), &served);
        let records = || call.records.iter().map(|(_, record)| record);
        let named = log.and_then(|log| input.get(log.record.as_ref()?)).filter(|value| !value.is_null());
        let no_id =
            || step.blame(Code::InvalidValue.because("This is no record's id.", "Check it."), "/input");
        let narrowed_to = named.map(|value| RecordId::from_json(value).ok_or_else(no_id)).transpose()?;
        let is_empty = log.is_some_and(|log| served.output.get(&log.entries) == Some(&json!([])));
        if let Some(id) =
            narrowed_to.as_ref().filter(|_| is_empty && gap.is_none() && call.records.is_empty())
        {
            require_record(resolver, &operation.system, id)
                .await
                .map_err(|problem| step.blame(problem, "/input"))?;
        }
        Ok(Performed {
            pin: Pin {
                call: operation.id.name.clone(),
                source: if log.is_some() { Source::Behaviour } else { Source::Configuration },
                read_at: served.read_at,
                version: served.version.clone(),
                gap,
                truth,
            },
            exposures: Runs::of(&self.workspace, &self.agent).exposures(&call, &served),
            receipt: About {
                operation: Some(operation.id.clone()),
                records: Some(records().map(|record| record.id.clone()).collect()),
                delegation: Some(self.authority.delegation_ref()),
                grant_version: Some(self.authority.grant.version),
                finished_at: Some(served.read_at),
                outcome: Some(Outcome::Succeeded),
                resulting_version: served.version.clone(),
                trace_id: Some(self.trace.clone()),
                ..About::default()
            },
            reading: Reading {
                input: input.clone(),
                expect: probe.expect.clone(),
                records: records().map(|record| record.id.clone()).chain(narrowed_to).collect(),
                name: records().find_map(|record| record.name.clone()),
                addresses: records().filter_map(|record| record.address.clone()).collect(),
                served: *served,
            },
        })
    }
}
