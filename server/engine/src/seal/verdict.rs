//! One pass over the graph works out the facts about each effect, and the policy rules on them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use contract::{
    flow::{Facts, Trail, Witness},
    ids::{OperationName, RecordId, RuleId, StepId},
    json,
    manifest::{Edge, Ruling, Verdict},
    problem::{Code, Problem},
    proposal::Step,
    time::Timestamp,
    vocabulary::{EdgeKind, EffectClass, Label, Requirement},
};
use serde_json::Value;

use super::{
    DryRun,
    fetch::Fetched,
    resolve::{Call, Resolved},
};
use crate::{
    catalog::FieldRole,
    policy::{Judgement, Question},
};

pub struct Analysis {
    pub verdict: Verdict,
    /// The edges that the agent did not declare.
    pub assumed: Vec<Edge>,
    pub fresh_until: HashMap<StepId, Timestamp>,
    /// Each different thing that the policy was asked.
    pub questions: Vec<Question>,
}

/// The ways that each rule's witness can light up.
#[derive(Default)]
struct Trails {
    /// Two are enough to know that one differs from any account. `None` is an account that is not known.
    read_subjects: BTreeSet<Option<RecordId>>,
    private: Trail,
    stale: Trail,
    /// The merge that each effect's recipients come from.
    merged: HashMap<StepId, StepId>,
}

pub fn analyse(found: &DryRun) -> Result<Analysis, Problem> {
    require_joins(&found.steps)?;
    let policy = &found.setup.policy;
    let (mut trails, mut assumed) = (Trails::default(), Vec::new());
    let (mut oldest_source, mut fresh_until) = (HashMap::new(), HashMap::new());
    if found.shows_earlier_reads() {
        trails.private.begin_at(&StepId::earlier_reads());
    }
    let merges = merges(&found.steps);
    let mut judged: HashMap<_, Judgement> = HashMap::new();
    let mut judgements = Vec::new();
    for (step, resolved) in &found.steps {
        trails.private.follow(&step.id, step.sources());
        trails.stale.follow(&step.id, step.sources());
        let mut assume =
            |trail: &mut Trail| {
                let origin = trail.assume(&step.id);
                assumed.extend(origin.map(|origin| Edge {
                    assumed: true,
                    ..Edge::new(&origin, &step.id, EdgeKind::DerivedFrom)
                }));
            };
        match resolved {
            Resolved::Read(call, Some(served), _) => {
                if trails.read_subjects.len() < 2 {
                    trails.read_subjects.extend(subjects_read(call, served));
                }
                oldest_source.insert(&step.id, served.read_at);
                if served.output.label() == Label::Private {
                    trails.private.begin_at(&step.id);
                }
            }
            Resolved::Inference { fresh_for, .. } => {
                assume(&mut trails.private);
                let oldest = step
                    .sources()
                    .filter_map(|source| oldest_source.get(source))
                    .min()
                    .copied()
                    .unwrap_or(found.now);
                oldest_source.insert(&step.id, oldest);
                let limit = found
                    .fresh_until
                    .get(&step.id)
                    .map_or(oldest + *fresh_for, |kept| (*kept).min(oldest + *fresh_for));
                fresh_until.insert(step.id.clone(), limit);
                if found.now >= limit {
                    trails.stale.begin_at(&step.id);
                }
            }
            Resolved::Effect(call) => {
                assume(&mut trails.private);
                if call.arguments.classes().contains(&EffectClass::Commitment) {
                    assume(&mut trails.stale);
                }
                let merge = merged_recipient(step, call, &merges, found);
                trails.merged.extend(merge.map(|merge| (step.id.clone(), merge.clone())));
                let facts = facts(found, step, call, &trails);
                let name = &call.arguments.operation.id.name;
                let judgement = judged.entry((name, facts)).or_insert_with_key(|(_, facts)| {
                    policy.judge_effect(found.agent, name, facts, found.now)
                });
                judgements.push((&step.id, judgement.clone()));
            }
            Resolved::Read(_, None, _) | Resolved::Wait(_) => {}
        }
    }
    if judgements.is_empty() {
        judgements.extend(judgements_of_reads(&found.steps));
    }
    assumed.extend(unused_evidence(&found.steps, &assumed));
    let questions = questions(&found.steps, judged.into_keys());
    Ok(Analysis { verdict: verdict(found, &judgements, &trails), assumed, fresh_until, questions })
}

