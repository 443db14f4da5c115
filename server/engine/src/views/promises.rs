//! What a plan promises, and on which amounts.

use contract::{
    manifest::{Node, Term},
    view::Tile,
    vocabulary::EffectClass,
};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::{
    consequences::tile,
    reading::{Reading, bounds_in_words, brief},
};
use crate::{
    catalog::{Field, template},
    seal::size_of,
    wording::{self, capital, count, label, list, lower},
};

/// Some words, and the number in them, by which the largest come first.
type Figure = (String, Option<f64>);

struct Promise {
    /// "8% discount"
    what: Figure,
    /// What a percentage is taken of.
    base: Option<Figure>,
}

fn is_promise((_, field): &(&String, &Field)) -> bool {
    field.effects.contains(&EffectClass::Commitment)
}

impl Reading<'_> {
    /// "8% discount", for each value of an effect that promises something.
    pub fn promised_by(&self, node: &Node) -> Vec<String> {
        self.promises_of(node).into_iter().map(|promise| promise.what.0).collect()
    }

    fn promises_of(&self, node: &Node) -> Vec<Promise> {
        let (entry, mut found) = (self.entry(node), Vec::new());
        let named = |value: String, name, field| {
            format!("{value} {}", lower(&label(name, Some(field)))).trim().to_owned()
        };
        for (name, field) in entry.iter().flat_map(|entry| &entry.input).filter(is_promise) {
            let Some(term) = node.input.get(name) else { continue };
            let value = match (term, self.raw_input(node, name)) {
                (Term::Within(bounds), None) => bounds_in_words(bounds, Some(field)),
                _ => brief(&self.input(node, name, Some(field))).unwrap_or_default(),
            };
            let base = field.of.as_ref().and_then(|of| {
                let amount = self.most_held(node, of)?;
                Some((wording::value(&amount.into(), entry.as_ref()?.input.get(of)), Some(amount)))
            });
            found.push(Promise { what: (named(value, name, field), size_of(term)), base });
        }
        let slots = self.raw_input(node, template::SLOTS).map(|(slots, _)| slots);
        for (name, field) in
            self.template(node).into_iter().flat_map(|template| &template.slots).filter(is_promise)
        {
            let promise = |value: &Value| Promise {
                what: (named(wording::value(value, Some(field)), name, field), value.as_f64()),
                base: None,
            };
            found.extend(slots.and_then(|slots| slots.get(name)).map(promise));
        }
        found
    }

    pub(super) fn promises(&self, disclosures: &[&Node]) -> Tile {
        if self.is_undo() {
            return tile("Nothing new", "It puts earlier values back", false);
        }
        let (mut promises, mut unnamed) = (Vec::new(), 0);
        for node in self.sealed.effects().filter(|node| node.effects.contains(&EffectClass::Commitment)) {
            let found = self.promises_of(node);
            unnamed += usize::from(found.is_empty());
            promises.extend(found);
        }
        // A tile has room for two.
        let rank = |promise: &Promise| {
            [promise.what.1, promise.base.as_ref().and_then(|base| base.1)].map(Option::unwrap_or_default)
        };
        promises.sort_by(|one, other| {
            let ([what, base], [other_what, other_base]) = (rank(one), rank(other));
            other_what.total_cmp(&what).then(other_base.total_cmp(&base))
        });
        let mut bases: IndexMap<String, IndexSet<String>> = IndexMap::new();
        for Promise { what, base } in promises {
            bases.entry(what.0).or_default().extend(base.map(|base| base.0));
        }
        bases.extend((unnamed > 0).then(|| (count(unnamed, "commitment"), IndexSet::new())));

        let has_free_text = disclosures.iter().any(|node| self.has_free_text(node));
        let detail = match bases.iter().find(|(_, amounts)| !amounts.is_empty()) {
            None if !bases.is_empty() => "To the customer".to_owned(),
            None if has_free_text => {
                return tile("Nothing on record", "Read the text: it may promise more", false);
            }
            None => return tile("Nothing", "No offer or commitment", false),
            Some((_, amounts)) if bases.values().all(|each| each == amounts) => {
                format!("On {}", list(amounts.clone(), 2))
            }
            Some((what, amounts)) => format!("{} on {}", capital(what), list(amounts.clone(), 2)),
        };
        let caution = if has_free_text { ". The text may promise more" } else { "" };
        tile(capital(&list(bases.into_keys(), 2)), detail + caution, false)
    }

    fn has_free_text(&self, node: &Node) -> bool {
        let is_recipients = |name: &String| {
            node.effect().is_some_and(|effect| effect.recipients.iter().any(|list| list.field == *name))
        };
        self.template(node).is_none()
            && node
                .input
                .iter()
                .any(|(name, term)| matches!(term, Term::Commitment(_)) && !is_recipients(name))
    }
}
