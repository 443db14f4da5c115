//! A pinned read as a reader is shown it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use contract::{
    json::Object,
    view::{LabelledValue, PinnedRead, Tally},
};
use serde_json::Value;
use verifier::LogShape;

use super::{Pin, expectation, read::Reading};
use crate::{
    Catalog,
    catalog::Fields,
    wording::{self, label},
};

const MOST_TALLIES: usize = 8;

/// Which of a read's values the reader gets.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    /// What the agent wrote: the input, and what it expected.
    pub request: bool,
    pub open: bool,
    pub private: bool,
}

fn labelled(values: &Object, fields: Option<&Fields>, is_shown: bool) -> Vec<LabelledValue> {
    let given = values.iter().filter(|(_, value)| !value.is_null());
    let show = |(name, value): (&String, &Value)| {
        let field = fields.and_then(|fields| fields.get(name));
        // Where the catalog lists no such field, its name is somebody's text too.
        (is_shown || field.is_some()).then(|| LabelledValue {
            label: label(name, field),
            value: is_shown.then(|| wording::value(value, field)),
        })
    };
    given.filter_map(show).collect()
}

/// Groups entries by the fields that say what sort they are, commonest first.
fn tallies(entries: &[&Object], shape: &LogShape, input: &Object) -> Vec<Tally> {
    let asked_for =
        shape.record.as_ref().and_then(|name| input.get(name)).map(|value| wording::value(value, None));
    let is_telling = |name: &&String| {
        let values: BTreeSet<_> = entries
            .iter()
            .filter_map(|entry| entry.get(*name))
            .map(|value| wording::value(value, None))
            .collect();
        let is_unique = entries.len() > 2 && values.len() == entries.len();
        !is_unique
            && ![&shape.at, &shape.number].contains(&&Some((*name).clone()))
            && !values.iter().eq(&asked_for)
    };
    let names: BTreeSet<&String> = entries.iter().flat_map(|entry| entry.keys()).collect();
    let names: Vec<&String> = names.into_iter().filter(is_telling).collect();
    let mut counts = BTreeMap::new();
    for entry in entries {
        let sort =
            names.iter().filter_map(|name| Some(((*name).clone(), entry.get(*name)?.clone()))).collect();
        *counts.entry(labelled(&sort, None, true)).or_insert(0) += 1;
    }
    let mut tallies: Vec<_> = counts.into_iter().map(|(fields, count)| Tally { count, fields }).collect();
    tallies.sort_by_key(|tally| Reverse(tally.count));
    tallies.truncate(MOST_TALLIES);
    tallies
}

/// `reading` is `None` once it has been erased.
pub(super) fn view(catalog: &Catalog, pin: &Pin, reading: Option<&Reading>, shown: Shown) -> PinnedRead {
    let entry = catalog.operation(pin.call.as_str()).map(|operation| &operation.entry);
    let sentence =
        entry.and_then(|entry| entry.sentence.clone()).unwrap_or_else(|| label(pin.call.tool(), None));
    let mut view = PinnedRead {
        call: pin.call.clone(),
        source: pin.source,
        title: reading.filter(|_| shown.open).and_then(|reading| reading.name.clone()).unwrap_or(sentence),
        read_at: pin.read_at,
        version: pin.version.clone(),
        gap: pin.gap,
        expected: None,
        truth: pin.truth,
        input: Vec::new(),
        fields: Vec::new(),
        entries: None,
        tallies: Vec::new(),
    };
    let Some(Reading { input, expect, served, .. }) = reading else { return view };
    view.input = labelled(input, entry.map(|entry| &entry.input), shown.request);
    view.expected =
        expect.as_ref().filter(|_| shown.request).map(|expected| expectation::in_words(expected, entry));
    let (output, fields) = (&served.output, entry.and_then(|entry| entry.output.as_ref()));
    match entry.and_then(|entry| entry.log.as_ref()) {
        None => {
            view.fields = labelled(&output.open, fields, shown.open);
            view.fields.extend(labelled(&output.private, fields, shown.private));
        }
        Some(shape) => {
            let is_shown =
                if output.private.contains_key(&shape.entries) { shown.private } else { shown.open };
            if let Some(entries) = output.get(&shape.entries).and_then(Value::as_array).filter(|_| is_shown) {
                view.entries = entries.len().try_into().ok();
                view.tallies =
                    tallies(&entries.iter().filter_map(Value::as_object).collect::<Vec<_>>(), shape, input);
            }
        }
    }
    view
}