/// The accounts of the records that a read names, or else of those that it found.
fn subjects_read(call: &Call, served: &Fetched) -> BTreeSet<Option<RecordId>> {
    let named: BTreeSet<_> = call.subjects().cloned().map(Some).collect();
    let Some(field) = call.arguments.operation.subject_of_results().filter(|_| named.is_empty()) else {
        return named;
    };
    let lists = served.output.open.values().chain(served.output.private.values()).filter_map(Value::as_array);
    let subjects = lists.flatten().filter_map(Value::as_object).map(|item| item.get(field));
    let subjects = subjects.chain(served.output.get(field).map(Some));
    subjects
        .filter(|subject| subject.is_none_or(|id| !id.is_null()))
        .map(|id| id.and_then(RecordId::from_json))
        .collect()
}

/// The verdict on a plan that only reads names the rules that allow those reads.
fn judgements_of_reads<'a>(steps: &'a [(&Step, Resolved)]) -> Vec<(&'a StepId, Judgement)> {
    let allowed = |(step, resolved): &'a (&Step, Resolved)| {
        let Resolved::Read(.., rules) = resolved else { return None };
        Some((
            &step.id,
            Judgement { requirement: Requirement::Allow, rules: rules.clone(), valid_until: None },
        ))
    };
    steps.iter().filter_map(allowed).collect()
}

fn questions<'a>(
    steps: &'a [(&Step, Resolved)],
    effects: impl Iterator<Item = (&'a OperationName, Facts)>,
) -> Vec<Question> {
    let reads = steps.iter().filter_map(|(_, resolved)| match resolved {
        Resolved::Read(call, ..) => Some((&call.arguments.operation.id.name, None)),
        _ => None,
    });
    let asked: BTreeSet<_> = effects.map(|(name, facts)| (name, Some(facts))).chain(reads).collect();
    asked.into_iter().map(|(name, facts)| Question { operation: name.clone(), facts }).collect()
}

fn facts(found: &DryRun, step: &Step, call: &Call, trails: &Trails) -> Facts {
    let arguments = &call.arguments;
    let entry = &arguments.operation.entry;
    let leaves = entry.kind.leaves();
    let (private_exposure, edited) = (found.exposed.is_private(), found.edited.get(&step.id));
    let is_edited = |field: &String| edited.is_some_and(|edited| edited.contains(field));
    let stays_private = |field: &String| {
        !leaves && entry.input.get(field).is_some_and(|field| field.label == Some(Label::Private))
    };
    let urls = arguments.with_role(FieldRole::Url).flat_map(|(_, value)| json::strings(value));
    // An address that cannot be parsed has a host that no rule lists.
    let host = |url: &str| {
        url::Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default()
    };
    Facts {
        classes: arguments.classes(),
        recovery: call.recovery(),
        subjects: found.parties.of(&step.id).to_vec(),
        leaves,
        hosts: urls.map(host).collect(),
        private_exposure,
        private_prose: private_exposure
            && arguments.prose.iter().any(|field| !is_edited(field) && !stays_private(field)),
        repeats_private_text: found.exposed.is_repeated_in(call, found.setup.settings.repeated_words),
        rewritten: arguments.prose.iter().any(is_edited),
        stale_inference: trails.stale.has_begun(),
        merged_recipient: trails.merged.contains_key(&step.id),
        unknown_recipient: arguments
            .recipients()
            .any(|address| !found.parties.is_known(&step.id, call, &address)),
        crosses_accounts: leaves
            && trails
                .read_subjects
                .iter()
                .any(|read| found.parties.of(&step.id).iter().any(|own| Some(own) != read.as_ref())),
        amount: arguments.amount().unwrap_or(0),
        findings: found.cited.citations.iter().map(|citation| citation.label).collect(),
        verified_finding: (call.records.iter())
            .filter(|(field, _)| entry.written_record().is_none_or(|written| written == field))
            .any(|(_, record)| found.cited.confirms(&arguments.operation.system.target, &record.id)),
    }
}

