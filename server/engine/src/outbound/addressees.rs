//! Whom a disclosure reaches, in the form that the list stores.

use std::collections::BTreeSet;

use contract::{json, manifest::Node, vault::Sensitivity, view::Addressee};
use indexmap::IndexMap;

use crate::{Engine, catalog::FieldRole, views::Reading};

/// The recipients, and the domains of those that have one.
///
/// As on the review page, what the agent chose after private evidence is withheld unless it was approved and sent.
pub fn addressees(
    engine: &Engine,
    reading: &Reading,
    nodes: &[&Node],
    is_blocked: bool,
) -> (Vec<Addressee>, BTreeSet<String>) {
    let (mut found, mut domains) = (IndexMap::new(), BTreeSet::new());
    for node in nodes {
        let mut add = |address: &str, domain: Option<&str>, sensitivity, known: bool| {
            let withheld =
                !known && (sensitivity >= Sensitivity::Private || (is_blocked && node.is_private()));
            let shown = (!withheld).then(|| storable(address));
            found.entry(storable(address)).or_insert(Addressee {
                address: shown,
                withheld,
                known,
                first_time: false,
            });
            domains.extend(domain.filter(|_| !withheld).map(storable));
        };
        for list in node.effect().into_iter().flat_map(|effect| &effect.recipients) {
            let Some((value, sensitivity)) = reading.raw_input(node, &list.field) else { continue };
            for (address, known) in json::strings(value).into_iter().zip(&list.known) {
                add(address, domain_of(address), sensitivity, *known);
            }
        }
        for field in url_fields(engine, node) {
            let Some((value, sensitivity)) = reading.raw_input(node, &field) else { continue };
            for url in json::strings(value).into_iter().filter_map(|url| url::Url::parse(url).ok()) {
                url.host_str().into_iter().for_each(|host| add(host, Some(host), sensitivity, false));
            }
        }
    }
    (found.into_values().collect(), domains)
}

pub fn url_fields(engine: &Engine, node: &Node) -> Vec<String> {
    let entry = engine.entry(&node.operation.revision);
    let fields = entry.iter().flat_map(|entry| &entry.input);
    fields.filter(|(_, field)| field.role == Some(FieldRole::Url)).map(|(name, _)| name.clone()).collect()
}

/// A handle such as `@bea` has none.
pub fn domain_of(address: &str) -> Option<&str> {
    address.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map(|(_, domain)| domain)
}

/// In lower case, and fit for a PostgreSQL index, which takes neither NUL nor long text.
pub fn storable(text: &str) -> String {
    text.to_lowercase().replace('\0', "\u{fffd}").chars().take(500).collect()
}