fn verdict(found: &DryRun, judgements: &[(&StepId, Judgement)], trails: &Trails) -> Verdict {
    let mut rulings: BTreeMap<(std::cmp::Reverse<Requirement>, &RuleId), Ruling> = BTreeMap::new();
    for (step, judgement) in judgements {
        for rule in &judgement.rules {
            let ruling =
                rulings.entry((std::cmp::Reverse(judgement.requirement), rule)).or_insert_with(|| {
                    let path = match found.setup.policy.rulebook.rules.get(rule).and_then(|rule| rule.path) {
                        Some(Witness::Private) => trails.private.path_to(step),
                        Some(Witness::Stale) => trails.stale.path_to(step),
                        Some(Witness::Merge) => {
                            trails.merged.get(*step).into_iter().chain([*step]).cloned().collect()
                        }
                        None => vec![(*step).clone()],
                    };
                    Ruling { rule: rule.clone(), requirement: judgement.requirement, steps: Vec::new(), path }
                });
            ruling.steps.push((*step).clone());
        }
    }
    let requirement =
        judgements.iter().map(|(_, judgement)| judgement.requirement).max().unwrap_or(Requirement::Allow);
    let valid_until = judgements.iter().filter_map(|(_, judgement)| judgement.valid_until).min();
    Verdict {
        requirement,
        rulings: rulings.into_values().collect(),
        valid_until: valid_until.filter(|_| requirement == Requirement::Allow),
    }
}

fn merges<'a>(steps: &'a [(&Step, Resolved)]) -> Vec<(&'a StepId, &'a Call)> {
    let merge = |(step, resolved): &'a (&Step, Resolved)| match resolved {
        Resolved::Effect(call) if call.arguments.classes().contains(&EffectClass::Merge) => {
            Some((&step.id, call))
        }
        _ => None,
    };
    steps.iter().filter_map(merge).collect()
}

/// The merge, if any, from whose records this effect takes a recipient or a record. The order of the two does not matter.
fn merged_recipient<'a>(
    step: &Step,
    call: &Call,
    merges: &[(&'a StepId, &Call)],
    found: &DryRun,
) -> Option<&'a StepId> {
    let recipients: BTreeSet<String> = call.arguments.recipients().collect();
    if recipients.is_empty() || merges.is_empty() {
        return None;
    }
    let sources = found
        .steps
        .iter()
        .filter(|(source, _)| step.copied_from.contains(&source.id))
        .filter_map(|(_, source)| source.call());
    let used: HashSet<_> = sources
        .chain([call])
        .flat_map(|call| &call.records)
        .map(|(_, record)| (&record.kind, &record.id))
        .collect();
    let is_involved = |merge: &Call| {
        merge.records.iter().any(|(_, record)| {
            used.contains(&(&record.kind, &record.id))
                || record.address.as_ref().is_some_and(|address| recipients.contains(address))
        })
    };
    merges.iter().find(|(_, merge)| is_involved(merge)).map(|(id, _)| *id)
}

/// Evidence that nothing claims to use is drawn as feeding the first effect.
///
/// The gate holds every effect to every read. An edge for each such pair would say nothing, and grow with the square.
fn unused_evidence(steps: &[(&Step, Resolved)], assumed: &[Edge]) -> Vec<Edge> {
    let used: HashSet<&StepId> = steps
        .iter()
        .flat_map(|(step, _)| step.sources())
        .chain(assumed.iter().map(|edge| &edge.from))
        .collect();
    let Some((first, _)) = steps.iter().find(|(_, resolved)| matches!(resolved, Resolved::Effect(_))) else {
        return Vec::new();
    };
    (steps.iter())
        .filter(|(step, resolved)| {
            matches!(resolved, Resolved::Read(_, Some(_), _) | Resolved::Inference { .. })
                && !used.contains(&step.id)
        })
        .map(|(step, _)| Edge { assumed: true, ..Edge::new(&step.id, &first.id, EdgeKind::DerivedFrom) })
        .collect()
}

/// Several sources that lead to a customer-facing effect need a rule for how they combine.
///
/// A source that a value is copied from needs none: it must always hold, and no rule could spare it.
fn require_joins(steps: &[(&Step, Resolved)]) -> Result<(), Problem> {
    let mut leads_to_customer = HashSet::new();
    for (step, resolved) in steps.iter().rev() {
        let faces_customer = matches!(resolved, Resolved::Effect(Call { arguments, .. })
            if arguments.operation.entry.kind.leaves() || arguments.classes().contains(&EffectClass::Commitment));
        if !faces_customer && !leads_to_customer.contains(&step.id) {
            continue;
        }
        if step.derived_from.len() > 1 && step.join.is_none() && !matches!(resolved, Resolved::Read(..)) {
            let detail = format!(
                "This step combines {} sources, and a customer will see the result.",
                step.derived_from.len()
            );
            let fix =
                r#"Say how many must still hold when it runs: add "join": "all", "any" or {"at_least": 2}."#;
            return Err(step.blame(Code::JoinRequired.because(detail, fix), "/join"));
        }
        leads_to_customer.extend(step.sources());
    }
    Ok(())
}
